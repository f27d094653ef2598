/* The matrices that a model is fed. */
#ifndef GAE_DATASET_ADJACENCY_H
#define GAE_DATASET_ADJACENCY_H

#include "dataset/dataset.h"

enum edge_scope { TRAINING_EDGES, ALL_EDGES };

/* A zeroed value is safe to release. */
struct adjacency {
    struct csr target;      /* A + I, with 1 for every edge whatever its weight */
    struct csr propagation; /* D^-1/2 (W + I) D^-1/2, W being the weights or else A; shares the target's pattern */
};

int adjacency_build(const struct dataset *dataset, enum edge_scope scope, struct adjacency *adjacency,
                    struct error *err);
void adjacency_release(struct adjacency *adjacency);

#endif
