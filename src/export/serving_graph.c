#include "export/serving_graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "export/raw_signatures.h"
#include "model/build/network.h"
#include "tfio/saver.h"

#define PREDICT_METHOD "tensorflow/serving/predict"
#define TABLES_NODE "init_all_tables"

struct assembly {
    struct serving_graph *serving;
    const struct offer *offer;
    const struct model *model;
    struct builder builder;
    bool *for_matrices, *for_raw; /* the model's nodes that each kind of signature needs */
    int32_t *reads;               /* for each of the model's variables that is served, the node that reads it */
    struct saved_variable *variables;
    size_t variable_count;
};

#define SPARSE_PARTS(feed) feed "/indices", feed "/values", feed "/shape"

/* Mark the nodes that those up to a NULL need. */
static void mark_needed(struct assembly *a, const char *const *names, bool *marks) {
    const struct graph *graph = &a->model->graph;
    struct builder *b = &a->builder;
    for (struct port port; !b->failed && *names; names++) {
        bool *needed =
            graph_find_port(graph, *names, &port, b->err) < 0 ? NULL : graph_ancestors(graph, &port.node, 1, b->err);
        b->failed = !needed;
        for (size_t n = 0; needed && n < graph->names.count; n++) {
            marks[n] |= needed[n];
            a->serving->kept[n] |= needed[n];
        }
        free(needed);
    }
}

/* The sparse feeds stay even if nothing needs them, so that what was fed in training can be fed here. */
static void choose_nodes(struct assembly *a) {
    static const char *const USUAL[] = {EMBEDDINGS_NODE, PAIR_SCORES_NODE, SPARSE_PARTS(TARGET_FEED), NULL};
    static const char *const OF_PAIR_MODEL[] = {LINK_SCORES_NODE, NULL};
    static const char *const OF_COVER[] = {SPARSE_PARTS(FEATURES_FEED), SPARSE_PARTS(PROPAGATION_FEED),
                                           SPARSE_PARTS(COVER_SCOPE TARGET_FEED), NULL};
    const char *raw_roots[MOST_RAW_ROOTS + 1];
    raw_signatures_list_roots(a->offer, raw_roots);
    mark_needed(a, raw_roots, a->for_raw);
    if (!a->offer->has_encoder)
        return;
    mark_needed(a, USUAL, a->for_matrices);
    if (a->model->pair_variable_count)
        mark_needed(a, OF_PAIR_MODEL, a->for_matrices);
    if (description_has_cover(&a->model->description))
        mark_needed(a, OF_COVER, a->for_matrices);
}

static void add_variable(struct assembly *a, const struct model_variable *old) {
    struct builder *b = &a->builder;
    const char *name = a->model->graph.nodes[old->node].name;
    b->scope = build_name(b, "%s/Initializer", name);
    struct port dims = build_const(b, NULL, tensor_view(DTYPE_INT64, SHAPE_VECTOR(old->shape.rank), old->shape.dims));
    struct port zeros =
        build_binary(b, &op_fill, dims, build_const(b, NULL, tensor_view(old->dtype, SHAPE_SCALAR, &(int64_t){0})));
    struct saved_variable *variable = &a->variables[a->variable_count++];
    *variable = saver_build_resource(b, name, old->key, old->shape, zeros);
    variable->trainable = old->kind == VARIABLE_WEIGHT;
    a->reads[old->node] = variable->read.node;
    b->scope = NULL;
}

/* Each kind of signature has a copy of the model of its own. They share the variables. */
static struct node_copy start_copy(struct assembly *a) {
    size_t nodes = a->model->graph.names.count;
    struct node_copy copy = {a->model, &a->builder, build_array(&a->builder, nodes, sizeof *copy.moved)};
    if (copy.moved)
        memcpy(copy.moved, a->reads, nodes * sizeof *copy.moved);
    return copy;
}

/* The node that a loader runs after restoring, if there are lookup tables to fill. */
static bool add_table_filling(struct builder *b) {
    struct port *fillers = build_array(b, b->graph->names.count, sizeof *fillers);
    size_t count = 0;
    for (size_t n = 0; fillers && n < b->graph->names.count; n++)
        if (text_equal(b->graph->nodes[n].op_name, "InitializeTableV2"))
            fillers[count++] = (struct port){(int32_t)n, 0};
    if (count)
        BUILD(b, &op_no_op, .name = TABLES_NODE, .after = fillers, .after_count = count);
    return count > 0;
}

static json_t *list_aliases(const struct aliased *tensors, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_append(list, json_string(tensors[i].alias));
    return list;
}

static int add_signature(struct assembly *a, struct signature signature) {
    json_t *about = json_pack("{s:o, s:o}", "inputs", list_aliases(signature.inputs, signature.input_count), "outputs",
                              list_aliases(signature.outputs, signature.output_count));
    if (json_object_set_new(json_object_get(a->serving->summary, "signatures"), signature.name, about) < 0)
        return error_out_of_memory(a->builder.err);
    signature.method = PREDICT_METHOD;
    return serving_add_signature(&a->serving->meta, a->builder.graph, &signature, a->builder.err);
}

/* A placeholder's name with underscores for slashes, so that Python can pass it as a keyword. */
static const char *input_alias(struct builder *b, const char *name) {
    char *alias = (char *)build_name(b, "%s", name);
    for (char *slash = strchr(alias, '/'); slash; slash = strchr(slash, '/'))
        *slash = '_';
    return alias;
}

/* The signature's inputs are the placeholders that its output needs. */
static int add_matrix_signature(struct assembly *a, const char *name, struct aliased output) {
    struct builder *b = &a->builder;
    const struct graph *graph = b->graph;
    int32_t root = names_find(&graph->names, output.tensor);
    struct signature signature = {
        .name = name,
        .inputs = build_array(b, graph->names.count, sizeof output),
        .outputs = &output,
        .output_count = 1,
    };
    bool *needed = b->failed ? NULL : graph_ancestors(graph, &root, 1, b->err);
    if (!needed)
        return -1;
    for (size_t n = 0; n < graph->names.count; n++) {
        const struct node *node = &graph->nodes[n];
        if (needed[n] && node->op == &op_placeholder)
            signature.inputs[signature.input_count++] = (struct aliased){input_alias(b, node->name), node->name};
    }
    free(needed);
    return b->failed ? -1 : add_signature(a, signature);
}

static int add_matrix_signatures(struct assembly *a) {
    if (add_matrix_signature(a, DEFAULT_SIGNATURE, (struct aliased){EMBEDDINGS_NODE, EMBEDDINGS_NODE}) < 0 ||
        add_matrix_signature(a, PAIR_SIGNATURE, (struct aliased){"scores", PAIR_SCORES_NODE}) < 0)
        return -1;
    if (!a->model->pair_variable_count)
        return 0;
    return add_matrix_signature(a, LINK_SIGNATURE, (struct aliased){"scores", LINK_SCORES_NODE});
}

static int describe(struct assembly *a, const struct raw_signatures *raw, bool has_tables) {
    struct meta_graph *meta = &a->serving->meta;
    struct error *err = a->builder.err;
    a->serving->summary =
        json_pack("{s:{}, s:o}", "signatures", "columns", raw->columns ? json_incref(raw->columns) : json_object());
    if (!a->serving->summary)
        return error_out_of_memory(err);
    if (meta_graph_export(meta, a->builder.graph, err) < 0 ||
        description_write(meta, &a->model->description, err) < 0 ||
        saver_describe(meta, a->builder.graph, a->variables, a->variable_count, err) < 0 ||
        (has_tables && serving_set_init_op(meta, TABLES_NODE, err) < 0) ||
        (a->offer->has_encoder && add_matrix_signatures(a) < 0))
        return -1;
    for (size_t i = 0; i < raw->count; i++)
        if (add_signature(a, raw->items[i]) < 0)
            return -1;
    return 0;
}

int serving_graph_build(struct serving_graph *serving, const struct offer *offer,
                        const struct model_variable *variables, size_t variable_count, struct error *err) {
    struct graph graph = {0};
    struct raw_signatures raw = {0};
    size_t nodes = offer->model->graph.names.count;
    *serving = (struct serving_graph){.kept = alloc_array(nodes, sizeof *serving->kept, err)};
    struct assembly a = {serving, offer, offer->model, {.graph = &graph, .err = err, .failed = !serving->kept}};
    struct builder *b = &a.builder;
    a.for_matrices = build_array(b, nodes, sizeof *a.for_matrices);
    a.for_raw = build_array(b, nodes, sizeof *a.for_raw);
    a.reads = build_array(b, nodes, sizeof *a.reads);
    a.variables = build_array(b, variable_count, sizeof *a.variables);
    choose_nodes(&a);
    for (size_t i = 0; !b->failed && i < variable_count; i++)
        if (serving->kept[variables[i].node])
            add_variable(&a, &variables[i]);
    struct node_copy for_matrices = start_copy(&a), for_raw = start_copy(&a);
    node_copy_run(&for_matrices, a.for_matrices, "");
    if (offer->embeds || offer->predicts)
        raw = raw_signatures_build(offer, &for_raw, a.for_raw);
    bool has_tables = add_table_filling(b);
    saver_build(b, a.variables, a.variable_count);
    int rc = b->failed ? -1 : describe(&a, &raw, has_tables);
    json_decref(raw.columns);
    graph_release(&graph);
    return rc;
}

void serving_graph_release(struct serving_graph *serving) {
    meta_graph_release(&serving->meta);
    free(serving->kept);
    json_decref(serving->summary);
    *serving = (struct serving_graph){0};
}
