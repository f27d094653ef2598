#include "eval/evaluate.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/staged.h"
#include "dataset/dataset_file.h"
#include "eval/classification.h"
#include "eval/embeddings_file.h"
#include "model/feeds.h"
#include "model/like.h"
#include "model/links.h"

struct evaluation {
    const struct evaluate_request *request;
    struct error *err;
    struct source source;
    struct model model;
    struct dataset dataset;
    struct session session;
    struct feeds feeds;
    struct plan *plan;
    json_t *metrics;
};

static int refuse_input(const struct evaluation *e, const char *output) {
    const struct checkpoint *checkpoint = &e->source.checkpoint;
    char *index = alloc_format(e->err, "%s.index", checkpoint->prefix);
    if (!index)
        return -1;
    const char *inputs[] = {e->request->data, index, e->source.meta.origin};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < COUNT_OF(inputs); i++)
        rc = path_refuse_overwriting(output, inputs[i], e->err);
    for (size_t i = 0; rc == 0 && i < checkpoint->shard_paths.count; i++)
        rc = path_refuse_overwriting(output, checkpoint->shard_paths.items[i], e->err);
    free(index);
    return rc;
}

static int feed_features(struct evaluation *e) {
    const struct feature_space *known = &e->model.description.features, given = dataset_feature_space(&e->dataset);
    struct alignment alignment;
    int rc = alignment_find(known, &given, e->request->align_features, &alignment, e->err);
    if (rc < 0) {
        error_wrap(e->err, "'%s' does not suit '%s'", e->source.checkpoint.prefix, e->request->data);
        error_hint(e->err, "if both use the same vocabulary, column by column, add --align-features (with make: "
                           "EVAL_FLAGS=--align-features); otherwise pretrain on this graph");
    } else {
        alignment_report(&alignment, known, &given, "are left out");
        rc = feeds_bind_features(&e->feeds, &e->dataset, &alignment, known->width, &e->session, e->err);
    }
    alignment_release(&alignment);
    return rc;
}

static int open_inputs(struct evaluation *e) {
    const struct evaluate_request *request = e->request;
    if (source_open(&e->source, request->checkpoint, e->err) < 0 ||
        dataset_read(&e->dataset, request->data, e->err) < 0 ||
        (request->output && refuse_input(e, request->output) < 0))
        return -1;
    for (size_t i = 0; i < request->embeddings.count; i++)
        if (refuse_input(e, request->embeddings.items[i].value) < 0)
            return -1;
    if (model_like(&e->source, request->scope, &e->model, e->err) < 0 ||
        device_open_session(&request->device, &e->model.graph, &e->session, e->err) < 0 ||
        model_load(&e->model, &e->source.checkpoint, true, &e->session, e->err) < 0)
        return -1;
    return feed_features(e);
}

static const struct tensor *embed(struct evaluation *e, enum edge_scope scope) {
    struct plan_request wanted = {&e->model.embeddings, 1, NULL, 0};
    if (feeds_bind_edges(&e->feeds, &e->dataset, scope, &e->session, e->err) < 0 ||
        (!e->plan && !(e->plan = plan_create(&e->session, wanted, e->err)))) {
        model_blame(&e->model, e->err);
        return NULL;
    }
    const struct tensor *embeddings = model_embed(&e->model, e->plan, e->dataset.ids.count, e->err);
    if (!embeddings || tensor_is_finite(embeddings))
        return embeddings;
    error_set(e->err, "scale the features down, or use an earlier checkpoint",
              "the embeddings of '%s' on '%s' are not finite", e->source.checkpoint.prefix, e->request->data);
    return NULL;
}

static int score_links(struct evaluation *e) {
    static const struct {
        const char *name;
        enum edge_role present, absent;
    } SETS[] = {{"val", EDGES_VAL, EDGES_VAL_ABSENT}, {"test", EDGES_TEST, EDGES_TEST_ABSENT}};
    const struct edge_list *edges = e->dataset.edges;
    const struct split_rule *split = &e->dataset.split;
    if (!edges[EDGES_VAL].count && !edges[EDGES_TEST].count)
        return 0;
    const struct tensor *embeddings = embed(e, TRAINING_EDGES);
    json_t *group = json_object();
    int rc = embeddings ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < COUNT_OF(SETS); i++) {
        const struct edge_list *present = &edges[SETS[i].present], *absent = &edges[SETS[i].absent];
        struct ranking_scores scores;
        if (present->count && absent->count && (rc = links_score(embeddings, present, absent, &scores, e->err)) == 0)
            group = json_put(
                group, SETS[i].name,
                json_pack("{s:f, s:f, s:I}", "auc", scores.auc, "ap", scores.ap, "edges", (json_int_t)present->count));
    }
    group =
        json_put(group, "protocol",
                 json_sprintf("held-out edges (val %g, test %g, by a hash with seed %lld) against as many non-edges, "
                              "ranked by inner product; the encoder sees training edges only",
                              split->val, split->test, (long long)split->seed));
    group = json_put(group, "possibly_seen_before", json_boolean(source_may_have_seen(&e->source, split)));
    e->metrics = json_put(e->metrics, "link_prediction", group);
    return rc;
}

static int score_classes(struct evaluation *e, const struct tensor *embeddings) {
    int64_t seed = e->request->seed < 0 ? e->dataset.split.seed : e->request->seed;
    struct classification result;
    if (classification_score(&e->dataset, embeddings, seed, &result, e->err) < 0)
        return -1;
    if (!result.scored)
        return 0;
    struct buffer protocol = {0};
    buffer_append_string(&protocol, "logistic regression (L2, C = 1) on frozen embeddings from all edges; ");
    if (result.used_public_split)
        buffer_append_string(&protocol, "the public split");
    else
        buffer_printf(&protocol, "a stratified 50/50 split with seed %lld", (long long)seed);
    if (result.multi_label_nodes)
        buffer_printf(&protocol, "; %zu nodes with several labels are left out", result.multi_label_nodes);
    e->metrics = json_put(e->metrics, "node_classification",
                          json_pack("{s:f, s:f, s:I, s:I, s:s}", "accuracy", result.accuracy, "macro_f1",
                                    result.macro_f1, "train_nodes", (json_int_t)result.train_nodes, "test_nodes",
                                    (json_int_t)result.test_nodes, "protocol", buffer_text(&protocol)));
    int rc = buffer_check(&protocol, e->err);
    buffer_release(&protocol);
    return rc;
}

/* The scores are staged first and published last: when they appear, the embeddings beside them are whole. */
static int write_outputs(const struct evaluation *e, const struct tensor *embeddings) {
    const struct evaluate_request *request = e->request;
    struct staged_file scores = {0};
    struct buffer text = {0};
    int rc = json_format(e->metrics, &text, e->err);
    if (rc == 0 && request->output && (rc = staged_open(&scores, request->output, e->err)) == 0)
        rc = staged_drain(&scores, &text, 0, e->err);
    for (size_t i = 0; rc == 0 && i < request->embeddings.count; i++)
        rc = embeddings_write(request->embeddings.items[i].value, &e->dataset.ids, embeddings, e->err);
    if (rc == 0 && request->output)
        rc = staged_commit(&scores, e->err);
    staged_release(&scores);
    buffer_release(&text);
    return rc;
}

int evaluate_run(const struct evaluate_request *request, json_t **metrics, struct error *err) {
    struct evaluation e = {.request = request, .err = err};
    int rc = open_inputs(&e);
    if (rc == 0) {
        e.metrics = json_pack("{s:I, s:b}", "nodes", (json_int_t)e.dataset.ids.count, "synthetic", e.dataset.synthetic);
        rc = score_links(&e);
    }
    const struct tensor *embeddings = rc == 0 ? embed(&e, ALL_EDGES) : NULL;
    rc = !embeddings || score_classes(&e, embeddings) < 0 ? -1 : write_outputs(&e, embeddings);
    *metrics = rc == 0 ? json_incref(e.metrics) : NULL;
    json_decref(e.metrics);
    plan_free(e.plan);
    session_release(&e.session);
    feeds_release(&e.feeds);
    dataset_release(&e.dataset);
    model_release(&e.model);
    source_close(&e.source);
    return rc;
}

static double number_at(const json_t *group, const char *key) {
    return json_number_value(json_object_get(group, key));
}

void evaluate_summarise(json_t *metrics, struct buffer *text) {
    json_t *links = json_object_get(metrics, "link_prediction"), *value;
    const json_t *classes = json_object_get(metrics, "node_classification");
    const char *set;
    json_object_foreach (links, set, value) {
        if (json_is_object(value))
            buffer_printf(text, "link prediction, %-5s AUC %.4f  AP %.4f  (%.0f edges)\n", set, number_at(value, "auc"),
                          number_at(value, "ap"), number_at(value, "edges"));
    }
    if (!links)
        buffer_append_string(text, "link prediction        no score, since no edges are held out\n");
    if (classes)
        buffer_printf(text, "node classification    accuracy %.4f  macro F1 %.4f  (%.0f test nodes)\n",
                      number_at(classes, "accuracy"), number_at(classes, "macro_f1"), number_at(classes, "test_nodes"));
    if (json_is_true(json_object_get(links, "possibly_seen_before")))
        buffer_append_string(text,
                             "The link scores may include edges seen before: the weights were trained under another "
                             "split, or an unknown one.\n");
    if (json_is_true(json_object_get(metrics, "synthetic")))
        buffer_append_string(text, "These scores are on synthetic data.\n");
}
