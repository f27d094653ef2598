#include "train/batches/gradients.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "graph/ops/fused.h"
#include "model/fine_tuning.h"
#include "sys/ranks.h"

static const char *const DATA_TERMS[] = {"objective/reconstruction", "objective/kl"};

/* Before the penalties pull on it. NO_PORT for a weight that is not trained. */
static struct port find_data_gradient(const struct graph *graph, const struct model_variable *weight) {
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->names.count; node++) {
        if (!node_updates_weight(node, weight))
            continue;
        size_t input = node->input_count - 1 - (node->op == &op_apply_momentum); /* which has its momentum last */
        struct port port = node->inputs[input];
        for (size_t i = 0; i < graph->names.count && graph->nodes[port.node].op == &op_pull; i++)
            port = graph->nodes[port.node].inputs[0];
        return port;
    }
    return NO_PORT;
}

static void add_cut(struct step_gradients *g, struct port port, struct shape shape, bool is_by_rows) {
    if (port.node < 0)
        return;
    g->ports[g->count] = port;
    g->cuts[g->count++] = (struct cut){.shape = shape,
                                       .offset = g->dense_count,
                                       .is_by_rows = is_by_rows,
                                       .rows.width = is_by_rows ? (size_t)shape.dims[1] : 0};
    g->dense_count += is_by_rows ? 0 : shape_count(&shape);
}

int step_gradients_open(struct step_gradients *g, const struct model *model, bool by_rows, int64_t batches_per_step,
                        int64_t batches_per_pass, struct error *err) {
    const struct feature_space *features = &model->description.features;
    size_t most = model->weight_count + COUNT_OF(DATA_TERMS);
    *g = (struct step_gradients){.first_node_row = feature_space_first_node(features),
                                 .batch_share = 1 / (float)batches_per_step,
                                 .node_share = 1 / (float)batches_per_pass};
    if (!(g->ports = alloc_array(most, sizeof *g->ports, err)) || !(g->cuts = alloc_array(most, sizeof *g->cuts, err)))
        return -1;
    for (size_t i = 0; i < COUNT_OF(DATA_TERMS); i++)
        add_cut(g, (struct port){names_find(&model->graph.names, DATA_TERMS[i]), 0}, SHAPE_SCALAR, false);
    for (size_t w = 0; w < model->weight_count; w++)
        add_cut(g, find_data_gradient(&model->graph, model->weights[w]), model->weights[w]->shape,
                by_rows && model->weights[w]->has_feature_rows);
    if (!(g->dense = alloc_array(g->dense_count, sizeof *g->dense, err)))
        return -1;
    return by_rows ? row_set_open(&g->touched, feature_space_rows(features), err) : 0;
}

void step_gradients_clear(struct step_gradients *g) {
    memset(g->dense, 0, g->dense_count * sizeof *g->dense);
    row_set_clear(&g->touched);
    for (size_t i = 0; i < g->count; i++)
        g->cuts[i].rows.rows = 0;
}

static struct shape shape_in_batch(const struct cut *cut, size_t rows) {
    return cut->is_by_rows ? SHAPE_MATRIX(rows, cut->rows.width) : cut->shape;
}

static int add_dense(struct step_gradients *g, const struct plan *plan, size_t rows, struct error *err) {
    for (size_t i = 0; i < g->count; i++) {
        const struct tensor *term = plan_result(plan, i);
        struct shape expected = shape_in_batch(&g->cuts[i], rows);
        if (term->dtype != DTYPE_FLOAT32 || !shape_equal(&term->shape, &expected))
            return error_set(err, NULL, "a gradient does not have the shape of its weight");
        float *sum = g->dense + g->cuts[i].offset;
        for (size_t k = 0, count = g->cuts[i].is_by_rows ? 0 : tensor_count(term); k < count; k++)
            sum[k] += g->batch_share * term->f32[k];
    }
    return 0;
}

/* A batch's loss is a mean over its own edges. A node's row is in only one batch, and so gets that batch's share of
 * what the whole graph would give it, which keeps the penalties and the optimizer's state in proportion. */
static int add_rows(struct step_gradients *g, const struct cpu *cpu, int owner, const struct plan *plan, int32_t *rows,
                    size_t count, struct error *err) {
    float *factors = alloc_array(count, sizeof *factors, err);
    for (size_t i = 0; factors && i < count; i++)
        factors[i] = (size_t)rows[i] < g->first_node_row ? g->batch_share : g->node_share;
    int rc = factors ? row_set_add(&g->touched, rows, count, err) : -1;
    for (size_t i = 0; rc == 0 && i < g->count; i++) {
        struct cut *cut = &g->cuts[i];
        if (!cut->is_by_rows)
            continue;
        const struct tensor *terms = owner == ranks_own() ? plan_result(plan, i) : &cut->received;
        if (owner != ranks_own() &&
            (rc = tensor_resize(&cut->received, DTYPE_FLOAT32, shape_in_batch(cut, count), err)) < 0)
            break;
        ranks_broadcast_from(owner, terms->data, tensor_bytes(terms));
        rc = row_sum_add(cpu, &cut->rows, g->touched.count, terms, rows, factors, err);
    }
    free(factors);
    return rc;
}

/* Each rank in turn tells the others of its rows, so all add the batches up in one order. */
static int share_rows(struct step_gradients *g, const struct cpu *cpu, int owner, const struct plan *plan,
                      const struct row_set *own, struct error *err) {
    size_t count = plan ? own->count : 0;
    ranks_broadcast_from(owner, &count, sizeof count);
    if (!count)
        return 0;
    int32_t *rows =
        owner == ranks_own() ? alloc_copy(own->rows, count, sizeof *rows, err) : alloc_array(count, sizeof *rows, err);
    if (!rows)
        return -1;
    ranks_broadcast_from(owner, rows, count * sizeof *rows);
    int rc = add_rows(g, cpu, owner, plan, rows, count, err);
    free(rows);
    return rc;
}

int step_gradients_add(struct step_gradients *g, const struct cpu *cpu, const struct plan *plan,
                       const struct row_set *rows, struct error *err) {
    if (plan && add_dense(g, plan, rows->count, err) < 0)
        return -1;
    for (int owner = 0; g->touched.number_plus_1 && owner < ranks_count(); owner++)
        if (share_rows(g, cpu, owner, plan, rows, err) < 0)
            return -1;
    return 0;
}

int step_gradients_feed(struct step_gradients *g, struct session *session, struct error *err) {
    ranks_sum_floats(g->dense, g->dense_count);
    for (size_t i = 0; i < g->count; i++) {
        const struct cut *cut = &g->cuts[i];
        const float *values = cut->is_by_rows && cut->rows.values ? cut->rows.values : g->dense + cut->offset;
        if (session_feed(session, g->ports[i],
                         tensor_view(DTYPE_FLOAT32, shape_in_batch(cut, g->touched.count), values), err) < 0)
            return -1;
    }
    return 0;
}

void step_gradients_release(struct step_gradients *g) {
    for (size_t i = 0; i < g->count; i++) {
        free(g->cuts[i].rows.values);
        tensor_release(&g->cuts[i].received);
    }
    free(g->ports);
    free(g->cuts);
    free(g->dense);
    row_set_release(&g->touched);
    *g = (struct step_gradients){0};
}
