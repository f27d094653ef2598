/* Seeded attributed graphs with communities. What a feature column says about a node depends only on the numbers of
 * columns and classes, so graphs with different seeds and sizes share one feature space. */
#ifndef GAE_DATASET_SYNTH_H
#define GAE_DATASET_SYNTH_H

#include <stdint.h>

#include "base/error.h"

struct synth_request {
    int64_t nodes, edges, features, classes, seed;
    const char *directory;
};

/* The first words of the comment by which features.mtx declares itself synthetic. */
#define SYNTHETIC_MARK "% synthetic"

/* Whether such a graph exists. */
int synth_check(const struct synth_request *request, struct error *err);
/* Write edges.csv, features.mtx and labels.csv. */
int synth_write(const struct synth_request *request, struct error *err);

#endif
