/* CUDA's threads as fibers. Each runs until it must wait, so a missing barrier shows as a wrong result in one of the
 * two orders: GAE_SHIM_ORDER=reverse turns blocks, warps and lanes round. */
#ifndef GAE_TEST_CUDA_SHIM_THREADS_H
#define GAE_TEST_CUDA_SHIM_THREADS_H

#include <stdint.h>

struct dim3 {
    unsigned x, y;
    constexpr dim3(unsigned across = 1, unsigned down = 1) noexcept : x(across), y(down) {
    }
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace shim {
constexpr unsigned WARP = 32, MOST_THREADS = 1024;

void run_grid(dim3 blocks, unsigned threads, void (*thread)(void *), void *context);
void wait_for_block();
/* Returns what each lane gave. */
const uint64_t *exchange_in_warp(unsigned mask, uint64_t value);
/* For what a GPU would not forgive. */
[[noreturn]] void misuse(const char *what);
} // namespace shim

#endif
