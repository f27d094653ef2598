/* After a save: the state file names the checkpoints that stay, and the others go. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"
#include "store/store_layout.h"
#include "tfio/locate.h"
#include "tfio/shared_graph.h"
#include "tfio/state_file.h"

/* The newest and one to fall back on. */
enum { WHOLE_COPIES = 2 };

/* What one pruning leaves in a directory. */
struct survivors {
    const struct store *store;
    struct kept_list recent; /* borrowed */
    const struct kept_list *preserved;
    int64_t spare; /* see choose_spare; -1 for none */
};

static bool is_listed(const struct survivors *s, int64_t step) {
    return step == s->store->newest || step == s->store->best || step == s->spare || kept_list_has(&s->recent, step);
}

/* Later steps than the newest did not verify. They stay until the run replaces or passes them. */
static bool survives(const struct survivors *s, int64_t step) {
    return step > s->store->newest || is_listed(s, step) || (s->preserved && kept_list_has(s->preserved, step));
}

/* While a run has no lasting checkpoint, the passing one before the newest is all that it could fall back on. */
static int64_t choose_spare(const struct store *store, const struct step_list *steps) {
    int64_t spare = -1;
    for (size_t i = 0; i < steps->count && steps->items[i] < store->newest; i++)
        spare = steps->items[i];
    return store->retention.recent.count || store->retention.max_to_keep == 1 ? -1 : spare;
}

static int remove_entry(const char *directory, const char *name, struct error *err) {
    char *path = path_join(directory, name, err);
    int rc = path ? path_remove(path, err) : -1;
    free(path);
    return rc;
}

static bool has_index(const struct names *entries, const char *name, const char *suffix) {
    char index[sizeof STORE_STEM + 32];
    snprintf(index, sizeof index, "%.*s.index", (int)(suffix - name), name);
    return names_find(entries, index) >= 0;
}

/* Delete a directory's indexes, or the other parts of its checkpoints, if their step does not survive. Parts without an
 * index are what a killed job left, and go too. */
static int remove_files(const char *directory, const struct names *entries, const struct survivors *survivors,
                        bool indexes, struct error *err) {
    for (size_t i = 0; i < entries->count; i++) {
        int64_t step;
        const char *name = entries->items[i], *suffix = store_parse_name(name, &step);
        if (!suffix)
            continue;
        bool is_other_part =
            text_equal(suffix, ".meta") || text_equal(suffix, RECORD_SUFFIX) || locate_is_data_suffix(suffix);
        bool is_wanted_kind = indexes ? text_equal(suffix, ".index") : is_other_part;
        if (!is_wanted_kind || (survives(survivors, step) && has_index(entries, name, suffix)))
            continue;
        if (remove_entry(directory, name, err) < 0)
            return -1;
    }
    return 0;
}

/* Indexes go first, so that none ever lacks its other parts. */
static int prune(const char *directory, const struct names *entries, const struct survivors *survivors,
                 struct error *err) {
    if (remove_files(directory, entries, survivors, true, err) < 0)
        return -1;
    return remove_files(directory, entries, survivors, false, err);
}

static int write_state_file(const struct survivors *survivors, const struct step_list *steps, struct error *err) {
    const struct store *store = survivors->store;
    struct names listed = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < steps->count && steps->items[i] <= store->newest; i++)
        if (is_listed(survivors, steps->items[i]))
            rc = store_add_name(&listed, steps->items[i], err);
    if (rc == 0 && !listed.count)
        rc = error_set(err, "run the command again", "the checkpoints in '%s' have vanished", store->directory);
    if (rc == 0)
        rc = state_file_write(store->directory, listed.items, listed.count, err);
    names_release(&listed);
    return rc;
}

static int prune_whole_copies(struct survivors survivors, struct error *err) {
    struct names entries = {0};
    size_t older = survivors.recent.count - MIN(survivors.recent.count, WHOLE_COPIES);
    if (older)
        survivors.recent = (struct kept_list){survivors.recent.items + older, WHOLE_COPIES};
    survivors.preserved = NULL;
    char *directory = path_join(survivors.store->directory, WHOLE_DIRECTORY, err);
    int rc = directory ? 0 : -1;
    if (directory && path_is_directory(directory)) {
        staged_sweep(directory);
        rc = path_list(directory, &entries, err);
        if (rc == 0)
            rc = prune(directory, &entries, &survivors, err);
        rmdir(directory); /* only if it is empty */
    }
    names_release(&entries);
    free(directory);
    return rc;
}

/* False if that cannot be told. */
static bool has_other_tensors(const struct store *store, const char *prefix) {
    struct checkpoint theirs = {0}, ours = {0};
    struct error unreadable;
    char *newest = store_prefix(store->directory, store->newest, &unreadable);
    bool differs = false;
    if (newest && checkpoint_open(&ours, newest, &unreadable) == 0 &&
        checkpoint_open(&theirs, prefix, &unreadable) == 0) {
        differs = theirs.names.count != ours.names.count;
        for (size_t i = 0; i < theirs.names.count; i++)
            differs = differs || !checkpoint_find(&ours, theirs.names.items[i]);
    }
    checkpoint_close(&theirs);
    checkpoint_close(&ours);
    free(newest);
    return differs;
}

/* Each of ours has a record, in its .meta or beside it. One whose .meta cannot be read is taken for a damaged one of
 * ours, and so is one that has no record but the run's own tensors. */
static bool is_foreign(const struct store *store, const char *prefix, const char *meta_path) {
    struct meta_graph meta = {0};
    struct error damaged;
    if (!path_exists(meta_path))
        return !path_has_file(prefix, RECORD_SUFFIX) && has_other_tensors(store, prefix);
    bool lacks_record = meta_graph_read(&meta, meta_path, &damaged) == 0 && meta.message->saver &&
                        !meta_graph_blobs(&meta, store->owner.collection);
    meta_graph_release(&meta);
    return lacks_record;
}

static int refuse_if_foreign(const struct store *store, int64_t step, struct error *err) {
    char *prefix = store_prefix(store->directory, step, err);
    char *path = prefix ? locate_meta(prefix, err) : NULL;
    int rc = path ? 0 : -1;
    if (path && is_foreign(store, prefix, path))
        rc = error_set(err, "move it away, or use another directory",
                       "'%s' is a checkpoint that %s did not write, and that it would delete", prefix,
                       store->owner.program);
    free(path);
    free(prefix);
    return rc;
}

int store_refuse_foreign(const struct store *store, struct error *err) {
    const struct retention *kept = &store->retention;
    struct names entries = {0};
    struct step_list steps = {0};
    int rc = path_list(store->directory, &entries, err);
    if (rc == 0)
        rc = store_list_steps(&entries, &steps, err);
    for (size_t i = 0; rc == 0 && i < steps.count; i++) {
        int64_t step = steps.items[i];
        if (step != store->newest && step != store->best && !kept_list_has(&kept->recent, step) &&
            !kept_list_has(&kept->preserved, step))
            rc = refuse_if_foreign(store, step, err);
    }
    names_release(&entries);
    free(steps.items);
    return rc;
}

static struct survivors survivors_of(const struct store *store) {
    return (struct survivors){
        .store = store,
        .recent = store->retention.recent,
        .preserved = &store->retention.preserved,
        .spare = choose_spare(store, &store->present),
    };
}

/* `entries` has at least the files of the steps that go. */
static int commit(struct store *store, const struct names *entries, struct error *err) {
    struct survivors survivors = survivors_of(store);
    struct step_list *present = &store->present;
    if (write_state_file(&survivors, present, err) < 0 || prune(store->directory, entries, &survivors, err) < 0)
        return -1;
    size_t kept = 0;
    for (size_t i = 0; i < present->count; i++)
        if (survives(&survivors, present->items[i]))
            present->items[kept++] = present->items[i];
    present->count = kept;
    return prune_whole_copies(survivors, err);
}

int store_commit(struct store *store, struct error *err) {
    struct names entries = {0};
    int rc = -1;
    store->present.count = 0;
    if (path_list(store->directory, &entries, err) == 0 && store_list_steps(&entries, &store->present, err) == 0)
        rc = commit(store, &entries, err);
    names_release(&entries);
    return rc;
}

/* Those of the files that a save writes which are there. */
static int add_files_of(const struct store *store, int64_t step, struct names *entries, struct error *err) {
    static const char *const SUFFIXES[] = {".index", ".data-00000-of-00001", ".meta", RECORD_SUFFIX};
    char *prefix = store_prefix(store->directory, step, err), name[sizeof STORE_STEM + 64];
    int rc = prefix ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < COUNT_OF(SUFFIXES); i++) {
        snprintf(name, sizeof name, "%s%s", path_base(prefix), SUFFIXES[i]);
        if (path_has_file(prefix, SUFFIXES[i]) && names_add(entries, name, err) < 0)
            rc = -1;
    }
    free(prefix);
    return rc;
}

int store_commit_newest(struct store *store, struct error *err) {
    enum { FEW_ENOUGH_TO_LIST = 32 };
    struct step_list *present = &store->present;
    if (present->count <= FEW_ENOUGH_TO_LIST || present->items[present->count - 1] >= store->newest)
        return store_commit(store, err);
    if (ARRAY_RESERVE(present->items, present->capacity, present->count + 1, err) < 0)
        return -1;
    present->items[present->count++] = store->newest;
    struct survivors survivors = survivors_of(store);
    struct names entries = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < present->count; i++)
        if (!survives(&survivors, present->items[i]))
            rc = add_files_of(store, present->items[i], &entries, err);
    if (rc == 0)
        rc = commit(store, &entries, err);
    names_release(&entries);
    return rc;
}
