#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/staged.h"
#include "base/stop.h"
#include "base/text.h"
#include "model/links.h"
#include "tfio/state_file.h"
#include "train/store.h"
#include "train/trainer.h"

/* The most work that a SIGKILL or a power cut can cost. */
#define SECONDS_BETWEEN_SAVES 60.0

static int diverged(const struct trainer *t, const char *what, int64_t step) {
    error_set(t->err, "lower learning_rate in the config, or scale the features down",
              "training '%s' diverged: at step %" PRId64 " the %s not finite (NaN or infinite)", t->request->meta, step,
              what);
    return t->latest ? error_hint(t->err, "the last checkpoint, '%s', is unchanged", t->latest) : -1;
}

static int remember_best(struct trainer *t) {
    const struct model *model = &t->model;
    if (!t->best && !(t->best = alloc_array(model->graph.names.count, sizeof *t->best, t->err)))
        return -1;
    for (size_t i = 0; i < model->variable_count; i++)
        if (tensor_copy(&t->best[model->variables[i].node], &t->session.variables[model->variables[i].node], t->err) <
            0)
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

static int save_best(struct trainer *t) {
    struct run_record then = t->record;
    then.step = then.best_step;
    then.val_auc = then.best_val_auc;
    return store_write(t->request->directory, &t->model, t->best, &then, t->err);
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

static int save(struct trainer *t, bool finished) {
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
    if (store_write(directory, &t->model, t->session.variables, record, t->err) < 0 ||
        store_commit(directory, record, t->err) < 0)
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
    double last_save = clock_seconds(), shown_auc = NAN;
    int rc = 0;
    while (rc == 0 && t->record.step < goal && !stop_requested()) {
        float loss = NAN;
        if (clock_seconds() - last_save >= SECONDS_BETWEEN_SAVES) {
            rc = save(t, false);
            last_save = clock_seconds();
        }
        if (rc == 0 && (rc = take_step(t, goal, &loss)) == 0) {
            shown_auc = isnan(t->record.val_auc) ? shown_auc : t->record.val_auc;
            progress_update(&progress, t->record.step, loss, shown_auc);
        }
    }
    progress_finish(&progress);
    return rc < 0 ? -1 : save(t, t->record.step == goal);
}

static int train_to(struct trainer *t, int64_t goal) {
    const struct model *model = &t->model;
    const char *directory = t->request->directory;
    if (!(t->step_plan =
              plan_create(&t->session, (struct plan_request){&model->loss, 1, &model->train_op.node, 1}, t->err)) ||
        !(t->embed_plan = plan_create(&t->session, (struct plan_request){&model->embeddings, 1, NULL, 0}, t->err)))
        return model_blame(&t->model, t->err);
    if (validate(t, goal) < 0 || path_make_directories(directory, t->err) < 0 ||
        (!t->lock.held && lock_acquire(&t->lock, directory, t->err) < 0))
        return -1;
    staged_sweep(directory);
    if (t->record.step < goal)
        notice("%s step %" PRId64 " to %" PRId64 " on %d thread%s with %s kernels",
               t->resumed ? "resuming from" : "training from", t->record.step, goal, t->session.cpu.threads,
               text_plural((size_t)t->session.cpu.threads), t->record.kernels);
    return metrics_log_open(&t->log, directory, t->record.step, t->record.val_auc, t->err) < 0 ? -1 : step_to(t, goal);
}

/* A kill can come between the last checkpoint and the state file that names it. */
static int confirm_finished(const struct trainer *t) {
    const char *directory = t->request->directory;
    notice("'%s' is already at step %" PRId64 "; nothing to do", directory, t->record.step);
    return path_has_file(directory, "/" STATE_FILE_NAME) ? 0 : store_commit(directory, &t->record, t->err);
}

static void release(struct trainer *t, bool failed) {
    for (size_t i = 0; t->best && i < t->model.graph.names.count; i++)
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
    lock_release(&t->lock);
}

int train_run(const struct train_request *request, struct train_outcome *outcome, struct error *err) {
    struct trainer t = {.request = request, .err = err};
    bool directory_is_new = !path_exists(request->directory);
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
    if (rc < 0 && directory_is_new)
        rmdir(request->directory); /* only if it is empty */
    return rc;
}
