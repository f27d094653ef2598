/* How much of the graph around a node decides its results. A reach of h hops means: all nodes that are at most h edges
 * away in either direction, and all edges among them. */
#ifndef GAE_EXPORT_REACH_H
#define GAE_EXPORT_REACH_H

#include "model/model.h"

enum { WHOLE_GRAPH = INT32_MAX };

/* Of the model's node `name`, with the preprocessing before it. It is read from the model's graph, so it holds for any
 * encoder and classifier. `statistics` is the reach of a classifier's feed of those. Returns it, or -1. */
int32_t reach_of(const struct model *model, const char *name, int32_t statistics, struct error *err);

#endif
