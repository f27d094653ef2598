/* Folds one run of elements into another: what reductions, scatters and updates of variables have in common. */
#ifndef GAE_TENSOR_ACCUMULATE_H
#define GAE_TENSOR_ACCUMULATE_H

#include "tensor/tensor.h"

enum fold { FOLD_REPLACE, FOLD_ADD, FOLD_SUBTRACT, FOLD_MULTIPLY, FOLD_MAXIMUM, FOLD_MINIMUM };

/* Elements from `at` on, in steps of 1, or of 0 to stay on one. */
struct element_run {
    const struct tensor *tensor;
    size_t at, step;
};

/* Both tensors hold numbers, and both are real or neither is; FOLD_REPLACE takes any two of one type. Integers wrap
 * round, and NaN wins a maximum or minimum. */
void accumulate(enum fold fold, struct element_run target, struct element_run source, size_t count);
/* Fill `target` with what the fold gives for no elements of type `of`; for a maximum of reals, minus infinity. */
void accumulate_start(enum fold fold, struct tensor *target, enum dtype of);

#endif
