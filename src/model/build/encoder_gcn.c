/* The graph convolutional network of Kipf and Welling (2016): Z = Â relu(... relu(Â X W1) ...) Wk. */
#include "model/build/encoder_layers.h"

/* The names are those that the paper's code gives, which numbers sparse and dense layers separately. */
static void add_weights(struct encoder *e) {
    size_t sparse_count = 0, dense_count = 0;
    for (size_t i = 0; i < stack_weight_count(e->config); i++) {
        struct layer_spec spec = stack_layer(e, i);
        if (spec.takes_features)
            spec.scope = build_name(e->builder, "%s/graphconvolutionsparse_%zu", e->scope, ++sparse_count);
        else
            spec.scope = build_name(e->builder, "%s/graphconvolution_%zu", e->scope, ++dense_count);
        spec.weights_name = build_name(e->builder, "%s_vars/weights", spec.scope);
        encoder_add_layer(e, &spec);
    }
}

/* Â input W. */
static struct port convolve(struct encoder *e, struct encoder_layer layer, struct port input) {
    return build_sparse_matmul(e->builder, e->adjacency, false, encoder_multiply(e, layer, input));
}

static struct port trunk(struct encoder *e) {
    return stack_apply_hidden(e, convolve);
}

static struct port head(struct encoder *e, enum encoder_head which, struct port input) {
    return convolve(e, stack_head_layer(e, which), input);
}

static struct encoder_cost step_cost(const struct config *config) {
    struct encoder_cost cost = stack_cost(config);
    cost.propagated_columns = cost.hidden_columns + (config->variational ? 2 : 1) * (double)config->latent;
    return cost;
}

const struct encoder_def encoder_gcn = {
    .choice = {.name = "gcn"},
    .default_hidden = {.count = 1, .items = (const int64_t[]){32}},
    .summary = "",
    .scope = "gcnmodelae",
    .variational_scope = "gcnmodelvae",
    .takes_any_adjacency = true,
    .weight_count = stack_weight_count,
    .add_weights = add_weights,
    .trunk = trunk,
    .head = head,
    .cost = step_cost,
};
