/* The header of NumPy's .npy format. */
#ifndef GAE_TENSOR_NPY_H
#define GAE_TENSOR_NPY_H

#include "base/buffer.h"
#include "tensor/shape.h"

/* `descr` is NumPy's type code, such as "<f4". Row-major values follow the header. */
void npy_append_header(struct buffer *out, const char *descr, const struct shape *shape);

#endif
