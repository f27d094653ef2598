/* Training the pair network on examples. */
#ifndef GAE_MODEL_PAIR_FIT_H
#define GAE_MODEL_PAIR_FIT_H

#include "model/pair/examples.h"

struct fit_options {
    size_t steps;
    double learning_rate;
    double decay;       /* towards zero, or towards the weights that a trained network came with */
    bool starts_afresh; /* even if the network is trained */
    /* Then the graph's own statistics say nothing about the examples, and their weights stay as they are. */
    bool is_one_graph;
    /* Only the first layer's weights of the kinds' statistics change, so a plain graph keeps its scores. */
    bool learns_only_kinds;
    uint64_t seed;
};

/* A network starts with zeros, which give every pair the logit 0. */
bool pair_network_is_trained(const struct perceptron *network);
/* Train from the network's weights, or from random ones if it is untrained. It uses up the examples' statistics. The
 * result does not depend on the threads. Returns 0, -1, or 1 if the process was asked to stop; only with 0 does the
 * network change. */
int pair_network_fit(const struct perceptron *network, struct examples_of_pairs *examples,
                     const struct fit_options *options, const struct cpu *cpu, struct error *err);

#endif
