/* The definition of a reconstruction loss, which is all that configs, the builder and the forecast know of it. Each
 * loss has a file of its own and a row in losses.c; docs/contributing/extending.md shows how to add one. */
#ifndef GAE_MODEL_BUILD_LOSS_DEF_H
#define GAE_MODEL_BUILD_LOSS_DEF_H

#include "dataset/dataset.h"
#include "graph/graph.h"
#include "model/config.h"

struct network;

/* The pairs of nodes that one training step scores, for the forecast of time. */
struct loss_cost {
    double all_pairs;     /* in dense tiles; each unordered pair counts once */
    double sampled_pairs; /* one at a time */
};

/* All float32. The two counts come from the feeds, so that one graph serves every dataset. */
struct loss_inputs {
    struct port z;     /* the embeddings of the training pass, with their noise */
    struct port nodes; /* N, a scalar */
    struct port pairs; /* N^2, a scalar */
};

struct loss_def {
    struct config_choice choice;
    bool takes_any_decoder; /* also the MLP, and an offset; otherwise it is for the bare inner product */

    /* A definition has one of these two. `build` adds the loss, a float32 scalar. `choose` names another loss that
     * suits `dataset`, which may be NULL, and says why. */
    struct port (*build)(struct network *network, struct loss_inputs inputs);
    const struct loss_def *(*choose)(const struct config *config, const struct dataset *dataset, const char **reason);

    /* `graph` is the model as it was built, perhaps for other data than `dataset`. */
    struct loss_cost (*cost)(const struct config *config, const struct graph *graph, const struct dataset *dataset);
};

extern const struct loss_def loss_exact, loss_sampled, loss_subgraph, loss_auto, loss_features;

#define SAMPLED_LOSS_KEYS "offset", "negatives", "skip_isolated"

/* A row of the table, or NULL past the last. The first is the default. */
const struct loss_def *loss_at(size_t number);
const struct loss_def *loss_of(const struct config *config);

/* The sum of N^2 over the graphs of a dataset. */
double loss_pairs_within_graphs(const struct dataset *dataset);

#endif
