#include "classify/head_graph.h"

#include <cblas.h>

#include "base/memory.h"
#include "classify/class_directions.h"
#include "classify/products.h"
#include "eval/roles.h"
#include "graph/ops/fused.h"

/* A graph's mean is taken as if it also had this many nodes of the training graph, so a small one is hardly moved. */
#define CENTRING_PRIOR_NODES 200.0

/* From this degree on, a node is never left to its features. */
enum { TRUSTED_DEGREE = 3 };

struct maker {
    struct head_graph *graph;
    const struct inputs *inputs;
    struct network *network;
    struct builder *b;
    size_t outputs;
    struct port embeddings, statistics;
    struct port ones, graph_of, graph_count; /* a column with a 1 for each node, each node's graph, and their number */
    struct port inverse_root_degree;         /* only for the inputs' own propagation */
    struct port feature_logits;              /* of the head for the features alone, or NO_PORT */
    struct port word_scale, other_scale, feature_mean, word_shrinkage; /* NO_PORT until they are needed */
};

static float *floats(struct maker *m, size_t count) {
    float *values = m->b->failed ? NULL : arena_array(&m->graph->arena, count, sizeof *values, m->b->err);
    m->b->failed |= !values;
    return values;
}

/* A matrix that starts as zeros, and that train_op leaves alone. */
static struct port variable(struct maker *m, const char *name, const float *values, size_t rows, size_t columns) {
    struct builder *b = m->b;
    struct shape shape = SHAPE_MATRIX(rows, columns);
    const char *scope = b->scope,
               *key = b->failed ? NULL : arena_format(&m->graph->arena, b->err, "%s/%s", scope, name);
    b->failed |= !key;
    if (b->failed)
        return NO_PORT;
    m->graph->variables[m->graph->count++] = (struct head_variable){key, tensor_view(DTYPE_FLOAT32, shape, values)};
    b->scope = build_name(b, "%s/Initializer", key);
    struct port dims = build_const(b, NULL, tensor_view(DTYPE_INT64, SHAPE_VECTOR(2), shape.dims));
    struct port zeros = build_binary(b, &op_fill, dims, build_float(b, 0));
    b->scope = scope;
    return variable_list_add(b, &m->network->variables, saver_build_variable(b, key, key, shape, zeros), NULL).read;
}

static struct port product(struct maker *m, struct port x, struct port y) {
    return build_matmul(m->b, x, false, y, false);
}

static struct port propagate(struct maker *m, struct port x) {
    if (!m->inputs->own_propagation)
        return build_sparse_matmul(m->b, m->network->propagation, false, x);
    x = build_sparse_matmul(m->b, m->network->target, false, formula_multiply(m->b, x, m->inverse_root_degree));
    return formula_multiply(m->b, x, m->inverse_root_degree);
}

static struct port inverse_root(struct maker *m, struct port squares) {
    return build_unary(m->b, &op_rsqrt, formula_add(m->b, squares, build_float(m->b, LEAST_SQUARE)));
}

static struct port squared_lengths(struct maker *m, struct port x) {
    return formula_row_sums(m->b, build_unary(m->b, &op_square, x));
}

static struct port clip(struct maker *m, struct port x, struct port least, struct port most) {
    return build_binary(m->b, &op_minimum, build_binary(m->b, &op_maximum, x, least), most);
}

static struct port graph_sums(struct maker *m, struct port x) {
    return formula_scatter(m->b, x, m->graph_of, m->graph_count);
}

static struct port graph_means(struct maker *m, struct port x) {
    struct port sums = graph_sums(m, x);
    return formula_divide(m->b, sums, formula_at_least(m->b, graph_sums(m, m->ones), 1));
}

static struct port smooth(struct maker *m, struct port x) {
    struct port kept = build_scaled(m->b, SMOOTHING_TELEPORT, x);
    for (int hop = 0; hop < SMOOTHING_HOPS; hop++)
        x = formula_add(m->b, kept, build_scaled(m->b, 1 - SMOOTHING_TELEPORT, propagate(m, x)));
    return x;
}

static void add_feature_scales(struct maker *m) {
    const struct prepared_features *p = &m->inputs->prepared;
    struct builder *b = m->b;
    const char *scope = b->scope;
    b->scope = "classifier/preparation";
    if (p->has_words) {
        struct sparse_ports squares = m->network->features;
        m->word_scale = variable(m, "word_scale", p->word_scale, p->width, 1);
        squares.values = build_unary(b, &op_square, squares.values);
        m->word_shrinkage =
            inverse_root(m, build_sparse_matmul(b, squares, false, build_unary(b, &op_square, m->word_scale)));
    }
    if (p->has_others || !p->has_words) {
        m->other_scale = variable(m, "other_scale", p->other_scale, p->width, 1);
        m->feature_mean = variable(m, "mean", p->mean, 1, p->width);
    }
    b->scope = scope;
}

/* The prepared features times `weights`. The scales go onto the weights, so the features stay sparse. */
static struct port times_features(struct maker *m, struct port weights) {
    struct builder *b = m->b;
    struct sparse_ports x = m->network->features;
    struct port words = NO_PORT;
    if (m->word_scale.node < 0 && m->other_scale.node < 0)
        add_feature_scales(m);
    if (m->word_scale.node >= 0)
        words = formula_multiply(b, build_sparse_matmul(b, x, false, formula_multiply(b, weights, m->word_scale)),
                                 m->word_shrinkage);
    if (m->other_scale.node < 0)
        return words;
    struct port scaled = formula_multiply(b, weights, m->other_scale), raw = build_sparse_matmul(b, x, false, scaled);
    struct port others = formula_subtract(b, raw, product(m, m->feature_mean, scaled));
    return words.node < 0 ? others : formula_add(b, words, others);
}

static struct port spread_features(struct maker *m, struct port weights, struct port degree, struct port root) {
    struct builder *b = m->b;
    struct port x = times_features(m, weights), along = graph_sums(m, formula_multiply(b, x, root));
    along = formula_divide(b, along, formula_at_least(b, graph_sums(m, degree), 1));
    x = formula_subtract(b, x, formula_multiply(b, formula_rows(b, along, m->graph_of), root));
    for (int hop = 0; hop < SURROUNDING_HOPS; hop++)
        x = propagate(m, x);
    return x;
}

static struct port surroundings(struct maker *m, struct port weights) {
    struct builder *b = m->b;
    struct port degree = build_sparse_matmul(b, m->network->target, false, m->ones);
    struct port root = build_unary(b, &op_sqrt, degree);
    struct port probes = variable(m, "probes", m->inputs->probes, m->inputs->prepared.width, LENGTH_PROBES);
    struct port squares =
        build_scaled(b, 1.0 / LENGTH_PROBES, squared_lengths(m, spread_features(m, probes, degree, root)));
    struct port shrinkage = inverse_root(m, formula_expand(b, squares, 1));
    return formula_multiply(b, spread_features(m, weights, degree, root), shrinkage);
}

/* The first columns of the feed, as a dense matrix. Any others stand for the nodes' ids. */
static struct port dense_features(struct maker *m) {
    size_t rows = m->inputs->prepared.width, columns = m->inputs->feature_columns;
    float *identity = floats(m, rows * columns);
    for (size_t k = 0; identity && k < columns; k++)
        identity[k * columns + k] = 1;
    return build_sparse_matmul(m->b, m->network->features, false, variable(m, "columns", identity, rows, columns));
}

static struct port standardised(struct maker *m, const struct input *input) {
    struct port x = input->family == FAMILY_FEATURES ? dense_features(m) : m->statistics;
    if (m->inputs->targets->of_graphs) {
        struct port means = graph_means(m, x);
        x = formula_join(m->b, means, graph_sums(m, x), 1);
    }
    if (input->least) {
        struct port least = variable(m, "least", input->least, 1, input->columns);
        x = clip(m, x, least, variable(m, "most", input->most, 1, input->columns));
    }
    x = formula_subtract(m->b, x, variable(m, "mean", input->mean, 1, input->columns));
    return formula_multiply(m->b, x, variable(m, "scale", input->scale, 1, input->columns));
}

static struct port kernel(struct maker *m, const struct input *input) {
    struct builder *b = m->b;
    struct port x = standardised(m, input);
    struct port landmarks = variable(m, "landmarks", input->landmarks, input->width, input->columns);
    struct port exponent = build_matmul(b, x, false, build_scaled(b, 2, landmarks), true);
    exponent = formula_subtract(b, exponent, formula_expand(b, squared_lengths(m, x), 1));
    return build_unary(b, &op_exp, formula_subtract(b, exponent, squared_lengths(m, landmarks)));
}

/* A kernel's weights were fitted on whitened values, and are saved for the plain ones. */
static const float *saved_weights(struct maker *m, const struct head_part *part) {
    const struct input *input = part->input;
    float *weights = input->form == FORM_KERNEL ? floats(m, input->width * m->outputs) : NULL;
    if (!weights)
        return part->weights;
    cblas_scopy((int)(input->width * m->outputs), part->weights, 1, weights, 1);
    cblas_strsm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, (int)input->width, (int)m->outputs, 1,
                input->whitening, (int)input->width, weights, (int)m->outputs);
    return weights;
}

/* `centred` has the training graph's scores, less their mean. */
static void add_mix_share(struct maker *m, const struct input *embeddings, const float *centred) {
    struct builder *b = m->b;
    size_t width = embeddings->width;
    float *mean = floats(m, width), *directions = floats(m, m->outputs * width);
    if (!directions)
        return;
    class_directions_find(embeddings->dense, centred, m->inputs->targets->rows, width, m->outputs, mean, directions);
    struct port moves = graph_sums(m, formula_subtract(b, m->embeddings, variable(m, "mean", mean, 1, width)));
    struct port along = build_matmul(b, moves, false, variable(m, "directions", directions, m->outputs, width), true);
    struct port whole = formula_at_least(b, build_total(b, squared_lengths(m, moves), 1), LEAST_SQUARE);
    build_identity(b, MIX_SHARE_NODE, formula_divide(b, build_total(b, squared_lengths(m, along), 1), whole));
}

/* For each node, how far the mean of `scores` in its graph lies above the mean of `fitted`, the training graph's.
 * `fitted` loses that mean. */
static struct port mean_shift(struct maker *m, float *fitted, struct port scores) {
    struct builder *b = m->b;
    float *mean = floats(m, m->outputs);
    size_t nodes = m->inputs->targets->rows;
    if (!mean)
        return NO_PORT;
    find_means(fitted, NULL, nodes, m->outputs, mean);
    subtract_row(fitted, nodes, m->outputs, mean);
    struct port excess = graph_sums(m, formula_subtract(b, scores, variable(m, "centre", mean, 1, m->outputs)));
    struct port sizes = graph_sums(m, m->ones);
    struct port shift = formula_divide(b, excess, formula_add(b, sizes, build_float(b, CENTRING_PRIOR_NODES)));
    return formula_rows(b, shift, m->graph_of);
}

/* Move each graph's scores so that their mean is that of the training graph. */
static struct port centre(struct maker *m, const struct head_part *part, struct port scores) {
    input_multiply(m->inputs, part->input, part->weights, m->inputs->scratch[2]);
    struct port shift = mean_shift(m, m->inputs->scratch[2], scores);
    add_mix_share(m, part->input, m->inputs->scratch[2]);
    return formula_subtract(m->b, scores, shift);
}

/* Statistics that are each in range can still combine as no labelled row's did, and large weights that cancelled on
 * those rows then do not. */
static struct port clip_scores(struct maker *m, const struct head_part *part, struct port scores) {
    float *range = floats(m, 2 * m->outputs);
    if (!range)
        return NO_PORT;
    input_multiply(m->inputs, part->input, part->weights, m->inputs->scratch[2]);
    labelled_range(m->inputs->targets, m->inputs->scratch[2], m->outputs, range, range + m->outputs);
    struct port least = variable(m, "least_score", range, 1, m->outputs);
    return clip(m, scores, least, variable(m, "most_score", range + m->outputs, 1, m->outputs));
}

static struct port part_scores(struct maker *m, const struct head_part *part) {
    const struct input *input = part->input;
    struct port weights = variable(m, "weights", saved_weights(m, part), input->width, m->outputs), scores;
    switch (input->form) {
    case FORM_STANDARDISED:
        scores = product(m, standardised(m, input), weights);
        return input->least ? clip_scores(m, part, scores) : scores;
    case FORM_KERNEL:
        return product(m, kernel(m, input), weights);
    case FORM_ONE_HOP:
        return propagate(m, times_features(m, weights));
    case FORM_SURROUNDINGS:
        return surroundings(m, weights);
    case FORM_SELF_TRAINED:
        return smooth(m, times_features(m, weights));
    case FORM_EMBEDDINGS:
        scores = product(m, m->embeddings, weights);
        break;
    default:
        scores = times_features(m, weights);
    }
    return m->inputs->targets->of_graphs ? graph_means(m, scores) : scores;
}

static struct port add_smoothing(struct maker *m, const struct head *head, struct port logits) {
    struct builder *b = m->b;
    struct port direct = formula_multiply(b, logits, variable(m, "direct_weight", &head->direct, 1, 1));
    struct port smoothed = smooth(m, logits);
    smoothed = formula_multiply(b, smoothed, variable(m, "smoothed_weight", &head->smoothed, 1, 1));
    logits = formula_add(b, direct, smoothed);
    return formula_add(b, logits, variable(m, "smoothing_bias", head->smoothing_bias, 1, m->outputs));
}

/* Smoothing averages away much of the scores, and so gets a large weight. It does not average away what all nodes of
 * a graph share, such as another mix of classes, so that goes around it. */
static struct port smooth_around_shift(struct maker *m, const struct head *head, struct port logits) {
    float *fitted = floats(m, m->inputs->targets->rows * m->outputs);
    if (!fitted)
        return NO_PORT;
    head_add_parts(head, m->inputs, fitted);
    struct port shift = mean_shift(m, fitted, logits);
    return formula_add(m->b, add_smoothing(m, head, formula_subtract(m->b, logits, shift)), shift);
}

/* A node with few neighbours is hardly averaged with others, and its scores are far too large if no labelled node was
 * like that. Its features alone make up for the neighbours that it lacks. */
static struct port fall_back_on_features(struct maker *m, struct port logits) {
    struct builder *b = m->b;
    int64_t degrees[2] = {0};
    inputs_labelled_sizes(m->inputs, degrees);
    if (!degrees[0])
        return logits;
    struct port with_loop = build_sparse_matmul(b, m->network->target, false, m->ones);
    struct port trust = formula_divide(b, formula_subtract(b, with_loop, m->ones),
                                       build_float(b, (double)MIN(degrees[0], TRUSTED_DEGREE)));
    trust = build_binary(b, &op_minimum, trust, m->ones);
    struct port rest = formula_multiply(b, m->feature_logits, formula_subtract(b, m->ones, trust));
    return formula_add(b, formula_multiply(b, logits, trust), rest);
}

static struct port add_link(struct maker *m, struct port logits) {
    const struct targets *targets = m->inputs->targets;
    if (targets->task != TASK_REGRESSION)
        return build_unary(m->b, targets->task == TASK_MULTI ? &op_sigmoid : &op_softmax, logits);
    float *moments = floats(m, 2);
    if (!moments)
        return NO_PORT;
    moments[0] = (float)targets->deviation;
    moments[1] = (float)targets->mean;
    struct port scaled = formula_multiply(m->b, logits, variable(m, "target_deviation", moments, 1, 1));
    return formula_add(m->b, scaled, variable(m, "target_mean", moments + 1, 1, 1));
}

static void add_head(struct maker *m, enum head_role role) {
    struct builder *b = m->b;
    const struct head *head = &m->graph->heads[role];
    const char *name = head_role_name(role, m->inputs->targets->task);
    const char *scope = b->scope = role == HEAD_CHOSEN ? "classifier" : build_name(b, "classifier/head_%s", name);
    struct port ones = m->inputs->targets->of_graphs ? build_unary(b, &op_ones_like, graph_sums(m, m->ones)) : m->ones;
    struct port logits = formula_multiply(b, ones, variable(m, "bias", head->bias, 1, m->outputs));
    for (const struct head_part *part = head->parts; part < head->parts + head->count; part++) {
        b->scope = build_name(b, "%s/%s", scope, part->input->name);
        struct port scores = part_scores(m, part);
        logits = formula_add(b, logits, role == HEAD_TRANSFER ? centre(m, part, scores) : scores);
    }
    b->scope = scope;
    bool may_shift = role != HEAD_TRANSFER && dataset_graph_count(m->inputs->dataset) == 1;
    if (head->smoothed != 0)
        logits = may_shift ? smooth_around_shift(m, head, logits) : add_smoothing(m, head, logits);
    if (role == HEAD_FEATURES && !m->inputs->targets->of_graphs)
        m->feature_logits = logits;
    else if (m->feature_logits.node >= 0 && head_reads_features(head))
        logits = fall_back_on_features(m, logits);
    build_identity(b, role == HEAD_CHOSEN ? PREDICTIONS_NODE : build_name(b, OTHER_HEAD_NODE, name),
                   add_link(m, logits));
}

void head_graph_add(void *context, struct network *network, struct port embeddings) {
    struct head_graph *graph = context;
    struct builder *b = &network->builder;
    struct maker m = {.graph = graph,
                      .inputs = graph->inputs,
                      .network = network,
                      .b = b,
                      .outputs = graph->inputs->targets->outputs,
                      .embeddings = embeddings,
                      .feature_logits = NO_PORT,
                      .word_scale = NO_PORT,
                      .other_scale = NO_PORT};
    b->scope = "classifier";
    m.statistics = build_placeholder(b, STATISTICS_FEED, DTYPE_FLOAT32, SHAPE_MATRIX(SHAPE_UNKNOWN, ROLE_COLUMNS));
    m.ones = formula_expand(b, network_node_ones(network), 1);
    m.graph_of =
        fused_graph_of(b, network->graph_starts, formula_count_to(b, formula_row(b, network->target.shape, 0)));
    if (graph->inputs->own_propagation)
        m.inverse_root_degree = build_unary(b, &op_rsqrt, build_sparse_matmul(b, network->target, false, m.ones));
    m.graph_count = formula_size(b, network->graph_starts);
    for (int role = HEAD_ROLES - 1; role >= HEAD_CHOSEN; role--) /* the baselines first, to fall back on */
        if (graph->heads[role].exists)
            add_head(&m, role);
    b->scope = NULL;
}
