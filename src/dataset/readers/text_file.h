/* A whole text file in memory as UTF-8 with \n line ends, whether it was gzipped, UTF-16 or Windows-1252. */
#ifndef GAE_DATASET_READERS_TEXT_FILE_H
#define GAE_DATASET_READERS_TEXT_FILE_H

#include "base/buffer.h"

#define LARGEST_INPUT ((size_t)16 << 30)

struct text_file {
    const char *path;
    struct buffer contents; /* not empty, and without NUL bytes */
};

/* Borrows `path`. Release `text` after a failure too. */
int text_file_read(struct text_file *text, const char *path, struct error *err);
void text_file_release(struct text_file *text);

#endif
