#include "sys/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/notice.h"
#include "base/path.h"

#define LOCK_NAME ".lock"
#define LEAVING_LINE "it is stopping\n"

/* Only a courtesy: the lock holds on a full disk too. */
static void sign(int fd, const char *name) {
    char host[256] = "", since[32] = "";
    const char *job = getenv("SLURM_JOB_ID");
    struct tm now;
    gethostname(host, sizeof host - 1);
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(since, sizeof since, "%F %T", &now);
    if (ftruncate(fd, 0) == 0)
        dprintf(fd, "%s, process %ld on %s%s%s, since %s\n", name, (long)getpid(), host, job ? ", Slurm job " : "",
                job ? job : "", since);
}

static void read_holder(int fd, struct lock_holder *holder) {
    *holder = (struct lock_holder){0};
    if (pread(fd, holder->text, sizeof holder->text - 1, 0) <= 0)
        strcpy(holder->text, "one that has only just started");
    holder->is_leaving = strstr(holder->text, "\n" LEAVING_LINE) != NULL;
    holder->text[strcspn(holder->text, "\n")] = '\0';
}

/* A holder removes the file as it leaves, perhaps after we opened it. */
static bool is_still_named(int fd, const char *path) {
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* Whoever may write in the directory may open a new lock file for writing, and so take it over after a kill. */
static void share_like_directory(int fd, const char *directory) {
    struct stat folder, file;
    if (stat(directory, &folder) < 0 || fstat(fd, &file) < 0)
        return;
    mode_t mode = file.st_mode & ACCESSPERMS;
    if (folder.st_mode & S_IWOTH)
        mode |= S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH;
    else if (folder.st_mode & S_IWGRP && fchown(fd, (uid_t)-1, folder.st_gid) == 0)
        mode |= S_IRGRP | S_IWGRP;
    fchmod(fd, mode);
}

/* A file that was there at one open may be gone at the next, since its holder has left. Then it starts again, but not
 * for ever: a link that leads nowhere looks the same. */
static int open_lock_file(const char *path, const char *directory) {
    enum { MOST_TRIES = 100 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        bool existed = fd < 0 && errno == EEXIST;
        if (fd >= 0)
            share_like_directory(fd, directory);
        if (existed)
            fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0 && errno == EACCES) /* another user's, or a read-only directory */
            fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0 || !existed || errno != ENOENT)
            return fd;
    }
    errno = EEXIST;
    return -1;
}

enum outcome { LOCKED, HELD_BY_ANOTHER, FREE_BUT_NOT_WRITABLE, REMOVED, NO_LOCKS };

static enum outcome try_flock(int fd) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return LOCKED;
    /* NFS gives an exclusive lock only to a descriptor that can write. A shared one still tells if there is a holder.
     */
    if (errno == EBADF && flock(fd, LOCK_SH | LOCK_NB) == 0)
        return FREE_BUT_NOT_WRITABLE;
    if (errno == ESTALE)
        return REMOVED;
    return errno == EWOULDBLOCK ? HELD_BY_ANOTHER : NO_LOCKS;
}

/* Two jobs could both find the file free, so neither may replace it. One that cannot write there only reads. */
static int do_without_file(struct directory_lock *lock, const char *directory, const char *path, struct error *err) {
    if (access(directory, W_OK) == 0)
        return error_set(err, "no job holds it now: delete it, and run the command again",
                         "cannot lock '%s', which another user's job left and only that user can write", path);
    lock->held = true;
    return 1;
}

int lock_try(struct directory_lock *lock, const char *directory, const char *name, struct lock_holder *holder,
             struct error *err) {
    char *path = path_join(directory, LOCK_NAME, err);
    if (!path)
        return -1;
    int rc = 1;
    while (rc == 1 && !lock->held) {
        int fd = open_lock_file(path, directory);
        if (fd < 0) {
            lock->held = errno == EROFS || errno == ENOENT;
            rc = lock->held ? 1 : error_system(err, "cannot write '%s'", path);
            break;
        }
        enum outcome outcome = try_flock(fd);
        if (outcome == NO_LOCKS)
            notice_warning("cannot lock '%s': %s. Nothing keeps a second job out of '%s', so start only one", path,
                           strerror(errno), directory);
        if (outcome == HELD_BY_ANOTHER) {
            read_holder(fd, holder);
            rc = 0;
        } else if (outcome == REMOVED || !is_still_named(fd, path)) {
            /* Its holder has just left. The next turn makes a new file. */
        } else if (outcome == FREE_BUT_NOT_WRITABLE) {
            rc = do_without_file(lock, directory, path, err);
        } else {
            sign(fd, name);
            *lock = (struct directory_lock){.held = true, .fd = fd, .path = path};
            return 1;
        }
        close(fd);
    }
    free(path);
    return rc;
}

bool lock_may_be_held(const char *directory) {
    return path_has_file(directory, "/" LOCK_NAME);
}

void lock_mark_leaving(const struct directory_lock *lock) {
    if (lock->path)
        dprintf(lock->fd, LEAVING_LINE);
}

int lock_acquire(struct directory_lock *lock, const char *directory, struct error *err) {
    struct lock_holder holder;
    int taken = lock_try(lock, directory, program_invocation_short_name, &holder, err);
    if (taken == 0)
        return error_set(err, "wait for it to end, or use another directory", "another job is writing to '%s': %s",
                         directory, holder.text);
    if (taken < 0)
        return -1;
    return 0;
}

void lock_release(struct directory_lock *lock) {
    if (lock->path) {
        unlink(lock->path);
        close(lock->fd);
    }
    free(lock->path);
    *lock = (struct directory_lock){0};
}
