/* Cutting a graph into parts of about one size, so that few edges join two parts.
 *
 * It streams over the rows a few times, and moves each node to the part that has most of its neighbours, weighted by
 * the room left in that part (linear deterministic greedy, restreamed; Nishimura and Ugander, 2013). That takes four
 * bytes for a node, where METIS holds several copies of the graph, and so fails on just the graphs that need batches.
 */
#ifndef GAE_DATASET_PARTITION_H
#define GAE_DATASET_PARTITION_H

#include "tensor/csr.h"

/* No part gets more nodes than this. */
int32_t partition_capacity(int32_t nodes, int32_t parts);
/* Each node's part, for the caller to free. `graph` has a symmetric pattern, and its values are not read. */
int32_t *partition_nodes(const struct csr *graph, int32_t parts, struct error *err);

#endif
