#include "model/network.h"

#include <math.h>

#include "base/text.h"

/* Each use of randomness gets the seed pair (seed, stream * MOST_STEPS + step). */
static struct port seed_pair(struct network *network, const struct port *step) {
    struct builder *b = &network->builder;
    struct port counter = build_int64(b, ++network->random_streams * MOST_STEPS);
    if (step)
        counter = build_binary(b, &op_add, counter, *step);
    return build_binary(b, &op_pack, network->seed, counter);
}

void network_start(struct network *network) {
    struct builder *b = &network->builder;
    network->features = build_sparse_placeholder(b, FEATURES_FEED);
    network->propagation = build_sparse_placeholder(b, PROPAGATION_FEED);
    network->target = build_sparse_placeholder(b, TARGET_FEED);
    struct tensor zero = tensor_view(DTYPE_INT64, SHAPE_SCALAR, &(int64_t){0});
    struct port default_seed = build_const(b, SEED_DEFAULT_NODE, zero);
    network->seed = BUILD(b, &op_placeholder_with_default, INPUTS(default_seed),
                          ATTRS(ATTR_OF_SHAPE("shape", &SHAPE_SCALAR)), .name = SEED_NODE);
    network->step_variable = network_variable(network, "global_step", "global_step", STEP_ROLE, SHAPE_SCALAR,
                                              build_const(b, "global_step/initial_value", zero));
    network->step = network->variables[network->step_variable].read;
}

size_t network_variable(struct network *network, const char *name, const char *key, const char *role,
                        struct shape shape, struct port initial_value) {
    size_t place = network->variable_count++;
    network->variables[place] = saver_build_variable(&network->builder, name, key, shape, initial_value);
    network->roles[place] = role;
    return place;
}

/* A key that came through a rename may be no node's name, or may clash with the graph's own. */
static bool can_name_node(const struct network *network, const char *key) {
    static const char *const TAKEN_LATER[] = {EMBEDDINGS_NODE, LOSS_NODE, TRAIN_NODE, "init", NULL};
    return node_name_is_valid(key) && names_find(&network->builder.graph->names, key) < 0 &&
           !text_is_one_of(key, TAKEN_LATER);
}

struct port network_weight(struct network *network, const char *usual_name, const char *role, int64_t rows,
                           int64_t columns) {
    struct builder *b = &network->builder;
    const char *key = network->weight_keys->count ? network->weight_keys->items[network->weight_count] : usual_name;
    const char *name = can_name_node(network, key) ? key : usual_name, *outer_scope = b->scope;
    network->weight_count++;
    b->scope = build_name(b, "%s/Initializer", name);
    double limit = sqrt(6.0 / (double)(rows + columns));
    struct port shape = build_int32_vector(b, (int32_t[]){(int32_t)rows, (int32_t)columns}, 2);
    struct port unit = build_binary(b, &op_random_uniform, shape, seed_pair(network, NULL));
    struct port spread = build_scaled(b, 2 * limit, unit);
    struct port initial_value = build_binary(b, &op_subtract, spread, build_float(b, limit));
    b->scope = outer_scope;
    size_t place = network_variable(network, name, key, role, SHAPE_MATRIX(rows, columns), initial_value);
    network->variables[place].trainable = true;
    return network->variables[place].read;
}

struct port network_noise(struct network *network, struct port like) {
    struct port shape = build_unary(&network->builder, &op_shape, like);
    return build_binary(&network->builder, &op_random_normal, shape, seed_pair(network, &network->step));
}
