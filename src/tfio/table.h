/* The sorted key-value table inside a V2 .index file and a V1 checkpoint. */
#ifndef GAE_TFIO_TABLE_H
#define GAE_TFIO_TABLE_H

#include "base/arena.h"
#include "base/file.h"
#include "tensor/dtype.h"

#define TABLE_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"
enum { TABLE_MAGIC_SIZE = 8, TABLE_FOOTER_SIZE = 48, TABLE_TRAILER_SIZE = 5 };

struct table_entry {
    struct bytes key, value;
};

/* A zeroed table is closed. Every block is checked against its checksum as it is read. */
struct table {
    struct input_file file;
    struct arena storage;
    struct table_entry *index; /* for each block: a key at or after its last, and its place */
    size_t block_count;
};

int table_open(struct table *table, const char *path, struct error *err);
/* Set `entries` to those of block `number`. They and their bytes live in `arena`. */
int table_read_block(const struct table *table, size_t number, struct arena *arena, struct table_entry **entries,
                     size_t *count, struct error *err);
/* The first of `entries` whose key is not before `key`; `count` if there is none. */
size_t table_search(const struct table_entry *entries, size_t count, struct bytes key);
void table_close(struct table *table);

/* Whether the file ends as a table does. */
bool table_is_at(const char *path);

/* Append a table of `entries`, in rising key order, byte for byte as TensorFlow writes it. */
int table_encode(const struct table_entry *entries, size_t count, struct buffer *out, struct error *err);

#endif
