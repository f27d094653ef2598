#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"

#define MOST_ELEMENTS ((int64_t)1 << 56)

bool shape_is_valid(const struct shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t dim = shape->dims[axis];
        if (dim < 0 || dim > MOST_ELEMENTS / count)
            return false;
        count *= MAX(dim, 1);
    }
    return shape->rank >= 0;
}

size_t shape_count(const struct shape *shape) {
    return shape_span(shape, 0, shape->rank);
}

size_t shape_span(const struct shape *shape, int first, int end) {
    size_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= (size_t)shape->dims[axis];
    return count;
}

void shape_extend(struct shape *shape, const struct shape *source, int first, int end) {
    for (int axis = first; axis < end && shape->rank != SHAPE_UNKNOWN; axis++) {
        if (shape->rank == SHAPE_MAX_RANK)
            shape->rank = SHAPE_UNKNOWN;
        else
            shape->dims[shape->rank++] = source->dims[axis];
    }
}

struct shape shape_with_axis(const struct shape *shape, int axis, int64_t dim) {
    struct shape longer = SHAPE_SCALAR;
    shape_extend(&longer, shape, 0, axis);
    shape_extend(&longer, &SHAPE_VECTOR(dim), 0, 1);
    shape_extend(&longer, shape, axis, shape->rank);
    return longer;
}

struct shape shape_without_axis(const struct shape *shape, int axis) {
    struct shape shorter = SHAPE_SCALAR;
    shape_extend(&shorter, shape, 0, axis);
    shape_extend(&shorter, shape, axis + 1, shape->rank);
    return shorter;
}

static int64_t count_without_zeros(const struct shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= MAX(shape->dims[axis], 1);
    return count;
}

bool shape_infer(struct shape *shape, const struct shape *like) {
    int axis = 0;
    while (axis < shape->rank && shape->dims[axis] != SHAPE_UNKNOWN)
        axis++;
    if (axis >= shape->rank)
        return shape_is_valid(shape);
    shape->dims[axis] = 1;
    if (!shape_is_valid(shape))
        return false;
    /* If both are empty, TensorFlow goes by their other dimensions. */
    int64_t elements = shape_count(shape) ? (int64_t)shape_count(like) : count_without_zeros(like);
    shape->dims[axis] = elements / count_without_zeros(shape);
    return shape_is_valid(shape);
}

void shape_unravel(const struct shape *shape, int64_t position, int64_t *index) {
    for (int axis = shape->rank; axis-- > 0; position /= shape->dims[axis])
        index[axis] = position % shape->dims[axis];
}

bool shape_equal(const struct shape *a, const struct shape *b) {
    for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return a->rank == b->rank;
}

bool shape_fits(const struct shape *actual, const struct shape *declared) {
    for (int axis = 0; actual->rank == declared->rank && axis < actual->rank; axis++)
        if (declared->dims[axis] != SHAPE_UNKNOWN && declared->dims[axis] != actual->dims[axis])
            return false;
    return declared->rank == SHAPE_UNKNOWN || actual->rank == declared->rank;
}

bool shape_broadcast(const struct shape *a, const struct shape *b, struct shape *out) {
    out->rank = MAX(a->rank, b->rank);
    for (int back = 1; back <= out->rank; back++) {
        int64_t x = back <= a->rank ? a->dims[a->rank - back] : 1;
        int64_t y = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (x != y && x != 1 && y != 1)
            return false;
        out->dims[out->rank - back] = x == 1 ? y : x;
    }
    return true;
}

struct shape_text shape_format(const struct shape *shape) {
    if (shape->rank == SHAPE_UNKNOWN)
        return (struct shape_text){"unknown"};
    struct shape_text out = {"["};
    size_t used = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        char dim[24] = "?";
        if (shape->dims[axis] != SHAPE_UNKNOWN)
            snprintf(dim, sizeof dim, "%" PRId64, shape->dims[axis]);
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%s", axis ? ", " : "", dim);
    }
    out.text[used] = ']';
    return out;
}
