/* The nodes and collections through which TensorFlow initialises, saves and restores a graph's variables. We read
 * checkpoint keys from them but never run the saving ones. */
#ifndef GAE_TFIO_SAVER_H
#define GAE_TFIO_SAVER_H

#include "graph/builder.h"
#include "tfio/meta_graph.h"

struct saved_variable {
    const char *key; /* in checkpoints; any bytes, unlike a node's name */
    struct port storage, read, initial_value, initializer;
    bool trainable, is_resource;
};

/* Add NAME, NAME/Assign and NAME/read, laid out as tf.Variable does. */
struct saved_variable saver_build_variable(struct builder *builder, const char *name, const char *key,
                                           struct shape shape, struct port initial_value);
/* The same as a resource variable, which TensorFlow 2 loads as a tf.Variable. */
struct saved_variable saver_build_resource(struct builder *builder, const char *name, const char *key,
                                           struct shape shape, struct port initial_value);
/* Add "init" and the "save/" nodes. */
void saver_build(struct builder *builder, const struct saved_variable *variables, size_t count);
/* Add the saver's definition and the variable collections to the export of that graph. */
int saver_describe(struct meta_graph *meta, const struct graph *graph, const struct saved_variable *variables,
                   size_t count, struct error *err);

/* The key that the graph restores a variable from; the node's name if it does not say. Borrowed from the graph. */
const char *saver_key(const struct graph *graph, int32_t variable);
/* The Assign node that initialises a variable, or -1. */
int32_t saver_initializer(const struct graph *graph, int32_t variable);

#endif
