#include "dataset/split.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/random.h"
#include "dataset/non_edges.h"
#include "dataset/split_by_time.h"

/* In a large graph each look at a node misses the cache, so its memory is fetched this many steps early. */
enum { LOOK_AHEAD = 32 };

/* The hashes of a pair's ids. Unless it is an arc, the lower comes first. */
struct hashed_pair {
    uint64_t first, second;
};

static struct hashed_pair hash_pair(const struct dataset *dataset, const uint64_t *hashes, struct edge pair) {
    uint64_t a = hashes[pair.a], b = hashes[pair.b];
    return dataset->kind.is_directed || a <= b ? (struct hashed_pair){a, b} : (struct hashed_pair){b, a};
}

static enum edge_role role_by_hash(const struct split_rule *rule, uint64_t seed, struct hashed_pair pair) {
    double hash = hash_to_unit(hash_combine(hash_combine(seed, pair.first), pair.second));
    if (hash < rule->test)
        return EDGES_TEST;
    return hash < rule->test + rule->val ? EDGES_VAL : EDGES_TRAIN;
}

static int divide_graph(struct dataset *dataset, const struct split_request *request, const uint64_t *hashes,
                        size_t graph, struct error *err) {
    struct node_range nodes = dataset_graph_nodes(dataset, graph);
    struct edge_list edges = edge_list_slice(request->edges, nodes.begin, nodes.end);
    uint64_t seed = split_seed_of_graph(dataset, graph);
    for (size_t i = 0; i < edges.count; i++) {
        __builtin_prefetch(&hashes[edges.items[MIN(i + LOOK_AHEAD, edges.count - 1)].b]);
        enum edge_role role = role_by_hash(&dataset->split, seed, hash_pair(dataset, hashes, edges.items[i]));
        enum edge_role own = split_own_role(request->own, edges.items[i]);
        if (own != EDGES_TRAIN || request->own[role].count)
            role = own;
        if (edge_list_add_item(&dataset->edges[role], &edges, i, 0, err) < 0)
            return -1;
    }
    return 0;
}

static int split_by_hash(struct dataset *dataset, const struct split_request *request, const uint64_t *hashes,
                         struct error *err) {
    const struct split_rule *rule = &dataset->split;
    for (size_t graph = 0; graph < dataset_graph_count(dataset); graph++)
        if (divide_graph(dataset, request, hashes, graph, err) < 0)
            return -1;
    if (!dataset->edges[EDGES_TRAIN].count || (rule->val + rule->test == 0 && !split_has_own(rule)))
        return 0;
    struct non_edge_request non_edges = {.edges = request->edges,
                                         .own = request->own,
                                         .hashes = hashes,
                                         .for_val = true,
                                         .for_test = true,
                                         .purpose = "non-edges"};
    return non_edges_draw(dataset, &non_edges, err);
}

/* The same for the same pairs of ids, whatever their order and their rows. */
static int64_t digest_pairs(const struct dataset *dataset, const uint64_t *hashes, const struct edge_list *pairs) {
    uint64_t sum = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        struct hashed_pair pair = hash_pair(dataset, hashes, pairs->items[i]);
        sum += hash_combine(hash_mix(pair.first), pair.second);
    }
    return pairs->count ? (int64_t)(sum >> 1 | 1) : 0;
}

static void warn_if_empty(const struct edge_list *held_out, double fraction, const char *name) {
    if (fraction > 0 && !held_out->count)
        notice_warning("the graph is too small to split well: no edge fell into the %s set, so it will have no score",
                       name);
}

int split_edges(struct dataset *dataset, const struct split_request *request, struct error *err) {
    struct split_rule *rule = &dataset->split;
    uint64_t *hashes = alloc_huge_array(dataset->ids.count, sizeof *hashes, err);
    if (!hashes)
        return -1;
    for (size_t row = 0; row < dataset->ids.count; row++)
        hashes[row] = hash_text(dataset->ids.items[row]);
    for (int role = EDGES_VAL; role < EDGE_ROLES; role++)
        rule->own[role] = digest_pairs(dataset, hashes, &request->own[role]);
    if (rule->salt != SALT_NEVER)
        rule->salt = dataset->collection.names.count ? SALT_BY_GRAPH : SALT_UNNEEDED;
    int rc =
        rule->by_time ? split_by_time(dataset, request, hashes, err) : split_by_hash(dataset, request, hashes, err);
    free(hashes);
    if (rc == 0 && !dataset->edges[EDGES_TRAIN].count)
        return error_set(err, NO_SPLIT_HINT,
                         "the graph is too small to split: none of its %zu edges is left to train on",
                         request->edges->count);
    if (rc == 0 && !rule->by_time) {
        warn_if_empty(&dataset->edges[EDGES_VAL], rule->val, "validation");
        warn_if_empty(&dataset->edges[EDGES_TEST], rule->test, "test");
    }
    return rc;
}
