/* TensorFlow's Adam, with its variable names. TensorFlow runs nodes concurrently, so control edges hold the updates
 * back until the loss and every gradient have read the weights, and the counters until the updates have read them. */
#include "graph/gradients.h"
#include "model/network.h"

static struct port add_slot(struct network *network, size_t weight, const char *suffix) {
    struct builder *b = &network->builder;
    const struct saved_variable *owner = &network->variables[weight];
    const struct node *node = &b->graph->nodes[owner->storage.node];
    struct shape shape = *node_attr(node, "shape", ATTR_SHAPE)->shape;
    const char *name = build_name(b, "%s/%s", node->name, suffix);
    b->scope = build_name(b, "%s/Initializer", name);
    struct port dims = build_int32_vector(b, (int32_t[]){(int32_t)shape.dims[0], (int32_t)shape.dims[1]}, 2);
    struct port zeros = build_binary(b, &op_broadcast_to, build_float(b, 0), dims);
    b->scope = "optimizer";
    size_t place = network_variable(network, name, build_name(b, "%s/%s", owner->key, suffix),
                                    build_name(b, "%s/%s", network->roles[weight], suffix), shape, zeros);
    return network->variables[place].storage;
}

static const struct saved_variable *add_power(struct network *network, const char *role, struct port beta) {
    const char *name = build_name(&network->builder, "optimizer/%s", role);
    return &network->variables[network_variable(network, name, name, role, SHAPE_SCALAR, beta)];
}

void network_minimise(struct network *network, struct port loss) {
    struct builder *b = &network->builder;
    const struct config *config = network->config;
    size_t weights[MOST_WEIGHTS], count = 0;
    struct port values[MOST_WEIGHTS] = {0}, ready[MOST_WEIGHTS + 1], updates[MOST_WEIGHTS];
    for (size_t i = 0; i < network->variable_count; i++) {
        if (network->variables[i].trainable) {
            weights[count] = i;
            values[count++] = network->variables[i].read;
        }
    }
    build_gradients(b, loss, values, count, ready);
    ready[count] = loss;

    b->scope = "optimizer";
    struct port rate = build_float(b, config->learning_rate), epsilon = build_float(b, config->epsilon);
    struct port betas[2] = {build_float(b, config->beta1)};
    betas[1] = build_float(b, config->beta2);
    const struct saved_variable *powers[2] = {add_power(network, "beta1_power", betas[0])};
    powers[1] = add_power(network, "beta2_power", betas[1]);
    for (size_t i = 0; i < count && !b->failed; i++) {
        struct port mean = add_slot(network, weights[i], "Adam");
        struct port variance = b->failed ? NO_PORT : add_slot(network, weights[i], "Adam_1");
        updates[i] = BUILD(b, &op_apply_adam,
                           INPUTS(network->variables[weights[i]].storage, mean, variance, powers[0]->read,
                                  powers[1]->read, rate, betas[0], betas[1], epsilon, ready[i]),
                           .after = ready, .after_count = count + 1);
    }

    struct port counters[3];
    for (int i = 0; i < 2; i++) {
        struct port next =
            BUILD(b, &op_multiply, INPUTS(powers[i]->read, betas[i]), .after = updates, .after_count = count);
        counters[i] = build_binary(b, &op_assign, powers[i]->storage, next);
    }
    struct port one = build_int64(b, 1);
    counters[2] = BUILD(b, &op_assign_add, INPUTS(network->variables[network->step_variable].storage, one),
                        .after = updates, .after_count = count);
    BUILD(b, &op_no_op, .name = TRAIN_NODE, .after = counters, .after_count = COUNT_OF(counters));
    b->scope = NULL;
}
