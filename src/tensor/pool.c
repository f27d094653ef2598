#include "tensor/pool.h"

#include <stdlib.h>

#include "base/memory.h"

int pool_resize(struct tensor_pool *pool, struct tensor *tensor, enum dtype dtype, struct shape shape,
                struct error *err) {
    size_t bytes = shape_is_valid(&shape) ? MAX(shape_count(&shape) * dtype_size(dtype), 1) : 0;
    if (bytes > tensor->capacity) {
        struct tensor *best = NULL, *outgrown = NULL;
        for (size_t i = 0; i < pool->count; i++) {
            size_t capacity = pool->idle[i].capacity;
            if (capacity < bytes && capacity >= bytes - bytes / 4)
                outgrown = &pool->idle[i];
            if (capacity >= bytes && capacity <= 2 * bytes + CACHE_LINE && (!best || capacity < best->capacity))
                best = &pool->idle[i];
        }
        /* Where sizes vary a little from run to run, as those of batches do, the pool would fill with memory that is
         * just too small. So such memory makes way. */
        if (!best)
            best = outgrown;
        if (best) {
            tensor_release(tensor);
            *tensor = *best;
            *best = pool->idle[--pool->count];
        }
    }
    return tensor_resize(tensor, dtype, shape, err);
}

void pool_reclaim(struct tensor_pool *pool, struct tensor *tensor) {
    struct error ignored; /* without room on the list, the memory is simply freed */
    if (tensor->capacity && ARRAY_RESERVE(pool->idle, pool->capacity, pool->count + 1, &ignored) == 0) {
        pool->idle[pool->count++] = *tensor;
        tensor->capacity = 0;
    }
    tensor_release(tensor);
}

void pool_release(struct tensor_pool *pool) {
    for (size_t i = 0; i < pool->count; i++)
        tensor_release(&pool->idle[i]);
    free(pool->idle);
    *pool = (struct tensor_pool){0};
}
