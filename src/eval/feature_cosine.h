/* The cosine between one node's features and those of many others. It is 0 for a node without any. */
#ifndef GAE_EVAL_FEATURE_COSINE_H
#define GAE_EVAL_FEATURE_COSINE_H

#include "base/arena.h"
#include "tensor/csr.h"

/* One thread's. */
struct feature_cosine {
    const struct csr *features; /* sparse or dense */
    const double *lengths;
    int32_t node; /* or -1 */
    float *row;   /* the node's, with its zeros, if the features are sparse */
};

/* The length of each row of `features`. */
double *feature_lengths(const struct csr *features, struct arena *arena, struct error *err);
int feature_cosine_open(struct feature_cosine *cosine, const struct csr *features, const double *lengths,
                        struct arena *arena, struct error *err);
void feature_cosine_choose(struct feature_cosine *cosine, int32_t node);
/* Rounded to single precision, so that equal cosines tie however they were summed. */
float feature_cosine_to(const struct feature_cosine *cosine, int32_t other);
/* Fetch the memory that feature_cosine_to will read. */
void feature_cosine_prefetch(const struct feature_cosine *cosine, int32_t other);

#endif
