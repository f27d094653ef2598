/* metrics.jsonl: a line for each step. Sync the journal before each checkpoint, so that it never lags behind one. */
#ifndef GAE_TRAIN_METRICS_LOG_H
#define GAE_TRAIN_METRICS_LOG_H

#include "base/journal.h"

/* Continue after `step`: later lines go, and that step's line gets `val_auc`, or loses it if that is NaN. */
int metrics_log_open(struct journal *log, const char *directory, int64_t step, double val_auc, struct error *err);
/* `val_auc` is NaN where it was not measured. */
int metrics_log_add(struct journal *log, int64_t step, float loss, double milliseconds, double val_auc,
                    struct error *err);

#endif
