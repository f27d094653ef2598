/* For LD_PRELOAD: the folder NFS_ROOT behaves as flock(2) and nfs(5) say that an NFS mount does. Mounting a real one
 * takes a kernel with NFS, which no package can add.
 *
 *   - flock locks the bytes of the whole file, so an exclusive lock needs a descriptor that can write.
 *   - A file that is deleted counts as deleted by another host: reading it gives ESTALE.
 *
 *   NFS_NO_LOCKS=1             every flock fails, on any file, as on a file system without locks
 *   NFS_HOLDER_LEAVES=1        a file that an open was refused for is deleted at once, as if its owner had ended
 *   NFS_BEFORE_READ=N:COMMAND  the shell runs COMMAND just before the Nth pread in NFS_ROOT */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_mounted(int fd) {
    const char *root = getenv("NFS_ROOT");
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return root && readlink(link, path, sizeof path - 1) > 0 && strncmp(path, root, strlen(root)) == 0;
}

static int fail_with(int number) {
    errno = number;
    return -1;
}

int flock(int fd, int operation) {
    if (getenv("NFS_NO_LOCKS"))
        return fail_with(ENOLCK);
    if (!is_mounted(fd))
        return (int)syscall(SYS_flock, fd, operation);
    struct flock whole = {.l_type = F_UNLCK};
    if (operation & LOCK_EX)
        whole.l_type = F_WRLCK;
    if (operation & LOCK_SH)
        whole.l_type = F_RDLCK;
    return fcntl(fd, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &whole);
}

/* Under the symbol that the programs call, since the headers may define open themselves. */
int open_file(const char *path, int flags, ...) __asm__("open64");

int open_file(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (fd >= 0 || errno != EACCES || !getenv("NFS_HOLDER_LEAVES"))
        return fd;
    unlink(path);
    return fail_with(EACCES);
}

static void let_other_host_act(void) {
    static long reads;
    char *command, *plan = getenv("NFS_BEFORE_READ");
    if (!plan || strtol(plan, &command, 10) != ++reads)
        return;
    unsetenv("LD_PRELOAD");
    if (system(command + 1) != 0) /* NOLINT(cert-env33-c) */
        abort();
}

/* With 64-bit offsets, the headers give these two the names that the programs call. */
ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset) {
    struct stat status;
    if (is_mounted(fd)) {
        let_other_host_act();
        if (fstat(fd, &status) == 0 && status.st_nlink == 0)
            return fail_with(ESTALE);
    }
    return syscall(SYS_pread64, fd, buf, nbytes, offset);
}

int fstatfs(int fildes, struct statfs *buf) {
    int rc = (int)syscall(SYS_fstatfs, fildes, buf);
    if (rc == 0 && is_mounted(fildes))
        buf->f_type = NFS_SUPER_MAGIC;
    return rc;
}
