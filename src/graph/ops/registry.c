#include "base/text.h"
#include "graph/ops/ops.h"

static const struct op_def *const OPS[] = {
    &op_add,
    &op_apply_adam,
    &op_assign,
    &op_assign_add,
    &op_broadcast_gradient_args,
    &op_broadcast_to,
    &op_cast,
    &op_const,
    &op_divide,
    &op_exact_loss,
    &op_exp,
    &op_expand_dims,
    &op_identity,
    &op_matmul,
    &op_multiply,
    &op_negate,
    &op_no_op,
    &op_pack,
    &op_placeholder,
    &op_placeholder_with_default,
    &op_random_normal,
    &op_random_uniform,
    &op_relu,
    &op_relu_grad,
    &op_reshape,
    &op_restore,
    &op_save,
    &op_shape,
    &op_sigmoid,
    &op_softplus,
    &op_sparse_matmul,
    &op_sparse_to_dense,
    &op_square,
    &op_subtract,
    &op_sum,
    &op_variable,
};

const struct op_def *op_at(size_t index) {
    return index < COUNT_OF(OPS) ? OPS[index] : NULL;
}

const struct op_def *op_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(OPS); i++)
        if (text_equal(OPS[i]->name, name))
            return OPS[i];
    return NULL;
}
