#include "graph/ops/entries.h"

int entries_read(struct op_call *call, size_t first, struct entries *entries) {
    entries->values = call->in[first + 1];
    if (op_expect_number(call, first + 1) < 0 || op_expect_rank(call, first + 1, 1) < 0 ||
        op_shape_input(call, first + 2, &entries->shape) < 0 ||
        op_expect_shape(call, first, &SHAPE_MATRIX(tensor_count(entries->values), entries->shape.rank)) < 0 ||
        picks_read(call, first, &entries->shape, true, &entries->picks) < 0)
        return -1;
    for (size_t i = 0; i < entries->picks.count; i++)
        if (picks_offset(call, &entries->picks, i) < 0)
            return -1;
    return 0;
}
