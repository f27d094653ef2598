/* Standard ops on sparse matrices. */
#include "graph/builder.h"
#include "graph/ops/sparse_input.h"
#include "kernels/products.h"

static int sparse_matmul_cpu(struct op_call *call) {
    const struct tensor *b = call->in[3];
    struct csr a;
    if (node_integer(call->node, "adjoint_b", ATTR_BOOL, false))
        return error_set(call->err, NULL, "a transposed dense operand is not supported");
    if (op_expect_rank(call, 3, 2) < 0 ||
        sparse_input_read(call, (struct sparse_input){0, 1, 2}, node_integer(call->node, "adjoint_a", ATTR_BOOL, false),
                          &a) < 0)
        return -1;
    if (a.columns != b->shape.dims[0])
        return op_mismatch(call, &SHAPE_MATRIX(a.rows, a.columns), &b->shape);
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(a.rows, b->shape.dims[1]));
    if (out)
        sparse_multiply(call->cpu, &a, b->f32, (size_t)b->shape.dims[1], out->f32);
    return out ? 0 : -1;
}

static void sparse_matmul_gradient(struct gradient_call *g) {
    g->dx[3] = build_sparse_matmul(g->builder, (struct sparse_ports){g->x[0], g->x[1], g->x[2]},
                                   !node_integer(&g->node, "adjoint_a", ATTR_BOOL, false), g->dy);
}

const struct op_def op_sparse_matmul = {
    .name = "SparseTensorDenseMatMul",
    .inputs = {{"a_indices", "Tindices", .takes_pattern = true},
               {"a_values", "T", DTYPE_FLOAT32},
               {"a_shape", NULL, DTYPE_INT64},
               {"b", "T"}},
    .outputs = {{"product", "T"}},
    .cpu = sparse_matmul_cpu,
    .release_state = sparse_input_release,
    .gradient = sparse_matmul_gradient,
};

static int sparse_to_dense_cpu(struct op_call *call) {
    struct csr a;
    if (op_expect_rank(call, 3, 0) < 0 ||
        sparse_input_read(call, (struct sparse_input){.indices = 0, .shape = 1, .values = 2}, false, &a) < 0)
        return -1;
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(a.rows, a.columns));
    for (int32_t row = 0; out && row < a.rows; row++) {
        float *cells = out->f32 + (size_t)row * (size_t)a.columns;
        for (int32_t column = 0; column < a.columns; column++)
            cells[column] = call->in[3]->f32[0];
        for (int64_t at = a.row_start[row]; at < a.row_start[row + 1]; at++)
            cells[a.column[at]] = a.value[at];
    }
    return out ? 0 : -1;
}

const struct op_def op_sparse_to_dense = {
    .name = "SparseToDense",
    .inputs = {{"sparse_indices", "Tindices", .takes_pattern = true},
               {"output_shape", "Tindices"},
               {"sparse_values", "T", DTYPE_FLOAT32},
               {"default_value", "T"}},
    .outputs = {{"dense", "T"}},
    .cpu = sparse_to_dense_cpu,
    .release_state = sparse_input_release,
};
