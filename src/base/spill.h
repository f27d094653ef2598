/* Keeping a program within a limit on its memory. Once a limit is set, base/memory.h takes its large blocks from here.
 * A block that would not fit is "spilled": it is a mapping of a nameless file in TMPDIR, or in /var/tmp, of which only
 * the pages in use stay resident. It holds the same bytes as any other, so no result depends on where it is. But a
 * spilled block is quick only if it is gone through in order, and the few loops that would jump about in one ask
 * spill_holds and take another way.
 *
 * Programs are linked with --wrap=free, so that free() releases these blocks like any other. */
#ifndef GAE_BASE_SPILL_H
#define GAE_BASE_SPILL_H

#include <stddef.h>

#include "base/error.h"

enum block_use {
    USED_IN_ORDER,  /* these are spilled first */
    USED_AT_RANDOM, /* and these only if there is no room left */
};

/* Call it before any threads are started. */
void spill_start(double limit);
/* For a job that is known to fit: spill no block while there is any room. */
void spill_only_when_full(void);

/* Whether a block of that size is to come from spill_allocate. */
bool spill_takes(size_t bytes);
/* Zeroed, and aligned to a page. */
void *spill_allocate(size_t bytes, enum block_use use, struct error *err);
/* As realloc, which must not be given a block from here. `memory` may also be NULL, or come from malloc. */
void *spill_resize(void *memory, size_t bytes, struct error *err);
bool spill_allocated(const void *memory);

/* Whether `address` lies in a spilled block. */
bool spill_holds(const void *address);
/* The bytes that blocks which are used at random may yet take without being spilled. */
double spill_room(void);

#endif
