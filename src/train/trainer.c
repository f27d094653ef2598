#include "train/trainer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

int trainer_diverged(const struct trainer *t, const char *what) {
    error_set(t->err, "lower learning_rate in the config, or scale the features down",
              "training '%s' diverged: at step %" PRId64 " the %s not finite (NaN or infinite)", t->request->meta,
              t->record.step, what);
    if (t->latest)
        error_hint(t->err, "the last checkpoint, '%s', is unchanged", t->latest);
    return -1;
}

int trainer_embeddings_diverged(const struct trainer *t) {
    return trainer_diverged(t, "embeddings or their scores, and so the next loss, are");
}

int64_t trainer_paced(const struct trainer *t, int64_t steps) {
    int64_t pace = MAX(t->record.batching.pace, 1);
    return MIN(steps, MOST_STEPS / pace) * pace;
}

void trainer_set_goal(struct trainer *t) {
    t->goal = t->request->steps < 0 ? trainer_paced(t, t->model.description.config.steps) : t->request->steps;
}

const struct tensor *trainer_embed(struct trainer *t) {
    if (t->embedded_step == t->record.step)
        return plan_result(t->embed_plan, 0);
    t->embedded_step = t->record.step;
    return model_embed_resident(&t->model, &t->session, t->embed_plan, t->dataset.ids.count, t->err);
}

const struct tensor *trainer_embed_finite(struct trainer *t) {
    const struct tensor *embeddings = trainer_embed(t);
    if (!embeddings || tensor_is_finite(embeddings))
        return embeddings;
    trainer_embeddings_diverged(t);
    return NULL;
}

void trainer_release(struct trainer *t, bool failed) {
    pair_overlap_release(&t->overlap);
    variable_copies_release(&t->best);
    free(t->best_logits);
    pair_training_release(&t->pair);
    journal_close(&t->metrics.journal, failed);
    events_close(&t->events, failed);
    names_release(&t->loss_names);
    plan_free(t->step_plan);
    plan_free(t->embed_plan);
    json_decref(t->restore_report);
    free(t->latest);
    batch_steps_release(&t->batches);
    session_release(&t->session);
    feeds_release(&t->feeds);
    tuning_release(&t->tuning);
    run_record_release(&t->record);
    dataset_release(&t->dataset);
    model_release(&t->model);
    names_release(&t->keys);
    store_close(&t->store);
}
