#include "export/raw_edges.h"

#include "export/raw_hash.h"

static struct port ones_for(struct builder *b, struct port vector) {
    return term_filled(b, vector, build_float(b, 1));
}

static struct port graph_of(struct raw_request *r, struct port rows) {
    return term_count_up_to(r->b, r->graph_starts, rows);
}

struct edge_ports raw_edges_read(struct raw_request *r) {
    struct builder *b = r->b;
    struct port pairs = request_pairs(r, "edges", true);
    struct edge_ports edges = {formula_column(b, pairs, 0), formula_column(b, pairs, 1)};
    if (r->graph_starts.node >= 0)
        edges.a = request_require_each(r, edges.a, APPLY(b, "Equal", graph_of(r, edges.a), graph_of(r, edges.b)),
                                       "`edges` must not join two graphs");
    if (!preprocessing_needs_weights(request_steps(r)) && !request_steps(r)->matrix_features) {
        edges.weights = ones_for(b, edges.a);
        return edges;
    }
    struct port weights = request_input(r, "weights", DTYPE_FLOAT32, SHAPE_VECTOR(SHAPE_UNKNOWN));
    weights = request_require(r, weights, APPLY(b, "Equal", formula_size(b, weights), formula_size(b, edges.a)),
                              "`weights` must have one number for each edge");
    edges.weights = request_require_each(r, weights, APPLY(b, "IsFinite", weights), "`weights` must be finite");
    return edges;
}

struct edge_ports raw_edges_select(struct builder *b, struct edge_ports edges, struct port is_kept) {
    struct port kept = formula_places(b, is_kept);
    return (struct edge_ports){formula_rows(b, edges.a, kept), formula_rows(b, edges.b, kept),
                               formula_rows(b, edges.weights, kept)};
}

struct edge_ports raw_edges_mirrored(struct builder *b, struct edge_ports edges) {
    return (struct edge_ports){formula_join(b, edges.a, edges.b, 0), formula_join(b, edges.b, edges.a, 0),
                               formula_join(b, edges.weights, edges.weights, 0)};
}

static struct edge_ports merge(struct raw_request *r, struct edge_ports edges, bool is_directed, bool sums) {
    struct builder *b = r->b;
    struct port first = is_directed ? edges.a : APPLY(b, "Minimum", edges.a, edges.b);
    struct port second = is_directed ? edges.b : APPLY(b, "Maximum", edges.a, edges.b);
    struct port keys = APPLY(b, "Unique", formula_add(b, formula_multiply(b, first, r->nodes), second));
    struct port pair_of = formula_output(keys, 1), count = formula_size(b, keys);
    struct port weights =
        APPLY(b, sums ? "UnsortedSegmentSum" : "UnsortedSegmentMax", term_as_double(b, edges.weights), pair_of, count);
    return (struct edge_ports){APPLY(b, "FloorDiv", keys, r->nodes), APPLY(b, "FloorMod", keys, r->nodes),
                               term_as_float(b, weights)};
}

struct edge_ports raw_edges_undirected(struct raw_request *r, struct edge_ports edges) {
    return merge(r, edges, false, false);
}

/* For each element of a vector, how many are below it. */
static struct port ranks_of(struct builder *b, struct port x) {
    return term_count_below(b, term_sorted(b, x), x);
}

/* Of equal weights, the one whose ends' ids have the lower hash is the stronger. An arc and its reverse have the same,
 * so a last bit says which way it leads. */
static struct port rank_by_strength(struct raw_request *r, struct edge_ports edges) {
    struct builder *b = r->b;
    struct port ids = raw_hash_ids(r), of_a = formula_rows(b, ids, edges.a), of_b = formula_rows(b, ids, edges.b);
    struct port ties = formula_multiply(b, raw_hash_mix_low(b, formula_add(b, of_a, of_b)), build_int64(b, 2));
    ties = formula_add(b, ties, formula_cast(b, APPLY(b, "Greater", of_a, of_b), DTYPE_INT64));
    struct port by_weight = formula_multiply(b, ranks_of(b, edges.weights), build_int64(b, (int64_t)1 << 33));
    return ranks_of(b, formula_subtract(b, by_weight, ties));
}

/* An edge stays if it is among the `k` strongest of either end. Sorting keys made of a node and an edge's rank puts
 * each node's edges together, from the weakest to the strongest. */
static struct edge_ports keep_strongest(struct raw_request *r, struct edge_ports edges, int64_t k) {
    struct builder *b = r->b;
    struct port count = formula_size(b, edges.a), ranks = rank_by_strength(r, edges);
    struct port node_keys = formula_multiply(b, formula_join(b, edges.a, edges.b, 0), count);
    struct port keys = formula_add(b, node_keys, formula_join(b, ranks, ranks, 0)), sorted = term_sorted(b, keys);
    struct port end = term_count_below(b, sorted, formula_add(b, node_keys, count));
    struct port stronger = formula_subtract(b, end, term_count_up_to(b, sorted, keys));
    struct port at_a = formula_count_to(b, count), at_b = formula_add(b, at_a, count);
    struct port best = APPLY(b, "Minimum", formula_rows(b, stronger, at_a), formula_rows(b, stronger, at_b));
    return raw_edges_select(b, edges, APPLY(b, "Less", best, build_int64(b, k)));
}

static struct edge_ports without_loops(struct builder *b, struct edge_ports edges) {
    return raw_edges_select(b, edges, APPLY(b, "NotEqual", edges.a, edges.b));
}

/* `records` are as they were sent. The loader takes records that all weigh 1 for a file without weights, and drops none
 * of them. In a part of a weighted graph they should meet the thresholds, so such a request could mean either. */
static struct edge_ports apply_thresholds(struct raw_request *r, struct edge_ports edges, struct edge_ports records) {
    const struct preprocessing *steps = request_steps(r);
    struct builder *b = r->b;
    struct port before = formula_size(b, edges.a);
    if (steps->has_min_weight)
        edges = raw_edges_select(b, edges, APPLY(b, "GreaterEqual", edges.weights, build_float(b, steps->min_weight)));
    if (steps->weighted)
        edges = raw_edges_select(b, edges, APPLY(b, "NotEqual", edges.weights, build_float(b, 0)));
    if (steps->top_k)
        edges = keep_strongest(r, edges, steps->top_k);
    if (steps->repeats != REPEATS_MAX || (!steps->has_min_weight && !steps->top_k))
        return edges;
    struct port is_other = APPLY(b, "NotEqual", without_loops(b, records).weights, build_float(b, 1));
    struct port is_clear =
        APPLY(b, "LogicalOr", term_reduce(b, "Any", is_other, 0), APPLY(b, "Equal", before, formula_size(b, edges.a)));
    edges.a =
        request_require(r, edges.a, is_clear,
                        "all `weights` are 1, and --min-weight or --top-k would drop some. Send the real weights");
    return edges;
}

static struct port record_weights(struct raw_request *r, struct edge_ports records) {
    const struct preprocessing *steps = request_steps(r);
    struct builder *b = r->b;
    if (steps->repeats == REPEATS_COUNT)
        return ones_for(b, records.a);
    if (steps->absolute_weights)
        return APPLY(b, "Abs", records.weights);
    if (steps->repeats != REPEATS_SUM || !kind_has_times(&r->description->kind))
        return records.weights;
    return request_require_each(r, records.weights, APPLY(b, "GreaterEqual", records.weights, build_float(b, 0)),
                                "a sum with negative `weights` depends on the times. Send each pair once, "
                                "with the highest sum that it has had, and leave out those that were never above 0");
}

struct edge_ports raw_edges_settle(struct raw_request *r, struct edge_ports records) {
    const struct preprocessing *steps = request_steps(r);
    struct builder *b = r->b;
    struct edge_ports edges = {records.a, records.b, record_weights(r, records)};
    edges = merge(r, edges, r->description->kind.is_directed, steps->repeats != REPEATS_MAX);
    edges = apply_thresholds(r, without_loops(b, edges), records);
    if (!steps->weighted) {
        edges.weights = ones_for(b, edges.a);
        return edges;
    }
    struct port is_positive = term_reduce(b, "All", APPLY(b, "Greater", edges.weights, build_float(b, 0)), 0);
    edges.weights = request_require(r, edges.weights, is_positive, "an edge has a negative weight in `weights`");
    return edges;
}

static struct sparse_ports square_matrix(struct builder *b, struct edge_ports cells, struct port nodes) {
    return (struct sparse_ports){term_stack(b, (struct port[]){cells.a, cells.b}, 2), cells.weights,
                                 APPLY(b, "Pack", nodes, nodes)};
}

static struct port normalised_weights(struct builder *b, struct edge_ports cells, struct port nodes,
                                      enum adjacency_form scaling) {
    if (scaling == ADJACENCY_PLAIN)
        return cells.weights;
    struct port weights = term_as_double(b, cells.weights), degrees = formula_scatter(b, weights, cells.a, nodes);
    struct port divisors = formula_rows(b, degrees, scaling == ADJACENCY_COLUMN ? cells.b : cells.a);
    if (scaling == ADJACENCY_SYMMETRIC)
        divisors = APPLY(b, "Sqrt", formula_multiply(b, divisors, formula_rows(b, degrees, cells.b)));
    return term_as_float(b, formula_divide(b, weights, divisors));
}

static struct adjacency_ports adjacency_of(struct raw_request *r, struct edge_ports edges, struct port nodes) {
    const struct config *config = &r->description->config;
    struct builder *b = r->b;
    struct edge_ports both = raw_edges_mirrored(b, edges);
    struct port diagonal = formula_count_to(b, nodes);
    struct edge_ports looped = {formula_join(b, both.a, diagonal, 0), formula_join(b, both.b, diagonal, 0),
                                formula_join(b, both.weights, ones_for(b, diagonal), 0)};
    struct edge_ports scaled = adjacency_has_loops(config->adjacency) ? looped : both;
    scaled.weights = normalised_weights(b, scaled, nodes, adjacency_scaling(config));
    looped.weights = ones_for(b, looped.a);
    return (struct adjacency_ports){square_matrix(b, scaled, nodes), square_matrix(b, looped, nodes)};
}

struct adjacency_ports raw_adjacency(struct raw_request *r, struct edge_ports edges) {
    return adjacency_of(r, edges, r->nodes);
}

struct adjacency_ports raw_cover_adjacency(struct raw_request *r, struct edge_ports arcs) {
    struct builder *b = r->b;
    struct port two = build_int64(b, 2);
    arcs.a = formula_multiply(b, arcs.a, two);
    arcs.b = formula_add(b, formula_multiply(b, arcs.b, two), build_int64(b, 1));
    return adjacency_of(r, arcs, formula_multiply(b, r->nodes, two));
}
