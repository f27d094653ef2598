/* Reverse-mode differentiation. Gradients are more nodes, so they are saved and run like the rest. */
#ifndef GAE_GRAPH_GRADIENTS_H
#define GAE_GRAPH_GRADIENTS_H

#include "graph/builder.h"

/* Set gradients[i] to the derivative of the float32 scalar `loss` by sources[i]. Every node must come after its
 * inputs, as the builder leaves them. A source that the loss does not depend on fails the builder. */
void build_gradients(struct builder *builder, struct port loss, const struct port *sources, size_t count,
                     struct port *gradients);

#endif
