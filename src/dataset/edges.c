#include "dataset/edges.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

int edge_list_add(struct edge_list *list, struct edge edge, struct error *err) {
    if (ARRAY_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count++] = edge;
    return 0;
}

/* One stable pass of a counting sort. `starts` has room for nodes + 1. */
static void sort_by_end(const struct edge *from, struct edge *to, size_t count, bool by_first, size_t *starts,
                        size_t nodes) {
    memset(starts, 0, (nodes + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(by_first ? from[i].a : from[i].b) + 1]++;
    for (size_t node = 0; node < nodes; node++)
        starts[node + 1] += starts[node];
    for (size_t i = 0; i < count; i++)
        to[starts[by_first ? from[i].a : from[i].b]++] = from[i];
}

static int compare_edges(const void *one, const void *other) {
    const struct edge *x = one, *y = other;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

int edge_list_merge(struct edge_list *list, size_t nodes, struct error *err) {
    struct edge *spare = alloc_array(list->count, sizeof *spare, err);
    size_t *starts = spare ? alloc_array(nodes + 1, sizeof *starts, err) : NULL;
    int rc = starts ? 0 : -1;
    if (starts) {
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            list->items[i] = edge_ordered(list->items[i].a, list->items[i].b);
        sort_by_end(list->items, spare, list->count, false, starts, nodes);
        sort_by_end(spare, list->items, list->count, true, starts, nodes);
        for (size_t i = 0; i < list->count; i++)
            if (!kept || compare_edges(&list->items[kept - 1], &list->items[i]) != 0)
                list->items[kept++] = list->items[i];
        list->count = kept;
    }
    free(spare);
    free(starts);
    return rc;
}

bool edge_list_contains(const struct edge_list *list, struct edge edge) {
    return list->count && bsearch(&edge, list->items, list->count, sizeof edge, compare_edges);
}

void edge_list_release(struct edge_list *list) {
    free(list->items);
    *list = (struct edge_list){0};
}

int edge_set_open(struct edge_set *set, size_t most, struct error *err) {
    set->slot_count = most + most / 2 + 1;
    return (set->slots = alloc_array(set->slot_count, sizeof *set->slots, err)) ? 0 : -1;
}

bool edge_set_add(struct edge_set *set, struct edge edge) {
    size_t at = hash_mix((uint64_t)edge.a << 32 | (uint32_t)edge.b) % set->slot_count;
    for (; set->slots[at].b; at = (at + 1) % set->slot_count) /* the higher end of an edge is never 0 */
        if (compare_edges(&set->slots[at], &edge) == 0)
            return false;
    set->slots[at] = edge;
    return true;
}

void edge_set_release(struct edge_set *set) {
    free(set->slots);
    *set = (struct edge_set){0};
}
