/* The link between a fused op and the function that stands for it in files. */
#ifndef GAE_GRAPH_FUSION_H
#define GAE_GRAPH_FUSION_H

#include "graph/op.h"

/* The function for `op` in the graph's library, added if it is not there. */
const struct function *fusion_define(struct graph *graph, const struct op_def *op, struct error *err);
/* Set `*op` to the fused op that computes `function`, or to NULL. The name alone is not trusted: a body that someone
 * edited must run as edited. */
int fusion_recognise(const struct function *function, const struct op_def **op, struct error *err);

#endif
