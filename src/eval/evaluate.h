/* What gae-eval does: scores and embeddings of a checkpoint on a dataset. */
#ifndef GAE_EVAL_EVALUATE_H
#define GAE_EVAL_EVALUATE_H

#include "base/json.h"
#include "runtime/device.h"

struct evaluate_request {
    const char *checkpoint, *scope, *data;
    const char *output; /* metrics.json; may be NULL */
    struct cli_list embeddings;
    int64_t seed; /* of the classification split; -1 for the dataset's */
    bool align_features;
    struct device_options device;
};

/* On success `*metrics` is the contents of metrics.json. */
int evaluate_run(const struct evaluate_request *request, json_t **metrics, struct error *err);
/* The same as lines for people. */
void evaluate_summarise(json_t *metrics, struct buffer *text);

#endif
