/* The processor as a device: a kernel set and a number of threads. */
#ifndef GAE_KERNELS_CPU_H
#define GAE_KERNELS_CPU_H

#include "base/workers.h"
#include "kernels/kernel_set.h"

enum { CPU_MOST_THREADS = 1024 };

struct cpu {
    const struct kernel_set *kernels;
    int threads;
};

/* Take the fastest kernels that run here, or those named in GAE_SIMD. Zero `threads` means one per usable core. */
int cpu_open(struct cpu *cpu, int threads, struct error *err);
/* The sets that this processor can run, fastest first; NULL past the last. */
const struct kernel_set *cpu_kernel_set(size_t index);

/* How many parts `work` multiply-adds are worth dividing into. */
int cpu_parts(const struct cpu *cpu, size_t work);
/* Call `task` once for each part, with denormals flushed to zero as TensorFlow does. A result may depend on `parts`,
 * never on which thread ran a part or on how many threads the system granted. */
void cpu_run(int parts, worker_task *task, void *context);

/* Where `part` starts among `count` items cut into `parts` even runs; `part` may equal `parts`. */
static inline size_t cpu_part_start(size_t count, int part, int parts) {
    return count * (size_t)part / (size_t)parts;
}

#endif
