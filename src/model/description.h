/* What makes our .meta files self-describing: collections whose keys start with "gae/". TensorFlow carries them
 * through an import and a save. */
#ifndef GAE_MODEL_DESCRIPTION_H
#define GAE_MODEL_DESCRIPTION_H

#include "dataset/dataset.h"
#include "model/config.h"
#include "tfio/meta_graph.h"

#define MODEL_COLLECTION "gae/model"
#define FEATURE_NAMES_COLLECTION "gae/feature_names"
#define NODE_ROWS_COLLECTION "gae/node_rows" /* the ids of the nodes that have a learnt row beside the features */
/* What such a node has in its own column of the features. With 1, its row would take three times as long to learn. */
enum { NODE_COLUMN_VALUE = 3 };
/* Parallel lists: each variable's node, and its role, which a rename leaves alone. A weight's role is "layer_K",
 * "log_std", "degree", "decoder_..." or "pair_K", and in the custom encoder "input_K" or "weight_K". A slot's is its
 * weight's, a slash and its suffix. */
#define VARIABLES_COLLECTION "gae/variables"
#define ROLES_COLLECTION "gae/roles"
#define INPUT_ROLE "layer_1"
#define LOG_STD_ROLE "log_std"
#define FURTHER_INPUT_ROLE "input_" /* begins the role of each other weight that multiplies the features */
#define COMPANION_ROLE "companion_" /* likewise for a variable that is only passed on: see build/companions.h */
#define STEP_ROLE "global_step"
/* Present if the checkpoint holds a classifier. Its variables are in neither of those lists. */
#define CLASSIFIER_COLLECTION "gae/classifier"
/* The float32 scalars that add up to the loss. */
#define LOSS_TERMS_COLLECTION "gae/loss_terms"

/* Must not move once `features` points into it. A zeroed value is safe to release. */
struct description {
    struct config config;
    struct feature_space features;
    struct split_rule split;
    struct graph_kind kind;     /* of the graph that it is built for */
    bool is_base;               /* only its pair model is trained, and its one feature column stands for none */
    bool is_rebuilt;            /* from the checkpoint of another program, whose names for the variables it keeps */
    size_t inherited_rows;      /* that many of a featureless model's first rows are that program's, in its order */
    struct names feature_names; /* what `features` points to after description_read */
    struct names node_ids;      /* likewise */
    struct preprocessing preprocessing; /* likewise */
};

/* It borrows from both, so it must not be released. */
struct description description_for(const struct config *config, const struct dataset *dataset);
/* Whether the encoder works on the double cover. The base checkpoint's embeddings ignore direction. */
static inline bool description_has_cover(const struct description *description) {
    return description->kind.is_directed && !description->is_base;
}

/* A node of a directed graph has its embedding as a source, and then that as a target. */
static inline int64_t description_width(const struct description *description) {
    return description->config.latent * (description_has_cover(description) ? 2 : 1);
}

/* Fail unless the model can score a graph of that kind. The caller adds a remedy. */
int description_check_kind(const struct description *description, const struct graph_kind *kind, struct error *err);

bool description_present(const struct meta_graph *meta);
int description_read(const struct meta_graph *meta, struct description *description, struct error *err);
int description_write(struct meta_graph *meta, const struct description *description, struct error *err);
/* Of the config's identity and the feature space: equal digests mean the same model. */
int description_digest(const struct description *description, struct digest_text *text, struct error *err);
void description_release(struct description *description);

#endif
