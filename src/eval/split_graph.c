#include "eval/split_graph.h"

#include <stdlib.h>

#include "base/memory.h"
#include "dataset/adjacency.h"
#include "model/pair/activity.h"

/* The edges are sorted, so a node meets its lower neighbours in order, and then its higher ones. */
static int list_neighbours(const struct edge_list *edges, int32_t nodes, struct csr *matrix, struct error *err) {
    if (csr_allocate_pattern(matrix, nodes, nodes, (edges->is_directed ? 1 : 2) * edges->count, err) < 0)
        return -1;
    for (size_t i = 0; i < edges->count; i++) {
        prefetch_second_ends(matrix, edges, i, false);
        csr_count(matrix, edges->items[i].a);
        if (!edges->is_directed)
            csr_count(matrix, edges->items[i].b);
    }
    csr_start_filling(matrix);
    for (size_t i = 0; i < edges->count; i++) {
        struct edge edge = edges->items[i];
        prefetch_second_ends(matrix, edges, i, true);
        matrix->column[matrix->row_start[edge.a]++] = edge.b;
        if (!edges->is_directed)
            matrix->column[matrix->row_start[edge.b]++] = edge.a;
    }
    csr_finish_filling(matrix);
    return 0;
}

/* Count the arcs at each node, and then make them edges. */
static int drop_direction(struct split_graph *graph, struct edge_list *arcs, struct error *err) {
    size_t nodes = graph->dataset->ids.count;
    if (!(graph->arcs_out = alloc_array(nodes, sizeof *graph->arcs_out, err)) ||
        !(graph->arcs_in = alloc_array(nodes, sizeof *graph->arcs_in, err)))
        return -1;
    for (size_t i = 0; i < arcs->count; i++) {
        graph->arcs_out[arcs->items[i].a]++;
        graph->arcs_in[arcs->items[i].b]++;
    }
    arcs->is_directed = false;
    return edge_list_merge(arcs, nodes, err);
}

static int list_seen(struct split_graph *graph, enum edge_scope scope, struct error *err) {
    const struct dataset *dataset = graph->dataset;
    struct edge_snapshot seen;
    int rc = snapshot_take(&seen, dataset, scope, err);
    if (rc == 0 && dataset->kind.is_directed)
        rc = drop_direction(graph, &seen.links, err);
    if (rc == 0)
        rc = list_neighbours(&seen.links, (int32_t)dataset->ids.count, &graph->lists[SEEN_EDGES], err);
    if (rc == 0 && kind_has_times(&dataset->kind) &&
        !(graph->activity = activity_of_nodes(&seen.records, dataset->ids.count, err)))
        rc = -1;
    snapshot_release(&seen);
    return rc;
}

int split_graph_build(struct split_graph *graph, const struct dataset *dataset, enum edge_scope scope,
                      struct error *err) {
    struct edge_list known = {0};
    int32_t nodes = (int32_t)dataset->ids.count;
    int rc = -1;
    *graph = (struct split_graph){.dataset = dataset};
    if (list_seen(graph, scope, err) == 0 && known_pairs_list(&known, dataset, BEFORE_TEST, err) == 0 &&
        list_neighbours(&known, nodes, &graph->lists[KNOWN_PAIRS], err) == 0)
        rc = list_neighbours(&dataset->edges[EDGES_TEST], nodes, &graph->lists[TEST_PAIRS], err);
    edge_list_release(&known);
    return rc;
}

void split_graph_release(struct split_graph *graph) {
    for (int list = 0; list < NEIGHBOUR_LISTS; list++)
        csr_release(&graph->lists[list]);
    free(graph->arcs_out);
    free(graph->arcs_in);
    free(graph->activity);
}
