#include <limits.h>

#include "base/memory.h"
#include "graph/builder.h"
#include "kernels/products.h"

static int matmul_cpu(struct op_call *call) {
    if (op_expect_rank(call, 0, 2) < 0 || op_expect_rank(call, 1, 2) < 0)
        return -1;
    const struct shape *a = &call->in[0]->shape, *b = &call->in[1]->shape;
    bool a_transposed = node_integer(call->node, "transpose_a", ATTR_BOOL, false);
    bool b_transposed = node_integer(call->node, "transpose_b", ATTR_BOOL, false);
    struct dense_product product = {
        .rows = (size_t)a->dims[a_transposed],
        .depth = (size_t)a->dims[!a_transposed],
        .columns = (size_t)b->dims[!b_transposed],
        .a = call->in[0]->f32,
        .b = call->in[1]->f32,
        .a_transposed = a_transposed,
        .b_transposed = b_transposed,
    };
    if ((size_t)b->dims[b_transposed] != product.depth)
        return op_mismatch(call, a, b);
    if (MAX(MAX(product.rows, product.columns), product.depth) > INT_MAX)
        return error_set(call->err, NULL, "a matrix may have at most %d rows or columns", INT_MAX);
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(product.rows, product.columns));
    float *scratch = out ? op_scratch(call, dense_multiply_scratch(call->cpu, &product), sizeof *scratch) : NULL;
    if (!scratch)
        return -1;
    product.out = out->f32;
    dense_multiply(call->cpu, &product, scratch);
    return 0;
}

static void matmul_gradient(struct gradient_call *g) {
    bool a_transposed = node_integer(&g->node, "transpose_a", ATTR_BOOL, false);
    bool b_transposed = node_integer(&g->node, "transpose_b", ATTR_BOOL, false);
    if (g->wanted[0])
        g->dx[0] = a_transposed ? build_matmul(g->builder, g->x[1], b_transposed, g->dy, true)
                                : build_matmul(g->builder, g->dy, false, g->x[1], !b_transposed);
    if (g->wanted[1])
        g->dx[1] = b_transposed ? build_matmul(g->builder, g->dy, true, g->x[0], a_transposed)
                                : build_matmul(g->builder, g->x[0], !a_transposed, g->dy, false);
}

const struct op_def op_matmul = {
    .name = "MatMul",
    .inputs = {{"a", "T", DTYPE_FLOAT32}, {"b", "T"}},
    .outputs = {{"product", "T"}},
    .cpu = matmul_cpu,
    .gradient = matmul_gradient,
};
