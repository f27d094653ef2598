/* The minimum of a smooth function, by liblbfgs. */
#ifndef GAE_ML_MINIMISE_H
#define GAE_ML_MINIMISE_H

#include <stddef.h>

#include "base/error.h"

/* Returns the value at `point`, and sets `gradient`. `step` is the line search's, and may be ignored. */
typedef double smooth_function(void *context, const double *point, double *gradient, int size, double step);

/* Move `point` to the best that the search finds. It ends when the gradient is shorter than `tolerance` times the
 * point's length, or times 1 if that is more. The function's last call need not have been at the result. */
int minimise(smooth_function *function, void *context, double *point, size_t size, double tolerance,
             int most_iterations, struct error *err);

#endif
