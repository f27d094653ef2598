/* metrics.jsonl: a line for each step. */
#ifndef GAE_TRAIN_METRICS_LOG_H
#define GAE_TRAIN_METRICS_LOG_H

#include <stdint.h>

#include "base/buffer.h"

/* A zeroed log is closed. */
struct metrics_log {
    char *path;
    int fd;
    struct buffer pending;
    int64_t synced_size;
    double last_write;
};

/* Continue after `step`: later lines go, and that step's line gets `val_auc`, or loses it if that is NaN. */
int metrics_log_open(struct metrics_log *log, const char *directory, int64_t step, double val_auc, struct error *err);
/* `val_auc` is NaN where it was not measured. */
int metrics_log_add(struct metrics_log *log, int64_t step, float loss, double milliseconds, double val_auc,
                    struct error *err);
/* Call before each checkpoint, so that the log never lags behind one. */
int metrics_log_sync(struct metrics_log *log, struct error *err);
/* Drops the lines since the last sync, whose steps no checkpoint holds. A log that failed with none left is removed. */
void metrics_log_close(struct metrics_log *log, bool failed);

#endif
