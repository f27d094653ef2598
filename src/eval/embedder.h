/* A checkpoint, restored once, that embeds a dataset or its graphs, as it is or after retraining on each. */
#ifndef GAE_EVAL_EMBEDDER_H
#define GAE_EVAL_EMBEDDER_H

#include "model/checkpoint_model.h"
#include "model/feeds.h"
#include "model/fine_tuning.h"
#include "model/model.h"
#include "model/relation.h"
#include "runtime/device.h"

/* Must not move. A zeroed value is safe to release. */
struct embedder {
    struct source source;
    struct model model;
    struct session session;
    struct alignment alignment; /* of the whole dataset's columns */
    struct relation relation;   /* of that dataset to the checkpoint's */
    bool may_have_seen;         /* its held-out edges; set by the caller */
    struct feeds feeds;
    struct plan *embed_plan;
    const struct dataset *aligned, *fed;
    const struct device_options *device;
    struct device_options on_cpu; /* what `device` points at for a model that trained on batches */
    struct tensor weightless;     /* the last embeddings, if embedder_is_weightless */

    /* If its user sets `takes_own_rows`, a small graph of a featureless collection is fed as if the input layer had
     * only `own_rows`, and the user must put those into the session. A graph's cost then does not grow with the others.
     */
    bool takes_own_rows;
    struct row_list own_rows; /* empty if what was fed takes the whole layer */
};

/* It borrows `device`. Release the embedder after a failure too. */
int embedder_open(struct embedder *embedder, const char *checkpoint, const struct model_choice *choice,
                  const struct device_options *device, struct error *err);
/* Match the dataset's feature columns to the model's. On failure the message says why, and the caller adds a remedy. */
int embedder_align(struct embedder *embedder, const struct dataset *dataset, struct relation_claims claims,
                   struct error *err);
/* Feed the features of `part`, which is the aligned `dataset` or a graph taken from it, and is borrowed. */
int embedder_feed(struct embedder *embedder, const struct dataset *dataset, const struct dataset *part,
                  struct error *err);
/* Finite embeddings of what was fed, valid until the next run. */
const struct tensor *embedder_run(struct embedder *embedder, enum edge_scope scope, struct error *err);

/* Whether its embeddings are those of eval/weightless.h: the base checkpoint has no encoder to run. */
static inline bool embedder_is_weightless(const struct embedder *embedder) {
    return embedder->model.description.is_base;
}

/* Replace the base checkpoint's model by one of the same config for the aligned dataset, with no values yet. */
int embedder_build_encoder(struct embedder *embedder, struct error *err);
/* Feed the edges of what was fed, and make `*plan` if this is its first use. */
int embedder_bind_edges(struct embedder *embedder, enum edge_scope scope, struct plan **plan,
                        struct plan_request request, struct error *err);

void embedder_release(struct embedder *embedder);

#endif
