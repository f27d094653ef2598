#include "export/reach.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "classify/head_graph.h"
#include "export/raw_edges.h"
#include "graph/ops/fused.h"

/* The inputs of a product with a sparse matrix. */
enum { INDICES, VALUES, SHAPE, DENSE };

static int32_t further(int32_t reach, int32_t hops) {
    return reach == WHOLE_GRAPH ? WHOLE_GRAPH : reach + hops;
}

static bool is_feed(const struct node *node, const char *name) {
    bool is_of_cover = text_starts_with(node->name, COVER_SCOPE);
    return text_equal(node->name + (is_of_cover ? strlen(COVER_SCOPE) : 0), name);
}

/* Of a node's row of a fed matrix. */
static int32_t reach_of_feed(const struct description *description, const struct node *node, int32_t statistics) {
    const struct preprocessing *steps = &description->preprocessing;
    enum adjacency_form scaling = adjacency_scaling(&description->config);
    if (is_feed(node, PROPAGATION_FEED "/values")) /* a neighbour's degree counts its edges, which lead a hop further */
        return scaling == ADJACENCY_SYMMETRIC || scaling == ADJACENCY_COLUMN ? 2 : 1;
    if (is_feed(node, TARGET_FEED "/values"))
        return 1;
    if (is_feed(node, FEATURES_FEED "/values") && steps->matrix_features)
        return steps->standardize ? WHOLE_GRAPH : 1;
    if (is_feed(node, GRAPH_STARTS_NODE)) /* it serves only sums over each graph */
        return WHOLE_GRAPH;
    return is_feed(node, STATISTICS_FEED) ? statistics : 0;
}

/* How often the node multiplies by an adjacency matrix. */
static int32_t count_hops(const struct graph *graph, const struct node *node) {
    if (node->input_count <= DENSE)
        return 0;
    for (int hops = 1; hops <= MOST_HOPS; hops++)
        if (node->op == op_propagate(hops))
            return hops;
    return node->op == &op_sparse_matmul &&
           !is_feed(&graph->nodes[node->inputs[INDICES].node], FEATURES_FEED "/indices");
}

/* `reaches` has those of the nodes before it. */
static int32_t reach_of_node(const struct graph *graph, int32_t number, const int32_t *reaches) {
    const struct node *node = &graph->nodes[number];
    int32_t reach = 0, hops = count_hops(graph, node);
    if (node->op == &op_degree_classes) /* it only counts a row's entries */
        return 1;
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].node >= number) /* only in a graph that another program has reordered */
            return WHOLE_GRAPH;
        reach = MAX(reach, reaches[node->inputs[i].node]);
    }
    if (!hops)
        return reach;
    return MAX(further(reaches[node->inputs[DENSE].node], hops), further(reaches[node->inputs[VALUES].node], hops - 1));
}

int32_t reach_of(const struct model *model, const char *name, int32_t statistics, struct error *err) {
    const struct graph *graph = &model->graph;
    struct port port;
    int32_t *reaches =
        graph_find_port(graph, name, &port, err) < 0 ? NULL : alloc_array(graph->names.count, sizeof *reaches, err);
    if (!reaches)
        return -1;
    for (int32_t n = 0; n <= port.node; n++)
        reaches[n] =
            MAX(reach_of_feed(&model->description, &graph->nodes[n], statistics), reach_of_node(graph, n, reaches));
    int32_t reach = reaches[port.node];
    free(reaches);
    /* Whether an edge is among the strongest depends on all edges of both its ends. */
    return reach && model->description.preprocessing.top_k ? further(reach, 1) : reach;
}
