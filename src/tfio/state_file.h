/* The text file named "checkpoint", which lists a directory's checkpoints. */
#ifndef GAE_TFIO_STATE_FILE_H
#define GAE_TFIO_STATE_FILE_H

#include "base/names.h"

#define STATE_FILE_NAME "checkpoint"

/* Paths are as written: relative to the directory, or absolute. A zeroed value is empty. */
struct state_file {
    struct buffer latest;
    struct names kept; /* oldest first */
};

/* Release `state` after a failure too. */
int state_file_read(const char *path, struct state_file *state, struct error *err);
/* List `kept` in `directory`, oldest first; the last is the latest. A file that says so already is left alone. */
int state_file_write(const char *directory, const char *const *kept, size_t count, struct error *err);
void state_file_release(struct state_file *state);

#endif
