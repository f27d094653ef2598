/* A run's directory of checkpoints, model.ckpt-STEP. It keeps the newest, the best, and the last few at which the run
 * reached its goal; one saved for a stop or by the clock goes once a later one exists, so stops leave no trace. */
#ifndef GAE_TRAIN_STORE_H
#define GAE_TRAIN_STORE_H

#include "model/model.h"
#include "model/source.h"

/* The caller frees it. */
char *store_prefix(const char *directory, int64_t step, struct error *err);
/* Open the newest checkpoint of a run. Returns 1, 0 if the directory has no checkpoint, or -1, also if it is not ours.
 */
int store_open_latest(const char *directory, struct source *latest, struct error *err);
/* Write the checkpoint of `record->step`. `values` is indexed by node, like a session's variables. */
int store_write(const char *directory, struct model *model, const struct tensor *values,
                const struct run_record *record, struct error *err);
/* Name `record->step` the latest in the state file, and then delete the checkpoints that are no longer kept. */
int store_commit(const char *directory, const struct run_record *record, struct error *err);

#endif
