#include "train/store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/match.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "model/description.h"
#include "model/run_record.h"
#include "tfio/checkpoint_writer.h"
#include "tfio/locate.h"
#include "tfio/state_file.h"
#include "train/store_layout.h"

/* The newest and one to fall back on. */
enum { WHOLE_COPIES = 2 };

static void apply_policy(struct store *store) {
    if (store->policy->max_to_keep >= 0)
        store->retention.max_to_keep = store->policy->max_to_keep;
    if (store->policy->keep_every_hours >= 0)
        store->retention.every_hours = store->policy->keep_every_hours;
}

int store_open(struct store *store, const char *directory, struct store_owner owner, const struct save_policy *policy,
               struct error *err) {
    *store = (struct store){directory,    owner,     policy, .retention.max_to_keep = DEFAULT_MAX_TO_KEEP,
                            .newest = -1, .best = -1};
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

/* What one pruning leaves in a directory. */
struct survivors {
    const struct store *store;
    struct kept_list recent; /* borrowed */
    const struct kept_list *preserved;
    int64_t spare;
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

/* Indexes go first, so that none ever lacks its other parts. Parts without an index are what a kill left. */
static int prune(const char *directory, const struct names *entries, const struct survivors *survivors,
                 struct error *err) {
    for (int indexes = 1; indexes >= 0; indexes--) {
        for (size_t i = 0; i < entries->count; i++) {
            int64_t step;
            const char *name = entries->items[i], *suffix = store_parse_name(name, &step);
            if (!suffix || !(indexes ? text_equal(suffix, ".index")
                                     : text_equal(suffix, ".meta") || text_equal(suffix, RECORD_SUFFIX) ||
                                           locate_is_data_suffix(suffix)))
                continue;
            if ((!survives(survivors, step) || !has_index(entries, name, suffix)) &&
                remove_entry(directory, name, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int write_state_file(const struct survivors *survivors, const struct step_list *steps, struct error *err) {
    const struct store *store = survivors->store;
    struct names listed = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < steps->count && steps->items[i] <= store->newest; i++) {
        if (!is_listed(survivors, steps->items[i]))
            continue;
        char *name = store_prefix(".", steps->items[i], err);
        rc = name && names_add(&listed, name, err) >= 0 ? 0 : -1;
        free(name);
    }
    if (rc == 0)
        rc = listed.count
                 ? state_file_write(store->directory, listed.items, listed.count, err)
                 : error_set(err, "run the command again", "the checkpoints in '%s' have vanished", store->directory);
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
        rc = path_list(directory, &entries, err) < 0 ? -1 : prune(directory, &entries, &survivors, err);
        rmdir(directory); /* only if it is empty */
    }
    names_release(&entries);
    free(directory);
    return rc;
}

/* Depends only on what the newest checkpoint records, so a resumed job can finish it for a killed one. */
static int commit(const struct store *store, struct error *err) {
    struct names entries = {0};
    struct step_list steps = {0};
    int rc = path_list(store->directory, &entries, err) < 0 ? -1 : store_list_steps(&entries, &steps, err);
    struct survivors survivors = {store, store->retention.recent, &store->retention.preserved,
                                  choose_spare(store, &steps)};
    if (rc < 0 || write_state_file(&survivors, &steps, err) < 0 ||
        prune(store->directory, &entries, &survivors, err) < 0 || prune_whole_copies(survivors, err) < 0)
        rc = -1;
    names_release(&entries);
    free(steps.items);
    return rc;
}

/* The caller frees the flags, which are numbered like `keys`. */
static bool *choose_keys(const struct cli_list *patterns, const struct names *keys, struct error *err) {
    bool *chosen = alloc_array(keys->count, sizeof *chosen, err);
    if (!chosen || match_patterns(patterns, keys, chosen, "no variable", err) == 0)
        return chosen;
    free(chosen);
    return NULL;
}

static int take_new_directory(struct store *store, struct error *err) {
    struct names found = {0};
    store->made_directory = !path_exists(store->directory);
    int rc = path_make_directories(store->directory, err) < 0 ||
                     lock_acquire(&store->lock, store->directory, err) < 0 ||
                     staged_sync_parent(store->directory, err) < 0
                 ? -1
                 : locate_all(store->directory, &found, err);
    if (rc == 0 && found.count)
        rc = error_set(err, "run the command again", "another job has just written to '%s'", store->directory);
    names_release(&found);
    return rc;
}

int store_begin(struct store *store, const struct names *keys, struct error *err) {
    bool *chosen = choose_keys(&store->policy->only, keys, err);
    int rc = !chosen ? -1 : store->lock.held ? 0 : take_new_directory(store, err);
    free(chosen);
    if (rc < 0)
        return -1;
    staged_sweep(store->directory);
    store->last_save = store->last_lasting_save = clock_seconds();
    return store->newest < 0 ? 0 : commit(store, err);
}

bool store_is_due(const struct store *store, int64_t step, enum save_kind *kind) {
    const struct save_policy *policy = store->policy;
    double now = clock_seconds();
    *kind = SAVE_LASTING;
    if ((policy->every_steps > 0 && step % policy->every_steps == 0) ||
        (policy->every_seconds > 0 && now - store->last_lasting_save >= policy->every_seconds))
        return true;
    /* Without a schedule, the hours would have nothing to keep. */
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

static int write_checkpoint(const struct store *store, const char *directory, const struct snapshot *snapshot,
                            const bool *chosen, bool with_meta, struct error *err) {
    struct checkpoint_writer writer = {0};
    struct buffer meta = {0};
    char *prefix = store_prefix(directory, snapshot->step, err);
    int rc = -1;
    if (!prefix || add_own_record(store, snapshot->record, chosen != NULL, err) < 0 ||
        writer_open(&writer, prefix, err) < 0 || add_values(&writer, snapshot, chosen, err) < 0)
        goto done;
    if (!with_meta)
        rc = record_file_write(prefix, snapshot->record, err) < 0 ? -1 : writer_commit(&writer, NULL, err);
    else if (collection_set_json(snapshot->meta, store->owner.collection, json_incref(snapshot->record), err) == 0 &&
             message_pack(snapshot->meta->message, &meta, err) == 0 && writer_commit(&writer, &meta, err) == 0)
        rc = record_file_remove(prefix, err);
done:
    writer_release(&writer);
    buffer_release(&meta);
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

/* A part has no .meta, whose saver would ask TensorFlow for the variables that it lacks. */
static int write_whole_and_part(struct store *store, const struct snapshot *snapshot, struct error *err) {
    bool *chosen = choose_keys(&store->policy->only, snapshot->keys, err);
    char *inner = chosen ? path_join(store->directory, WHOLE_DIRECTORY, err) : NULL;
    int rc = !inner || write_checkpoint(store, inner, snapshot, NULL, true, err) < 0
                 ? -1
                 : write_checkpoint(store, store->directory, snapshot, chosen, false, err);
    free(inner);
    free(chosen);
    return rc;
}

int store_save(struct store *store, const struct snapshot *snapshot, enum save_kind kind, struct error *err) {
    const struct save_policy *policy = store->policy;
    store->newest = snapshot->step;
    store->best = snapshot->has_best ? snapshot->best_step : -1;
    if (retention_admit(&store->retention, snapshot->step, kind == SAVE_LASTING, clock_wall_seconds(), err) < 0 ||
        ((policy->no_meta || policy->only.count) && write_shared_graph(store, snapshot->meta, err) < 0) ||
        (policy->only.count ? write_whole_and_part(store, snapshot, err)
                            : write_checkpoint(store, store->directory, snapshot, NULL, !policy->no_meta, err)) < 0 ||
        commit(store, err) < 0)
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
    *store = (struct store){0};
}
