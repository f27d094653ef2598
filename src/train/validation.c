#include "train/validation.h"

#include <math.h>

#include "train/saving.h"

/* When a run has converged; docs/large-graphs.md repeats this. With fewer validation edges than the first number, a
 * gain of min_gain cannot be told from noise. A graph with the second is large: its score is steady, and its steps are
 * dear. */
enum { FEWEST_EDGES_TO_CONVERGE = 5000, EDGES_OF_LARGE_GRAPH = 40000 };
/* The validations without that gain after which a run stops. The score often stalls or dips early on, and then rises
 * again, so not even a large graph stops before its fourth. */
enum { IDLE_VALIDATIONS = 5, IDLE_VALIDATIONS_IF_LARGE = 2, FEWEST_VALIDATIONS = 4 };

static int64_t interval(const struct trainer *t) {
    return trainer_paced(t, t->model.description.config.validate_every);
}

static bool is_fine_tuning(const struct trainer *t) {
    return *t->record.source.hex != '\0' && !t->record.fresh_encoder;
}

/* Step 0 is validated only if its encoder was restored. */
static bool is_scheduled(const struct trainer *t) {
    return t->record.step == 0 ? is_fine_tuning(t) : t->record.step % interval(t) == 0;
}

static int measure(struct trainer *t) {
    struct monitored now = {.model = &t->model, .session = &t->session, .dataset = &t->dataset};
    struct measurement result;
    /* The score may not see every node. Before the goal, the next step's loss shows whether the others are finite. */
    now.embeddings = t->record.step == t->goal ? trainer_embed_finite(t) : trainer_embed(t);
    if (!now.embeddings)
        return -1;
    int rc = t->monitor->measure(&now, &result, t->err);
    if (rc < 0)
        return -1;
    if (rc > 0)
        return trainer_embeddings_diverged(t);
    t->record.score = result.score;
    t->side_score = result.side_score;
    return 0;
}

static void note_gain(struct trainer *t) {
    struct run_record *record = &t->record;
    double least = t->model.description.config.min_gain;
    if (least > 0 && t->dataset.edges[EDGES_VAL].count >= FEWEST_EDGES_TO_CONVERGE &&
        (record->last_gain.step == NO_STEP || record->best_step == NO_STEP ||
         record->score >= record->last_gain.score + least)) {
        record->last_gain.step = record->step;
        record->last_gain.score = record->score;
    }
}

int validation_run(struct trainer *t) {
    struct run_record *record = &t->record;
    record->score = NAN;
    if (!t->monitor->can_measure(&t->dataset) || (!is_scheduled(t) && record->step != t->goal))
        return 0;
    if (measure(t) < 0)
        return -1;
    /* A goal between two scheduled steps is measured, but cannot become the best so far. Otherwise a run that went on
     * from there would end differently from one that never paused. */
    if (t->model.description.config.keep != KEEP_BEST || !is_scheduled(t))
        return 0;
    note_gain(t);
    if (record->best_step == NO_STEP || run_record_beats_best(record))
        return trainer_remember_best(t);
    return 0;
}

static bool is_out_of_patience(const struct trainer *t) {
    int64_t patience = t->model.description.config.patience;
    return patience && (t->record.step - t->record.best_step) / interval(t) >= patience;
}

/* Patience, and steps that the user asked for, take the place of this rule. */
static bool has_converged(const struct trainer *t) {
    const struct run_record *record = &t->record;
    const struct config *config = &t->model.description.config;
    if (config->min_gain == 0 || config->patience || t->request->steps >= 0 || record->last_gain.step == NO_STEP ||
        !is_scheduled(t))
        return false;
    int64_t idle = (record->step - record->last_gain.step) / interval(t);
    /* A fine-tuning has a lower rate, and the rows of nodes learn the edges between batches only slowly. */
    if (t->dataset.edges[EDGES_VAL].count < EDGES_OF_LARGE_GRAPH || is_fine_tuning(t) || record->batching.by_rows)
        return idle >= IDLE_VALIDATIONS;
    return record->step / interval(t) >= FEWEST_VALIDATIONS &&
           (idle >= IDLE_VALIDATIONS_IF_LARGE || record->score <= record->best_score - config->min_gain);
}

void validation_stop_early(struct trainer *t) {
    if (t->record.best_step == NO_STEP || t->record.step >= t->goal)
        return;
    if (is_out_of_patience(t))
        t->early_stop = EARLY_BY_PATIENCE;
    else if (has_converged(t))
        t->early_stop = EARLY_BY_CONVERGENCE;
    if (t->early_stop != NOT_EARLY)
        t->goal = t->record.step;
}
