/* A node's attributes. An attribute borrows its memory; the graph keeps copies. */
#ifndef GAE_GRAPH_ATTR_H
#define GAE_GRAPH_ATTR_H

#include "base/arena.h"
#include "tensor/tensor.h"

enum attr_kind {
    ATTR_INT,
    ATTR_FLOAT,
    ATTR_BOOL,
    ATTR_DTYPE,
    ATTR_DTYPES,
    ATTR_SHAPE,
    ATTR_TENSOR,
    ATTR_INTS, /* held as an int64 vector, in `tensor` */
    ATTR_TEXT  /* also the name of a function */
};

struct attr {
    const char *name;
    enum attr_kind kind;
    union {
        int64_t integer; /* also bool and dtype */
        float real;
        const char *text;
        const struct shape *shape;
        const struct tensor *tensor;
        struct {
            const enum dtype *items;
            size_t count;
        } dtypes;
    };
};

#define ATTR_OF_INT(key, value) ((struct attr){key, ATTR_INT, .integer = (value)})
#define ATTR_OF_FLOAT(key, value) ((struct attr){key, ATTR_FLOAT, .real = (value)})
#define ATTR_OF_TEXT(key, value) ((struct attr){key, ATTR_TEXT, .text = (value)})
#define ATTR_OF_BOOL(key, value) ((struct attr){key, ATTR_BOOL, .integer = (value)})
#define ATTR_OF_DTYPE(key, value) ((struct attr){key, ATTR_DTYPE, .integer = (value)})
#define ATTR_OF_DTYPES(key, items, count) ((struct attr){key, ATTR_DTYPES, .dtypes = {items, count}})
#define ATTR_OF_SHAPE(key, pointer) ((struct attr){key, ATTR_SHAPE, .shape = (pointer)})
#define ATTR_OF_TENSOR(key, pointer) ((struct attr){key, ATTR_TENSOR, .tensor = (pointer)})

/* Make `attr` refer to copies in `arena`. */
int attr_keep(struct attr *attr, struct arena *arena, struct error *err);
bool attr_equal(const struct attr *a, const struct attr *b);

#endif
