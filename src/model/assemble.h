/* From a description to a whole MetaGraphDef: forward pass, gradients, optimizer, initializers, saver, collections. */
#ifndef GAE_MODEL_ASSEMBLE_H
#define GAE_MODEL_ASSEMBLE_H

#include "model/description.h"

/* `weight_keys` is empty, or names every weight: the layers from the input on, then the log-std head. Release `meta`
 * after a failure too. */
int model_assemble(const struct description *description, const struct names *weight_keys, struct meta_graph *meta,
                   struct error *err);

#endif
