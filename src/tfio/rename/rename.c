#include "tfio/rename/rename.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "tfio/destination.h"
#include "tfio/rename/meta_rename.h"
#include "tfio/rename/object_graph.h"
#include "tfio/shared_graph.h"

struct copy {
    const char *name;
    const struct stored_tensor *stored;
    int32_t shard;
    uint64_t offset;
};

/* A run that starts from the copy gives its checkpoints the graph of objects that the .meta keeps. */
static int rename_kept_objects(struct meta_graph *meta, const struct renaming *renaming, struct error *err) {
    struct bytes kept = object_graph_kept(meta);
    struct buffer edited = {0};
    int rc = kept.size ? object_graph_rename(kept, renaming, &edited, err) : 0;
    if (rc == 0)
        rc = object_graph_keep(meta, &edited, err);
    buffer_release(&edited);
    return rc;
}

/* Leaves `out` empty, and says why, if there is no .meta to write. */
static int rewrite_meta(const struct renaming *renaming, struct buffer *out, struct error *err) {
    const char *prefix = renaming->source->prefix;
    char *path = checkpoint_graph_path(prefix, err);
    if (!path)
        return -1;
    struct meta_graph meta = {0};
    struct error why = {0};
    if (path_exists(path) &&
        (meta_graph_read(&meta, path, &why) < 0 || meta_rename(&meta, renaming, &why) < 0 ||
         rename_kept_objects(&meta, renaming, &why) < 0 || message_pack(meta.message, out, &why) < 0)) {
        notice_warning("no .meta is written, because '%s' cannot follow: %s", path, why.message);
        buffer_release(out);
    } else if (!path_exists(path) && text_ends_with(prefix, "variables/variables")) {
        notice("only the SavedModel's variables are written, as a checkpoint; its graph is not");
    }
    meta_graph_release(&meta);
    free(path);
    return 0;
}

static int copy_object_graph(struct checkpoint_writer *writer, struct checkpoint *source,
                             const struct stored_tensor *stored, const struct renaming *renaming, struct error *err) {
    struct loaded_tensor old = {0};
    struct buffer edited = {0};
    int rc = checkpoint_read(source, stored, &old, err);
    if (rc == 0)
        rc = object_graph_rename(old.tensor.strings[0], renaming, &edited, err);
    struct tensor value = tensor_view(DTYPE_STRING, SHAPE_SCALAR, &(struct bytes){edited.data, edited.size});
    if (rc == 0)
        rc = writer_add(writer, stored->name, &value, err);
    loaded_tensor_release(&old);
    buffer_release(&edited);
    return rc;
}

/* In the source's order on disk, so that it is read from front to back; a V1 source goes by name. */
static int compare_copies(const void *a, const void *b) {
    const struct copy *x = a, *y = b;
    if (x->shard != y->shard)
        return x->shard - y->shard;
    return x->offset != y->offset ? (x->offset > y->offset) - (x->offset < y->offset) : strcmp(x->name, y->name);
}

static struct copy copy_of(const struct checkpoint *source, const struct stored_tensor *stored, const char *name) {
    return source->version == 1 ? (struct copy){name, stored}
                                : (struct copy){name, stored, stored->pieces->shard, stored->pieces->offset};
}

static int write_renamed(struct checkpoint *source, const struct renaming *renaming, const char *prefix,
                         const struct buffer *meta, struct error *err) {
    struct checkpoint_writer writer = {0};
    struct copy *copies = alloc_array(source->names.count, sizeof *copies, err);
    size_t count = 0;
    if (!copies)
        return -1;
    for (size_t i = 0; i < source->names.count; i++)
        if (renaming->names[i])
            copies[count++] = copy_of(source, &source->tensors[i], renaming->names[i]);
    qsort(copies, count, sizeof *copies, compare_copies);
    int rc = writer_open(&writer, prefix, err);
    for (const struct copy *copy = copies; rc == 0 && copy < copies + count; copy++) {
        const struct stored_tensor *stored = copy->stored;
        bool is_graph =
            text_equal(stored->name, OBJECT_GRAPH_KEY) && stored->dtype == DTYPE_STRING && !stored->shape.rank;
        rc = is_graph ? copy_object_graph(&writer, source, stored, renaming, err)
                      : writer_copy(&writer, copy->name, source, stored, err);
    }
    if (rc == 0)
        rc = destination_publish(&writer, meta->size ? meta : NULL, err);
    writer_release(&writer);
    free(copies);
    return rc;
}

int checkpoint_rename(const struct rename_request *request, struct rename_result *result, struct error *err) {
    *result = (struct rename_result){0};
    if (checkpoint_open(&result->source, request->source, err) < 0 ||
        renaming_plan(&result->renaming, &result->source, &request->rules, err) < 0)
        return -1;
    if (request->destination) {
        result->prefix = destination_prefix(request->destination, &result->source, request->force, err);
        if (!result->prefix)
            return -1;
    }
    struct buffer meta = {0};
    int rc = rewrite_meta(&result->renaming, &meta, err);
    if (rc == 0 && !request->dry_run)
        rc = write_renamed(&result->source, &result->renaming, result->prefix, &meta, err);
    result->has_meta = meta.size > 0;
    buffer_release(&meta);
    return rc;
}

void rename_result_release(struct rename_result *result) {
    free(result->prefix);
    renaming_release(&result->renaming);
    checkpoint_close(&result->source);
    *result = (struct rename_result){0};
}
