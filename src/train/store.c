#include "train/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "tfio/checkpoint_writer.h"
#include "tfio/locate.h"
#include "tfio/state_file.h"

#define STEM "model.ckpt-"

char *store_prefix(const char *directory, int64_t step, struct error *err) {
    char name[sizeof STEM + 20];
    snprintf(name, sizeof name, STEM "%" PRId64, step);
    return path_join(directory, name, err);
}

int store_open_latest(const char *directory, struct source *latest, struct error *err) {
    struct names found = {0};
    *latest = (struct source){0};
    if (!path_is_directory(directory))
        return 0;
    int rc = locate_all(directory, &found, err);
    bool holds = found.count || path_has_file(directory, "/" STATE_FILE_NAME);
    names_release(&found);
    if (rc < 0 || !holds)
        return rc;
    char *as_directory = alloc_format(err, "%s%s", directory, text_ends_with(directory, "/") ? "" : "/");
    rc = as_directory ? source_open(latest, as_directory, err) : -1;
    free(as_directory);
    if (rc < 0)
        return -1;
    char *home = path_directory(latest->checkpoint.prefix, err);
    bool at_home = home && path_same_file(home, directory);
    free(home);
    if (!latest->has_record || !at_home)
        return error_set(err, "train into another directory; --restore starts from a checkpoint without touching it",
                         "'%s' holds the checkpoint '%s', which is not a run of gae-train or has lost its .meta file",
                         directory, latest->checkpoint.prefix);
    return 1;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const struct model_variable *)a)->key, ((const struct model_variable *)b)->key);
}

int store_write(const char *directory, struct model *model, const struct tensor *values,
                const struct run_record *record, struct error *err) {
    struct checkpoint_writer writer = {0};
    struct buffer meta = {0};
    struct model_variable *sorted = alloc_copy(model->variables, model->variable_count, sizeof *sorted, err);
    char *prefix = store_prefix(directory, record->step, err);
    int rc = -1;
    if (!sorted || !prefix || run_record_write(&model->meta, record, err) < 0 ||
        message_pack(model->meta.message, &meta, err) < 0 || writer_open(&writer, prefix, err) < 0)
        goto done;
    qsort(sorted, model->variable_count, sizeof *sorted, compare_keys);
    for (size_t i = 0; i < model->variable_count; i++)
        if (writer_add(&writer, sorted[i].key, &values[sorted[i].node], err) < 0)
            goto done;
    rc = writer_commit(&writer, &meta, err);
done:
    writer_release(&writer);
    buffer_release(&meta);
    free(sorted);
    free(prefix);
    return rc;
}

static bool is_ours(const char *name, int64_t *step) {
    return text_starts_with(name, STEM) && text_to_integer(name + strlen(STEM), step);
}

static bool is_kept(const struct run_record *record, int64_t step) {
    return step == record->step || step == record->best_step || run_record_finished_at(record, step);
}

int store_commit(const char *directory, const struct run_record *record, struct error *err) {
    struct names found = {0}, kept = {0};
    int64_t step;
    int rc = locate_all(directory, &found, err);
    for (size_t i = 0; rc == 0 && i < found.count; i++)
        if (is_ours(found.items[i], &step) && is_kept(record, step) && names_add(&kept, found.items[i], err) < 0)
            rc = -1;
    if (rc == 0)
        rc = kept.count ? state_file_write(directory, kept.items, kept.count, err)
                        : error_set(err, "run the command again", "the checkpoints in '%s' have vanished", directory);
    for (size_t i = 0; rc == 0 && i < found.count; i++) {
        if (!is_ours(found.items[i], &step) || is_kept(record, step))
            continue;
        char *prefix = path_join(directory, found.items[i], err);
        rc = prefix ? checkpoint_remove(prefix, err) : -1;
        free(prefix);
    }
    names_release(&found);
    names_release(&kept);
    return rc;
}
