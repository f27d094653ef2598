/* What the parts of the emulated device share: runtime.cpp has its memory, stream.cpp its queue, and cublas.cpp its
 * products. Tests steer it through the environment:
 *   GAE_SHIM_FAIL=N     the Nth call fails
 *   GAE_SHIM_WRONG=1    dense products come out a little too large
 *   GAE_SHIM_UPDATES=x  updates of graphs are refused if x is "refused", and do nothing if it is "lost"
 *   GAE_SHIM_DRIVER=N   the driver's version, such as 12040
 *   GAE_SHIM_TALLY=F    at exit, write the counts of tally.h to the file F, as JSON */
#ifndef GAE_TEST_CUDA_SHIM_DEVICE_H
#define GAE_TEST_CUDA_SHIM_DEVICE_H

#include "cuda_runtime.h"
#include "tally.h"

namespace shim {

struct Tally : shim_tally {
    ~Tally();
};

extern Tally tally;

/* Note a failure for cudaGetLastError, and return it. */
cudaError_t failing(cudaError_t status);
bool has_uncleared_error();
bool is_on_device(const void *memory, size_t bytes);
bool is_page_locked(const void *memory, size_t bytes);

/* Under ASan, the device's memory is poisoned except while one of these lives, so that the host cannot touch it. */
struct Access {
    Access();
    ~Access();
};

/* Queue a kernel, or record it if the stream is being captured. */
void submit(cudaStream_t stream, Work kernel);
bool is_capturing();
/* Misuse if a capture is under way that forbids a call which it cannot record, such as cudaMalloc. */
void expect_unsafe_call_allowed();
/* Run all that is queued. Misuse during a capture. */
void wait_for_device();

} // namespace shim

#endif
