/* A model's graph while it is being built: the parts that encoders, losses and optimizers share. */
#ifndef GAE_MODEL_NETWORK_H
#define GAE_MODEL_NETWORK_H

#include "model/description.h"
#include "tfio/saver.h"

/* The graph's public names. */
#define FEATURES_FEED "features"
#define PROPAGATION_FEED "adj"
#define TARGET_FEED "adj_orig"
#define SEED_NODE "seed"
#define SEED_DEFAULT_NODE "seed/default"
#define EMBEDDINGS_NODE "embeddings"
#define LOSS_NODE "loss"
#define TRAIN_NODE "train_op"

enum { MOST_VARIABLES = 3 * MOST_WEIGHTS + 3 };

struct network {
    struct builder builder;
    const struct config *config;
    size_t feature_width;
    const struct names *weight_keys; /* the names to give the weights, in order; empty for the usual ones */

    struct sparse_ports features, propagation, target;
    struct port seed, step;
    int64_t random_streams;

    struct saved_variable variables[MOST_VARIABLES];
    const char *roles[MOST_VARIABLES];
    size_t variable_count, weight_count;
    size_t step_variable;
};

struct encoding {
    struct port mean, log_std; /* `log_std` only if the model is variational */
};

/* Add the feeds, the seed and the step counter. */
void network_start(struct network *network);
/* Add a variable; its node is named `key` if a node can be. Returns its place in `variables`. */
size_t network_variable(struct network *network, const char *name, const char *key, const char *role,
                        struct shape shape, struct port initial_value);
/* Add a trainable matrix with Glorot's uniform initialiser, and return its value. */
struct port network_weight(struct network *network, const char *usual_name, const char *role, int64_t rows,
                           int64_t columns);
/* Standard normal noise shaped like `like`: a function of the seed and the step alone. */
struct port network_noise(struct network *network, struct port like);

/* encoder.c */
struct encoding network_encode(struct network *network);
/* loss.c */
struct port network_loss(struct network *network, struct encoding encoding);
/* optimizer.c: adds TRAIN_NODE. */
void network_minimise(struct network *network, struct port loss);

#endif
