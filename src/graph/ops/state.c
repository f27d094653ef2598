/* Variables and the ops that change them. */
#include <math.h>

#include "graph/ops/ops.h"
#include "kernels/elementwise.h"

/* The runtime supplies the storage. */
const struct op_def op_variable = {.name = "VariableV2", .outputs = {{"ref", "dtype"}}, .is_stateful = true};

static int expect_initialised(struct op_call *call, size_t input, const struct tensor *like) {
    const struct tensor *variable = call->in[input];
    if (variable->dtype == DTYPE_INVALID)
        return error_set(call->err, "restore it or run its initializer first", "variable '%s' is not initialised",
                         op_input(call->node->op, input)->name);
    if (variable->dtype != like->dtype)
        return error_set(call->err, NULL, "a %s variable cannot take %s values", dtype_name(variable->dtype),
                         dtype_name(like->dtype));
    return shape_equal(&variable->shape, &like->shape) ? 0 : op_mismatch(call, &variable->shape, &like->shape);
}

static int assign_cpu(struct op_call *call) {
    struct tensor *variable = call->in[0];
    /* An initialised variable keeps its memory, because views of it may be alive. */
    if (op_expect_number(call, 1) < 0 || (variable->dtype && expect_initialised(call, 0, call->in[1]) < 0) ||
        tensor_copy(variable, call->in[1], call->err) < 0)
        return -1;
    return op_forward(call, variable, variable->shape);
}

const struct op_def op_assign = {
    .name = "Assign",
    .inputs = {{"ref", "T", .is_variable = true}, {"value", "T"}},
    .outputs = {{"output_ref", "T"}},
    .is_stateful = true,
    .forwards = true,
    .cpu = assign_cpu,
};

static int assign_add_cpu(struct op_call *call) {
    struct tensor *variable = call->in[0];
    const struct tensor *change = call->in[1];
    if (op_expect_number(call, 1) < 0 || expect_initialised(call, 0, change) < 0)
        return -1;
    for (size_t i = 0; i < tensor_count(variable); i++) {
        if (tensor_is_integer(variable))
            tensor_set_integer(
                variable, i,
                (int64_t)((uint64_t)tensor_integer_at(variable, i) + (uint64_t)tensor_integer_at(change, i)));
        else
            tensor_set_real(variable, i, tensor_real_at(variable, i) + tensor_real_at(change, i));
    }
    return op_forward(call, variable, variable->shape);
}

const struct op_def op_assign_add = {
    .name = "AssignAdd",
    .inputs = {{"ref", "T", .is_variable = true}, {"value", "T"}},
    .outputs = {{"output_ref", "T"}},
    .is_stateful = true,
    .forwards = true,
    .cpu = assign_add_cpu,
};

static int apply_adam_cpu(struct op_call *call) {
    enum { WEIGHTS, MEAN, VARIANCE, BETA1_POWER, BETA2_POWER, RATE, BETA1, BETA2, EPSILON, GRADIENT };
    struct tensor **in = call->in;
    for (size_t i = WEIGHTS; i < GRADIENT; i++)
        if ((i <= VARIANCE ? expect_initialised(call, i, in[GRADIENT]) : op_expect_rank(call, i, 0)) < 0)
            return -1;
    if (node_integer(call->node, "use_nesterov", ATTR_BOOL, false))
        return error_set(call->err, NULL, "Nesterov momentum is not supported");
    struct adam_step step = {
        .rate = in[RATE]->f32[0] * sqrtf(1 - in[BETA2_POWER]->f32[0]) / (1 - in[BETA1_POWER]->f32[0]),
        .beta1 = in[BETA1]->f32[0],
        .beta2 = in[BETA2]->f32[0],
        .epsilon = in[EPSILON]->f32[0],
        .gradient = in[GRADIENT]->f32,
        .weights = in[WEIGHTS]->f32,
        .mean = in[MEAN]->f32,
        .variance = in[VARIANCE]->f32,
    };
    elementwise_adam(call->cpu, &step, tensor_count(in[WEIGHTS]));
    return op_forward(call, in[WEIGHTS], in[WEIGHTS]->shape);
}

const struct op_def op_apply_adam = {
    .name = "ApplyAdam",
    .inputs = {{"var", "T", .is_variable = true},
               {"m", "T", .is_variable = true},
               {"v", "T", .is_variable = true},
               {"beta1_power", "T"},
               {"beta2_power", "T"},
               {"lr", "T"},
               {"beta1", "T"},
               {"beta2", "T"},
               {"epsilon", "T"},
               {"grad", "T", DTYPE_FLOAT32}},
    .outputs = {{"out", "T"}},
    .is_stateful = true,
    .forwards = true,
    .cpu = apply_adam_cpu,
};

/* These two are for TensorFlow's Saver. They have no kernels here, so that no graph can touch a file. */
const struct op_def op_save = {
    .name = "SaveV2",
    .inputs = {{"prefix"}, {"tensor_names"}, {"shape_and_slices"}, {"tensors", .is_list = true}},
    .is_stateful = true,
};

const struct op_def op_restore = {
    .name = "RestoreV2",
    .inputs = {{"prefix"}, {"tensor_names"}, {"shape_and_slices"}},
    .outputs = {{"tensors", "dtypes", .is_list = true}},
    .is_stateful = true,
};
