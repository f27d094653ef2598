#include "export/terms.h"

#include <string.h>

/* They have no kernels, so the registry does not list them. */
static const struct op_def FULL_MATCH = {"StaticRegexFullMatch", {{"input"}}, {{"output", NULL, DTYPE_BOOL}}};
static const struct op_def REPLACE = {"StaticRegexReplace", {{"input"}}, {{"output", NULL, DTYPE_STRING}}};
static const struct op_def TO_NUMBER = {"StringToNumber", {{"string_tensor"}}, {{"output", "out_type"}}};
static const struct op_def JOIN = {"ReduceJoin", {{"inputs"}, {"reduction_indices"}}, {{"output", NULL, DTYPE_STRING}}};
static const struct op_def SPLIT = {
    "StringSplit", {{"input"}, {"delimiter"}}, {{"indices", NULL, DTYPE_INT64}, {"values", NULL, DTYPE_STRING}}};

struct port term_double(struct builder *b, double value) {
    return build_const(b, NULL, tensor_view(DTYPE_FLOAT64, SHAPE_SCALAR, &value));
}

struct port term_text(struct builder *b, const char *text) {
    return build_const(b, NULL, tensor_view(DTYPE_STRING, SHAPE_SCALAR, &(struct bytes){text, strlen(text)}));
}

struct port term_vector(struct builder *b, enum dtype dtype, const void *values, size_t count) {
    return build_const(b, NULL, tensor_view(dtype, SHAPE_VECTOR(count), values));
}

struct port term_texts(struct builder *b, const struct names *texts) {
    struct bytes *items = build_array(b, texts->count, sizeof *items);
    for (size_t i = 0; items && i < texts->count; i++)
        items[i] = (struct bytes){texts->items[i], strlen(texts->items[i])};
    return term_vector(b, DTYPE_STRING, items, texts->count);
}

struct port term_as_double(struct builder *b, struct port x) {
    return formula_cast(b, x, DTYPE_FLOAT64);
}

struct port term_as_float(struct builder *b, struct port x) {
    return formula_cast(b, x, DTYPE_FLOAT32);
}

struct port term_not_negative(struct builder *b, struct port numbers) {
    return APPLY(b, "GreaterEqual", numbers, build_int64(b, 0));
}

struct port term_filled(struct builder *b, struct port like, struct port value) {
    return build_binary(b, &op_fill, build_unary(b, &op_shape, like), value);
}

struct port term_flat(struct builder *b, struct port x) {
    return build_binary(b, &op_reshape, x, build_int32_vector(b, (int32_t[]){-1}, 1));
}

struct port term_stack(struct builder *b, const struct port *columns, size_t count) {
    return BUILD(b, &op_pack, .inputs = columns, .input_count = count, ATTRS(ATTR_OF_INT("axis", 1)));
}

struct port term_join(struct builder *b, const struct port *matrices, size_t count) {
    if (count == 1) /* ConcatV2 needs two */
        return matrices[0];
    struct port *inputs = build_array(b, count + 1, sizeof *inputs);
    if (!inputs)
        return NO_PORT;
    memcpy(inputs, matrices, count * sizeof *inputs);
    inputs[count] = formula_int32(b, 1);
    return BUILD(b, &op_concat, .inputs = inputs, .input_count = count + 1);
}

struct port term_reduce(struct builder *b, const char *op, struct port x, int32_t axis) {
    return APPLY(b, op, x, formula_int32(b, axis));
}

struct port term_sorted(struct builder *b, struct port x) {
    return APPLY(b, "Neg", APPLY(b, "TopKV2", APPLY(b, "Neg", x), APPLY(b, "Size", x)));
}

static struct port search(struct builder *b, const char *op, struct port sorted, struct port values) {
    return term_flat(b, BUILD(b, op_find(op), INPUTS(formula_expand(b, sorted, 0), formula_expand(b, values, 0)),
                              ATTRS(ATTR_OF_DTYPE("out_type", DTYPE_INT64))));
}

struct port term_count_below(struct builder *b, struct port sorted, struct port values) {
    return search(b, "LowerBound", sorted, values);
}

struct port term_count_up_to(struct builder *b, struct port sorted, struct port values) {
    return search(b, "UpperBound", sorted, values);
}

struct port term_matches(struct builder *b, struct port texts, const char *pattern) {
    return BUILD(b, &FULL_MATCH, INPUTS(texts), ATTRS(ATTR_OF_TEXT("pattern", pattern)));
}

struct port term_replace(struct builder *b, struct port texts, const char *pattern, const char *replacement) {
    return BUILD(b, &REPLACE, INPUTS(texts),
                 ATTRS(ATTR_OF_TEXT("pattern", pattern), ATTR_OF_TEXT("rewrite", replacement)));
}

struct port term_parse_numbers(struct builder *b, struct port texts) {
    return BUILD(b, &TO_NUMBER, INPUTS(texts), ATTRS(ATTR_OF_DTYPE("out_type", DTYPE_FLOAT64)));
}

struct port term_join_texts(struct builder *b, struct port texts) {
    return build_binary(b, &JOIN, texts, formula_int32(b, 1));
}

struct pieces term_split(struct builder *b, struct port texts, const char *separator) {
    struct port split = build_binary(b, &SPLIT, texts, term_text(b, separator));
    return (struct pieces){formula_column(b, split, 0), formula_output(split, 1)};
}
