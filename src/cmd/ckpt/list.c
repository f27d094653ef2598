/* The commands list, latest and verify of gae-ckpt. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/ckpt/commands.h"
#include "tfio/concurrent_open.h"
#include "tfio/formats.h"
#include "tfio/locate.h"
#include "tfio/meta_graph.h"

enum { WIDEST_NAME_COLUMN = 72, MOST_REPORTED = 20 };

json_t *describe_tensor(const struct stored_tensor *stored) {
    return json_pack("{s:s, s:o}", "dtype", dtype_name(stored->dtype), "shape",
                     json_from_integers(stored->shape.dims, (size_t)stored->shape.rank));
}

struct totals {
    uint64_t elements, bytes;
};

static struct totals add_up(const struct selection *selection) {
    struct totals totals = {0};
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_tensor *stored = selection->tensors[i];
        totals.elements += shape_count(&stored->shape);
        if (stored->dtype != DTYPE_STRING && dtype_size(stored->dtype))
            totals.bytes += shape_count(&stored->shape) * dtype_size(stored->dtype);
        else
            for (size_t k = 0; k < stored->piece_count; k++)
                totals.bytes += stored->pieces[k].size;
    }
    return totals;
}

static int list_as_json(const struct selection *selection, const struct digest_text *hashes, struct error *err) {
    json_t *tensors = json_object();
    for (size_t i = 0; i < selection->count; i++) {
        json_t *entry = describe_tensor(selection->tensors[i]);
        tensors = json_put_by_name(tensors, selection->tensors[i]->name,
                                   hashes ? json_put(entry, "sha256", json_string(hashes[i].hex)) : entry);
    }
    struct totals totals = add_up(selection);
    return json_print(json_pack("{s:o, s:s, s:o, s:{s:I, s:I, s:I}}", "prefix",
                                json_from_bytes(selection->checkpoint.prefix), "format",
                                selection->checkpoint.version == 1 ? "V1" : "V2", "tensors", tensors, "totals",
                                "tensors", (json_int_t)selection->count, "elements", (json_int_t)totals.elements,
                                "bytes", (json_int_t)totals.bytes),
                      err);
}

static void list_as_text(const struct selection *selection, const struct digest_text *hashes) {
    int name_width = 0, dtype_width = 0, shape_width = 0;
    for (size_t i = 0; i < selection->count; i++) {
        name_width = MAX(name_width, (int)strnlen(selection->tensors[i]->name, WIDEST_NAME_COLUMN));
        dtype_width = MAX(dtype_width, (int)strlen(dtype_name(selection->tensors[i]->dtype)));
        shape_width = MAX(shape_width, (int)strlen(shape_format(&selection->tensors[i]->shape).text));
    }
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_tensor *stored = selection->tensors[i];
        int padding = name_width - text_print_safely(stored->name);
        printf("%*s  %-*s  %-*s%s\n", MAX(padding, 0), "", dtype_width, dtype_name(stored->dtype),
               hashes ? shape_width + 2 : 0, shape_format(&stored->shape).text, hashes ? hashes[i].hex : "");
    }
    struct totals totals = add_up(selection);
    printf("%zu tensor%s, %" PRIu64 " element%s, %" PRIu64 " bytes\n", selection->count, text_plural(selection->count),
           totals.elements, text_plural(totals.elements), totals.bytes);
}

/* Listing reads only the index, but a missing or short data file costs nothing to notice. */
static int check_extents(struct selection *selection, struct error *err) {
    for (size_t i = 0; selection->checkpoint.version == 2 && i < selection->count; i++)
        for (size_t k = 0; k < selection->tensors[i]->piece_count; k++)
            if (v2_check_extent(&selection->checkpoint, selection->tensors[i], &selection->tensors[i]->pieces[k], err) <
                0)
                return -1;
    return 0;
}

int ckpt_list(const struct ckpt_request *request, struct error *err) {
    struct selection selection;
    struct digest_text *hashes = NULL;
    int rc = selection_open(&selection, request->checkpoint, &request->patterns, err);
    if (rc == 0 && request->sha256 && !(hashes = alloc_array(selection.count, sizeof *hashes, err)))
        rc = -1;
    for (size_t i = 0; rc == 0 && hashes && i < selection.count; i++)
        rc = checkpoint_hash_tensor(&selection.checkpoint, selection.tensors[i], &hashes[i], err);
    if (rc == 0 && request->json)
        rc = list_as_json(&selection, hashes, err);
    else if (rc == 0)
        list_as_text(&selection, hashes);
    if (rc == 0)
        rc = check_extents(&selection, err);
    free(hashes);
    selection_close(&selection);
    return rc;
}

int print_prefix(const char *prefix, bool as_json, struct error *err) {
    if (as_json)
        return json_print(json_pack("{s:o}", "prefix", json_from_bytes(prefix)), err);
    puts(prefix);
    return 0;
}

int ckpt_latest(const struct ckpt_request *request, struct error *err) {
    struct checkpoint checkpoint;
    int rc = checkpoint_open_concurrent(&checkpoint, request->checkpoint, err);
    if (rc == 0)
        rc = print_prefix(checkpoint.prefix, request->json, err);
    checkpoint_close(&checkpoint);
    return rc;
}

/* A .meta has no checksum; all that can be told is whether it parses. */
static int verify_meta(const char *prefix, struct error *err) {
    struct meta_graph meta = {0};
    char *path = locate_meta(prefix, err);
    if (!path)
        return -1;
    int rc = path_exists(path) ? meta_graph_read(&meta, path, err) : 0;
    meta_graph_release(&meta);
    free(path);
    return rc;
}

static bool is_same_damage(struct shared_damage a, struct shared_damage b) {
    return a.is_set && b.is_set && a.shard == b.shard && a.block == b.block;
}

/* The first failure becomes the error. Later ones are warnings, unless they have the same cause, such as a missing
 * file. */
static int verify_tensors(struct selection *selection, struct error *err) {
    struct checkpoint *checkpoint = &selection->checkpoint;
    struct shared_damage first = {0};
    struct error later;
    size_t damaged = 0;
    for (size_t i = 0; i < selection->count; i++) {
        if (checkpoint_verify(checkpoint, selection->tensors[i], damaged ? &later : err) == 0)
            continue;
        damaged++;
        if (damaged == 1)
            first = checkpoint->damage;
        else if (damaged <= MOST_REPORTED && !is_same_damage(checkpoint->damage, first))
            notice_warning("%s", later.message);
    }
    return damaged ? error_wrap(err, "%zu of %zu tensors cannot be read", damaged, selection->count) : 0;
}

int ckpt_verify(const struct ckpt_request *request, struct error *err) {
    struct selection selection;
    int rc = -1;
    if (selection_open(&selection, request->checkpoint, &request->patterns, err) == 0 &&
        verify_tensors(&selection, err) == 0)
        rc = verify_meta(selection.checkpoint.prefix, err);
    if (rc == 0 && request->json)
        rc = json_print(json_pack("{s:o, s:I, s:b}", "prefix", json_from_bytes(selection.checkpoint.prefix), "tensors",
                                  (json_int_t)selection.count, "ok", true),
                        err);
    else if (rc == 0)
        printf("%s: OK, %zu tensor%s\n", selection.checkpoint.prefix, selection.count, text_plural(selection.count));
    selection_close(&selection);
    return rc;
}
