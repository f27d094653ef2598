/* The graph convolutional encoder of Kipf and Welling (2016): Z = Â relu(... Â X W1 ...) Wk, under the variable names
 * that their code gives. */
#include "model/network.h"

struct layers {
    struct network *network;
    const char *scope;
    int sparse_count, dense_count; /* each kind of layer is numbered by itself */
};

/* Â input W, where no `input` stands for the sparse features. */
static struct port convolve(struct layers *layers, const struct port *input, const char *role, int64_t rows,
                            int64_t columns) {
    struct network *network = layers->network;
    struct builder *b = &network->builder;
    b->scope = build_name(b, "%s/graphconvolution%s_%d", layers->scope, input ? "" : "sparse",
                          input ? ++layers->dense_count : ++layers->sparse_count);
    struct port weights = network_weight(network, build_name(b, "%s_vars/weights", b->scope), role, rows, columns);
    struct port projected = input ? build_matmul(b, *input, false, weights, false)
                                  : build_sparse_matmul(b, network->features, false, weights);
    return build_sparse_matmul(b, network->propagation, false, projected);
}

struct encoding network_encode(struct network *network) {
    const struct config *config = network->config;
    struct builder *b = &network->builder;
    struct layers layers = {network, config->variational ? "gcnmodelvae" : "gcnmodelae", 0, 0};
    struct port hidden;
    const struct port *input = NULL;
    int64_t width = (int64_t)network->feature_width;
    for (size_t i = 0; i < config->hidden.count; i++) {
        hidden = convolve(&layers, input, build_name(b, "layer_%zu", i + 1), width, config->hidden.items[i]);
        hidden = build_unary(b, &op_relu, hidden);
        input = &hidden;
        width = config->hidden.items[i];
    }
    struct encoding encoding = {.log_std = NO_PORT};
    encoding.mean =
        convolve(&layers, input, build_name(b, "layer_%zu", config->hidden.count + 1), width, config->latent);
    if (config->variational)
        encoding.log_std = convolve(&layers, input, "log_std", width, config->latent);
    b->scope = NULL;
    return encoding;
}
