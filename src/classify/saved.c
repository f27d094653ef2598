#include "classify/saved.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "classify/edge_sample.h"
#include "classify/head_graph.h"
#include "classify/save.h"
#include "eval/classification.h"
#include "tfio/json_collection.h"
#include "tfio/wire.h"

static int corrupt(const struct saved_classifier *c, const char *cause, struct error *err) {
    return error_set(err, DAMAGE_HINT, "'%s' is corrupt: %s", c->embedder.model.meta.origin, cause);
}

static int read_heads(struct saved_classifier *c, const json_t *heads, size_t rare, struct error *err) {
    const struct targets *t = &c->targets;
    for (enum head_role role = HEAD_CHOSEN; role < HEAD_ROLES; role++) {
        const json_t *head = json_object_get(heads, head_role_name(role, t->task));
        json_t *chosen = json_object_get(head, "chosen");
        double threshold = json_number_value(json_object_get(chosen, "threshold"));
        c->heads[role] = (struct saved_head){
            json_is_object(chosen),
            json_is_true(json_object_get(head, "needs_embeddings")),
            json_is_true(json_object_get(head, "needs_features")),
            {t->task, t->outputs, threshold, rare, json_is_true(json_object_get(chosen, "may_give_none"))},
            chosen,
            role};
        if (threshold > 0 && t->task == TASK_SINGLE && (t->outputs != 2 || rare > 1))
            return corrupt(c, "its classifier has a threshold, but not two classes", err);
    }
    return c->heads[HEAD_CHOSEN].exists ? 0 : corrupt(c, "it lists no classifier", err);
}

int saved_classifier_read(struct saved_classifier *c, struct error *err) {
    const struct meta_graph *meta = &c->embedder.model.meta;
    struct targets *t = &c->targets;
    const char *task;
    json_int_t rare;
    json_t *heads;
    int of_graphs;
    if (!meta_graph_blobs(meta, CLASSIFIER_COLLECTION))
        return error_set(err, "fit one first, with 'make classify CKPT=... LABELS=...', and name that run",
                         "'%s' holds no classifier", c->embedder.source.checkpoint.prefix);
    if (!(c->record = collection_get_json(meta, CLASSIFIER_COLLECTION, err)) ||
        format_refuse_newer(c->record, CLASSIFIER_FORMAT_VERSION, meta->origin, err) < 0 ||
        meta_graph_get_texts(meta, CLASSES_COLLECTION, &t->classes, err) < 0)
        return -1;
    if (json_unpack(c->record, "{s:s, s:b, s:I, s:o}", "task", &task, "of_graphs", &of_graphs, "rare_class", &rare,
                    "heads", &heads) < 0 ||
        (t->task = task_named(task)) == TASKS)
        return corrupt(c, "its description of the classifier is incomplete", err);
    t->of_graphs = of_graphs;
    const char *side = json_string_value(json_object_get(c->record, "side"));
    c->side = SIDES;
    if (side)
        c->side = text_equal(side, side_name(FIRST_SIDE)) ? FIRST_SIDE : SECOND_SIDE;
    t->outputs = t->task == TASK_REGRESSION ? 1 : t->classes.count;
    if (!t->outputs || t->outputs > MOST_CLASSES)
        return corrupt(c, "its list of classes is missing or too long", err);
    if (!meta_graph_nodes(meta, CLASSIFIER_VARIABLES_COLLECTION))
        return corrupt(c, "it does not list its classifier's variables", err);
    return read_heads(c, heads, (size_t)rare, err);
}

size_t saved_classifier_variable_count(const struct saved_classifier *c) {
    return meta_graph_nodes(&c->embedder.model.meta, CLASSIFIER_VARIABLES_COLLECTION)->n_value;
}

int saved_classifier_variable(const struct saved_classifier *c, size_t number, struct model_variable *variable,
                              struct error *err) {
    const struct graph *graph = &c->embedder.model.graph;
    const char *name = meta_graph_nodes(&c->embedder.model.meta, CLASSIFIER_VARIABLES_COLLECTION)->value[number];
    struct port port;
    if (graph_find_port(graph, name, &port, err) < 0 || graph->nodes[port.node].op != &op_variable)
        return corrupt(c, "it lists a variable that its graph lacks", err);
    *variable = (struct model_variable){.key = saver_key(graph, port.node),
                                        .kind = VARIABLE_CLASSIFIER,
                                        .node = port.node,
                                        .dtype = DTYPE_FLOAT32,
                                        .shape = graph_port_shape(graph, port)};
    return 0;
}

static int load_variables(struct saved_classifier *c, struct error *err) {
    struct embedder *e = &c->embedder;
    for (size_t i = 0; i < saved_classifier_variable_count(c); i++) {
        struct model_variable variable = {0};
        if (saved_classifier_variable(c, i, &variable, err) < 0 ||
            model_read_variable(&e->model, &variable, &e->source.checkpoint, &e->session.variables[variable.node],
                                err) < 0)
            return -1;
    }
    return 0;
}

/* A night's run keeps its classifier in a folder beside its encoder. */
static int open_holder(struct embedder *e, const char *checkpoint, const struct device_options *device,
                       struct error *err) {
    char *inner = path_join(checkpoint, "classifier", err);
    int rc = inner ? embedder_open(e, checkpoint, NULL, device, err) : -1;
    if (rc == 0 && !meta_graph_blobs(&e->model.meta, CLASSIFIER_COLLECTION) && path_is_directory(inner)) {
        embedder_release(e);
        rc = embedder_open(e, inner, NULL, device, err);
    }
    free(inner);
    return rc;
}

int saved_classifier_open(struct saved_classifier *c, const char *checkpoint, const struct device_options *device,
                          struct error *err) {
    *c = (struct saved_classifier){0};
    if (open_holder(&c->embedder, checkpoint, device, err) < 0 || saved_classifier_read(c, err) < 0)
        return -1;
    return load_variables(c, err);
}

int saved_classifier_set_threshold(struct saved_classifier *c, double threshold, struct error *err) {
    if (targets_check_threshold(&c->targets, err) < 0)
        return -1;
    if (c->heads[HEAD_CHOSEN].decision.rare > 1)
        return corrupt(c, "its rare class is not one of two", err);
    for (struct saved_head *head = c->heads; head < c->heads + HEAD_ROLES; head++) {
        if (!head->exists || head->role == HEAD_MAJORITY)
            continue;
        head->decision.threshold = threshold;
        if (json_object_set_new(head->chosen, "threshold", json_real(threshold)) < 0)
            return error_out_of_memory(err);
    }
    return 0;
}

int saved_classifier_suit(struct saved_classifier *c, const struct dataset *dataset, bool as_fitted,
                          struct error *err) {
    enum side labelled = dataset_labelled_side(dataset);
    if (c->side != SIDES && labelled != SIDES && labelled != c->side)
        return error_set(err, "give the labels of that side, with --label-side in LOAD_FLAGS if ids coincide; or none",
                         "the classifier labels the %ss, but the data's labels are of the %ss", side_name(c->side),
                         side_name(labelled));
    int is_own = edge_sample_is_in(json_object_get(c->record, "edge_sample"), dataset, c->targets.of_graphs, err);
    c->is_own_graph = is_own > 0;
    c->may_transfer = is_own == 0 && !as_fitted;
    return MIN(is_own, 0);
}

/* The embedder takes any data for the base checkpoint, but a classifier on it knows only the columns that it saw. */
static int align_to_base(struct embedder *e, const struct dataset *dataset, struct relation_claims claims,
                         struct error *err) {
    const struct feature_space *known = &e->model.description.features, given = dataset_feature_space(dataset);
    if (alignment_find(known, &given, claims.align_features, &e->alignment, err) < 0)
        return -1;
    int has_other_nodes = claims.same_nodes ? 0 : graph_sketch_has_other_nodes(&e->source.sketch, known, dataset, err);
    if (has_other_nodes > 0)
        return error_set(err, "if they are the same nodes, add --same-nodes (with make: EVAL_FLAGS=--same-nodes)",
                         "the data has ids that the classifier knows, but almost none of the edges that they had");
    return has_other_nodes;
}

static int align(struct embedder *e, const struct dataset *dataset, struct relation_claims claims, struct error *err) {
    const struct feature_space *known = &e->model.description.features, given = dataset_feature_space(dataset);
    if (embedder_align(e, dataset, claims, err) == 0 &&
        (!embedder_is_weightless(e) || align_to_base(e, dataset, claims, err) == 0)) {
        if (alignment_check_scaling(&e->alignment, known, &given, err) < 0)
            return -1;
        alignment_report_applied(&e->alignment, known, &given);
        return 0;
    }
    if (known->kind != FEATURES_NONE && given.kind != FEATURES_NONE)
        error_hint(err, "if both use the same vocabulary, column by column, add --align-features (with make: "
                        "EVAL_FLAGS=--align-features)");
    return error_hint(err, "a classifier that was fitted with '--inputs structure,degree' suits any graph");
}

static int feed_features(struct saved_classifier *c, const struct dataset *dataset, struct relation_claims claims,
                         struct error *err) {
    struct embedder *e = &c->embedder;
    bool is_needed = c->heads[HEAD_CHOSEN].needs_features || c->heads[HEAD_TRANSFER].exists;
    if (!is_needed && !(c->heads[HEAD_FEATURES].exists && c->heads[HEAD_FEATURES].needs_features))
        return 0;
    if (align(e, dataset, claims, err) < 0) {
        c->heads[HEAD_FEATURES].exists = false;
        return is_needed || err->code == ERROR_OUT_OF_MEMORY ? -1 : 0;
    }
    if (embedder_feed(e, dataset, dataset, err) < 0)
        return -1;
    if (!embedder_is_weightless(e))
        return 0;
    return feeds_bind_features(&e->feeds, dataset, &e->alignment, e->model.description.features.width, &e->session,
                               err);
}

static int feed_graph(struct saved_classifier *c, const struct dataset *dataset, struct error *err) {
    struct embedder *e = &c->embedder;
    struct port port;
    if (embedder_is_weightless(e) && (c->heads[HEAD_CHOSEN].needs_embeddings || c->heads[HEAD_TRANSFER].exists)) {
        const struct tensor *embeddings = embedder_run(e, ALL_EDGES, err);
        if (!embeddings || session_feed(&e->session, e->model.embeddings, tensor_borrow(embeddings), err) < 0)
            return -1;
    } else if (feeds_bind_edges(&e->feeds, dataset, ALL_EDGES, e->model.description.config.adjacency, &e->session,
                                err) < 0) {
        return -1;
    }
    if (statistics_compute(&e->feeds.adjacency, &c->statistics, err) < 0 ||
        graph_find_port(&e->model.graph, STATISTICS_FEED, &port, err) < 0)
        return -1;
    return session_feed(&e->session, port, tensor_borrow(&c->statistics), err);
}

static int run_heads(struct saved_classifier *c, struct error *err) {
    struct embedder *e = &c->embedder;
    struct port fetches[HEAD_ROLES + 1];
    struct plan_request request = {.fetches = fetches};
    for (enum head_role role = HEAD_CHOSEN; role < HEAD_ROLES; role++) {
        char name[64] = PREDICTIONS_NODE;
        if (role != HEAD_CHOSEN)
            snprintf(name, sizeof name, OTHER_HEAD_NODE, head_role_name(role, c->targets.task));
        if (c->heads[role].exists && graph_find_port(&e->model.graph, name, &fetches[request.fetch_count++], err) < 0)
            return model_blame(&e->model, err);
    }
    if (c->heads[HEAD_TRANSFER].exists &&
        graph_find_port(&e->model.graph, MIX_SHARE_NODE, &fetches[request.fetch_count++], err) < 0)
        return model_blame(&e->model, err);
    if (!(c->plan = plan_create(&e->session, request, err)) || plan_run(c->plan, err) < 0)
        return model_blame(&e->model, err);
    return 0;
}

static int choose_between_heads(struct saved_classifier *c, const struct tensor *mix_share, struct error *err) {
    if (mix_share->dtype != DTYPE_FLOAT32 || tensor_count(mix_share) != 1)
        return corrupt(c, "its '" MIX_SHARE_NODE "' is not a number", err);
    if (mix_share->f32[0] < MOSTLY_CLASS_MIX) {
        notice(
            "this graph differs from the one that the classifier was fitted on, so it gets the head for other graphs, "
            "with its embeddings centred on their own mean; --as-fitted turns that off");
        c->heads[HEAD_CHOSEN] = c->heads[HEAD_TRANSFER];
    }
    c->heads[HEAD_TRANSFER].exists = false;
    return 0;
}

int saved_classifier_run(struct saved_classifier *c, const struct dataset *dataset, struct relation_claims claims,
                         bool with_baselines, struct error *err) {
    struct targets *t = &c->targets;
    t->rows = t->of_graphs ? dataset_graph_count(dataset) : dataset->ids.count;
    c->heads[HEAD_TRANSFER].exists &= c->may_transfer;
    for (enum head_role role = HEAD_MAJORITY; role < HEAD_ROLES; role++)
        c->heads[role].exists &= with_baselines;
    if (feed_features(c, dataset, claims, err) < 0 || feed_graph(c, dataset, err) < 0 || run_heads(c, err) < 0)
        return -1;
    size_t fetch = 0;
    for (enum head_role role = HEAD_CHOSEN; role < HEAD_ROLES; role++) {
        if (!c->heads[role].exists)
            continue;
        const struct tensor *result = plan_result(c->plan, fetch++);
        if (result->dtype != DTYPE_FLOAT32 || !shape_equal(&result->shape, &SHAPE_MATRIX(t->rows, t->outputs)))
            return corrupt(c, "its predictions do not have the shape that it describes", err);
        if (!tensor_is_finite(result))
            return error_set(err, "scale the features down", "the predictions are not finite");
        c->heads[role].predictions = result->f32;
    }
    session_release_spare(&c->embedder.session);
    return c->heads[HEAD_TRANSFER].exists ? choose_between_heads(c, plan_result(c->plan, fetch), err) : 0;
}

void saved_classifier_release(struct saved_classifier *c) {
    plan_free(c->plan);
    embedder_release(&c->embedder);
    tensor_release(&c->statistics);
    targets_release(&c->targets);
    json_decref(c->record);
    *c = (struct saved_classifier){0};
}
