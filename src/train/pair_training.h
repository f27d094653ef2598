/* Training the pair model beside the autoencoder. The network does not depend on the autoencoder, so it is trained
 * once, before the first step or beside a GPU's (pair_overlap.h). The join does, and is fitted for each checkpoint. */
#ifndef GAE_TRAIN_PAIR_TRAINING_H
#define GAE_TRAIN_PAIR_TRAINING_H

#include "model/model.h"
#include "model/pair/join.h"

/* It borrows the first four. With the rest zeroed, it is safe to release. */
struct pair_training {
    const struct model *model;
    const struct session *session;
    const struct dataset *dataset;
    const struct csr *edges; /* the target matrix of the training edges */
    uint64_t seed;

    bool joins; /* the network is trained, and `examples` are drawn */
    struct join_examples examples;
};

/* The most memory that pair_training_start takes. */
double pair_training_bytes(const struct description *description, const struct dataset *dataset);
/* Train the network, if `trains_network`, and prepare the join. Returns 0, -1, or 1 if the process was asked to stop,
 * and then nothing has changed. */
int pair_training_start(struct pair_training *training, bool trains_network, struct error *err);
/* The autoencoder's part of what pair_training_join needs, from the embeddings of the training edges. Free it. */
double *pair_training_measure(const struct pair_training *training, const struct tensor *embeddings, struct error *err);
/* Fit the session's join to those embeddings. */
int pair_training_join(const struct pair_training *training, const struct tensor *embeddings, struct error *err);
void pair_training_release(struct pair_training *training);

#endif
