/* Propagation for a matrix that is spilled (base/spill.h), and so must not be read at random. Its columns are
 * independent, so as many as fit are copied into memory, take all their hops there, and are written back. */
#ifndef GAE_KERNELS_STRIPS_H
#define GAE_KERNELS_STRIPS_H

#include "kernels/propagation.h"

/* It gives what propagation_run does, and needs no `spare`. */
int propagation_run_in_strips(const struct cpu *cpu, const struct propagation *propagation, struct error *err);

#endif
