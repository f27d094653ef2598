/* One of our .meta files, ready to run. The trainer and the evaluator know a model only through this. */
#ifndef GAE_MODEL_MODEL_H
#define GAE_MODEL_MODEL_H

#include "model/description.h"
#include "model/pair/pair_model.h"
#include "runtime/plan.h"
#include "tfio/checkpoint.h"

enum variable_kind {
    VARIABLE_WEIGHT,
    VARIABLE_SLOT,
    VARIABLE_OPTIMIZER,
    VARIABLE_STEP,
    VARIABLE_PAIR,
    VARIABLE_COMPANION,
    VARIABLE_CLASSIFIER /* only classify/saved.h lists these */
};

struct model_variable {
    const char *key, *role;
    enum variable_kind kind;
    int32_t node, initializer;
    enum dtype dtype;
    struct shape shape;
    const struct model_variable *weight; /* of a slot; a weight's is itself */
    bool has_feature_rows;               /* it is a weight that multiplies the features, or a slot of one */
};

/* Must not move. A zeroed model is safe to release. */
struct model {
    struct meta_graph meta;
    struct graph graph;
    struct description description;
    struct model_variable *variables; /* weights come in layer order, and before their slots */
    size_t variable_count;
    const struct model_variable **weights; /* those of the variables that train_op trains, in the same order */
    size_t weight_count;
    const struct model_variable *input_weight, *step;
    const struct model_variable *decoder_hidden, *decoder_output; /* of an MLP decoder */
    const struct model_variable *pair_variables[MOST_PAIR_VARIABLES];
    size_t pair_variable_count; /* 0 without a pair model */
    struct port seed, embeddings, loss, train_op;
    struct names roles;
    bool is_featureless; /* it was rebuilt from a graph that takes no features, though its description cannot say so */
};

int model_read(struct model *model, const char *path, struct error *err);
/* Finish a zeroed model whose `meta` has been filled. */
int model_open(struct model *model, struct error *err);
/* Add the weights' names in a checkpoint, in the order of `weights`. */
int model_weight_keys(const struct model *model, struct names *keys, struct error *err);
/* The same, followed by the pair variables'. */
int model_learnt_keys(const struct model *model, struct names *keys, struct error *err);
/* Of a model that has a pair model. */
static inline const struct model_variable *model_join(const struct model *model) {
    return model->pair_variables[model->pair_variable_count - 1];
}
/* Whether its loss reads the input weights whole, so that they cannot be cut down to the rows that are fed. */
bool model_needs_all_input_rows(const struct model *model);
void model_release(struct model *model);

/* Put the file's name before an error from running its graph. Returns -1. */
int model_blame(const struct model *model, struct error *err);
/* Run every variable's initializer. */
int model_initialise(const struct model *model, struct session *session, struct error *err);
/* Read one variable's value from a checkpoint of this very model. */
int model_read_variable(const struct model *model, const struct model_variable *variable, struct checkpoint *checkpoint,
                        struct tensor *value, struct error *err);
/* The same for all, into the session. The pair variables count as weights here. */
int model_load(const struct model *model, struct checkpoint *checkpoint, bool weights_only, struct session *session,
               struct error *err);
/* Run a plan whose first fetch is the embeddings, and return them: float32, with a row for each node. */
const struct tensor *model_embed(const struct model *model, struct plan *plan, size_t nodes, struct error *err);
/* The same between training steps: variables stay on a GPU, but the decoder's, which scoring needs, may be read. */
const struct tensor *model_embed_resident(const struct model *model, struct session *session, struct plan *plan,
                                          size_t nodes, struct error *err);
/* Read a value for `variable`: of its type and, unless it is a companion, finite. */
int model_read_tensor(struct checkpoint *checkpoint, const struct stored_tensor *stored,
                      const struct model_variable *variable, struct tensor *value, struct error *err);

#endif
