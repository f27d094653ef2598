/* A saved classifier, run from its .meta. */
#ifndef GAE_CLASSIFY_SAVED_H
#define GAE_CLASSIFY_SAVED_H

#include "classify/head.h"
#include "eval/embedder.h"

/* If the mix of classes explains this much of how a graph differs, centring would remove what is to be predicted. */
#define MOSTLY_CLASS_MIX 0.8F

/* Must not move. A zeroed value is safe to release. */
struct saved_classifier {
    struct embedder embedder;
    json_t *record;
    struct targets targets; /* its task, level and classes, and no labels yet */
    struct saved_head {
        bool exists, needs_embeddings, needs_features;
        struct decision decision;
        json_t *chosen;           /* within the record */
        enum head_role role;      /* under which it was saved */
        const float *predictions; /* rows x outputs, after a run */
    } heads[HEAD_ROLES];
    enum side side; /* whose nodes it labels; SIDES for all */
    bool is_own_graph, may_transfer;
    struct tensor statistics;
    struct plan *plan;
};

/* Release the classifier after a failure too. */
int saved_classifier_open(struct saved_classifier *classifier, const char *checkpoint,
                          const struct device_options *device, struct error *err);
/* Only read what it is, from a model that the caller has opened in its embedder. It cannot be run then. */
int saved_classifier_read(struct saved_classifier *classifier, struct error *err);
size_t saved_classifier_variable_count(const struct saved_classifier *classifier);
int saved_classifier_variable(const struct saved_classifier *classifier, size_t number, struct model_variable *variable,
                              struct error *err);
/* For all heads but the majority. */
int saved_classifier_set_threshold(struct saved_classifier *classifier, double threshold, struct error *err);
/* Find whether `dataset` is the graph that it was fitted on. If not, and unless `as_fitted`, the run may
 * put a head for other graphs in the chosen one's place. */
int saved_classifier_suit(struct saved_classifier *classifier, const struct dataset *dataset, bool as_fitted,
                          struct error *err);
/* Predict for every node or graph of `dataset`, which is borrowed. Call it once. The baselines run only if they are
 * wanted and suit the data; the others no longer exist afterwards. */
int saved_classifier_run(struct saved_classifier *classifier, const struct dataset *dataset,
                         struct relation_claims claims, bool with_baselines, struct error *err);
void saved_classifier_release(struct saved_classifier *classifier);

#endif
