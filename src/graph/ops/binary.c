/* Arithmetic on two tensors, with broadcasting. */
#include "base/memory.h"
#include "graph/builder.h"
#include "kernels/elementwise.h"
#include "tensor/walk.h"

/* Wraps round, as TensorFlow's integers do. */
static int64_t apply_to_integers(enum binary_kind kind, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    return (int64_t)(kind == BINARY_ADD ? x + y : kind == BINARY_SUBTRACT ? x - y : x * y);
}

static int broadcast(struct op_call *call, enum binary_kind kind) {
    const struct tensor *a = call->in[0], *b = call->in[1];
    struct shape shape;
    if (a->dtype != DTYPE_FLOAT32 && (!tensor_is_integer(a) || kind == BINARY_DIVIDE))
        return error_set(call->err, NULL, "%s inputs are not supported", dtype_name(a->dtype));
    if (!shape_broadcast(&a->shape, &b->shape, &shape))
        return op_mismatch(call, &a->shape, &b->shape);
    struct tensor *out = op_output(call, 0, a->dtype, shape);
    if (!out)
        return -1;
    for (struct walk w = walk_start(&shape, &a->shape, &b->shape); w.more; walk_next(&w)) {
        if (a->dtype == DTYPE_FLOAT32) {
            elementwise_binary(call->cpu, kind, w.length, (struct operand){a->f32 + w.offset[0], !w.step[0]},
                               (struct operand){b->f32 + w.offset[1], !w.step[1]}, out->f32 + w.position);
            continue;
        }
        for (size_t i = 0; i < w.length; i++)
            tensor_set_integer(out, w.position + i,
                               apply_to_integers(kind, tensor_integer_at(a, w.offset[0] + i * w.step[0]),
                                                 tensor_integer_at(b, w.offset[1] + i * w.step[1])));
    }
    return 0;
}

/* Set the gradient of input `side` from one shaped like the output, by summing over the axes that were broadcast. */
static void unbroadcast(struct gradient_call *g, int side, struct port full) {
    struct builder *b = g->builder;
    struct port shapes[2];
    for (int i = 0; i < 2; i++)
        shapes[i] = build_unary(b, &op_shape, g->x[i]);
    struct port axes = build_binary(b, &op_broadcast_gradient_args, shapes[0], shapes[1]);
    axes.output = side;
    g->dx[side] = build_binary(b, &op_reshape, build_binary(b, &op_sum, full, axes), shapes[side]);
}

#define BINARY_SIGNATURE .inputs = {{"x", "T"}, {"y", "T"}}, .outputs = {{"z", "T"}}

static int add_cpu(struct op_call *call) {
    return broadcast(call, BINARY_ADD);
}

static void add_gradient(struct gradient_call *g) {
    for (int side = 0; side < 2; side++)
        if (g->wanted[side])
            unbroadcast(g, side, g->dy);
}

const struct op_def op_add = {.name = "Add", BINARY_SIGNATURE, .cpu = add_cpu, .gradient = add_gradient};

static int subtract_cpu(struct op_call *call) {
    return broadcast(call, BINARY_SUBTRACT);
}

static void subtract_gradient(struct gradient_call *g) {
    add_gradient(g);
    if (g->wanted[1])
        g->dx[1] = build_unary(g->builder, &op_negate, g->dx[1]);
}

const struct op_def op_subtract = {.name = "Sub", BINARY_SIGNATURE, .cpu = subtract_cpu, .gradient = subtract_gradient};

static int multiply_cpu(struct op_call *call) {
    return broadcast(call, BINARY_MULTIPLY);
}

static void multiply_gradient(struct gradient_call *g) {
    for (int side = 0; side < 2; side++)
        if (g->wanted[side])
            unbroadcast(g, side, build_binary(g->builder, &op_multiply, g->dy, g->x[1 - side]));
}

const struct op_def op_multiply = {.name = "Mul", BINARY_SIGNATURE, .cpu = multiply_cpu, .gradient = multiply_gradient};

static int divide_cpu(struct op_call *call) {
    return broadcast(call, BINARY_DIVIDE);
}

static void divide_gradient(struct gradient_call *g) {
    struct builder *b = g->builder;
    struct port scaled = build_binary(b, &op_divide, g->dy, g->x[1]);
    if (g->wanted[0])
        unbroadcast(g, 0, scaled);
    if (g->wanted[1])
        unbroadcast(g, 1, build_unary(b, &op_negate, build_binary(b, &op_multiply, scaled, g->y)));
}

const struct op_def op_divide = {.name = "RealDiv", BINARY_SIGNATURE, .cpu = divide_cpu, .gradient = divide_gradient};

static int broadcast_gradient_args_cpu(struct op_call *call) {
    struct shape shapes[2], whole;
    if (tensor_to_shape(call->in[0], &shapes[0], call->err) < 0 ||
        tensor_to_shape(call->in[1], &shapes[1], call->err) < 0)
        return -1;
    if (!shape_broadcast(&shapes[0], &shapes[1], &whole))
        return op_mismatch(call, &shapes[0], &shapes[1]);
    for (size_t side = 0; side < 2; side++) {
        struct tensor *axes = op_output(call, side, call->in[0]->dtype, SHAPE_VECTOR(whole.rank));
        if (!axes)
            return -1;
        size_t count = 0;
        int missing = whole.rank - shapes[side].rank;
        for (int axis = 0; axis < whole.rank && !shape_equal(&shapes[0], &shapes[1]); axis++)
            if (axis < missing || shapes[side].dims[axis - missing] == 1)
                tensor_set_integer(axes, count++, axis);
        axes->shape = SHAPE_VECTOR(count);
    }
    return 0;
}

const struct op_def op_broadcast_gradient_args = {
    .name = "BroadcastGradientArgs",
    .inputs = {{"s0", "T"}, {"s1", "T"}},
    .outputs = {{"r0", "T"}, {"r1", "T"}},
    .cpu = broadcast_gradient_args_cpu,
};
