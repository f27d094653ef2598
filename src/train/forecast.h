/* What a run will need, worked out from the model and the data before any of it is allocated. */
#ifndef GAE_TRAIN_FORECAST_H
#define GAE_TRAIN_FORECAST_H

#include "train/trainer.h"

/* Call once the data is fed. Tells the user of a long or large run, and fails if it cannot fit the memory. */
int forecast_check(const struct trainer *trainer);

#endif
