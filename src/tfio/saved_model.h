/* A SavedModel's saved_model.pb: graphs that are told apart by tags, with signatures and assets. */
#ifndef GAE_TFIO_SAVED_MODEL_H
#define GAE_TFIO_SAVED_MODEL_H

#include "saved_model.pb-c.h"
#include "tfio/meta_graph.h"

#define SAVED_MODEL_FILE "saved_model.pb"
#define SAVED_MODEL_TEXT_FILE "saved_model.pbtxt"
#define SAVED_MODEL_VARIABLES "variables/variables"
#define DEFAULT_TAG "serve"
#define DEFAULT_SIGNATURE "serving_default"

/* Add the words of "a,b". */
int saved_model_parse_tags(const char *text, struct names *tags, struct error *err);
/* Read the graph with exactly those tags. Without any: the only graph, or the one tagged DEFAULT_TAG. Release `meta`
 * after a failure too. */
int saved_model_read(struct meta_graph *meta, const char *directory, const struct names *tags, struct error *err);
int saved_model_write(struct meta_graph *meta, const struct names *tags, const char *directory, struct error *err);

/* A tensor under an alias. A sparse one becomes three: ALIAS/indices, ALIAS/values and ALIAS/shape. */
struct aliased {
    const char *alias, *tensor;
};

struct signature {
    const char *name, *method;
    struct aliased *inputs, *outputs;
    size_t input_count, output_count;
};

/* All of it lives in the meta_graph's storage. */
struct serving {
    struct signature *signatures; /* by name */
    size_t signature_count;
    const char *init_op;    /* to run after restoring; may be NULL */
    struct aliased *assets; /* file names under assets/, and the tensors that are fed their paths */
    size_t asset_count;
};

int serving_read(struct meta_graph *meta, struct serving *serving, struct error *err);
/* NULL if it has none of that name. */
const struct signature *serving_find(const struct serving *serving, const char *name);
/* Whether that node is an input of some signature, but not of `chosen`. TensorFlow 2 gives each signature a copy of the
 * model, with placeholders of its own. False if `chosen` is NULL. */
bool serving_is_other_input(const struct serving *serving, const struct signature *chosen, const char *node);
/* Name the node that a loader runs after restoring. */
int serving_set_init_op(struct meta_graph *meta, const char *node, struct error *err);
/* `graph` is what `meta` was exported from; the tensors are nodes' first outputs. */
int serving_add_signature(struct meta_graph *meta, const struct graph *graph, const struct signature *signature,
                          struct error *err);

#endif
