#include "classify/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "classify/choice.h"
#include "eval/classification.h"
#include "graph/formula.h"
#include "model/build/network.h"

enum { VALIDATE_EVERY = 5, PATIENCE_STEPS = 50 };
#define TRAINING_ROWS_FEED "training_rows"
#define HELD_OUT_ROWS_FEED "held_out_rows"

struct tuner {
    const struct label_tuning *task;
    const struct targets *targets;
    struct graph graph;
    struct network network;
    struct port step, held_out_logits;
    struct lesson training, held_out;
    struct csr choosers[2];
    struct session session;
    struct plan *step_plan, *validation_plan;
    struct arena arena;
    struct error *err;
};

/* The matrix that takes the nodes' embeddings to those of some rows: a node's own, or the mean of a graph's. */
static int make_chooser(const struct tuner *t, struct row_list rows, struct csr *chooser) {
    const struct dataset *dataset = t->task->inputs->dataset;
    size_t nodes = dataset->ids.count;
    int64_t at = 0;
    if (csr_allocate(chooser, (int32_t)rows.count, (int32_t)nodes, t->targets->of_graphs ? nodes : rows.count, t->err) <
        0)
        return -1;
    for (size_t i = 0; i < rows.count; i++) {
        int32_t row = rows.items[i];
        struct node_range range =
            t->targets->of_graphs ? dataset_graph_nodes(dataset, (size_t)row) : (struct node_range){row, row + 1};
        for (int32_t node = range.begin; node < range.end; node++) {
            chooser->column[at] = node;
            chooser->value[at++] = 1 / (float)(range.end - range.begin);
        }
        chooser->row_start[i + 1] = at;
    }
    return 0;
}

static struct port head_variable(struct tuner *t, const char *name, const float *values, size_t rows) {
    struct builder *b = &t->network.builder;
    struct shape shape = SHAPE_MATRIX(rows, t->targets->outputs);
    if (!values && !(values = build_array(b, shape_count(&shape), sizeof *values)))
        return NO_PORT;
    struct port start = build_const(b, NULL, tensor_view(DTYPE_FLOAT32, shape, values));
    struct saved_variable variable = saver_build_variable(b, name, name, shape, start);
    variable.trainable = true;
    return variable_list_add(b, &t->network.variables, variable, NULL).read;
}

static struct port row_losses(struct tuner *t, struct port logits) {
    struct builder *b = &t->network.builder;
    size_t count = t->training.rows.count;
    if (t->targets->task == TASK_SINGLE) {
        int32_t *classes = build_array(b, count, sizeof *classes);
        for (size_t i = 0; classes && i < count; i++)
            classes[i] = targets_class_of(t->targets, t->training.rows.items[i]);
        return build_binary(b, &op_sparse_softmax_loss, logits, build_int32_vector(b, classes, count));
    }
    struct port truth =
        build_const(b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(count, t->targets->outputs), t->training.targets));
    if (t->targets->task == TASK_REGRESSION)
        return formula_row_sums(b, build_unary(b, &op_square, formula_subtract(b, logits, truth)));
    struct port softplus = build_unary(b, &op_softplus, logits);
    return formula_row_sums(b, formula_subtract(b, softplus, formula_multiply(b, logits, truth)));
}

static struct port logits_of(struct builder *b, const char *feed, struct port embeddings, struct port weights,
                             struct port bias) {
    struct sparse_ports chooser = build_sparse_placeholder(b, feed);
    struct port scores = build_matmul(b, embeddings, false, weights, false);
    return formula_add(b, build_sparse_matmul(b, chooser, false, scores), bias);
}

static int build(struct tuner *t) {
    static const struct names USUAL_KEYS = {0};
    const struct description *description = &t->task->embedder->model.description;
    const struct head *start = t->task->start;
    struct builder *b = &t->network.builder;
    size_t count = t->training.rows.count;
    t->network = (struct network){.builder = {.graph = &t->graph, .err = t->err},
                                  .description = description,
                                  .config = &description->config,
                                  .feature_width = feature_space_rows(&description->features),
                                  .weight_keys = &USUAL_KEYS};
    network_start(&t->network);
    struct encodings encodings = network_encode(&t->network);
    encodings.embeddings = network_node_rows(&t->network, encodings.embeddings);
    encodings.training.mean = network_node_rows(&t->network, encodings.training.mean);
    struct port weights = head_variable(t, "head/weights", start->count ? start->parts[0].weights : NULL,
                                        (size_t)description_width(description));
    struct port bias = head_variable(t, "head/bias", start->bias, 1);
    t->held_out_logits = logits_of(b, HELD_OUT_ROWS_FEED, encodings.embeddings, weights, bias);
    struct port losses = row_losses(t, logits_of(b, TRAINING_ROWS_FEED, encodings.training.mean, weights, bias));
    struct port importance =
        build_const(b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_VECTOR(count), t->training.importance));
    struct port loss = build_scaled(b, 1 / (double)count, build_total(b, formula_multiply(b, losses, importance), 1));
    for (size_t i = 0; !b->failed && i < t->network.variables.count; i++) /* the loss does not depend on it */
        t->network.variables.items[i].trainable &= !text_equal(t->network.variables.roles[i], LOG_STD_ROLE);
    struct optimizer_options options = {.kind = OPTIMIZER_ADAM,
                                        .learning_rate = t->task->learning_rate,
                                        .beta1 = 0.9,
                                        .beta2 = 0.999,
                                        .epsilon = 1e-8,
                                        .name = TRAIN_NODE,
                                        .barrier = true};
    t->step = optimizer_minimise(b, &t->network.variables, &options, loss, t->network.step.storage);
    return b->failed ? -1 : 0;
}

/* Between the embedder's weights and those of the same roles here. */
static int copy_weights(struct tuner *t, bool to_embedder) {
    struct embedder *e = t->task->embedder;
    const struct variable_list *own = &t->network.variables;
    for (size_t w = 0; w < e->model.weight_count; w++) {
        for (size_t i = 0; i < own->count; i++) {
            struct tensor *theirs = &e->session.variables[e->model.weights[w]->node];
            struct tensor *ours = &t->session.variables[own->items[i].storage.node];
            if (!text_equal(own->roles[i], e->model.weights[w]->role))
                continue;
            if (session_read_variable(&t->session, own->items[i].storage.node, t->err) < 0 ||
                tensor_copy(to_embedder ? theirs : ours, to_embedder ? ours : theirs, t->err) < 0)
                return -1;
        }
    }
    return 0;
}

static int initialise(struct tuner *t) {
    for (size_t i = 0; i < t->network.variables.count; i++) {
        struct plan_request request = {.targets = &t->network.variables.items[i].initializer.node, .target_count = 1};
        struct plan *plan = plan_create(&t->session, request, t->err);
        int rc = plan ? plan_run(plan, t->err) : -1;
        plan_free(plan);
        if (rc < 0)
            return -1;
    }
    return copy_weights(t, false);
}

static int start(struct tuner *t) {
    const struct label_tuning *task = t->task;
    const struct inputs *in = task->inputs;
    struct session *s = &t->session;
    if (lesson_take(&t->training, t->targets, task->training, &t->arena, t->err) < 0 ||
        lesson_take(&t->held_out, t->targets, task->held_out, &t->arena, t->err) < 0 ||
        make_chooser(t, task->training, &t->choosers[0]) < 0 || make_chooser(t, task->held_out, &t->choosers[1]) < 0 ||
        build(t) < 0 || device_open_session(task->embedder->device, &t->graph, s, t->err) < 0)
        return -1;
    if (feeds_share(&task->embedder->feeds, in->features, s, t->err) < 0 ||
        session_feed_sparse(s, TRAINING_ROWS_FEED, &t->choosers[0], t->err) < 0 ||
        session_feed_sparse(s, HELD_OUT_ROWS_FEED, &t->choosers[1], t->err) < 0 ||
        session_feed(s, t->network.seed, tensor_view(DTYPE_INT64, SHAPE_SCALAR, &task->seed), t->err) < 0 ||
        initialise(t) < 0)
        return -1;
    struct plan_request step = {.targets = &t->step.node, .target_count = 1};
    struct plan_request validation = {.fetches = &t->held_out_logits, .fetch_count = 1};
    if (!(t->step_plan = plan_create(s, step, t->err)) || !(t->validation_plan = plan_create(s, validation, t->err)))
        return -1;
    return 0;
}

/* Minus the log-likelihood of the held-out labels; NaN after a divergence. */
static int validate(struct tuner *t, double *loss) {
    const struct lesson *lesson = &t->held_out;
    size_t outputs = t->targets->outputs;
    double row[MOST_CLASSES];
    if (plan_run_resident(t->validation_plan, t->err) < 0)
        return -1;
    const float *logits = plan_result(t->validation_plan, 0)->f32;
    *loss = 0;
    for (size_t i = 0; i < lesson->rows.count; i++) {
        for (size_t c = 0; c < outputs; c++)
            row[c] = logits[i * outputs + c];
        *loss +=
            lesson->importance[i] * link_loss(task_link(t->targets->task), row, lesson->targets + i * outputs, outputs);
    }
    if (t->targets->task == TASK_REGRESSION) /* the variance of the errors is whatever fits them best */
        *loss = (double)lesson->rows.count / 2 * log(*loss + 1e-12);
    return 0;
}

static int train(struct tuner *t, int64_t *kept) {
    struct long_task progress = long_task_start("fine-tuning the encoder", (size_t)t->task->steps);
    double first, best, loss;
    int64_t best_step = 0;
    if (validate(t, &first) < 0)
        return -1;
    best = first;
    for (int64_t step = 1; step <= t->task->steps && step <= best_step + PATIENCE_STEPS; step++) {
        long_task_update(&progress, (size_t)step - 1);
        if (plan_run_resident(t->step_plan, t->err) < 0)
            return -1;
        if (step % VALIDATE_EVERY && step < t->task->steps)
            continue;
        if (validate(t, &loss) < 0)
            return -1;
        if (!(loss < best))
            continue;
        best = loss;
        best_step = step;
        if (best < first - CLEAR_GAIN) {
            *kept = step;
            if (copy_weights(t, true) < 0)
                return -1;
        }
    }
    return 0;
}

int label_tuning_run(const struct label_tuning *task, int64_t *kept, struct error *err) {
    struct tuner t = {.task = task, .targets = task->inputs->targets, .err = err};
    *kept = 0;
    int rc = start(&t) < 0 ? -1 : train(&t, kept);
    plan_free(t.step_plan);
    plan_free(t.validation_plan);
    session_release(&t.session);
    names_release(&t.network.terms);
    graph_release(&t.graph);
    csr_release(&t.choosers[0]);
    csr_release(&t.choosers[1]);
    arena_release(&t.arena);
    return rc;
}
