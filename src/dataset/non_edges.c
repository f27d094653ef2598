#include "dataset/non_edges.h"

#include <stdlib.h>

#include "base/keyed_sort.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/random.h"

#define THRESHOLD_HINT                                                                                                 \
    "if the edges have weights, such as correlations, keep the strong ones: --min-weight W or --top-k K"
/* When fewer than one pair in this many is absent, listing them beats drawing at random. */
enum { SPARSE_ENOUGH = 4 };
/* In a large graph each look at a node misses the cache, so its memory is fetched this many steps early. */
enum { LOOK_AHEAD = 32 };

struct drawer {
    struct dataset *dataset;
    const struct non_edge_request *request;
    const struct edge_list *taken; /* the edges, and the user's own non-edges */
    size_t *taken_start;           /* for each node, where those begin whose first end it is */
    struct keyed *nodes;           /* room for all */
    size_t pairs, taken_pairs;     /* that could be drawn, and those of them that are taken */
    size_t wanted, found;
    struct error *err;
};

/* The drawing of one graph's non-edges. */
struct drawing {
    struct pool {
        struct keyed *nodes; /* in the order of their hashes */
        size_t count;
    } ends[SIDES]; /* the same twice, unless the graph has two sides */
    size_t wanted;
    struct random random;
    struct edge_list absent;
};

/* How many non-edges to draw for a set of edges within a graph. */
static size_t count_wanted(const struct drawer *s, enum edge_role role, struct node_range range) {
    bool is_asked = role == EDGES_VAL ? s->request->for_val : s->request->for_test;
    if (!is_asked || s->request->own[absent_role(role)].count)
        return 0;
    return edge_list_slice(&s->dataset->edges[role], range.begin, range.end).count;
}

static bool is_taken(const struct drawer *s, struct edge pair) {
    size_t first = s->taken_start[pair.a];
    return edge_list_contains(&(struct edge_list){s->taken->items + first, s->taken_start[pair.a + 1] - first}, pair);
}

/* Draw the next LOOK_AHEAD pairs of nodes, and prefetch what checking them will read. */
static void draw_pairs(const struct drawer *s, struct drawing *d, const struct edge_set *drawn,
                       struct edge pairs[LOOK_AHEAD]) {
    const struct keyed *ends[2 * LOOK_AHEAD];
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        __builtin_prefetch(ends[i] = &d->ends[i % 2].nodes[random_below(&d->random, d->ends[i % 2].count)]);
    for (size_t i = 0; i < LOOK_AHEAD; i++) {
        pairs[i] = edge_list_key(s->taken, ends[2 * i]->number, ends[2 * i + 1]->number);
        __builtin_prefetch(&s->taken_start[pairs[i].a]);
        edge_set_prefetch(drawn, pairs[i]);
    }
    for (size_t i = 0; i < LOOK_AHEAD; i++) {
        const struct edge *first = &s->taken->items[s->taken_start[pairs[i].a]];
        const struct edge *end = &s->taken->items[s->taken_start[pairs[i].a + 1]];
        __builtin_prefetch(first);
        __builtin_prefetch(first + (end - first) / 2);
        __builtin_prefetch(end);
    }
}

static int draw_absent(const struct drawer *s, struct drawing *d) {
    struct edge_set drawn;
    struct edge pairs[LOOK_AHEAD];
    int rc = edge_set_open(&drawn, d->wanted, s->err);
    for (size_t tries = 0; rc == 0 && d->absent.count < d->wanted; tries++) {
        if (tries % LOOK_AHEAD == 0)
            draw_pairs(s, d, &drawn, pairs);
        struct edge pair = pairs[tries % LOOK_AHEAD];
        if (pair.a != pair.b && !is_taken(s, pair) && edge_set_add(&drawn, pair))
            rc = edge_list_add(&d->absent, pair, s->err);
    }
    edge_set_release(&drawn);
    return rc;
}

/* For a dense graph: list all its non-edges, and shuffle the wanted number of them to the front. */
static int list_absent(const struct drawer *s, struct drawing *d) {
    struct edge_list *absent = &d->absent;
    for (size_t i = 0; i < d->ends[0].count; i++) {
        for (size_t j = 0; j < (kind_is_oriented(&s->dataset->kind) ? d->ends[1].count : i); j++) {
            struct edge pair = edge_list_key(s->taken, d->ends[0].nodes[i].number, d->ends[1].nodes[j].number);
            if (pair.a != pair.b && !is_taken(s, pair) && edge_list_add(absent, pair, s->err) < 0)
                return -1;
        }
    }
    for (size_t i = 0; i < d->wanted && i < absent->count; i++) {
        struct edge *pick = &absent->items[i + random_below(&d->random, absent->count - i)], first = absent->items[i];
        absent->items[i] = *pick;
        *pick = first;
    }
    absent->count = MIN(d->wanted, absent->count);
    return 0;
}

static bool is_eligible(const struct drawer *s, int32_t node) {
    return !s->request->is_eligible || s->request->is_eligible[node];
}

static int fill_pool(const struct drawer *s, struct node_range range, enum side side, struct pool *pool) {
    for (int32_t node = range.begin; node < range.end; node++)
        if (is_eligible(s, node) && dataset_side(s->dataset, node) == side)
            pool->nodes[pool->count++] = (struct keyed){s->request->hashes[node], node};
    return keyed_sort(pool->nodes, pool->count, s->err);
}

static int fill_pools(const struct drawer *s, struct node_range range, struct pool ends[SIDES]) {
    ends[FIRST_SIDE] = (struct pool){.nodes = s->nodes};
    if (fill_pool(s, range, FIRST_SIDE, &ends[FIRST_SIDE]) < 0)
        return -1;
    ends[SECOND_SIDE] = ends[FIRST_SIDE];
    if (!s->dataset->kind.has_sides)
        return 0;
    ends[SECOND_SIDE] = (struct pool){.nodes = s->nodes + ends[FIRST_SIDE].count};
    return fill_pool(s, range, SECOND_SIDE, &ends[SECOND_SIDE]);
}

static size_t count_taken(const struct drawer *s, struct node_range range) {
    size_t count = 0;
    for (size_t i = s->taken_start[range.begin]; i < s->taken_start[range.end]; i++)
        count += is_eligible(s, s->taken->items[i].a) && is_eligible(s, s->taken->items[i].b);
    return count;
}

static int draw_within(struct drawer *s, size_t graph) {
    struct edge_list *sets = s->dataset->edges;
    struct node_range range = dataset_graph_nodes(s->dataset, graph);
    struct drawing d = {.random = random_start(split_seed_of_graph(s->dataset, graph), s->request->purpose)};
    if (fill_pools(s, range, d.ends) < 0)
        return -1;
    size_t pairs = kind_pair_count(&s->dataset->kind, d.ends[0].count, d.ends[1].count), taken = count_taken(s, range);
    size_t for_test = count_wanted(s, EDGES_TEST, range), held_out = for_test + count_wanted(s, EDGES_VAL, range);
    d.wanted = MIN(held_out, pairs - taken);
    if (d.wanted < held_out)
        for_test = for_test * d.wanted / held_out;
    bool is_sparse = pairs - taken - d.wanted > pairs / SPARSE_ENOUGH;
    int rc = is_sparse ? draw_absent(s, &d) : list_absent(s, &d);
    for (size_t i = 0; rc == 0 && i < d.absent.count; i++)
        rc = edge_list_add(&sets[i < for_test ? EDGES_TEST_ABSENT : EDGES_VAL_ABSENT], d.absent.items[i], s->err);
    s->pairs += pairs;
    s->taken_pairs += taken;
    s->wanted += held_out;
    s->found += d.absent.count;
    edge_list_release(&d.absent);
    return rc;
}

/* A collection may have some complete graphs, as long as the others give most of the non-edges wanted. */
static int check_enough(const struct drawer *s) {
    bool is_complete = s->pairs == s->taken_pairs && s->taken == s->request->edges;
    if (is_complete || (dataset_graph_count(s->dataset) > 1 ? 2 * s->found : s->found) < s->wanted)
        return error_set(s->err, THRESHOLD_HINT "\n" NO_SPLIT_HINT,
                         "the graph is too dense to split: %zu of its %zu pairs are edges, which leaves too few "
                         "non-edges to score against",
                         s->taken_pairs, s->pairs);
    if (s->found < s->wanted)
        notice_warning("some graphs are nearly complete, so %zu held-out edges face only %zu non-edges", s->wanted,
                       s->found);
    return 0;
}

static int draw_all(struct drawer *s) {
    size_t nodes = s->dataset->ids.count;
    if (!(s->taken_start = alloc_huge_array(nodes + 1, sizeof *s->taken_start, s->err)) ||
        !(s->nodes = alloc_huge_array(nodes, sizeof *s->nodes, s->err)))
        return -1;
    for (size_t i = 0; i < s->taken->count; i++)
        s->taken_start[s->taken->items[i].a + 1]++;
    for (size_t node = 0; node < nodes; node++)
        s->taken_start[node + 1] += s->taken_start[node];
    for (size_t graph = 0; graph < dataset_graph_count(s->dataset); graph++)
        if (draw_within(s, graph) < 0)
            return -1;
    return check_enough(s);
}

static int list_taken(const struct drawer *s, struct edge_list *taken) {
    const struct edge_list *own = s->request->own;
    if (edge_list_add_all(taken, s->request->edges, 0, s->err) < 0 ||
        edge_list_add_all(taken, &own[EDGES_VAL_ABSENT], 0, s->err) < 0 ||
        edge_list_add_all(taken, &own[EDGES_TEST_ABSENT], 0, s->err) < 0)
        return -1;
    return edge_list_merge(taken, s->dataset->ids.count, s->err);
}

static int add_own(const struct drawer *s, enum edge_role role) {
    const struct edge_list *own = &s->request->own[absent_role(role)];
    struct edge_list *absent = &s->dataset->edges[absent_role(role)];
    if (own->count && !s->dataset->edges[role].count)
        return error_set(s->err, "give the edges too, or leave the non-edges out",
                         "--%s-non-edges has no held-out edges to be scored against",
                         role == EDGES_VAL ? "val" : "test");
    if (edge_list_add_all(absent, own, 0, s->err) < 0)
        return -1;
    return edge_list_merge(absent, s->dataset->ids.count, s->err);
}

int non_edges_draw(struct dataset *dataset, const struct non_edge_request *request, struct error *err) {
    struct edge_list taken = {.is_directed = dataset->kind.is_directed};
    struct drawer s = {.dataset = dataset, .request = request, .taken = request->edges, .err = err};
    int rc = 0;
    if (request->own[EDGES_VAL_ABSENT].count || request->own[EDGES_TEST_ABSENT].count) {
        rc = list_taken(&s, &taken);
        s.taken = &taken;
    }
    if (rc == 0)
        rc = draw_all(&s);
    if (rc == 0 && request->for_val)
        rc = add_own(&s, EDGES_VAL);
    if (rc == 0 && request->for_test)
        rc = add_own(&s, EDGES_TEST);
    edge_list_release(&taken);
    free(s.taken_start);
    free(s.nodes);
    return rc;
}
