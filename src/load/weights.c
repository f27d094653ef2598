#include "load/weights.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/remarks.h"
#include "base/text.h"
#include "load/records.h"

static bool has_weights(const struct edge_list *edges) {
    for (size_t i = 0; edges->weights && i < edges->count; i++)
        if (edges->weights[i] != 1 && edges->items[i].a != edges->items[i].b)
            return true;
    return false;
}

static int add_rows(struct loose_matrix *features, const struct edge_list *edges, bool mirror, struct error *err) {
    for (size_t i = 0; i < edges->count; i++) {
        struct edge edge = edges->items[i];
        float weight = edge_list_weight(edges, i);
        if (loose_matrix_put(features, edge.a, edge.b, weight, err) < 0 ||
            (mirror && edge.a != edge.b && loose_matrix_put(features, edge.b, edge.a, weight, err) < 0))
            return -1;
    }
    return 0;
}

/* For --matrix-features. A matrix gives its rows as they are; a list of edges, those of its symmetric matrix. */
static int take_rows_as_features(struct draft *draft, struct error *err) {
    loose_matrix_release(&draft->features);
    draft->features.rows = draft->features.columns = (int32_t)draft->ids.count;
    if (names_add_all(&draft->features.column_names, &draft->ids, err) < 0)
        return -1;
    if (draft->is_matrix)
        return add_rows(&draft->features, &draft->edges, false, err);
    struct edge_list merged = {0};
    int rc = -1;
    if (edge_list_add_all(&merged, &draft->edges, 0, err) == 0 && edge_list_merge(&merged, draft->ids.count, err) == 0)
        rc = add_rows(&draft->features, &merged, true, err);
    edge_list_release(&merged);
    return rc;
}

/* Returns how many were dropped. */
static size_t drop_self_loops(struct edge_list *edges) {
    size_t kept = 0, total = edges->count;
    for (size_t i = 0; i < total; i++)
        if (edges->items[i].a != edges->items[i].b)
            edge_list_move(edges, kept++, i);
    edges->count = kept;
    return total - kept;
}

static void drop_weak(struct edge_list *edges, float least, bool drop_zeros) {
    size_t kept = 0;
    for (size_t i = 0; i < edges->count; i++)
        if (edges->weights[i] >= least && (!drop_zeros || edges->weights[i] != 0))
            edge_list_move(edges, kept++, i);
    edges->count = kept;
}

/* One of a node's edges, competing for its top k. */
struct candidate {
    float weight;
    uint32_t hash; /* of the ends' ids; it breaks ties, so that the order of the file does not matter */
    bool falls;    /* its first end's id has the higher hash, which tells an arc from its reverse */
    size_t edge;
};

static int compare_candidates(const void *a, const void *b) {
    const struct candidate *x = a, *y = b;
    if (x->weight != y->weight)
        return (x->weight < y->weight) - (x->weight > y->weight);
    if (x->hash != y->hash)
        return (x->hash > y->hash) - (x->hash < y->hash);
    return x->falls - y->falls;
}

/* List each edge under both of its ends, node by node. Leaves `start[node]` at the end of that node's candidates. */
static void gather_candidates(const struct draft *draft, size_t *start, struct candidate *candidates) {
    const struct edge_list *edges = &draft->edges;
    for (size_t i = 0; i < edges->count; i++) {
        start[edges->items[i].a + 1]++;
        start[edges->items[i].b + 1]++;
    }
    for (size_t node = 0; node < draft->ids.count; node++)
        start[node + 1] += start[node];
    for (size_t i = 0; i < edges->count; i++) {
        struct edge edge = edges->items[i];
        uint64_t a = hash_text(draft->ids.items[edge.a]), b = hash_text(draft->ids.items[edge.b]);
        struct candidate candidate = {edges->weights[i], (uint32_t)hash_mix(a + b), (int64_t)a > (int64_t)b, i};
        candidates[start[edge.a]++] = candidate;
        candidates[start[edge.b]++] = candidate;
    }
}

/* An edge stays if it is among the `k` strongest of either end. */
static int keep_strongest(struct draft *draft, size_t k, struct error *err) {
    struct edge_list *edges = &draft->edges;
    size_t *end = alloc_array(draft->ids.count + 1, sizeof *end, err), kept = 0;
    struct candidate *candidates = end ? alloc_array(2 * edges->count, sizeof *candidates, err) : NULL;
    bool *is_kept = candidates ? alloc_array(edges->count, sizeof *is_kept, err) : NULL;
    int rc = is_kept ? 0 : -1;
    if (is_kept) {
        gather_candidates(draft, end, candidates);
        for (size_t node = 0, begin = 0; node < draft->ids.count; begin = end[node++]) {
            if (end[node] - begin > k)
                qsort(candidates + begin, end[node] - begin, sizeof *candidates, compare_candidates);
            for (size_t at = begin; at < end[node] && at - begin < k; at++)
                is_kept[candidates[at].edge] = true;
        }
        for (size_t i = 0; i < edges->count; i++)
            if (is_kept[i])
                edge_list_move(edges, kept++, i);
        edges->count = kept;
    }
    free(end);
    free(candidates);
    free(is_kept);
    return rc;
}

static int refuse_negative(const struct draft *draft, struct error *err) {
    const struct edge_list *edges = &draft->edges;
    for (size_t i = 0; i < edges->count; i++)
        if (edges->weights[i] < 0)
            return error_set(err, "drop negative edges with --min-weight 0, or their signs with --absolute-weights",
                             "the edge between '%s' and '%s' has the weight %g, but --weighted needs positive ones",
                             draft->ids.items[edges->items[i].a], draft->ids.items[edges->items[i].b],
                             edges->weights[i]);
    return 0;
}

/* Leave in `all` only what `kept` lacks. */
static void subtract_edges(struct edge_list *all, const struct edge_list *kept) {
    size_t left = 0;
    edge_list_drop_weights(all);
    for (size_t i = 0; i < all->count; i++)
        if (!edge_list_contains(kept, all->items[i]))
            edge_list_move(all, left++, i);
    all->count = left;
}

static int apply_thresholds(struct draft *draft, struct error *err) {
    const struct preprocessing *steps = &draft->preprocessing;
    size_t before = draft->edges.count;
    if (kind_is_oriented(&draft->kind) && !kind_has_times(&draft->kind) &&
        edge_list_add_all(&draft->weak, &draft->edges, 0, err) < 0)
        return -1;
    drop_weak(&draft->edges, steps->has_min_weight ? (float)steps->min_weight : -INFINITY, steps->weighted);
    if (steps->top_k && keep_strongest(draft, (size_t)steps->top_k, err) < 0)
        return -1;
    subtract_edges(&draft->weak, &draft->edges);
    draft->tally.weak_edges = before - draft->edges.count;
    return steps->weighted ? refuse_negative(draft, err) : 0;
}

static bool uses_weights(const struct preprocessing *steps) {
    return steps->weighted || steps->has_min_weight || steps->top_k;
}

/* Leave the records with the weights that are to be merged, or with none if those are not used. */
static int prepare_weights(struct draft *draft, struct error *err) {
    const struct preprocessing *steps = &draft->preprocessing;
    struct edge_list *edges = &draft->edges;
    bool adds_up = steps->repeats != REPEATS_MAX && !draft->is_matrix;
    draft->tally.has_weights = has_weights(edges) || adds_up;
    if (!draft->tally.has_weights || !uses_weights(steps) || (adds_up && steps->repeats == REPEATS_COUNT))
        edge_list_drop_weights(edges);
    for (size_t i = 0; steps->absolute_weights && edges->weights && i < edges->count; i++)
        edges->weights[i] = fabsf(edges->weights[i]);
    if (adds_up && uses_weights(steps) && !edges->weights && edge_list_fill_weights(edges, err) < 0)
        return -1;
    if (!kind_has_times(&draft->kind))
        return 0;
    if (!edges->times && edges->count)
        return error_set(err, "give a table with a row for each edge, or leave --time-column out",
                         "its edges have no times: only a list of edges has a column for them");
    return records_take(draft, adds_up, err);
}

static int refuse_overflow(const struct edge_list *edges, struct error *err) {
    for (size_t i = 0; edges->weights && i < edges->count; i++)
        if (!isfinite(edges->weights[i]))
            return error_set(err, "scale the weights down",
                             "the weights of one pair add up to more than a float holds");
    return 0;
}

int draft_settle_edges(struct draft *draft, struct error *err) {
    const struct preprocessing *steps = &draft->preprocessing;
    struct edge_list *edges = &draft->edges;
    struct load_tally *tally = &draft->tally;
    edges->is_directed = draft->records.is_directed = draft->weak.is_directed = draft->kind.is_directed;
    if (draft->edges_are_settled)
        return edge_list_merge(edges, draft->ids.count, err);
    draft->edges_are_settled = true;
    if (steps->matrix_features && !draft->features_are_settled && take_rows_as_features(draft, err) < 0)
        return -1;
    tally->edge_records = edges->count;
    bool sums = steps->repeats != REPEATS_MAX && !draft->is_matrix && !kind_has_times(&draft->kind);
    if (prepare_weights(draft, err) < 0 ||
        edge_list_merge_counting(edges, draft->ids.count, sums, &tally->merges, err) < 0 ||
        refuse_overflow(edges, err) < 0)
        return -1;
    if (draft->is_mirrored) {
        tally->edge_records -= tally->merges.reversals;
        tally->merges.reversals = 0;
    }
    tally->self_loops += drop_self_loops(edges);
    if (edges->weights && apply_thresholds(draft, err) < 0)
        return -1;
    records_settle(draft);
    if (!steps->weighted)
        edge_list_drop_weights(edges);
    return 0;
}

void draft_report_weights(const struct draft *draft, const char *path) {
    const struct preprocessing *steps = &draft->preprocessing;
    const struct load_tally *tally = &draft->tally;
    if (!tally->has_weights && uses_weights(steps))
        remark_warning("'%s' has no edge weights other than 1, so --weighted, --min-weight and --top-k do nothing",
                       path);
    else if (tally->has_weights && !uses_weights(steps))
        remark("'%s': the edge weights are not used%s; every %s is an edge (see --weighted, --min-weight and --top-k)",
               path, steps->matrix_features ? " but as features" : "", draft->is_matrix ? "non-zero entry" : "record");
    else if (tally->has_weights && !steps->weighted)
        remark("'%s': the weights choose the edges, but are not used in propagation (see --weighted)", path);
    if (tally->merges.disagreeing && steps->repeats == REPEATS_MAX)
        remark("'%s': %zu edge%s came with different weights, of which the largest counts (see --repeats)", path,
               tally->merges.disagreeing, text_plural(tally->merges.disagreeing));
}
