/* Linked into the copies of the programs in build/.../faulty/, where the linker sends our own calls here.
 *
 *   FAULT=KIND:N     the Nth write, fsync, rename or allocation fails; the file FAULT_MARK is created when it does
 *   FAULT=kill:N     SIGKILL just before the Nth of all writes, fsyncs and renames
 *   FAULT_CLOCK=S    the wall clock shows S seconds after a fixed date */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIXED_DATE = 1700000000 };

static bool strikes(const char *kind) {
    static atomic_long calls;
    const char *fault = getenv("FAULT"), *mark = getenv("FAULT_MARK");
    size_t length = strlen(kind);
    if (!fault || strncmp(fault, kind, length) != 0 || fault[length] != ':' ||
        ++calls != strtol(fault + length + 1, NULL, 10))
        return false;
    int fd = mark ? open(mark, O_WRONLY | O_CREAT, 0666) : -1;
    if (fd >= 0)
        close(fd);
    return true;
}

static bool disk_fails(const char *kind) {
    if (strikes("kill"))
        raise(SIGKILL);
    bool fails = strikes(kind);
    errno = fails ? ENOSPC : errno;
    return fails;
}

static bool memory_fails(void) {
    bool fails = strikes("allocation");
    errno = fails ? ENOMEM : errno;
    return fails;
}

/* Declares real_NAME and begins the definition of wrapped_NAME, under the symbols that the linker expects. */
#define WRAP(result, name, parameters)                                                                                 \
    result real_##name parameters __asm__("__real_" #name);                                                            \
    result wrapped_##name parameters __asm__("__wrap_" #name);                                                         \
    result wrapped_##name parameters

/* A disk that fills up takes part of the write first. */
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size)) {
    if (!disk_fails("write"))
        return real_write(fd, bytes, size);
    real_write(fd, bytes, size / 2);
    errno = ENOSPC;
    return -1;
}

/* No test cuts the power, and waiting for the disk would be most of a sweep's time. */
WRAP(int, fsync, (int fd)) {
    return disk_fails("fsync") || fd < 0 ? -1 : 0;
}

WRAP(int, rename, (const char *from, const char *to)) {
    return disk_fails("rename") ? -1 : real_rename(from, to);
}

WRAP(int, renameat2, (int from_directory, const char *from, int to_directory, const char *to, unsigned flags)) {
    return disk_fails("rename") ? -1 : real_renameat2(from_directory, from, to_directory, to, flags);
}

WRAP(void *, malloc, (size_t size)) {
    return memory_fails() ? NULL : real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return memory_fails() ? NULL : real_calloc(count, size);
}

WRAP(void *, realloc, (void *memory, size_t size)) {
    return memory_fails() ? NULL : real_realloc(memory, size);
}

WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size)) {
    return memory_fails() ? ENOMEM : real_posix_memalign(memory, alignment, size);
}

WRAP(int, vasprintf, (char **text, const char *format, va_list args)) {
    return memory_fails() ? -1 : real_vasprintf(text, format, args);
}

/* Its name under _FORTIFY_SOURCE. */
WRAP(int, __vasprintf_chk, (char **text, int level, const char *format, va_list args)) {
    return memory_fails() ? -1 : real___vasprintf_chk(text, level, format, args);
}

WRAP(int, clock_gettime, (clockid_t clock, struct timespec *now)) {
    const char *shown = getenv("FAULT_CLOCK");
    int rc = real_clock_gettime(clock, now);
    if (shown && clock == CLOCK_REALTIME)
        now->tv_sec = FIXED_DATE + strtol(shown, NULL, 10);
    return rc;
}
