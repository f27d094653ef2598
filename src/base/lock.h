/* One writer per directory. The lock dies with its process. */
#ifndef GAE_BASE_LOCK_H
#define GAE_BASE_LOCK_H

#include "base/error.h"

struct directory_lock {
    bool held;
    int fd;
};

/* Fails at once if another process holds the lock. */
int lock_acquire(struct directory_lock *lock, const char *directory, struct error *err);
void lock_release(struct directory_lock *lock);

#endif
