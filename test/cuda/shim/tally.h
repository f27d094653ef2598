/* What the emulated device has done so far. Tests in C find it in the library under TALLY_SYMBOL. */
#ifndef GAE_TEST_CUDA_SHIM_TALLY_H
#define GAE_TEST_CUDA_SHIM_TALLY_H

#include <stddef.h>

#define TALLY_SYMBOL "gae_shim_tally"

struct shim_tally {
    size_t calls;
    size_t kernels;  /* that ran, a product being one */
    size_t launches; /* of a kernel or of a whole graph */
    size_t captures, instantiations;
    size_t allocations;          /* of the device's memory */
    size_t waits;                /* calls that hold the host until the device is idle, or that CUDA allows to */
    size_t uploaded, downloaded; /* bytes, like the next */
    size_t peak;
};

#endif
