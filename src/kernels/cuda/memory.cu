/* Device memory, taken from CUDA as it is needed and then kept for reuse: cudaFree waits for the device.
 *
 * A block usually serves tensors of about its own size. If sizes change from step to step, as with batches, that would
 * in time keep a set of blocks for every size. So the pool has a budget, of twice the most that the tensors have needed
 * at once. Beyond that, a tensor takes any block that is large enough, and blocks that are too small are freed. */
#include <algorithm>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/context.cuh"

namespace gpu {

struct Block {
    void *memory;
    size_t bytes;
    size_t used; /* by its tensor; 0 if it is idle */
};

static Block *blocks;
static size_t block_count, block_capacity;
static size_t held, peak, cap, total; /* the first two count whole blocks */
static size_t needed, most_needed;    /* these count only the bytes that are used */
/* Without pooling, every tensor is an allocation of its exact size, in which a sanitizer sees any overrun. */
static bool pooling;

void memory_open(size_t device_total, double fraction) {
    const char *pool = getenv("GAE_GPU_POOL");
    pooling = !pool || strcmp(pool, "0") != 0;
    total = device_total;
    cap = (size_t)(fraction * (double)total);
    peak = needed = most_needed = 0;
}

size_t memory_peak() {
    return peak;
}

bool memory_is_pooled() {
    return pooling;
}

/* The device must be idle. */
static void free_block(size_t at) {
    check(cudaFree(blocks[at].memory), "freeing memory");
    held -= blocks[at].bytes;
    blocks[at] = blocks[--block_count];
}

static void free_idle_blocks() {
    drain();
    for (size_t at = block_count; at-- > 0;)
        if (!blocks[at].used)
            free_block(at);
}

void memory_close() {
    while (block_count)
        free_block(block_count - 1);
    free(blocks);
    blocks = nullptr;
    block_capacity = 0;
}

/* Round a size up to one of sixteen classes for each power of two. */
static size_t size_class(size_t bytes) {
    size_t step = 512;
    while (step * 32 < bytes)
        step *= 2;
    return (bytes + step - 1) / step * step;
}

static bool make_room_in_list() {
    if (block_count < block_capacity)
        return true;
    size_t capacity = 2 * block_capacity + 64;
    void *larger = realloc(blocks, capacity * sizeof *blocks);
    if (!larger) {
        fail(ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY_HINT, "out of memory");
        return false;
    }
    blocks = static_cast<Block *>(larger);
    block_capacity = capacity;
    return true;
}

/* A new idle block. The list must have room. */
static Block *take_from_device(size_t bytes) {
    void *memory = nullptr;
    cudaError_t status = held + bytes > cap ? cudaErrorMemoryAllocation : cudaMalloc(&memory, bytes);
    if (status != cudaErrorMemoryAllocation)
        check(status, "allocating memory");
    else
        cudaGetLastError();
    if (status != cudaSuccess)
        return nullptr;
    held += bytes;
    peak = std::max(peak, held);
    blocks[block_count] = {memory, bytes, 0};
    return &blocks[block_count++];
}

static void *use(Block *block, size_t bytes) {
    if (!block)
        return nullptr;
    block->used = bytes;
    needed += bytes;
    most_needed = std::max(most_needed, needed);
    return block->memory;
}

static void report_exhaustion(size_t bytes) {
    constexpr double MIB = 1 << 20;
    bool capped = held + bytes > cap;
    const char *hint = capped && cap < total
                           ? "raise --gpu-memory-fraction, or use a smaller model or the device cpu"
                           : "stop other programs on the GPU, or use a smaller model or the device cpu";
    fail(ERROR_OUT_OF_MEMORY, hint,
         "out of GPU memory: at least %.2f MiB are needed (%.2f in use and %.2f more), and the cap is %.2f of the "
         "GPU's %.0f MiB%s",
         (double)(held + bytes) / MIB, (double)held / MIB, (double)bytes / MIB, (double)cap / MIB, (double)total / MIB,
         capped ? "" : ", but no more is free");
}

static bool exceeds_budget(size_t more) {
    return held + more > 2 * std::max(most_needed, needed + more);
}

/* The idle blocks that are nearest to a size. Either may be NULL. */
struct Nearest {
    Block *too_small, *large_enough;
};

static Nearest find_idle_blocks(size_t bytes) {
    Nearest found = {};
    for (Block *block = blocks; block < blocks + block_count; block++) {
        if (block->used)
            continue;
        if (block->bytes < bytes && (!found.too_small || block->bytes > found.too_small->bytes))
            found.too_small = block;
        if (block->bytes >= bytes && (!found.large_enough || block->bytes < found.large_enough->bytes))
            found.large_enough = block;
    }
    return found;
}

/* A new block has the tensor's exact size. But if an idle one of its class is just too small, the size probably varies
 * from step to step, and the new block is made large enough for the whole class. */
void *allocate(size_t bytes) {
    if (failed() || !make_room_in_list())
        return nullptr;
    if (bytes == 0)
        bytes = 1;
    Nearest idle = find_idle_blocks(bytes);
    size_t ceiling = size_class(bytes);
    size_t wanted = idle.too_small && size_class(idle.too_small->bytes) == ceiling ? ceiling : bytes;
    if (idle.large_enough && (idle.large_enough->bytes <= ceiling || exceeds_budget(wanted)))
        return use(idle.large_enough, bytes);
    for (; idle.too_small && exceeds_budget(wanted); idle = find_idle_blocks(bytes)) {
        drain();
        free_block(idle.too_small - blocks);
    }
    Block *block = failed() ? nullptr : take_from_device(wanted);
    if (!block && !failed()) {
        free_idle_blocks();
        block = take_from_device(bytes);
    }
    if (!block)
        report_exhaustion(bytes);
    return use(block, bytes);
}

void *allocate_spare(size_t bytes) {
    return !failed() && bytes && make_room_in_list() ? use(take_from_device(bytes), bytes) : nullptr;
}

void release(void *memory) {
    for (size_t at = 0; memory && at < block_count; at++) {
        if (blocks[at].memory == memory) {
            needed -= blocks[at].used;
            blocks[at].used = 0;
            if (!pooling)
                free_idle_blocks();
            return;
        }
    }
}

} // namespace gpu
