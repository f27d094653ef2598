#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int lock_acquire(struct directory_lock *lock, const char *directory, struct error *err) {
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot open '%s'", directory);
    /* Any other failure means a file system without such locks, which is no reason not to work there. */
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        close(fd);
        return error_set(err, "wait for it to end, or use another directory", "another job is writing to '%s'",
                         directory);
    }
    *lock = (struct directory_lock){true, fd};
    return 0;
}

void lock_release(struct directory_lock *lock) {
    if (lock->held)
        close(lock->fd);
    lock->held = false;
}
