#include "model/source.h"

#include <stdlib.h>

#include "base/path.h"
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

int source_open(struct source *source, const char *given, struct error *err) {
    *source = (struct source){0};
    char *path =
        checkpoint_open(&source->checkpoint, given, err) < 0 ? NULL : locate_meta(source->checkpoint.prefix, err);
    int rc = !path ? -1 : path_exists(path) ? read_meta(source, path, err) : 0;
    free(path);
    return rc;
}

bool source_may_have_seen(const struct source *source, const struct split_rule *split) {
    return !source->is_ours || source->record.other_splits || !split_rules_equal(&source->description.split, split);
}

void source_close(struct source *source) {
    checkpoint_close(&source->checkpoint);
    meta_graph_release(&source->meta);
    description_release(&source->description);
    *source = (struct source){0};
}
