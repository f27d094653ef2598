#include "model/pair/statistics.h"

#include <assert.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/keyed_sort.h"
#include "base/memory.h"
#include "kernels/near.h"

enum { PAIRS_AHEAD = 2 };

static const char *const NODE_NAMES[NODE_STATISTICS] = {"degree",
                                                        "is_isolated",
                                                        "inverse_degree",
                                                        "missing_edges",
                                                        "neighbours_degree",
                                                        "neighbours_inverse_degree",
                                                        "largest_neighbour",
                                                        "clustering",
                                                        "triangles",
                                                        "component_size",
                                                        "return_4",
                                                        "return_8",
                                                        "return_16",
                                                        "homophily"};
static const char *const GRAPH_NAMES[GRAPH_STATISTICS] = {
    "nodes",         "mean_degree", "degree_spread",    "isolated",     "leaves",    "isolated_per_leaf", "clustering",
    "assortativity", "return_8",    "small_components", "has_features", "homophily", "feature_spread"};

/* What the statistics of one pair are made from. "high" is the node of the higher degree, and "low" the other. */
struct evidence {
    const struct node_profile *high, *low;
    float high_degree, low_degree; /* at least 1 */
    struct overlap overlap;        /* with `high` as the source */
    bool has_features;
    struct feature_match features;
    float cosines[SMOOTHINGS][SMOOTHINGS]; /* by the smoothing of `low`, then of `high` */
};

static inline float log_of_chance(float chance) {
    return log_of_count(chance * 1e6F) / 4;
}

static inline float both_ways(const struct evidence *e, enum walk_level one, enum walk_level other) {
    return (e->overlap.sum[one][other] + e->overlap.sum[other][one]) / 2;
}

static inline float root_of_cosine(const struct evidence *e, enum walk_level one, enum walk_level other) {
    float norms = sqrtf(e->high->norms[one] * e->high->norms[other]) * sqrtf(e->low->norms[one] * e->low->norms[other]);
    return 3 * sqrtf(both_ways(e, one, other) / norms);
}

static inline void put_common_neighbours(struct row_writer *row, const struct evidence *e) {
    const struct overlap *o = &e->overlap;
    float seen = MIN(e->low_degree, NEIGHBOURS_KEPT), common = o->common * e->low_degree / seen;
    put(row, "common_neighbours", log_of_count(common));
    put(row, "resource_allocation", log_of_count(10 * o->allocation));
    put(row, "largest_allocation", 3 * sqrtf(o->largest_allocation));
    put(row, "common_share_of_low", 3 * common / e->low_degree);
    put(row, "common_share_of_high", 3 * common / e->high_degree);
    put(row, "common_links", log_of_count(o->links));
    put(row, "common_density", o->common > 1 ? 4 * o->links / (o->common * (o->common - 1)) : 0);
    put(row, "common_cohesion", log_of_count(10 * o->cohesion));
}

/* A name's numbers are the steps from the low node and from the high one, at which their walks meet. */
static inline void put_walks(struct row_writer *row, const struct evidence *e) {
    const struct overlap *o = &e->overlap;
    float low_kept = MIN(e->low_degree, NEIGHBOURS_KEPT), high_kept = MIN(e->high_degree, NEIGHBOURS_KEPT);
    put(row, "same_component", e->high->member.component == e->low->member.component);
    put(row, "same_side",
        e->high->member.component == e->low->member.component ? 2 * e->high->member.side * e->low->member.side : 0);
    put(row, "walks_1_2", log_of_chance(o->sum[WALK_1][WALK_2]));
    put(row, "walks_2_1", log_of_chance(o->sum[WALK_2][WALK_1]));
    put(row, "walks_1_4", log_of_chance(o->sum[WALK_1][WALK_4]));
    put(row, "walks_4_1", log_of_chance(o->sum[WALK_4][WALK_1]));
    put(row, "walks_2_2", log_of_chance(o->sum[WALK_2][WALK_2]));
    put(row, "walks_2_4", log_of_chance(both_ways(e, WALK_2, WALK_4)));
    put(row, "walks_4_4", log_of_chance(o->sum[WALK_4][WALK_4]));
    put(row, "walks_1_8", log_of_chance(both_ways(e, WALK_1, WALK_8)));
    put(row, "walks_8_8", log_of_chance(o->sum[WALK_8][WALK_8]));
    put(row, "walk_cosine_1_1", root_of_cosine(e, WALK_1, WALK_1));
    put(row, "walk_cosine_1_2", root_of_cosine(e, WALK_1, WALK_2));
    put(row, "walk_cosine_2_2", root_of_cosine(e, WALK_2, WALK_2));
    put(row, "walk_cosine_2_4", root_of_cosine(e, WALK_2, WALK_4));
    put(row, "walk_cosine_4_4", root_of_cosine(e, WALK_4, WALK_4));
    put(row, "walk_cosine_8_8", root_of_cosine(e, WALK_8, WALK_8));
    put(row, "best_meeting_1_2", 4 * sqrtf(o->largest[WALK_1][WALK_2] * sqrtf(e->low_degree) / e->high->norms[WALK_2]));
    put(row, "best_meeting_2_1", 4 * sqrtf(o->largest[WALK_2][WALK_1] * sqrtf(e->high_degree) / e->low->norms[WALK_2]));
    put(row, "met_share_1_2", 2 * o->shared[WALK_1][WALK_2] / low_kept);
    put(row, "met_share_2_1", 2 * o->shared[WALK_2][WALK_1] / high_kept);
    put(row, "met_share_1_4", 2 * o->shared[WALK_1][WALK_4] / low_kept);
    put(row, "met_share_4_1", 2 * o->shared[WALK_4][WALK_1] / high_kept);
    put(row, "meetings_2_2", sqrtf(o->shared[WALK_2][WALK_2]) / 2);
    put(row, "meetings_8_8", sqrtf(o->shared[WALK_8][WALK_8]) / 2);
}

/* A name's numbers are the steps over which the low node's features, and the high one's, are averaged. */
static inline void put_features(struct row_writer *row, const struct evidence *e) {
    static const char *const NAMES[SMOOTHINGS][SMOOTHINGS] = {{"features_0_0", "features_0_1", "features_0_3"},
                                                              {"features_1_0", "features_1_1", "features_1_3"},
                                                              {"features_3_0", "features_3_1", "features_3_3"}};
    float cosine = e->features.cosine;
    put(row, "feature_cosine", copysignf(4 * sqrtf(fabsf(cosine)), cosine));
    put(row, "feature_distance", e->has_features ? logf(0.03F + e->features.distance) : 0);
    for (size_t i = 0; i < SMOOTHINGS; i++)
        for (size_t j = 0; j < SMOOTHINGS; j++)
            put(row, NAMES[i][j], 3 * e->cosines[i][j]);
}

static inline void put_shared(struct row_writer *row, const struct evidence *e) {
    const float *start = row->next;
    put_common_neighbours(row, e);
    put_walks(row, e);
    put_features(row, e);
    assert(row->next == start + SHARED_STATISTICS);
}

struct statistic_name pair_statistic_name(size_t column) {
    static const struct node_profile NOBODY;
    struct statistic_name name;
    size_t of_nodes = 2 * (size_t)NODE_STATISTICS;
    if (column < of_nodes) {
        snprintf(name.text, sizeof name.text, "%s_%s", column < NODE_STATISTICS ? "low" : "high",
                 NODE_NAMES[column % NODE_STATISTICS]);
    } else if (column >= PLAIN_STATISTICS) {
        float values[KIND_STATISTICS];
        struct row_writer row = {.next = values, .asked = values + (column - PLAIN_STATISTICS), .asked_name = ""};
        kind_statistics_name(&row);
        snprintf(name.text, sizeof name.text, "%s%s", row.asked_prefix ? row.asked_prefix : "", row.asked_name);
    } else if (column >= of_nodes + SHARED_STATISTICS) {
        snprintf(name.text, sizeof name.text, "graph_%s", GRAPH_NAMES[column - of_nodes - SHARED_STATISTICS]);
    } else {
        float values[SHARED_STATISTICS];
        struct row_writer row = {.next = values, .asked = values + (column - of_nodes), .asked_name = ""};
        put_shared(&row, &(struct evidence){.high = &NOBODY, .low = &NOBODY});
        snprintf(name.text, sizeof name.text, "%s", row.asked_name);
    }
    return name;
}

/* The high node first. Only nodes that are alike in all that is known of them are told apart by their numbers. */
static struct edge high_and_low(const struct pair_graph *g, struct edge pair) {
    if (!g->profiles) {
        pair = edge_ordered(pair.a, pair.b);
        return walks_degree(&g->walks, pair.a) >= walks_degree(&g->walks, pair.b) ? pair
                                                                                  : (struct edge){pair.b, pair.a};
    }
    const float *a = g->profiles[pair.a].statistics, *b = g->profiles[pair.b].statistics;
    for (size_t i = 0; i < NODE_STATISTICS; i++)
        if (a[i] != b[i])
            return a[i] > b[i] ? pair : (struct edge){pair.b, pair.a};
    return edge_ordered(pair.a, pair.b);
}

static const float *smooth_row(const struct pair_graph *g, size_t smoothing, int32_t node) {
    return g->smooth[smoothing] + (size_t)node * REDUCED_WIDTH;
}

static void prefetch_node(const struct pair_graph *g, int32_t node) {
    overlap_prefetch(&g->walks, node);
    for (size_t i = 0; g->smooth[0] && i < SMOOTHINGS; i++)
        for (size_t k = 0; k < REDUCED_WIDTH; k += CACHE_LINE / sizeof(float))
            __builtin_prefetch(smooth_row(g, i, node) + k);
}

struct worker {
    struct overlap_table table;
    /* These three serve a near source instead. */
    struct near_table near;
    struct node_profile high, low;
    float block[PERCEPTRON_BLOCK * ALL_STATISTICS];
    float *activations;
};

static void measure_near(const struct pair_graph *g, struct worker *worker, int32_t high, int32_t low,
                         struct evidence *e) {
    if (worker->near.source != high)
        pair_graph_near_profile(g, high, &worker->high);
    pair_graph_near_profile(g, low, &worker->low);
    e->high = &worker->high;
    e->low = &worker->low;
    near_measure(&worker->near, high, low, &e->overlap);
}

static void measure_far(const struct pair_graph *g, struct worker *worker, int32_t high, int32_t low,
                        struct evidence *e) {
    e->high = &g->profiles[high];
    e->low = &g->profiles[low];
    overlap_measure(&worker->table, high, low, &e->overlap);
    if (!(e->has_features = g->smooth[0] != NULL))
        return;
    e->features = likeness_compare(g->source.likeness, low, high);
    for (size_t i = 0; i < SMOOTHINGS; i++)
        for (size_t j = 0; j < SMOOTHINGS; j++)
            e->cosines[i][j] = reduced_dot(smooth_row(g, i, low), smooth_row(g, j, high));
}

static void write_row(const struct pair_graph *g, struct worker *worker, int32_t high, int32_t low, float *row) {
    struct evidence e = {.high_degree = (float)MAX(walks_degree(&g->walks, high), 1),
                         .low_degree = (float)MAX(walks_degree(&g->walks, low), 1)};
    (g->profiles ? measure_far : measure_near)(g, worker, high, low, &e);
    struct row_writer shared = {.next = row + 2 * (size_t)NODE_STATISTICS};
    memcpy(row, e.low->statistics, sizeof e.low->statistics);
    memcpy(row + NODE_STATISTICS, e.high->statistics, sizeof e.high->statistics);
    put_shared(&shared, &e);
    memcpy(shared.next, g->statistics, sizeof g->statistics);
}

struct job {
    const struct pair_graph *graph;
    const struct statistics_request *request;
    struct keyed *order; /* the pairs by their high nodes, each of which is then spread only once */
    struct worker *workers;
    atomic_size_t next_pair;
};

static struct edge pair_at(const struct job *job, size_t place) {
    const struct keyed *item = &job->order[MIN(place, job->request->count - 1)];
    return (struct edge){(int32_t)(item->key >> 32), (int32_t)(item->key & INT32_MAX)};
}

static void prefetch_far(const struct job *job, size_t place) {
    const struct pair_graph *g = job->graph;
    struct edge soon = pair_at(job, place + PAIRS_AHEAD);
    int32_t later = pair_at(job, place + 2 * (size_t)PAIRS_AHEAD).b;
    __builtin_prefetch(&g->walks.places[later]);
    __builtin_prefetch(&g->walks.graph->row_start[later]);
    __builtin_prefetch(&g->profiles[later]);
    prefetch_node(g, soon.b);
    if (soon.a != pair_at(job, place).a)
        prefetch_node(g, soon.a);
}

/* Each fetch gives the address of the next, so they are spread over the pairs to come. */
static void prefetch_near(const struct job *job, size_t place) {
    const struct pair_graph *g = job->graph;
    const struct csr *edges = g->walks.graph;
    int32_t later = pair_at(job, place + 3).b;
    __builtin_prefetch(&edges->row_start[later]);
    __builtin_prefetch(&g->members[later]);
    const int32_t *soon = &edges->column[edges->row_start[pair_at(job, place + 2).b]];
    __builtin_prefetch(soon);
    __builtin_prefetch(soon + CACHE_LINE / sizeof *soon);
    struct row_sample next = row_sample_of(edges, pair_at(job, place + 1).b, NEIGHBOURS_LEADING);
    for (size_t i = 0; i < next.count; i++)
        __builtin_prefetch(&edges->row_start[row_sample_at(next, i)]);
}

static void work_on_block(const struct job *job, struct worker *worker, size_t first, size_t count) {
    const struct statistics_request *request = job->request;
    const struct pair_graph *g = job->graph;
    for (size_t i = 0; i < count; i++) {
        struct edge pair = pair_at(job, first + i);
        (g->profiles ? prefetch_far : prefetch_near)(job, first + i);
        float *row = worker->block + i * request->width;
        write_row(g, worker, pair.a, pair.b, row);
        if (request->width > PLAIN_STATISTICS)
            kind_statistics_write(g, request->pairs[job->order[first + i].number], pair.a, row + PLAIN_STATISTICS);
    }
    const struct keyed *items = job->order + first;
    for (size_t i = 0; request->rows && i < count; i++)
        memcpy(request->rows + (size_t)items[i].number * request->width, worker->block + i * request->width,
               request->width * sizeof(float));
    if (!request->network)
        return;
    const float *logits =
        perceptron_forward(request->network, g->source.cpu->kernels, worker->block, count, worker->activations);
    for (size_t i = 0; i < count; i++)
        request->logits[items[i].number] = logits[i];
}

static void work(void *context, int part, int parts) {
    struct job *job = context;
    size_t count = job->request->count;
    (void)parts;
    for (size_t first; (first = atomic_fetch_add(&job->next_pair, PERCEPTRON_BLOCK)) < count;)
        work_on_block(job, &job->workers[part], first, MIN(count - first, PERCEPTRON_BLOCK));
}

int pair_statistics(const struct pair_graph *graph, const struct statistics_request *request, struct error *err) {
    struct job job = {.graph = graph, .request = request};
    struct arena arena = {0};
    size_t activations = request->network ? perceptron_activation_count(request->network) : 0;
    int parts = (int)MIN((size_t)graph->source.cpu->threads, request->count / PERCEPTRON_BLOCK + 1), rc = -1;
    assert(request->count <= INT32_MAX);
    if (!(job.order = arena_array(&arena, request->count, sizeof *job.order, err)) ||
        !(job.workers = arena_array(&arena, (size_t)parts, sizeof *job.workers, err)))
        goto done;
    for (struct worker *worker = job.workers; worker < job.workers + parts; worker++)
        if ((graph->profiles ? overlap_open(&worker->table, &graph->walks, err)
                             : near_open(&worker->near, &graph->walks, err)) < 0 ||
            !(worker->activations = arena_array(&arena, activations, sizeof(float), err)))
            goto done;
    for (size_t i = 0; i < request->count; i++) {
        struct edge pair = high_and_low(graph, request->pairs[i]);
        job.order[i] = (struct keyed){(uint64_t)pair.a << 32 | (uint32_t)pair.b, (int32_t)i};
    }
    rc = keyed_sort(job.order, request->count, err);
    if (rc == 0)
        cpu_run(parts, work, &job);
done:
    for (int part = 0; job.workers && part < parts; part++) {
        overlap_release(&job.workers[part].table);
        near_release(&job.workers[part].near);
    }
    arena_release(&arena);
    return rc;
}
