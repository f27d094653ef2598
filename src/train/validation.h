/* When a run measures its monitor's score, and what follows from it: the best step, and stopping early. */
#ifndef GAE_TRAIN_VALIDATION_H
#define GAE_TRAIN_VALIDATION_H

#include "train/trainer.h"

/* Set the record's score for the present step, or NaN if it is not measured there, and keep a new best step. */
int validation_run(struct trainer *trainer);
/* If the config's patience is spent, or the run has converged, make the present step the goal. The record decides, so
 * a later command stops here too, unless it gives a converged run a number of steps. */
void validation_stop_early(struct trainer *trainer);

#endif
