#include "graph/op.h"

#include "base/memory.h"

size_t op_input_count(const struct op_def *op) {
    size_t count = 0;
    while (count < OP_MOST_INPUTS && op->inputs[count].name)
        count++;
    return count;
}

size_t op_output_count(const struct op_def *op) {
    size_t count = 0;
    while (count < OP_MOST_OUTPUTS && op->outputs[count].name)
        count++;
    return count;
}

const struct op_arg *op_input(const struct op_def *op, size_t index) {
    return &op->inputs[MIN(index, MAX(op_input_count(op), 1) - 1)];
}

struct tensor *op_output(struct op_call *call, size_t index, enum dtype dtype, struct shape shape) {
    return pool_resize(call->pool, &call->out[index], dtype, shape, call->err) < 0 ? NULL : &call->out[index];
}

int op_forward(struct op_call *call, const struct tensor *source, struct shape shape) {
    pool_reclaim(call->pool, &call->out[0]);
    call->out[0] = tensor_borrow(source);
    call->out[0].shape = shape;
    if (!shape_equal(&shape, &source->shape))
        call->out[0].pattern = NULL;
    return 0;
}

void *op_scratch(struct op_call *call, size_t count, size_t size) {
    return tensor_resize(call->scratch, DTYPE_UINT8, SHAPE_MATRIX(count, size), call->err) < 0 ? NULL
                                                                                               : call->scratch->data;
}

int op_expect_rank(struct op_call *call, size_t input, int rank) {
    if (call->in[input]->shape.rank == rank)
        return 0;
    return error_set(call->err, NULL, "input '%s' must have rank %d, but has shape %s",
                     op_input(call->node->op, input)->name, rank, shape_format(&call->in[input]->shape).text);
}

int op_expect_number(struct op_call *call, size_t input) {
    if (tensor_is_real(call->in[input]) || tensor_is_integer(call->in[input]))
        return 0;
    return error_set(call->err, NULL, "input '%s' is %s, which this op does not support",
                     op_input(call->node->op, input)->name, dtype_name(call->in[input]->dtype));
}

int op_mismatch(struct op_call *call, const struct shape *a, const struct shape *b) {
    return error_set(call->err, NULL, "shapes %s and %s do not fit together", shape_format(a).text,
                     shape_format(b).text);
}
