#include "eval/retraining.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "train/loop.h"
#include "train/pair_training.h"
#include "train/restore_pair.h"

static bool is_optimizers(const struct model_variable *variable) {
    return variable->kind == VARIABLE_SLOT || variable->kind == VARIABLE_OPTIMIZER;
}

static bool is_restored(const struct retraining *r, const struct model_variable *variable) {
    const struct source *source = &r->embedder->source;
    if (source->description.is_base)
        return variable->kind == VARIABLE_PAIR;
    if (variable->kind == VARIABLE_COMPANION) /* an export has none */
        return checkpoint_find(&source->checkpoint, variable->key) != NULL;
    return is_optimizers(variable) ? r->options->keep_optimizer : variable->kind != VARIABLE_STEP;
}

static int restore(struct retraining *r, struct error *err) {
    struct embedder *e = r->embedder;
    struct checkpoint *checkpoint = &e->source.checkpoint;
    if (r->options->keep_optimizer && e->source.description.is_base)
        return error_set(err, "leave out --keep-optimizer",
                         "the base checkpoint has no trained encoder, and so no optimizer");
    for (const struct model_variable *v = e->model.variables; v < e->model.variables + e->model.variable_count; v++) {
        if (!is_restored(r, v))
            continue;
        if (is_optimizers(v) && !checkpoint_find(checkpoint, v->key))
            return error_set(err, "leave out --keep-optimizer to start with a fresh optimizer",
                             "--keep-optimizer: '%s' has no optimizer variable '%s'", checkpoint->prefix, v->key);
        struct tensor *value = &e->session.variables[v->node];
        const struct stored_tensor *of_base =
            e->source.description.is_base ? checkpoint_find(checkpoint, v->key) : NULL;
        if ((of_base ? restore_pair_read(checkpoint, of_base, v, value, err)
                     : model_read_variable(&e->model, v, checkpoint, value, err)) < 0)
            return -1;
    }
    return 0;
}

/* Never 0, so that the .meta gets this rate in place of an earlier run's. */
static double choose_rate(const struct retraining *r) {
    const struct config *config = &r->embedder->model.description.config;
    if (r->options->learning_rate > 0)
        return r->options->learning_rate;
    if (config->finetune_learning_rate > 0 && !source_has_untrained_encoder(&r->embedder->source))
        return config->finetune_learning_rate;
    return config->learning_rate;
}

int retraining_open(struct retraining *r, const struct retraining_options *options, struct embedder *e, int64_t seed,
                    struct error *err) {
    const struct model *model = &e->model;
    *r = (struct retraining){.options = options, .embedder = e, .seed = seed};
    if (e->source.description.is_base && embedder_build_encoder(e, err) < 0)
        return -1;
    /* A kept optimizer moves every row, and --save-each wants them all for every graph. */
    e->takes_own_rows = !(options->keep_optimizer && options->save_each) && !model_needs_all_input_rows(model);
    r->tuning.tuning.learning_rate = choose_rate(r);
    if (tuning_apply(&r->tuning, &e->model, &e->session, err) < 0 ||
        session_feed(&e->session, model->seed, tensor_view(DTYPE_INT64, SHAPE_SCALAR, &r->seed), err) < 0 ||
        model_initialise(model, &e->session, err) < 0 || restore(r, err) < 0 ||
        !(r->start = alloc_array(model->variable_count, sizeof *r->start, err)))
        return -1;
    for (size_t i = 0; i < model->variable_count; i++)
        if (model->variables[i].kind != VARIABLE_COMPANION &&
            tensor_copy(&r->start[i], &e->session.variables[model->variables[i].node], err) < 0)
            return -1;
    if (!options->keep_optimizer || !options->carry_weights || e->aligned->features.columns)
        return 0;
    return resting_rows_open(&r->resting, model, r->start, r->tuning.tuning.learning_rate, err);
}

/* Whether the session holds only the fed graph's own rows of the variable. */
static bool is_cut_down(const struct retraining *r, const struct model_variable *variable) {
    return variable->has_feature_rows && r->embedder->own_rows.count;
}

static int go_to_start(struct retraining *r, size_t number, struct error *err) {
    const struct model_variable *variable = &r->embedder->model.variables[number];
    const struct row_list *rows = &r->embedder->own_rows;
    struct tensor *value = &r->embedder->session.variables[variable->node];
    if (variable->kind == VARIABLE_COMPANION)
        return 0;
    if (!is_cut_down(r, variable))
        return tensor_copy(value, &r->start[number], err);
    size_t width = (size_t)variable->shape.dims[1];
    if (tensor_resize(value, DTYPE_FLOAT32, SHAPE_MATRIX(rows->count, width), err) < 0)
        return -1;
    for (size_t i = 0; i < rows->count; i++)
        memcpy(value->f32 + i * width, r->start[number].f32 + (size_t)rows->items[i] * width, width * sizeof(float));
    return 0;
}

/* Write what the session holds of a variable into a whole value of it. */
static int write_back(const struct retraining *r, const struct model_variable *variable, struct tensor *whole,
                      struct error *err) {
    const struct row_list *rows = &r->embedder->own_rows;
    const struct tensor *value = &r->embedder->session.variables[variable->node];
    if (!is_cut_down(r, variable))
        return tensor_copy(whole, value, err);
    size_t width = (size_t)variable->shape.dims[1];
    for (size_t i = 0; i < rows->count; i++)
        memcpy(whole->f32 + (size_t)rows->items[i] * width, value->f32 + i * width, width * sizeof(float));
    return 0;
}

int retraining_value(struct retraining *r, size_t number, struct tensor *value, struct error *err) {
    const struct model_variable *variable = &r->embedder->model.variables[number];
    resting_rows_wake(&r->resting, &(struct row_list){0});
    if (is_cut_down(r, variable) && tensor_copy(value, &r->start[number], err) < 0)
        return -1;
    return write_back(r, variable, value, err);
}

static int carry_over(struct retraining *r, struct error *err) {
    const struct model *model = &r->embedder->model;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        bool carries = is_optimizers(variable) ? r->options->keep_optimizer : variable->kind != VARIABLE_COMPANION;
        if (carries && write_back(r, variable, &r->start[i], err) < 0)
            return -1;
    }
    return 0;
}

static void blame_model(const struct training_loop *loop) {
    const struct embedder *e = loop->context;
    model_blame(&e->model, loop->err);
}

static int check_loss(const struct training_loop *loop, struct step_result *result) {
    const struct tensor *loss = plan_result(loop->plan, 0);
    result->has_loss = loss->dtype == DTYPE_FLOAT32 && tensor_count(loss) == 1;
    result->loss = result->has_loss ? loss->f32[0] : 0;
    if (tensor_is_finite(loss))
        return 0;
    return error_set(loop->err, "scale the features down, give a lower --learning-rate, or take fewer --steps",
                     "retraining diverged: at step %" PRId64 " the loss is not finite", *loop->step);
}

static int retrain_pair_model(struct retraining *r, struct error *err) {
    struct embedder *e = r->embedder;
    const struct tensor *embeddings = embedder_run(e, TRAINING_EDGES, err);
    struct pair_training training = {.model = &e->model,
                                     .session = &e->session,
                                     .dataset = e->fed,
                                     .edges = &e->feeds.adjacency.target,
                                     .seed = (uint64_t)r->seed};
    int rc = embeddings ? pair_training_start(&training, true, err) : -1;
    if (rc == 0 && training.joins)
        rc = pair_training_join(&training, embeddings, err);
    pair_training_release(&training);
    return rc;
}

int retraining_run(struct retraining *r, int64_t steps, struct error *err) {
    static const struct loop_hooks HOOKS = {.explain_failure = blame_model, .after_step = check_loss};
    struct embedder *e = r->embedder;
    const struct model *model = &e->model;
    bool is_whole_dataset = e->fed == e->aligned;
    resting_rows_wake(&r->resting, &e->own_rows);
    for (size_t i = 0; i < model->variable_count; i++)
        if (go_to_start(r, i, err) < 0)
            return -1;
    struct plan_request request = {
        .fetches = &model->loss, .fetch_count = 1, .targets = &model->train_op.node, .target_count = 1};
    if (steps && embedder_bind_edges(e, TRAINING_EDGES, &r->plan, request, err) < 0)
        return -1;
    int64_t step = 0;
    struct training_loop loop = {
        .session = &e->session,
        .plan = r->plan,
        .batches = WHOLE_GRAPH,
        .step = &step,
        .goal = &steps,
        .progress = is_whole_dataset ? r->options->progress : NULL,
        .hooks = &HOOKS,
        .context = e,
        .err = err,
    };
    if (loop_run(&loop) < 0 || session_collect(&e->session, err) < 0 ||
        (r->options->carry_weights && carry_over(r, err) < 0))
        return -1;
    resting_rows_note_steps(&r->resting, &e->own_rows, steps);
    return steps && model->pair_variable_count && is_whole_dataset ? retrain_pair_model(r, err) : 0;
}

void retraining_release(struct retraining *r) {
    for (size_t i = 0; r->start && i < r->embedder->model.variable_count; i++)
        tensor_release(&r->start[i]);
    free(r->start);
    resting_rows_release(&r->resting);
    plan_free(r->plan);
    *r = (struct retraining){0};
}
