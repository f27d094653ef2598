#include "tensor/walk.h"

struct walk walk_start(const struct shape *whole, const struct shape *a, const struct shape *b) {
    const struct shape *operands[2] = {a, b};
    struct walk walk = {.more = shape_count(whole) > 0, .length = 1};
    size_t span[2] = {1, 1};
    for (int back = 1; back <= whole->rank; back++) {
        size_t dim = (size_t)whole->dims[whole->rank - back], stride[2];
        if (dim == 1)
            continue;
        bool joins_row = walk.outer_rank == 0;
        for (int k = 0; k < 2; k++) {
            bool moves = back <= operands[k]->rank && operands[k]->dims[operands[k]->rank - back] != 1;
            stride[k] = moves ? span[k] : 0;
            span[k] *= moves ? dim : 1;
            if (walk.length == 1)
                walk.step[k] = moves;
            joins_row = joins_row && walk.step[k] == moves;
        }
        if (joins_row) {
            walk.length *= dim;
        } else {
            walk.dims[walk.outer_rank] = dim;
            walk.strides[0][walk.outer_rank] = stride[0];
            walk.strides[1][walk.outer_rank++] = stride[1];
        }
    }
    return walk;
}

void walk_next(struct walk *walk) {
    walk->position += walk->length;
    for (int axis = 0; axis < walk->outer_rank; axis++) {
        for (int k = 0; k < 2; k++)
            walk->offset[k] += walk->strides[k][axis];
        if (++walk->index[axis] < walk->dims[axis])
            return;
        walk->index[axis] = 0;
        for (int k = 0; k < 2; k++)
            walk->offset[k] -= walk->strides[k][axis] * walk->dims[axis];
    }
    walk->more = false;
}
