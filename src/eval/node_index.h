/* Finding the nodes that a user's table names. Where an id is on both sides of a graph, the side must be said. */
#ifndef GAE_EVAL_NODE_INDEX_H
#define GAE_EVAL_NODE_INDEX_H

#include "dataset/dataset.h"
#include "table/id_index.h"

/* Must not move. A zeroed value is safe to close. */
struct node_index {
    bool has_sides;
    struct names spelt[SIDES];
    struct id_index by_side[SIDES];
    struct known_ids known; /* of either side */
};

/* Borrows the dataset's ids. Close the index after a failure too. */
int node_index_open(struct node_index *index, const struct dataset *dataset, struct error *err);
/* The first node with that id, or -1. If no id is on both sides, `side` does not matter. */
int32_t node_index_find(struct node_index *index, enum side side, const char *id);
/* Returns `rc`, or -1 if a lookup ran out of memory. */
int node_index_close(struct node_index *index, int rc, struct error *err);

/* Graphs of a collection may share ids. In `namesakes`, the row of the first node with an id lists all that have it. */
int namesakes_list(const struct names *ids, struct csr *namesakes, struct error *err);
/* The node of `graph` that has the id of node `first`, or -1. */
int32_t namesake_within(const struct csr *namesakes, int32_t first, struct node_range graph);

#endif
