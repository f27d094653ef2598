#include "model/pair/pair_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "model/model.h"
#include "model/pair/fit.h"
#include "sys/capacity.h"

enum { PAIRS_AT_ONCE = 1 << 20, NO_FOLD = FOLDS, SCORING_KEY = 0 };

size_t pair_variable_count(const struct config *config) {
    return config->pair_model ? 2 * (config->pair_hidden.count + 1) + 1 : 0;
}

size_t pair_statistic_count(const struct description *description) {
    return description->is_base || !kind_is_plain(&description->kind) ? ALL_STATISTICS : PLAIN_STATISTICS;
}

struct shape pair_variable_shape(const struct description *description, size_t number) {
    const struct widths *hidden = &description->config.pair_hidden;
    size_t layer = number / 2;
    if (layer > hidden->count)
        return SHAPE_VECTOR(JOIN_TERMS);
    int64_t inputs = layer ? hidden->items[layer - 1] : (int64_t)pair_statistic_count(description);
    int64_t outputs = layer < hidden->count ? hidden->items[layer] : 1;
    return number % 2 ? SHAPE_VECTOR(outputs) : SHAPE_MATRIX(inputs, outputs);
}

/* A network that was trained near has never seen a walk return, so it has no weight for any such statistic. */
static bool was_trained_near(const struct perceptron *network) {
    const struct perceptron_layer *first = &network->layers[0];
    for (size_t input = NODE_RETURN_4; input <= NODE_RETURN_16; input++)
        for (size_t unit = 0; unit < first->outputs; unit++)
            if (first->weights[input * first->outputs + unit] != 0)
                return false;
    return pair_network_is_trained(network);
}

void pair_model_open(struct pair_model *p, const struct model *model, const struct session *session,
                     const struct dataset *dataset, enum edge_scope scope, const struct csr *edges) {
    const struct graph_kind *kind = model->description.is_base ? &dataset->kind : &model->description.kind;
    *p = (struct pair_model){
        .network.layer_count = model->pair_variable_count / 2,
        .join = session->variables[model_join(model)->node].f32,
        .scope = scope,
        .knows_times = kind_has_times(kind),
        .source = {.dataset = dataset,
                   .edges = edges,
                   .likeness = &p->likeness,
                   .cpu = &session->cpu,
                   .snapshot = kind_is_plain(kind) ? NULL : &p->snapshot,
                   .uses_arcs = kind_is_oriented(kind),
                   .forecasts = kind_has_times(kind) && is_forecast_from(dataset, scope)},
    };
    for (size_t i = 0; i < p->network.layer_count; i++) {
        const struct model_variable *kernel = model->pair_variables[2 * i], *bias = model->pair_variables[2 * i + 1];
        p->network.layers[i] = (struct perceptron_layer){.inputs = (size_t)kernel->shape.dims[0],
                                                         .outputs = (size_t)kernel->shape.dims[1],
                                                         .weights = session->variables[kernel->node].f32,
                                                         .biases = session->variables[bias->node].f32};
    }
    if (kind_is_plain(kind))
        p->network.layers[0].inputs = PLAIN_STATISTICS;
    p->source.is_near = was_trained_near(&p->network);
}

/* The walks are read at random, so they cannot be spilled for the most part. */
static int check_room(const struct pair_source *source, struct error *err) {
    enum { MOST_OVERDRAFT = 2 };
    double bytes = pair_graph_bytes(source->dataset, csr_entries(source->edges), false);
    if (source->is_near || bytes <= MOST_OVERDRAFT * capacity_memory_limit())
        return 0;
    return error_set(err,
                     "give the job more memory, or pretrain or fine-tune on this graph with the same memory and the "
                     "config's pair_reach at \"auto\", which gives a pair model that needs little",
                     "this pair model's walks need %.1f GB of memory, but this job may use %.1f GB", bytes / 1e9,
                     capacity_memory_limit() / 1e9);
}

const struct pair_source *pair_model_source(struct pair_model *p, struct error *err) {
    /* Features that are the rows of the adjacency matrix would show an edge that is hidden from the walks. */
    const struct dataset *dataset = p->source.dataset;
    bool uses_features = !dataset->preprocessing.matrix_features && !p->source.is_near;
    const struct csr *features = uses_features ? &dataset->features : &(struct csr){0};
    if (!p->has_source &&
        (check_room(&p->source, err) < 0 || likeness_open(&p->likeness, features, p->source.cpu, err) < 0 ||
         (p->source.snapshot && snapshot_take(&p->snapshot, dataset, p->scope, err) < 0)))
        return NULL;
    p->has_source = true;
    return &p->source;
}

const struct pair_graph *pair_model_graph(struct pair_model *p, struct error *err) {
    if (!p->has_graph && (!pair_model_source(p, err) || pair_graph_build(&p->graph, &p->source, NULL, err) < 0))
        return NULL;
    p->has_graph = true;
    return &p->graph;
}

static void drop_graph(struct pair_model *p) {
    pair_graph_release(&p->graph);
    p->has_graph = false;
}

struct application {
    struct pair_model *pair_model;
    struct statistics_request whole;
    uint8_t *folds; /* for each pair */
    size_t done;
    struct long_task task;

    /* The pairs of one fold that are worked on together, and their places among all. */
    struct edge *pairs;
    size_t *places;
    float *logits, *rows;
};

static int apply_to_gathered(struct application *a, size_t count, struct error *err) {
    size_t width = pair_model_width(a->pair_model);
    struct statistics_request some = {.pairs = a->pairs,
                                      .count = count,
                                      .width = width,
                                      .rows = a->rows,
                                      .network = a->whole.network,
                                      .logits = a->logits};
    if (pair_statistics(&a->pair_model->graph, &some, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        a->whole.logits[a->places[i]] = a->logits[i];
        if (a->rows)
            memcpy(a->whole.rows + a->places[i] * width, a->rows + i * width, width * sizeof(float));
    }
    a->done += count;
    long_task_update(&a->task, a->done);
    return 0;
}

/* Only one set of walks is in memory at a time. */
static int apply_to_fold(struct application *a, int fold, struct error *err) {
    struct pair_model *p = a->pair_model;
    size_t count = 0;
    if (!memchr(a->folds, fold, a->whole.count))
        return 0;
    int rc;
    if (fold == NO_FOLD) {
        rc = pair_model_graph(p, err) ? 0 : -1;
    } else {
        drop_graph(p);
        rc = pair_graph_build(&p->graph, &p->source, &(struct fold){SCORING_KEY, fold}, err);
    }
    for (size_t i = 0; rc == 0 && i < a->whole.count; i++) {
        if (a->folds[i] == fold) {
            a->pairs[count] = a->whole.pairs[i];
            a->places[count++] = i;
        }
        if (count == PAIRS_AT_ONCE || (count && i + 1 == a->whole.count)) {
            rc = apply_to_gathered(a, count, err);
            count = 0;
        }
    }
    if (fold != NO_FOLD)
        drop_graph(p);
    return rc;
}

int pair_model_apply(struct pair_model *p, const struct edge *pairs, size_t count, float *logits, float *rows,
                     struct error *err) {
    struct application a = {
        .pair_model = p,
        .whole = {.pairs = pairs, .count = count, .rows = rows, .network = &p->network, .logits = logits},
        .task = long_task_start("scoring pairs", count),
    };
    struct arena arena = {0};
    size_t most = MIN(count, PAIRS_AT_ONCE);
    int rc = -1;
    if (!pair_model_source(p, err) || !(a.folds = arena_array(&arena, count, sizeof *a.folds, err)) ||
        !(a.pairs = arena_array(&arena, most, sizeof *a.pairs, err)) ||
        !(a.places = arena_array(&arena, most, sizeof *a.places, err)) ||
        !(a.logits = arena_array(&arena, most, sizeof *a.logits, err)) ||
        (rows && !(a.rows = arena_array(&arena, most, pair_model_width(p) * sizeof(float), err))))
        goto done;
    for (size_t i = 0; i < count; i++) {
        struct edge key = dataset_key(p->source.dataset, pairs[i]);
        a.folds[i] = (uint8_t)(pair_source_has(&p->source, key) ? fold_of(SCORING_KEY, key) : NO_FOLD);
    }
    rc = 0;
    for (int fold = 0; rc == 0 && fold <= NO_FOLD; fold++)
        rc = apply_to_fold(&a, fold, err);
done:
    arena_release(&arena);
    return rc;
}

void pair_model_release(struct pair_model *p) {
    pair_graph_release(&p->graph);
    likeness_release(&p->likeness);
    snapshot_release(&p->snapshot);
    *p = (struct pair_model){0};
}
