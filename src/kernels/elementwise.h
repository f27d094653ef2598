/* The element-wise loops of struct kernel_set, threaded. */
#ifndef GAE_KERNELS_ELEMENTWISE_H
#define GAE_KERNELS_ELEMENTWISE_H

#include "kernels/cpu.h"

/* `out` may be one of the operands' arrays. */
void elementwise_binary(const struct cpu *cpu, enum binary_kind kind, size_t count, struct operand a, struct operand b,
                        float *out);
void elementwise_map(const struct cpu *cpu, double (*function)(double), size_t count, const float *x, float *out);
void elementwise_map_pairs(const struct cpu *cpu, double (*function)(double, double), size_t count, struct operand a,
                           struct operand b, float *out);
void elementwise_adam(const struct cpu *cpu, const struct adam_step *step, size_t count);

#endif
