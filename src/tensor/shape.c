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
    size_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (size_t)shape->dims[axis];
    return count;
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
