#include "train/train.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "model/anchor_file.h"
#include "sys/ranks.h"
#include "sys/stop.h"
#include "train/loop.h"
#include "train/mpi_sync.h"
#include "train/saving.h"
#include "train/start_or_resume.h"
#include "train/summaries.h"
#include "train/validation.h"

static bool all_ranks_go_on(const struct training_loop *loop) {
    return !mpi_any_rank_stops(loop_should_stop(loop));
}

static void blame_model(const struct training_loop *loop) {
    const struct trainer *t = loop->context;
    model_blame(&t->model, t->err);
}

/* Check the loss, validate, and log. */
static int after_step(const struct training_loop *loop, struct step_result *result) {
    struct trainer *t = loop->context;
    const struct tensor *fetched = plan_result(t->step_plan, 0);
    if (fetched->dtype != DTYPE_FLOAT32 || fetched->shape.rank)
        return error_set(t->err, "build it again", "'%s' is corrupt: its loss is not one number", t->request->meta);
    float loss = fetched->f32[0];
    if (!isfinite(loss))
        return trainer_diverged(t, "loss is");
    summaries_add_losses(t);
    if (validation_run(t) < 0)
        return -1;
    validation_stop_early(t);
    if (summaries_add_state(t) < 0 ||
        metrics_log_add(&t->metrics, t->record.step, loss, 1e3 * result->seconds, t->record.score, t->err) < 0)
        return -1;
    if (t->record.step == loop->first_step + 1 && !t->record.batching.parts)
        mpi_warn_if_undivided();
    result->has_loss = true;
    result->loss = loss;
    result->score = t->record.score;
    return 0;
}

static int save(const struct training_loop *loop, enum save_kind kind) {
    struct trainer *t = loop->context;
    int went_back = pair_overlap_finish(t);
    if (went_back == 0)
        return trainer_save(t, kind);
    if (went_back < 0 || validation_run(t) < 0)
        return -1;
    return t->resumed ? 0 : trainer_save(t, SAVE_PASSING);
}

static struct training_loop loop_of(struct trainer *t, const struct loop_hooks *hooks) {
    return (struct training_loop){
        .session = trainer_step_session(t),
        .plan = t->step_plan,
        .batches = t->record.batching.parts ? batch_steps_source(t) : WHOLE_GRAPH,
        .step = &t->record.step,
        .goal = &t->goal,
        .hooks = hooks,
        .context = t,
        .err = t->err,
    };
}

/* `fetches` is numbered like `loss_names`, and starts with the loss. */
static int add_loss_term(struct trainer *t, const char *tensor_name, struct port *fetches) {
    struct port term;
    if (graph_find_port(&t->model.graph, tensor_name, &term, t->err) < 0)
        return -1;
    int32_t number = names_add(&t->loss_names, t->model.graph.nodes[term.node].name, t->err);
    if (number < 0)
        return -1;
    if (number > 0) /* a term that is listed under the loss's own name must not replace it */
        fetches[number] = term;
    return 0;
}

/* A step runs the training op, and fetches the loss and its terms. */
static int plan_step(struct trainer *t) {
    const struct model *model = &t->model;
    const Tf__NodeList *terms = meta_graph_nodes(&model->meta, LOSS_TERMS_COLLECTION);
    size_t term_count = terms ? terms->n_value : 0;
    struct port *fetches = alloc_array(1 + term_count, sizeof *fetches, t->err);
    if (!fetches)
        return -1;
    fetches[0] = model->loss;
    if (names_add(&t->loss_names, model->graph.nodes[model->loss.node].name, t->err) < 0)
        goto done;
    for (size_t i = 0; i < term_count; i++)
        if (add_loss_term(t, terms->value[i], fetches) < 0)
            goto done;
    struct plan_request request = {.fetches = fetches,
                                   .fetch_count = t->loss_names.count,
                                   .targets = &model->train_op.node,
                                   .target_count = 1,
                                   .skips_fed_controls = t->record.batching.parts > 0};
    t->step_plan = plan_create(trainer_step_session(t), request, t->err);
done:
    free(fetches);
    return t->step_plan ? 0 : model_blame(model, t->err);
}

/* Every rank calls this. If rank 0 `has_steps` no more, the graph is not cut up for nothing. */
static int start_batches(struct trainer *t, bool has_steps) {
    if (mpi_any_rank_stops(!has_steps))
        return 0;
    return batch_steps_start(t) < 0 ? -1 : plan_step(t);
}

static int store_anchors(struct trainer *t) {
    struct anchor_store store = {t->request->directory, &t->model, &t->record};
    if (t->anchors_are_stored)
        return 0;
    return anchors_store(&t->tuning, store, &t->model.meta, FEW_ANCHORS, t->goal > 0, t->err);
}

static void announce(const struct trainer *t) {
    const struct cpu *cpu = &t->session.cpu;
    char ranks[32] = "";
    if (ranks_count() > 1)
        snprintf(ranks, sizeof ranks, "%d ranks of ", ranks_count());
    notice("%s step %" PRId64 " to %" PRId64 " on %s%d thread%s with %s kernels",
           t->resumed ? "resuming from" : "training from", t->record.step, t->goal, ranks, cpu->threads,
           text_plural((size_t)cpu->threads), t->record.kernels);
    tuning_report(&t->record.tuning, &t->model);
}

/* A run that takes no step leaves the pair model as it is. If a stop comes first, the loop then saves the run as it
 * was, and the network is trained when it resumes. */
static int start_pair_model(struct trainer *t) {
    struct run_record *record = &t->record;
    if (!t->model.pair_variable_count || (!record->pair_trained && record->step >= t->goal))
        return 0;
    t->pair = (struct pair_training){.model = &t->model,
                                     .session = &t->session,
                                     .dataset = &t->dataset,
                                     .edges = &t->feeds.adjacency.target,
                                     .seed = (uint64_t)record->seed};
    bool trains = !record->pair_trained && !tuning_freezes_pair_network(&record->tuning, &t->model);
    if (pair_overlap_start(t, trains) < 0)
        return -1;
    int rc = t->overlap.is_running ? 0 : pair_training_start(&t->pair, trains, t->err);
    if (rc != 0)
        return MIN(rc, 0);
    if (!record->pair_trained) /* an earlier best lacks the trained network */
        record->best_step = NO_STEP;
    record->pair_trained = true;
    return 0;
}

static int train(struct trainer *t) {
    static const struct loop_hooks HOOKS = {
        .goes_on = all_ranks_go_on, .explain_failure = blame_model, .after_step = after_step, .save = save};
    const struct model *model = &t->model;
    bool takes_batches = t->record.batching.parts;
    if (start_pair_model(t) < 0 || (!takes_batches && plan_step(t) < 0))
        return -1;
    t->embed_plan =
        plan_create(&t->session, (struct plan_request){.fetches = &model->embeddings, .fetch_count = 1}, t->err);
    if (!t->embed_plan)
        return model_blame(model, t->err);
    if (validation_run(t) < 0 || store_begin(&t->store, &t->keys, t->err) < 0 || store_anchors(t) < 0 ||
        metrics_log_open(&t->metrics, t->request->directory, t->monitor->key, t->record.step, t->record.score, t->err) <
            0 ||
        summaries_open(t) < 0)
        return -1;
    if (t->record.step < t->goal)
        announce(t);
    if (takes_batches && start_batches(t, t->record.step < t->goal) < 0)
        return -1;
    struct training_loop loop = loop_of(t, &HOOKS);
    loop.store = &t->store;
    loop.is_saved = t->resumed;
    loop.progress = t->request->progress;
    loop.score_label = t->monitor->label;
    return loop_run(&loop);
}

/* Rank 0, or the only process. */
static int run_root_rank(struct trainer *t) {
    const char *directory = t->request->directory;
    validation_stop_early(t);
    if (t->record.step < t->goal || (t->record.step == t->goal && !run_record_finished_at(&t->record, t->goal)))
        return train(t);
    if (t->record.batching.parts)
        start_batches(t, false);
    mpi_any_rank_stops(true); /* the other ranks are waiting to hear whether to take a step */
    if (t->record.step > t->goal) {
        notice_warning("'%s' is already at step %" PRId64 ", past %" PRId64 "; it stays there", directory,
                       t->record.step, t->goal);
        return 0;
    }
    notice("'%s' is already at step %" PRId64 "; nothing to do", directory, t->record.step);
    /* A kill can come between the last checkpoint and the clearing up after it. */
    return store_begin(&t->store, &t->keys, t->err);
}

/* Rank 0 alone knows the goal and the time limit. */
static bool other_rank_goes_on(const struct training_loop *loop) {
    (void)loop;
    return !mpi_any_rank_stops(stop_requested());
}

static int run_other_rank(struct trainer *t) {
    static const struct loop_hooks HOOKS = {.goes_on = other_rank_goes_on, .explain_failure = blame_model};
    if ((t->record.batching.parts ? start_batches(t, true) : plan_step(t)) < 0)
        return -1;
    struct training_loop loop = loop_of(t, &HOOKS);
    return loop_run(&loop);
}

int train_run(const struct train_request *request, struct train_outcome *outcome, struct error *err) {
    struct trainer t = {.request = request, .err = err, .embedded_step = NO_STEP};
    bool is_root = ranks_own() == 0;
    int rc = trainer_start(&t);
    if (rc == 0 && !request->only_check)
        rc = is_root ? run_root_rank(&t) : run_other_rank(&t);
    *outcome = (struct train_outcome){0};
    if (rc == 0 && is_root) {
        *outcome = (struct train_outcome){
            .step = t.record.step,
            .goal = t.goal,
            .stopped = t.record.step < t.goal && !request->only_check,
            .early_stop = t.early_stop,
            .best_step = t.record.best_step,
            .score_title = t.monitor->title,
            .prefix = t.latest,
        };
        t.latest = NULL;
    }
    trainer_release(&t, rc < 0);
    return rc;
}
