#include "model/pair/pair_graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "dataset/adjacency.h"
#include "kernels/overlap.h"
#include "kernels/products.h"

/* Larger components, and larger or smaller graphs, are not told apart: a network that has seen none would guess. */
enum { LARGE_COMPONENT = 256, SMALL_GRAPH = 10, LARGE_GRAPH = 10000 };
enum { CYCLES_FOR_CERTAINTY = 20, SAMPLED_PAIRS = 4096, WORK_PER_NODE = 1 << 12, NODES_AHEAD = 8 };
#define LEAST_NORM 3e-4F

bool pair_source_has(const struct pair_source *source, struct edge pair) {
    if (source->dataset->kind.is_directed)
        return edge_list_contains(&source->snapshot->links, pair);
    return pair.a != pair.b && csr_has(source->edges, pair.a, pair.b);
}

static int hide_edges(const struct csr *edges, const struct fold *hidden, struct csr *visible, struct error *err) {
    int64_t kept = 0;
    if (csr_allocate_pattern(visible, edges->rows, edges->columns, csr_entries(edges), err) < 0)
        return -1;
    for (int32_t row = 0; row < edges->rows; row++) {
        for (int64_t at = edges->row_start[row]; at < edges->row_start[row + 1]; at++) {
            int32_t column = edges->column[at];
            if (column == row || fold_of(hidden->key, edge_ordered(row, column)) != hidden->number)
                visible->column[kept++] = column;
        }
        visible->row_start[row + 1] = kept;
    }
    return 0;
}

static int hide_items(const struct edge_list *all, const struct fold *hidden, struct edge_list *kept,
                      struct error *err) {
    kept->is_directed = all->is_directed;
    for (size_t i = 0; i < all->count; i++)
        if (fold_of(hidden->key, all->items[i]) != hidden->number && edge_list_add_item(kept, all, i, 0, err) < 0)
            return -1;
    return 0;
}

static int hide_fold(struct pair_graph *g, const struct fold *hidden, struct error *err) {
    const struct edge_snapshot *whole = g->source.snapshot;
    if (!whole)
        return hide_edges(g->source.edges, hidden, &g->visible, err);
    if (hide_items(&whole->links, hidden, &g->kept.links, err) < 0 ||
        (g->source.forecasts && hide_items(&whole->records, hidden, &g->kept.records, err) < 0))
        return -1;
    return matrix_of_edges(&g->kept.links, g->source.dataset->ids.count, &g->visible, err);
}

static int describe_kind(struct pair_graph *g, const struct edge_snapshot *snapshot, struct error *err) {
    const struct pair_source *source = &g->source;
    if (source->uses_arcs &&
        arcs_build(&g->arcs, source->dataset, &snapshot->links, g->walks.graph, source->cpu, err) < 0)
        return -1;
    return source->forecasts ? activity_build(&g->activity, source->dataset, snapshot, g->walks.graph, &g->arcs, err)
                             : 0;
}

/* A node without links may be one that has yet to come, and a forecast must not know of those. */
static bool counts_as_node(const struct pair_graph *g, int32_t node) {
    return !g->source.forecasts || walks_degree(&g->walks, node) > 0;
}

/* Breadth first, which also puts each node on the other side than the one that it was reached from. A component is
 * known by its first node. */
static void visit_component(const struct csr *edges, int32_t first, int32_t *queue, struct membership *members,
                            int32_t *sizes) {
    int32_t count = 0;
    double entries = 0;
    bool has_two_sides = true;
    queue[count++] = first;
    sizes[first] = 1; /* until the size is known, 1 or 2 for the side */
    for (int32_t next = 0; next < count; next++) {
        int32_t node = queue[next];
        __builtin_prefetch(&edges->row_start[queue[MIN(next + 2 * NODES_AHEAD, count - 1)]]);
        __builtin_prefetch(&edges->column[edges->row_start[queue[MIN(next + NODES_AHEAD, count - 1)]]]);
        entries += (double)(edges->row_start[node + 1] - edges->row_start[node]);
        for (int64_t at = edges->row_start[node]; at < edges->row_start[node + 1]; at++) {
            int32_t other = edges->column[at];
            if (!sizes[other]) {
                sizes[other] = 3 - sizes[node];
                queue[count++] = other;
            }
            has_two_sides = has_two_sides && (other == node || sizes[other] != sizes[node]);
        }
    }
    double cycles = (entries - count) / 2 - count + 1;
    float certainty = has_two_sides ? (float)sqrt(fmin(cycles / CYCLES_FOR_CERTAINTY, 1)) : 0;
    float size = logf((float)MIN(count, LARGE_COMPONENT)) / 2;
    for (int32_t i = 0; i < count; i++) {
        members[queue[i]] = (struct membership){first, size, sizes[queue[i]] == 1 ? certainty : -certainty};
        sizes[queue[i]] = count;
    }
}

static int find_components(const struct csr *edges, struct membership *members, int32_t *sizes, struct error *err) {
    int32_t *queue = alloc_array((size_t)edges->rows, sizeof *queue, err);
    if (!queue)
        return -1;
    for (int32_t first = 0; first < edges->rows; first++)
        if (!sizes[first])
            visit_component(edges, first, queue, members, sizes);
    free(queue);
    return 0;
}

/* If edges are missing at random, a node of degree k lacks on average (k + 1) N(k + 1) / N(k) of them, times a
 * constant, where N counts the nodes of a degree (Robbins's formula). This is the logarithm of N(k + 1) / N(k), drawn
 * towards zero where there are few such nodes. */
static void estimate_missing_edges(struct pair_graph *g) {
    enum { IMAGINED_NODES = 6 };
    double counts[COUNTED_DEGREES + 1] = {0};
    for (int32_t node = 0; node < g->walks.graph->rows; node++)
        if (walks_degree(&g->walks, node) <= COUNTED_DEGREES)
            counts[walks_degree(&g->walks, node)]++;
    for (int k = 0; k < COUNTED_DEGREES; k++) {
        double imagined = IMAGINED_NODES * (1 + k / 2.0);
        g->missing_edges[k] = (float)log((counts[k + 1] + imagined) / (counts[k] + imagined));
    }
}

static int smooth_features(struct pair_graph *g, struct error *err) {
    const struct walks *walks = &g->walks;
    const struct cpu *cpu = g->source.cpu;
    struct csr hop = *walks->graph;
    size_t nodes = (size_t)hop.rows, row_bytes = REDUCED_WIDTH * sizeof(float);
    float *once = alloc_huge_array(nodes, row_bytes, err), *twice = NULL, *thrice = NULL;
    int rc = -1;
    hop.value = NULL;
    if (once && (twice = alloc_huge_array(nodes, row_bytes, err)) &&
        (thrice = alloc_huge_array(nodes, row_bytes, err)) &&
        (hop.value = alloc_array(csr_entries(&hop), sizeof *hop.value, err))) {
        for (int32_t row = 0; row < hop.rows; row++)
            for (int64_t at = hop.row_start[row]; at < hop.row_start[row + 1]; at++)
                hop.value[at] = walks->scale[row] * walks->scale[hop.column[at]];
        sparse_multiply(cpu, &hop, g->source.likeness->reduced, REDUCED_WIDTH, once);
        sparse_multiply(cpu, &hop, once, REDUCED_WIDTH, twice);
        sparse_multiply(cpu, &hop, twice, REDUCED_WIDTH, thrice);
        reduced_normalise(thrice, nodes);
        rc = 0;
    }
    g->smooth[0] = g->source.likeness->reduced;
    g->smooth[1] = once;
    g->smooth[2] = thrice;
    free(twice);
    free(hop.value);
    return rc;
}

/* The mean cosine between a node's features and its neighbours', weighted as in P. `once` is its row of P X, which
 * also has its own features in it, and is then scaled to length 1. */
static float measure_homophily(const struct pair_graph *g, int32_t node, float neighbours_weight) {
    const float *own = g->smooth[0] + (size_t)node * REDUCED_WIDTH;
    float *once = (float *)g->smooth[1] + (size_t)node * REDUCED_WIDTH, scale = g->walks.scale[node];
    float with_neighbours = reduced_dot(own, once) - scale * scale * reduced_dot(own, own);
    reduced_normalise(once, 1);
    return neighbours_weight > 0 ? with_neighbours / neighbours_weight : 0;
}

/* From at most `most` entries of its row. */
static void describe_neighbours(const struct pair_graph *g, int32_t node, size_t most, float *statistics) {
    const struct walks *walks = &g->walks;
    struct row_sample row = row_sample_of(walks->graph, node, most);
    double logs = 0, inverses = 0, scales = 0, seen = 0;
    float least_scale = 1;
    for (size_t i = 0; i < row.count; i++)
        __builtin_prefetch(&walks->scale[row_sample_at(row, i)]);
    for (size_t i = 0; i < row.count; i++) {
        float scale = walks->scale[row_sample_at(row, i)]; /* 1 / sqrt(degree + 1) */
        if (row_sample_at(row, i) == node)
            continue;
        logs -= 2 * logf(scale);
        inverses += scale * scale;
        scales += scale;
        least_scale = MIN(least_scale, scale);
        seen++;
    }
    statistics[NODE_NEIGHBOURS_DEGREE] = (float)(logs / MAX(seen, 1));
    statistics[NODE_NEIGHBOURS_INVERSE_DEGREE] = (float)(4 * inverses / MAX(seen, 1));
    statistics[NODE_LARGEST_NEIGHBOUR] = -2 * logf(least_scale);
    if (g->smooth[0])
        statistics[NODE_HOMOPHILY] = 3 * measure_homophily(g, node, (float)scales * walks->scale[node]);
}

/* What needs no walks. */
static void start_profile(const struct pair_graph *g, int32_t node, size_t most_neighbours,
                          struct node_profile *profile) {
    int32_t degree = walks_degree(&g->walks, node);
    *profile = (struct node_profile){.member = g->members[node]};
    profile->statistics[NODE_DEGREE] = logf(1 + (float)degree);
    profile->statistics[NODE_IS_ISOLATED] = degree == 0;
    profile->statistics[NODE_INVERSE_DEGREE] = 3 / (1 + (float)degree);
    profile->statistics[NODE_MISSING_EDGES] = degree < COUNTED_DEGREES ? g->missing_edges[degree] : 0;
    profile->statistics[NODE_COMPONENT_SIZE] = profile->member.size;
    describe_neighbours(g, node, most_neighbours, profile->statistics);
}

void pair_graph_near_profile(const struct pair_graph *g, int32_t node, struct node_profile *profile) {
    start_profile(g, node, NEIGHBOURS_LEADING, profile);
    float square = profile->statistics[NODE_NEIGHBOURS_INVERSE_DEGREE] / 4 * (float)walks_degree(&g->walks, node);
    for (enum walk_level level = WALK_1; level < WALK_LEVELS; level++)
        profile->norms[level] = LEAST_NORM + g->walks.scale[node] * sqrtf(square);
}

static void describe_node(const struct pair_graph *g, int32_t node, struct overlap_table *table) {
    struct node_profile *profile = &g->profiles[node];
    float *statistics = profile->statistics, kept = (float)MIN(walks_degree(&g->walks, node), NEIGHBOURS_KEPT);
    float triangles = overlap_triangles(table, node);
    start_profile(g, node, SIZE_MAX, profile);
    statistics[NODE_CLUSTERING] = kept > 1 ? 3 * triangles / (kept * (kept - 1) / 2) : 0;
    statistics[NODE_TRIANGLES] = logf(1 + triangles) / 2;
    for (enum walk_level level = WALK_1; level < WALK_LEVELS; level++) {
        struct walk_vector vector = walks_vector(&g->walks, node, level);
        float square = LEAST_NORM * LEAST_NORM;
        for (size_t i = 0; i < vector.count; i++)
            square += vector.entries[i].value * vector.entries[i].value;
        profile->norms[level] = sqrtf(square);
        if (level > WALK_1) /* the square is the chance that a walk of twice the length returns */
            statistics[NODE_RETURN_4 + level - WALK_2] = logf(square) / 2;
    }
}

struct description_job {
    const struct pair_graph *graph;
    struct overlap_table *tables;
};

static void describe_part(void *context, int part, int parts) {
    const struct description_job *job = context;
    const struct csr *edges = job->graph->walks.graph;
    int32_t end = sparse_part_start(edges, part + 1, parts);
    for (int32_t node = sparse_part_start(edges, part, parts); node < end; node++)
        describe_node(job->graph, node, &job->tables[part]);
}

static int describe_nodes(struct pair_graph *g, struct error *err) {
    int parts = cpu_parts(g->source.cpu, (size_t)g->walks.graph->rows * WORK_PER_NODE);
    struct overlap_table *tables = alloc_array((size_t)parts, sizeof *tables, err);
    int rc = tables ? 0 : -1;
    for (int part = 0; rc == 0 && part < parts; part++)
        rc = overlap_open(&tables[part], &g->walks, err);
    if (rc == 0)
        cpu_run(parts, describe_part, &(struct description_job){g, tables});
    for (int part = 0; tables && part < parts; part++)
        overlap_release(&tables[part]);
    free(tables);
    return rc;
}

/* The root mean square of the cosine between two nodes' reduced features. */
static double feature_spread(const struct pair_graph *g) {
    struct random random = random_start(0, "feature spread");
    size_t nodes = (size_t)g->walks.graph->rows;
    double squares = 0;
    for (size_t i = 0; i < SAMPLED_PAIRS; i++) {
        size_t a = random_below(&random, nodes), b = random_below(&random, nodes);
        double cosine = reduced_dot(g->smooth[0] + a * REDUCED_WIDTH, g->smooth[0] + b * REDUCED_WIDTH);
        squares += cosine * cosine;
    }
    return sqrt(squares / SAMPLED_PAIRS);
}

static void describe_graph(struct pair_graph *g) {
    double nodes = 0, ends = MAX((double)csr_entries(g->walks.graph) - g->walks.graph->rows, 1);
    for (int32_t node = 0; node < g->walks.graph->rows; node++)
        nodes += counts_as_node(g, node);
    nodes = MAX(nodes, 1);
    double mean[NODE_STATISTICS] = {0}, log_squares = 0, small = 0, leaves = 0;
    double end_mean = 0, end_squares = 0, end_products = 0, homophily = 0; /* over the ends of the edges */
    for (int32_t node = 0; node < g->walks.graph->rows; node++) {
        if (!counts_as_node(g, node))
            continue;
        const float *statistics = g->profiles[node].statistics;
        double log_degree = statistics[NODE_DEGREE], share = walks_degree(&g->walks, node) / ends;
        for (size_t i = 0; i < NODE_STATISTICS; i++)
            mean[i] += statistics[i] / nodes;
        log_squares += log_degree * log_degree / nodes;
        small += (statistics[NODE_COMPONENT_SIZE] < logf(32) / 2) / nodes;
        leaves += (walks_degree(&g->walks, node) == 1) / nodes;
        end_mean += share * log_degree;
        end_squares += share * log_degree * log_degree;
        end_products += share * log_degree * statistics[NODE_NEIGHBOURS_DEGREE];
        homophily += share * statistics[NODE_HOMOPHILY];
    }
    double size = nodes / (double)dataset_graph_count(g->source.dataset);
    float *statistics = g->statistics;
    statistics[GRAPH_NODES] = (float)log(fmin(fmax(size, SMALL_GRAPH), LARGE_GRAPH) / 1000);
    statistics[GRAPH_MEAN_DEGREE] = (float)mean[NODE_DEGREE];
    statistics[GRAPH_DEGREE_SPREAD] = (float)(3 * sqrt(fmax(log_squares - mean[NODE_DEGREE] * mean[NODE_DEGREE], 0)));
    statistics[GRAPH_ISOLATED] = (float)(3 * sqrt(mean[NODE_IS_ISOLATED]));
    statistics[GRAPH_LEAVES] = (float)(3 * sqrt(leaves));
    /* Few for each leaf suggest that every isolated node is a leaf whose edge is missing. */
    statistics[GRAPH_ISOLATED_PER_LEAF] = (float)log((mean[NODE_IS_ISOLATED] + 0.3 / nodes) / (leaves + 2 / nodes));
    statistics[GRAPH_CLUSTERING] = (float)(2 * sqrt(mean[NODE_CLUSTERING]));
    statistics[GRAPH_ASSORTATIVITY] =
        (float)(3 * (end_products - end_mean * end_mean) / fmax(end_squares - end_mean * end_mean, 0.01));
    statistics[GRAPH_RETURN_8] = (float)mean[NODE_RETURN_8];
    statistics[GRAPH_SMALL_COMPONENTS] = (float)(3 * sqrt(small));
    if (!g->smooth[0])
        return;
    statistics[GRAPH_HAS_FEATURES] = 1;
    statistics[GRAPH_HOMOPHILY] = (float)asinh(3 * homophily);
    statistics[GRAPH_FEATURE_SPREAD] = (float)(4 * feature_spread(g));
}

static int build_far(struct pair_graph *g, const struct csr *edges, const int32_t *component_sizes, struct error *err) {
    if (!(g->profiles = alloc_huge_array((size_t)edges->rows, sizeof *g->profiles, err)) ||
        walks_compute(&g->walks, edges, component_sizes, g->source.cpu, err) < 0 ||
        (g->source.likeness->features && smooth_features(g, err) < 0))
        return -1;
    estimate_missing_edges(g);
    if (describe_nodes(g, err) < 0)
        return -1;
    describe_graph(g);
    return 0;
}

static int build_near(struct pair_graph *g, const struct csr *edges, struct error *err) {
    if (walks_open_near(&g->walks, edges, err) < 0)
        return -1;
    estimate_missing_edges(g);
    return 0;
}

int pair_graph_build(struct pair_graph *g, const struct pair_source *source, const struct fold *hidden,
                     struct error *err) {
    size_t nodes = (size_t)source->edges->rows;
    const struct csr *edges = hidden ? &g->visible : source->edges;
    *g = (struct pair_graph){.source = *source};
    int32_t *component_sizes = alloc_huge_array(nodes, sizeof *component_sizes, err);
    int rc = -1;
    if (component_sizes && (g->members = alloc_huge_array(nodes, sizeof *g->members, err)) &&
        (!hidden || hide_fold(g, hidden, err) == 0) && find_components(edges, g->members, component_sizes, err) == 0)
        rc = source->is_near ? build_near(g, edges, err) : build_far(g, edges, component_sizes, err);
    free(component_sizes);
    if (rc < 0)
        return -1;
    return describe_kind(g, hidden ? &g->kept : source->snapshot, err);
}

void pair_graph_release(struct pair_graph *g) {
    for (size_t i = 1; i < SMOOTHINGS; i++)
        free((float *)g->smooth[i]);
    free(g->members);
    free(g->profiles);
    walks_release(&g->walks);
    csr_release(&g->visible);
    snapshot_release(&g->kept);
    arcs_release(&g->arcs);
    activity_release(&g->activity);
    *g = (struct pair_graph){0};
}

double pair_graph_bytes(const struct dataset *dataset, size_t entries, bool is_near) {
    double nodes = (double)dataset->ids.count, size = nodes / (double)dataset_graph_count(dataset);
    double walks = (WALK_LEVELS - 1) * fmin(size, WALK_KEPT) * fmin(nodes, (double)entries - nodes) + (double)entries;
    double features = dataset->features.columns ? sizeof(float) * (SMOOTHINGS + 1) * REDUCED_WIDTH : 0;
    double bytes = nodes * (sizeof(struct membership) + 24) + 4 * (double)entries;
    if (!is_near)
        bytes += walks * sizeof(struct walk_entry) + nodes * (features + sizeof(struct node_profile));
    if (kind_is_oriented(&dataset->kind)) /* the factors twice, while they are computed */
        bytes += 2 * (double)arcs_factor_rows(dataset) * sizeof(float[SVD_RANK]) + 20 * (double)entries;
    if (kind_has_times(&dataset->kind)) /* two snapshots */
        bytes += nodes * (sizeof(struct node_activity) + sizeof(float[SVD_RANK])) + 40 * (double)dataset->records.count;
    return bytes;
}
