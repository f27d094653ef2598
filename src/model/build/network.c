#include "model/build/network.h"

#include <math.h>

#include "base/text.h"
#include "graph/ops/fused.h"

/* Each use of randomness gets the seed pair (seed, stream * MOST_STEPS + step). */
static struct port seed_pair(struct network *network, const struct port *step) {
    struct builder *b = &network->builder;
    struct port counter = build_int64(b, ++network->random_streams * MOST_STEPS);
    if (step)
        counter = build_binary(b, &op_add, counter, *step);
    return build_binary(b, &op_pack, network->seed, counter);
}

/* A feed that may be left out, and must have a shape that fits `shape`. */
static struct port optional_feed(struct network *network, const char *name, struct tensor value, struct shape shape) {
    struct builder *b = &network->builder;
    struct port fallback = build_const(b, build_name(b, "%s" DEFAULT_SUFFIX, name), value);
    return BUILD(b, &op_placeholder_with_default, INPUTS(fallback), ATTRS(ATTR_OF_SHAPE("shape", &shape)),
                 .name = name);
}

static void enter_cover(struct network *network) {
    struct builder *b = &network->builder;
    network->features = build_sparse_placeholder(b, COVER_SCOPE FEATURES_FEED);
    network->propagation = build_sparse_placeholder(b, COVER_SCOPE PROPAGATION_FEED);
    network->target = build_sparse_placeholder(b, COVER_SCOPE TARGET_FEED);
    network->graph_starts = formula_multiply(b, network->graph_starts, formula_int32(b, 2));
}

void network_leave_cover(struct network *network) {
    network->features = network->node_features;
    network->propagation = network->node_propagation;
    network->target = network->node_target;
    network->graph_starts = network->node_graph_starts;
}

struct port network_node_rows(struct network *network, struct port z) {
    struct builder *b = &network->builder;
    if (!description_has_cover(network->description))
        return z;
    int32_t shape[] = {-1, (int32_t)description_width(network->description)};
    return build_binary(b, &op_reshape, z, build_int32_vector(b, shape, COUNT_OF(shape)));
}

static void add_feeds_of_kind(struct network *network) {
    static const int32_t NO_SIDES[OTHER_SIDE_COLUMNS];
    const struct graph_kind *kind = &network->description->kind;
    network->node_features = network->features;
    network->node_propagation = network->propagation;
    network->node_target = network->target;
    network->node_graph_starts = network->graph_starts;
    network->other_side = NO_PORT;
    if (description_has_cover(network->description))
        enter_cover(network);
    if (kind_is_oriented(kind))
        network->other_side = optional_feed(network, OTHER_SIDE_NODE,
                                            tensor_view(DTYPE_INT32, SHAPE_MATRIX(1, OTHER_SIDE_COLUMNS), NO_SIDES),
                                            SHAPE_MATRIX(SHAPE_UNKNOWN, OTHER_SIDE_COLUMNS));
}

void network_start(struct network *network) {
    struct builder *b = &network->builder;
    struct tensor zero = tensor_view(DTYPE_INT64, SHAPE_SCALAR, &(int64_t){0});
    struct tensor one_graph = tensor_view(DTYPE_INT32, SHAPE_VECTOR(1), &(int32_t){0});
    struct tensor rate = tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, &(float){(float)network->config->learning_rate});
    network->features = build_sparse_placeholder(b, FEATURES_FEED);
    network->propagation = build_sparse_placeholder(b, PROPAGATION_FEED);
    network->target = build_sparse_placeholder(b, TARGET_FEED);
    network->pairs = build_placeholder(b, PAIRS_NODE, DTYPE_INT64, SHAPE_MATRIX(SHAPE_UNKNOWN, 2));
    network->graph_starts = optional_feed(network, GRAPH_STARTS_NODE, one_graph, SHAPE_VECTOR(SHAPE_UNKNOWN));
    network->seed = optional_feed(network, SEED_NODE, zero, SHAPE_SCALAR);
    network->learning_rate = optional_feed(network, LEARNING_RATE_NODE, rate, SHAPE_SCALAR);
    struct port start = build_const(b, "global_step/initial_value", zero);
    network->step = saver_build_variable(b, "global_step", "global_step", SHAPE_SCALAR, start);
    variable_list_add(b, &network->variables, network->step, STEP_ROLE);
    network->edge_keys = NO_PORT;
    add_feeds_of_kind(network);
}

bool network_can_name_node(const struct network *network, const char *key) {
    static const char *const TAKEN_LATER[] = {EMBEDDINGS_NODE,  PAIR_SCORES_NODE, LOSS_NODE,
                                              TRAIN_NODE,       "init",           PAIR_STATISTICS_NODE,
                                              LINK_LOGITS_NODE, LINK_SCORES_NODE, NULL};
    return node_name_is_valid(key) && names_find(&network->builder.graph->names, key) < 0 &&
           !text_is_one_of(key, TAKEN_LATER);
}

static struct port initial_weights(struct network *network, const struct weight_spec *spec) {
    struct builder *b = &network->builder;
    int64_t rows = spec->shape.dims[0], columns = spec->shape.dims[1];
    struct port shape = build_int32_vector(b, (int32_t[]){(int32_t)rows, (int32_t)columns}, (size_t)spec->shape.rank);
    if (spec->initialiser == INITIAL_ZEROS)
        return build_binary(b, &op_fill, shape, build_float(b, 0));
    double limit = sqrt(6.0 / (double)(rows + columns));
    struct port unit = build_binary(b, &op_random_uniform, shape, seed_pair(network, NULL));
    struct port spread = build_scaled(b, 2 * limit, unit);
    return build_binary(b, &op_subtract, spread, build_float(b, limit));
}

static struct port tuning_feed(struct network *network, const char *name, float value, struct shape shape) {
    return optional_feed(network, name, tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, &value), shape);
}

struct tuning_ports network_tuning_feeds(struct network *network, const char *role) {
    const struct shape any_shape = {.rank = SHAPE_UNKNOWN};
    struct builder *b = &network->builder;
    struct tuning_ports feeds;
    feeds.factor = tuning_feed(network, build_name(b, RATE_FACTOR_NODE, role), 1, SHAPE_SCALAR);
    feeds.anchor = tuning_feed(network, build_name(b, ANCHOR_NODE, role), 0, any_shape);
    feeds.strength = tuning_feed(network, build_name(b, ANCHOR_STRENGTH_NODE, role), 0, any_shape);
    return feeds;
}

struct port network_add_weight(struct network *network, const struct weight_spec *spec) {
    struct builder *b = &network->builder;
    const char *usual_name = spec->usual_name;
    const char *key = network->weight_keys->count ? network->weight_keys->items[network->weight_count] : usual_name;
    const char *name = network_can_name_node(network, key) ? key : usual_name, *outer_scope = b->scope;
    network->weight_count++;
    b->scope = build_name(b, "%s/Initializer", name);
    struct port initial_value = initial_weights(network, spec);
    b->scope = outer_scope;
    struct saved_variable weight = saver_build_variable(b, name, key, spec->shape, initial_value);
    weight.trainable = !spec->is_fixed;
    if (spec->is_fixed)
        network_tuning_feeds(network, spec->role);
    return variable_list_add(b, &network->variables, weight, spec->role).read;
}

struct port network_weight(struct network *network, const char *usual_name, const char *role, int64_t rows,
                           int64_t columns, enum initialiser initialiser) {
    return network_add_weight(network,
                              &(struct weight_spec){usual_name, role, SHAPE_MATRIX(rows, columns), initialiser});
}

struct port network_step_seed(struct network *network) {
    return seed_pair(network, &network->step.read);
}

struct port network_node_shape(struct network *network) {
    struct builder *b = &network->builder;
    return formula_expand(b, formula_row(b, network->target.shape, 0), 0);
}

struct port network_node_ones(struct network *network) {
    struct port shape = network_node_shape(network);
    return build_binary(&network->builder, &op_fill, shape, build_float(&network->builder, 1));
}

struct port network_edge_keys(struct network *network) {
    if (network->edge_keys.node < 0) {
        struct port shape = network_node_shape(network);
        network->edge_keys = build_binary(&network->builder, &op_random_uniform, shape, network_step_seed(network));
    }
    return network->edge_keys;
}

struct port network_edge_share(struct network *network, double share) {
    return build_int64(&network->builder, (int64_t)(share * EDGE_HASH_RANGE));
}

struct port network_block_loss(struct network *network, struct port z, struct port chosen) {
    struct sparse_ports target = network->target;
    return BUILD(&network->builder, &op_block_loss,
                 INPUTS(z, target.indices, target.values, target.shape, chosen, network->graph_starts));
}

struct port network_term(struct network *network, const char *name, struct port value) {
    struct builder *b = &network->builder;
    struct port term = build_identity(b, build_name(b, "objective/%s", name), value);
    const char *tensor_name = build_name(b, "objective/%s:0", name);
    if (!b->failed && names_add(&network->terms, tensor_name, b->err) < 0)
        b->failed = true;
    return term;
}
