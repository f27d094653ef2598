/* A model and how to train it: one file in configs/. docs/configs.md lists the keys. */
#ifndef GAE_MODEL_CONFIG_H
#define GAE_MODEL_CONFIG_H

#include "base/json.h"

enum { MOST_HIDDEN_LAYERS = 16, MOST_WEIGHTS = MOST_HIDDEN_LAYERS + 2, WIDEST_LAYER = 65536 };
#define MOST_STEPS ((int64_t)1 << 40)

enum keep_rule { KEEP_BEST, KEEP_LAST };

struct widths {
    size_t count;
    int64_t items[MOST_HIDDEN_LAYERS];
};

struct config {
    int encoder, decoder, loss, optimizer; /* each has one choice so far */
    struct widths hidden;
    int64_t latent;
    bool variational;
    double learning_rate, beta1, beta2, epsilon;
    int64_t steps, validate_every;
    int keep; /* enum keep_rule */
};

/* What a missing key means. Stored configs rely on these, so they never change. */
struct config config_defaults(void);
int config_read(const char *path, struct config *config, struct error *err);
/* `origin` names the JSON in errors. */
int config_from_json(json_t *object, const char *origin, struct config *config, struct error *err);
/* Every key, or NULL if memory runs out. */
json_t *config_to_json(const struct config *config);
/* Only the keys that differ from the defaults and change the course of training, so that a key added later leaves the
 * identity of earlier runs as it was. */
json_t *config_identity(const struct config *config);
/* The number of weight matrices. */
size_t config_weight_count(const struct config *config);

#endif
