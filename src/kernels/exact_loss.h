/* The weighted cross-entropy between sigmoid(z z^T) and a sparse target, summed over all N x N pairs, and its
 * gradient. Memory is linear in nodes and edges, whatever the number of threads. */
#ifndef GAE_KERNELS_EXACT_LOSS_H
#define GAE_KERNELS_EXACT_LOSS_H

#include "kernels/cpu.h"

struct exact_loss {
    const float *z; /* one row of `width` for each row of `target` */
    size_t width;
    const struct csr *target; /* square */
    float positive_weight;
    float *gradient; /* shaped like z */
};

/* Floats of scratch that exact_loss_run needs. */
size_t exact_loss_scratch(const struct exact_loss *loss);
/* Fill the gradient and return the sum. */
double exact_loss_run(const struct cpu *cpu, const struct exact_loss *loss, float *scratch);

#endif
