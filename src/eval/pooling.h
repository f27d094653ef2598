/* One vector for each graph of a collection. */
#ifndef GAE_EVAL_POOLING_H
#define GAE_EVAL_POOLING_H

#include "dataset/dataset.h"
#include "tensor/tensor.h"

enum pooling {
    POOL_MEAN,
    POOL_SUM,
    POOL_CONCAT, /* the nodes' rows end to end, in the order that the first graph has them */
    POOLINGS
};

/* "mean", "sum" or "concat"; POOLINGS for any other name. */
enum pooling pooling_named(const char *name);
const char *pooling_name(enum pooling pooling);

/* Fail unless the collection can be pooled like that. */
int pooling_check(const struct dataset *dataset, enum pooling pooling, struct error *err);
int pooling_apply(const struct dataset *dataset, enum pooling pooling, const struct tensor *nodes,
                  struct tensor *graphs, struct error *err);

#endif
