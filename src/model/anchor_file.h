/* Where a fine-tuning's anchors are kept. They are as large as its weights, so unless those are few, a run's directory
 * has them once, and not in every .meta. That file is HDF5, and its arrays have the names of the feeds that take them.
 */
#ifndef GAE_MODEL_ANCHOR_FILE_H
#define GAE_MODEL_ANCHOR_FILE_H

#include "model/fine_tuning.h"

/* The weights that may be anchored in a .meta: in each of a run's, and in the one that gae-resave writes. */
enum { FEW_ANCHORS = 1 << 15, MOST_ANCHORS_IN_COPY = 1 << 22 };

struct anchor_store {
    const char *directory;
    const struct model *model;
    const struct run_record *record; /* the file is of one run */
};

/* Put the anchors into `meta`, which is a graph of the model, if they are at most `most_in_meta`, and else into the
 * file. A run that is to stay at step 0 needs no values there, since they are its weights. */
int anchors_store(const struct tuning_feeds *feeds, struct anchor_store store, struct meta_graph *meta,
                  size_t most_in_meta, bool with_values, struct error *err);
/* Take the anchors of `checkpoint`, whose own model the store has: from its graph if that has them, and else from the
 * file. Returns 1 if the file has all that later steps need, 0, or -1. */
int anchors_recall(struct tuning_feeds *feeds, struct anchor_store store, struct checkpoint *checkpoint,
                   struct error *err);

#endif
