/* Link prediction: how well inner products of embeddings rank held-out edges above non-edges. */
#ifndef GAE_MODEL_LINKS_H
#define GAE_MODEL_LINKS_H

#include "dataset/edges.h"
#include "tensor/tensor.h"

struct ranked {
    double score;
    bool positive;
};

struct ranking_scores {
    double auc, ap;
};

/* As scikit-learn's roc_auc_score and average_precision_score: equal scores share one threshold. Sorts `items`, which
 * must have both kinds and no NaN. */
struct ranking_scores ranking_score(struct ranked *items, size_t count);

/* `embeddings` has a finite row for each node; neither list is empty. */
int links_score(const struct tensor *embeddings, const struct edge_list *present, const struct edge_list *absent,
                struct ranking_scores *scores, struct error *err);

#endif
