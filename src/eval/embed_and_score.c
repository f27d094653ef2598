/* Runs the model on the dataset, after retraining it if that was asked for, and does all that needs its decoder: it
 * scores the held-out pairs and the user's pairs, and finds the top links. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/progress.h"
#include "base/remarks.h"
#include "base/text.h"
#include "eval/chosen_nodes.h"
#include "eval/evaluate_internal.h"
#include "eval/node_table.h"
#include "eval/similar.h"

enum { DEFAULT_TOP_LINKS = 100, DEFAULT_NODE_LINKS = 10 };

struct link_table {
    struct csv table; /* without a file unless it was asked for */
    const struct dataset *dataset;
    int32_t first_node; /* in the dataset, of the part being searched */
    size_t k;
    struct row_list sources; /* empty for all */
    bool is_overall;
    struct table_search *search;
};

/* The graphs that one set of weights embeds: the whole dataset, or one graph of a collection after retraining on it. */
struct portion {
    const struct dataset *part;
    size_t first_graph;
};

static int open_link_table(struct evaluation *e, const char *path, struct link_table *links) {
    if (!path)
        return 0;
    if (csv_open(&links->table, &e->outputs, path, e->err) < 0)
        return -1;
    csv_headings(&links->table, &e->dataset,
                 (const char *[]){"source", "target", "rank", "score", "probability", NULL});
    csv_end_row(&links->table);
    return 0;
}

static void write_link(void *context, struct edge pair, size_t rank, double score) {
    struct link_table *links = context;
    csv_pair(&links->table, links->dataset, (struct edge){links->first_node + pair.a, links->first_node + pair.b});
    csv_number(&links->table, (double)rank);
    csv_score(&links->table, score);
    csv_end_row(&links->table);
}

/* The chosen sources of one graph, numbered as in the part. The caller frees the items, which are NULL for all nodes.
 */
static int find_sources(const struct link_table *links, size_t graph, struct row_list *sources, struct error *err) {
    *sources = chosen_nodes_within(&links->sources, dataset_graph_nodes(links->dataset, graph));
    if (sources->items && !(sources->items = alloc_copy(sources->items, sources->count, sizeof(int32_t), err)))
        return -1;
    size_t chosen = sources->count;
    sources->count = 0;
    for (size_t i = 0; sources->items && i < chosen; i++)
        if (dataset_can_be_source(links->dataset, sources->items[i]))
            sources->items[sources->count++] = sources->items[i] - links->first_node;
    if (sources->count < chosen)
        remark_warning("--node-links goes from the first side, so %zu of the chosen nodes get none",
                       chosen - sources->count);
    return 0;
}

static int search_links(struct evaluation *e, struct portion portion, const struct pair_scorer *scorer,
                        const struct open_pairs *open, struct link_table *links) {
    links->first_node = dataset_graph_nodes(&e->dataset, portion.first_graph).begin;
    struct long_task task = long_task_start("searching each graph for new links", dataset_graph_count(portion.part));
    for (size_t graph = 0; links->table.path && graph < dataset_graph_count(portion.part); graph++) {
        struct link_search search =
            open_pairs_search(open, dataset_graph_nodes(portion.part, graph), links->is_overall);
        struct row_list sources;
        if (find_sources(links, portion.first_graph + graph, &sources, e->err) < 0)
            return -1;
        search.sources = sources.items ? sources.items : search.sources;
        search.source_count = sources.items ? sources.count : search.source_count;
        search.scorer = scorer;
        search.k = links->k;
        search.cpu = &e->embedder.session.cpu;
        search.found = write_link;
        search.context = links;
        int rc = table_search_run(links->search, &search, e->err);
        free(sources.items);
        if (rc < 0 || links->table.failed)
            return -1;
        long_task_update(&task, graph + 1);
    }
    return 0;
}

static bool scores_pairs_from(const struct evaluation *e, enum edge_scope scope) {
    return e->pairs.count && scope == (e->request->hides_held_out ? scope_for_test(&e->dataset) : ALL_EDGES);
}

/* The user's pairs and the tables of links, as far as they come from this scope. */
static int score_new_links(struct evaluation *e, struct portion portion, enum edge_scope scope,
                           const struct pair_scorer *scorer, struct pair_model *pair_model,
                           struct link_table links[2]) {
    int32_t first_node = dataset_graph_nodes(&e->dataset, portion.first_graph).begin;
    bool searches = scope == ALL_EDGES && (links[0].table.path || links[1].table.path);
    struct open_pairs open;
    if (!searches && !scores_pairs_from(e, scope))
        return 0;
    int rc = open_pairs_find(&open, portion.part, scope, &e->embedder.feeds.adjacency.target, e->err);
    for (size_t i = 0; rc == 0 && searches && i < 2; i++)
        rc = search_links(e, portion, scorer, &open, &links[i]);
    if (rc == 0 && scores_pairs_from(e, scope))
        rc = pairs_score(&e->pairs, scorer, e->request->pair_statistics ? pair_model : NULL, open.links, first_node,
                         e->err);
    open_pairs_release(&open);
    return rc;
}

static bool recommends(const struct evaluation *e) {
    return held_out_exists(&e->held_out) && recommendation_applies(&e->dataset);
}

static int score_held_out(struct evaluation *e, struct portion portion, enum edge_scope scope,
                          const struct pair_scorer *scorer) {
    if (held_out_add(&e->held_out, portion.part, portion.first_graph, scope, scorer, e->err) < 0)
        return -1;
    if (scope != BEFORE_TEST || !recommends(e))
        return 0;
    return recommendation_add(&e->recommendation, portion.part, scorer, &e->embedder.session.cpu, e->err);
}

/* With all edges, score the user's pairs and find new links, and with fewer score the held-out pairs. Returns the
 * embeddings. */
static const struct tensor *embed_and_score(struct evaluation *e, struct portion portion, enum edge_scope scope,
                                            struct link_table links[2]) {
    struct embedder *embedder = &e->embedder;
    struct pair_model pair_model = {0};
    const struct tensor *embeddings = embedder_run(embedder, scope, e->err);
    if (!embeddings)
        return NULL;
    struct pair_scorer scorer = scorer_of_model(&embedder->model, &embedder->session, embeddings);
    if (embedder->model.pair_variable_count) {
        pair_model_open(&pair_model, &embedder->model, &embedder->session, portion.part, scope,
                        &embedder->feeds.adjacency.target);
        scorer_join(&scorer, &pair_model);
        if (portion.part == &e->dataset)
            session_release_spare(&embedder->session); /* to make room for the walks */
    }
    int rc = scope == ALL_EDGES || !held_out_exists(&e->held_out) ? 0 : score_held_out(e, portion, scope, &scorer);
    if (rc == 0)
        rc = score_new_links(e, portion, scope, &scorer, &pair_model, links);
    pair_model_release(&pair_model);
    return rc < 0 ? NULL : embeddings;
}

/* Returns the part's embeddings from all edges. */
static const struct tensor *embed_portion(struct evaluation *e, struct portion portion, struct link_table links[2]) {
    if ((held_out_exists(&e->held_out) || scores_pairs_from(e, TRAINING_EDGES)) &&
        !embed_and_score(e, portion, TRAINING_EDGES, links))
        return NULL;
    bool tests_later = scope_for_test(&e->dataset) == BEFORE_TEST && held_out_count(&e->held_out, TEST_EDGES);
    if ((tests_later || recommends(e) || scores_pairs_from(e, BEFORE_TEST)) &&
        !embed_and_score(e, portion, BEFORE_TEST, links))
        return NULL;
    return embed_and_score(e, portion, ALL_EDGES, links);
}

/* The losses weigh edges against non-edges, so they need some of each. */
static bool can_be_trained_on(const struct dataset *graph) {
    size_t edges = graph->edges[EDGES_TRAIN].count;
    return edges > 0 && edges < kind_pair_count(&(struct graph_kind){.is_directed = graph->kind.is_directed},
                                                graph->ids.count, graph->ids.count);
}

static const struct tensor *retrain_and_embed(struct evaluation *e, struct portion portion,
                                              struct link_table links[2]) {
    int64_t steps = can_be_trained_on(portion.part) ? e->request->retraining.steps : 0;
    e->retrained += steps > 0;
    if (embedder_feed(&e->embedder, &e->dataset, portion.part, e->err) < 0 ||
        (e->request->retraining.steps && retraining_run(&e->retraining, steps, e->err) < 0))
        return NULL;
    if (e->request->retraining.steps &&
        retrained_save(&e->checkpoints, &e->retraining, portion.first_graph, e->err) < 0)
        return NULL;
    return embed_portion(e, portion, links);
}

static int embed_together(struct evaluation *e, struct link_table links[2]) {
    const struct tensor *embeddings = retrain_and_embed(e, (struct portion){&e->dataset}, links);
    if (!embeddings)
        return error_wrap(e->err, "on '%s'", e->request->data);
    e->nodes = tensor_borrow(embeddings);
    return 0;
}

static int embed_one_by_one(struct evaluation *e, struct link_table links[2]) {
    const struct names *graphs = &e->dataset.collection.names;
    int64_t width = description_width(&e->embedder.model.description);
    struct long_task task = long_task_start("retraining on each graph", graphs->count);
    int rc = tensor_resize(&e->nodes, DTYPE_FLOAT32, SHAPE_MATRIX(e->dataset.ids.count, width), e->err);
    for (size_t graph = 0; rc == 0 && graph < graphs->count; graph++) {
        struct dataset single;
        const struct tensor *embeddings = NULL;
        if (dataset_take_graph(&e->dataset, graph, &single, e->err) >= 0)
            embeddings = retrain_and_embed(e, (struct portion){&single, graph}, links);
        if (embeddings)
            memcpy(e->nodes.f32 + dataset_graph_nodes(&e->dataset, graph).begin * width, embeddings->data,
                   tensor_bytes(embeddings));
        else
            rc = error_wrap(e->err, "on the graph '%s' of '%s'", graphs->items[graph], e->request->data);
        dataset_release(&single);
        long_task_update(&task, graph + 1);
    }
    return rc;
}

static int embed_into_tables(struct evaluation *e, struct link_table links[2]) {
    const struct evaluate_request *request = e->request;
    if (evaluate_needs_scores(request) &&
        held_out_open(&e->held_out, &e->dataset, &e->embedder.session.cpu, e->err) < 0)
        return -1;
    if (recommends(e) && recommendation_open(&e->recommendation, &e->dataset, e->err) < 0)
        return -1;
    if (open_link_table(e, request->top_links, &links[0]) < 0 || open_link_table(e, request->node_links, &links[1]) < 0)
        return -1;
    if (request->retraining.steps &&
        retraining_open(&e->retraining, &request->retraining, &e->embedder, e->seed, e->err) < 0)
        return -1;
    if (request->retraining.steps && e->dataset.collection.names.count)
        return embed_one_by_one(e, links);
    return embed_together(e, links);
}

int evaluation_embed(struct evaluation *e) {
    const struct evaluate_request *request = e->request;
    size_t k = (size_t)request->top_k;
    struct link_table links[2] = {
        {.dataset = &e->dataset,
         .k = k ? k : DEFAULT_TOP_LINKS,
         .is_overall = true,
         .search = &e->searches[TABLE_TOP_LINKS]},
        {.dataset = &e->dataset,
         .k = k ? k : DEFAULT_NODE_LINKS,
         .sources = e->chosen_nodes,
         .search = &e->searches[TABLE_NODE_LINKS]},
    };
    for (enum searched_table table = 0; table < SEARCHED_TABLES; table++)
        e->searches[table] = (struct table_search){table, request->searches_exactly, request->recall};
    int rc = embed_into_tables(e, links);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        links[i].table.failed |= rc < 0; /* so that it writes no more, and the first error stays */
        rc = csv_finish(&links[i].table);
    }
    size_t skipped = dataset_graph_count(&e->dataset) - e->retrained;
    if (rc == 0 && request->retraining.steps && skipped)
        notice_warning("no retraining on %zu graph%s in which no pair or every pair is a training edge", skipped,
                       text_plural(skipped));
    session_release_spare(&e->embedder.session);
    struct similarity_task similarity = {
        &e->dataset, &e->nodes, &e->chosen_nodes, links[1].k, &e->embedder.session.cpu, &e->searches[TABLE_SIMILAR]};
    return rc == 0 && request->similar ? similar_write(&similarity, request->similar, &e->outputs, e->err) : rc;
}
