#include "train/memory_probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/products.h"
#include "model/feeds.h"
#include "model/fine_tuning.h"
#include "sys/capacity.h"

/* A probe has a multiple of some unit of nodes: at least this many, and this many for each of a node's edges. */
enum { LEAST_UNIT = 32, UNIT_PER_DEGREE = 4 };
/* With more, the probes of a dense graph would be larger than the graph. Its other edges are counted separately. */
enum { MOST_EDGES_PER_NODE = 128 };
/* The transpose of a sparse matrix has a column, a value and a place for each entry. */
enum { BYTES_OF_TRANSPOSED_ENTRY = 16 };

struct probe_size {
    int32_t nodes;
    double edges_per_node;
};

/* Must not move. */
struct probe {
    const struct probe_request *request;
    struct dataset graph;
    struct csr features;
    struct feeds feeds;
    struct session session;
    struct plan *plans[2];
    struct error *err;
};

/* A ring in which each node links to some of the next odd ones, so that it has two sides. */
static int make_graph(struct probe *p, struct probe_size size) {
    const struct dataset *real = p->request->dataset;
    struct edge_list *edges = &p->graph.edges[EDGES_TRAIN];
    int32_t nodes = size.nodes;
    size_t count = (size_t)ceil(size.edges_per_node * nodes);
    p->graph = (struct dataset){.ids.count = (size_t)nodes, .kind = real->kind};
    edges->is_directed = real->kind.is_directed;
    if (real->kind.has_sides && !(p->graph.sides = alloc_array((size_t)nodes, sizeof *p->graph.sides, p->err)))
        return -1;
    for (int32_t node = 0; p->graph.sides && node < nodes; node++)
        p->graph.sides[node] = node % 2;
    for (size_t i = 0; i < count; i++) {
        int32_t node = (int32_t)(i % (size_t)nodes), reach = (int32_t)(2 * (i / (size_t)nodes) + 1);
        if (edge_list_add(edges, (struct edge){node, (node + reach) % nodes}, p->err) < 0)
            return -1;
    }
    return edge_list_merge(edges, (size_t)nodes, p->err);
}

static double cells_per_node(const struct probe_request *request) {
    double own = feature_space_learnt_nodes(&request->model->description.features) ? 1 : 0;
    return own + (double)csr_entries(&request->dataset->features) / (double)request->dataset->ids.count;
}

static bool takes_dense_features(const struct probe_request *request) {
    const struct feature_space *space = &request->model->description.features;
    return csr_is_dense(&request->dataset->features) && !space->has_node_rows;
}

/* The rows of the input weights shrink with the graph, where the model allows that. */
static int32_t input_rows(const struct probe_request *request, int32_t nodes) {
    double rows = (double)feature_space_rows(&request->model->description.features);
    if (takes_dense_features(request) || model_needs_all_input_rows(request->model))
        return (int32_t)rows;
    return (int32_t)ceil(rows * nodes / (double)request->dataset->ids.count);
}

static int make_features(struct probe *p, int32_t nodes) {
    int32_t columns = input_rows(p->request, nodes);
    double cells = cells_per_node(p->request);
    struct csr *features = &p->features;
    if (csr_allocate(features, nodes, columns, (size_t)(cells * nodes), p->err) < 0)
        return -1;
    for (int32_t node = 0; node < nodes; node++)
        features->row_start[node + 1] = (int64_t)(cells * (node + 1));
    for (size_t at = 0; at < csr_entries(features); at++) {
        features->column[at] = (int32_t)(at % (size_t)columns);
        features->value[at] = 1;
    }
    return takes_dense_features(p->request) ? csr_densify(features, p->err) : 0;
}

static struct shape shape_in_probe(const struct probe *p, const struct model_variable *variable) {
    return variable->has_feature_rows ? SHAPE_MATRIX(p->features.columns, variable->shape.dims[1]) : variable->shape;
}

/* Such a model is about to be refused, and a probe would first fill the disk with its spilled variables. */
static bool variables_exceed_memory(const struct probe *p) {
    const struct model *model = p->request->model;
    double bytes = 0;
    for (const struct model_variable *v = model->variables; v < model->variables + model->variable_count; v++) {
        struct shape shape = shape_in_probe(p, v);
        bytes += (double)shape_count(&shape) * (double)dtype_size(v->dtype);
    }
    return bytes > capacity_memory_limit();
}

static int make_variables(struct probe *p) {
    const struct model *model = p->request->model;
    if (variables_exceed_memory(p))
        return error_set(p->err, NULL, "the model is too large to probe");
    for (const struct model_variable *v = model->variables; v < model->variables + model->variable_count; v++) {
        struct tensor *value = &p->session.variables[v->node];
        if (v->kind == VARIABLE_COMPANION)
            continue;
        if (tensor_resize(value, v->dtype, shape_in_probe(p, v), p->err) < 0)
            return -1;
        memset(value->data, 0, tensor_bytes(value));
    }
    return 0;
}

static int feed_anchors(struct probe *p) {
    static const float ONE = 1;
    struct tensor one = tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, &ONE);
    for (size_t w = 0; p->request->is_anchored && w < p->request->model->weight_count; w++)
        if (tuning_feed_anchor(p->request->model, w, &(struct anchor){one, one}, &p->session, p->err) < 0)
            return -1;
    return 0;
}

/* The plans run twice, in turn, as they do between validations, since they share the session's pool. */
static int run_plans(struct probe *p) {
    const struct model *model = p->request->model;
    const struct plan_request requests[] = {
        {.fetches = &model->loss, .fetch_count = 1, .targets = &model->train_op.node, .target_count = 1},
        {.fetches = &model->embeddings, .fetch_count = 1}};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (!(p->plans[i] = plan_create(&p->session, requests[i], p->err)) || plan_run(p->plans[i], p->err) < 0)
            return -1;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (plan_run(p->plans[i], p->err) < 0)
            return -1;
    return 0;
}

static int measure(const struct probe_request *request, struct probe_size size, double *bytes, struct error *err) {
    struct probe p = {.request = request, .err = err};
    struct cpu cpu;
    int rc = -1;
    if (make_graph(&p, size) < 0 || make_features(&p, size.nodes) < 0 || cpu_open(&cpu, 1, err) < 0 ||
        session_open(&p.session, &request->model->graph, cpu, err) < 0)
        goto done;
    p.session.fusion = request->fusion;
    if (make_variables(&p) < 0 || feed_anchors(&p) < 0 ||
        feeds_bind_matrix(&p.feeds, &p.features, &p.session, err) < 0 ||
        feeds_bind_edges(&p.feeds, &p.graph, TRAINING_EDGES, request->model->description.config.adjacency, &p.session,
                         err) < 0 ||
        run_plans(&p) < 0)
        goto done;
    *bytes = (double)(plan_bytes(p.plans[0]) + plan_bytes(p.plans[1]) + session_spare_bytes(&p.session) +
                      feeds_bytes(&p.feeds));
    rc = 0;
done:
    plan_free(p.plans[0]);
    plan_free(p.plans[1]);
    session_release(&p.session);
    feeds_release(&p.feeds);
    csr_release(&p.features);
    dataset_release(&p.graph);
    return rc;
}

/* A kernel keeps this copy itself, so no plan holds it; and it does so only for some shapes, which a probe lacks. */
static double transposed_bytes_per_node(const struct probe_request *request) {
    const struct feature_space *space = &request->model->description.features;
    bool is_wide = 4 * feature_space_rows(space) > request->dataset->ids.count;
    double copies = description_has_cover(&request->model->description) ? 2 : 1;
    return is_wide && !takes_dense_features(request) ? copies * cells_per_node(request) * BYTES_OF_TRANSPOSED_ENTRY : 0;
}

static int extend_probes(const struct probe_request *request, struct step_memory *memory, struct error *err) {
    double real_edges = (double)request->dataset->edges[EDGES_TRAIN].count / (double)request->dataset->ids.count;
    double edges = fmin(real_edges, MOST_EDGES_PER_NODE), bytes[3] = {0}, with_half_the_edges = 0, per_edge = 0;
    double unit = fmax(LEAST_UNIT, 2 * ceil(UNIT_PER_DEGREE * edges / 2));
    if (!request->fusion) /* so that the tensors of all pairs are the largest, as they will be */
        unit = fmax(unit, 2.0 * (double)MIN(request->model->description.config.latent, 256));
    size_t probes = request->fusion ? 2 : 3;
    for (size_t i = 0; i < probes; i++)
        if (measure(request, (struct probe_size){(int32_t)((double)(i + 1) * unit), edges}, &bytes[i], err) < 0)
            return -1;
    if (real_edges > edges) {
        if (measure(request, (struct probe_size){(int32_t)unit, edges / 2}, &with_half_the_edges, err) < 0)
            return -1;
        per_edge = fmax(bytes[0] - with_half_the_edges, 0) / (unit * edges / 2);
    }
    double bend = request->fusion ? 0 : fmax(bytes[2] - 2 * bytes[1] + bytes[0], 0) / 2;
    double slope = fmax(bytes[1] - bytes[0] - 3 * bend, 0);
    *memory = (struct step_memory){.fixed = fmax(bytes[0] - slope - bend, 0),
                                   .per_node = slope / unit + (real_edges - edges) * per_edge +
                                               transposed_bytes_per_node(request),
                                   .per_pair = bend / (unit * unit)};
    return 0;
}

int memory_probe(const struct probe_request *request, struct step_memory *memory, struct error *err) {
    *memory = (struct step_memory){0};
    return extend_probes(request, memory, err) < 0 && err->code == ERROR_OUT_OF_MEMORY ? -1 : 0;
}
