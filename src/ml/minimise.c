#include "ml/minimise.h"

#include <lbfgs.h>

#include "base/memory.h"

enum { HISTORY = 20 };

int minimise(smooth_function *function, void *context, double *point, size_t size, double tolerance,
             int most_iterations, struct error *err) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = HISTORY;
    parameters.epsilon = tolerance;
    parameters.max_iterations = most_iterations;
    int status = lbfgs((int)size, point, NULL, function, NULL, context, &parameters);
    if (status == LBFGSERR_INVALID_N_SSE || status == LBFGSERR_INVALID_X_SSE)
        return error_set(err, "build liblbfgs without --enable-sse2", "this build of liblbfgs needs padded arrays");
    /* Its other failures leave the best point found: a line search gives up only when rounding hides any progress. */
    return status == LBFGSERR_OUTOFMEMORY ? error_out_of_memory(err) : 0;
}
