#include "export/export.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"
#include "export/serving_graph.h"
#include "model/checkpoint_model.h"
#include "tfio/checkpoint_writer.h"
#include "tfio/saved_model.h"

struct exporter {
    const struct export_request *request;
    struct error *err;
    struct names tags;
    struct saved_classifier saved; /* it holds the source and the model, and has a record only with a classifier */
    struct source *source;
    struct model *model;
    struct model_variable *variables;
    size_t variable_count;
    struct offer offer;
    struct serving_graph serving;
    struct staged_directory staged;
};

static bool belongs_to_saved_model(const char *entry) {
    return text_is_one_of(entry, (const char *[]){SAVED_MODEL_FILE, "variables", NULL});
}

/* Only an export of ours is ever replaced: any other file would be left to contradict the new model. */
static int check_destination(struct exporter *e) {
    const char *directory = e->request->directory;
    struct names entries = {0};
    if (!path_exists(directory))
        return 0;
    if (!path_is_directory(directory))
        return error_set(e->err, "name a new or empty directory", "'%s' is a file", directory);
    char *home = path_directory(e->source->checkpoint.prefix, e->err),
         *variables = home ? path_join(directory, "variables", e->err) : NULL;
    int rc = variables ? path_list(directory, &entries, e->err) : -1;
    bool replaces = rc == 0 && (path_exists(variables) || path_has_file(directory, "/" SAVED_MODEL_FILE));
    if (rc == 0 && path_same_file(home, variables))
        rc = error_set(e->err, "export to another directory", "'%s' is the source, which is never changed", directory);
    for (size_t i = 0; rc == 0 && i < entries.count; i++)
        if ((replaces || entries.items[i][0] != '.') && !belongs_to_saved_model(entries.items[i]))
            rc = error_set(e->err, "name a new or empty directory", "'%s' already holds '%s'", directory,
                           entries.items[i]);
    if (rc == 0 && !e->request->force && replaces)
        rc = error_set(e->err, "choose another directory, or replace it with --force (with make: FORCE=1)",
                       "'%s' already holds a SavedModel", directory);
    names_release(&entries);
    free(home);
    free(variables);
    return rc;
}

/* The checkpoint's own, and then its classifier's. */
static int list_variables(struct exporter *e) {
    size_t own = e->model->variable_count;
    e->variable_count = own + (e->saved.record ? saved_classifier_variable_count(&e->saved) : 0);
    if (!(e->variables = alloc_array(e->variable_count, sizeof *e->variables, e->err)))
        return -1;
    memcpy(e->variables, e->model->variables, own * sizeof *e->variables);
    for (size_t i = own; i < e->variable_count; i++)
        if (saved_classifier_variable(&e->saved, i - own, &e->variables[i], e->err) < 0)
            return -1;
    return 0;
}

static int copy_variable(struct exporter *e, const struct model_variable *variable, struct checkpoint_writer *writer) {
    struct tensor value = {0};
    int rc = model_read_variable(e->model, variable, &e->source->checkpoint, &value, e->err);
    if (rc == 0)
        rc = writer_add(writer, variable->key, &value, e->err);
    tensor_release(&value);
    return rc;
}

/* All that was learnt is written, and beside it the model's .meta, which TensorFlow ignores. With those the export can
 * serve as a CKPT. */
static int write_variables(struct exporter *e) {
    struct checkpoint_writer writer = {0};
    struct buffer meta = {0};
    char *prefix = path_join(e->staged.temp_path, SAVED_MODEL_VARIABLES, e->err);
    int rc = -1;
    if (!prefix || message_pack(e->model->meta.message, &meta, e->err) < 0 || writer_open(&writer, prefix, e->err) < 0)
        goto done;
    for (size_t i = 0; i < e->variable_count; i++) {
        const struct model_variable *variable = &e->variables[i];
        bool is_learnt = variable->kind == VARIABLE_WEIGHT || variable->kind == VARIABLE_PAIR ||
                         variable->kind == VARIABLE_CLASSIFIER;
        if ((is_learnt || e->serving.kept[variable->node]) && copy_variable(e, variable, &writer) < 0)
            goto done;
    }
    rc = writer_commit(&writer, &meta, e->err);
done:
    writer_release(&writer);
    buffer_release(&meta);
    free(prefix);
    return rc;
}

static int open_model(struct exporter *e) {
    const struct export_request *request = e->request;
    if (model_choice_refuse_idle(&request->choice, e->source, e->err) < 0 ||
        model_of_checkpoint(e->source, &request->choice, e->model, e->err) < 0 ||
        (meta_graph_blobs(&e->model->meta, CLASSIFIER_COLLECTION) && saved_classifier_read(&e->saved, e->err) < 0))
        return -1;
    return offer_find(&e->offer, e->model, e->saved.record ? &e->saved : NULL, request->checkpoint, e->err);
}

/* A night's run keeps its classifier in a folder beside its encoder, and `make predict` looks there. */
static int point_to_classifier(const struct exporter *e) {
    char *inner = path_join(e->request->checkpoint, "classifier", e->err);
    if (!inner)
        return -1;
    if (!e->saved.record && path_is_directory(inner))
        notice("this is the encoder alone; to serve its classifier too, export '%s'", inner);
    free(inner);
    return 0;
}

static int export(struct exporter *e) {
    const struct export_request *request = e->request;
    if (saved_model_parse_tags(request->tags ? request->tags : DEFAULT_TAG, &e->tags, e->err) < 0 ||
        source_open(e->source, request->checkpoint, e->err) < 0 || check_destination(e) < 0 || open_model(e) < 0 ||
        list_variables(e) < 0 ||
        serving_graph_build(&e->serving, &e->offer, e->variables, e->variable_count, e->err) < 0)
        return -1;
    if (!(e->serving.summary = json_put(e->serving.summary, "hops", offer_describe_hops(&e->offer))))
        return error_out_of_memory(e->err);
    if (staged_directory_open(&e->staged, request->directory, e->err) < 0 || write_variables(e) < 0 ||
        saved_model_write(&e->serving.meta, &e->tags, e->staged.temp_path, e->err) < 0)
        return -1;
    offer_explain(&e->offer, e->serving.summary);
    return point_to_classifier(e) < 0 ? -1 : staged_directory_commit(&e->staged, e->err);
}

int export_saved_model(const struct export_request *request, json_t **summary, struct error *err) {
    struct exporter e = {.request = request, .err = err};
    e.source = &e.saved.embedder.source;
    e.model = &e.saved.embedder.model;
    int rc = export(&e);
    *summary = rc == 0 ? json_incref(e.serving.summary) : NULL;
    staged_directory_release(&e.staged);
    serving_graph_release(&e.serving);
    saved_classifier_release(&e.saved);
    names_release(&e.tags);
    free(e.variables);
    return rc;
}
