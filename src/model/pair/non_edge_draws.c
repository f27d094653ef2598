#include "model/pair/non_edge_draws.h"

#include "base/memory.h"

/* The ways to draw a pair, and their shares. */
#define UNIFORM_SHARE 0.45
#define SHORT_WALK_SHARE 0.25
#define LONG_WALK_SHARE 0.1
#define BY_DEGREE_SHARE 0.2
/* Between two sides a walk takes three steps: the first to one of this many neighbours. */
enum { FIRST_STEPS = 16 };

static bool can_stand_at(const struct pair_graph *g, int32_t node, enum arc_end end) {
    const struct dataset *dataset = g->source.dataset;
    if (g->source.forecasts && !walks_degree(&g->walks, node))
        return false;
    return end == AS_SOURCE ? dataset_can_be_source(dataset, node) : dataset_can_be_target(dataset, node);
}

static int fill_pool(struct pair_draws *draws, enum arc_end end, struct error *err) {
    const struct pair_graph *g = draws->graph;
    const struct csr *edges = g->walks.graph;
    struct node_pool *pool = &draws->pools[end];
    size_t graphs = dataset_graph_count(g->source.dataset), nodes = 0, ends = 0;
    bool takes_all = !g->source.forecasts && !g->source.dataset->kind.has_sides;
    pool->ends = takes_all ? edges->column : arena_array(&draws->arena, csr_entries(edges), sizeof *pool->ends, err);
    if (!pool->ends || !(pool->nodes = arena_array(&draws->arena, (size_t)edges->rows, sizeof *pool->nodes, err)) ||
        !(pool->node_start = arena_array(&draws->arena, graphs + 1, sizeof *pool->node_start, err)) ||
        !(pool->end_start = arena_array(&draws->arena, graphs + 1, sizeof *pool->end_start, err)))
        return -1;
    for (size_t graph = 0; graph < graphs; graph++) {
        struct node_range range = dataset_graph_nodes(g->source.dataset, graph);
        for (int32_t node = range.begin; node < range.end; node++)
            if (can_stand_at(g, node, end))
                pool->nodes[nodes++] = node;
        for (int64_t at = edges->row_start[range.begin]; !takes_all && at < edges->row_start[range.end]; at++)
            if (can_stand_at(g, edges->column[at], end))
                pool->ends[ends++] = edges->column[at];
        pool->node_start[graph + 1] = nodes;
        pool->end_start[graph + 1] = takes_all ? (size_t)edges->row_start[range.end] : ends;
    }
    return 0;
}

int pair_draws_open(struct pair_draws *draws, const struct pair_graph *graph, struct error *err) {
    *draws = (struct pair_draws){.graph = graph};
    if (fill_pool(draws, AS_SOURCE, err) < 0)
        return -1;
    draws->pools[AS_TARGET] = draws->pools[AS_SOURCE];
    return graph->source.dataset->kind.has_sides ? fill_pool(draws, AS_TARGET, err) : 0;
}

static size_t size_of(const size_t *start, size_t graph) {
    return start[graph + 1] - start[graph];
}

double pair_draws_count(const struct pair_draws *draws) {
    const struct dataset *dataset = draws->graph->source.dataset;
    double pairs = 0;
    for (size_t graph = 0; graph < dataset_graph_count(dataset); graph++)
        pairs += (double)kind_pair_count(&dataset->kind, size_of(draws->pools[AS_SOURCE].node_start, graph),
                                         size_of(draws->pools[AS_TARGET].node_start, graph));
    return pairs;
}

bool pair_draws_include(const struct pair_draws *draws, struct edge pair) {
    pair = dataset_orient(draws->graph->source.dataset, pair);
    return pair.a != pair.b && can_stand_at(draws->graph, pair.a, AS_SOURCE) &&
           can_stand_at(draws->graph, pair.b, AS_TARGET);
}

/* One of a graph's items, or `otherwise` if it has none. */
static int32_t draw_within(const int32_t *items, const size_t *start, size_t graph, int32_t otherwise,
                           struct random *random) {
    return size_of(start, graph) ? items[start[graph] + random_below(random, size_of(start, graph))] : otherwise;
}

static struct walk_vector first_steps(const struct pair_graph *g, int32_t node) {
    struct walk_vector neighbours = walks_vector(&g->walks, node, WALK_1);
    neighbours.count = MIN(neighbours.count, FIRST_STEPS);
    return neighbours;
}

static int32_t draw_entry(struct walk_vector vector, int32_t otherwise, struct random *random) {
    return vector.count ? vector.entries[random_below(random, vector.count)].node : otherwise;
}

/* Without the walks' vectors, a close pair is the two ends of a random walk: of two steps, or of three between sides.
 * All but the last step choose among a sample of a row, which keeps a pair's chance quick to work out. */
static int near_steps(const struct pair_graph *g) {
    return g->source.dataset->kind.has_sides ? 3 : 2;
}

static int32_t walk_from(const struct pair_graph *g, int32_t node, struct random *random) {
    for (int left = near_steps(g); left > 0; left--) {
        struct row_sample row = row_sample_of(g->walks.graph, node, left > 1 ? FIRST_STEPS : SIZE_MAX);
        node = row_sample_at(row, random_below(random, row.count));
    }
    return node;
}

static double chance_of_walk(const struct pair_graph *g, struct edge pair, int steps) {
    if (steps == 1) /* the second end's row is the one that stays in the cache */
        return csr_has(g->walks.graph, pair.b, pair.a) ? 1 / (walks_degree(&g->walks, pair.a) + 1.0) : 0;
    struct row_sample row = row_sample_of(g->walks.graph, pair.a, FIRST_STEPS);
    double chance = 0;
    for (size_t i = 0; i < row.count; i++)
        chance += chance_of_walk(g, (struct edge){row_sample_at(row, i), pair.b}, steps - 1) / (double)row.count;
    return chance;
}

struct edge pair_draws_next(const struct pair_draws *draws, struct random *random) {
    const struct pair_graph *g = draws->graph;
    const struct dataset *dataset = g->source.dataset;
    const struct node_pool *sources = &draws->pools[AS_SOURCE], *targets = &draws->pools[AS_TARGET];
    size_t graphs = dataset_graph_count(dataset);
    double way = random_unit(random);
    if (way < BY_DEGREE_SHARE) {
        int32_t a = sources->ends[random_below(random, sources->end_start[graphs])];
        return (struct edge){a,
                             draw_within(targets->ends, targets->end_start, dataset_graph_of(dataset, a), a, random)};
    }
    int32_t a = sources->nodes[random_below(random, sources->node_start[graphs])];
    if (way < BY_DEGREE_SHARE + UNIFORM_SHARE)
        return (struct edge){a,
                             draw_within(targets->nodes, targets->node_start, dataset_graph_of(dataset, a), a, random)};
    if (g->source.is_near)
        return (struct edge){a, walk_from(g, a, random)};
    if (dataset->kind.has_sides)
        return (struct edge){
            a, draw_entry(walks_vector(&g->walks, draw_entry(first_steps(g, a), a, random), WALK_2), a, random)};
    return (struct edge){
        a, draw_entry(walks_vector(&g->walks, a, way < 1 - LONG_WALK_SHARE ? WALK_2 : WALK_4), a, random)};
}

static double chance_among_ends(const struct pair_graph *g, struct edge pair, enum walk_level level) {
    struct walk_vector ends = walks_vector(&g->walks, pair.a, level);
    for (size_t i = 0; i < ends.count; i++)
        if (ends.entries[i].node == pair.b)
            return 1 / (double)ends.count;
    return 0;
}

static double chance_across_sides(const struct pair_graph *g, struct edge pair) {
    struct walk_vector steps = first_steps(g, pair.a);
    double chance = 0;
    for (size_t i = 0; i < steps.count; i++)
        chance += chance_among_ends(g, (struct edge){steps.entries[i].node, pair.b}, WALK_2) / (double)steps.count;
    return chance;
}

double pair_draws_importance(const struct pair_draws *draws, struct edge pair) {
    const struct pair_graph *g = draws->graph;
    const struct dataset *dataset = g->source.dataset;
    const struct node_pool *sources = &draws->pools[AS_SOURCE], *targets = &draws->pools[AS_TARGET];
    size_t graphs = dataset_graph_count(dataset), graph = dataset_graph_of(dataset, pair.a);
    double size = (double)size_of(targets->node_start, graph);
    double first = (walks_degree(&g->walks, pair.a) + 1.0) * (double)sources->node_start[graphs] /
                   (double)sources->end_start[graphs];
    double second = (walks_degree(&g->walks, pair.b) + 1.0) * size / (double)size_of(targets->end_start, graph);
    double otherwise = UNIFORM_SHARE + BY_DEGREE_SHARE * first * second;
    if (g->source.is_near)
        return 1 / (otherwise + size * (SHORT_WALK_SHARE + LONG_WALK_SHARE) * chance_of_walk(g, pair, near_steps(g)));
    if (dataset->kind.has_sides)
        return 1 / (otherwise + size * (SHORT_WALK_SHARE + LONG_WALK_SHARE) * chance_across_sides(g, pair));
    return 1 / (otherwise + size * SHORT_WALK_SHARE * chance_among_ends(g, pair, WALK_2) +
                size * LONG_WALK_SHARE * chance_among_ends(g, pair, WALK_4));
}

void pair_draws_release(struct pair_draws *draws) {
    arena_release(&draws->arena);
}
