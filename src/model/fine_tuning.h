/* What fine-tuning changes in a model's training step. All of it reaches the graph through optional feeds, whose
 * defaults in the saved .meta are set to match, so that TensorFlow continues a checkpoint in the same way. Large
 * anchors are the exception: see anchor_file.h. */
#ifndef GAE_MODEL_FINE_TUNING_H
#define GAE_MODEL_FINE_TUNING_H

#include "base/option_values.h"
#include "model/model.h"
#include "model/run_record.h"

/* As the user gave them; a negative number was not given. */
struct tuning_options {
    double learning_rate, anchor;
    struct option_values freeze;
};

/* Room for a feed's name with any of our roles. A longer role comes from a damaged file, and then no node is found. */
enum { LONGEST_TUNING_FEED = 128 };

#define TUNING_NOT_GIVEN                                                                                               \
    { .learning_rate = -1, .anchor = -1 }

/* What is not given comes from the config if the run is `restored` from a checkpoint. The caller owns the list of
 * frozen weights, after a failure too. */
int tuning_choose(const struct tuning_options *options, const struct model *model, bool restored, struct tuning *tuning,
                  struct error *err);

/* It is frozen as a whole, by any of the pair variables. */
bool tuning_freezes_pair_network(const struct tuning *tuning, const struct model *model);

bool tuning_anchors_weight(const struct tuning *tuning, const struct model *model, size_t weight);
bool node_updates_weight(const struct node *node, const struct model_variable *weight);

/* Take the updates of frozen weights, and so their gradients, out of the graph that we run; their slots then stay as
 * they are too. Call it before a session is opened. The .meta keeps those updates, at a rate of zero. */
void tuning_skip_frozen(const struct tuning *tuning, struct model *model);

/* The values of the feeds. Must not move, and must outlive the session's runs. A zeroed value is safe to release. */
struct tuning_feeds {
    struct tuning tuning; /* its list of frozen weights is borrowed */
    float learning_rate;
    /* One for each of the model's weights, or none if nothing is anchored. Those of frozen weights stay empty. */
    struct anchor {
        struct tensor values;    /* that the weight is pulled towards */
        struct tensor strengths; /* one for each row */
    } * anchors;
    size_t anchor_count;
};

/* Give `feeds` empty anchors, if its tuning has any. */
int tuning_open_anchors(struct tuning_feeds *feeds, const struct model *model, struct error *err);
void anchors_free(struct anchor *anchors, size_t count);

struct anchor_names {
    char values[LONGEST_TUNING_FEED], strengths[LONGEST_TUNING_FEED];
};

/* The names of a weight's two feeds, each between those texts. */
struct anchor_names anchor_names_of(const struct model_variable *weight, const char *before, const char *after);

/* Anchor to the session's weights, in two calls: one before they are restored, and one after. Rows that are the same
 * both times started afresh, and stay free. The strength is the tuning's `anchor` over the number of training `edges`:
 * the loss is a mean, so the more edges a graph has, the further they can move the weights. The short rows
 * of nodes get more. */
int tuning_note_initial(struct tuning_feeds *feeds, const struct model *model, const struct session *session,
                        struct error *err);
void tuning_anchor_restored(struct tuning_feeds *feeds, const struct model *model, const struct session *session,
                            size_t edges);

/* Feed the session, and set the defaults in the model's .meta, where nothing is anchored. */
int tuning_apply(struct tuning_feeds *feeds, struct model *model, struct session *session, struct error *err);
int tuning_feed_anchor(const struct model *model, size_t weight, const struct anchor *anchor, struct session *session,
                       struct error *err);
/* Make the anchors the defaults in `meta`, which is a graph of that model. */
int tuning_store_anchors(const struct tuning_feeds *feeds, const struct model *model, struct meta_graph *meta,
                         struct error *err);
void tuning_report(const struct tuning *tuning, const struct model *model);
void tuning_release(struct tuning_feeds *feeds);

#endif
