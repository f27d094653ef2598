/* What gae-train does: start, restore or resume a run, and execute its graph up to a step. */
#ifndef GAE_TRAIN_TRAIN_H
#define GAE_TRAIN_TRAIN_H

#include <stdio.h>

#include "model/fine_tuning.h"
#include "runtime/device.h"
#include "store/store.h"
#include "train/restore.h"

struct train_request {
    const char *meta, *data, *directory;
    int64_t steps;       /* -1 for the config's */
    int64_t seed;        /* -1 for the run's own, or 0 in a new run */
    int64_t batch_nodes; /* -1 to choose, and 0 for the whole graph */
    struct device_options device;
    struct restore_options restore;
    struct tuning_options tuning;
    struct save_policy saving;
    int64_t summary_every_steps; /* of histograms and pictures; 0 for schedules that thin out */
    bool ignore_memory, no_summaries;
    bool only_check; /* read the inputs, and fail if the directory holds another run; the outcome has the goal */
    FILE *progress;  /* may be NULL */
};

struct train_outcome {
    int64_t step, goal;
    bool stopped; /* by a signal or the time limit, before the goal */
    enum early_stop { NOT_EARLY, EARLY_BY_PATIENCE, EARLY_BY_CONVERGENCE } early_stop; /* `goal` is then `step` */
    int64_t best_step;
    const char *score_title;
    char *prefix; /* of the newest checkpoint; the caller frees it */
};

/* Under MPI every rank calls this, after ranks_join. Only rank 0 writes, and only its outcome is filled. */
int train_run(const struct train_request *request, struct train_outcome *outcome, struct error *err);

#endif
