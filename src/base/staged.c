#include "base/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#define TEMP_PREFIX ".gae-tmp-"

/* Follow a link to an existing target, so that the result replaces the file and not the link. */
static char *resolve_target(const char *path, struct error *err) {
    struct stat status;
    char *resolved = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
    return resolved ? resolved : alloc_string(path, err);
}

static char *temp_path_beside(const char *path, struct error *err) {
    static unsigned serial;
    struct timespec now; /* process ids repeat across the hosts of a shared file system */
    clock_gettime(CLOCK_REALTIME, &now);
    char *directory = path_directory(path, err), *temp_path = NULL;
    if (directory && path_make_directories(directory, err) == 0)
        temp_path = alloc_format(err, "%s/" TEMP_PREFIX "%ld-%ld-%u", directory, (long)getpid(), now.tv_nsec, serial++);
    free(directory);
    return temp_path;
}

/* EINVAL means that the file system has nothing to sync. */
static int sync_descriptor(int fd, const char *path, struct error *err) {
    return fsync(fd) < 0 && errno != EINVAL ? error_system(err, "cannot write '%s'", path) : 0;
}

int staged_sync_parent(const char *path, struct error *err) {
    char *directory = path_directory(path, err);
    if (!directory)
        return -1;
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), rc = 0;
    if (fd >= 0) { /* a directory may be writable without being readable */
        rc = sync_descriptor(fd, directory, err);
        close(fd);
    }
    free(directory);
    return rc;
}

int staged_open(struct staged_file *file, const char *path, struct error *err) {
    *file = (struct staged_file){0};
    struct stat status;
    if (!*path_base(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(err, "give the name of a file", "cannot write '%s': it is a directory, pipe or device", path);
    file->path = resolve_target(path, err);
    char *temp_path = file->path ? temp_path_beside(file->path, err) : NULL;
    if (!temp_path)
        return -1;
    file->fd = open(temp_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->fd < 0) {
        error_system(err, "cannot write '%s'", path);
        free(temp_path);
        return -1;
    }
    file->temp_path = temp_path;
    return 0;
}

int staged_write(struct staged_file *file, const void *bytes, size_t size, struct error *err) {
    return file_write_all(file->fd, file->path, bytes, size, err);
}

int staged_drain(struct staged_file *file, struct buffer *pending, size_t threshold, struct error *err) {
    if (buffer_check(pending, err) < 0)
        return -1;
    if (pending->size < threshold)
        return 0;
    int rc = staged_write(file, pending->data, pending->size, err);
    buffer_truncate(pending, 0);
    return rc;
}

int staged_reopen(struct staged_file *file, struct error *err) {
    close(file->fd);
    file->fd = open(file->temp_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return file->fd < 0 ? error_system(err, "cannot write '%s'", file->path) : 0;
}

int staged_sync(struct staged_file *file, struct error *err) {
    if (file->fd < 0)
        return 0;
    int rc = sync_descriptor(file->fd, file->path, err);
    if (close(file->fd) < 0 && rc == 0)
        rc = error_system(err, "cannot write '%s'", file->path);
    file->fd = -1;
    return rc;
}

int staged_commit(struct staged_file *file, struct error *err) {
    if (staged_sync(file, err) < 0)
        return -1;
    if (rename(file->temp_path, file->path) < 0)
        return error_system(err, "cannot write '%s'", file->path);
    free(file->temp_path);
    file->temp_path = NULL;
    return staged_sync_parent(file->path, err);
}

void staged_release(struct staged_file *file) {
    if (file->temp_path) {
        if (file->fd >= 0)
            close(file->fd);
        unlink(file->temp_path);
    }
    free(file->temp_path);
    free(file->path);
    *file = (struct staged_file){0};
}

int staged_publish(const char *path, const struct buffer *contents, struct error *err) {
    struct staged_file file = {0};
    int rc = -1;
    if (buffer_check(contents, err) == 0 && staged_open(&file, path, err) == 0 &&
        staged_write(&file, contents->data, contents->size, err) == 0)
        rc = staged_commit(&file, err);
    staged_release(&file);
    return rc;
}

int staged_update(const char *path, const struct buffer *contents, struct error *err) {
    struct error unreadable;
    struct buffer present = {0};
    bool same = !contents->failed && file_read(path, contents->size, &present, &unreadable) == 0 &&
                present.size == contents->size &&
                memcmp(buffer_text(&present), buffer_text(contents), present.size) == 0;
    buffer_release(&present);
    return same ? 0 : staged_publish(path, contents, err);
}

int staged_directory_open(struct staged_directory *directory, const char *path, struct error *err) {
    *directory = (struct staged_directory){0};
    if (path_exists(path) && !path_is_directory(path))
        return error_set(err, "choose another place", "'%s' exists and is not a directory", path);
    if (path_exists(path) && !(directory->path = realpath(path, NULL)))
        return error_system(err, "cannot write '%s'", path);
    if (!directory->path && !(directory->path = alloc_string(path, err)))
        return -1;
    for (size_t end = strlen(directory->path); end > 1 && directory->path[end - 1] == '/'; end--)
        directory->path[end - 1] = '\0';
    directory->temp_path = temp_path_beside(directory->path, err);
    return directory->temp_path ? path_make_directories(directory->temp_path, err) : -1;
}

static int move_entry(const char *from, const char *to, const char *name, struct error *err) {
    char *source = path_join(from, name, err), *target = path_join(to, name, err);
    int rc = source && target ? 0 : -1;
    if (rc == 0 && rename(source, target) < 0)
        rc = error_system(err, "cannot write '%s'", target);
    if (rc == 0)
        rc = staged_sync_parent(target, err);
    free(source);
    free(target);
    return rc;
}

int staged_directory_commit(struct staged_directory *directory, struct error *err) {
    const char *fresh = directory->temp_path, *target = directory->path;
    if (!path_exists(target))
        return rename(fresh, target) < 0 ? error_system(err, "cannot write '%s'", target)
                                         : staged_sync_parent(target, err);

    struct names present = {0}, replacing = {0};
    int rc = path_list(target, &present, err) < 0 ? -1 : path_list(fresh, &replacing, err);
    bool only_namesakes = true;
    for (size_t i = 0; i < present.count; i++)
        only_namesakes = only_namesakes && names_find(&replacing, present.items[i]) >= 0;
    if (rc == 0 && only_namesakes && renameat2(AT_FDCWD, fresh, AT_FDCWD, target, RENAME_EXCHANGE) == 0) {
        rc = staged_sync_parent(target, err);
    } else { /* someone else's files are there, or the file system cannot swap: one whole file at a time */
        for (size_t i = 0; rc == 0 && i < replacing.count; i++)
            rc = move_entry(fresh, target, replacing.items[i], err);
    }
    names_release(&present);
    names_release(&replacing);
    return rc;
}

/* Also runs when our own allocations have begun to fail. */
static void remove_files(int parent, const char *directory, const char *prefix) {
    int fd = openat(parent, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (text_starts_with(entry->d_name, prefix) && unlinkat(fd, entry->d_name, 0) < 0 && errno == EISDIR &&
            *prefix) {
            remove_files(fd, entry->d_name, "");
            unlinkat(fd, entry->d_name, AT_REMOVEDIR);
        }
    }
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
}

void staged_directory_release(struct staged_directory *directory) {
    if (directory->temp_path) {
        remove_files(AT_FDCWD, directory->temp_path, "");
        rmdir(directory->temp_path);
    }
    free(directory->temp_path);
    free(directory->path);
    *directory = (struct staged_directory){0};
}

void staged_sweep(const char *directory) {
    remove_files(AT_FDCWD, directory, TEMP_PREFIX);
}
