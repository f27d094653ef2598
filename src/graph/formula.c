#include "graph/formula.h"

struct port formula_add(struct builder *b, struct port x, struct port y) {
    return build_binary(b, &op_add, x, y);
}

struct port formula_subtract(struct builder *b, struct port x, struct port y) {
    return build_binary(b, &op_subtract, x, y);
}

struct port formula_multiply(struct builder *b, struct port x, struct port y) {
    return build_binary(b, &op_multiply, x, y);
}

struct port formula_divide(struct builder *b, struct port x, struct port y) {
    return build_binary(b, &op_divide, x, y);
}

struct port formula_and(struct builder *b, struct port x, struct port y) {
    return build_binary(b, &op_logical_and, x, y);
}

struct port formula_at_least(struct builder *b, struct port x, double floor) {
    return build_binary(b, &op_maximum, x, build_float(b, floor));
}

struct port formula_cast(struct builder *b, struct port x, enum dtype dtype) {
    return BUILD(b, &op_cast, INPUTS(x), ATTRS(ATTR_OF_DTYPE("DstT", dtype)));
}

struct port formula_int32(struct builder *b, int32_t value) {
    return build_const(b, NULL, tensor_view(DTYPE_INT32, SHAPE_SCALAR, &value));
}

struct port formula_dimension(struct builder *b, struct port x, int32_t axis) {
    return formula_row(b, BUILD(b, &op_shape, INPUTS(x), ATTRS(ATTR_OF_DTYPE("out_type", DTYPE_INT64))), axis);
}

struct port formula_size(struct builder *b, struct port x) {
    return BUILD(b, &op_size, INPUTS(x), ATTRS(ATTR_OF_DTYPE("out_type", DTYPE_INT64)));
}

struct port formula_count_to(struct builder *b, struct port count) {
    struct port zero = build_int64(b, 0), one = build_int64(b, 1);
    return BUILD(b, &op_range, INPUTS(zero, count, one));
}

struct port formula_places(struct builder *b, struct port truths) {
    return formula_column(b, build_unary(b, &op_where, truths), 0);
}

static struct port gather(struct builder *b, struct port x, struct port at, int32_t axis) {
    struct port along = formula_int32(b, axis);
    return BUILD(b, &op_gather, INPUTS(x, at, along));
}

struct port formula_rows(struct builder *b, struct port x, struct port at) {
    return gather(b, x, at, 0);
}

struct port formula_columns(struct builder *b, struct port x, struct port at) {
    return gather(b, x, at, 1);
}

struct port formula_row(struct builder *b, struct port x, int32_t at) {
    return gather(b, x, formula_int32(b, at), 0);
}

struct port formula_column(struct builder *b, struct port x, int32_t at) {
    return gather(b, x, formula_int32(b, at), 1);
}

struct port formula_expand(struct builder *b, struct port x, int32_t axis) {
    return build_binary(b, &op_expand_dims, x, formula_int32(b, axis));
}

struct port formula_join(struct builder *b, struct port x, struct port y, int32_t axis) {
    struct port along = formula_int32(b, axis);
    return BUILD(b, &op_concat, INPUTS(x, y, along));
}

struct port formula_row_sums(struct builder *b, struct port x) {
    return build_binary(b, &op_sum, x, formula_int32(b, 1));
}

struct port formula_scatter(struct builder *b, struct port x, struct port at, struct port count) {
    return BUILD(b, &op_unsorted_segment_sum, INPUTS(x, at, count));
}
