#include "classify/classify.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "classify/learner.h"
#include "classify/save.h"
#include "classify/scores.h"

enum { NODE_FOLDS = 5, GRAPH_FOLDS = 10 };
#define USUAL_LEARNING_RATE 0.003
#define ALL_FAMILIES ((1U << FAMILIES) - 1)

struct classification {
    const struct classify_request *request;
    char *data;
    struct dataset dataset;
    struct embedder embedder;
    struct targets targets;
    struct inputs inputs;
    struct learner learner;
    struct verdicts verdicts;
    bool is_public;           /* it is fitted and scored on the data's public split */
    struct row_list training; /* the rows that the saved classifier learns from */
    size_t scored_folds, folds;
    struct staged_directory directory;
    struct saved_classifier saved;
    struct staged_set outputs;
    struct arena arena;
    struct error *err;
};

/* Returns 0 for a list with a name that is no family's. */
static unsigned families_named(const char *list) {
    unsigned families = 0;
    if (!list)
        return ALL_FAMILIES;
    for (const char *name = list; name <= list + strlen(list); name += strcspn(name, ",") + 1) {
        enum input_family family = FAMILY_EMBEDDINGS;
        while (family < FAMILIES &&
               !(strcspn(name, ",") == strlen(family_name(family)) && text_starts_with(name, family_name(family))))
            family++;
        if (family == FAMILIES)
            return 0;
        families |= 1U << family;
    }
    return families;
}

int classify_check(const struct classify_request *r, struct error *err) {
    unsigned families = families_named(r->inputs);
    if (r->task && task_named(r->task) == TASKS)
        return error_set(err, NULL, "--task must be single, multi or regression, not '%s'", r->task);
    if (r->level && !text_equal(r->level, "nodes") && !text_equal(r->level, "graphs"))
        return error_set(err, NULL, "--level must be nodes or graphs, not '%s'", r->level);
    if (!families)
        return error_set(err,
                         "give some of embeddings, features, neighbours, structure and degree, with commas between",
                         "--inputs '%s' is not understood", r->inputs);
    if (r->steps && !(families & 1U << FAMILY_EMBEDDINGS))
        return error_set(err, "add embeddings to --inputs", "--steps would tune an encoder that --inputs leaves out");
    if (r->learning_rate > 0 && !r->steps)
        return error_set(err, NULL, "--learning-rate needs --steps");
    return results_check_names(&r->common.results, err);
}

static int take_labels(struct classification *c) {
    const struct classify_request *r = c->request;
    bool of_graphs = r->level ? text_equal(r->level, "graphs") : dataset_labels_graphs(&c->dataset);
    if (!(of_graphs ? dataset_labels_graphs(&c->dataset) : dataset_labels_nodes(&c->dataset)))
        return error_set(c->err, "load it with labels for some of them (with make: LABELS=FILE)", "no %s has a label",
                         of_graphs ? "graph" : "node");
    if (targets_for_training(&c->targets, &c->dataset, r->task ? task_named(r->task) : TASKS, of_graphs, c->err) < 0)
        return -1;
    if (r->common.threshold > 0 && targets_check_threshold(&c->targets, c->err) < 0)
        return -1;
    c->is_public = !r->folds && public_split_applies(&c->dataset, &c->targets);
    c->training = c->is_public ? c->dataset.public_split[NODES_TRAIN] : c->targets.labelled;
    return targets_weigh(&c->targets, &r->class_weights, c->training, c->err);
}

/* A graph with an empty cell is a group of its own. */
static int find_groups(struct classification *c) {
    const struct collection *collection = &c->dataset.collection;
    const char *name = c->request->group_column;
    int32_t column = c->targets.of_graphs ? names_find(&collection->column_names, name) : -1, *group, *first_with;
    struct names values = {0};
    if (column < 0)
        return error_set(c->err, "it needs a collection whose table of labels has such a column, spelt alike",
                         "there is no column '%s' to group the graphs by", name);
    if (!(group = arena_array(&c->arena, c->targets.rows, sizeof *group, c->err)) ||
        !(first_with = arena_array(&c->arena, c->targets.rows, sizeof *first_with, c->err)))
        return -1;
    int32_t value = 0;
    for (int32_t graph = 0; value >= 0 && (size_t)graph < c->targets.rows; graph++) {
        const char *cell = collection_cell(collection, (size_t)graph, (size_t)column);
        size_t known = values.count;
        value = names_add(&values, cell, c->err);
        if (value >= 0 && values.count > known)
            first_with[value] = graph;
        group[graph] = value >= 0 && *cell ? first_with[value] : graph;
    }
    names_release(&values);
    c->learner.group = group;
    return MIN(value, 0);
}

static size_t rarer_class(const struct targets *t, struct row_list rows) {
    size_t second = 0;
    for (size_t i = 0; t->task == TASK_SINGLE && t->outputs == 2 && i < rows.count; i++)
        second += targets_class_of(t, rows.items[i]) == 1;
    return t->outputs == 2 && 2 * second <= rows.count;
}

static int align(struct classification *c) {
    struct embedder *e = &c->embedder;
    struct feature_space given = dataset_feature_space(&c->dataset);
    if (embedder_align(e, &c->dataset, c->request->common.claims, c->err) < 0) {
        error_wrap(c->err, "'%s' does not suit '%s'", e->source.checkpoint.prefix, c->data);
        return error_hint(c->err, "fine-tune it on this graph first, or use the checkpoint 'base', which suits any");
    }
    if (embedder_is_weightless(e))
        return embedder_feed(e, &c->dataset, &c->dataset, c->err);
    /* With the encoder's own columns, any other scaling can be saved for gae-predict to repeat. */
    if (!e->alignment.is_identity &&
        alignment_check_scaling(&e->alignment, &e->model.description.features, &given, c->err) < 0)
        return error_wrap(c->err, "'%s' does not suit '%s'", e->source.checkpoint.prefix, c->data);
    alignment_report_applied(&e->alignment, &e->model.description.features, &given);
    return embedder_feed(e, &c->dataset, &c->dataset, c->err);
}

static int prepare_inputs(struct classification *c) {
    struct embedder *e = &c->embedder;
    unsigned families = c->learner.wishes.families;
    struct csr *own = &e->feeds.own_features;
    c->inputs = (struct inputs){&c->dataset, &c->targets, &e->feeds.adjacency, .cpu = &e->session.cpu,
                                .adjacency_form = e->model.description.config.adjacency};
    if (align(c) < 0 || (embedder_is_weightless(e) && !c->dataset.features.columns &&
                         dataset_identity_features(&c->dataset, own, c->err) < 0))
        return -1;
    c->inputs.features = own->row_start ? own : &c->dataset.features;
    c->inputs.feature_columns =
        embedder_is_weightless(e) ? (size_t)c->inputs.features->columns : e->model.description.features.width;
    if (!embedder_is_weightless(e) && e->model.description.features.kind == FEATURES_NONE)
        c->inputs.id_rows = &e->session.variables[e->model.input_weight->node];
    if (!(families & 1U << FAMILY_EMBEDDINGS)) {
        if (feeds_bind_edges(&e->feeds, &c->dataset, ALL_EDGES, e->model.description.config.adjacency, &e->session,
                             c->err) < 0)
            return -1;
    } else if (!(c->inputs.embeddings = embedder_run(e, ALL_EDGES, c->err))) {
        return -1;
    }
    session_release_spare(&e->session);
    if (inputs_prepare(&c->inputs, families | 1U << FAMILY_FEATURES | 1U << FAMILY_DEGREE, c->err) < 0)
        return -1;
    for (size_t i = 0; i < c->inputs.count; i++)
        if (families & 1U << c->inputs.items[i].family)
            return 0;
    return error_set(c->err, "give other --inputs, or none", "this data offers none of the inputs '%s'",
                     c->request->inputs);
}

static int open_inputs(struct classification *c) {
    const struct classify_request *r = c->request;
    if (embedder_open(&c->embedder, r->common.checkpoint, &r->choice, &r->common.device, c->err) < 0 ||
        model_choice_refuse_idle(&r->choice, &c->embedder.source, c->err) < 0 ||
        classifier_check_destination(r->directory, &c->embedder.source, c->err) < 0)
        return -1;
    if (r->steps && embedder_is_weightless(&c->embedder))
        return error_set(c->err, "train one with 'make finetune CKPT=base DATA=...', and classify with that run",
                         "--steps: the base checkpoint has no encoder to fine-tune");
    if (!(c->data = predict_open_data(&r->common, &c->embedder.source, &c->dataset, c->err)))
        return -1;
    if (take_labels(c) < 0)
        return error_wrap(c->err, "'%s'", c->data);
    c->learner = (struct learner){
        .embedder = &c->embedder,
        .inputs = &c->inputs,
        .wishes = {families_named(r->inputs), !r->no_smoothing, .threshold = r->common.threshold,
                   .rare = rarer_class(&c->targets, c->training)},
        .seed = r->seed < 0 ? c->dataset.split.seed : r->seed,
        .steps = r->steps,
        .learning_rate = r->learning_rate > 0 ? r->learning_rate : USUAL_LEARNING_RATE,
    };
    if ((r->group_column && find_groups(c) < 0) || staged_directory_open(&c->directory, r->directory, c->err) < 0)
        return -1;
    notice("preparing the inputs of %zu nodes", c->dataset.ids.count);
    return prepare_inputs(c);
}

static int fit_and_test(struct classification *c, struct row_list training, struct row_list test) {
    if (learner_fit(&c->learner, training, c->err) < 0)
        return -1;
    /* Of classes with nearly equal shares, a fold's commonest is the rarest among the other folds. */
    if (c->targets.task != TASK_REGRESSION &&
        choose_majority(&c->targets, c->training, &c->learner.heads[HEAD_MAJORITY], &c->arena, c->err) < 0)
        return -1;
    for (enum head_role role = HEAD_CHOSEN; role < HEAD_ROLES; role++) {
        const struct head *head = &c->learner.heads[role];
        struct decision decision = {c->targets.task, c->targets.outputs, head->threshold, c->learner.wishes.rare,
                                    c->targets.may_have_none};
        if (!head->exists)
            continue;
        float *predictions = verdicts_next(&c->verdicts, role, c->err);
        if (!predictions || head_predict(head, &c->inputs, test, predictions, c->err) < 0)
            return -1;
        verdicts_decide(&c->verdicts, role, &decision, test.count);
    }
    verdicts_add_rows(&c->verdicts, test);
    return 0;
}

/* Every choice is made again without the fold that scores it. The classifier that is kept then gets all labels. */
static int cross_validate(struct classification *c) {
    const struct targets *t = &c->targets;
    size_t asked = (size_t)c->request->folds, usual = t->of_graphs ? GRAPH_FOLDS : NODE_FOLDS;
    struct partition_rule rule = {asked ? asked : usual, c->learner.seed, c->learner.group};
    struct partition partition;
    if (partition_draw(&partition, t, t->labelled, rule, &c->arena, c->err) < 0 ||
        learner_try_steps(&c->learner, t->labelled, c->err) < 0)
        return -1;
    if (!c->learner.kept_step) /* the saved encoder will be the untuned one, so that is what the folds must score */
        c->learner.steps = 0;
    c->folds = partition.count;
    c->scored_folds = asked ? partition.count : partition.enough;
    for (size_t fold = 0; fold < c->scored_folds; fold++) {
        struct row_list test, training;
        notice("scoring: fit %zu of %zu", fold + 1, c->scored_folds);
        if (partition_take(&partition, fold, &test, &training, &c->arena, c->err) < 0 ||
            fit_and_test(c, training, test) < 0)
            return -1;
    }
    notice("fitting on the %zu labelled %ss", t->labelled.count, targets_noun(t));
    return learner_fit(&c->learner, t->labelled, c->err);
}

static int fit(struct classification *c) {
    if (verdicts_open(&c->verdicts, &c->targets, c->err) < 0)
        return -1;
    if (!c->is_public)
        return cross_validate(c);
    notice("fitting on the %zu training nodes of the public split; with --folds 5, all labels are used",
           c->training.count);
    return fit_and_test(c, c->training, c->dataset.public_split[NODES_TEST]);
}

static json_t *describe_fit(const struct classification *c) {
    const struct learner *l = &c->learner;
    json_t *chosen = json_pack("{s:I, s:b}", "examples", (json_int_t)l->examples, "public_split", c->is_public);
    if (c->targets.task == TASK_SINGLE && c->targets.outputs == 2)
        chosen = json_put(chosen, "positive_class", json_from_bytes(c->targets.classes.items[l->wishes.rare]));
    int64_t sizes[2] = {0};
    inputs_labelled_sizes(&c->inputs, sizes);
    chosen = json_put(chosen, c->targets.of_graphs ? "sizes" : "degrees", json_from_integers(sizes, 2));
    if (c->targets.may_have_none)
        chosen = json_put(chosen, "may_give_none", json_true());
    if (l->scarce_examples)
        chosen = json_put(chosen, "scarce_examples", json_integer((json_int_t)l->scarce_examples));
    if (c->targets.class_weights) {
        json_t *weights = json_object();
        for (size_t k = 0; k < c->targets.outputs; k++)
            weights = json_put_by_name(weights, c->targets.classes.items[k], json_real(c->targets.class_weights[k]));
        chosen = json_put(chosen, "class_weights", weights);
    }
    return c->request->steps ? json_put(chosen, "encoder_steps", json_integer(l->kept_step)) : chosen;
}

static int save(struct classification *c) {
    if (learner_fit_transfer(&c->learner, c->err) < 0)
        return -1;
    struct fitted_classifier fitted = {&c->embedder, &c->inputs, c->learner.heads, c->learner.wishes.rare,
                                       describe_fit(c)};
    int rc = fitted.facts ? classifier_save(&fitted, c->directory.temp_path, c->err) : error_out_of_memory(c->err);
    json_decref(fitted.facts);
    return rc;
}

static json_t *describe_protocol(const struct classification *c) {
    if (c->is_public)
        return json_string("fitted, with every choice, on the training nodes of the public split, and scored on its "
                           "test nodes");
    return json_sprintf("scored on %zu of %zu stratified folds with seed %lld, each after a fit, with every choice, on "
                        "the other folds; the saved classifier was then fitted on %zu labelled %ss",
                        c->scored_folds, c->folds, (long long)c->learner.seed, c->learner.examples,
                        targets_noun(&c->targets));
}

static void release_fitting(struct classification *c) {
    verdicts_release(&c->verdicts);
    learner_release(&c->learner);
    inputs_release(&c->inputs);
    embedder_release(&c->embedder);
}

/* The predictions come from what was saved, so they are those that gae-predict gives. */
static json_t *predict(struct classification *c) {
    const struct predict_request *request = &c->request->common;
    json_t *scores = verdicts_score(&c->verdicts, c->learner.wishes.rare, c->err), *protocol = describe_protocol(c);
    release_fitting(c);
    notice("predicting for all %zu %ss", c->targets.rows, targets_noun(&c->targets));
    notice_mute(true); /* all has been said */
    int rc = scores ? saved_classifier_open(&c->saved, c->directory.temp_path, &request->device, c->err) : -1;
    if (rc == 0)
        rc = saved_classifier_run(&c->saved, &c->dataset, request->claims, false, c->err);
    notice_mute(false);
    if (rc == 0)
        return results_describe(&c->saved, &c->dataset, scores, protocol, c->err);
    json_decref(scores);
    json_decref(protocol);
    return NULL;
}

int classify_run(const struct classify_request *request, json_t **metrics, struct error *err) {
    struct classification c = {.request = request, .err = err};
    int rc = -1;
    *metrics = NULL;
    if (open_inputs(&c) == 0 && fit(&c) == 0 && save(&c) == 0 && (*metrics = predict(&c)) &&
        results_stage(&request->common.results, &c.saved, &c.dataset, *metrics, &c.outputs, err) == 0 &&
        staged_directory_commit(&c.directory, err) == 0)
        rc = staged_set_commit(&c.outputs, err);
    if (rc < 0)
        json_decref(*metrics);
    staged_set_release(&c.outputs);
    saved_classifier_release(&c.saved);
    staged_directory_release(&c.directory);
    release_fitting(&c);
    targets_release(&c.targets);
    dataset_release(&c.dataset);
    arena_release(&c.arena);
    free(c.data);
    return rc;
}
