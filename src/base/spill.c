#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/footprint.h"

/* As shares of the limit. */
#define SMALLEST_BLOCK (1.0 / 512)
#define LARGEST_IN_ORDER (1.0 / 12)
#define ALL_IN_ORDER 0.5
/* The margin is for the resident pages of spilled blocks. It holds what threads can map between two looks at them. */
#define LEAST_MARGIN 0.15
#define MOST_MARGIN 0.35
#define USUAL_MARGIN_BYTES 400e6
/* For libraries, stacks and small allocations, until the resident size shows more. */
#define USUAL_OVERHEAD 24e6
enum { MOST_BLOCKS = 4096, SMALLEST_PAGE = 4096, WATCH_NANOSECONDS = 1000000 };

struct block {
    char *start;
    size_t bytes;
    int fd; /* -1 unless it is spilled */
};

static struct {
    double limit; /* 0 until spill_start */
    bool only_when_full, is_watched;
    pthread_mutex_t lock;
    struct block blocks[MOST_BLOCKS];
    size_t count;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

void spill_start(double limit) {
    state.limit = limit;
    state.only_when_full = false;
}

void spill_only_when_full(void) {
    state.only_when_full = true;
}

bool spill_takes(size_t bytes) {
    return state.limit > 0 && (double)bytes >= state.limit * SMALLEST_BLOCK;
}

/* The next functions need the lock. */
static struct block *find_block(const void *address) {
    for (struct block *block = state.blocks; block < state.blocks + state.count; block++)
        if ((uintptr_t)address - (uintptr_t)block->start < block->bytes)
            return block;
    return NULL;
}

/* All but the spilled blocks. A new block counts in full, although it is not resident until it is touched. */
static double committed_bytes(struct footprint now) {
    double bytes = USUAL_OVERHEAD;
    for (const struct block *block = state.blocks; block < state.blocks + state.count; block++)
        bytes += block->fd < 0 ? (double)block->bytes : 0;
    return fmax(bytes, now.resident - now.of_files);
}

static double most_committed(void) {
    return state.limit - fmax(state.limit * LEAST_MARGIN, fmin(state.limit * MOST_MARGIN, USUAL_MARGIN_BYTES));
}

/* `replaced` are the bytes of the block that it is to take the place of. */
static bool fits(size_t bytes, size_t replaced, enum block_use use) {
    double total = committed_bytes(footprint_now()) + (double)bytes - (double)replaced;
    if (state.only_when_full)
        return total <= state.limit * (1 - LEAST_MARGIN / 2);
    if (use == USED_AT_RANDOM)
        return total <= most_committed();
    return total <= state.limit * ALL_IN_ORDER && (double)bytes <= state.limit * LARGEST_IN_ORDER;
}

/* If spilled blocks fill a third of the room that the rest leaves, unmap their pages. The kernel keeps those in its
 * cache if it can, and else writes them out. */
static void trim(void) {
    struct footprint now = footprint_now();
    double committed = committed_bytes(now), room = fmax(state.limit - committed, state.limit - most_committed());
    if (now.of_files > USUAL_OVERHEAD / 2 + room / 3)
        for (const struct block *block = state.blocks; block < state.blocks + state.count; block++)
            if (block->fd >= 0)
                madvise(block->start, block->bytes, MADV_DONTNEED);
}

static void *watch(void *unused) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = WATCH_NANOSECONDS}, NULL);
        pthread_mutex_lock(&state.lock);
        trim();
        pthread_mutex_unlock(&state.lock);
    }
    return unused;
}

/* Signals stay with the program's own threads. */
static void start_watching(void) {
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    state.is_watched = pthread_create(&thread, NULL, watch, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static const char *spill_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp"; /* since /tmp is often kept in memory */
}

static int report_no_file(size_t bytes, struct error *err) {
    error_system(err, "%.1f MB do not fit in the %.0f MB of memory that this job may use, nor in a file in '%s'",
                 (double)bytes / 1e6, state.limit / 1e6, spill_folder());
    err->code = ERROR_OUT_OF_MEMORY;
    return error_replace_hint(err, "give the job more memory, or set TMPDIR to a folder on a local disk that has room");
}

/* The disk space is reserved, since a page for which there is none would kill the program when it is touched. */
static int reserve(int fd, size_t bytes, struct error *err) {
    errno = posix_fallocate(fd, 0, (off_t)bytes);
    return errno ? report_no_file(bytes, err) : 0;
}

static int open_file(size_t bytes, struct error *err) {
    char path[ERROR_TEXT_SIZE];
    snprintf(path, sizeof path, "%s/gae-spill-XXXXXX", spill_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return report_no_file(bytes, err);
    unlink(path);
    if (reserve(fd, bytes, err) == 0)
        return fd;
    close(fd);
    return -1;
}

static void *report_no_memory(size_t bytes, struct error *err) {
    error_record(err, ERROR_OUT_OF_MEMORY, OUT_OF_MEMORY_HINT, "cannot allocate %.1f MB: out of memory",
                 (double)bytes / 1e6);
    return NULL;
}

static void *add_block(size_t bytes, enum block_use use, struct error *err) {
    struct block block = {.bytes = bytes, .fd = -1};
    if (state.count == MOST_BLOCKS)
        return report_no_memory(bytes, err);
    /* Without a file, a block that is within the limit can still do without. */
    if (!fits(bytes, 0, use) && (block.fd = open_file(bytes, err)) < 0 &&
        committed_bytes(footprint_now()) + (double)bytes > state.limit)
        return NULL;
    int flags = block.fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    if ((block.start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, block.fd, 0)) == MAP_FAILED) {
        if (block.fd >= 0)
            close(block.fd);
        return report_no_memory(bytes, err);
    }
    if (block.fd >= 0 && !state.is_watched)
        start_watching();
    state.blocks[state.count++] = block;
    trim();
    return block.start;
}

void *spill_allocate(size_t bytes, enum block_use use, struct error *err) {
    pthread_mutex_lock(&state.lock);
    void *start = add_block(bytes, use, err);
    pthread_mutex_unlock(&state.lock);
    return start;
}

/* Returns whether the block could be resized without a copy. One of which only a part is on huge pages cannot, since
 * the kernel then keeps it as several mappings. */
static bool remap(struct block *block, size_t bytes, struct error *err) {
    if (block->fd >= 0 ? reserve(block->fd, bytes, err) < 0 : !fits(bytes, block->bytes, USED_IN_ORDER))
        return false;
    char *start = mremap(block->start, block->bytes, bytes, MREMAP_MAYMOVE);
    if (start == MAP_FAILED)
        return false;
    *block = (struct block){start, bytes, block->fd};
    return true;
}

void *spill_resize(void *memory, size_t bytes, struct error *err) {
    pthread_mutex_lock(&state.lock);
    struct block *block = find_block(memory);
    size_t old_bytes = block ? block->bytes : malloc_usable_size(memory);
    bool stays = block && remap(block, bytes, err);
    void *start = stays ? block->start : add_block(bytes, USED_IN_ORDER, err);
    pthread_mutex_unlock(&state.lock);
    if (start && memory && !stays) {
        memcpy(start, memory, old_bytes < bytes ? old_bytes : bytes);
        free(memory);
    }
    return start;
}

bool spill_allocated(const void *memory) {
    if (!memory || (uintptr_t)memory % SMALLEST_PAGE)
        return false;
    pthread_mutex_lock(&state.lock);
    bool is_found = find_block(memory) != NULL;
    pthread_mutex_unlock(&state.lock);
    return is_found;
}

static void release_block(void *start) {
    pthread_mutex_lock(&state.lock);
    struct block *found = find_block(start), block = *found;
    *found = state.blocks[--state.count];
    pthread_mutex_unlock(&state.lock);
    munmap(block.start, block.bytes);
    if (block.fd >= 0)
        close(block.fd);
}

/* Under the symbols that the linker expects. */
void library_free(void *memory) __asm__("__real_free");
void any_free(void *memory) __asm__("__wrap_free");

void any_free(void *memory) {
    if (spill_allocated(memory))
        release_block(memory);
    else
        library_free(memory);
}

bool spill_holds(const void *address) {
    pthread_mutex_lock(&state.lock);
    const struct block *block = find_block(address);
    bool is_spilled = block && block->fd >= 0;
    pthread_mutex_unlock(&state.lock);
    return is_spilled;
}

double spill_room(void) {
    if (state.limit == 0)
        return INFINITY;
    pthread_mutex_lock(&state.lock);
    double room = most_committed() - committed_bytes(footprint_now());
    pthread_mutex_unlock(&state.lock);
    return fmax(room, 0);
}
