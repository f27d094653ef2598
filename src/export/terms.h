/* The formulas that preprocessing needs, beyond those of graph/formula.h. */
#ifndef GAE_EXPORT_TERMS_H
#define GAE_EXPORT_TERMS_H

#include "graph/formula.h"

/* APPLY(b, "Less", x, y): an op of the registry, by TensorFlow's name for it. */
#define APPLY(b, name, ...) BUILD(b, op_find(name), INPUTS(__VA_ARGS__))

struct port term_double(struct builder *b, double value);
struct port term_text(struct builder *b, const char *text);
/* A constant vector. */
struct port term_vector(struct builder *b, enum dtype dtype, const void *values, size_t count);
struct port term_texts(struct builder *b, const struct names *texts);

struct port term_as_double(struct builder *b, struct port x);
struct port term_as_float(struct builder *b, struct port x);
/* Of int64 values. */
struct port term_not_negative(struct builder *b, struct port numbers);
/* A tensor of the shape of `like`, full of the scalar `value`. */
struct port term_filled(struct builder *b, struct port like, struct port value);
struct port term_flat(struct builder *b, struct port x);
/* Tensors of one shape, side by side along a new second axis. */
struct port term_stack(struct builder *b, const struct port *columns, size_t count);
/* Matrices with the same rows, side by side. */
struct port term_join(struct builder *b, const struct port *matrices, size_t count);
/* A reduction such as "All" or "Max" along one axis. */
struct port term_reduce(struct builder *b, const char *op, struct port x, int32_t axis);

/* A vector in rising order. */
struct port term_sorted(struct builder *b, struct port x);
/* For each of `values`, how many of the sorted vector's elements are below it, or at most it; as int64. */
struct port term_count_below(struct builder *b, struct port sorted, struct port values);
struct port term_count_up_to(struct builder *b, struct port sorted, struct port values);

/* These four are ops that only TensorFlow runs. Patterns have the syntax of RE2. */
struct port term_matches(struct builder *b, struct port texts, const char *pattern);
/* Every match is replaced, and \1 in `replacement` stands for its first group. */
struct port term_replace(struct builder *b, struct port texts, const char *pattern, const char *replacement);
/* As float64. */
struct port term_parse_numbers(struct builder *b, struct port texts);
/* Each row of a matrix of strings, end to end. */
struct port term_join_texts(struct builder *b, struct port texts);

struct pieces {
    struct port owners, texts; /* for each piece, the number of the string that it comes from, and itself */
};

/* The pieces of a vector of strings between the characters `separator`, without empty ones. Likewise TensorFlow's. */
struct pieces term_split(struct builder *b, struct port texts, const char *separator);

#endif
