/* The matrices that a model is fed. */
#ifndef GAE_DATASET_ADJACENCY_H
#define GAE_DATASET_ADJACENCY_H

#include "dataset/snapshot.h"

/* How the weights W, or else A, become the matrix that an encoder multiplies by. D holds the sums of the rows. */
enum adjacency_form {
    ADJACENCY_SYMMETRIC, /* D^-1/2 (W + I) D^-1/2 */
    ADJACENCY_ROW,       /* D^-1 (W + I) */
    ADJACENCY_COLUMN,    /* (W + I) D^-1 */
    ADJACENCY_PLAIN,     /* W + I */
    /* The same four without I. */
    ADJACENCY_SYMMETRIC_NO_LOOPS,
    ADJACENCY_ROW_NO_LOOPS,
    ADJACENCY_COLUMN_NO_LOOPS,
    ADJACENCY_PLAIN_NO_LOOPS,
    ADJACENCY_FORMS
};
#define ADJACENCY_NAMES                                                                                                \
    "symmetric", "row", "column", "plain", "symmetric-no-loops", "row-no-loops", "column-no-loops", "plain-no-loops"

/* Set `form` by one of those names. NULL leaves it as it is. */
int adjacency_form_named(const char *name, int *form, struct error *err);
static inline bool adjacency_has_loops(enum adjacency_form form) {
    return form < ADJACENCY_SYMMETRIC_NO_LOOPS;
}
/* What it divides an entry by. */
double adjacency_divisor(enum adjacency_form form, double row_degree, double column_degree);
/* Its formula, for messages. */
const char *adjacency_formula(enum adjacency_form form);

/* A zeroed value is safe to release. */
struct adjacency {
    struct csr target;      /* A + I, with 1 for every edge whatever its weight */
    struct csr propagation; /* in one of the forms above; shares the target's pattern */
};

/* Of the nodes. An arc counts as an edge. */
int adjacency_build_as(const struct dataset *dataset, enum edge_scope scope, enum adjacency_form form,
                       struct adjacency *adjacency, struct error *err);
/* In the symmetric form. */
int adjacency_build(const struct dataset *dataset, enum edge_scope scope, struct adjacency *adjacency,
                    struct error *err);
/* Of the double cover of a directed graph. That has two rows for each node: 2n for it as a source, and 2n + 1 for it as
 * a target. An arc is an edge between those, so the matrices are symmetric like any other. */
int adjacency_build_cover(const struct dataset *dataset, enum edge_scope scope, enum adjacency_form form,
                          struct adjacency *adjacency, struct error *err);
void adjacency_release(struct adjacency *adjacency);

static inline struct edge edge_in_cover(struct edge arc) {
    return (struct edge){2 * arc.a, 2 * arc.b + 1};
}

/* For a counting sort of a merged list by its second ends, which come at random: fetch the memory that the edges after
 * `index` will need. `places` says whether they are being placed, and no longer counted. */
static inline void prefetch_second_ends(const struct csr *matrix, const struct edge_list *edges, size_t index,
                                        bool places) {
    enum { AHEAD = 16 };
    if (index + 2 * (size_t)AHEAD >= edges->count)
        return;
    __builtin_prefetch(&matrix->row_start[edges->items[index + 2 * (size_t)AHEAD].b], 1);
    int64_t at = matrix->row_start[edges->items[index + AHEAD].b];
    if (places)
        __builtin_prefetch(&matrix->column[at], 1);
    if (places && matrix->value)
        __builtin_prefetch(&matrix->value[at], 1);
}

/* W + I of a merged list, with sorted rows. An arc counts as an edge. */
int matrix_of_edges(const struct edge_list *edges, size_t nodes, struct csr *matrix, struct error *err);
/* The same, but an arc has an entry only in its source's row, and then there is no diagonal. */
int matrix_of_pairs(const struct edge_list *pairs, size_t nodes, struct csr *matrix, struct error *err);

#endif
