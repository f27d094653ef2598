/* For tests only: as much of CUDA as src/kernels/cuda uses, on the CPU.
 * docs/contributing/cuda.md says what it can and cannot show. */
#ifndef GAE_TEST_CUDA_SHIM_CUDA_RUNTIME_H
#define GAE_TEST_CUDA_SHIM_CUDA_RUNTIME_H

#include <functional>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): these are CUDA's names
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static /* blocks run one after another */

struct alignas(8) int2 {
    int x, y;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

inline int2 make_int2(int x, int y) {
    return {x, y};
}

inline void __syncthreads() {
    shim::wait_for_block();
}

template <typename T> T shim_value_of_lane(unsigned mask, T value, unsigned lane) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, shim::exchange_in_warp(mask, bits) + lane, sizeof value);
    return value;
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int distance) {
    return shim_value_of_lane(mask, value, (threadIdx.x % shim::WARP) ^ distance);
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    unsigned lane = threadIdx.x % shim::WARP;
    return shim_value_of_lane(mask, value, lane < distance ? lane : lane - distance);
}

inline unsigned __match_any_sync(unsigned mask, int value) {
    const uint64_t *all = shim::exchange_in_warp(mask, (uint64_t)value);
    unsigned alike = 0;
    for (unsigned lane = 0; lane < shim::WARP; lane++)
        alike |= (unsigned)(all[lane] == (uint64_t)value) << lane;
    return alike;
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline float __fdividef(float a, float b) {
    return a / b;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Newer C libraries have functions of these names. */
#define sinpif(x) ((float)sin(M_PI * (x)))
#define cospif(x) ((float)cos(M_PI * (x)))

inline int atomicAdd(int *address, int value) {
    return (*address += value) - value;
}

constexpr int CUDART_VERSION = 13000;

enum cudaError_t {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorGraphExecUpdateFailure,
    cudaErrorUnknown
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrClockRate };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed };
constexpr unsigned cudaStreamNonBlocking = 1;

using cudaStream_t = struct CUstream_st *;
using cudaGraph_t = struct CUgraph_st *;
using cudaGraphExec_t = struct CUgraphExec_st *;
struct cudaGraphExecUpdateResultInfo {};

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
    size_t totalGlobalMem;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetLastError();
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFreeHost(void *memory);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *reason);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

namespace shim {
using Work = std::function<void()>;

cudaError_t next_status();
/* Both are called when the kernel runs: the first once, and the second by each thread. */
cudaError_t launch(const cudaLaunchConfig_t &config, Work check_arguments, Work thread);
void refuse_host_pointers(const void *argument, size_t bytes);

template <typename T> void inspect(T argument) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&argument);
    refuse_host_pointers(&argument, sizeof argument);
#else
    (void)argument;
#endif
}
} // namespace shim

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int /* threads */, size_t /* shared */) {
    *blocks = 1;
    return shim::next_status();
}

template <typename... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Parameters... arguments) {
    return shim::launch(
        *config, [=] { (shim::inspect(arguments), ...); }, [=] { kernel(arguments...); });
}

#endif
