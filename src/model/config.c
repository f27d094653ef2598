#include "model/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/match.h"
#include "base/memory.h"
#include "base/text.h"

enum { LARGEST_CONFIG = 1 << 20 };

enum key_kind { KEY_CHOICE, KEY_INTEGER, KEY_REAL, KEY_BOOL, KEY_WIDTHS };

static const struct key {
    const char *name;
    enum key_kind kind;
    size_t offset;
    const char *expected;
    double least, most;
    const char *choices[3];
} KEYS[] = {
    {"encoder", KEY_CHOICE, offsetof(struct config, encoder), "\"gcn\"", .choices = {"gcn"}},
    {"hidden", KEY_WIDTHS, offsetof(struct config, hidden), "a list of at most 16 widths from 1 to 65536, such as [32]",
     1, WIDEST_LAYER},
    {"latent", KEY_INTEGER, offsetof(struct config, latent), "a whole number from 1 to 65536", 1, WIDEST_LAYER},
    {"variational", KEY_BOOL, offsetof(struct config, variational), "true or false"},
    {"decoder", KEY_CHOICE, offsetof(struct config, decoder), "\"inner_product\"", .choices = {"inner_product"}},
    {"loss", KEY_CHOICE, offsetof(struct config, loss), "\"exact\"", .choices = {"exact"}},
    {"optimizer", KEY_CHOICE, offsetof(struct config, optimizer), "\"adam\"", .choices = {"adam"}},
    {"learning_rate", KEY_REAL, offsetof(struct config, learning_rate), "a positive number, such as 0.01", 1e-37, 3e38},
    {"beta1", KEY_REAL, offsetof(struct config, beta1), "a number from 0 to below 1", 0, 0.9999999},
    {"beta2", KEY_REAL, offsetof(struct config, beta2), "a number from 0 to below 1", 0, 0.9999999},
    {"epsilon", KEY_REAL, offsetof(struct config, epsilon), "a positive number, such as 1e-8", 1e-37, 3e38},
    {"steps", KEY_INTEGER, offsetof(struct config, steps), "a whole number, 0 or more", 0, MOST_STEPS},
    {"validate_every", KEY_INTEGER, offsetof(struct config, validate_every), "a whole number of steps, 1 or more", 1,
     MOST_STEPS},
    {"keep", KEY_CHOICE, offsetof(struct config, keep), "\"best\" or \"last\"", .choices = {"best", "last"}},
};

struct config config_defaults(void) {
    return (struct config){
        .hidden = {1, {32}},
        .latent = 16,
        .learning_rate = 0.01,
        .beta1 = 0.9,
        .beta2 = 0.999,
        .epsilon = 1e-8,
        .steps = 200,
        .validate_every = 10,
        .keep = KEEP_BEST,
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

static bool read_value(const struct key *key, const json_t *value, void *field) {
    struct widths *widths = field;
    switch (key->kind) {
    case KEY_CHOICE:
        for (int i = 0; json_is_string(value) && key->choices[i]; i++) {
            if (text_equal(json_string_value(value), key->choices[i])) {
                *(int *)field = i;
                return true;
            }
        }
        return false;
    case KEY_INTEGER:
        return read_integer(key, value, field);
    case KEY_REAL:
        *(double *)field = json_number_value(value);
        return in_range(key, value);
    case KEY_BOOL:
        *(bool *)field = json_is_true(value);
        return json_is_boolean(value);
    default:
        widths->count = json_array_size(value);
        for (size_t i = 0; i < widths->count; i++)
            if (i == MOST_HIDDEN_LAYERS || !read_integer(key, json_array_get(value, i), &widths->items[i]))
                return false;
        return json_is_array(value);
    }
}

static int unknown_key(const char *origin, const char *name, struct error *err) {
    const char *known[COUNT_OF(KEYS)];
    struct buffer nearest = {0};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        known[i] = KEYS[i].name;
    match_describe_nearest(name, &(struct names){.items = known, .count = COUNT_OF(KEYS)}, 1, &nearest);
    error_set(err, NULL, "'%s': unknown key '%s'", origin, name);
    error_hint(err, "the nearest known key is %s; docs/configs.md lists them all", buffer_text(&nearest));
    buffer_release(&nearest);
    return -1;
}

static int read_key(const char *origin, const char *name, const json_t *value, struct config *config,
                    struct error *err) {
    for (const struct key *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        if (!text_equal(key->name, name))
            continue;
        if (read_value(key, value, (char *)config + key->offset))
            return 0;
        char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        error_set(err, NULL, "'%s': key '%s' has the bad value %.80s", origin, name, shown ? shown : "");
        free(shown);
        return error_hint(err, "it must be %s", key->expected);
    }
    return text_equal(name, "description") ? 0 : unknown_key(origin, name, err);
}

int config_from_json(json_t *object, const char *origin, struct config *config, struct error *err) {
    *config = config_defaults();
    if (!json_is_object(object))
        return error_set(err, "start from a copy of configs/gae.json", "'%s' is not a JSON object", origin);
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (read_key(origin, name, value, config, err) < 0)
            return -1;
    }
    return 0;
}

int config_read(const char *path, struct config *config, struct error *err) {
    struct buffer text = {0};
    json_t *object =
        file_read(path, LARGEST_CONFIG, &text, err) < 0 ? NULL : json_parse_text(text.data, text.size, path, err);
    int rc = object ? config_from_json(object, path, config, err) : -1;
    json_decref(object);
    buffer_release(&text);
    return rc;
}

static json_t *value_to_json(const struct key *key, const struct config *config) {
    const void *field = (const char *)config + key->offset;
    const struct widths *widths = field;
    switch (key->kind) {
    case KEY_CHOICE:
        return json_string(key->choices[*(const int *)field]);
    case KEY_INTEGER:
        return json_integer(*(const int64_t *)field);
    case KEY_REAL:
        return json_real(*(const double *)field);
    case KEY_BOOL:
        return json_boolean(*(const bool *)field);
    default:
        return json_from_integers(widths->items, widths->count);
    }
}

json_t *config_to_json(const struct config *config) {
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        object = json_put(object, KEYS[i].name, value_to_json(&KEYS[i], config));
    return object;
}

json_t *config_identity(const struct config *config) {
    struct config defaults = config_defaults();
    defaults.steps = config->steps;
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

size_t config_weight_count(const struct config *config) {
    return config->hidden.count + 1 + config->variational;
}
