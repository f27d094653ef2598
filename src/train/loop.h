/* The one training loop, for gae-train, for gae-eval's retraining and for gae-run. In each step it feeds a batch, runs
 * the plan, lets its caller look at the result, shows the progress, and saves if a checkpoint is due. */
#ifndef GAE_TRAIN_LOOP_H
#define GAE_TRAIN_LOOP_H

#include <stdio.h>

#include "runtime/plan.h"
#include "store/store.h"

/* Where the feeds of each step come from. A batch must depend on the step and the run's seed alone, so that a run can
 * be resumed without any state of the source. */
struct batch_source {
    /* Feed the batch of `step`, which counts from 0. */
    int (*feed)(void *context, int64_t step, struct session *session, struct error *err);
    void *context;
    /* Called once the plan has run. May be NULL. */
    int (*finish)(void *context, struct session *session, struct error *err);
};

/* Every batch is the whole graph, which was fed before the plan was made (model/feeds.h). */
extern const struct batch_source WHOLE_GRAPH;

struct step_result {
    double seconds; /* that the batch and the plan took */
    /* The hook sets these, if it has progress to show. */
    bool has_loss;
    double loss;
    double score; /* NaN unless this step was validated */
};

struct training_loop;

/* What differs between the loop's users. */
struct loop_hooks {
    /* Asked before each step, and once more at the end. If NULL, the loop goes on until the goal. */
    bool (*goes_on)(const struct training_loop *loop);
    /* Add to the error of a plan that failed. The step has not been counted. May be NULL. */
    void (*explain_failure)(const struct training_loop *loop);
    /* The step has been counted, and the plan holds its fetches. This may move the goal. May be NULL. */
    int (*after_step)(const struct training_loop *loop, struct step_result *result);
    /* Write a checkpoint of the present step. Needed only with a store. */
    int (*save)(const struct training_loop *loop, enum save_kind kind);
};

struct training_loop {
    struct session *session;
    struct plan *plan;
    struct batch_source batches;
    int64_t *step;       /* the caller's count of the steps taken, which the loop advances */
    const int64_t *goal; /* the step to reach */

    const struct store *store; /* says when to save; NULL for never */
    bool is_saved;             /* the present step has a checkpoint */
    FILE *progress;            /* may be NULL */
    const char *score_label;   /* for the progress, if the hooks give a score */

    const struct loop_hooks *hooks;
    void *context; /* for the hooks */
    struct error *err;

    int64_t first_step; /* set by loop_run */
};

/* Take steps until the goal or a stop. With a store, the step at which it ends is then saved. Variables that a GPU
 * updated stay there: see plan_run_resident. */
int loop_run(struct training_loop *loop);
/* For `goes_on`: whether the goal is reached, a signal came, or the time limit is up and a step has been taken. */
bool loop_should_stop(const struct training_loop *loop);

#endif
