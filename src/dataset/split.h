/* Holding edges out. An edge's set is a hash of the seed and its two ids, so it keeps that set when the graph grows
 * or its file is reordered. */
#ifndef GAE_DATASET_SPLIT_H
#define GAE_DATASET_SPLIT_H

#include "dataset/dataset.h"

/* Divide `edges` (merged, without self-loops) among the dataset's sets by `dataset->split`, and draw as many distinct
 * non-edges as were held out, each within one graph. */
int split_edges(struct dataset *dataset, const struct edge_list *edges, struct error *err);

#endif
