#include "dataset/edges.h"

#include <stdlib.h>
#include <string.h>

#include "base/keyed_sort.h"
#include "base/memory.h"
#include "base/random.h"

enum { WIDEST_DIGIT = 11 };

int edge_list_add_weighted(struct edge_list *list, struct edge edge, float weight, struct error *err) {
    if (list->count == list->capacity && ARRAY_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    if (list->weights || weight != 1) {
        if ((!list->weights && edge_list_fill_weights(list, err) < 0) ||
            ARRAY_RESERVE(list->weights, list->weight_capacity, list->count + 1, err) < 0)
            return -1;
        list->weights[list->count] = weight;
    }
    list->items[list->count++] = edge;
    return 0;
}

int edge_list_add(struct edge_list *list, struct edge edge, struct error *err) {
    return edge_list_add_weighted(list, edge, 1, err);
}

int edge_list_add_timed(struct edge_list *list, struct edge edge, float weight, double time, struct error *err) {
    if (ARRAY_RESERVE(list->times, list->time_capacity, list->count + 1, err) < 0)
        return -1;
    list->times[list->count] = time;
    return edge_list_add_weighted(list, edge, weight, err);
}

int edge_list_add_item(struct edge_list *list, const struct edge_list *more, size_t index, int32_t shift,
                       struct error *err) {
    struct edge edge = {more->items[index].a + shift, more->items[index].b + shift};
    if (more->times)
        return edge_list_add_timed(list, edge, edge_list_weight(more, index), more->times[index], err);
    return edge_list_add_weighted(list, edge, edge_list_weight(more, index), err);
}

int edge_list_add_all(struct edge_list *list, const struct edge_list *more, int32_t shift, struct error *err) {
    for (size_t i = 0; i < more->count; i++)
        if (edge_list_add_item(list, more, i, shift, err) < 0)
            return -1;
    return 0;
}

static int compare_edges(const void *one, const void *other) {
    const struct edge *x = one, *y = other;
    return x->a != y->a ? (x->a > y->a) - (x->a < y->a) : (x->b > y->b) - (x->b < y->b);
}

/* While a list is being merged, the sign bit of `a` says that the record came with its higher end first. */
static struct edge unmarked(struct edge edge) {
    return (struct edge){edge.a & INT32_MAX, edge.b};
}

/* An edge's place in the sorted order, as one number. A node's number fits in `bits` bits. */
static uint64_t key_of(struct edge edge, int bits) {
    return (uint64_t)unmarked(edge).a << bits | (uint32_t)edge.b;
}

/* Turn each edge into its key, and mark the edges that this reverses. Returns whether the list is sorted already. */
static bool order_and_mark(struct edge_list *list) {
    uint64_t last = 0, descents = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct edge *edge = &list->items[i];
        int32_t a = edge->a, b = edge->b;
        if (!list->is_directed)
            *edge = (struct edge){MIN(a, b) | ((b - a) & INT32_MIN), MAX(a, b)};
        descents += key_of(*edge, 32) < last;
        last = key_of(*edge, 32);
    }
    return !descents;
}

static void sort_by_digit(struct edge_list from, struct edge_list to, int bits, int shift, int width) {
    size_t starts[(1 << WIDEST_DIGIT) + 1] = {0}, mask = (1U << width) - 1;
    for (size_t i = 0; i < from.count; i++)
        starts[(key_of(from.items[i], bits) >> shift & mask) + 1]++;
    for (size_t digit = 0; digit <= mask; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < from.count; i++) {
        size_t at = starts[key_of(from.items[i], bits) >> shift & mask]++;
        to.items[at] = from.items[i];
        __builtin_prefetch(&to.items[MIN(at + 8, from.count)], 1);
        if (from.weights && to.weights)
            to.weights[at] = from.weights[i];
    }
}

/* A radix sort, with digits narrow enough that its writes stay in the cache however many nodes there are. */
static int sort_edges(struct edge_list *list, size_t nodes, struct error *err) {
    struct edge_list spare = {.items = alloc_huge_array(list->count, sizeof *spare.items, err), .count = list->count};
    if (!spare.items || (list->weights && !(spare.weights = alloc_array(list->count, sizeof *spare.weights, err)))) {
        edge_list_release(&spare);
        return -1;
    }
    int bits = 1;
    while (nodes >> bits)
        bits++;
    int digits = (bits - 1) / WIDEST_DIGIT + 1, width = (bits - 1) / digits + 1;
    for (int pass = 0; pass < 2 * digits; pass++)
        sort_by_digit(pass % 2 ? spare : *list, pass % 2 ? *list : spare, bits, pass * width, width);
    edge_list_release(&spare);
    return 0;
}

int edge_list_merge_counting(struct edge_list *list, size_t nodes, bool sums, struct edge_merges *merges,
                             struct error *err) {
    *merges = (struct edge_merges){0};
    free(list->times);
    list->times = NULL;
    list->time_capacity = 0;
    if (!order_and_mark(list) && sort_edges(list, nodes, err) < 0)
        return -1;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; kept++) {
        struct edge edge = unmarked(list->items[i]);
        float least = edge_list_weight(list, i), most = least;
        double sum = 0;
        size_t first = i, backwards = 0;
        for (; i < list->count && unmarked(list->items[i]).a == edge.a && list->items[i].b == edge.b; i++) {
            backwards += list->items[i].a < 0;
            least = MIN(least, edge_list_weight(list, i));
            most = MAX(most, edge_list_weight(list, i));
            sum += edge_list_weight(list, i);
        }
        bool both_ways = backwards && backwards < i - first;
        merges->reversals += both_ways;
        merges->repeats += i - first - 1 - both_ways;
        merges->disagreeing += least != most;
        list->items[kept] = edge;
        if (list->weights)
            list->weights[kept] = sums ? (float)sum : most;
    }
    list->count = kept;
    return 0;
}

int edge_list_merge(struct edge_list *list, size_t nodes, struct error *err) {
    struct edge_merges ignored;
    return edge_list_merge_counting(list, nodes, false, &ignored, err);
}

/* Doubles are in the order of these bits. */
static uint64_t key_of_time(double time) {
    uint64_t bits;
    memcpy(&bits, &(double){time + 0.0}, sizeof bits); /* the sum turns -0 into 0 */
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

int edge_list_sort_by_time(struct edge_list *list, struct error *err) {
    struct edge_list sorted = {.is_directed = list->is_directed};
    struct keyed *order = alloc_array(list->count, sizeof *order, err);
    for (size_t i = 0; order && i < list->count; i++) {
        list->items[i] = edge_list_key(list, list->items[i].a, list->items[i].b);
        order[i] = (struct keyed){key_of_time(list->times[i]), (int32_t)i};
    }
    int rc = order ? keyed_sort(order, list->count, err) : -1;
    for (size_t i = 0; rc == 0 && i < list->count; i++)
        rc = edge_list_add_item(&sorted, list, (size_t)order[i].number, 0, err);
    if (rc == 0 && list->weights && !sorted.weights)
        rc = edge_list_fill_weights(&sorted, err);
    free(order);
    edge_list_release(rc < 0 ? &sorted : list);
    if (rc == 0)
        *list = sorted;
    return rc;
}

ptrdiff_t edge_list_find(const struct edge_list *list, struct edge edge) {
    const struct edge *found =
        list->count ? bsearch(&edge, list->items, list->count, sizeof edge, compare_edges) : NULL;
    return found ? found - list->items : -1;
}

bool edge_list_contains(const struct edge_list *list, struct edge edge) {
    return edge_list_find(list, edge) >= 0;
}

static size_t count_below(const struct edge_list *list, int32_t node) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].a < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct edge_list edge_list_slice(const struct edge_list *list, int32_t begin, int32_t end) {
    size_t first = count_below(list, begin), count = count_below(list, end) - first;
    if (!count)
        return (struct edge_list){.is_directed = list->is_directed};
    return (struct edge_list){.items = list->items + first,
                              .count = count,
                              .weights = list->weights ? list->weights + first : NULL,
                              .is_directed = list->is_directed};
}

int edge_list_fill_weights(struct edge_list *list, struct error *err) {
    if (ARRAY_RESERVE(list->weights, list->weight_capacity, list->count + 1, err) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++)
        list->weights[i] = 1;
    return 0;
}

void edge_list_drop_weights(struct edge_list *list) {
    free(list->weights);
    list->weights = NULL;
    list->weight_capacity = 0;
}

void edge_list_release(struct edge_list *list) {
    free(list->items);
    free(list->weights);
    free(list->times);
    *list = (struct edge_list){0};
}

int edge_set_open(struct edge_set *set, size_t most, struct error *err) {
    set->slot_count = most + most / 2 + 1;
    return (set->slots = alloc_huge_array(set->slot_count, sizeof *set->slots, err)) ? 0 : -1;
}

static size_t home_of(const struct edge_set *set, struct edge edge) {
    return (size_t)(hash_to_unit(hash_mix(key_of(edge, 32))) * (double)(set->slot_count - 1));
}

void edge_set_prefetch(const struct edge_set *set, struct edge edge) {
    __builtin_prefetch(&set->slots[home_of(set, edge)], 1);
}

bool edge_set_add(struct edge_set *set, struct edge edge) {
    size_t at = home_of(set, edge);
    for (; set->slots[at].a != set->slots[at].b; at = at + 1 < set->slot_count ? at + 1 : 0)
        if (compare_edges(&set->slots[at], &edge) == 0)
            return false;
    set->slots[at] = edge;
    return true;
}

void edge_set_release(struct edge_set *set) {
    free(set->slots);
    *set = (struct edge_set){0};
}
