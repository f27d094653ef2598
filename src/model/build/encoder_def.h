/* The definition of an encoder, which is all that configs, the builder and the forecast know of it. Each encoder has a
 * file of its own and a row in encoders.c; docs/contributing/extending.md shows how to add one. */
#ifndef GAE_MODEL_BUILD_ENCODER_DEF_H
#define GAE_MODEL_BUILD_ENCODER_DEF_H

#include "graph/graph.h"
#include "model/config.h"

struct encoder; /* an encoder while it is being built: see encoder_layers.h */

/* An encoder ends in one head, or in two if the model is variational. */
enum encoder_head { HEAD_MEAN, HEAD_LOG_STD };

/* What one training step takes, for the forecast of time. Columns are those of a matrix that has a row for
 * each node. */
struct encoder_cost {
    double projected_columns;  /* computed from the features, over all heads */
    double hidden_columns;     /* of the layers before the heads */
    double propagated_columns; /* multiplied by the adjacency matrix, counted once for each hop */
};

struct encoder_def {
    struct config_choice choice;
    struct widths default_hidden; /* for a config without the key "hidden" */
    const char *summary;          /* goes before "GAE" in gae-build's summary, with its space */
    /* What the variables' names start with. Checkpoints have these names, so they never change. */
    const char *scope, *variational_scope;
    bool takes_any_adjacency; /* its gradients do not rely on that matrix being symmetric */

    /* How often add_weights calls encoder_add_layer. The first layer is the one that takes the features. */
    size_t (*weight_count)(const struct config *config);
    void (*add_weights)(struct encoder *encoder);
    /* The layers that the heads share. Returns their output, or ENCODER_FEATURES if there are none. This and `head`
     * are called a second time for a model that trains with dropout or masking. */
    struct port (*trunk)(struct encoder *encoder);
    /* From the trunk's output to a matrix of `latent` columns. */
    struct port (*head)(struct encoder *encoder, enum encoder_head head, struct port input);

    struct encoder_cost (*cost)(const struct config *config);
};

/* A row of the table, or NULL past the last. The first is the default. */
const struct encoder_def *encoder_at(size_t number);
/* The row of an encoder that the table is known to have. */
int encoder_number(const char *name);
const struct encoder_def *encoder_of(const struct config *config);

#endif
