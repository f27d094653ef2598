/* Writes a V2 checkpoint with one data file. Nothing appears under the prefix before writer_commit. Tensors added in
 * name order give the same bytes as TensorFlow's Saver. */
#ifndef GAE_TFIO_CHECKPOINT_WRITER_H
#define GAE_TFIO_CHECKPOINT_WRITER_H

#include "base/staged.h"
#include "tfio/formats.h"

/* A zeroed writer is safe to release. */
struct checkpoint_writer {
    const char *prefix;
    struct staged_file data;
    struct buffer pending;
    uint64_t size, flushed;
    struct arena storage;
    struct table_entry *entries;
    size_t count, capacity;

    struct piece open_piece;
    struct piece_checksum checksum;
};

/* `prefix` is borrowed. */
int writer_open(struct checkpoint_writer *writer, const char *prefix, struct error *err);
int writer_add(struct checkpoint_writer *writer, const char *name, const struct tensor *tensor, struct error *err);
/* Copy a tensor under a new name. From V2 it streams, and slices stay slices; from V1 they are joined. */
int writer_copy(struct checkpoint_writer *writer, const char *name, struct checkpoint *source,
                const struct stored_tensor *stored, struct error *err);

/* Add a tensor, not of strings, whose bytes come in runs: begin, append (a byte_sink for the writer) until all are
 * there, end. */
void writer_begin(struct checkpoint_writer *writer, enum dtype dtype, const struct shape *shape);
int writer_append(void *context, const void *bytes, size_t size, struct error *err);
int writer_end(struct checkpoint_writer *writer, const char *name, struct error *err);

/* Publish the data, then `meta` as the .meta file, then the index, so that an index never lacks the rest. Files of an
 * older checkpoint under this prefix go, its .meta too if `meta` is NULL. */
int writer_commit(struct checkpoint_writer *writer, const struct buffer *meta, struct error *err);
void writer_release(struct checkpoint_writer *writer);

#endif
