/* The emulated stream, and its graphs. Nothing runs, and no copy reads or writes the host's memory, until the host
 * waits: that is the latest moment that CUDA's rules allow, so code that counts on an earlier one gets wrong values. */
#include <stdlib.h>
#include <vector>

#include "device.h"

struct CUgraph_st {
    std::vector<shim::Work> kernels;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
    std::vector<shim::Work> queue;
    cudaGraph_t capture;
    cudaStreamCaptureMode mode;
};

namespace shim {

static cudaStream_t only_stream;

static void expect_ours(cudaStream_t stream) {
    if (!stream || stream != only_stream)
        misuse("work must go to the one stream that was created, since nothing orders it against another");
}

bool is_capturing() {
    return only_stream && only_stream->capture;
}

static void expect_no_capture(const char *complaint) {
    if (is_capturing())
        misuse(complaint);
}

void expect_unsafe_call_allowed() {
    if (is_capturing() && only_stream->mode != cudaStreamCaptureModeRelaxed)
        misuse("only the relaxed mode allows an allocation during a capture");
}

static void enqueue(Work kernel) {
    tally.kernels++;
    only_stream->queue.push_back(std::move(kernel));
}

void submit(cudaStream_t stream, Work kernel) {
    expect_ours(stream);
    if (stream->capture)
        return stream->capture->kernels.push_back(std::move(kernel));
    tally.launches++;
    enqueue(std::move(kernel));
}

void wait_for_device() {
    expect_no_capture("the host waited for the device during a capture");
    if (!only_stream || only_stream->queue.empty())
        return;
    tally.waits++;
    Access access;
    for (const Work &work : only_stream->queue)
        work();
    only_stream->queue.clear();
}

cudaError_t launch(const cudaLaunchConfig_t &config, Work check_arguments, Work thread) {
    dim3 blocks = config.gridDim;
    unsigned threads = config.blockDim.x;
    if (!blocks.x || blocks.x > INT32_MAX || !blocks.y || blocks.y > UINT16_MAX || !threads || threads > MOST_THREADS ||
        threads % WARP)
        return failing(cudaErrorInvalidConfiguration);
    if (cudaError_t status = next_status())
        return status;
    submit(config.stream, [blocks, threads, check = std::move(check_arguments), body = std::move(thread)]() mutable {
        check();
        run_grid(
            blocks, threads, [](void *work) { (*static_cast<Work *>(work))(); }, &body);
    });
    return cudaSuccess;
}

} // namespace shim

using namespace shim;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    if (only_stream)
        misuse("only one stream is emulated");
    if (cudaError_t status = next_status())
        return status;
    *stream = only_stream = new CUstream_st();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    expect_ours(stream);
    wait_for_device();
    delete stream;
    only_stream = nullptr;
    return next_status();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    expect_ours(stream);
    tally.waits += stream->queue.empty(); /* asking counts, even if there is nothing to wait for */
    wait_for_device();
    return next_status();
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    bool up = kind == cudaMemcpyHostToDevice;
    const void *host = up ? source : target, *device = up ? target : source;
    expect_ours(stream);
    expect_no_capture("a copy was captured, and the graph would repeat it from the same address");
    if (!is_on_device(device, bytes) || is_on_device(host, 1))
        misuse("a copy goes the wrong way, or beyond its allocation");
    if (cudaError_t status = next_status())
        return status;
    (up ? tally.uploaded : tally.downloaded) += bytes;
    tally.waits += !is_page_locked(host, bytes);
    stream->queue.emplace_back([=] { memcpy(target, source, bytes); });
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    expect_ours(stream);
    expect_no_capture("a capture began within another");
    if (cudaError_t status = next_status())
        return status;
    tally.captures++;
    stream->capture = new CUgraph_st();
    stream->mode = mode;
    return cudaSuccess;
}

/* The capture is over even if this fails. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    expect_ours(stream);
    if (!stream->capture)
        misuse("a capture ended that had not begun");
    cudaError_t status = next_status();
    *graph = status ? nullptr : stream->capture;
    if (status)
        delete stream->capture;
    stream->capture = nullptr;
    return status;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long) {
    if (cudaError_t status = next_status())
        return status;
    tally.instantiations++;
    *executable = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

/* A captured stream is a chain, so equal lengths are equal topologies. */
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *) {
    const char *updates = getenv("GAE_SHIM_UPDATES");
    if (cudaError_t status = next_status())
        return status;
    if (executable->kernels.size() != graph->kernels.size() || (updates && strcmp(updates, "refused") == 0))
        return failing(cudaErrorGraphExecUpdateFailure);
    if (!updates || strcmp(updates, "lost") != 0)
        executable->kernels = graph->kernels;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    expect_ours(stream);
    expect_no_capture("a graph was launched during a capture");
    if (cudaError_t status = next_status())
        return status;
    tally.launches++;
    for (const Work &kernel : executable->kernels)
        enqueue(kernel);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return next_status();
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return next_status();
}
