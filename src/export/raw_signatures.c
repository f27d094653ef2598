#include "export/raw_signatures.h"

#include "classify/head_graph.h"
#include "export/raw_features.h"
#include "export/raw_labels.h"
#include "export/raw_statistics.h"
#include "export/raw_table.h"

#define TRANSFER_NODE "predictions_of_transfer"
enum { MOST_RAW_OUTPUTS = 7 };

struct maker {
    const struct offer *offer;
    struct node_copy *copy;
    struct builder *b;
    struct raw_request request;
    size_t shared_inputs; /* that many of the request's first inputs belong to every signature */
    struct port is_known;
    struct raw_signatures signatures;
};

static bool may_transfer(const struct offer *offer) {
    return offer->predicts && offer->classifier->heads[HEAD_TRANSFER].exists;
}

void raw_signatures_list_roots(const struct offer *offer, const char *roots[MOST_RAW_ROOTS + 1]) {
    if (offer->embeds) {
        *roots++ = EMBEDDINGS_NODE;
        *roots++ = PAIR_SCORES_NODE;
    }
    if (offer->predicts)
        *roots++ = PREDICTIONS_NODE;
    if (may_transfer(offer)) {
        *roots++ = TRANSFER_NODE;
        *roots++ = MIX_SHARE_NODE;
    }
    *roots = NULL;
}

static void replace_matrix(struct maker *m, const char *scope, const char *feed, struct sparse_ports matrix) {
    node_copy_replace(m->copy, build_name(m->b, "%s%s/indices", scope, feed), matrix.indices);
    node_copy_replace(m->copy, build_name(m->b, "%s%s/values", scope, feed), matrix.values);
    node_copy_replace(m->copy, build_name(m->b, "%s%s/shape", scope, feed), matrix.shape);
}

static void replace_matrices(struct maker *m, const char *scope, struct sparse_ports features,
                             struct adjacency_ports adjacency) {
    replace_matrix(m, scope, FEATURES_FEED, features);
    replace_matrix(m, scope, PROPAGATION_FEED, adjacency.propagation);
    replace_matrix(m, scope, TARGET_FEED, adjacency.target);
}

/* Add the inputs that all signatures share, and let what they become stand for the model's feeds. */
static void preprocess(struct maker *m) {
    struct raw_request *r = &m->request;
    const struct description *description = r->description;
    bool has_matrix_rows = request_steps(r)->matrix_features;
    struct port table = description->features.kind == FEATURES_NONE || has_matrix_rows ? NO_PORT : raw_table_read(r);
    if (m->offer->predicts && m->offer->classifier->targets.of_graphs) {
        request_graph_starts(r);
        node_copy_replace(m->copy, GRAPH_STARTS_NODE, formula_cast(m->b, r->graph_starts, DTYPE_INT32));
    }
    struct edge_ports records = raw_edges_read(r), settled = raw_edges_settle(r, records);
    struct edge_ports edges = description->kind.is_directed ? raw_edges_undirected(r, settled) : settled;
    struct raw_features features = raw_features_make(r, has_matrix_rows ? raw_matrix_rows(r, records) : table);
    replace_matrices(m, "", features.matrix, raw_adjacency(r, edges));
    if (description_has_cover(description))
        replace_matrices(m, COVER_SCOPE, raw_cover_features(m->b, features.matrix), raw_cover_adjacency(r, settled));
    if (m->offer->predicts)
        node_copy_replace(m->copy, STATISTICS_FEED, raw_statistics(r, edges, !m->offer->reads_structure));
    m->is_known = features.is_known;
    m->shared_inputs = r->inputs.count;
}

/* It takes the shared inputs, whether or not it needs them, so that a request suits tomorrow's classifier too. */
static struct signature *open_signature(struct maker *m, const char *name, const char *own_input) {
    struct signature *signature = &m->signatures.items[m->signatures.count++];
    size_t count = m->shared_inputs + (own_input != NULL);
    *signature = (struct signature){.name = name,
                                    .inputs = build_array(m->b, count, sizeof *signature->inputs),
                                    .outputs = build_array(m->b, MOST_RAW_OUTPUTS, sizeof *signature->outputs)};
    for (size_t i = 0; !m->b->failed && i < count; i++) {
        const char *alias = i < m->shared_inputs ? m->request.inputs.items[i] : own_input;
        signature->inputs[signature->input_count++] =
            (struct aliased){build_name(m->b, "%s", alias), build_name(m->b, RAW_SCOPE "/%s", alias)};
    }
    return signature;
}

static void add_output(struct maker *m, struct signature *signature, const char *alias, struct port value) {
    const char *name = build_name(m->b, RAW_SCOPE "/outputs/%s/%s", signature->name, alias);
    build_identity(m->b, name, value);
    if (!m->b->failed)
        signature->outputs[signature->output_count++] = (struct aliased){alias, name};
}

static struct port finite_result(struct maker *m, const char *node) {
    struct port x = node_copy_find(m->copy, node);
    struct port is_finite = term_reduce(m->b, "All", term_flat(m->b, APPLY(m->b, "IsFinite", x)), 0);
    return request_require(&m->request, x, is_finite, "the results are not finite. Scale the features down");
}

static void add_known(struct maker *m, struct signature *signature) {
    if (m->is_known.node >= 0)
        add_output(m, signature, "known", m->is_known);
}

static void add_encoder_signatures(struct maker *m) {
    struct signature *signature = open_signature(m, EMBED_SIGNATURE, NULL);
    add_output(m, signature, "embeddings", finite_result(m, EMBEDDINGS_NODE));
    add_known(m, signature);
    signature = open_signature(m, SCORE_SIGNATURE, PAIRS_NODE);
    add_output(m, signature, "autoencoder_scores", finite_result(m, PAIR_SCORES_NODE));
    add_known(m, signature);
}

struct verdict {
    struct port predictions, labels; /* a regression has no labels */
};

/* `rows` are those of the nodes that the classifier labels, or NO_PORT for all. */
static struct verdict run_head(struct maker *m, enum head_role role, struct port rows) {
    const struct saved_classifier *c = m->offer->classifier;
    struct verdict verdict = {finite_result(m, role == HEAD_CHOSEN ? PREDICTIONS_NODE : TRANSFER_NODE), NO_PORT};
    if (rows.node >= 0)
        verdict.predictions = formula_rows(m->b, verdict.predictions, rows);
    if (c->targets.task != TASK_REGRESSION)
        verdict.labels = raw_labels(m->b, &c->heads[role].decision, &c->targets.classes, verdict.predictions);
    return verdict;
}

/* As classify/saved.c chooses between the two heads. */
static struct verdict choose_head(struct maker *m, struct port rows) {
    struct builder *b = m->b;
    struct port is_same = request_input(&m->request, "same_graph", DTYPE_BOOL, SHAPE_SCALAR);
    struct verdict chosen = run_head(m, HEAD_CHOSEN, rows);
    if (!may_transfer(m->offer))
        return chosen;
    struct verdict other = run_head(m, HEAD_TRANSFER, rows);
    struct port differs = APPLY(b, "Less", node_copy_find(m->copy, MIX_SHARE_NODE), build_float(b, MOSTLY_CLASS_MIX));
    struct port transfers = formula_and(b, APPLY(b, "LogicalNot", is_same), differs);
    chosen.predictions = APPLY(b, "Select", transfers, other.predictions, chosen.predictions);
    if (chosen.labels.node >= 0)
        chosen.labels = APPLY(b, "Select", transfers, other.labels, chosen.labels);
    return chosen;
}

static void add_predict_signature(struct maker *m) {
    const struct saved_classifier *c = m->offer->classifier;
    struct builder *b = m->b;
    struct signature *signature = open_signature(m, PREDICT_SIGNATURE, "same_graph");
    struct port rows = NO_PORT;
    if (c->side != SIDES && m->request.sides.node >= 0) {
        rows = formula_places(b, APPLY(b, "Equal", m->request.sides, build_int64(b, c->side)));
        add_output(m, signature, "rows", rows);
    }
    struct verdict verdict = choose_head(m, rows);
    if (c->targets.task == TASK_REGRESSION) {
        add_output(m, signature, "values", term_flat(b, verdict.predictions));
    } else {
        add_output(m, signature, "labels", verdict.labels);
        add_output(m, signature, "probabilities", verdict.predictions);
        add_output(m, signature, "classes", term_texts(b, &c->targets.classes));
    }
    /* A classifier of the structure alone also suits a graph that the encoder could not embed. */
    if (m->offer->embeds && (c->heads[HEAD_CHOSEN].needs_features || may_transfer(m->offer)))
        add_output(m, signature, "embeddings", finite_result(m, EMBEDDINGS_NODE));
    add_known(m, signature);
}

struct raw_signatures raw_signatures_build(const struct offer *offer, struct node_copy *copy, const bool *wanted) {
    struct maker m = {offer, copy, copy->b};
    m.b->scope = RAW_SCOPE "/steps";
    request_open(&m.request, m.b, &offer->model->description);
    preprocess(&m);
    if (offer->embeds)
        node_copy_replace(copy, PAIRS_NODE, request_pairs(&m.request, PAIRS_NODE, false));
    node_copy_run(copy, wanted, RAW_SCOPE "/model/");
    if (offer->embeds)
        add_encoder_signatures(&m);
    if (offer->predicts)
        add_predict_signature(&m);
    m.b->scope = NULL;
    m.signatures.columns = json_incref(m.request.columns);
    request_release(&m.request);
    return m.signatures;
}
