#include "model/source.h"

#include <stdlib.h>

#include "base/path.h"
#include "tfio/live.h"
#include "tfio/locate.h"

static int read_meta(struct source *source, const char *path, struct error *err) {
    if (meta_graph_read(&source->meta, path, err) < 0)
        return error_hint(err, "without that file, the paper's models are recognised by their variables alone");
    source->is_ours = description_present(&source->meta);
    source->has_record = source->is_ours && run_record_present(&source->meta);
    if (source->is_ours && description_read(&source->meta, &source->description, err) < 0)
        return -1;
    return source->has_record ? run_record_read(&source->meta, &source->record, err) : 0;
}

/* A checkpoint of a run that writes no .meta files has its record beside it, and shares its directory's graph. */
static int read_shared_graph(struct source *source, struct error *err) {
    const char *prefix = source->checkpoint.prefix;
    char *directory = path_directory(prefix, err);
    char *path = directory ? path_join(directory, SHARED_GRAPH_NAME, err) : NULL;
    int rc = !path ? -1 : path_exists(path) ? read_meta(source, path, err) : 0;
    free(directory);
    free(path);
    if (rc < 0 || !source->is_ours)
        return rc;
    json_t *document = record_file_read(prefix, err);
    source->has_record = json_object_get(document, "model") != NULL; /* gae-run's has another layout */
    rc = !document ? -1 : source->has_record ? run_record_from_json(document, prefix, &source->record, err) : 0;
    json_decref(document);
    return rc;
}

static int read_graph(struct source *source, struct error *err) {
    const char *prefix = source->checkpoint.prefix;
    char *path = locate_meta(prefix, err);
    int rc = !path                                  ? -1
             : path_exists(path)                    ? read_meta(source, path, err)
             : path_has_file(prefix, RECORD_SUFFIX) ? read_shared_graph(source, err)
                                                    : 0;
    free(path);
    return rc;
}

static int open_parts(void *context, const char *prefix, struct error *err) {
    struct source *source = context;
    source_close(source);
    return checkpoint_open_held(&source->checkpoint, prefix, err) < 0 || read_graph(source, err) < 0 ? -1
                                                                                                     : !source->is_ours;
}

int source_open(struct source *source, const char *given, struct error *err) {
    *source = (struct source){0};
    return live_open(given, open_parts, source, err);
}

bool source_may_have_seen(const struct source *source, const struct split_rule *split) {
    return !source->has_record || source->record.other_splits || !split_rules_equal(&source->description.split, split);
}

void source_close(struct source *source) {
    checkpoint_close(&source->checkpoint);
    meta_graph_release(&source->meta);
    description_release(&source->description);
    *source = (struct source){0};
}
