/* Visits a shape one innermost row at a time, tracking the offsets into two operands that broadcast to it.
 *
 *     for (struct walk w = walk_start(&whole, &a, &b); w.more; walk_next(&w))
 *         ... w.length elements from w.position, and from w.offset[k] in steps of w.step[k] ...
 */
#ifndef GAE_TENSOR_WALK_H
#define GAE_TENSOR_WALK_H

#include "tensor/shape.h"

struct walk {
    bool more;
    size_t length, position;
    size_t offset[2], step[2]; /* a step is 1, or 0 where the operand repeats */

    int outer_rank;
    size_t dims[SHAPE_MAX_RANK], index[SHAPE_MAX_RANK], strides[2][SHAPE_MAX_RANK]; /* innermost first */
};

/* Rows are as long as the layouts allow: equal shapes, or one scalar, give a single row. */
struct walk walk_start(const struct shape *whole, const struct shape *a, const struct shape *b);
void walk_next(struct walk *walk);

#endif
