/* Ops that combine a sparse tensor with a dense one, or make a dense one of it. */
#include "base/spill.h"
#include "graph/builder.h"
#include "graph/ops/arithmetic.h"
#include "graph/ops/entries.h"
#include "graph/ops/sparse_input.h"
#include "kernels/products.h"
#include "kernels/strips.h"
#include "tensor/accumulate.h"
#include "tensor/window.h"

enum { INDICES, VALUES, SHAPE, DENSE };

static int multiply_doubles(struct op_call *call, bool transposed, const struct tensor *b) {
    struct entries a;
    if (tensor_materialise_indices(call->in[INDICES], call->err) < 0 || entries_read(call, INDICES, &a) < 0)
        return -1;
    if (a.shape.rank != 2 || a.shape.dims[!transposed] != b->shape.dims[0])
        return op_mismatch(call, &a.shape, &b->shape);
    size_t width = (size_t)b->shape.dims[1];
    if (!op_zeros(call, 0, DTYPE_FLOAT64, SHAPE_MATRIX(a.shape.dims[transposed], width)))
        return -1;
    for (size_t i = 0; i < a.picks.count; i++) {
        size_t row = (size_t)tensor_integer_at(call->in[INDICES], 2 * i + transposed);
        size_t column = (size_t)tensor_integer_at(call->in[INDICES], 2 * i + !transposed);
        for (size_t k = 0; k < width; k++)
            call->out->f64[row * width + k] += a.values->f64[i] * b->f64[column * width + k];
    }
    return 0;
}

static int multiply_dense(struct op_call *call, const struct csr *a, bool transposed) {
    const struct tensor *b = call->in[DENSE];
    if ((transposed ? a->rows : a->columns) != b->shape.dims[0] || b->shape.dims[1] > INT32_MAX)
        return op_mismatch(call, &SHAPE_MATRIX(a->rows, a->columns), &b->shape);
    struct dense_product product = {.rows = (size_t)(transposed ? a->columns : a->rows),
                                    .columns = (size_t)b->shape.dims[1],
                                    .depth = (size_t)b->shape.dims[0],
                                    .a = a->value,
                                    .b = b->f32,
                                    .a_transposed = transposed};
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(product.rows, product.columns));
    if (!out)
        return -1;
    float *scratch = op_scratch(call, dense_multiply_scratch(call->cpu, &product), sizeof *scratch);
    if (!scratch)
        return -1;
    product.out = out->f32;
    dense_multiply(call->cpu, &product, scratch);
    return 0;
}

static int multiply_tall_transposed(struct op_call *call, const struct csr *a) {
    const struct tensor *b = call->in[DENSE];
    size_t width = (size_t)b->shape.dims[1];
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(a->columns, width));
    if (!out)
        return -1;
    float *scratch = op_scratch(call, tall_transposed_scratch(call->cpu, a, width), sizeof *scratch);
    if (!scratch)
        return -1;
    tall_transposed_multiply(call->cpu, a, b->f32, width, out->f32, scratch);
    return 0;
}

/* Point `matrix` at its transpose, in scratch memory. */
static int transpose(struct op_call *call, struct tensor *matrix) {
    struct tensor original = *matrix;
    matrix->shape = SHAPE_MATRIX(original.shape.dims[1], original.shape.dims[0]);
    if (!(matrix->data = op_scratch(call, tensor_bytes(matrix), 1)))
        return -1;
    struct window target = window_of(matrix), source = {&original, .steps = {1, original.shape.dims[1]}};
    window_copy(&target, &source, 2, matrix->shape.dims);
    return 0;
}

static int sparse_matmul_cpu(struct op_call *call) {
    struct tensor b = tensor_borrow(call->in[DENSE]);
    bool transposed = node_flag(call->node, "adjoint_a");
    struct csr a;
    if (op_expect_real(call, DENSE) < 0 || op_expect_rank(call, DENSE, 2) < 0 ||
        (node_flag(call->node, "adjoint_b") && transpose(call, &b) < 0))
        return -1;
    if (b.dtype == DTYPE_FLOAT64)
        return multiply_doubles(call, transposed, &b);
    struct sparse_input input = {INDICES, VALUES, SHAPE};
    int is_fed = b.data == call->in[DENSE]->data ? sparse_input_read_fed(call, input, &a) : 0;
    if (is_fed < 0)
        return -1;
    if (is_fed && csr_is_dense(&a))
        return multiply_dense(call, &a, transposed);
    if (is_fed && transposed && a.rows == b.shape.dims[0] && sparse_is_tall(call->cpu, &a, (size_t)b.shape.dims[1]))
        return multiply_tall_transposed(call, &a);
    if (sparse_input_read(call, input, transposed, &a) < 0)
        return -1;
    if (a.columns != b.shape.dims[0])
        return op_mismatch(call, &SHAPE_MATRIX(a.rows, a.columns), &b.shape);
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, SHAPE_MATRIX(a.rows, b.shape.dims[1]));
    if (!out)
        return -1;
    size_t width = (size_t)b.shape.dims[1];
    if (a.rows == a.columns && spill_holds(b.data)) {
        struct propagation one_hop = {
            .a = &a, .x = b.f32, .width = width, .hops = 1, .carry = 1, .scale = 1, .out = out->f32};
        return propagation_run_in_strips(call->cpu, &one_hop, call->err);
    }
    if (tensor_count(out))
        sparse_multiply(call->cpu, &a, b.f32, width, out->f32);
    return 0;
}

static void sparse_matmul_gradient(struct gradient_call *g) {
    g->dx[3] = build_sparse_matmul(g->builder, (struct sparse_ports){g->x[0], g->x[1], g->x[2]},
                                   !node_integer(&g->node, "adjoint_a", ATTR_BOOL, false), g->dy);
}

const struct op_def op_sparse_matmul = {
    .name = "SparseTensorDenseMatMul",
    .inputs = {{"a_indices", "Tindices", .takes_pattern = true},
               {"a_values", "T"},
               {"a_shape", NULL, DTYPE_INT64},
               {"b", "T"}},
    .outputs = {{"product", "T"}},
    .cpu = sparse_matmul_cpu,
    .release_state = sparse_input_release,
    .gradient = sparse_matmul_gradient,
};

/* Fold each of `values` into the output at its pick. The values may be one scalar for all. */
static int fold_into_output(struct op_call *call, enum fold fold, const struct picks *picks,
                            const struct tensor *values) {
    for (size_t i = 0; i < picks->count; i++) {
        int64_t offset = picks_offset(call, picks, i);
        if (offset < 0)
            return -1;
        accumulate(fold, (struct element_run){call->out, (size_t)offset, 1},
                   (struct element_run){values, values->shape.rank ? i : 0, 1}, 1);
    }
    return 0;
}

static int sparse_to_dense_cpu(struct op_call *call) {
    enum { DENSE_SHAPE = 1, ENTRIES, DEFAULT };
    const struct tensor *values = call->in[ENTRIES];
    struct shape shape;
    struct picks picks;
    if (op_shape_input(call, DENSE_SHAPE, &shape) < 0 || op_expect_rank(call, DEFAULT, 0) < 0 ||
        picks_read(call, INDICES, &shape, call->in[INDICES]->shape.rank > 1, &picks) < 0)
        return -1;
    if (picks.depth != shape.rank || picks.shape.rank > 1 || !shape.rank)
        return op_mismatch(call, &call->in[INDICES]->shape, &shape);
    if ((values->shape.rank && op_expect_shape(call, ENTRIES, &SHAPE_VECTOR(picks.count)) < 0) ||
        !op_output(call, 0, values->dtype, shape))
        return -1;
    accumulate(FOLD_REPLACE, (struct element_run){call->out, 0, 1}, (struct element_run){call->in[DEFAULT], 0, 0},
               shape_count(&shape));
    return fold_into_output(call, FOLD_REPLACE, &picks, values);
}

const struct op_def op_sparse_to_dense = {
    .name = "SparseToDense",
    .inputs = {{"sparse_indices", "Tindices"},
               {"output_shape", "Tindices"},
               {"sparse_values", "T"},
               {"default_value", "T"}},
    .outputs = {{"dense", "T"}},
    .cpu = sparse_to_dense_cpu,
};

static int add_to_dense_cpu(struct op_call *call) {
    struct entries a;
    if (entries_read(call, INDICES, &a) < 0 || op_expect_shape(call, DENSE, &a.shape) < 0 ||
        !op_copy(call, 0, call->in[DENSE]))
        return -1;
    return fold_into_output(call, FOLD_ADD, &a.picks, a.values);
}

/* Where an entry falls in a tensor that broadcasts to the sparse one's shape. */
static size_t broadcast_position(const struct entries *a, size_t entry, const struct shape *smaller) {
    size_t position = 0, first = (entry + 1) * (size_t)a->shape.rank - (size_t)smaller->rank;
    for (int axis = 0; axis < smaller->rank; axis++)
        if (smaller->dims[axis] != 1)
            position = position * (size_t)smaller->dims[axis] +
                       (size_t)tensor_integer_at(a->picks.indices, first + (size_t)axis);
    return position;
}

/* The `detail` is the dense op to apply at each entry. */
static int with_dense_cpu(struct op_call *call) {
    const struct tensor *dense = call->in[DENSE];
    const struct op_def *arithmetic = call->op->detail;
    struct entries a;
    struct shape joined;
    if (entries_read(call, INDICES, &a) < 0)
        return -1;
    if (!shape_broadcast(&a.shape, &dense->shape, &joined) || !shape_equal(&joined, &a.shape))
        return op_mismatch(call, &a.shape, &dense->shape);
    struct tensor gathered = tensor_view(dense->dtype, a.values->shape, op_scratch(call, tensor_bytes(a.values), 1));
    if (!gathered.data)
        return -1;
    for (size_t i = 0; i < a.picks.count; i++)
        accumulate(FOLD_REPLACE, (struct element_run){&gathered, i, 1},
                   (struct element_run){dense, broadcast_position(&a, i, &dense->shape), 1}, 1);
    return binary_apply(call, arithmetic->detail, a.values, &gathered);
}

static int reduce_sum_cpu(struct op_call *call) {
    enum { AXES = 3 };
    struct entries a;
    struct shape kept, shape;
    if (entries_read(call, INDICES, &a) < 0 || reduced_shapes(call, &a.shape, AXES, &kept, &shape) < 0 ||
        !op_zeros(call, 0, a.values->dtype, shape))
        return -1;
    for (size_t i = 0; i < a.picks.count; i++)
        accumulate(FOLD_ADD, (struct element_run){call->out, broadcast_position(&a, i, &kept), 1},
                   (struct element_run){a.values, i, 1}, 1);
    return 0;
}

#define WITH_DENSE(op)                                                                                                 \
    .inputs = {{"sp_indices"}, {"sp_values", "T"}, {"sp_shape"}, {"dense", "T"}}, .outputs = {{"output", "T"}},        \
    .cpu = with_dense_cpu, .detail = &(op)

OP_FAMILY(SPARSE_OPS) = {
    &op_sparse_matmul,
    &op_sparse_to_dense,
    OP("SparseTensorDenseAdd", {{"a_indices", "Tindices"}, {"a_values", "T"}, {"a_shape", "Tindices"}, {"b", "T"}},
       {{"output", "T"}}, .cpu = add_to_dense_cpu),
    OP("SparseDenseCwiseAdd", WITH_DENSE(op_add)),
    OP("SparseDenseCwiseMul", WITH_DENSE(op_multiply)),
    OP("SparseDenseCwiseDiv", WITH_DENSE(op_divide)),
    OP("SparseReduceSum", {{"input_indices"}, {"input_values", "T"}, {"input_shape"}, {"reduction_axes"}},
       {{"output", "T"}}, .cpu = reduce_sum_cpu),
    NULL,
};
