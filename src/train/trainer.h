/* The inside of a training run, shared by start.c, which sets it up, and train.c, which steps it. */
#ifndef GAE_TRAIN_TRAINER_H
#define GAE_TRAIN_TRAINER_H

#include "model/feeds.h"
#include "runtime/plan.h"
#include "train/metrics_log.h"
#include "train/store.h"
#include "train/train.h"

struct trainer {
    const struct train_request *request;
    struct error *err;
    struct model model;
    struct dataset dataset;
    struct feeds feeds;
    struct session session;
    struct store store;
    struct names keys; /* numbered like the model's variables */

    struct run_record record;
    bool resumed;
    char *latest;           /* the newest checkpoint's prefix, if there is one */
    json_t *restore_report; /* until the first save */

    struct plan *step_plan, *embed_plan;
    struct metrics_log log;
    struct tensor *best; /* the variables at the best step, */
    bool best_unsaved;   /* while they are not on disk */
};

/* Read the inputs and give every variable its value: resumed, restored or initial. Writes nothing. */
int trainer_start(struct trainer *trainer);

#endif
