#include "base/memory.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/spill.h"

/* No machine has this much, so only a damaged size asks for it. */
#define LARGEST_ALLOCATION ((size_t)1 << 40)
enum { HUGE_PAGE = 2 << 20 };

static bool is_possible(size_t count, size_t size) {
    return size == 0 || count < LARGEST_ALLOCATION / size;
}

static atomic_bool ran_out;

/* Return `memory`, the result of an allocation, and set `err` if it is NULL. */
static void *checked(void *memory, size_t count, size_t size, struct error *err) {
    if (!memory) {
        if (is_possible(count, size))
            ran_out = true;
        error_out_of_memory(err);
        error_wrap(err, "cannot allocate %.1f MB", (double)count * (double)size / 1e6);
    }
    return memory;
}

void memory_explain(struct error *err) {
    if (!ran_out || err->code == ERROR_OUT_OF_MEMORY)
        return;
    error_wrap(err, "out of memory, which is the likely cause of this");
    err->code = ERROR_OUT_OF_MEMORY;
    error_replace_hint(err, OUT_OF_MEMORY_HINT);
}

static bool is_large(size_t count, size_t size) {
    return is_possible(count, size) && spill_takes(count * size);
}

/* Return the result of a large allocation, which has set `err` itself if it failed. */
static void *noted(void *memory) {
    if (!memory)
        ran_out = true;
    return memory;
}

void prefer_huge_pages(void *memory, size_t bytes) {
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE; /* the bytes before the first whole huge page */
    if (memory && bytes >= skipped + HUGE_PAGE && !spill_holds(memory))
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void *alloc_zeroed(size_t count, size_t size, enum block_use use, struct error *err) {
    if (is_large(count, size))
        return noted(spill_allocate(count * size, use, err));
    return checked(is_possible(count, size) ? calloc(MAX(count, 1), MAX(size, 1)) : NULL, count, size, err);
}

void *alloc_array(size_t count, size_t size, struct error *err) {
    return alloc_zeroed(count, size, USED_IN_ORDER, err);
}

void *alloc_huge_array(size_t count, size_t size, struct error *err) {
    void *memory = alloc_zeroed(count, size, USED_AT_RANDOM, err);
    prefer_huge_pages(memory, count * size);
    return memory;
}

void *alloc_aligned(size_t bytes, struct error *err) {
    enum { LEAST_HUGE = 2 * HUGE_PAGE };
    void *memory = NULL;
    if (is_large(bytes, 1))
        memory = noted(spill_allocate(bytes, USED_IN_ORDER, err));
    else if (!is_possible(bytes, 1) ||
             posix_memalign(&memory, bytes < LEAST_HUGE ? CACHE_LINE : HUGE_PAGE, MAX(bytes, 1)) != 0)
        memory = checked(NULL, bytes, 1, err);
    if (bytes >= LEAST_HUGE) /* the rows of a large tensor are read at random */
        prefer_huge_pages(memory, bytes);
    return memory;
}

void *alloc_copy(const void *source, size_t count, size_t size, struct error *err) {
    void *copy = alloc_array(count, size, err);
    if (copy && count)
        memcpy(copy, source, count * size);
    return copy;
}

char *alloc_string(const char *text, struct error *err) {
    return alloc_copy(text, strlen(text) + 1, 1, err);
}

char *alloc_format(struct error *err, const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text, strlen(format), 1, err);
}

int array_reserve(void *array_address, size_t *capacity, size_t needed, size_t size, struct error *err) {
    if (needed <= *capacity)
        return 0;
    size_t grown = MAX(MAX(needed, 8), *capacity + *capacity / 2);
    void *array;
    memcpy(&array, array_address, sizeof array);
    if (is_possible(grown, size) && (spill_takes(grown * size) || spill_allocated(array)))
        array = noted(spill_resize(array, grown * size, err));
    else
        array = checked(is_possible(grown, size) ? realloc(array, MAX(grown * size, 1)) : NULL, grown, size, err);
    if (!array)
        return -1;
    memcpy(array_address, &array, sizeof array);
    *capacity = grown;
    return 0;
}
