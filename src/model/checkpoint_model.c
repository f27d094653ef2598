#include "model/checkpoint_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "dataset/adjacency.h"
#include "model/foreign/from_config.h"
#include "model/foreign/from_graph.h"
#include "model/foreign/from_names.h"
#include "tfio/saved_model.h"

int model_choice_refuse_idle(const struct model_choice *choice, const struct source *source, struct error *err) {
    int form = source->description.config.adjacency;
    if (!source->is_ours)
        return 0;
    if (adjacency_form_named(choice->adjacency, &form, err) < 0)
        return -1;
    const char *option = choice->maps.count ? "--map" : model_choice_graph_option(choice);
    if (option || form != source->description.config.adjacency)
        return error_set(err,
                         "leave it out; if this model was fine-tuned without it, do that again with it in BUILD_FLAGS",
                         "%s is for another program's checkpoint, and '%s' records its own model",
                         option ? option : "--adjacency", source->checkpoint.prefix);
    if (choice->config)
        notice_warning("'%s' is not used, since '%s' records its own model", choice->config, source->checkpoint.prefix);
    return 0;
}

/* What follows a dash and a step at the start of `text`; all of `text` if it does not start so. */
static const char *after_step(const char *text) {
    size_t digits = *text == '-' ? strspn(text + 1, "0123456789") : 0;
    return digits ? text + 1 + digits : text;
}

/* A loop that saves with write_meta_graph=False leaves one .meta, of whatever step, for all its checkpoints. */
static int read_graph_of_other_step(const char *prefix, struct meta_graph *meta, struct error *err) {
    struct names entries = {0};
    const char *name = path_base(prefix), *dash = strrchr(name, '-'), *found = NULL;
    if (!dash || *after_step(dash))
        return 0;
    size_t stem = (size_t)(dash - name);
    char *directory = path_directory(prefix, err), *path = NULL;
    int rc = directory ? path_list(directory, &entries, err) : -1;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        if (strncmp(entry, name, stem) == 0 && text_equal(after_step(entry + stem), ".meta"))
            found = entry;
    }
    if (rc == 0 && found)
        rc = (path = path_join(directory, found, err)) ? meta_graph_read(meta, path, err) : -1;
    names_release(&entries);
    free(directory);
    free(path);
    return rc;
}

/* Leaves `meta` empty if there is no such graph. */
static int read_graph_nearby(const char *prefix, struct meta_graph *meta, struct error *err) {
    if (!text_ends_with(prefix, SAVED_MODEL_VARIABLES))
        return read_graph_of_other_step(prefix, meta, err);
    char *variables = path_directory(prefix, err), *directory = variables ? path_directory(variables, err) : NULL;
    int rc = directory ? 0 : -1;
    if (directory && path_has_file(directory, "/" SAVED_MODEL_FILE))
        rc = saved_model_read(meta, directory, &(struct names){0}, err);
    free(variables);
    free(directory);
    return rc;
}

/* Reading changes only the checkpoint's cache. */
static struct checkpoint *readable_checkpoint(const struct source *source) {
    return (struct checkpoint *)&source->checkpoint;
}

/* Returns 1, 0 if there is no graph of a model, or -1. */
static int trace_graph(const struct source *source, const struct model_choice *choice, struct blueprint *blueprint,
                       struct error *err) {
    struct checkpoint *checkpoint = readable_checkpoint(source);
    /* Tracing changes only the storage of the .meta. */
    struct meta_graph nearby = {0}, *meta = source->meta.message ? (struct meta_graph *)&source->meta : &nearby;
    int rc = meta == &nearby ? read_graph_nearby(checkpoint->prefix, meta, err) : 0;
    if (rc == 0 && meta->message && !description_present(meta))
        rc = blueprint_from_graph(meta, checkpoint, choice, blueprint, err);
    meta_graph_release(&nearby);
    return rc;
}

/* The config and the maps name every weight, so a scope can only confirm them. */
static int follow_config(const struct source *source, const struct model_choice *choice, struct blueprint *blueprint,
                         struct error *err) {
    const char *prefix = source->checkpoint.prefix;
    if (source->meta.message)
        notice_warning("'%s' is taken for the model of '%s', and is not checked against '%s'", choice->config, prefix,
                       source->meta.origin);
    if (blueprint_from_config(&source->checkpoint, choice->config, &choice->maps, blueprint, err) < 0)
        return -1;
    if (!choice->scope || scope_has_any(choice->scope, &blueprint->keys))
        return 0;
    return error_set(err, "name that scope's weights with --map OLD=NEW, or leave out the config or --scope",
                     "'%s': the config's weights, such as '%s', are not in the scope '%s'", prefix,
                     blueprint->keys.items[0], choice->scope);
}

static int find_blueprint(const struct source *source, const struct model_choice *choice, struct blueprint *blueprint,
                          struct error *err) {
    const char *prefix = source->checkpoint.prefix;
    if (choice->config)
        return follow_config(source, choice, blueprint, err);
    int traced = trace_graph(source, choice, blueprint, err);
    if (traced)
        return MIN(traced, 0);
    if (model_choice_graph_option(choice))
        return error_set(err, "leave it out, or put the checkpoint's .meta file beside it",
                         "%s names a tensor of a graph, and '%s' has none", model_choice_graph_option(choice), prefix);
    if (blueprint_from_names(&source->checkpoint, choice->scope, blueprint, err) < 0)
        return -1;
    const struct config *config = &blueprint->config;
    notice_warning(
        "recognised a %s in '%s' by its variables alone, since it has no graph of the model: it is assumed to "
        "be the paper's, with %zu ReLU layer%s and %s; for any other, give a config (--config, or CONFIG "
        "with make)",
        config->variational ? "VGAE" : "GAE", prefix, config->hidden.count, text_plural(config->hidden.count),
        config->variational ? "linear heads for the mean and the log-std" : "a linear one");
    if (choice->will_train)
        notice("training follows the paper: Adam at %g", config->learning_rate);
    return 0;
}

static int settle_adjacency(const struct model_choice *choice, struct blueprint *blueprint, struct error *err) {
    struct config *config = &blueprint->config;
    if (!choice->adjacency && !choice->config && !blueprint->knows_adjacency)
        notice("no file records how the adjacency matrix was normalised; assuming %s. --adjacency names another form, "
               "such as row for D^-1 (A + I) (gae finetune: in BUILD_FLAGS; gae embed: in EVAL_FLAGS)",
               adjacency_formula(config->adjacency));
    if (adjacency_form_named(choice->adjacency, &config->adjacency, err) < 0)
        return -1;
    return config_check(config, "--adjacency", err);
}

int model_of_checkpoint(const struct source *source, const struct model_choice *choice, struct model *model,
                        struct error *err) {
    static const struct model_choice NOTHING = {0};
    *model = (struct model){0};
    if (source->is_ours) {
        model->meta = (struct meta_graph){source->meta.message, source->meta.origin};
        return model_open(model, err);
    }
    struct blueprint blueprint = {0};
    int rc = -1;
    choice = choice ? choice : &NOTHING;
    if (find_blueprint(source, choice, &blueprint, err) == 0 && settle_adjacency(choice, &blueprint, err) == 0 &&
        blueprint_add_companions(&blueprint, readable_checkpoint(source), err) == 0)
        rc = blueprint_build(&blueprint, NULL, model, err);
    blueprint_release(&blueprint);
    return rc;
}

void model_warn_of_lost_encoder(const struct source *source, const struct model *model) {
    struct blueprint theirs = {0};
    struct error why = {0};
    if (source->is_ours || model->description.is_rebuilt)
        return;
    notice_mute(true);
    int traced = trace_graph(source, &(struct model_choice){0}, &theirs, &why);
    notice_mute(false);
    if (traced < 0)
        notice_warning("the weights go into the config's model, which could not be checked against their own: %s",
                       why.message);
    else if (traced && theirs.config.operations.count)
        notice_warning("the graph of '%s' is not the paper's model, and its weights go into the config's, where they "
                       "may give other embeddings; to keep its own model, leave out CONFIG, or use gae-build --like",
                       source->checkpoint.prefix);
    blueprint_release(&theirs);
}

static bool is_one_hot(const struct csr *features) {
    for (int32_t row = 0; row < features->rows; row++) {
        size_t ones = 0;
        for (int64_t at = features->row_start[row]; at < features->row_start[row + 1]; at++) {
            ones += features->value[at] == 1;
            if (ones > 1 || (features->value[at] != 0 && features->value[at] != 1))
                return false;
        }
    }
    return true;
}

int model_refuse_features(const struct model *model, const struct dataset *dataset, struct error *err) {
    const struct csr *features = &dataset->features;
    size_t rows = model->description.features.width;
    if (!model->is_featureless || !features->columns || ((size_t)features->columns == rows && is_one_hot(features)))
        return 0;
    return error_set(
        err,
        "leave them out with gae-load --no-features (with make: LOAD_FLAGS=--no-features, and no "
        "FEATURES or --matrix-features)",
        "the data has features, but the model's graph takes none: it has a row of weights for each of %zu nodes", rows);
}

bool model_needs_rows(const struct model *model, const struct source *source, const struct dataset *dataset) {
    return model->description.is_rebuilt && model->description.features.kind == FEATURES_UNNAMED &&
           !source->has_record && !dataset->features.columns;
}

int model_learn_rows(struct model *model, struct source *source, const struct dataset *dataset, struct error *err) {
    struct model_rows rows;
    struct blueprint blueprint = {0};
    int rc = model_rows_find(model, &source->checkpoint, dataset, &rows, err);
    if (rc == 0 && rows.ids.count && (rc = blueprint_of_model(model, &blueprint, err)) == 0) {
        model_rows_report(&rows, dataset);
        model_release(model);
        rc = blueprint_build(&blueprint, &(struct feature_space){FEATURES_NONE, rows.ids.count, &rows.ids}, model, err);
    }
    blueprint_release(&blueprint);
    model_rows_release(&rows);
    return rc;
}
