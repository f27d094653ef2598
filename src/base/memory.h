/* Checked allocation. Every function returns NULL (or -1) with `err` set when memory runs out or a size overflows. */
#ifndef GAE_BASE_MEMORY_H
#define GAE_BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { CACHE_LINE = 64 };

/* Zeroed, and never NULL on success, even for no elements. Release with free. */
void *alloc_array(size_t count, size_t size, struct error *err);
/* The same for a table that is read or written at random places. It is the last to be spilled (base/spill.h), and is on
 * huge pages where the kernel grants them, since with small ones most of its time would go on TLB misses. */
void *alloc_huge_array(size_t count, size_t size, struct error *err);
/* Ask for huge pages under memory that is not yet touched. `memory` may be NULL. */
void prefer_huge_pages(void *memory, size_t bytes);
/* Aligned to a cache line and not zeroed. Release with free. */
void *alloc_aligned(size_t bytes, struct error *err);
void *alloc_copy(const void *source, size_t count, size_t size, struct error *err);
char *alloc_string(const char *text, struct error *err);
char *alloc_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Make `*array_address` hold at least `needed` elements. New ones are not zeroed; failure leaves it as it was. */
int array_reserve(void *array_address, size_t *capacity, size_t needed, size_t size, struct error *err);
#define ARRAY_RESERVE(array, capacity, needed, err) array_reserve(&(array), &(capacity), needed, sizeof *(array), err)

/* For libraries that allocate on their own and only say that it failed. */
#define error_out_of_memory(err) error_set_coded(err, ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY_HINT, "out of memory")
/* Call this on the error that ends a program. If an allocation failed earlier, it names that as the likely cause: a
 * parser that runs out of memory cannot tell that from damage, and blames its file. */
void memory_explain(struct error *err);

#endif
