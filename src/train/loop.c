#include "train/loop.h"

#include <math.h>

#include "base/clock.h"
#include "base/progress.h"
#include "sys/stop.h"

/* Feeding again would make the plan repeat all that it has computed from the feeds alone. */
static int keep_feeds(void *context, int64_t step, struct session *session, struct error *err) {
    (void)context, (void)step, (void)session, (void)err;
    return 0;
}

const struct batch_source WHOLE_GRAPH = {.feed = keep_feeds};

bool loop_should_stop(const struct training_loop *loop) {
    return *loop->step >= *loop->goal || stop_requested() || (*loop->step > loop->first_step && stop_time_is_up());
}

static bool goes_on(const struct training_loop *loop) {
    return loop->hooks->goes_on ? loop->hooks->goes_on(loop) : *loop->step < *loop->goal;
}

static int take_step(struct training_loop *loop, struct step_result *result) {
    const struct batch_source *batches = &loop->batches;
    double started = clock_seconds();
    if (batches->feed(batches->context, *loop->step, loop->session, loop->err) < 0)
        return -1;
    if (plan_run_resident(loop->plan, loop->err) < 0) {
        if (loop->hooks->explain_failure)
            loop->hooks->explain_failure(loop);
        return -1;
    }
    if (batches->finish && batches->finish(batches->context, loop->session, loop->err) < 0)
        return -1;
    *result = (struct step_result){.seconds = clock_seconds() - started, .score = NAN};
    ++*loop->step;
    loop->is_saved = false;
    return loop->hooks->after_step ? loop->hooks->after_step(loop, result) : 0;
}

/* The goal is left to save_last_step. */
static int save_if_due(struct training_loop *loop) {
    enum save_kind kind;
    if (!loop->store || *loop->step >= *loop->goal || !store_is_due(loop->store, *loop->step, &kind))
        return 0;
    loop->is_saved = true;
    return loop->hooks->save(loop, kind);
}

static int take_steps(struct training_loop *loop, struct progress *progress) {
    double latest_score = NAN;
    while (goes_on(loop)) {
        struct step_result result;
        if (take_step(loop, &result) < 0)
            return -1;
        if (!isnan(result.score))
            latest_score = result.score;
        if (result.has_loss)
            progress_update(progress, *loop->step, result.loss, latest_score);
        if (save_if_due(loop) < 0)
            return -1;
    }
    return 0;
}

static int save_last_step(const struct training_loop *loop) {
    if (!loop->store)
        return 0;
    if (*loop->step == *loop->goal)
        return loop->hooks->save(loop, SAVE_LASTING);
    return loop->is_saved ? 0 : loop->hooks->save(loop, SAVE_PASSING);
}

int loop_run(struct training_loop *loop) {
    struct progress progress = progress_start(loop->progress, *loop->step, *loop->goal);
    progress.score_label = loop->score_label;
    loop->first_step = *loop->step;
    int rc = take_steps(loop, &progress);
    progress_finish(&progress);
    if (rc < 0)
        return -1;
    return save_last_step(loop);
}
