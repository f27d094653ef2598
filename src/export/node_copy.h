/* Copying the part of a model's graph that some outputs need into the graph that serves. */
#ifndef GAE_EXPORT_NODE_COPY_H
#define GAE_EXPORT_NODE_COPY_H

#include "graph/builder.h"
#include "model/model.h"

struct node_copy {
    const struct model *model;
    struct builder *b;
    /* For each of the model's nodes, the number of what stands for it in the new graph: a copy, the node that reads a
     * variable, or whatever replaces a feed. 0 if nothing does yet, which is free since node 0 is none of those. */
    int32_t *moved;
};

/* Let `port`, which must be a first output, stand for the model's node `name` if it has one. */
void node_copy_replace(struct node_copy *copy, const char *name, struct port port);
/* Copy the `wanted` nodes that nothing stands for yet, with `prefix` before their names. */
void node_copy_run(struct node_copy *copy, const bool *wanted, const char *prefix);
/* What stands for the model's node `name`, which must exist. */
struct port node_copy_find(const struct node_copy *copy, const char *name);

#endif
