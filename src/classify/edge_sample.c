#include "classify/edge_sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* The keys have few enough bits for any reader of JSON. */
enum { SAMPLED_EDGES = 64, KEY_BITS = 52 };
#define LEAST_SHARE_FOUND 0.25

/* Rising, and without repeats. */
struct keys {
    int64_t items[SAMPLED_EDGES];
    bool is_found[SAMPLED_EDGES];
    size_t count;
};

static size_t place_of(const struct keys *keys, int64_t key) {
    size_t place = keys->count;
    while (place && keys->items[place - 1] >= key)
        place--;
    return place;
}

static void keep_if_low(struct keys *keys, int64_t key) {
    size_t place = place_of(keys, key);
    if (place == SAMPLED_EDGES || (place < keys->count && keys->items[place] == key))
        return;
    keys->count = MIN(keys->count + 1, SAMPLED_EDGES);
    memmove(keys->items + place + 1, keys->items + place, (keys->count - place - 1) * sizeof *keys->items);
    keys->items[place] = key;
}

static void mark_if_known(struct keys *keys, int64_t key) {
    size_t place = place_of(keys, key);
    if (place < keys->count && keys->items[place] == key)
        keys->is_found[place] = true;
}

static int visit_edges(const struct dataset *dataset, bool by_graph, void (*visit)(struct keys *, int64_t),
                       struct keys *keys, struct error *err) {
    uint64_t *hashes = alloc_huge_array(dataset->ids.count, sizeof *hashes, err);
    if (!hashes)
        return -1;
    for (size_t node = 0; node < dataset->ids.count; node++)
        hashes[node] = hash_text(dataset->ids.items[node]);
    for (size_t graph = 0; by_graph && graph < dataset->collection.names.count; graph++) {
        struct node_range nodes = dataset_graph_nodes(dataset, graph);
        uint64_t name = hash_text(dataset->collection.names.items[graph]);
        for (int32_t node = nodes.begin; node < nodes.end; node++)
            hashes[node] = hash_combine(name, hashes[node]);
    }
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++) {
        for (size_t i = 0; i < dataset->edges[role].count; i++) {
            uint64_t a = hashes[dataset->edges[role].items[i].a], b = hashes[dataset->edges[role].items[i].b];
            visit(keys, (int64_t)(hash_combine(MIN(a, b), MAX(a, b)) >> (64 - KEY_BITS)));
        }
    }
    free(hashes);
    return 0;
}

json_t *edge_sample_take(const struct dataset *dataset, bool by_graph, struct error *err) {
    struct keys keys = {0};
    return visit_edges(dataset, by_graph, keep_if_low, &keys, err) < 0 ? NULL
                                                                       : json_from_integers(keys.items, keys.count);
}

int edge_sample_is_in(const json_t *sample, const struct dataset *dataset, bool by_graph, struct error *err) {
    struct keys keys = {0};
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(sample); i++)
        keep_if_low(&keys, json_integer_value(json_array_get(sample, i)));
    if (visit_edges(dataset, by_graph, mark_if_known, &keys, err) < 0)
        return -1;
    for (size_t i = 0; i < keys.count; i++)
        found += keys.is_found[i];
    return (double)found >= LEAST_SHARE_FOUND * (double)keys.count;
}
