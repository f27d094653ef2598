/* The encoder that a config spells out operation by operation (model/operations.h). A model that TensorFlow trained
 * gets this one unless it is the paper's. */
#include <inttypes.h>

#include "graph/formula.h"
#include "model/build/encoder_layers.h"

static size_t weight_count(const struct config *config) {
    return operations_weight_count(&config->operations);
}

static struct shape weight_shape(const struct encoder *e, const struct operation *o) {
    if (operation_takes_features(o->kind))
        return SHAPE_MATRIX(e->network->feature_width, o->columns);
    if (o->number_count == 2)
        return SHAPE_MATRIX(o->rows, o->columns);
    return o->number_count ? SHAPE_VECTOR(o->columns) : SHAPE_SCALAR;
}

static void add_weights(struct encoder *e) {
    const struct operations *list = &e->config->operations;
    size_t inputs = 0;
    for (const struct operation *o = list->items; o < list->items + list->count; o++) {
        if (!operation_has_variable(o->kind))
            continue;
        size_t number = e->layer_count + 1;
        struct weight_spec spec = {.usual_name = build_name(e->builder, "%s/weight_%zu", e->scope, number),
                                   .role = build_name(e->builder, "weight_%zu", number),
                                   .shape = weight_shape(e, o),
                                   .is_fixed = o->kind == OPERATION_FIXED || o->kind == OPERATION_FIXED_PROJECT};
        spec.initialiser = spec.shape.rank == 2 ? INITIAL_GLOROT : INITIAL_ZEROS;
        if (operation_takes_features(o->kind))
            spec.role = inputs++ ? build_name(e->builder, FURTHER_INPUT_ROLE "%zu", inputs) : INPUT_ROLE;
        e->layers[e->layer_count++] = (struct encoder_layer){e->scope, network_add_weight(e->network, &spec)};
    }
}

/* A run of `count` columns, and where it starts in two matrices of these widths. */
struct column_move {
    int64_t from_width, from, to_width, to, count;
};

/* A product with a matrix of zeros and ones moves the columns, and has a gradient. */
static struct port move_columns(struct builder *b, struct port x, struct column_move move) {
    float *ones = build_array(b, (size_t)(move.from_width * move.to_width), sizeof *ones);
    if (!ones)
        return NO_PORT;
    for (int64_t i = 0; i < move.count; i++)
        ones[(move.from + i) * move.to_width + move.to + i] = 1;
    struct tensor matrix = tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(move.from_width, move.to_width), ones);
    return build_matmul(b, x, false, build_const(b, NULL, matrix), false);
}

static struct port concatenate(struct builder *b, struct port x, int64_t left, struct port y, int64_t right) {
    x = move_columns(b, x, (struct column_move){left, 0, left + right, 0, left});
    return formula_add(b, x, move_columns(b, y, (struct column_move){right, 0, left + right, left, right}));
}

static const struct op_def *const ELEMENTWISE[OPERATION_KINDS] = {
    [OPERATION_ADD] = &op_add,         [OPERATION_SUBTRACT] = &op_subtract, [OPERATION_MULTIPLY] = &op_multiply,
    [OPERATION_DIVIDE] = &op_divide,   [OPERATION_MINIMUM] = &op_minimum,   [OPERATION_RELU] = &op_relu,
    [OPERATION_ELU] = &op_elu,         [OPERATION_SELU] = &op_selu,         [OPERATION_TANH] = &op_tanh,
    [OPERATION_SIGMOID] = &op_sigmoid, [OPERATION_SOFTPLUS] = &op_softplus, [OPERATION_EXP] = &op_exp,
    [OPERATION_LOG] = &op_log,         [OPERATION_SQRT] = &op_sqrt,         [OPERATION_SQUARE] = &op_square,
    [OPERATION_ERF] = &op_erf,
};

/* Of an operation that has inputs. */
static struct port apply(struct encoder *e, const struct operation *o) {
    struct builder *b = e->builder;
    size_t inputs = operation_input_count(o->kind);
    struct port x = e->results[o->inputs[0]], y = e->results[o->inputs[inputs - 1]];
    int64_t width = e->config->operations.items[o->inputs[0]].columns;
    switch (o->kind) {
    case OPERATION_MATMUL:
        return build_matmul(b, x, false, y, false);
    case OPERATION_PROPAGATE:
        return build_sparse_matmul(b, e->adjacency, false, x);
    case OPERATION_DROPOUT:
        return encoder_dropout(e, x, o->number_count ? o->numbers[0] : e->config->hidden_dropout);
    case OPERATION_ROW_SUM:
    case OPERATION_ROW_MAX:
        y = formula_int32(b, 1);
        return BUILD(b, o->kind == OPERATION_ROW_SUM ? &op_sum : &op_max, INPUTS(x, y),
                     ATTRS(ATTR_OF_BOOL("keep_dims", true)));
    case OPERATION_COLUMNS:
        return move_columns(b, x, (struct column_move){width, (int64_t)o->numbers[0], o->columns, 0, o->columns});
    case OPERATION_CONCAT:
        return concatenate(b, x, width, y, o->columns - width);
    case OPERATION_LEAKY_RELU:
        return BUILD(b, &op_leaky_relu, INPUTS(x), ATTRS(ATTR_OF_FLOAT("alpha", (float)o->numbers[0])));
    case OPERATION_STEP:
        y = build_float(b, 0);
        return formula_cast(b, build_binary(b, &op_greater, x, y), DTYPE_FLOAT32);
    default:
        return inputs == 2 ? build_binary(b, ELEMENTWISE[o->kind], x, y) : build_unary(b, ELEMENTWISE[o->kind], x);
    }
}

/* The heads may share any of the operations, so all are built here. */
static struct port trunk(struct encoder *e) {
    const struct operations *list = &e->config->operations;
    struct builder *b = e->builder;
    const struct encoder_layer *layer = e->layers;
    e->results = build_array(b, list->count, sizeof *e->results);
    encoder_enter(e, e->scope);
    for (size_t i = 0; i < list->count && !b->failed; i++) {
        const struct operation *o = &list->items[i];
        if (operation_takes_features(o->kind))
            e->results[i] = encoder_multiply(e, *layer++, ENCODER_FEATURES);
        else if (operation_has_variable(o->kind))
            e->results[i] = layer++->weights;
        else
            e->results[i] = o->kind == OPERATION_NUMBER ? build_float(b, o->numbers[0]) : apply(e, o);
        if (!e->training)
            build_identity(b, build_name(b, OPERATION_NODE, i + 1), e->results[i]);
    }
    return NO_PORT;
}

static struct port head(struct encoder *e, enum encoder_head which, struct port input) {
    const struct operations *list = &e->config->operations;
    (void)input;
    return e->builder->failed ? NO_PORT : e->results[which == HEAD_MEAN ? list->mean : list->log_std];
}

static struct encoder_cost step_cost(const struct config *config) {
    const struct operations *list = &config->operations;
    struct encoder_cost cost = {0};
    for (const struct operation *o = list->items; o < list->items + list->count; o++) {
        cost.projected_columns += operation_takes_features(o->kind) ? (double)o->columns : 0;
        cost.propagated_columns += o->kind == OPERATION_PROPAGATE ? (double)o->columns : 0;
    }
    return cost;
}

static bool is_head(const struct config *config, int32_t number) {
    const struct operation *o = &config->operations.items[number];
    return o->per_node && o->columns == config->latent;
}

static int check(const struct config *config, struct error *err) {
    const struct operations *list = &config->operations;
    if (!list->count)
        return error_set(err, "docs/configs.md has an example", "the custom encoder needs the key 'operations'");
    if (config->hidden.count)
        return error_set(err, "set hidden to [], or leave it out",
                         "the custom encoder takes its widths from the operations, and not from 'hidden'");
    if (config->variational != (list->log_std != NO_OPERATION))
        return error_set(err, "set variational to true if an operation is named log_std, and else to false",
                         "the key 'variational' does not agree with the operations");
    if (!is_head(config, list->mean) || (config->variational && !is_head(config, list->log_std)))
        return error_set(err, "set latent to their width",
                         "mean and log_std must have a row for each node, and latent (%" PRId64 ") columns",
                         config->latent);
    return 0;
}

static const char *const KEYS[] = {"operations", NULL};

const struct encoder_def encoder_custom = {
    .choice = {.name = "custom", .keys = KEYS, .check = check},
    .summary = "custom ",
    .scope = "custom",
    .variational_scope = "custom",
    .takes_any_adjacency = true,
    .weight_count = weight_count,
    .add_weights = add_weights,
    .trunk = trunk,
    .head = head,
    .cost = step_cost,
};
