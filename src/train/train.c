#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/text.h"
#include "model/links.h"
#include "train/trainer.h"

static int diverged(const struct trainer *t, const char *what, int64_t step) {
    error_set(t->err, "lower learning_rate in the config, or scale the features down",
              "training '%s' diverged: at step %" PRId64 " the %s not finite (NaN or infinite)", t->request->meta, step,
              what);
    return t->latest ? error_hint(t->err, "the last checkpoint, '%s', is unchanged", t->latest) : -1;
}

static int remember_best(struct trainer *t) {
    const struct model *model = &t->model;
    if (!t->best && !(t->best = alloc_array(model->variable_count, sizeof *t->best, t->err)))
        return -1;
    for (size_t i = 0; i < model->variable_count; i++)
        if (tensor_copy(&t->best[i], &t->session.variables[model->variables[i].node], t->err) < 0)
            return -1;
    t->record.best_step = t->record.step;
    t->record.best_val_auc = t->record.val_auc;
    t->best_unsaved = true;
    return 0;
}

/* Step 0 counts only if its weights were trained elsewhere. */
static bool is_scheduled(const struct trainer *t) {
    if (t->record.step == 0)
        return *t->record.source.hex != '\0';
    return t->record.step % t->model.description.config.validate_every == 0;
}

/* Set the record's val_auc for the present step. The goal is measured too, but only scheduled steps can become the
 * best so far, so that a run that goes on from here ends like one that never paused. */
static int validate(struct trainer *t, int64_t goal) {
    struct run_record *record = &t->record;
    const struct edge_list *edges = t->dataset.edges;
    struct ranking_scores scores;
    record->val_auc = NAN;
    if (!edges[EDGES_VAL].count || !edges[EDGES_VAL_ABSENT].count || (!is_scheduled(t) && record->step != goal))
        return 0;
    const struct tensor *embeddings = model_embed(&t->model, t->embed_plan, t->dataset.ids.count, t->err);
    if (!embeddings)
        return -1;
    if (!tensor_is_finite(embeddings))
        return diverged(t, "embeddings, and so the next loss, are", record->step);
    if (links_score(embeddings, &edges[EDGES_VAL], &edges[EDGES_VAL_ABSENT], &scores, t->err) < 0)
        return -1;
    record->val_auc = scores.auc;
    bool improved = record->best_step == NO_STEP || scores.auc > record->best_val_auc;
    return t->model.description.config.keep == KEEP_BEST && is_scheduled(t) && improved ? remember_best(t) : 0;
}

static int save_values(struct trainer *t, const struct tensor *values, const struct run_record *record,
                       enum save_kind kind) {
    struct snapshot snapshot = {
        record->step,     &t->keys, values, &t->model.meta, run_record_to_json(record), record->best_step != NO_STEP,
        record->best_step};
    int rc = snapshot.record ? store_save(&t->store, &snapshot, kind, t->err) : error_out_of_memory(t->err);
    json_decref(snapshot.record);
    return rc;
}

static int save_best(struct trainer *t) {
    struct run_record then = t->record;
    then.step = then.best_step;
    then.val_auc = then.best_val_auc;
    return save_values(t, t->best, &then, SAVE_PASSING);
}

static int save_present(struct trainer *t, enum save_kind kind) {
    struct tensor *values = alloc_array(t->model.variable_count, sizeof *values, t->err);
    for (size_t i = 0; values && i < t->model.variable_count; i++)
        values[i] = tensor_borrow(&t->session.variables[t->model.variables[i].node]);
    int rc = values ? save_values(t, values, &t->record, kind) : -1;
    free(values);
    return rc;
}

static int save_restore_report(struct trainer *t) {
    char *path = path_join(t->request->directory, "restore.json", t->err);
    int rc = path ? json_publish(json_incref(t->restore_report), path, t->err) : -1;
    free(path);
    return rc;
}

static void note_finished(struct run_record *record) {
    if (record->finished_count == KEPT_CHECKPOINTS)
        memmove(record->finished, record->finished + 1, --record->finished_count * sizeof *record->finished);
    record->finished[record->finished_count++] = record->step;
}

static int save(struct trainer *t, enum save_kind kind, bool finished) {
    struct run_record *record = &t->record;
    const char *directory = t->request->directory;
    for (size_t i = 0; i < t->model.variable_count; i++)
        if (!tensor_is_finite(&t->session.variables[t->model.variables[i].node]))
            return diverged(t, "weights, and so the next loss, are", record->step);
    if (metrics_log_sync(&t->log, t->err) < 0 || (t->restore_report && !t->latest && save_restore_report(t) < 0) ||
        (t->best_unsaved && record->best_step != record->step && save_best(t) < 0))
        return -1;
    t->best_unsaved = false;
    if (finished)
        note_finished(record);
    if (save_present(t, kind) < 0)
        return -1;
    free(t->latest);
    return (t->latest = store_prefix(directory, record->step, t->err)) ? 0 : -1;
}

static int take_step(struct trainer *t, int64_t goal, float *loss) {
    double started = clock_seconds();
    if (plan_run(t->step_plan, t->err) < 0)
        return model_blame(&t->model, t->err);
    double milliseconds = 1e3 * (clock_seconds() - started);
    const struct tensor *result = plan_result(t->step_plan, 0);
    if (result->dtype != DTYPE_FLOAT32 || result->shape.rank)
        return error_set(t->err, "build it again", "'%s' is corrupt: its loss is not one number", t->request->meta);
    *loss = result->f32[0];
    if (!isfinite(*loss))
        return diverged(t, "loss is", t->record.step + 1);
    t->record.step++;
    return validate(t, goal) < 0
               ? -1
               : metrics_log_add(&t->log, t->record.step, *loss, milliseconds, t->record.val_auc, t->err);
}

static int step_to(struct trainer *t, int64_t goal) {
    struct progress progress = progress_start(t->request->progress, t->record.step, goal);
    double shown_auc = NAN;
    bool stop = stop_requested(), saved = t->resumed;
    int rc = 0;
    while (rc == 0 && t->record.step < goal && !stop) {
        float loss = NAN;
        enum save_kind kind;
        if ((rc = take_step(t, goal, &loss)) < 0)
            break;
        shown_auc = isnan(t->record.val_auc) ? shown_auc : t->record.val_auc;
        progress_update(&progress, t->record.step, loss, shown_auc);
        if ((saved = t->record.step < goal && store_is_due(&t->store, t->record.step, &kind)))
            rc = save(t, kind, false);
        stop = stop_requested() || stop_time_is_up();
    }
    progress_finish(&progress);
    if (rc == 0 && t->record.step == goal)
        return save(t, SAVE_LASTING, true);
    return rc < 0 || saved ? rc : save(t, SAVE_PASSING, false);
}

static int train_to(struct trainer *t, int64_t goal) {
    const struct model *model = &t->model;
    const char *directory = t->request->directory;
    if (!(t->step_plan =
              plan_create(&t->session, (struct plan_request){&model->loss, 1, &model->train_op.node, 1}, t->err)) ||
        !(t->embed_plan = plan_create(&t->session, (struct plan_request){&model->embeddings, 1, NULL, 0}, t->err)))
        return model_blame(&t->model, t->err);
    if (validate(t, goal) < 0 || store_begin(&t->store, &t->keys, t->err) < 0)
        return -1;
    if (t->record.step < goal)
        notice("%s step %" PRId64 " to %" PRId64 " on %d thread%s with %s kernels",
               t->resumed ? "resuming from" : "training from", t->record.step, goal, t->session.cpu.threads,
               text_plural((size_t)t->session.cpu.threads), t->record.kernels);
    return metrics_log_open(&t->log, directory, t->record.step, t->record.val_auc, t->err) < 0 ? -1 : step_to(t, goal);
}

/* A kill can come between the last checkpoint and the clearing up after it. */
static int confirm_finished(struct trainer *t) {
    notice("'%s' is already at step %" PRId64 "; nothing to do", t->request->directory, t->record.step);
    return store_begin(&t->store, &t->keys, t->err);
}

static void release(struct trainer *t, bool failed) {
    for (size_t i = 0; t->best && i < t->model.variable_count; i++)
        tensor_release(&t->best[i]);
    free(t->best);
    metrics_log_close(&t->log, failed);
    plan_free(t->step_plan);
    plan_free(t->embed_plan);
    json_decref(t->restore_report);
    session_release(&t->session);
    feeds_release(&t->feeds);
    dataset_release(&t->dataset);
    model_release(&t->model);
    names_release(&t->keys);
    store_close(&t->store);
}

int train_run(const struct train_request *request, struct train_outcome *outcome, struct error *err) {
    struct trainer t = {.request = request, .err = err};
    int rc = trainer_start(&t);
    int64_t goal = request->steps < 0 ? t.model.description.config.steps : request->steps;
    if (rc == 0 && t.record.step > goal)
        notice_warning("'%s' is already at step %" PRId64 ", past %" PRId64 "; it stays there", request->directory,
                       t.record.step, goal);
    else if (rc == 0 && t.record.step == goal && run_record_finished_at(&t.record, goal))
        rc = confirm_finished(&t);
    else if (rc == 0)
        rc = train_to(&t, goal);
    *outcome = (struct train_outcome){t.record.step, goal, rc == 0 && t.record.step < goal, t.latest};
    release(&t, rc < 0);
    return rc;
}
