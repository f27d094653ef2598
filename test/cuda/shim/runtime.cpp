/* The emulated device: its description, its failures and its memory. */
#include <map>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

namespace shim {

constexpr size_t MEMORY = 1 << 30;

using Allocations = std::map<const char *, size_t>;
static Allocations allocations, page_locked;
static size_t allocated;
static cudaError_t last_error;

Tally tally;

Tally::~Tally() {
    const char *path = getenv("GAE_SHIM_TALLY");
    if (FILE *file = path ? fopen(path, "w") : nullptr) {
        fprintf(file,
                "{\"calls\": %zu, \"kernels\": %zu, \"launches\": %zu, \"captures\": %zu, \"instantiations\": %zu, "
                "\"allocations\": %zu, \"waits\": %zu, \"uploaded\": %zu, \"downloaded\": %zu, \"peak\": %zu}\n",
                calls, kernels, launches, captures, instantiations, allocations, waits, uploaded, downloaded, peak);
        fclose(file);
    }
    if (allocated || !page_locked.empty())
        misuse("memory was not freed");
}

cudaError_t failing(cudaError_t status) {
    return last_error = status;
}

bool has_uncleared_error() {
    return last_error != cudaSuccess;
}

static long number_in(const char *variable, long otherwise) {
    const char *text = getenv(variable);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

cudaError_t next_status() {
    static const size_t failing_call = number_in("GAE_SHIM_FAIL", 0);
    return ++tally.calls == failing_call ? failing(cudaErrorUnknown) : cudaSuccess;
}

static bool lies_in(const Allocations &list, const void *memory, size_t bytes) {
    auto next = list.upper_bound(static_cast<const char *>(memory));
    if (next == list.begin())
        return false;
    --next;
    return static_cast<const char *>(memory) + bytes <= next->first + next->second;
}

bool is_on_device(const void *memory, size_t bytes) {
    return lies_in(allocations, memory, bytes);
}

bool is_page_locked(const void *memory, size_t bytes) {
    return lies_in(page_locked, memory, bytes);
}

Access::Access() {
    for (auto [memory, bytes] : allocations)
        ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}

Access::~Access() {
    for (auto [memory, bytes] : allocations)
        ASAN_POISON_MEMORY_REGION(memory, bytes);
}

/* A kernel could follow such a pointer here, but not on a GPU. */
void refuse_host_pointers(const void *argument, size_t bytes) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (size_t at = 0; at + sizeof(char *) <= bytes; at += sizeof(char *)) {
        char *word;
        unsigned char resident;
        memcpy(&word, static_cast<const char *>(argument) + at, sizeof word);
        uintptr_t address = reinterpret_cast<uintptr_t>(word);
        bool plausible =
            address >> 46 && !(address >> 48); /* heaps and stacks are up there; two counts side by side are not */
        if (plausible && !is_on_device(word, 0) && mincore(word - address % page, 1, &resident) == 0)
            misuse("a kernel was given a pointer to the host's memory");
    }
}

} // namespace shim

using namespace shim;

extern "C" __attribute__((visibility("default"))) const shim_tally *const gae_shim_tally = &tally;

const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration" : "emulated failure";
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = (int)number_in("GAE_SHIM_DRIVER", CUDART_VERSION);
    return next_status();
}

cudaError_t cudaGetDeviceCount(int *count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (number_in("GAE_SHIM_DRIVER", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000)
        return failing(cudaErrorInsufficientDriver);
    *count = !visible || *visible;
    for (; visible && *visible; visible++)
        *count += *visible == ',';
    return *count ? next_status() : failing(cudaErrorNoDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    *properties = {"", 8, 0, 2, MEMORY};
    snprintf(properties->name, sizeof properties->name, "emulated GPU %d", device);
    return next_status();
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int) {
    *value = 1000000;
    return next_status();
}

cudaError_t cudaSetDevice(int) {
    return next_status();
}

cudaError_t cudaGetLastError() {
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

/* Fresh memory reads as NaN, or as -1. */
cudaError_t cudaMalloc(void **memory, size_t bytes) {
    expect_unsafe_call_allowed();
    if (cudaError_t status = next_status())
        return status;
    if (bytes > MEMORY - allocated || posix_memalign(memory, 256, bytes) != 0)
        return failing(cudaErrorMemoryAllocation);
    memset(*memory, 0xFF, bytes);
    ASAN_POISON_MEMORY_REGION(*memory, bytes);
    allocations[static_cast<char *>(*memory)] = bytes;
    allocated += bytes;
    tally.allocations++;
    tally.peak = allocated > tally.peak ? allocated : tally.peak;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    auto found = allocations.find(static_cast<char *>(memory));
    if (found == allocations.end())
        misuse("cudaFree was given what cudaMalloc did not return");
    wait_for_device();
    allocated -= found->second;
    allocations.erase(found);
    free(memory);
    return next_status();
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    expect_unsafe_call_allowed();
    if (cudaError_t status = next_status())
        return status;
    if (!(*memory = malloc(bytes)))
        return failing(cudaErrorMemoryAllocation);
    page_locked[static_cast<char *>(*memory)] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
    wait_for_device();
    if (!page_locked.erase(static_cast<char *>(memory)))
        misuse("cudaFreeHost was given what cudaMallocHost did not return");
    free(memory);
    return next_status();
}
