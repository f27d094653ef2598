/* A strided view of a tensor's elements. Slices, transposes, tiles and joins are all copies between two of them. */
#ifndef GAE_TENSOR_WINDOW_H
#define GAE_TENSOR_WINDOW_H

#include "tensor/tensor.h"

enum { WINDOW_MAX_RANK = 2 * SHAPE_MAX_RANK };

/* `offset` and `steps` count elements; a step may be 0 or negative. */
struct window {
    const struct tensor *tensor;
    int64_t offset, steps[WINDOW_MAX_RANK];
};

/* The whole tensor. */
struct window window_of(const struct tensor *tensor);
/* Copy a block of those `dims`, which the caller has checked to lie within both tensors. */
void window_copy(const struct window *target, const struct window *source, int rank, const int64_t *dims);

#endif
