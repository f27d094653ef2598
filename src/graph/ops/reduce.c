/* Sums over axes. */
#include <inttypes.h>
#include <string.h>

#include "graph/builder.h"
#include "tensor/walk.h"

/* The result's shape, with the reduced axes kept as 1 and as the node asks for it. */
static int reduced_shapes(struct op_call *call, struct shape *kept, struct shape *result) {
    const struct shape *shape = &call->in[0]->shape;
    const struct tensor *axes = call->in[1];
    bool reduced[SHAPE_MAX_RANK] = {0}, keep_dims = node_integer(call->node, "keep_dims", ATTR_BOOL, false);
    if (!tensor_is_integer(axes))
        return error_set(call->err, NULL, "the axes must be integers");
    for (size_t i = 0; i < tensor_count(axes); i++) {
        int64_t axis = tensor_integer_at(axes, i);
        if (axis < -shape->rank || axis >= shape->rank)
            return error_set(call->err, NULL, "shape %s has no axis %" PRId64, shape_format(shape).text, axis);
        reduced[axis < 0 ? axis + shape->rank : axis] = true;
    }
    *kept = *shape;
    *result = SHAPE_SCALAR;
    for (int axis = 0; axis < shape->rank; axis++) {
        kept->dims[axis] = reduced[axis] ? 1 : shape->dims[axis];
        if (keep_dims || !reduced[axis])
            result->dims[result->rank++] = kept->dims[axis];
    }
    return 0;
}

static double row_total(const float *x, size_t count) {
    enum { CHAINS = 4 }; /* independent sums hide the latency of an addition */
    double sums[CHAINS] = {0};
    size_t at = 0;
    for (; at + CHAINS <= count; at += CHAINS)
        for (size_t chain = 0; chain < CHAINS; chain++)
            sums[chain] += x[at + chain];
    for (; at < count; at++)
        sums[0] += x[at];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static int sum_cpu(struct op_call *call) {
    const struct tensor *x = call->in[0];
    struct shape kept, shape;
    struct tensor *out = reduced_shapes(call, &kept, &shape) < 0 ? NULL : op_output(call, 0, DTYPE_FLOAT32, shape);
    if (!out)
        return -1;
    size_t count = tensor_count(out);
    if (shape_equal(&kept, &x->shape)) {
        memcpy(out->f32, x->f32, tensor_bytes(x));
        return 0;
    }
    double *sums = op_scratch(call, count, sizeof *sums);
    if (!sums)
        return -1;
    memset(sums, 0, count * sizeof *sums);
    for (struct walk w = walk_start(&x->shape, &kept, &x->shape); w.more; walk_next(&w)) {
        if (!w.step[0])
            sums[w.offset[0]] += row_total(x->f32 + w.position, w.length);
        for (size_t i = 0; w.step[0] && i < w.length; i++)
            sums[w.offset[0] + i] += x->f32[w.position + i];
    }
    for (size_t i = 0; i < count; i++)
        out->f32[i] = (float)sums[i];
    return 0;
}

/* Needs constant axes, rising from 0, unless the node keeps its dimensions. */
static void sum_gradient(struct gradient_call *g) {
    struct builder *b = g->builder;
    struct port kept = g->dy;
    if (!node_integer(&g->node, "keep_dims", ATTR_BOOL, false)) {
        const struct attr *value = node_attr(&b->graph->nodes[g->x[1].node], "value", ATTR_TENSOR);
        int64_t previous = -1;
        for (size_t i = 0; value && i < tensor_count(value->tensor); i++) {
            int64_t axis = tensor_integer_at(value->tensor, i);
            if (axis <= previous)
                return;
            kept = build_binary(b, &op_expand_dims, kept, build_int64(b, previous = axis));
        }
        if (!value)
            return;
    }
    g->dx[0] = build_binary(b, &op_broadcast_to, kept, build_unary(b, &op_shape, g->x[0]));
}

const struct op_def op_sum = {
    .name = "Sum",
    .inputs = {{"input", "T", DTYPE_FLOAT32}, {"reduction_indices", "Tidx"}},
    .outputs = {{"output", "T"}},
    .cpu = sum_cpu,
    .gradient = sum_gradient,
};
