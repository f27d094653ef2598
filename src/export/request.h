/* What a caller of the raw signatures sends: their placeholders, and the checks that make a bad request fail. */
#ifndef GAE_EXPORT_REQUEST_H
#define GAE_EXPORT_REQUEST_H

#include "export/terms.h"
#include "model/description.h"

/* The raw signatures' nodes are under this scope. A placeholder's name is the scope, a slash and its alias. */
#define RAW_SCOPE "raw"

/* Must not move. Release it after a failure too. */
struct raw_request {
    struct builder *b;
    const struct description *description;
    struct names inputs; /* the aliases so far */
    json_t *columns;     /* by alias, the heading of each input that is one column of a table */

    /* Each is NO_PORT unless the request has it. */
    struct port nodes; /* their number, as an int64 scalar: the length of the first input that has a row for each */
    struct port ids, sides, graph_starts;
};

/* Add the inputs that name the nodes, as far as the model needs them. */
void request_open(struct raw_request *r, struct builder *b, const struct description *description);
void request_release(struct raw_request *r);

static inline const struct preprocessing *request_steps(const struct raw_request *r) {
    return &r->description->preprocessing;
}

/* Add an input. A dimension of SHAPE_UNKNOWN may have any length. */
struct port request_input(struct raw_request *r, const char *alias, enum dtype dtype, struct shape shape);
/* One with a row of `width` values for each node, or a vector if `width` is 0. */
struct port request_node_input(struct raw_request *r, const char *alias, enum dtype dtype, size_t width);
/* One of pairs of row numbers. With `go_across`, each must lead from a source to a target if there are two sides. */
struct port request_pairs(struct raw_request *r, const char *alias, bool go_across);
/* Sets `graph_starts`. */
void request_graph_starts(struct raw_request *r);
/* A free alias for the table's column `heading`, with `suffix` at its end. */
const char *request_column_alias(struct raw_request *r, const char *heading, const char *suffix);

/* `x`, once the scalar `truth` is seen to hold. Otherwise the request fails with the message. */
struct port request_require(struct raw_request *r, struct port x, struct port truth, const char *message);
/* The same for a tensor of truths. The message goes on with the place of the first that does not hold. */
struct port request_require_each(struct raw_request *r, struct port x, struct port truths, const char *message);

/* For each string of `x`, the value of that key, or -1. Without `values`, a key's value is its number. */
struct port request_look_up(struct raw_request *r, const struct names *keys, const int64_t *values, struct port x);
/* Each node's number among `known`, which are ids as a model has them, or -1. */
struct port request_find_nodes(struct raw_request *r, const struct names *known);
/* Add `name` to a list; a failure is the builder's. Returns its number, or -1. */
int32_t request_add_name(struct raw_request *r, struct names *names, const char *name);

#endif
