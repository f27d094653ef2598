/* t-SNE (van der Maaten and Hinton, 2008) for a few thousand points. Nearest neighbours attract each other exactly;
 * the repulsion between all pairs is estimated at each step from a seeded sample, which makes a step linear. */
#ifndef GAE_MODEL_TSNE_H
#define GAE_MODEL_TSNE_H

#include <stddef.h>

#include "base/error.h"

/* Move `x` and `y` from a first layout of the `count` x `width` values, whose rows must be in random order. */
int tsne_refine(const float *values, size_t count, size_t width, float *x, float *y, struct error *err);

#endif
