/* Undirected pairs of row numbers. Zeroed lists and sets are empty. */
#ifndef GAE_DATASET_EDGES_H
#define GAE_DATASET_EDGES_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct edge {
    int32_t a, b;
};

struct edge_list {
    struct edge *items;
    size_t count, capacity;
};

static inline struct edge edge_ordered(int32_t a, int32_t b) {
    return a <= b ? (struct edge){a, b} : (struct edge){b, a};
}

int edge_list_add(struct edge_list *list, struct edge edge, struct error *err);
/* Put the lower end first, sort, and drop repeats. Ends must be below `nodes`. */
int edge_list_merge(struct edge_list *list, size_t nodes, struct error *err);
/* For a merged list and an ordered edge. */
bool edge_list_contains(const struct edge_list *list, struct edge edge);
void edge_list_release(struct edge_list *list);

/* Ordered edges between distinct nodes, found by hash. */
struct edge_set {
    struct edge *slots;
    size_t slot_count;
};

/* Make room for at most `most` edges. */
int edge_set_open(struct edge_set *set, size_t most, struct error *err);
/* Returns whether the edge is new. */
bool edge_set_add(struct edge_set *set, struct edge edge);
void edge_set_release(struct edge_set *set);

#endif
