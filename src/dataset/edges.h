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
    float *weights; /* one for each item; NULL if all are 1 */
    size_t weight_capacity;
};

/* What merging removed. */
struct edge_merges {
    size_t repeats;     /* of an earlier record in the same direction */
    size_t reversals;   /* pairs that came in both directions */
    size_t disagreeing; /* pairs whose records had different weights */
};

static inline struct edge edge_ordered(int32_t a, int32_t b) {
    return a <= b ? (struct edge){a, b} : (struct edge){b, a};
}

static inline float edge_list_weight(const struct edge_list *list, size_t index) {
    return list->weights ? list->weights[index] : 1;
}

int edge_list_add(struct edge_list *list, struct edge edge, struct error *err);
/* The list gets weights with the first one that is not 1. */
int edge_list_add_weighted(struct edge_list *list, struct edge edge, float weight, struct error *err);
/* Add all of `more`, with their weights and with `shift` added to their ends. */
int edge_list_add_all(struct edge_list *list, const struct edge_list *more, int32_t shift, struct error *err);
/* Put the lower end first, sort, and drop repeats; a pair keeps its largest weight. Ends must be below `nodes`. */
int edge_list_merge(struct edge_list *list, size_t nodes, struct error *err);
int edge_list_merge_counting(struct edge_list *list, size_t nodes, struct edge_merges *merges, struct error *err);
/* For a merged list and an ordered edge. */
bool edge_list_contains(const struct edge_list *list, struct edge edge);
/* The part of a merged list whose lower ends are from `begin` to before `end`. Borrowed: do not grow or release it. */
struct edge_list edge_list_slice(const struct edge_list *list, int32_t begin, int32_t end);
/* For filtering in place: copy item `from`, with its weight, to position `to`. */
static inline void edge_list_move(struct edge_list *list, size_t to, size_t from) {
    list->items[to] = list->items[from];
    if (list->weights)
        list->weights[to] = list->weights[from];
}
void edge_list_drop_weights(struct edge_list *list);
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
/* Fetch the memory that adding `edge` will need. */
void edge_set_prefetch(const struct edge_set *set, struct edge edge);
void edge_set_release(struct edge_set *set);

#endif
