/* Ops that rearrange or retype values without arithmetic. */
#include <inttypes.h>
#include <string.h>

#include "graph/builder.h"
#include "tensor/walk.h"

static int identity_cpu(struct op_call *call) {
    return op_forward(call, call->in[0], call->in[0]->shape);
}

static void identity_gradient(struct gradient_call *g) {
    g->dx[0] = g->dy;
}

const struct op_def op_identity = {
    .name = "Identity",
    .inputs = {{"input", "T", .takes_pattern = true}},
    .outputs = {{"output", "T"}},
    .forwards = true,
    .cpu = identity_cpu,
    .gradient = identity_gradient,
};

static int shape_cpu(struct op_call *call) {
    const struct shape *shape = &call->in[0]->shape;
    bool wide = node_integer(call->node, "out_type", ATTR_DTYPE, DTYPE_INT32) == DTYPE_INT64;
    struct tensor *out = op_output(call, 0, wide ? DTYPE_INT64 : DTYPE_INT32, SHAPE_VECTOR(shape->rank));
    for (int axis = 0; out && axis < shape->rank; axis++)
        tensor_set_integer(out, (size_t)axis, shape->dims[axis]);
    return out ? 0 : -1;
}

const struct op_def op_shape = {
    .name = "Shape",
    .inputs = {{"input", "T", .takes_pattern = true}},
    .outputs = {{"output", "out_type", DTYPE_INT32}},
    .cpu = shape_cpu,
};

static int reshape_cpu(struct op_call *call) {
    size_t count = tensor_count(call->in[0]);
    struct shape asked;
    if (tensor_to_shape(call->in[1], &asked, call->err) < 0)
        return -1;
    struct shape shape = asked;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] != SHAPE_UNKNOWN)
            continue;
        shape.dims[axis] = 1;
        if (shape_is_valid(&shape) && shape_count(&shape))
            shape.dims[axis] = (int64_t)(count / shape_count(&shape));
        break;
    }
    if (!shape_is_valid(&shape) || shape_count(&shape) != count)
        return op_mismatch(call, &call->in[0]->shape, &asked);
    return op_forward(call, call->in[0], shape);
}

static void reshape_gradient(struct gradient_call *g) {
    g->dx[0] = build_binary(g->builder, &op_reshape, g->dy, build_unary(g->builder, &op_shape, g->x[0]));
}

const struct op_def op_reshape = {
    .name = "Reshape",
    .inputs = {{"tensor", "T"}, {"shape", "Tshape"}},
    .outputs = {{"output", "T"}},
    .forwards = true,
    .cpu = reshape_cpu,
    .gradient = reshape_gradient,
};

/* Returns the axis counted from the front, or -1. */
static int insert_axis(struct op_call *call, struct shape *shape, int64_t axis, int64_t dim) {
    if (axis < -shape->rank - 1 || axis > shape->rank || shape->rank == SHAPE_MAX_RANK)
        return error_set(call->err, NULL, "cannot add axis %" PRId64 " to shape %s", axis, shape_format(shape).text);
    int at = (int)(axis < 0 ? axis + shape->rank + 1 : axis);
    memmove(shape->dims + at + 1, shape->dims + at, (size_t)(shape->rank++ - at) * sizeof *shape->dims);
    shape->dims[at] = dim;
    return at;
}

static int expand_dims_cpu(struct op_call *call) {
    struct shape shape = call->in[0]->shape;
    if (!tensor_is_integer(call->in[1]) || tensor_count(call->in[1]) != 1)
        return error_set(call->err, NULL, "the axis must be one integer");
    if (insert_axis(call, &shape, tensor_integer_at(call->in[1], 0), 1) < 0)
        return -1;
    return op_forward(call, call->in[0], shape);
}

const struct op_def op_expand_dims = {
    .name = "ExpandDims",
    .inputs = {{"input", "T"}, {"dim", "Tdim"}},
    .outputs = {{"output", "T"}},
    .forwards = true,
    .cpu = expand_dims_cpu,
    .gradient = reshape_gradient,
};

static int pack_cpu(struct op_call *call) {
    const struct tensor *first = call->in[0];
    size_t count = call->node->input_count;
    struct shape shape = first->shape;
    int axis = insert_axis(call, &shape, node_integer(call->node, "axis", ATTR_INT, 0), (int64_t)count);
    struct tensor *out = axis < 0 ? NULL : op_output(call, 0, first->dtype, shape);
    if (!out)
        return -1;
    size_t runs = 1;
    for (int outer = 0; outer < axis; outer++)
        runs *= (size_t)shape.dims[outer];
    for (size_t i = 0; i < count; i++) {
        if (!shape_equal(&call->in[i]->shape, &first->shape))
            return op_mismatch(call, &first->shape, &call->in[i]->shape);
        for (size_t run = 0; run < runs && tensor_bytes(first); run++) {
            size_t bytes = tensor_bytes(first) / runs;
            memcpy((char *)out->data + (run * count + i) * bytes, (char *)call->in[i]->data + run * bytes, bytes);
        }
    }
    return 0;
}

const struct op_def op_pack = {
    .name = "Pack",
    .inputs = {{"values", "T", .is_list = true}},
    .outputs = {{"output", "T"}},
    .cpu = pack_cpu,
};

static void repeat_element(char *target, const char *element, size_t size, size_t count) {
    memcpy(target, element, size);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(target + done * size, target, (done < count - done ? done : count - done) * size);
}

static int broadcast_to_cpu(struct op_call *call) {
    const struct tensor *x = call->in[0];
    struct shape shape, joined;
    if (tensor_to_shape(call->in[1], &shape, call->err) < 0)
        return -1;
    if (!shape_broadcast(&x->shape, &shape, &joined) || !shape_equal(&joined, &shape))
        return op_mismatch(call, &x->shape, &shape);
    struct tensor *out = op_output(call, 0, x->dtype, shape);
    if (!out)
        return -1;
    size_t size = dtype_size(x->dtype);
    for (struct walk w = walk_start(&shape, &x->shape, &shape); w.more; walk_next(&w)) {
        char *target = (char *)out->data + w.position * size;
        const char *source = (const char *)x->data + w.offset[0] * size;
        if (w.step[0])
            memcpy(target, source, w.length * size);
        else
            repeat_element(target, source, size, w.length);
    }
    return 0;
}

const struct op_def op_broadcast_to = {
    .name = "BroadcastTo",
    .inputs = {{"input", "T"}, {"shape", "Tidx"}},
    .outputs = {{"output", "T"}},
    .cpu = broadcast_to_cpu,
};

static int cast_cpu(struct op_call *call) {
    const struct tensor *x = call->in[0];
    enum dtype dtype = (enum dtype)node_integer(call->node, "DstT", ATTR_DTYPE, DTYPE_INVALID);
    struct tensor *out = op_expect_number(call, 0) < 0 ? NULL : op_output(call, 0, dtype, x->shape);
    if (!out)
        return -1;
    if (!tensor_is_real(out) && !tensor_is_integer(out))
        return error_set(call->err, NULL, "a cast to %s is not supported", dtype_name(dtype));
    for (size_t i = 0, count = tensor_count(x); i < count; i++) {
        if (tensor_is_integer(x))
            tensor_set_integer(out, i, tensor_integer_at(x, i));
        else
            tensor_set_real(out, i, tensor_real_at(x, i));
    }
    return 0;
}

const struct op_def op_cast = {.name = "Cast", .inputs = {{"x", "SrcT"}}, .outputs = {{"y", "DstT"}}, .cpu = cast_cpu};
