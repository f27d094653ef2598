#include "dataset/adjacency.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { ENTRIES_AHEAD = 32 };

int adjacency_form_named(const char *name, int *form, struct error *err) {
    static const char *const NAMES[] = {ADJACENCY_NAMES};
    for (size_t i = 0; name && i < COUNT_OF(NAMES); i++) {
        if (text_equal(name, NAMES[i])) {
            *form = (int)i;
            return 0;
        }
    }
    if (!name)
        return 0;
    return error_set(err, "give symmetric, row, column or plain, with -no-loops after it if I was not added",
                     "--adjacency has no form '%s'", name);
}

const char *adjacency_formula(enum adjacency_form form) {
    static const char *const FORMULAS[] = {"D^-1/2 (A + I) D^-1/2", "D^-1 (A + I)", "(A + I) D^-1", "A + I",
                                           "D^-1/2 A D^-1/2",       "D^-1 A",       "A D^-1",       "A"};
    return FORMULAS[form];
}

/* With merged edges, placing lower neighbours, then the node, then higher ones leaves every row sorted. */
static int build_target(const struct edge_list *edges, int32_t nodes, struct csr *target, struct error *err) {
    if (csr_allocate(target, nodes, nodes, 2 * edges->count + (size_t)nodes, err) < 0)
        return -1;
    for (size_t i = 0; i < edges->count; i++) {
        prefetch_second_ends(target, edges, i, false);
        csr_count(target, edges->items[i].a);
        csr_count(target, edges->items[i].b);
    }
    for (int32_t node = 0; node < nodes; node++)
        csr_count(target, node);
    csr_start_filling(target);
    for (size_t i = 0; i < edges->count; i++) {
        prefetch_second_ends(target, edges, i, true);
        csr_place(target, edges->items[i].b, edges->items[i].a, edge_list_weight(edges, i));
    }
    for (int32_t node = 0; node < nodes; node++)
        csr_place(target, node, node, 1);
    for (size_t i = 0; i < edges->count; i++)
        csr_place(target, edges->items[i].a, edges->items[i].b, edge_list_weight(edges, i));
    csr_finish_filling(target);
    target->symmetric = true;
    return 0;
}

/* Of the undirected edges that `place` makes of the list's. */
static int build_moved_target(const struct edge_list *edges, struct edge (*place)(struct edge), size_t nodes,
                              struct csr *target, struct error *err) {
    struct edge_list moved = {0};
    int rc = edge_list_add_all(&moved, edges, 0, err);
    for (size_t i = 0; place && i < moved.count; i++)
        moved.items[i] = place(moved.items[i]);
    if (rc == 0 && (rc = edge_list_merge(&moved, nodes, err)) == 0)
        rc = build_target(&moved, (int32_t)nodes, target, err);
    edge_list_release(&moved);
    return rc;
}

int matrix_of_edges(const struct edge_list *edges, size_t nodes, struct csr *matrix, struct error *err) {
    if (edges->is_directed)
        return build_moved_target(edges, NULL, nodes, matrix, err);
    return build_target(edges, (int32_t)nodes, matrix, err);
}

int matrix_of_pairs(const struct edge_list *pairs, size_t nodes, struct csr *matrix, struct error *err) {
    if (!pairs->is_directed)
        return build_target(pairs, (int32_t)nodes, matrix, err);
    if (csr_allocate(matrix, (int32_t)nodes, (int32_t)nodes, pairs->count, err) < 0)
        return -1;
    for (size_t i = 0; i < pairs->count; i++)
        csr_count(matrix, pairs->items[i].a);
    csr_start_filling(matrix);
    for (size_t i = 0; i < pairs->count; i++)
        csr_place(matrix, pairs->items[i].a, pairs->items[i].b, edge_list_weight(pairs, i));
    csr_finish_filling(matrix);
    return 0;
}

static int build_target_of_scope(const struct dataset *dataset, enum edge_scope scope, bool of_cover,
                                 struct csr *target, struct error *err) {
    struct edge_snapshot snapshot = {0};
    const struct edge_list *edges = scope == TRAINING_EDGES ? &dataset->edges[EDGES_TRAIN] : &snapshot.links;
    size_t nodes = dataset->ids.count;
    int rc = scope == TRAINING_EDGES ? 0 : snapshot_take(&snapshot, dataset, scope, err);
    if (rc == 0 && of_cover)
        rc = build_moved_target(edges, edge_in_cover, 2 * nodes, target, err);
    else if (rc == 0)
        rc = matrix_of_edges(edges, nodes, target, err);
    snapshot_release(&snapshot);
    return rc;
}

static enum adjacency_form scaling_of(enum adjacency_form form) {
    return adjacency_has_loops(form) ? form : form - ADJACENCY_SYMMETRIC_NO_LOOPS;
}

double adjacency_divisor(enum adjacency_form form, double row_degree, double column_degree) {
    enum adjacency_form scaling = scaling_of(form);
    if (scaling == ADJACENCY_SYMMETRIC)
        return sqrt(row_degree * column_degree);
    if (scaling == ADJACENCY_PLAIN)
        return 1;
    return scaling == ADJACENCY_ROW ? row_degree : column_degree;
}

static int build(const struct dataset *dataset, enum edge_scope scope, enum adjacency_form form, bool of_cover,
                 struct adjacency *adjacency, struct error *err) {
    bool has_loops = adjacency_has_loops(form);
    enum adjacency_form scaling = scaling_of(form);
    *adjacency = (struct adjacency){0};
    struct csr *target = &adjacency->target;
    if (build_target_of_scope(dataset, scope, of_cover, target, err) < 0)
        return -1;
    adjacency->propagation = *target;
    adjacency->propagation.symmetric = scaling == ADJACENCY_SYMMETRIC || scaling == ADJACENCY_PLAIN;
    /* Until here the target held the weights. They are scaled where they are, since every hop reads them. */
    float *values = adjacency->propagation.value;
    target->value = alloc_array(csr_entries(target), sizeof *target->value, err);
    double *degree = target->value ? alloc_huge_array((size_t)target->rows, sizeof *degree, err) : NULL;
    if (!degree)
        return -1;
    const int64_t *start = target->row_start;
    for (int32_t row = 0; row < target->rows; row++)
        for (int64_t at = start[row]; at < start[row + 1]; at++)
            degree[row] += has_loops || target->column[at] != row ? values[at] : 0;
    for (int32_t row = 0; row < target->rows; row++) {
        for (int64_t at = start[row]; at < start[row + 1]; at++) {
            __builtin_prefetch(&degree[target->column[MIN(at + ENTRIES_AHEAD, start[target->rows] - 1)]]);
            if (has_loops || target->column[at] != row)
                values[at] = (float)(values[at] / adjacency_divisor(form, degree[row], degree[target->column[at]]));
            else
                values[at] = 0;
            target->value[at] = 1;
        }
    }
    free(degree);
    return 0;
}

int adjacency_build_as(const struct dataset *dataset, enum edge_scope scope, enum adjacency_form form,
                       struct adjacency *adjacency, struct error *err) {
    return build(dataset, scope, form, false, adjacency, err);
}

int adjacency_build_cover(const struct dataset *dataset, enum edge_scope scope, enum adjacency_form form,
                          struct adjacency *adjacency, struct error *err) {
    return build(dataset, scope, form, true, adjacency, err);
}

int adjacency_build(const struct dataset *dataset, enum edge_scope scope, struct adjacency *adjacency,
                    struct error *err) {
    return adjacency_build_as(dataset, scope, ADJACENCY_SYMMETRIC, adjacency, err);
}

void adjacency_release(struct adjacency *adjacency) {
    free(adjacency->propagation.value);
    csr_release(&adjacency->target);
    *adjacency = (struct adjacency){0};
}
