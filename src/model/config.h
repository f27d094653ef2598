/* A model and how to train it: one file in configs/. docs/configs.md lists the keys. */
#ifndef GAE_MODEL_CONFIG_H
#define GAE_MODEL_CONFIG_H

#include "base/json.h"
#include "base/option_values.h"
#include "model/operations.h"

enum { WIDEST_LAYER = 65536 };
#define MOST_STEPS ((int64_t)1 << 40)

enum decoder_kind { DECODER_INNER_PRODUCT, DECODER_MLP };
enum node_rows_rule { NODE_ROWS_NEVER, NODE_ROWS_ALWAYS, NODE_ROWS_AUTO };
enum pair_reach { PAIR_REACH_AUTO, PAIR_REACH_NEAR, PAIR_REACH_FAR };
enum keep_rule { KEEP_BEST, KEEP_LAST };

struct widths {
    size_t count;
    const int64_t *items;
    int64_t *allocated; /* `items` again, unless they are a constant */
};

/* A zeroed value is safe to release. */
struct config {
    int encoder; /* a row of the table in build/encoders.c */
    struct widths hidden;
    int64_t latent, hops, mean_of_last;
    double teleport, scale, own_share, length;
    bool degree_column;
    int node_rows;                /* an enum node_rows_rule; the description says how it came out */
    struct operations operations; /* of the custom encoder */
    int adjacency;                /* an enum adjacency_form */

    bool variational;
    double log_std_limit, kl_weight;
    double feature_dropout, hidden_dropout, edge_mask, weight_decay;

    int decoder; /* an enum decoder_kind */
    int64_t decoder_hidden;
    double offset;

    bool pair_model;
    struct widths pair_hidden;
    int64_t pair_steps;
    int pair_reach; /* an enum pair_reach */

    int loss; /* a row of the table in build/losses.c */
    double negatives, feature_weight;
    bool skip_isolated;
    int64_t subgraph_nodes;

    int optimizer; /* an enum optimizer_kind */
    double learning_rate, beta1, beta2, epsilon, momentum, rho;
    double finetune_learning_rate, anchor;
    int64_t steps, validate_every, patience;
    double min_gain;
    int64_t batches_above;
    int keep; /* an enum keep_rule */
};

/* What a config needs to know of an encoder or a loss. */
struct config_choice {
    const char *name; /* as a config spells it */
    /* Those of the keys that it uses which others of its kind ignore, up to a NULL. NULL if there are none. */
    const char *const *keys;
    /* Fail if the config's values do not suit it. May be NULL. */
    int (*check)(const struct config *config, struct error *err);
};

/* What a missing key means. Stored configs rely on these, so they never change. */
struct config config_defaults(void);
/* Release the config after a failure too. */
int config_read(const char *path, struct config *config, struct error *err);
/* `origin` names the JSON in errors. */
int config_from_json(json_t *object, const char *origin, struct config *config, struct error *err);
/* Fail unless values that are each valid also go together. */
int config_check(const struct config *config, const char *origin, struct error *err);
/* Apply "KEY=VALUE" settings, whose values are JSON or bare words. */
int config_change(struct config *config, const struct option_values *settings, struct error *err);
/* Warn of each key that is set, but that the config's other choices leave without effect. */
void config_warn_of_idle_keys(const struct config *config);
/* Every key, though "adjacency" and "operations" only if they differ from their defaults. NULL if memory runs out. */
json_t *config_to_json(const struct config *config);
/* Only the keys that differ from the defaults and change the course of training, so that a key added later leaves the
 * identity of earlier runs as it was. */
json_t *config_identity(const struct config *config);
/* Fill `copy`, which must hold nothing yet. */
int config_copy(struct config *copy, const struct config *config, struct error *err);
void config_release(struct config *config);

/* The number of weight matrices. */
size_t config_weight_count(const struct config *config);
/* What the decoder adds to each logit: the offset, unless the loss trains without one. */
double config_offset(const struct config *config);

#endif
