/* The state of a run of gae-train, which the files of this folder share. Under MPI every rank has one and takes the
 * same steps, but only rank 0 validates, logs and saves. On batches, only rank 0 has the dataset. */
#ifndef GAE_TRAIN_TRAINER_H
#define GAE_TRAIN_TRAINER_H

#include "model/feeds.h"
#include "runtime/plan.h"
#include "runtime/variable_copies.h"
#include "store/store.h"
#include "tfio/events.h"
#include "train/batches/steps.h"
#include "train/metrics_log.h"
#include "train/monitor.h"
#include "train/pair_overlap.h"
#include "train/pair_training.h"
#include "train/train.h"

/* Must not move. With `request` and `err` set, and the rest zeroed, it is safe to release. */
struct trainer {
    const struct train_request *request;
    struct error *err;
    struct model model;
    struct dataset dataset;
    struct feeds feeds;
    struct tuning_feeds tuning;
    struct session session;
    struct batch_steps batches;
    struct pair_training pair;
    struct pair_overlap overlap;
    struct store store;
    struct names keys; /* numbered like the model's variables */

    struct run_record record;
    int64_t goal;
    const struct monitor *monitor;
    double side_score; /* measured together with the record's score */
    bool resumed;
    enum early_stop early_stop;
    bool anchors_are_stored;
    char *latest;           /* the newest checkpoint's prefix, if there is one */
    struct carry carry;     /* of a restore; only rank 0 has it */
    json_t *restore_report; /* for restore.json, which the first save writes */

    struct plan *step_plan, *embed_plan;
    struct names loss_names; /* of the step plan's fetches: the loss, then its terms */
    int64_t embedded_step;   /* the step whose embeddings the embed plan holds */
    struct metrics_log metrics;
    struct events events;
    struct variable_copies best; /* the variables at the best step */
    double *best_logits;         /* what the join of that step is fitted to, once it is saved */
    bool best_unsaved;           /* `best` has no checkpoint yet */
};

/* The session in which the steps are taken. */
static inline struct session *trainer_step_session(struct trainer *trainer) {
    return trainer->record.batching.parts ? &trainer->batches.session : &trainer->session;
}

/* Some of the config's steps, as steps of this run. */
int64_t trainer_paced(const struct trainer *trainer, int64_t steps);
void trainer_set_goal(struct trainer *trainer);
/* The embeddings at the present step, valid until the next. They may not be finite. */
const struct tensor *trainer_embed(struct trainer *trainer);
/* The same, but it is an error if they are not. */
const struct tensor *trainer_embed_finite(struct trainer *trainer);
/* Report that training has diverged at the present step: `what`, such as "loss is", not finite. Both return -1. */
int trainer_diverged(const struct trainer *trainer, const char *what);
int trainer_embeddings_diverged(const struct trainer *trainer);
void trainer_release(struct trainer *trainer, bool failed);

#endif
