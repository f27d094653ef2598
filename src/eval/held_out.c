#include "eval/held_out.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "eval/open_pairs.h"
#include "eval/top_links.h"

const enum edge_role ROLE_OF_GROUP[MATCHED_NON_EDGES] = {[VAL_EDGES] = EDGES_VAL,
                                                         [VAL_NON_EDGES] = EDGES_VAL_ABSENT,
                                                         [TEST_EDGES] = EDGES_TEST,
                                                         [TEST_NON_EDGES] = EDGES_TEST_ABSENT};

/* A set that lacks edges or non-edges is left out whole. */
static int list_held_out_pairs(struct held_out *h, struct error *err) {
    for (int group = VAL_EDGES; group <= TEST_NON_EDGES; group++) {
        size_t opposed = h->dataset->edges[ROLE_OF_GROUP[group % 2 ? group - 1 : group + 1]].count;
        if (opposed && dataset_add_scored_pairs(h->dataset, ROLE_OF_GROUP[group], &h->pairs, err) < 0)
            return -1;
        h->group_start[group + 1] = h->pairs.count;
    }
    return 0;
}

static int open_ranker(struct held_out *h, struct ranker *ranker, struct error *err) {
    ranker->scores = arena_array(&h->arena, h->pairs.count, sizeof *ranker->scores, err);
    return ranker->scores ? 0 : -1;
}

static enum edge_scope scope_of_group(const struct held_out *h, enum pair_group group) {
    return group < TEST_EDGES ? TRAINING_EDGES : scope_for_test(h->dataset);
}

/* For the groups from `first` to before `end`. */
static int score_baselines(struct held_out *h, const struct split_graph *graph, enum pair_group first,
                           enum pair_group end, struct error *err) {
    size_t start = h->group_start[first], cap = 0;
    struct edge_list pairs = {.items = h->pairs.items + start, .count = h->group_start[end] - start};
    double *scores[BASELINES] = {0};
    for (enum baseline i = 0; i < BASELINES; i++)
        scores[i] = h->baselines[i].scores ? h->baselines[i].scores + start : NULL;
    int rc = baselines_score_pairs(graph, &pairs, h->cpu, scores, &cap, err);
    h->path_cap = cap && (!h->path_cap || cap < h->path_cap) ? cap : h->path_cap;
    return rc;
}

static int draw_test_groups(struct held_out *h, const struct split_graph *graph, struct error *err) {
    bool has_test = held_out_count(h, TEST_EDGES);
    if (has_test &&
        (draw_degree_matched(graph, &h->pairs, err) < 0 || draw_sources(graph, &h->sources, &h->arena, err) < 0))
        return -1;
    for (enum pair_group group = ONE_WAY_ARCS; group <= REVERSED_ARCS; group++) {
        h->group_start[group] = h->pairs.count;
        if (has_test && list_one_way_arcs(graph, group == REVERSED_ARCS, &h->pairs, err) < 0)
            return -1;
    }
    h->group_start[PAIR_GROUPS] = h->pairs.count;
    return 0;
}

static int open_baselines(struct held_out *h, const struct split_graph *graph, struct error *err) {
    double hits[BASELINES] = {0};
    if (h->sources.test_edges && baselines_top_hits(graph, &h->sources, h->cpu, hits, err) < 0)
        return -1;
    for (enum baseline i = 0; i < BASELINES; i++) {
        if (baseline_applies(h->dataset, i) && open_ranker(h, &h->baselines[i], err) < 0)
            return -1;
        h->baselines[i].top_hits = hits[i];
    }
    return 0;
}

static int draw_and_score_baselines(struct held_out *h, struct error *err) {
    bool sees_more_for_test = scope_for_test(h->dataset) != TRAINING_EDGES;
    struct split_graph for_test, for_val = {0};
    int rc = -1;
    if (split_graph_build(&for_test, h->dataset, scope_for_test(h->dataset), err) == 0 &&
        draw_test_groups(h, &for_test, err) == 0 && open_baselines(h, &for_test, err) == 0)
        rc = score_baselines(h, &for_test, sees_more_for_test ? TEST_EDGES : VAL_EDGES, PAIR_GROUPS, err);
    split_graph_release(&for_test);
    if (rc == 0 && sees_more_for_test && (rc = split_graph_build(&for_val, h->dataset, TRAINING_EDGES, err)) == 0)
        rc = score_baselines(h, &for_val, VAL_EDGES, TEST_EDGES, err);
    split_graph_release(&for_val);
    return rc;
}

int held_out_open(struct held_out *h, const struct dataset *dataset, const struct cpu *cpu, struct error *err) {
    *h = (struct held_out){.dataset = dataset, .cpu = cpu, .autoencoder.top_hits = NAN};
    if (list_held_out_pairs(h, err) < 0)
        return -1;
    if (!held_out_exists(h))
        return 0;
    if (draw_and_score_baselines(h, err) < 0 || open_ranker(h, &h->autoencoder, err) < 0)
        return -1;
    return open_ranker(h, &h->model, err);
}

bool held_out_exists(const struct held_out *held_out) {
    return held_out->pairs.count > 0;
}

/* The pairs of one part, of all groups together and by the part's own node numbers. */
struct batch {
    struct edge_list pairs;
    size_t counts[PAIR_GROUPS];
    double *scores;
};

static int gather_batch(const struct held_out *h, struct node_range nodes, enum edge_scope scope, struct batch *batch,
                        struct error *err) {
    for (int group = 0; group < PAIR_GROUPS; group++) {
        struct edge_list own = {.items = h->pairs.items + h->group_start[group] + h->scored[group]};
        while (scope_of_group(h, group) == scope && h->scored[group] + own.count < held_out_count(h, group) &&
               own.items[own.count].a < nodes.end)
            own.count++;
        batch->counts[group] = own.count;
        if (edge_list_add_all(&batch->pairs, &own, -nodes.begin, err) < 0)
            return -1;
    }
    batch->scores = alloc_array(batch->pairs.count, sizeof *batch->scores, err);
    return batch->scores ? 0 : -1;
}

static int score_batch(const struct batch *batch, const struct pair_scorer *scorer, struct error *err) {
    if (scorer_pairs(scorer, batch->pairs.items, batch->pairs.count, batch->scores, err) < 0)
        return -1;
    for (size_t i = 0; i < batch->pairs.count; i++)
        if (!isfinite(batch->scores[i]))
            return error_set(err, "scale the features down, or use an earlier checkpoint",
                             "the decoder's scores are not finite");
    return 0;
}

static void keep_scores(const struct held_out *h, const struct batch *batch, struct ranker *ranker) {
    const double *scores = batch->scores;
    for (int group = 0; group < PAIR_GROUPS; scores += batch->counts[group++])
        memcpy(ranker->scores + h->group_start[group] + h->scored[group], scores,
               batch->counts[group] * sizeof *scores);
}

static int score_alone_and_joined(struct held_out *h, const struct batch *batch, const struct pair_scorer *scorer,
                                  struct error *err) {
    struct pair_scorer alone = *scorer;
    alone.pair_model = NULL;
    if (score_batch(batch, &alone, err) < 0)
        return -1;
    keep_scores(h, batch, &h->autoencoder);
    if (scorer->pair_model && score_batch(batch, scorer, err) < 0)
        return -1;
    keep_scores(h, batch, &h->model);
    h->has_pair_model |= scorer->pair_model != NULL;
    return 0;
}

static int score_pairs(struct held_out *h, struct node_range nodes, enum edge_scope scope,
                       const struct pair_scorer *scorer, struct error *err) {
    struct batch batch = {0};
    int rc = gather_batch(h, nodes, scope, &batch, err);
    if (rc == 0 && batch.pairs.count)
        rc = score_alone_and_joined(h, &batch, scorer, err);
    for (int group = 0; group < PAIR_GROUPS; group++)
        h->scored[group] += batch.counts[group];
    edge_list_release(&batch.pairs);
    free(batch.scores);
    return rc;
}

struct hit_counter {
    const struct dataset *part;
    double *hits;
};

static void count_hit(void *context, struct edge pair, size_t rank, double score) {
    const struct hit_counter *counter = context;
    (void)rank, (void)score;
    *counter->hits += edge_list_contains(&counter->part->edges[EDGES_TEST], dataset_key(counter->part, pair));
}

/* `search` lacks its sources and k. The part's nodes begin at the dataset's `first_node`. */
static int search_graph(struct link_search search, const struct graph_sources *sources, int32_t first_node,
                        struct error *err) {
    int32_t *own = NULL;
    if (sources->is_listed && !(own = alloc_array(sources->count, sizeof *own, err)))
        return -1;
    for (size_t i = 0; own && i < sources->count; i++)
        own[i] = sources->nodes[i] - first_node;
    search.sources = own;
    search.source_count = own ? sources->count : 0;
    search.k = sources->test_edges;
    int rc = top_links_overall(&search, err);
    free(own);
    return rc;
}

static int count_top_hits(struct held_out *h, const struct dataset *part, size_t first_graph,
                          const struct pair_scorer *scorer, struct error *err) {
    const struct graph_sources *sources = h->sources.of_graph + first_graph;
    struct hit_counter counter = {part, &h->model.top_hits};
    struct open_pairs open;
    struct long_task task = long_task_start("ranking the pairs of each graph", dataset_graph_count(part));
    int rc = open_pairs_find(&open, part, BEFORE_TEST, NULL, err);
    for (size_t graph = 0; rc == 0 && graph < dataset_graph_count(part); graph++) {
        struct link_search search = open_pairs_search(&open, dataset_graph_nodes(part, graph), true);
        search.scorer = scorer;
        search.cpu = h->cpu;
        search.found = count_hit;
        search.context = &counter;
        if (sources[graph].test_edges)
            rc = search_graph(search, &sources[graph], sources->graph.begin, err);
        long_task_update(&task, graph + 1);
    }
    open_pairs_release(&open);
    return rc;
}

int held_out_add(struct held_out *h, const struct dataset *part, size_t first_graph, enum edge_scope scope,
                 const struct pair_scorer *scorer, struct error *err) {
    int32_t first_node = dataset_graph_nodes(h->dataset, first_graph).begin;
    h->scorer_name = scorer_name(scorer);
    if (score_pairs(h, (struct node_range){first_node, first_node + (int32_t)part->ids.count}, scope, scorer, err) < 0)
        return -1;
    return h->sources.test_edges && scope == scope_for_test(h->dataset)
               ? count_top_hits(h, part, first_graph, scorer, err)
               : 0;
}

void held_out_release(struct held_out *held_out) {
    edge_list_release(&held_out->pairs);
    arena_release(&held_out->arena);
    *held_out = (struct held_out){0};
}
