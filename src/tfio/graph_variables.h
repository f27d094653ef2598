/* The variables of any TensorFlow graph, and what its saver and its collections say of them. */
#ifndef GAE_TFIO_GRAPH_VARIABLES_H
#define GAE_TFIO_GRAPH_VARIABLES_H

#include "tfio/meta_graph.h"
#include "tfio/slice.h"

struct listed_variable {
    int32_t node, initializer; /* the initializer may be -1 */
    const char *name, *key;    /* without a key from the saver, the node's name */
    enum dtype dtype;
    struct shape shape; /* as declared, so perhaps not all known */
    bool in_saver, trainable;
    bool is_local; /* like a metric's counters: meant to be initialised, never restored */
    /* A part of a partitioned variable: where it lies in the tensor under `key`. */
    bool is_part;
    struct shape whole;
    struct slice part;
};

/* Borrows from the graph. A zeroed list is empty. */
struct graph_variables {
    struct listed_variable *items;
    size_t count;
    bool reads_only_v1; /* the saver predates V2 checkpoints */
};

int graph_variables_read(struct graph_variables *list, struct meta_graph *meta, const struct graph *graph,
                         struct error *err);
void graph_variables_release(struct graph_variables *list);

#endif
