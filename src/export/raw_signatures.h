/* The signatures that take edges and columns: the preprocessing, a copy of the model behind it, and the outputs. */
#ifndef GAE_EXPORT_RAW_SIGNATURES_H
#define GAE_EXPORT_RAW_SIGNATURES_H

#include "export/node_copy.h"
#include "export/offer.h"
#include "tfio/saved_model.h"

enum { MOST_RAW_SIGNATURES = 3, MOST_RAW_ROOTS = 5 };

/* Their names and lists live as long as the new graph. */
struct raw_signatures {
    struct signature items[MOST_RAW_SIGNATURES];
    size_t count;
    json_t *columns; /* by alias, the heading of each input that is a table's column; the caller releases it */
};

/* The names of the model's nodes that they give, up to a NULL. */
void raw_signatures_list_roots(const struct offer *offer, const char *roots[MOST_RAW_ROOTS + 1]);
/* `wanted` marks what those nodes need, and `copy` must know the variables among that. */
struct raw_signatures raw_signatures_build(const struct offer *offer, struct node_copy *copy, const bool *wanted);

#endif
