/* Random numbers that are a function of their seed, and equal to TensorFlow's on a CPU. */
#include "graph/ops/ops.h"
#include "kernels/philox.h"

static int fill(struct op_call *call, enum distribution distribution) {
    const struct tensor *seed = call->in[1];
    struct shape shape;
    if (tensor_to_shape(call->in[0], &shape, call->err) < 0)
        return -1;
    if (!tensor_is_integer(seed) || !shape_equal(&seed->shape, &SHAPE_VECTOR(2)))
        return error_set(call->err, NULL, "the seed must be two integers");
    if (node_integer(call->node, "dtype", ATTR_DTYPE, DTYPE_FLOAT32) != DTYPE_FLOAT32)
        return error_set(call->err, NULL, "only float32 random numbers are supported");
    struct tensor *out = op_output(call, 0, DTYPE_FLOAT32, shape);
    uint64_t words[2] = {(uint64_t)tensor_integer_at(seed, 0), (uint64_t)tensor_integer_at(seed, 1)};
    if (out)
        philox_fill(call->cpu, distribution, words, tensor_count(out), out->f32);
    return out ? 0 : -1;
}

#define RANDOM_SIGNATURE .inputs = {{"shape", "T"}, {"seed", "Tseed"}}, .outputs = {{"output", "dtype", DTYPE_FLOAT32}}

static int uniform_cpu(struct op_call *call) {
    return fill(call, DISTRIBUTION_UNIFORM);
}

const struct op_def op_random_uniform = {.name = "StatelessRandomUniform", RANDOM_SIGNATURE, .cpu = uniform_cpu};

static int normal_cpu(struct op_call *call) {
    return fill(call, DISTRIBUTION_NORMAL);
}

const struct op_def op_random_normal = {.name = "StatelessRandomNormal", RANDOM_SIGNATURE, .cpu = normal_cpu};
