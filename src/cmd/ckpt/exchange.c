/* The commands export and import of gae-ckpt. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/ckpt/commands.h"
#include "tensor/element.h"
#include "tfio/destination.h"
#include "tfio/exchange/exchange.h"
#include "tfio/foreign.h"

static const struct exchange_format *const FORMATS[] = {&npz_format, &hdf5_format, &safetensors_format};

static int drop_patterns(struct selection *selection, const struct option_values *patterns, struct error *err) {
    const struct checkpoint *checkpoint = &selection->checkpoint;
    bool *dropped = alloc_array(checkpoint->names.count, sizeof *dropped, err);
    int rc = dropped ? select_patterns(checkpoint, patterns, dropped, err) : -1;
    size_t kept = 0;
    for (size_t i = 0; rc == 0 && i < selection->count; i++)
        if (!dropped[selection->tensors[i] - checkpoint->tensors])
            selection->tensors[kept++] = selection->tensors[i];
    selection->count = kept;
    free(dropped);
    if (rc == 0 && !kept)
        return error_set(err, "drop less", "no tensor of '%s' is left to export", checkpoint->prefix);
    return rc;
}

/* Whether one of the tensor's strings ends in a NUL, which would be lost among the padding of a fixed width. */
static int ends_in_nul(struct checkpoint *checkpoint, const struct stored_tensor *stored, bool *ends,
                       struct error *err) {
    struct loaded_tensor loaded = {0};
    int rc = checkpoint_read(checkpoint, stored, &loaded, err);
    for (size_t i = 0; rc == 0 && i < tensor_count(&loaded.tensor); i++)
        *ends |= loaded.tensor.strings[i].size && !loaded.tensor.strings[i].data[loaded.tensor.strings[i].size - 1];
    loaded_tensor_release(&loaded);
    return rc;
}

static int choose_dtypes(struct export *export, const struct exchange_format *format, bool may_widen,
                         struct error *err) {
    struct selection *selection = &export->selection;
    struct buffer unheld = {0};
    bool widening_helps = false;
    export->dtypes = alloc_array(selection->count, sizeof *export->dtypes, err);
    int rc = export->dtypes ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < selection->count; i++) {
        const struct stored_tensor *stored = selection->tensors[i];
        enum dtype common = element_common_dtype(stored->dtype);
        bool padded_away = false, held = format->holds(stored->dtype);
        export->dtypes[i] = !held && may_widen ? common : stored->dtype;
        if (held && stored->dtype == DTYPE_STRING)
            rc = ends_in_nul(&selection->checkpoint, stored, &padded_away, err);
        if (!text_is_utf8(stored->name, strlen(stored->name)))
            rc = error_set(err, "rename it first", "%s needs names in UTF-8, which '%s' is not", format->name,
                           stored->name);
        if (!format->holds(export->dtypes[i]) || padded_away)
            buffer_printf(&unheld, "%s'%s' (%s%s)", unheld.size ? ", " : "", stored->name, dtype_name(stored->dtype),
                          padded_away ? " that ends in NUL" : "");
        else if (!held)
            notice("writing '%s' (%s) as %s", stored->name, dtype_name(stored->dtype), dtype_name(common));
        widening_helps |= !held && !may_widen && format->holds(common);
    }
    if (rc == 0 && (unheld.size || unheld.failed)) {
        rc = error_set(err, "leave tensors out with --drop PATTERN, or try another format", "%s cannot hold %s",
                       format->name, buffer_text(&unheld));
        if (widening_helps)
            error_hint(err, "--widen writes bfloat16, float8 and quantized values as the nearest common type, exactly");
    }
    buffer_release(&unheld);
    return rc;
}

static const struct exchange_format *format_by_suffix(const char *path, struct error *err) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(FORMATS); i++)
        if (text_is_one_of(dot, FORMATS[i]->suffixes))
            return FORMATS[i];
    error_set(err, "end its name in .npz, .safetensors or .h5", "cannot tell the format for '%s'", path);
    return NULL;
}

int ckpt_export(const struct ckpt_request *request, struct error *err) {
    const struct exchange_format *format = format_by_suffix(request->other, err);
    if (!format)
        return -1;
    if (path_exists(request->other) && (!request->force || path_same_file(request->other, request->checkpoint)))
        return error_set(err, "choose another name, or replace it with --force", "'%s' already exists", request->other);
    struct export export = {0};
    int rc = -1;
    if (selection_open(&export.selection, request->checkpoint, &request->patterns, err) == 0 &&
        drop_patterns(&export.selection, &request->dropped, err) == 0 &&
        choose_dtypes(&export, format, request->widen, err) == 0)
        rc = format->write(&export, request->other, err);
    if (rc == 0)
        notice("wrote %zu tensor%s to '%s'", export.selection.count, text_plural(export.selection.count),
               request->other);
    if (rc == 0 && request->json)
        rc = json_print(json_pack("{s:o, s:I}", "file", json_from_bytes(request->other), "tensors",
                                  (json_int_t) export.selection.count),
                        err);
    free(export.dtypes);
    selection_close(&export.selection);
    return rc;
}

static const struct exchange_format *format_by_content(const char *path, struct error *err) {
    char head[16];
    if (file_read_head(path, head, sizeof head, err) < 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->recognises(head))
            return FORMATS[i];
    if (foreign_file_check(path, err) == 0)
        error_set(err, "check that it is the right file, and whole", "'%s' is not an .npz, .safetensors or HDF5 file",
                  path);
    return NULL;
}

int ckpt_import(const struct ckpt_request *request, struct error *err) {
    const char *path = request->checkpoint;
    const struct exchange_format *format = format_by_content(path, err);
    struct checkpoint_writer writer = {0};
    char *prefix = format ? destination_prefix(request->other, NULL, request->force, err) : NULL;
    int rc = -1;
    if (prefix && writer_open(&writer, prefix, err) == 0)
        rc = format->read(path, &writer, err);
    if (rc == 0 && !writer.size && writer.count < 2) /* the first entry is the header */
        rc = error_set(err, "check that it is the right file", "'%s' holds no arrays", path);
    if (rc == 0 && (rc = destination_publish(&writer, NULL, err)) == 0)
        rc = print_prefix(prefix, request->json, err);
    writer_release(&writer);
    free(prefix);
    return rc;
}
