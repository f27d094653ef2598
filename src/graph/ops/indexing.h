/* Inputs that pick slices of a tensor, or some of its axes. */
#ifndef GAE_GRAPH_OPS_INDEXING_H
#define GAE_GRAPH_OPS_INDEXING_H

#include "graph/op.h"

struct picks {
    const struct tensor *indices;
    const struct shape *whole;
    int depth;           /* indices to a pick */
    size_t count, width; /* of the picks, and the elements in each */
    struct shape shape;  /* of all that is picked */
};

/* With `in_tuples` the last axis of the input holds a pick's indices; without, each index is a pick. */
int picks_read(struct op_call *call, size_t input, const struct shape *whole, bool in_tuples, struct picks *picks);
/* The first element of a pick, or -1 if it is out of range. */
int64_t picks_offset(struct op_call *call, const struct picks *picks, size_t pick);

/* What reducing `shape` over the axes in that input leaves: with those kept as 1, and as the node asks for it. */
int reduced_shapes(struct op_call *call, const struct shape *shape, size_t axes, struct shape *kept,
                   struct shape *result);

#endif
