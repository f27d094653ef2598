/* The memory of a step comes from its plan (memory_probe.h). For its time, the encoder's and the loss's definitions say
 * how much work it is, and the rates here are fitted to the runs in docs/performance.md. */
#include "train/forecast.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/progress.h"
#include "model/build/encoder_def.h"
#include "model/build/loss_def.h"
#include "sys/ranks.h"
#include "train/trainer.h"

/* The program and its libraries. */
#define PROGRAM_BYTES 30e6
/* A graph of no more nodes is not probed, since a probe would take about as long as its steps. */
enum { SMALL_GRAPH_NODES = 512 };
/* Per thread and second: elements of rows that are fetched at random, and multiply-adds in dense products. */
#define GATHER_RATE 2.3e9
#define DENSE_RATE 3e10

#define LONG_RUN_SECONDS 10.0
#define LARGE_RUN_BYTES 1e9
#define SLOW_STEP_SECONDS 5.0

/* Each has a pointer, its text, and two to four slots of a hash table. */
static double names_bytes(const struct names *names) {
    double bytes = (double)(names->count * sizeof *names->items + names->slot_count * 2 * sizeof(int32_t));
    for (size_t i = 0; i < names->count; i++)
        bytes += (double)strlen(names->items[i]) + 1;
    return bytes;
}

static double edges_bytes(const struct edge_list *edges) {
    return (double)edges->count * (double)(sizeof *edges->items + (edges->weights ? sizeof *edges->weights : 0) +
                                           (edges->times ? sizeof *edges->times : 0));
}

/* A model with a row for each node has their ids in its description, and in its .meta as read and as written. */
static double ids_bytes(const struct trainer *t) {
    const struct names *known = feature_space_learnt_nodes(&t->model.description.features);
    return names_bytes(&t->dataset.ids) + (known ? 3 * names_bytes(known) : 0);
}

static double dataset_bytes(const struct dataset *dataset) {
    double bytes = (double)(csr_bytes(&dataset->features) + csr_bytes(&dataset->labels)) +
                   edges_bytes(&dataset->records) + edges_bytes(&dataset->weak);
    for (int role = 0; role < EDGE_ROLES; role++)
        bytes += edges_bytes(&dataset->edges[role]);
    return bytes;
}

static void count_variables(const struct trainer *t, struct memory_forecast *f) {
    const struct model *model = &t->model;
    for (const struct model_variable *v = model->variables; v < model->variables + model->variable_count; v++)
        f->variables += (double)shape_count(&v->shape) * (double)dtype_size(v->dtype);
    f->copies = model->description.config.keep == KEEP_BEST ? f->variables : 0;
    for (size_t w = 0; w < model->weight_count; w++)
        if (tuning_anchors_weight(&t->record.tuning, model, w))
            f->copies += (double)shape_count(&model->weights[w]->shape) * sizeof(float);
}

int forecast_memory(const struct trainer *t, bool fusion, struct memory_forecast *f, struct error *err) {
    const struct dataset *dataset = &t->dataset;
    size_t nodes = dataset->ids.count, entries = nodes + 2 * dataset->edges[EDGES_TRAIN].count;
    double matrices = dataset->kind.is_directed ? 2 : 1, ids = ids_bytes(t);
    *f = (struct memory_forecast){.data = PROGRAM_BYTES + ids + dataset_bytes(dataset), .nodes = (double)nodes};
    f->graph = PROGRAM_BYTES + ids + matrices * (double)(entries * 2 * sizeof(float) + nodes * sizeof(int64_t));
    count_variables(t, f);
    if (t->model.pair_variable_count)
        f->pair_model = f->graph - PROGRAM_BYTES - ids + pair_training_bytes(&t->model.description, dataset);
    struct probe_request request = {&t->model, dataset, fusion, t->record.tuning.anchor > 0};
    return nodes > SMALL_GRAPH_NODES ? memory_probe(&request, &f->step, err) : 0;
}

double forecast_whole_steps(const struct memory_forecast *f) {
    return f->data + f->variables + f->copies + step_memory_at(f->step, f->nodes);
}

double forecast_whole_peak(const struct memory_forecast *f) {
    return fmax(forecast_whole_steps(f), f->data + f->variables + f->pair_model);
}

struct workload {
    const struct trainer *trainer;
    const struct config *config;
    struct encoder_cost encoder;
    struct loss_cost loss;
    double nodes;
    double entries, feature_entries; /* of the adjacency matrix and of the features */
    double weights;                  /* elements */
    bool has_dense_features;
};

static struct workload measure(const struct trainer *t) {
    const struct config *config = &t->model.description.config;
    const struct csr *features = &t->dataset.features;
    double copies = t->dataset.kind.is_directed ? 2 : 1; /* of each node, in the double cover */
    double nodes = copies * (double)t->dataset.ids.count, edges = (double)t->dataset.edges[EDGES_TRAIN].count;
    struct workload w = {
        .trainer = t,
        .config = config,
        .encoder = encoder_of(config)->cost(config),
        .loss = loss_of(config)->cost(config, &t->model.graph, &t->dataset),
        .nodes = nodes,
        .entries = 2 * edges + nodes,
        .feature_entries = features->columns ? copies * (double)csr_entries(features) : nodes,
        .has_dense_features = csr_is_dense(features),
    };
    for (size_t i = 0; i < t->model.weight_count; i++)
        w.weights += (double)shape_count(&t->model.weights[i]->shape);
    return w;
}

/* The exact decoder's speed differs too much between processors to assume one, so a few tiles are timed. */
static double seconds_per_pair(const struct cpu *cpu, int64_t latent) {
    enum { REPEATS = 50 };
    static float z[TILE * TILE_LANES], gradient[TILE * TILE_LANES];
    double started = clock_seconds();
    for (int i = 0; i < REPEATS; i++)
        cpu->kernels->pair_tile(&(struct pair_tile){TILE_LANES, TILE_LANES, TILE, TILE, z, z, z, gradient, gradient});
    double products = 0.75 * ceil((double)latent / TILE_LANES), activation = 0.25;
    return (clock_seconds() - started) / (REPEATS * TILE * TILE) * (products + activation);
}

static double seconds_in_exact_loss(const struct workload *w) {
    const struct cpu *cpu = &w->trainer->session.cpu;
    if (w->loss.all_pairs <= 0)
        return 0;
    return w->loss.all_pairs * seconds_per_pair(cpu, w->config->latent) / (cpu->threads * ranks_count());
}

/* Every product is made again for its gradient. */
static double seconds_elsewhere(const struct workload *w) {
    const struct config *config = w->config;
    double projection = 2 * w->feature_entries * w->encoder.projected_columns;
    double propagation = 2 * w->entries * (1 - config->edge_mask) * w->encoder.propagated_columns;
    double decoding = w->loss.sampled_pairs * (double)config->latent;
    double gathered = propagation + 4 * decoding + 10 * w->weights +
                      (w->has_dense_features ? w->feature_entries : projection * (1 - config->feature_dropout));
    double dense = (w->has_dense_features ? projection : 0) +
                   (config->decoder == DECODER_MLP ? 3 * decoding * (double)config->decoder_hidden : 0);
    return (gathered / GATHER_RATE + dense / DENSE_RATE) / w->trainer->session.cpu.threads;
}

void forecast_announce(const struct trainer *t, double bytes) {
    struct workload w = measure(t);
    int64_t steps = t->goal - t->record.step;
    double exact = seconds_in_exact_loss(&w), seconds = (exact + seconds_elsewhere(&w)) * (double)steps;
    if (seconds > LONG_RUN_SECONDS || bytes > LARGE_RUN_BYTES)
        notice("expect about %.1f GB of memory, and roughly %s for %" PRId64 " steps", fmax(bytes / 1e9, 0.1),
               duration_format(ceil(seconds)).text, steps);
    if (exact > SLOW_STEP_SECONDS)
        notice_warning("the exact loss takes time for every pair of nodes; gae-build --set loss=sampled takes it only "
                       "for the edges");
}
