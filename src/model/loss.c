/* The paper's objective. Its weights come from the feeds, so that one graph serves every dataset. */
#include "model/network.h"

/* With P = the target's ones off the diagonal and Q = N^2 - P: positives weigh Q / P, and the sum is divided by 2 Q. */
static struct port reconstruction(struct network *network, struct port z, struct port nodes, struct port pairs) {
    struct builder *b = &network->builder;
    struct sparse_ports target = network->target;
    struct port ones = build_binary(b, &op_subtract, build_total(b, target.values, 1), nodes);
    struct port zeros = build_binary(b, &op_subtract, pairs, ones);
    struct port weight = build_binary(b, &op_divide, zeros, ones);
    struct port total = BUILD(b, &op_exact_loss, INPUTS(z, target.indices, target.values, target.shape, weight));
    return build_binary(b, &op_divide, total, build_scaled(b, 2, zeros));
}

/* The sum of (mean^2 + std^2 - 2 log std - 1) / 2, divided by N^2. */
static struct port divergence(struct builder *b, struct encoding encoding, struct port std, struct port pairs) {
    struct port mean_squared = build_unary(b, &op_square, encoding.mean);
    struct port terms = build_binary(b, &op_add, mean_squared, build_unary(b, &op_square, std));
    terms = build_binary(b, &op_subtract, terms, build_scaled(b, 2, encoding.log_std));
    terms = build_binary(b, &op_subtract, terms, build_float(b, 1));
    struct port total = build_total(b, terms, 2);
    return build_binary(b, &op_divide, total, build_scaled(b, 2, pairs));
}

struct port network_loss(struct network *network, struct encoding encoding) {
    struct builder *b = &network->builder;
    b->scope = "objective";
    struct port sides = BUILD(b, &op_cast, INPUTS(network->target.shape), ATTRS(ATTR_OF_DTYPE("DstT", DTYPE_FLOAT32)));
    struct port nodes = build_scaled(b, 0.5, build_total(b, sides, 1)); /* the target is square */
    struct port pairs = build_unary(b, &op_square, nodes), loss;
    if (network->config->variational) {
        struct port std = build_unary(b, &op_exp, encoding.log_std);
        struct port jitter = build_binary(b, &op_multiply, network_noise(network, encoding.mean), std);
        loss = reconstruction(network, build_binary(b, &op_add, encoding.mean, jitter), nodes, pairs);
        loss = build_binary(b, &op_add, loss, divergence(b, encoding, std, pairs));
    } else {
        loss = reconstruction(network, encoding.mean, nodes, pairs);
    }
    b->scope = NULL;
    return loss;
}
