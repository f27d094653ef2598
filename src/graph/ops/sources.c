/* Constants and placeholders. */
#include "graph/ops/ops.h"

static int const_cpu(struct op_call *call) {
    const struct tensor *value = node_constant(call->node);
    if (!value)
        return error_set(call->err, NULL, "the constant has no value that we can read");
    return op_forward(call, value, value->shape);
}

const struct op_def op_const = {.name = "Const", .outputs = {{"output", "dtype"}}, .cpu = const_cpu};

const struct op_def op_placeholder = {.name = "Placeholder", .outputs = {{"output", "dtype"}}, .role = OP_PLACEHOLDER};

static int default_cpu(struct op_call *call) {
    return op_forward(call, call->in[0], call->in[0]->shape);
}

const struct op_def op_placeholder_with_default = {
    .name = "PlaceholderWithDefault",
    .inputs = {{"input", "dtype"}},
    .outputs = {{"output", "dtype"}},
    .forwards = true,
    .cpu = default_cpu,
};

OP_FAMILY(SOURCE_OPS) = {
    &op_const,
    &op_placeholder,
    &op_placeholder_with_default,
    NULL,
};
