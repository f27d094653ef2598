/* Ops that compute nothing: constants, placeholders and the group. */
#include "graph/ops/ops.h"

static int const_cpu(struct op_call *call) {
    const struct attr *value = node_attr(call->node, "value", ATTR_TENSOR);
    if (!value)
        return error_set(call->err, NULL, "the constant has no value that we can read");
    return op_forward(call, value->tensor, value->tensor->shape);
}

const struct op_def op_const = {.name = "Const", .outputs = {{"output", "dtype"}}, .cpu = const_cpu};

/* The runtime supplies the feed. */
const struct op_def op_placeholder = {.name = "Placeholder", .outputs = {{"output", "dtype"}}};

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

static int no_op_cpu(struct op_call *call) {
    (void)call;
    return 0;
}

const struct op_def op_no_op = {.name = "NoOp", .cpu = no_op_cpu};
