/* The exact loss among chosen nodes only, and only within each graph: a block of the whole for each. Edges and
 * non-edges count equally over all blocks together, and the result is their mean. */
#ifndef GAE_KERNELS_BLOCK_LOSS_H
#define GAE_KERNELS_BLOCK_LOSS_H

#include "kernels/sampling.h"

struct block_loss {
    const float *z;
    size_t width;
    const struct csr *target; /* A + I */
    const float *chosen;      /* above zero for each node that takes part */
    struct graph_starts graphs;
    float *gradient; /* shaped like z */

    size_t most_nodes, most_entries; /* of a block; these three are set by block_loss_scratch */
    double ones, zeros;
};

/* Bytes of aligned scratch that block_loss_run needs. */
size_t block_loss_scratch(const struct cpu *cpu, struct block_loss *loss);
/* Fill the gradient and return the loss. */
double block_loss_run(const struct cpu *cpu, const struct block_loss *loss, char *scratch);

#endif
