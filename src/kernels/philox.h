/* TensorFlow's stateless random numbers: Philox 4x32-10 (Salmon et al., 2011). Element i depends only on the seed
 * and i, so neither threads nor restarts change it. */
#ifndef GAE_KERNELS_PHILOX_H
#define GAE_KERNELS_PHILOX_H

#include "kernels/cpu.h"

enum distribution { DISTRIBUTION_UNIFORM, DISTRIBUTION_NORMAL };

void philox_fill(const struct cpu *cpu, enum distribution distribution, const uint64_t seed[2], size_t count,
                 float *out);

#endif
