/* A box within a partitioned variable. */
#ifndef GAE_TFIO_SLICE_H
#define GAE_TFIO_SLICE_H

#include "checkpoint.pb-c.h"
#include "tfio/message.h"

struct slice {
    struct shape shape;
    int64_t start[SHAPE_MAX_RANK];
    bool unbounded[SHAPE_MAX_RANK]; /* written as "the whole axis", which has another key than its range has */
};

struct slice slice_whole(const struct shape *whole);
/* Returns false unless the slice lies within `whole`. */
bool slice_from_message(const Tf__Slice *message, const struct shape *whole, struct slice *slice);
Tf__Slice *slice_to_message(struct message_maker *maker, const struct slice *slice);
/* Append the table key under which this slice of `name` is stored. */
void slice_key(const char *name, const struct slice *slice, struct buffer *key);
bool slices_overlap(const struct slice *a, const struct slice *b);
/* Copy the slice's own row-major `values` into their place in `whole`. */
void slice_paste(const struct slice *slice, const void *values, struct tensor *whole);

#endif
