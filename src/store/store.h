/* A run's directory of checkpoints, model.ckpt-STEP, for any graph. A training loop uses it so:
 *
 *     store_open;  store_resume, and load the variables if it found a checkpoint;  store_begin
 *     after each step:  if (store_is_due(store, step, &kind)) store_save(store, &snapshot, kind)
 *     at the goal:  store_save(..., SAVE_LASTING);  on a stop:  store_save(..., SAVE_PASSING)
 *     store_close
 *
 * Each checkpoint carries a JSON record of the caller's: in a collection of its .meta, or else in PREFIX.json. */
#ifndef GAE_STORE_STORE_H
#define GAE_STORE_STORE_H

#include "store/retention.h"
#include "store/save_policy.h"
#include "sys/lock.h"
#include "tfio/checkpoint.h"
#include "tfio/meta_graph.h"

/* Whose runs a directory holds. */
struct store_owner {
    const char *program;    /* for errors */
    const char *collection; /* the record's key in a .meta; each layout of record needs its own */
};

enum save_kind {
    SAVE_PASSING, /* goes once a later one exists, so that stops leave no trace */
    SAVE_LASTING, /* stays until max_to_keep later ones exist */
};

struct snapshot {
    int64_t step;
    const struct names *keys;
    const struct tensor *values; /* numbered like `keys` */
    struct meta_graph *meta;     /* gains the record's collection */
    json_t *record;              /* an object, borrowed; gains the key "store" */
    bool has_best;
    int64_t best_step; /* an earlier checkpoint, or this one, that must not be pruned */
};

/* A zeroed value is safe to release. */
struct resume_point {
    struct checkpoint checkpoint; /* open and verified, with every variable */
    struct meta_graph meta;       /* without a message if the checkpoint has none */
    json_t *record;
    int64_t step; /* in its name; -1 if another tool named it */
};

struct step_list {
    int64_t *items; /* ascending; release with free */
    size_t count, capacity;
};

/* A zeroed store is safe to close. */
struct store {
    const char *directory;
    struct store_owner owner;
    const struct save_policy *policy;
    struct directory_lock lock;
    bool made_directory, wrote_graph;

    struct retention retention;
    bool remembered;          /* `retention` came from a checkpoint */
    struct step_list present; /* in the directory, as of the last commit; empty before the first */
    int64_t newest, best;     /* steps, or -1 */
    double last_save, last_lasting_save;
};

/* Take the lock, if the directory exists. The arguments are borrowed. Close the store after a failure too. */
int store_open(struct store *store, const char *directory, struct store_owner owner, const struct save_policy *policy,
               struct error *err);
/* Find the newest checkpoint that verifies, with a warning for each that does not, and go on from its list of kept
 * ones. Returns 1, 0 if the directory has no checkpoint, or -1, also if none verifies or they are someone else's. */
int store_resume(struct store *store, struct resume_point *point, struct error *err);
/* Fail if the directory holds a checkpoint that another program wrote, under a name that saving or pruning could take.
 * store_begin does so too.
 */
int store_refuse_foreign(const struct store *store, struct error *err);
/* The first call that writes: create and lock the directory, and clear up after a killed job. `keys` are those that
 * snapshots will have, so that a pattern which matches none fails before any training. */
int store_begin(struct store *store, const struct names *keys, struct error *err);
/* Whether the policy asks for a save, now that `step` is done. `kind` is set either way. */
bool store_is_due(const struct store *store, int64_t step, enum save_kind *kind);
/* Write and sync the checkpoint, name it in the state file, and only then delete those that are no longer kept. A
 * failure leaves the earlier ones whole; the store can then only be closed. */
int store_save(struct store *store, const struct snapshot *snapshot, enum save_kind kind, struct error *err);
/* Also removes a directory that store_begin made, if it is still empty. */
void store_close(struct store *store);

/* For readers, which need no lock: what store_resume would find. */
int store_find(const char *directory, struct store_owner owner, struct resume_point *point, struct error *err);
/* Whether that step could be resumed from: 1, 0 with the reason in `err`, or -1. */
int store_check(const char *directory, struct store_owner owner, int64_t step, struct error *err);
void resume_point_release(struct resume_point *point);
/* The caller frees these. The second is where all of that step's variables are, even under `only`. */
char *store_prefix(const char *directory, int64_t step, struct error *err);
char *store_whole_prefix(const char *directory, int64_t step, struct error *err);

#endif
