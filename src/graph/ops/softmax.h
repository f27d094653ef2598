/* What the dense and the sparse softmax share. */
#ifndef GAE_GRAPH_OPS_SOFTMAX_H
#define GAE_GRAPH_OPS_SOFTMAX_H

#include "tensor/tensor.h"

/* Two parts, so that a huge peak does not swallow the sum. */
struct normaliser {
    double peak, log_sum;
};

struct normaliser softmax_normaliser(const struct tensor *logits, size_t first, size_t count);

static inline double softmax_log(struct normaliser normaliser, double logit) {
    return (logit - normaliser.peak) - normaliser.log_sum;
}

#endif
