/* An encoder that keeps a node's own features apart from its neighbours', after GraphSAGE (Hamilton et al., 2017). Each
 * layer is [H W1, P(H W2)], where W1 and W2 are the two parts of one matrix and P propagates over the graph. */
#include "graph/formula.h"
#include "model/build/encoder_layers.h"

static struct port layer(struct encoder *e, struct encoder_layer weights, struct port input) {
    struct builder *b = e->builder;
    struct port own = encoder_multiply(e, weights, input), spread = propagation_apply(e, own);
    size_t number = 0;
    while (e->layers[number].weights.node != weights.weights.node)
        number++;
    size_t width = (size_t)stack_layer(e, number).columns;
    float *is_own = build_array(b, width, sizeof *is_own);
    if (!is_own)
        return NO_PORT;
    for (size_t k = 0; (double)k + 1 <= e->config->own_share * (double)width; k++)
        is_own[k] = 1;
    struct port mask = build_const(b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_VECTOR(width), is_own));
    return formula_add(b, spread, formula_multiply(b, formula_subtract(b, own, spread), mask));
}

static struct port trunk(struct encoder *e) {
    return stack_apply_hidden(e, layer);
}

static struct port head(struct encoder *e, enum encoder_head which, struct port input) {
    return layer(e, stack_head_layer(e, which), input);
}

static struct encoder_cost step_cost(const struct config *config) {
    struct encoder_cost cost = propagation_cost(config);
    cost.propagated_columns += cost.hidden_columns * (double)config->hops;
    return cost;
}

static const char *const KEYS[] = {PROPAGATION_KEYS, "own_share", NULL};

const struct encoder_def encoder_sage = {
    .choice = {.name = "sage", .keys = KEYS, .check = propagation_check},
    .summary = "GraphSAGE ",
    .scope = "sageae",
    .variational_scope = "sagevae",
    .weight_count = stack_weight_count,
    .add_weights = stack_add_weights,
    .trunk = trunk,
    .head = head,
    .cost = step_cost,
};
