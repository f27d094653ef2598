#include "model/build/encoder_layers.h"

#include <assert.h>

#include "graph/ops/fused.h"

void encoder_add_layer(struct encoder *e, const struct layer_spec *spec) {
    struct builder *b = e->builder;
    const char *scope = spec->scope ? spec->scope : build_name(b, "%s/%s", e->scope, spec->role);
    const char *name = spec->weights_name ? spec->weights_name : build_name(b, "%s/weights", scope);
    struct port weights = network_weight(e->network, name, spec->role, spec->rows, spec->columns, INITIAL_GLOROT);
    assert(e->layer_count < encoder_of(e->config)->weight_count(e->config));
    e->layers[e->layer_count++] = (struct encoder_layer){scope, weights};
}

void encoder_enter(struct encoder *e, const char *scope) {
    e->builder->scope = e->training ? build_name(e->builder, "training/%s", scope) : scope;
}

struct port encoder_multiply(struct encoder *e, struct encoder_layer layer, struct port input) {
    encoder_enter(e, layer.scope);
    if (input.node == ENCODER_FEATURES.node)
        return build_sparse_matmul(e->builder, e->features, false, layer.weights);
    return build_matmul(e->builder, input, false, layer.weights, false);
}

struct port encoder_dropout(struct encoder *e, struct port x, double rate) {
    if (!e->training || rate == 0)
        return x;
    struct port share = build_float(e->builder, rate), seed = network_step_seed(e->network);
    return BUILD(e->builder, &op_dropout, INPUTS(x, share, seed));
}

struct port encoder_scale_rows(struct encoder *e, struct port x, double length, struct port last_column) {
    struct builder *b = e->builder;
    if (last_column.node < 0)
        last_column = build_const(b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(0, 0), &(float){0}));
    struct port wanted = build_float(b, length);
    return BUILD(b, &op_unit_rows, INPUTS(x, wanted, last_column));
}

static size_t head_count(const struct config *config) {
    return config->variational ? 2 : 1;
}

size_t stack_weight_count(const struct config *config) {
    return config->hidden.count + head_count(config);
}

struct layer_spec stack_layer(const struct encoder *e, size_t number) {
    const struct widths *hidden = &e->config->hidden;
    bool is_log_std = number > hidden->count;
    size_t depth = is_log_std ? hidden->count : number; /* the hidden layers before this one */
    return (struct layer_spec){
        .role = is_log_std ? LOG_STD_ROLE : build_name(e->builder, "layer_%zu", number + 1),
        .rows = depth ? hidden->items[depth - 1] : (int64_t)e->network->feature_width,
        .columns = depth < hidden->count ? hidden->items[depth] : e->config->latent,
        .takes_features = depth == 0,
    };
}

void stack_add_weights(struct encoder *e) {
    for (size_t i = 0; i < stack_weight_count(e->config); i++) {
        struct layer_spec spec = stack_layer(e, i);
        encoder_add_layer(e, &spec);
    }
}

struct port stack_apply_hidden(struct encoder *e, layer_function *apply) {
    struct port x = ENCODER_FEATURES;
    for (size_t i = 0; i < e->config->hidden.count; i++) {
        x = build_unary(e->builder, &op_relu, apply(e, e->layers[i], x));
        x = encoder_dropout(e, x, e->config->hidden_dropout);
    }
    return x;
}

struct port stack_dense_trunk(struct encoder *e) {
    return stack_apply_hidden(e, encoder_multiply);
}

struct encoder_layer stack_head_layer(const struct encoder *e, enum encoder_head head) {
    return e->layers[e->config->hidden.count + (head == HEAD_LOG_STD)];
}

struct encoder_cost stack_cost(const struct config *config) {
    const struct widths *hidden = &config->hidden;
    int64_t projected = hidden->count ? hidden->items[0] : (int64_t)head_count(config) * config->latent;
    struct encoder_cost cost = {.projected_columns = (double)projected};
    for (size_t i = 0; i < hidden->count; i++)
        cost.hidden_columns += (double)hidden->items[i];
    return cost;
}

/* Starting from T = x, each hop is T = keep x + carry Â T. The result is scale T. */
static struct port take_hops(struct encoder *e, struct port x, int64_t hops, double keep, double carry, double scale) {
    struct builder *b = e->builder;
    struct sparse_ports a = e->adjacency;
    if (!hops)
        return x;
    struct port keep_port = build_float(b, keep), carry_port = build_float(b, carry);
    struct port scale_port = build_float(b, scale);
    return BUILD(b, op_propagate((int)hops),
                 INPUTS(a.indices, a.values, a.shape, x, keep_port, carry_port, scale_port));
}

struct port propagation_apply(struct encoder *e, struct port x) {
    const struct config *config = e->config;
    int64_t averaged_hops = config->mean_of_last - 1;
    x = take_hops(e, x, config->hops - averaged_hops, config->teleport, 1 - config->teleport, 1);
    return take_hops(e, x, averaged_hops, 1, 1, 1 / (double)config->mean_of_last);
}

int propagation_check(const struct config *config, struct error *err) {
    if (config->mean_of_last > config->hops + 1)
        return error_set(err, "lower mean_of_last, or raise hops",
                         "mean_of_last is more than hops + 1, the number of states that there are");
    if (config->mean_of_last > 1 && config->teleport > 0)
        return error_set(err, "set only one of them", "mean_of_last and teleport are two ways to mix the hops");
    return 0;
}

struct encoder_cost propagation_cost(const struct config *config) {
    struct encoder_cost cost = stack_cost(config);
    cost.propagated_columns = (double)head_count(config) * (double)config->latent * (double)config->hops;
    return cost;
}
