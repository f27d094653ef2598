#include "io/gzip.h"

#include <zlib.h>

#include "base/memory.h"
#include "io/text_file.h"

enum { STEP = 1 << 20, GZIP_WINDOW = 15 + 16, UNQUESTIONED_SIZE = 1 << 30, MOST_RATIO = 200, TRIAL_SIZE = 64 << 20 };

int inflation_check(uint64_t packed, uint64_t inflated, const char *path, struct error *err) {
    if (inflated > LARGEST_INPUT)
        return error_set(err, "use a part of the data", "'%s' inflates to more than the limit of 16 GiB", path);
    if (inflated > UNQUESTIONED_SIZE && inflated / MOST_RATIO > packed)
        return error_set(err, "if it is meant to be that large, unpack it first",
                         "'%s' inflates to more than 1 GiB and more than %d times its size, which is the limit", path,
                         MOST_RATIO);
    return 0;
}

/* A file that inflates suspiciously fast is first measured without keeping it, so that refusing it takes no memory. */
enum pass { KEEP_UNLESS_SUSPECT, ONLY_MEASURE, KEEP };

/* Returns 0 when done, 1 on meeting what may be a bomb, or -1. */
static int inflate_all(const struct buffer *packed, size_t file_size, enum pass pass, struct buffer *plain,
                       const char *path, struct error *err) {
    const Bytef *start = (Bytef *)packed->data, *end = start + packed->size;
    z_stream stream = {.next_in = (Bytef *)packed->data};
    int status = inflateInit2(&stream, GZIP_WINDOW), rc = 0;
    uint64_t size = 0;
    while (rc == 0 && status == Z_OK) {
        buffer_truncate(plain, pass == ONLY_MEASURE ? 0 : size);
        if (!(stream.next_out = (Bytef *)buffer_extend(plain, STEP)))
            break;
        stream.avail_in = (uInt)MIN(end - stream.next_in, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        size += STEP - stream.avail_out;
        uint64_t consumed = MIN((uint64_t)(stream.next_in - start), file_size);
        if (pass == KEEP_UNLESS_SUSPECT && size > TRIAL_SIZE && size / MOST_RATIO > consumed)
            rc = 1;
        else
            rc = inflation_check(consumed, size, path, err);
        while (status == Z_STREAM_END && stream.next_in < end && !*stream.next_in) /* padding to a whole block */
            stream.next_in++;
        if (status == Z_STREAM_END && stream.next_in < end) /* another member follows */
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    buffer_truncate(plain, size);
    if (rc != 0)
        return rc;
    if (buffer_check(plain, err) < 0)
        return -1;
    if (status == Z_STREAM_END)
        return 0;
    return error_set(err, "copy or download the file again", "'%s' is %s: gzip data fails after %zu bytes of text",
                     path, status == Z_BUF_ERROR ? "truncated" : "corrupt", (size_t)size);
}

int gzip_unpack(struct buffer *contents, size_t packed, const char *path, struct error *err) {
    struct buffer plain = {0};
    int rc = inflate_all(contents, packed, KEEP_UNLESS_SUSPECT, &plain, path, err);
    if (rc > 0 && (rc = inflate_all(contents, packed, ONLY_MEASURE, &plain, path, err)) == 0)
        rc = inflate_all(contents, packed, KEEP, &plain, path, err);
    buffer_release(contents);
    *contents = plain;
    return rc;
}
