/* The degree column of a model that trains on batches. A batch lacks the edges that lead to other parts, so the model
 * would learn what degrees mean from ones that are too low. So the tensor of degree classes is fed, with those edges
 * counted. They are masked at the same rate as the others. */
#ifndef GAE_TRAIN_BATCHES_DEGREES_H
#define GAE_TRAIN_BATCHES_DEGREES_H

#include "dataset/parts_file.h"
#include "model/feeds.h"
#include "model/model.h"

/* A zeroed value is safe to release. */
struct batch_degrees {
    struct plan *masking; /* fetches the values of the adjacency matrix that the training pass sees */
    struct tensor classes;
};

/* Call it once the batch's edges are fed. It does nothing for a model without a degree column. `key` is different for
 * each batch of a run. */
int batch_degrees_feed(struct batch_degrees *degrees, const struct model *model, const struct batch *batch,
                       const struct feeds *feeds, uint64_t key, struct session *session, struct error *err);
void batch_degrees_release(struct batch_degrees *degrees);

#endif
