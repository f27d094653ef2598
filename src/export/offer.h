/* What an export offers: which signatures a checkpoint can have, and what its callers must know. */
#ifndef GAE_EXPORT_OFFER_H
#define GAE_EXPORT_OFFER_H

#include "classify/saved.h"

/* Those that take the matrices of training. */
#define PAIR_SIGNATURE "score_pairs"
#define LINK_SIGNATURE "score_links" /* only with a pair model */
/* The raw signatures, which take edges and columns. */
#define EMBED_SIGNATURE "embed"
#define SCORE_SIGNATURE "score"
#define PREDICT_SIGNATURE "predict"

struct offer {
    const struct model *model;
    const struct saved_classifier *classifier; /* NULL if it has none */
    bool has_encoder;                          /* the base checkpoint has none */
    bool embeds, predicts;                     /* it has the raw signatures that do */
    bool reads_structure;                      /* its classifier takes more statistics than the degree */
    int32_t embedding_reach, prediction_reach; /* see reach.h */
};

/* Fails if there is nothing to export. `checkpoint` is for messages. */
int offer_find(struct offer *offer, const struct model *model, const struct saved_classifier *classifier,
               const char *checkpoint, struct error *err);
/* Tell the user what is served, and what could not be put inside. `summary` is serving_graph_build's. */
void offer_explain(const struct offer *offer, const json_t *summary);
/* The reaches by output, with null for the whole graph; NULL if memory runs out. */
json_t *offer_describe_hops(const struct offer *offer);

#endif
