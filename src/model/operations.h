/* The custom encoder's formula: a list of operations, each on the results of earlier ones. A config spells one as a
 * line such as "h3 = matmul h1 h2"; docs/configs.md lists them. */
#ifndef GAE_MODEL_OPERATIONS_H
#define GAE_MODEL_OPERATIONS_H

#include "base/json.h"

enum { MOST_OPERATIONS = 10000, NO_OPERATION = -1 };

enum operation_kind {
    /* These four each have a variable. */
    OPERATION_PROJECT, /* the features times a weight */
    OPERATION_FIXED_PROJECT,
    OPERATION_WEIGHT,
    OPERATION_FIXED,

    OPERATION_NUMBER,
    OPERATION_MATMUL,
    OPERATION_PROPAGATE,
    OPERATION_DROPOUT,
    OPERATION_ROW_SUM,
    OPERATION_ROW_MAX,
    OPERATION_COLUMNS,
    OPERATION_CONCAT,
    OPERATION_LEAKY_RELU,

    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_MINIMUM,
    OPERATION_RELU,
    OPERATION_ELU,
    OPERATION_SELU,
    OPERATION_TANH,
    OPERATION_SIGMOID,
    OPERATION_SOFTPLUS,
    OPERATION_EXP,
    OPERATION_LOG,
    OPERATION_SQRT,
    OPERATION_SQUARE,
    OPERATION_ERF,
    OPERATION_STEP, /* 1 above 0, and else 0 */
    OPERATION_KINDS
};

struct operation {
    enum operation_kind kind;
    int32_t inputs[2]; /* as many as the kind takes */
    double numbers[2];
    size_t number_count;

    /* The shape of its result, which operations_add works out. A vector counts as one row. */
    bool per_node; /* it has a row for each node, and `rows` means nothing */
    int64_t rows, columns;
};

/* A zeroed list is empty. */
struct operations {
    struct operation *items;
    size_t count, capacity;
    int32_t mean, log_std; /* the results; `log_std` may be NO_OPERATION */
};

size_t operation_input_count(enum operation_kind kind);
static inline bool operation_has_variable(enum operation_kind kind) {
    return kind <= OPERATION_FIXED;
}
static inline bool operation_takes_features(enum operation_kind kind) {
    return kind == OPERATION_PROJECT || kind == OPERATION_FIXED_PROJECT;
}

/* Append one, if its inputs' shapes suit it, and return its number. The error says only the cause. */
int32_t operations_add(struct operations *list, struct operation operation, struct error *err);
size_t operations_weight_count(const struct operations *list);
bool operations_have(const struct operations *list, enum operation_kind kind);

/* Replace the list by that of a config. */
int operations_from_json(struct operations *list, const json_t *lines, struct error *err);
/* NULL if memory runs out. */
json_t *operations_to_json(const struct operations *list);
/* `copy` must hold nothing yet. */
int operations_copy(struct operations *copy, const struct operations *list, struct error *err);
void operations_release(struct operations *list);

#endif
