#include "eval/link_samples.h"

#include "base/memory.h"
#include "base/random.h"

enum { DRAWS_PER_NON_EDGE = 50 };
/* One graph of 6,000 nodes has this many pairs. The limit on sources matters for collections of small graphs. */
enum { MOST_RANKED_PAIRS = 18000000, MOST_SOURCES = 20000 };
/* A collection that is too large spends those limits on at least this many of its graphs. */
enum { FEWEST_GRAPHS = 8 };

static bool is_edge(const struct split_graph *graph, struct edge pair) {
    return neighbours_contain(neighbours_of(graph, KNOWN_PAIRS, pair.a), pair.b) ||
           neighbours_contain(neighbours_of(graph, TEST_PAIRS, pair.a), pair.b);
}

static int32_t draw_end(const struct dataset *dataset, const struct edge_list *edges, bool as_source,
                        struct random *random) {
    size_t end = random_below(random, 2 * edges->count);
    struct edge edge = dataset_orient(dataset, edges->items[end / 2]);
    bool takes_first = kind_is_oriented(&dataset->kind) ? as_source : end % 2;
    return takes_first ? edge.a : edge.b;
}

int list_one_way_arcs(const struct split_graph *graph, bool reversed, struct edge_list *pairs, struct error *err) {
    const struct edge_list *test = &graph->dataset->edges[EDGES_TEST];
    size_t count = test->is_directed ? MIN(test->count, MOST_SCORED_PAIRS) : 0;
    for (size_t i = 0; i < count; i++) {
        struct edge arc = test->items[i * test->count / count], reverse = {arc.b, arc.a};
        if (!is_edge(graph, reverse) && edge_list_add(pairs, reversed ? reverse : arc, err) < 0)
            return -1;
    }
    return 0;
}

int draw_degree_matched(const struct split_graph *graph, struct edge_list *pairs, struct error *err) {
    const struct dataset *dataset = graph->dataset;
    struct random random = random_start((uint64_t)dataset->split.seed, "degree-matched non-edges");
    for (size_t i = 0; i < dataset_graph_count(dataset); i++) {
        struct node_range nodes = dataset_graph_nodes(dataset, i);
        struct edge_list test = edge_list_slice(&dataset->edges[EDGES_TEST], nodes.begin, nodes.end);
        size_t all = dataset->edges[EDGES_TEST].count, count = test.count * MIN(all, MOST_SCORED_PAIRS) / MAX(all, 1);
        size_t wanted = pairs->count + count;
        for (size_t draws = 0; pairs->count < wanted && draws < DRAWS_PER_NON_EDGE * count; draws++) {
            int32_t first = draw_end(dataset, &test, true, &random);
            struct edge pair = edge_list_key(&test, first, draw_end(dataset, &test, false, &random));
            if (pair.a != pair.b && !is_edge(graph, pair) && edge_list_add(pairs, pair, err) < 0)
                return -1;
        }
    }
    return 0;
}

static size_t node_count(const struct graph_sources *sources) {
    return (size_t)(sources->graph.end - sources->graph.begin);
}

/* That have an end among so many of the nodes. */
static size_t pair_count(size_t sources, size_t nodes) {
    return sources * (sources - 1) / 2 + sources * (nodes - sources);
}

/* Decide how many sources each graph has. Graphs are taken in the given order, and whole if they are small enough. */
static void share_out(struct sources *sources, const int32_t *order, size_t graphs) {
    size_t all_nodes = 0, all_pairs = 0, pairs = 0;
    for (size_t i = 0; i < graphs; i++) {
        size_t nodes = node_count(&sources->of_graph[i]);
        all_nodes += nodes;
        all_pairs += pair_count(nodes, nodes);
    }
    bool all_fit = all_pairs <= MOST_RANKED_PAIRS && all_nodes <= MOST_SOURCES;
    size_t shares = MIN(graphs, FEWEST_GRAPHS);
    for (size_t i = 0; i < graphs; i++) {
        struct graph_sources *own = &sources->of_graph[order[i]];
        size_t nodes = node_count(own);
        if (all_fit || i < shares || (pairs < MOST_RANKED_PAIRS && sources->count < MOST_SOURCES)) {
            bool fits = all_fit || pair_count(nodes, nodes) <= MOST_RANKED_PAIRS / shares;
            own->count = fits ? nodes : MAX(MOST_RANKED_PAIRS / nodes, FEWEST_SOURCES) / shares;
        }
        own->is_listed = own->count < nodes;
        sources->is_sample |= own->is_listed;
        pairs += pair_count(own->count, nodes);
        sources->count += own->count;
    }
}

static size_t count_test_edges(const struct split_graph *graph, const struct graph_sources *sources) {
    size_t count = 0;
    for (size_t i = 0; i < sources->count; i++) {
        struct neighbours ends = neighbours_of(graph, TEST_PAIRS, sources->nodes[i]);
        for (size_t j = 0; j < ends.count; j++)
            count += is_asked_about(graph, ends.nodes[j]) &&
                     (graph->dataset->kind.is_directed ||
                      !neighbours_contain((struct neighbours){sources->nodes, i}, ends.nodes[j]));
    }
    return count;
}

int draw_sources(const struct split_graph *graph, struct sources *sources, struct arena *arena, struct error *err) {
    const struct dataset *dataset = graph->dataset;
    struct random random = random_start((uint64_t)dataset->split.seed, "sources");
    size_t graphs = dataset_graph_count(dataset);
    int32_t *order = arena_array(arena, graphs, sizeof *order, err);
    *sources = (struct sources){0};
    if (!order || !(sources->of_graph = arena_array(arena, graphs, sizeof *sources->of_graph, err)))
        return -1;
    for (size_t i = 0; i < graphs; i++) {
        order[i] = (int32_t)i;
        sources->of_graph[i].graph = dataset_graph_nodes(dataset, i);
    }
    random_shuffle(&random, order, graphs);
    share_out(sources, order, graphs);
    int32_t *next = sources->nodes = arena_array(arena, sources->count, sizeof *sources->nodes, err);
    if (!next)
        return -1;
    for (struct graph_sources *own = sources->of_graph; own < sources->of_graph + graphs; own++) {
        own->nodes = next;
        size_t missing = own->count;
        for (int32_t node = own->graph.begin; missing; node++) {
            if (random_below(&random, (size_t)(own->graph.end - node)) < missing) {
                if (dataset_can_be_source(dataset, node) && is_asked_about(graph, node))
                    *next++ = node;
                missing--;
            }
        }
        own->count = (size_t)(next - own->nodes);
        own->is_listed |= !kind_is_plain(&dataset->kind);
        own->test_edges = count_test_edges(graph, own);
        sources->test_edges += own->test_edges;
    }
    sources->count = (size_t)(next - sources->nodes);
    return 0;
}
