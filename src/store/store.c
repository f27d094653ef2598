#include "store/store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/match.h"
#include "base/memory.h"
#include "base/path.h"
#include "store/record_file.h"
#include "store/store_layout.h"
#include "tfio/checkpoint_writer.h"
#include "tfio/json_collection.h"
#include "tfio/locate.h"
#include "tfio/object_checkpoint.h"

static void apply_policy(struct store *store) {
    if (store->policy->max_to_keep >= 0)
        store->retention.max_to_keep = store->policy->max_to_keep;
    if (store->policy->keep_every_hours >= 0)
        store->retention.every_hours = store->policy->keep_every_hours;
}

int store_open(struct store *store, const char *directory, struct store_owner owner, const struct save_policy *policy,
               struct error *err) {
    *store = (struct store){
        .directory = directory,
        .owner = owner,
        .policy = policy,
        .retention.max_to_keep = DEFAULT_MAX_TO_KEEP,
        .newest = -1,
        .best = -1,
    };
    apply_policy(store);
    return path_is_directory(directory) ? lock_acquire(&store->lock, directory, err) : 0;
}

int store_resume(struct store *store, struct resume_point *point, struct error *err) {
    int found = store_find(store->directory, store->owner, point, err);
    if (found <= 0)
        return found;
    json_t *own = json_object_get(point->record, STORE_KEY), *best = json_object_get(own, "best");
    if (own && retention_from_json(&store->retention, own, point->checkpoint.prefix, err) < 0)
        return -1;
    apply_policy(store);
    store->remembered = own != NULL;
    store->newest = point->step;
    store->best = json_is_integer(best) ? json_integer_value(best) : -1;
    return 1;
}

/* The caller frees the flags, which are numbered like `keys`. */
static bool *choose_keys(const struct option_values *patterns, const struct names *keys, struct error *err) {
    bool *chosen = alloc_array(keys->count, sizeof *chosen, err);
    if (!chosen || match_patterns(patterns, keys, chosen, "no variable", err) == 0)
        return chosen;
    free(chosen);
    return NULL;
}

static int take_new_directory(struct store *store, struct error *err) {
    struct names found = {0};
    store->made_directory = !path_exists(store->directory);
    if (path_make_directories(store->directory, err) < 0 || lock_acquire(&store->lock, store->directory, err) < 0 ||
        staged_sync_parent(store->directory, err) < 0)
        return -1;
    int rc = locate_all(store->directory, &found, err);
    if (rc == 0 && found.count)
        rc = error_set(err, "run the command again", "another job has just written to '%s'", store->directory);
    names_release(&found);
    return rc;
}

int store_begin(struct store *store, const struct names *keys, struct error *err) {
    bool *chosen = choose_keys(&store->policy->only, keys, err);
    if (!chosen)
        return -1;
    free(chosen); /* only the patterns were to be checked */
    if (!store->lock.held && take_new_directory(store, err) < 0)
        return -1;
    if (store_refuse_foreign(store, err) < 0)
        return -1;
    staged_sweep(store->directory);
    store->last_save = store->last_lasting_save = clock_seconds();
    if (store->newest < 0)
        return 0;
    return store_commit(store, err);
}

bool store_is_due(const struct store *store, int64_t step, enum save_kind *kind) {
    const struct save_policy *policy = store->policy;
    double now = clock_seconds();
    *kind = SAVE_LASTING;
    if ((policy->every_steps > 0 && step % policy->every_steps == 0) ||
        (policy->every_seconds > 0 && now - store->last_lasting_save >= policy->every_seconds))
        return true;
    /* The default save of every minute is a passing one, unless --keep-checkpoint-every-n-hours has no other saves to
     * choose from.
     */
    if (policy->every_steps > 0 || store->retention.every_hours <= 0)
        *kind = SAVE_PASSING;
    return policy->every_seconds < 0 && now - store->last_save >= DEFAULT_SECONDS_BETWEEN_SAVES;
}

struct entry {
    const char *key;
    const struct tensor *value;
};

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

/* In name order, as TensorFlow does. A NULL `chosen` takes all. */
static int add_values(struct checkpoint_writer *writer, const struct snapshot *snapshot, const bool *chosen,
                      struct error *err) {
    size_t count = 0;
    struct entry *entries = alloc_array(snapshot->keys->count, sizeof *entries, err);
    if (!entries)
        return -1;
    for (size_t i = 0; i < snapshot->keys->count; i++)
        if (!chosen || chosen[i])
            entries[count++] = (struct entry){snapshot->keys->items[i], &snapshot->values[i]};
    qsort(entries, count, sizeof *entries, compare_keys);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = writer_add(writer, entries[i].key, entries[i].value, err);
    free(entries);
    return rc;
}

static int add_own_record(const struct store *store, json_t *record, bool partial, struct error *err) {
    json_t *own = json_put(retention_to_json(&store->retention), "program", json_string(store->owner.program));
    own = json_put(json_put(own, "best", json_integer(store->best)), "partial", json_boolean(partial));
    return json_object_set_new(record, STORE_KEY, own) < 0 ? error_out_of_memory(err) : 0;
}

static int commit_with_meta(const struct store *store, struct checkpoint_writer *writer, const char *prefix,
                            const struct snapshot *snapshot, struct error *err) {
    struct buffer meta = {0};
    int rc = -1;
    if (collection_set_json(snapshot->meta, store->owner.collection, json_incref(snapshot->record), err) == 0 &&
        message_pack(snapshot->meta->message, &meta, err) == 0 && writer_commit(writer, &meta, err) == 0)
        rc = record_file_remove(prefix, err); /* left by an earlier save of this step without a .meta */
    buffer_release(&meta);
    return rc;
}

static int write_checkpoint(const struct store *store, const char *directory, const struct snapshot *snapshot,
                            const bool *chosen, bool with_meta, struct error *err) {
    struct checkpoint_writer writer = {0};
    char *prefix = store_prefix(directory, snapshot->step, err);
    int rc = -1;
    if (!prefix || add_own_record(store, snapshot->record, chosen != NULL, err) < 0 ||
        writer_open(&writer, prefix, err) < 0 || add_values(&writer, snapshot, chosen, err) < 0 ||
        (!chosen && object_graph_write(&writer, snapshot->meta, err) < 0))
        goto done;
    if (with_meta)
        rc = commit_with_meta(store, &writer, prefix, snapshot, err);
    else if (record_file_write(prefix, snapshot->record, err) == 0)
        rc = writer_commit(&writer, NULL, err);
done:
    writer_release(&writer);
    free(prefix);
    return rc;
}

static int write_shared_graph(struct store *store, const struct meta_graph *meta, struct error *err) {
    if (store->wrote_graph)
        return 0;
    store->wrote_graph = true;
    char *path = path_join(store->directory, SHARED_GRAPH_NAME, err);
    int rc = path ? meta_graph_write(meta, path, err) : -1;
    free(path);
    return rc;
}

/* For --save-only: a whole checkpoint to resume from, and one with the chosen variables. That one has no .meta, whose
 * saver would ask TensorFlow for the variables that it lacks. */
static int write_whole_and_part(struct store *store, const struct snapshot *snapshot, struct error *err) {
    bool *chosen = choose_keys(&store->policy->only, snapshot->keys, err);
    char *inner = chosen ? path_join(store->directory, WHOLE_DIRECTORY, err) : NULL;
    int rc = -1;
    if (inner && write_checkpoint(store, inner, snapshot, NULL, true, err) == 0)
        rc = write_checkpoint(store, store->directory, snapshot, chosen, false, err);
    free(inner);
    free(chosen);
    return rc;
}

static int write_snapshot(struct store *store, const struct snapshot *snapshot, struct error *err) {
    const struct save_policy *policy = store->policy;
    if ((policy->no_meta || policy->only.count) && write_shared_graph(store, snapshot->meta, err) < 0)
        return -1;
    if (policy->only.count)
        return write_whole_and_part(store, snapshot, err);
    return write_checkpoint(store, store->directory, snapshot, NULL, !policy->no_meta, err);
}

int store_save(struct store *store, const struct snapshot *snapshot, enum save_kind kind, struct error *err) {
    store->newest = snapshot->step;
    store->best = snapshot->has_best ? snapshot->best_step : -1;
    if (retention_admit(&store->retention, snapshot->step, kind == SAVE_LASTING, clock_wall_seconds(), err) < 0 ||
        write_snapshot(store, snapshot, err) < 0 || store_commit_newest(store, err) < 0)
        return -1;
    store->last_save = clock_seconds();
    if (kind == SAVE_LASTING)
        store->last_lasting_save = store->last_save;
    return 0;
}

void store_close(struct store *store) {
    lock_release(&store->lock);
    if (store->made_directory)
        rmdir(store->directory);
    retention_release(&store->retention);
    free(store->present.items);
    *store = (struct store){0};
}
