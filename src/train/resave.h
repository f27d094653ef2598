/* What gae-resave does: publish a run's chosen checkpoint as a directory that stands alone. */
#ifndef GAE_TRAIN_RESAVE_H
#define GAE_TRAIN_RESAVE_H

#include "base/error.h"

/* Write `target`/model.ckpt from the step with the best validation AUC, or from the last if there is no validation or
 * the config keeps the last. Files that are already right are left alone. */
int resave_run(const char *checkpoints, const char *target, struct error *err);

#endif
