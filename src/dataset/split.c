#include "dataset/split.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/random.h"

#define NO_SPLIT_HINT "hold less out, or nothing: --val 0 --test 0 (with make: LOAD_FLAGS='--val 0 --test 0')"
/* When fewer than one pair in this many is absent, listing them beats drawing at random. */
enum { SPARSE_ENOUGH = 4 };

struct hashed_node {
    uint64_t hash;
    int32_t row;
};

static enum edge_role role_of(const struct split_rule *rule, uint64_t a, uint64_t b) {
    double lot = hash_to_unit(hash_combine(hash_combine((uint64_t)rule->seed, MIN(a, b)), MAX(a, b)));
    return lot < rule->test ? EDGES_TEST : lot < rule->test + rule->val ? EDGES_VAL : EDGES_TRAIN;
}

static int compare_hashes(const void *a, const void *b) {
    const struct hashed_node *x = a, *y = b;
    return x->hash != y->hash ? (x->hash > y->hash) - (x->hash < y->hash) : x->row - y->row;
}

/* `nodes` is in hash order here and below, so that the choice does not depend on the order of the files. */
static int draw_absent(const struct edge_list *edges, const struct hashed_node *nodes, size_t node_count, size_t wanted,
                       struct random *random, struct edge_list *absent, struct error *err) {
    struct edge_set taken;
    int rc = edge_set_open(&taken, wanted, err);
    while (rc == 0 && absent->count < wanted) {
        int32_t a = nodes[random_below(random, node_count)].row, b = nodes[random_below(random, node_count)].row;
        struct edge pair = edge_ordered(a, b);
        if (a != b && !edge_list_contains(edges, pair) && edge_set_add(&taken, pair))
            rc = edge_list_add(absent, pair, err);
    }
    edge_set_release(&taken);
    return rc;
}

static int list_absent(const struct edge_list *edges, const struct hashed_node *nodes, size_t node_count, size_t wanted,
                       struct random *random, struct edge_list *absent, struct error *err) {
    for (size_t i = 0; i < node_count; i++) {
        for (size_t j = 0; j < i; j++) {
            struct edge pair = edge_ordered(nodes[i].row, nodes[j].row);
            if (!edge_list_contains(edges, pair) && edge_list_add(absent, pair, err) < 0)
                return -1;
        }
    }
    for (size_t i = 0; i < wanted && i < absent->count; i++) {
        struct edge *pick = &absent->items[i + random_below(random, absent->count - i)], first = absent->items[i];
        absent->items[i] = *pick;
        *pick = first;
    }
    absent->count = MIN(wanted, absent->count);
    return 0;
}

static int add_absent(struct dataset *dataset, const struct edge_list *edges, struct hashed_node *nodes,
                      struct error *err) {
    size_t node_count = dataset->ids.count, pairs = node_count * (node_count - 1) / 2, available = pairs - edges->count;
    size_t for_test = dataset->edges[EDGES_TEST].count, wanted = for_test + dataset->edges[EDGES_VAL].count;
    if (available < MAX(wanted, 1))
        return error_set(err, NO_SPLIT_HINT,
                         "the graph is too dense to split: %zu of its %zu pairs are edges, which leaves too few "
                         "non-edges to score against",
                         edges->count, pairs);
    qsort(nodes, node_count, sizeof *nodes, compare_hashes);
    struct random random = random_start((uint64_t)dataset->split.seed, "non-edges");
    struct edge_list absent = {0};
    int rc = (available - wanted > pairs / SPARSE_ENOUGH ? draw_absent : list_absent)(edges, nodes, node_count, wanted,
                                                                                      &random, &absent, err);
    for (size_t i = 0; rc == 0 && i < absent.count; i++)
        rc = edge_list_add(&dataset->edges[i < for_test ? EDGES_TEST_ABSENT : EDGES_VAL_ABSENT], absent.items[i], err);
    for (int role = EDGES_VAL_ABSENT; rc == 0 && role <= EDGES_TEST_ABSENT; role++)
        rc = edge_list_merge(&dataset->edges[role], node_count, err);
    edge_list_release(&absent);
    return rc;
}

static void warn_if_empty(const struct edge_list *held_out, double fraction, const char *name) {
    if (fraction > 0 && !held_out->count)
        notice_warning("the graph is too small to split well: no edge fell into the %s set, so it will have no score",
                       name);
}

int split_edges(struct dataset *dataset, const struct edge_list *edges, struct error *err) {
    const struct split_rule *rule = &dataset->split;
    struct hashed_node *nodes = alloc_array(dataset->ids.count, sizeof *nodes, err);
    int rc = nodes ? 0 : -1;
    for (size_t row = 0; nodes && row < dataset->ids.count; row++)
        nodes[row] = (struct hashed_node){hash_text(dataset->ids.items[row]), (int32_t)row};
    for (size_t i = 0; rc == 0 && i < edges->count; i++) {
        struct edge edge = edges->items[i];
        rc = edge_list_add(&dataset->edges[role_of(rule, nodes[edge.a].hash, nodes[edge.b].hash)], edge, err);
    }
    if (rc == 0 && !dataset->edges[EDGES_TRAIN].count)
        rc = error_set(err, NO_SPLIT_HINT, "the graph is too small to split: none of its %zu edges is left to train on",
                       edges->count);
    if (rc == 0 && rule->val + rule->test > 0)
        rc = add_absent(dataset, edges, nodes, err);
    if (rc == 0) {
        warn_if_empty(&dataset->edges[EDGES_VAL], rule->val, "validation");
        warn_if_empty(&dataset->edges[EDGES_TEST], rule->test, "test");
    }
    free(nodes);
    return rc;
}
