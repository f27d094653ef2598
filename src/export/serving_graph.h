/* The part of a model's graph that serves, with resource variables, a saver and signatures. */
#ifndef GAE_EXPORT_SERVING_GRAPH_H
#define GAE_EXPORT_SERVING_GRAPH_H

#include "export/offer.h"

/* A zeroed value is safe to release. */
struct serving_graph {
    struct meta_graph meta;
    bool *kept;      /* for each of the model's nodes, whether it is served */
    json_t *summary; /* each signature's inputs and outputs, and the heading that each column's input stands for */
};

/* `variables` are all of the checkpoint's, with those of its classifier. Release `serving` after a failure too. */
int serving_graph_build(struct serving_graph *serving, const struct offer *offer,
                        const struct model_variable *variables, size_t variable_count, struct error *err);
void serving_graph_release(struct serving_graph *serving);

#endif
