/* Functions of one float32 tensor, element by element. */
#include <math.h>

#include "graph/builder.h"
#include "kernels/elementwise.h"

static int combine(struct op_call *call, enum binary_kind kind, struct operand other) {
    const struct tensor *x = call->in[0];
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, x->shape);
    if (out)
        elementwise_binary(call->cpu, kind, tensor_count(x), (struct operand){x->f32, false}, other, out->f32);
    return out ? 0 : -1;
}

static int map(struct op_call *call, float (*function)(float)) {
    const struct tensor *x = call->in[0];
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, x->shape);
    if (out)
        elementwise_map(call->cpu, function, tensor_count(x), x->f32, out->f32);
    return out ? 0 : -1;
}

static void chain(struct gradient_call *g, struct port slope) {
    g->dx[0] = build_binary(g->builder, &op_multiply, g->dy, slope);
}

#define MATH_SIGNATURE .inputs = {{"x", "T", DTYPE_FLOAT32}}, .outputs = {{"y", "T"}}
#define ACTIVATION_SIGNATURE .inputs = {{"features", "T", DTYPE_FLOAT32}}, .outputs = {{"activations", "T"}}

static int negate_cpu(struct op_call *call) {
    return combine(call, BINARY_MULTIPLY, (struct operand){&(float){-1}, true});
}

static void negate_gradient(struct gradient_call *g) {
    g->dx[0] = build_unary(g->builder, &op_negate, g->dy);
}

const struct op_def op_negate = {.name = "Neg", MATH_SIGNATURE, .cpu = negate_cpu, .gradient = negate_gradient};

static int square_cpu(struct op_call *call) {
    return combine(call, BINARY_MULTIPLY, (struct operand){call->in[0]->f32, false});
}

static void square_gradient(struct gradient_call *g) {
    chain(g, build_scaled(g->builder, 2, g->x[0]));
}

const struct op_def op_square = {.name = "Square", MATH_SIGNATURE, .cpu = square_cpu, .gradient = square_gradient};

static int exp_cpu(struct op_call *call) {
    return map(call, expf);
}

static void exp_gradient(struct gradient_call *g) {
    chain(g, g->y);
}

const struct op_def op_exp = {.name = "Exp", MATH_SIGNATURE, .cpu = exp_cpu, .gradient = exp_gradient};

static int relu_cpu(struct op_call *call) {
    return combine(call, BINARY_MAXIMUM, (struct operand){&(float){0}, true});
}

static void relu_gradient(struct gradient_call *g) {
    g->dx[0] = build_binary(g->builder, &op_relu_grad, g->dy, g->y);
}

const struct op_def op_relu = {.name = "Relu", ACTIVATION_SIGNATURE, .cpu = relu_cpu, .gradient = relu_gradient};

static int relu_grad_cpu(struct op_call *call) {
    if (!shape_equal(&call->in[0]->shape, &call->in[1]->shape))
        return op_mismatch(call, &call->in[0]->shape, &call->in[1]->shape);
    return combine(call, BINARY_WHERE_POSITIVE, (struct operand){call->in[1]->f32, false});
}

const struct op_def op_relu_grad = {
    .name = "ReluGrad",
    .inputs = {{"gradients", "T", DTYPE_FLOAT32}, {"features", "T"}},
    .outputs = {{"backprops", "T"}},
    .cpu = relu_grad_cpu,
};

static float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

static int sigmoid_cpu(struct op_call *call) {
    return map(call, sigmoid);
}

static void sigmoid_gradient(struct gradient_call *g) {
    struct builder *b = g->builder;
    chain(g, build_binary(b, &op_multiply, g->y, build_binary(b, &op_subtract, build_float(b, 1), g->y)));
}

const struct op_def op_sigmoid = {.name = "Sigmoid", MATH_SIGNATURE, .cpu = sigmoid_cpu, .gradient = sigmoid_gradient};

static float softplus(float x) {
    return fmaxf(x, 0) + log1pf(expf(-fabsf(x)));
}

static int softplus_cpu(struct op_call *call) {
    return map(call, softplus);
}

static void softplus_gradient(struct gradient_call *g) {
    chain(g, build_unary(g->builder, &op_sigmoid, g->x[0]));
}

const struct op_def op_softplus = {
    .name = "Softplus",
    ACTIVATION_SIGNATURE,
    .cpu = softplus_cpu,
    .gradient = softplus_gradient,
};
