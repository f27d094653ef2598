#include "train/pair_training.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "model/pair/fit.h"
#include "sys/capacity.h"

/* The edges that the config's steps are meant for. A smaller graph takes fewer steps, since it would only be learnt by
 * heart. A much larger one gives more examples, up to some times as many, and takes as many more steps. */
enum { USUAL_EXAMPLES = 6000, SMALL_GRAPH_EDGES = 4000, MOST_EFFORT = 4, NON_EDGES_PER_EDGE = 24 };
/* Beyond either, the pair model looks only near. docs/pair-model.md repeats them. */
enum { MOST_NODES_FOR_WALKS = 250000 };
#define WALKS_SHARE_OF_MEMORY 0.45

/* A model of a graph with times is to forecast. Where a hash holds edges out it must find missing ones too, and so it
 * does if the past has too few cuts to learn from. */
static int gather(struct examples_of_pairs *examples, struct pair_source source, bool knows_times,
                  struct example_budget budget, struct error *err) {
    bool finds_missing = !source.forecasts;
    int rc = 0;
    if (knows_times) {
        source.forecasts = true;
        rc = examples_gather(examples, &source, &budget, err);
        source.forecasts = false;
    }
    if (rc == 0 && (finds_missing || !examples->edge_count))
        rc = examples_gather(examples, &source, &budget, err);
    return rc;
}

static size_t count_entries(const struct dataset *dataset) {
    return dataset->ids.count + 2 * dataset->edges[EDGES_TRAIN].count;
}

static bool is_to_be_near(const struct config *config, const struct dataset *dataset) {
    if (config->pair_reach != PAIR_REACH_AUTO)
        return config->pair_reach == PAIR_REACH_NEAR;
    return dataset->ids.count > MOST_NODES_FOR_WALKS ||
           pair_graph_bytes(dataset, count_entries(dataset), false) > WALKS_SHARE_OF_MEMORY * capacity_memory_limit();
}

static double effort_for(const struct dataset *dataset) {
    return fmin(fmax((double)dataset->edges[EDGES_TRAIN].count / FOLDS / USUAL_EXAMPLES, 1), MOST_EFFORT);
}

double pair_training_bytes(const struct description *description, const struct dataset *dataset) {
    double examples = USUAL_EXAMPLES * effort_for(dataset) * (1 + NON_EDGES_PER_EDGE);
    return pair_graph_bytes(dataset, count_entries(dataset), is_to_be_near(&description->config, dataset)) +
           examples * (double)(pair_statistic_count(description) * sizeof(float) + sizeof(struct example) + 24);
}

static int train_network(const struct pair_training *t, struct pair_model *pair_model, struct error *err) {
    double edges = (double)t->dataset->edges[EDGES_TRAIN].count;
    double effort = effort_for(t->dataset);
    double steps = (double)t->model->description.config.pair_steps * effort * fmin(sqrt(edges / SMALL_GRAPH_EDGES), 1);
    bool is_near = is_to_be_near(&t->model->description.config, t->dataset);
    /* A network that has learnt from long walks cannot do without them. */
    bool is_trained = pair_network_is_trained(&pair_model->network) && (pair_model->source.is_near || !is_near);
    struct example_budget budget = {.edges = (size_t)fmin(USUAL_EXAMPLES * effort, 10 * steps + 1),
                                    .non_edges_per_edge = NON_EDGES_PER_EDGE,
                                    .seed = t->seed};
    struct fit_options options = {.steps = (size_t)steps,
                                  .learning_rate = is_trained ? 0.002 : 0.005,
                                  .decay = is_trained ? 1 : 0.5,
                                  .starts_afresh = !is_trained,
                                  .is_one_graph = true,
                                  .seed = t->seed};
    struct examples_of_pairs examples = {.width = pair_model_width(pair_model)};
    if (!options.steps)
        return 0;
    if (is_near && t->model->description.config.pair_reach == PAIR_REACH_AUTO)
        notice("to save time and memory, the pair model looks three steps far (see pair_reach in docs/configs.md)");
    pair_model->source.is_near = is_near;
    const struct pair_source *source = pair_model_source(pair_model, err);
    int rc = source ? gather(&examples, *source, pair_model->knows_times, budget, err) : -1;
    if (rc == 0)
        rc = pair_network_fit(&pair_model->network, &examples, &options, source->cpu, err);
    examples_release(&examples);
    return rc;
}

int pair_training_start(struct pair_training *t, bool trains_network, struct error *err) {
    struct pair_model pair_model;
    pair_model_open(&pair_model, t->model, t->session, t->dataset, TRAINING_EDGES, t->edges);
    int rc = trains_network ? train_network(t, &pair_model, err) : 0;
    t->joins = rc == 0 && pair_network_is_trained(&pair_model.network);
    if (t->joins)
        rc = join_examples_draw(&t->examples, &pair_model, t->seed, err);
    pair_model_release(&pair_model);
    return rc;
}

double *pair_training_measure(const struct pair_training *t, const struct tensor *embeddings, struct error *err) {
    struct pair_scorer autoencoder = scorer_of_model(t->model, t->session, embeddings);
    return join_examples_score(&t->examples, &autoencoder, err);
}

int pair_training_join(const struct pair_training *t, const struct tensor *embeddings, struct error *err) {
    double *logits = pair_training_measure(t, embeddings, err);
    if (!logits)
        return -1;
    join_fit(&t->examples, logits, t->session->variables[model_join(t->model)->node].f32);
    free(logits);
    return 0;
}

void pair_training_release(struct pair_training *t) {
    join_examples_release(&t->examples);
    *t = (struct pair_training){0};
}
