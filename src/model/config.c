#include "model/config.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/adjacency.h"
#include "graph/ops/fused.h"
#include "ml/perceptron.h"
#include "model/build/encoder_def.h"
#include "model/build/loss_def.h"
#include "model/build/optimizer.h"
#include "model/config_file.h"

enum key_kind { KEY_ENCODER, KEY_LOSS, KEY_CHOICE, KEY_INTEGER, KEY_REAL, KEY_BOOL, KEY_WIDTHS, KEY_OPERATIONS };

static bool uses_hidden_dropout(const struct config *config) {
    const struct operations *list = &config->operations;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind == OPERATION_DROPOUT && !list->items[i].number_count)
            return true;
    return config->hidden.count > 0;
}

static bool is_variational(const struct config *config) {
    return config->variational;
}

static bool has_mlp(const struct config *config) {
    return config->decoder == DECODER_MLP;
}

static bool has_pair_model(const struct config *config) {
    return config->pair_model;
}

static bool keeps_best(const struct config *config) {
    return config->keep == KEEP_BEST;
}

static bool uses_adam(const struct config *config) {
    return config->optimizer == OPTIMIZER_ADAM;
}

static bool uses_momentum(const struct config *config) {
    return config->optimizer == OPTIMIZER_MOMENTUM;
}

static bool uses_rmsprop(const struct config *config) {
    return config->optimizer == OPTIMIZER_RMSPROP;
}

static bool uses_epsilon(const struct config *config) {
    return uses_adam(config) || uses_rmsprop(config);
}

#define FIELD(name, kind) #name, kind, offsetof(struct config, name)
#define WIDTH "a whole number from 1 to 65536", 1, WIDEST_LAYER
#define FRACTION "a number from 0 to below 1", 0, 0.9999999
#define NOT_NEGATIVE "a number, 0 or more", 0, 3e38
#define TRUTH "true or false"
#define NEEDS(test, what) .applies = (test), .needs = (what)

static const struct key {
    const char *name;
    enum key_kind kind;
    size_t offset;
    const char *expected; /* for errors; NULL where the value is one of a list of names */
    double least, most;
    const char *choices[9];
    /* Whether the key has an effect, and what it needs to have one. NULL if it always has, or if that depends on the
     * encoder or the loss, whose definitions list their keys. */
    bool (*applies)(const struct config *);
    const char *needs;
} KEYS[] = {
    /* The released keys keep their order among themselves, which is part of a run's identity. */
    {FIELD(encoder, KEY_ENCODER)},
    {FIELD(hidden, KEY_WIDTHS), "a list of widths from 1 to 65536, such as [32]", 1, WIDEST_LAYER},
    {FIELD(latent, KEY_INTEGER), WIDTH},
    {FIELD(hops, KEY_INTEGER), "a whole number from 0 to 16", 0, MOST_HOPS},
    {FIELD(mean_of_last, KEY_INTEGER), "a whole number from 1 to hops + 1", 1, MOST_HOPS + 1},
    {FIELD(teleport, KEY_REAL), FRACTION},
    {FIELD(own_share, KEY_REAL), FRACTION},
    {FIELD(scale, KEY_REAL), "a positive number, such as 1.8", 1e-6, 1e6},
    {FIELD(length, KEY_REAL), "a positive number, such as 3, or 0 for none", 0, 1e6},
    {FIELD(degree_column, KEY_BOOL), TRUTH},
    {FIELD(variational, KEY_BOOL), TRUTH},
    {FIELD(log_std_limit, KEY_REAL), "a number from -40 to 40", -40, 40, NEEDS(is_variational, "a variational model")},
    {FIELD(kl_weight, KEY_REAL), NOT_NEGATIVE, NEEDS(is_variational, "a variational model")},
    {FIELD(feature_dropout, KEY_REAL), FRACTION},
    {FIELD(hidden_dropout, KEY_REAL), FRACTION,
     NEEDS(uses_hidden_dropout, "a hidden layer, or an operation \"dropout\" that has no rate of its own")},
    {FIELD(edge_mask, KEY_REAL), FRACTION},
    {FIELD(weight_decay, KEY_REAL), NOT_NEGATIVE},
    {FIELD(decoder, KEY_CHOICE), .choices = {"inner_product", "mlp"}},
    {FIELD(decoder_hidden, KEY_INTEGER), WIDTH, NEEDS(has_mlp, "the MLP decoder")},
    {FIELD(offset, KEY_REAL), "a number from -1000 to 1000", -1000, 1000},
    {FIELD(loss, KEY_LOSS)},
    {FIELD(negatives, KEY_REAL), "a number from 0.01 to 1000", 0.01, MOST_DRAWS_PER_EDGE},
    {FIELD(feature_weight, KEY_REAL), NOT_NEGATIVE},
    {FIELD(skip_isolated, KEY_BOOL), TRUTH},
    {FIELD(subgraph_nodes, KEY_INTEGER), "a whole number from 2 to 200000000", 2, 2e8},
    {FIELD(optimizer, KEY_CHOICE), .choices = {OPTIMIZER_NAMES}},
    {FIELD(learning_rate, KEY_REAL), "a positive number, such as 0.01", 1e-37, 3e38},
    {FIELD(beta1, KEY_REAL), FRACTION, NEEDS(uses_adam, "the optimizer adam")},
    {FIELD(beta2, KEY_REAL), FRACTION, NEEDS(uses_adam, "the optimizer adam")},
    {FIELD(epsilon, KEY_REAL), "a positive number, such as 1e-8", 1e-37, 3e38,
     NEEDS(uses_epsilon, "the optimizer adam or rmsprop")},
    {FIELD(momentum, KEY_REAL), FRACTION, NEEDS(uses_momentum, "the optimizer momentum")},
    {FIELD(rho, KEY_REAL), FRACTION, NEEDS(uses_rmsprop, "the optimizer rmsprop")},
    {FIELD(finetune_learning_rate, KEY_REAL), "a positive number, or 0 for learning_rate", 0, 3e38},
    {FIELD(anchor, KEY_REAL), NOT_NEGATIVE},
    {FIELD(steps, KEY_INTEGER), "a whole number, 0 or more", 0, MOST_STEPS},
    {FIELD(validate_every, KEY_INTEGER), "a whole number of steps, 1 or more", 1, MOST_STEPS},
    {FIELD(patience, KEY_INTEGER), "a whole number of validations, or 0 never to stop early", 0, 1e6},
    {FIELD(keep, KEY_CHOICE), .choices = {"best", "last"}},
    {FIELD(node_rows, KEY_CHOICE), .choices = {"never", "always", "auto"}},
    {FIELD(pair_model, KEY_BOOL), TRUTH},
    {FIELD(pair_hidden, KEY_WIDTHS), "a list of widths from 1 to 1024, such as [64, 32]", 1, 1024,
     NEEDS(has_pair_model, "pair_model")},
    {FIELD(pair_steps, KEY_INTEGER), "a whole number from 0 to 1000000", 0, 1e6, NEEDS(has_pair_model, "pair_model")},
    {FIELD(pair_reach, KEY_CHOICE), .choices = {"auto", "near", "far"}, NEEDS(has_pair_model, "pair_model")},
    {FIELD(min_gain, KEY_REAL), "a gain in AUC such as 0.001, or 0 to take all the steps", 0, 1,
     NEEDS(keeps_best, "keep at \"best\"")},
    {FIELD(batches_above, KEY_INTEGER), "a whole number of nodes, or 0 for batches only where memory is short", 0, 2e8},
    {FIELD(adjacency, KEY_CHOICE), .choices = {ADJACENCY_NAMES}},
    {FIELD(operations, KEY_OPERATIONS)},
};

struct config config_defaults(void) {
    static const int64_t PAIR_HIDDEN[] = {64, 32};
    return (struct config){
        .hidden = encoder_at(0)->default_hidden,
        .latent = 16,
        .hops = 1,
        .mean_of_last = 1,
        .scale = 1.8,
        .log_std_limit = 10,
        .own_share = 0.5,
        .kl_weight = 1,
        .feature_weight = 1,
        .decoder_hidden = 64,
        .negatives = 1,
        .subgraph_nodes = 2000,
        .learning_rate = 0.01,
        .beta1 = 0.9,
        .beta2 = 0.999,
        .epsilon = 1e-8,
        .momentum = 0.9,
        .rho = 0.9,
        .steps = 200,
        .validate_every = 10,
        .keep = KEEP_BEST,
        .pair_hidden = {.count = COUNT_OF(PAIR_HIDDEN), .items = PAIR_HIDDEN},
        .pair_steps = 600,
    };
}

static bool in_range(const struct key *key, const json_t *value) {
    return json_is_number(value) && json_number_value(value) >= key->least && json_number_value(value) <= key->most;
}

static bool read_integer(const struct key *key, const json_t *value, int64_t *integer) {
    if (!in_range(key, value))
        return false;
    *integer = (int64_t)json_number_value(value);
    return (double)*integer == json_number_value(value);
}

/* The encoder or the loss with that number; NULL past the last, and for a key of any other kind. */
static const struct config_choice *definition_at(const struct key *key, size_t number) {
    if (key->kind == KEY_ENCODER && encoder_at(number))
        return &encoder_at(number)->choice;
    if (key->kind == KEY_LOSS && loss_at(number))
        return &loss_at(number)->choice;
    return NULL;
}

/* One of the names that a key takes as its value; NULL past the last. */
static const char *choice_name(const struct key *key, size_t number) {
    if (key->kind == KEY_CHOICE)
        return key->choices[number];
    const struct config_choice *definition = definition_at(key, number);
    return definition ? definition->name : NULL;
}

static int read_choice(const struct key *key, const json_t *value, int *choice, struct error *err) {
    for (size_t i = 0; json_is_string(value) && choice_name(key, i); i++) {
        if (text_equal(json_string_value(value), choice_name(key, i))) {
            *choice = (int)i;
            return 0;
        }
    }
    struct buffer expected = {0};
    for (size_t i = 0; choice_name(key, i); i++)
        config_list_choice(&expected, choice_name(key, i), !choice_name(key, i + 1));
    config_bad_value(key->name, value, buffer_text(&expected), err);
    buffer_release(&expected);
    return -1;
}

static int read_widths(const struct key *key, const json_t *value, struct widths *widths, struct error *err) {
    if (!json_is_array(value))
        return config_bad_value(key->name, value, key->expected, err);
    size_t count = json_array_size(value);
    int64_t *items = alloc_array(count, sizeof *items, err);
    if (!items)
        return -1;
    free(widths->allocated);
    *widths = (struct widths){.count = count, .items = items, .allocated = items};
    for (size_t i = 0; i < count; i++)
        if (!read_integer(key, json_array_get(value, i), &items[i]))
            return config_bad_value(key->name, value, key->expected, err);
    return 0;
}

static int read_value(const struct key *key, const json_t *value, void *field, struct error *err) {
    bool is_valid;
    switch (key->kind) {
    case KEY_INTEGER:
        is_valid = read_integer(key, value, field);
        break;
    case KEY_REAL:
        *(double *)field = json_number_value(value);
        is_valid = in_range(key, value);
        break;
    case KEY_BOOL:
        *(bool *)field = json_is_true(value);
        is_valid = json_is_boolean(value);
        break;
    case KEY_WIDTHS:
        return read_widths(key, value, field, err);
    case KEY_OPERATIONS:
        return operations_from_json(field, value, err);
    default:
        return read_choice(key, value, field, err);
    }
    return is_valid ? 0 : config_bad_value(key->name, value, key->expected, err);
}

static int read_key(const char *name, const json_t *value, struct config *config, struct error *err) {
    const char *known[COUNT_OF(KEYS)];
    if (text_equal(name, "description"))
        return 0;
    for (const struct key *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        if (text_equal(key->name, name))
            return read_value(key, value, (char *)config + key->offset, err);
        known[key - KEYS] = key->name;
    }
    return config_unknown_key(name, known, COUNT_OF(KEYS), "docs/configs.md", err);
}

static int read_keys(json_t *object, const char *origin, struct config *config, struct error *err) {
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (read_key(name, value, config, err) < 0)
            return error_wrap(err, "'%s'", origin);
    }
    return 0;
}

static int check_combination(const struct config *config, struct error *err) {
    const struct config_choice *encoder = &encoder_of(config)->choice, *loss = &loss_of(config)->choice;
    if (encoder->check && encoder->check(config, err) < 0)
        return -1;
    if (config->adjacency != ADJACENCY_SYMMETRIC &&
        (!encoder_of(config)->takes_any_adjacency || config->edge_mask > 0 || config->degree_column))
        return error_set(err, "use the gcn or the custom encoder, without edge_mask and degree_column",
                         "this model needs the symmetric form of the adjacency matrix");
    if (config->degree_column && (config->length == 0 || config->latent < 2))
        return error_set(err, "set length, for instance to 3, and latent to 2 or more",
                         "degree_column needs embeddings of a fixed length, and a column besides itself");
    if (config->pair_hidden.count < 1 || config->pair_hidden.count >= MOST_PERCEPTRON_LAYERS)
        return error_set(err, "set pair_hidden to [64, 32], or leave it out",
                         "the pair network has from 1 to %d hidden layers", MOST_PERCEPTRON_LAYERS - 1);
    if (config->patience && config->keep != KEEP_BEST)
        return error_set(err, "set keep to \"best\", or leave out patience",
                         "stopping early is for keeping the best step");
    if (has_mlp(config) && !loss_of(config)->takes_any_decoder)
        return error_set(err, "set loss to \"sampled\"", "the MLP decoder scores sampled pairs only");
    return loss->check ? loss->check(config, err) : 0;
}

int config_check(const struct config *config, const char *origin, struct error *err) {
    if (check_combination(config, err) < 0)
        return error_wrap(err, "'%s'", origin);
    return 0;
}

int config_from_json(json_t *object, const char *origin, struct config *config, struct error *err) {
    *config = config_defaults();
    if (!json_is_object(object))
        return error_set(err, "start from a copy of configs/gae.json", "'%s' is not a JSON object", origin);
    if (read_keys(object, origin, config, err) < 0)
        return -1;
    if (!json_object_get(object, "hidden"))
        config->hidden = encoder_of(config)->default_hidden;
    return config_check(config, origin, err);
}

/* Fewer hops leave fewer states to average. */
static void fit_mean_to_hops(struct config *config) {
    if (config->mean_of_last <= config->hops + 1)
        return;
    config->mean_of_last = config->hops + 1;
    notice("mean_of_last is lowered to %d, which is hops + 1", (int)config->mean_of_last);
}

int config_change(struct config *config, const struct option_values *settings, struct error *err) {
    json_t *changes = json_object();
    int rc = changes ? 0 : error_out_of_memory(err);
    for (size_t i = 0; rc == 0 && i < settings->count; i++)
        rc = config_file_set(changes, settings->items[i].value, err);
    if (rc == 0)
        rc = read_keys(changes, "--set", config, err);
    bool fixes_steps = json_object_get(changes, "steps") || json_object_get(changes, "patience") || !keeps_best(config);
    if (fixes_steps && !json_object_get(changes, "min_gain"))
        config->min_gain = 0;
    if (rc == 0 && json_object_get(changes, "hops") && !json_object_get(changes, "mean_of_last"))
        fit_mean_to_hops(config);
    json_decref(changes);
    if (rc < 0)
        return -1;
    return config_check(config, "--set", err);
}

int config_read(const char *path, struct config *config, struct error *err) {
    *config = (struct config){0};
    json_t *object = config_file_read(path, err);
    int rc = object ? config_from_json(object, path, config, err) : -1;
    json_decref(object);
    return rc;
}

static json_t *value_to_json(const struct key *key, const struct config *config) {
    const void *field = (const char *)config + key->offset;
    const struct widths *widths = field;
    switch (key->kind) {
    case KEY_WIDTHS:
        return json_from_integers(widths->items, widths->count);
    case KEY_OPERATIONS:
        return operations_to_json(field);
    case KEY_INTEGER:
        return json_integer(*(const int64_t *)field);
    case KEY_REAL:
        return json_real(*(const double *)field);
    case KEY_BOOL:
        return json_boolean(*(const bool *)field);
    default:
        return json_string(choice_name(key, (size_t) * (const int *)field));
    }
}

static bool lists_key(const struct config_choice *definition, const char *name) {
    return definition->keys && text_is_one_of(name, definition->keys);
}

/* If `key` belongs to other encoders or losses than the config's, name them: "the linear or the normalised encoder".
 * `chooser` is the key "encoder" or "loss". */
static void describe_owners(const struct key *chooser, const struct key *key, const struct config *config,
                            struct buffer *owners) {
    int chosen = chooser->kind == KEY_ENCODER ? config->encoder : config->loss;
    if (lists_key(definition_at(chooser, (size_t)chosen), key->name))
        return;
    for (size_t i = 0; definition_at(chooser, i); i++) {
        bool stands_for_another = chooser->kind == KEY_LOSS && loss_at(i)->choose;
        if (lists_key(definition_at(chooser, i), key->name) && !stands_for_another)
            buffer_printf(owners, "%sthe %s", owners->size ? " or " : "", choice_name(chooser, i));
    }
    if (owners->size)
        buffer_printf(owners, " %s", chooser->name);
}

/* Say what the config lacks for `key` to have an effect, or leave `needs` empty if it has one. */
static void describe_needs(const struct key *key, const struct config *config, struct buffer *needs) {
    if (key->applies && !key->applies(config))
        buffer_append_string(needs, key->needs);
    for (const struct key *chooser = KEYS; !needs->size && chooser < KEYS + COUNT_OF(KEYS); chooser++)
        if (chooser->kind == KEY_ENCODER || chooser->kind == KEY_LOSS)
            describe_owners(chooser, key, config, needs);
}

void config_warn_of_idle_keys(const struct config *config) {
    struct config defaults = config_defaults();
    for (const struct key *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        json_t *value = value_to_json(key, config), *usual = value_to_json(key, &defaults);
        struct buffer needs = {0};
        if (value && usual && !json_equal(value, usual))
            describe_needs(key, config, &needs);
        if (needs.size)
            notice_warning("the config's '%s' has no effect without %s", key->name, buffer_text(&needs));
        buffer_release(&needs);
        json_decref(value);
        json_decref(usual);
    }
}

json_t *config_to_json(const struct config *config) {
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        object = json_put(object, KEYS[i].name, value_to_json(&KEYS[i], config));
    if (config->adjacency == ADJACENCY_SYMMETRIC)
        json_object_del(object, "adjacency");
    if (!config->operations.count)
        json_object_del(object, "operations");
    return object;
}

json_t *config_identity(const struct config *config) {
    struct config defaults = config_defaults();
    defaults.steps = config->steps;
    defaults.min_gain = config->min_gain;
    defaults.batches_above = config->batches_above; /* a run records its batches itself */
    json_t *object = config_to_json(config), *usual = config_to_json(&defaults);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (json_equal(json_object_get(object, KEYS[i].name), json_object_get(usual, KEYS[i].name)))
            json_object_del(object, KEYS[i].name);
    if (!usual) {
        json_decref(object);
        return NULL;
    }
    json_decref(usual);
    return object;
}

int config_copy(struct config *copy, const struct config *config, struct error *err) {
    int64_t *hidden = alloc_copy(config->hidden.items, config->hidden.count, sizeof *hidden, err);
    int64_t *pair_hidden = alloc_copy(config->pair_hidden.items, config->pair_hidden.count, sizeof *hidden, err);
    struct operations operations;
    if (!hidden || !pair_hidden || operations_copy(&operations, &config->operations, err) < 0) {
        free(hidden);
        free(pair_hidden);
        return -1;
    }
    *copy = *config;
    copy->operations = operations;
    copy->pair_hidden.items = copy->pair_hidden.allocated = pair_hidden;
    copy->hidden.items = copy->hidden.allocated = hidden;
    return 0;
}

void config_release(struct config *config) {
    free(config->hidden.allocated);
    free(config->pair_hidden.allocated);
    operations_release(&config->operations);
    *config = (struct config){0};
}

size_t config_weight_count(const struct config *config) {
    return encoder_of(config)->weight_count(config) + config->degree_column + (has_mlp(config) ? 2 : 0);
}

double config_offset(const struct config *config) {
    return loss_of(config)->takes_any_decoder ? config->offset : 0;
}
