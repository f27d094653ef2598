/* Every op, by the file that defines it. A new one also goes into registry.c. */
#ifndef GAE_GRAPH_OPS_OPS_H
#define GAE_GRAPH_OPS_OPS_H

#include "graph/op.h"

/* sources.c */
extern const struct op_def op_const, op_placeholder, op_placeholder_with_default, op_no_op;
/* state.c */
extern const struct op_def op_variable, op_assign, op_assign_add, op_apply_adam, op_save, op_restore;
/* layout.c */
extern const struct op_def op_identity, op_shape, op_reshape, op_expand_dims, op_pack, op_broadcast_to, op_cast;
/* binary.c */
extern const struct op_def op_add, op_subtract, op_multiply, op_divide, op_broadcast_gradient_args;
/* unary.c */
extern const struct op_def op_negate, op_square, op_exp, op_relu, op_relu_grad, op_sigmoid, op_softplus;
/* reduce.c */
extern const struct op_def op_sum;
/* matmul.c */
extern const struct op_def op_matmul;
/* sparse.c */
extern const struct op_def op_sparse_matmul, op_sparse_to_dense;
/* random.c */
extern const struct op_def op_random_uniform, op_random_normal;
/* exact_loss.c */
extern const struct op_def op_exact_loss;

#endif
