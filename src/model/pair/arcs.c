#include "model/pair/arcs.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { HEIGHT_SWEEPS = 30 };
/* Pulls each height towards zero, as that share of an arc would. */
#define HEIGHT_DAMPING 0.1F

static void count_ends(struct arcs *arcs, const struct edge_list *links, const struct csr *graph) {
    for (size_t i = 0; i < links->count; i++) {
        struct edge arc = dataset_orient(arcs->dataset, links->items[i]);
        arcs->ways[csr_find(graph, arc.a, arc.b)] |= ARC_OUT;
        arcs->ways[csr_find(graph, arc.b, arc.a)] |= ARC_IN;
        arcs->profiles[arc.a].degree[AS_SOURCE]++;
        arcs->profiles[arc.b].degree[AS_TARGET]++;
    }
}

static void describe_partners(const struct arcs *arcs, const struct csr *graph, int32_t node) {
    struct arc_profile *own = &arcs->profiles[node];
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++) {
        for (int end = 0; end < ARC_ENDS; end++)
            if (arcs->ways[at] >> end & 1)
                own->partners_degree[end] += logf(arcs->profiles[graph->column[at]].degree[!end]) / own->degree[end];
        own->mutual += arcs->ways[at] == (ARC_OUT | ARC_IN);
    }
}

/* Gauss-Seidel sweeps: each node goes to where its arcs would have it on average. */
static void find_heights(const struct arcs *arcs, const struct csr *graph) {
    for (int sweep = 0; sweep < HEIGHT_SWEEPS; sweep++) {
        for (int32_t node = 0; node < graph->rows; node++) {
            struct arc_profile *own = &arcs->profiles[node];
            float sum = own->degree[AS_TARGET] - own->degree[AS_SOURCE];
            for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
                sum += (float)__builtin_popcount(arcs->ways[at]) * arcs->profiles[graph->column[at]].height;
            own->height = sum / (own->degree[AS_SOURCE] + own->degree[AS_TARGET] + HEIGHT_DAMPING);
        }
    }
}

/* The arcs as a matrix of the nodes that have any, in which an arc weighs less the more its ends have. The mean degree
 * is added to each, or every small component would take a singular vector for itself (Qin and Rohe, 2013). */
struct arc_matrix {
    struct csr by_end[ARC_ENDS]; /* the matrix, and its transpose */
    int32_t *place[ARC_ENDS];    /* each node's row in those, or -1 */
    int32_t count[ARC_ENDS];
};

static float root_of_degree(const struct arcs *arcs, const struct arc_matrix *m, int32_t node, int end) {
    return sqrtf(arcs->profiles[node].degree[end] + (float)arcs->count / (float)m->count[end]);
}

static int fill_matrix(const struct arcs *arcs, const struct csr *graph, struct arc_matrix *m, int end,
                       struct error *err) {
    struct csr *matrix = &m->by_end[end];
    int64_t kept = 0;
    if (csr_allocate(matrix, m->count[end], m->count[!end], arcs->count, err) < 0)
        return -1;
    for (int32_t node = 0; node < graph->rows; node++) {
        if (m->place[end][node] < 0)
            continue;
        for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++) {
            int32_t other = graph->column[at];
            if (arcs->ways[at] >> end & 1) {
                matrix->column[kept] = m->place[!end][other];
                matrix->value[kept++] = 1 / (root_of_degree(arcs, m, node, end) * root_of_degree(arcs, m, other, !end));
            }
        }
        matrix->row_start[m->place[end][node] + 1] = kept;
    }
    return 0;
}

static int build_matrix(const struct arcs *arcs, const struct csr *graph, struct arc_matrix *m, struct error *err) {
    for (int end = 0; end < ARC_ENDS; end++) {
        if (!(m->place[end] = alloc_array((size_t)graph->rows, sizeof(int32_t), err)))
            return -1;
        for (int32_t node = 0; node < graph->rows; node++)
            m->place[end][node] = arcs->profiles[node].degree[end] > 0 ? m->count[end]++ : -1;
    }
    if (fill_matrix(arcs, graph, m, AS_SOURCE, err) < 0)
        return -1;
    return fill_matrix(arcs, graph, m, AS_TARGET, err);
}

static void place_factors(const struct arcs *arcs, const struct arc_matrix *m, int end, const float *vectors) {
    for (int32_t node = 0; (size_t)node < arcs->dataset->ids.count; node++) {
        if (m->place[end][node] < 0)
            continue;
        float *factor = arcs_factor(arcs, node, end), root = root_of_degree(arcs, m, node, end);
        for (size_t k = 0; k < SVD_RANK; k++)
            factor[k] = root * vectors[(size_t)m->place[end][node] * SVD_RANK + k];
    }
}

static int factorise(struct arcs *arcs, const struct csr *graph, const struct cpu *cpu, struct error *err) {
    struct arc_matrix m = {0};
    struct truncated_svd svd = {0};
    int rc = -1;
    if (build_matrix(arcs, graph, &m, err) == 0 &&
        (svd.left = alloc_huge_array((size_t)m.count[AS_SOURCE], sizeof(float[SVD_RANK]), err)) &&
        (svd.right = alloc_huge_array((size_t)m.count[AS_TARGET], sizeof(float[SVD_RANK]), err)))
        rc = truncated_svd_compute(&svd, &m.by_end[AS_SOURCE], &m.by_end[AS_TARGET], cpu, err);
    for (int end = 0; end < ARC_ENDS; end++) {
        if (rc == 0)
            place_factors(arcs, &m, end, end == AS_SOURCE ? svd.left : svd.right);
        csr_release(&m.by_end[end]);
        free(m.place[end]);
    }
    memcpy(arcs->singular_values, svd.values, sizeof svd.values);
    free(svd.left);
    free(svd.right);
    return rc;
}

int arcs_build(struct arcs *arcs, const struct dataset *dataset, const struct edge_list *links, const struct csr *graph,
               const struct cpu *cpu, struct error *err) {
    *arcs = (struct arcs){.dataset = dataset, .count = links->count};
    if (!(arcs->ways = alloc_array(csr_entries(graph), sizeof *arcs->ways, err)) ||
        !(arcs->profiles = alloc_array(dataset->ids.count, sizeof *arcs->profiles, err)) ||
        !(arcs->factors = alloc_huge_array(arcs_factor_rows(dataset), sizeof(float[SVD_RANK]), err)))
        return -1;
    count_ends(arcs, links, graph);
    for (int32_t node = 0; node < graph->rows; node++)
        describe_partners(arcs, graph, node);
    if (dataset->kind.is_directed)
        find_heights(arcs, graph);
    return links->count ? factorise(arcs, graph, cpu, err) : 0;
}

void arcs_release(struct arcs *arcs) {
    free(arcs->ways);
    free(arcs->profiles);
    free(arcs->factors);
    *arcs = (struct arcs){0};
}
