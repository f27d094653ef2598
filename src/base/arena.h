/* Many small allocations that are freed together. A zeroed arena is empty. */
#ifndef GAE_BASE_ARENA_H
#define GAE_BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

struct arena {
    struct arena_block *newest;
};

/* Zeroed and aligned for any type. */
void *arena_array(struct arena *arena, size_t count, size_t size, struct error *err);
void *arena_copy(struct arena *arena, const void *source, size_t count, size_t size, struct error *err);
/* A NUL-terminated copy of `length` bytes. */
char *arena_text(struct arena *arena, const char *text, size_t length, struct error *err);
char *arena_string(struct arena *arena, const char *text, struct error *err);
char *arena_format(struct arena *arena, struct error *err, const char *format, ...) PRINTF_LIKE(3, 4);
void arena_release(struct arena *arena);

#endif
