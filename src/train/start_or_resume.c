#include "train/start_or_resume.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/spill.h"
#include "base/text.h"
#include "dataset/dataset_file.h"
#include "model/anchor_file.h"
#include "model/build/network.h"
#include "model/checkpoint_model.h"
#include "store/identity.h"
#include "sys/ranks.h"
#include "tfio/locate.h"
#include "train/batches/choice.h"
#include "train/mpi_sync.h"

/* A digest of the starting point: the source's values, and every option that decides what is taken from them. */
static int digest_source(const struct restore_options *options, struct source *source, struct digest_text *text,
                         struct error *err) {
    const struct option_values *lists[] = {&options->maps, &options->only, &options->reinit};
    struct digest digest = digest_start();
    if (checkpoint_hash(&source->checkpoint, text, err) < 0)
        return -1;
    digest_add_string(&digest, text->hex);
    digest_add_integer(&digest,
                       4 * options->claims.same_nodes + 2 * options->keep_optimizer + options->claims.align_features);
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        digest_add_integer(&digest, (int64_t)lists[l]->count);
        for (size_t i = 0; i < lists[l]->count; i++) {
            const char *value = lists[l]->items[i].value;
            if (lists[l] != &options->maps || !path_has_file(value, ""))
                digest_add_string(&digest, value);
            else if (digest_add_file(&digest, value, err) < 0)
                return -1;
        }
    }
    *text = digest_finish(&digest);
    return 0;
}

static int open_source(struct trainer *t, struct source *source) {
    const struct train_request *request = t->request;
    if (source_open(source, request->restore.checkpoint, t->err) < 0)
        return -1;
    char *directory = path_directory(source->checkpoint.prefix, t->err);
    if (!directory)
        return -1;
    bool is_in_run = path_same_file(directory, request->directory);
    free(directory);
    if (is_in_run)
        return error_set(t->err, "train into another --dir; to continue that run instead, leave out --restore",
                         "'%s' holds the checkpoint to restore, which is never written to", request->directory);
    return digest_source(&request->restore, source, &t->record.source, t->err);
}

/* A command with --restore describes the whole run, so all of its tuning is compared. Without --restore, only the
 * options that were given are. */
static const char *tuning_difference(const struct trainer *t, const struct tuning *theirs) {
    const struct tuning_options *given = &t->request->tuning;
    const struct tuning *ours = &t->record.tuning;
    bool whole = t->request->restore.checkpoint != NULL;
    if ((whole || given->learning_rate > 0) && ours->learning_rate != theirs->learning_rate)
        return "with another --learning-rate";
    if ((whole || given->anchor >= 0) && ours->anchor != theirs->anchor)
        return "with another --anchor";
    if ((whole || given->freeze.count) && !weight_lists_equal(&ours->frozen, &theirs->frozen))
        return "with another --freeze";
    return NULL;
}

/* Resuming needs no --restore, but one that is given must be the run's own. */
static int check_same_run(const struct trainer *t, const struct run_record *theirs) {
    const struct run_record *ours = &t->record;
    struct run_identity recorded = {
        .data = theirs->data.hex, .model = theirs->model.hex, .start = theirs->source.hex, .seed = theirs->seed};
    struct run_identity asked = {.data = ours->data.hex,
                                 .model = ours->model.hex,
                                 .start = *ours->source.hex ? ours->source.hex : recorded.start,
                                 .seed = t->request->seed >= 0 ? ours->seed : recorded.seed};
    const char *difference = run_identity_difference(&recorded, &asked);
    if (!difference)
        difference = tuning_difference(t, &theirs->tuning);
    if (!difference)
        return 0;
    return error_set(t->err,
                     "use another --dir (with make: another RUN, or FORCE=1); --restore carries the weights over",
                     "'%s' holds a run %s", t->request->directory, difference);
}

static int feed_dataset(struct trainer *t) {
    const struct feature_space *expected = &t->model.description.features, given = dataset_feature_space(&t->dataset);
    struct alignment alignment;
    int rc = alignment_find(expected, &given, false, &alignment, t->err);
    if (rc == 0)
        rc = description_check_kind(&t->model.description, &t->dataset.kind, t->err);
    if (rc == 0 && alignment.matched < given.width)
        rc = error_set(t->err, NULL, "the model knows only %zu of the data's %zu %s", alignment.matched, given.width,
                       given.kind == FEATURES_NONE ? "nodes" : "feature columns");
    if (rc == 0 && alignment.model_nodes && alignment.matched_nodes < given.nodes->count)
        notice_warning("the model has a learnt row for only %zu of the data's %zu nodes; gae-build with this --data "
                       "would give each one",
                       alignment.matched_nodes, given.nodes->count);
    if (rc < 0) {
        error_wrap(t->err, "'%s' does not suit '%s'", t->request->meta, t->request->data);
        error_hint(t->err, "run gae-build again with this --data; --restore can then carry weights over");
    } else if (feeds_bind_features(&t->feeds, &t->dataset, &alignment, expected->width, &t->session, t->err) < 0 ||
               feeds_bind_edges(&t->feeds, &t->dataset, TRAINING_EDGES, t->model.description.config.adjacency,
                                &t->session, t->err) < 0) {
        rc = model_blame(&t->model, t->err);
    }
    alignment_release(&alignment);
    return rc;
}

static void warn_of_other_arithmetic(struct trainer *t) {
    const struct run_record *record = &t->record;
    const struct cpu *cpu = &t->session.cpu;
    const char *kernels = session_kernels(trainer_step_session(t));
    if (ranks_count() != record->ranks)
        notice_warning("this run used %" PRId64 " rank%s and now gets %d: its results will differ in the last digits",
                       record->ranks, text_plural((size_t)record->ranks), ranks_count());
    else if (cpu->threads != record->threads || !text_equal(kernels, record->kernels))
        notice_warning("this run used %" PRId64 " threads and %s kernels, and now gets %d and %s: its results will "
                       "differ in the last digits",
                       record->threads, record->kernels, cpu->threads, kernels);
}

static int read_dataset(struct trainer *t, struct digest_text *digest) {
    if (dataset_read(&t->dataset, t->request->data, t->err) < 0)
        return -1;
    *digest = dataset_digest(&t->dataset);
    return 0;
}

/* The other ranks need the dataset only if every step sees all of it. */
static int share_batching(struct trainer *t) {
    struct digest_text digest;
    if (ranks_own() == 0 && batches_choose(t) < 0)
        return -1;
    ranks_broadcast(&t->record.batching, sizeof t->record.batching);
    if (ranks_own() == 0 || t->record.batching.parts)
        return 0;
    spill_only_when_full();
    if (read_dataset(t, &digest) < 0 || csr_densify(&t->dataset.features, t->err) < 0)
        return -1;
    return text_equal(digest.hex, t->record.data.hex) ? 0 : mpi_report_difference(t, "other data");
}

/* The device goes to the batches, and the whole graph stays on the CPU. */
static int open_batch_session(struct trainer *t) {
    t->batches.session = t->session;
    int rc = session_open(&t->session, &t->model.graph, t->batches.session.cpu, t->err);
    t->session.fusion = t->batches.session.fusion;
    return rc;
}

static int open_sessions(struct trainer *t, const struct device_options *device) {
    struct run_record *record = &t->record;
    tuning_skip_frozen(&record->tuning, &t->model);
    if (device_open_session(device, &t->model.graph, &t->session, t->err) < 0 ||
        device_agree_among_ranks(device, &t->session, t->err) < 0)
        return -1;
    if (t->resumed)
        cpu_prefer_kernels(&t->session.cpu, record->kernels);
    if (share_batching(t) < 0 || (record->batching.parts && open_batch_session(t) < 0))
        return -1;
    mpi_divide_kernels(t);
    if (t->resumed && ranks_own() == 0)
        warn_of_other_arithmetic(t);
    t->tuning.tuning = record->tuning;
    record->threads = t->session.cpu.threads;
    record->ranks = ranks_count();
    snprintf(record->kernels, sizeof record->kernels, "%s", session_kernels(trainer_step_session(t)));
    return 0;
}

/* The .meta that is saved gets this run's seed as its default and this dataset's split, so that it continues the same
 * run. */
static int feed_sessions(struct trainer *t) {
    struct tensor seed = tensor_view(DTYPE_INT64, SHAPE_SCALAR, &t->record.seed);
    if (session_feed(&t->session, t->model.seed, seed, t->err) < 0 ||
        session_feed(trainer_step_session(t), t->model.seed, seed, t->err) < 0 ||
        (t->dataset.ids.count && feed_dataset(t) < 0))
        return -1;
    if (ranks_own() > 0)
        return 0;
    t->model.description.split = t->dataset.split;
    if (meta_graph_set_const(&t->model.meta, SEED_DEFAULT_NODE, &seed, t->err) < 0 ||
        description_write(&t->model.meta, &t->model.description, t->err) < 0)
        return -1;
    return graph_sketch_write(&t->model.meta, &t->model.description.features, &t->dataset, t->err);
}

/* If gae-rename has changed the checkpoint's names, the run goes on under those, with the checkpoint's own .meta. */
static int follow_rename(struct trainer *t, const struct checkpoint *latest) {
    bool renamed = false;
    for (size_t i = 0; i < t->model.variable_count; i++)
        renamed = renamed || !checkpoint_find(latest, t->model.variables[i].key);
    if (!renamed || !path_has_file(latest->prefix, ".meta"))
        return 0;
    model_release(&t->model);
    char *path = locate_meta(latest->prefix, t->err);
    int rc = path ? model_read(&t->model, path, t->err) : -1;
    free(path);
    return rc;
}

static int resume_anchors(struct trainer *t, const char *prefix) {
    struct source saved;
    struct model model = {0};
    if (t->record.tuning.anchor == 0)
        return 0;
    int rc = -1;
    if (source_open(&saved, prefix, t->err) == 0 && model_of_checkpoint(&saved, NULL, &model, t->err) == 0)
        rc = anchors_recall(&t->tuning, (struct anchor_store){t->request->directory, &model, &t->record},
                            &saved.checkpoint, t->err);
    t->anchors_are_stored = rc > 0;
    model_release(&model);
    source_close(&saved);
    return MIN(rc, 0);
}

static int resume(struct trainer *t, struct resume_point *latest) {
    struct run_record *record = &t->record;
    if (model_load(&t->model, &latest->checkpoint, false, &t->session, t->err) < 0)
        return -1;
    if (latest->step < 0)
        t->latest = alloc_string(latest->checkpoint.prefix, t->err);
    else
        t->latest = store_prefix(t->request->directory, latest->step, t->err);
    if (!t->latest)
        return -1;
    int64_t counted = t->session.variables[t->model.step->node].i64[0];
    if (counted < 0 || counted > MOST_STEPS)
        return error_set(t->err, "start a new run with --restore", "'%s' is at the impossible step %" PRId64, t->latest,
                         counted);
    if (counted != record->step) { /* TensorFlow has trained it further */
        record->step = counted;
        record->score = NAN;
    }
    if (resume_anchors(t, latest->checkpoint.prefix) < 0)
        return -1;
    if (record->best_step == NO_STEP || record->best_step == latest->step)
        return 0;
    int best_is_whole = store_check(t->request->directory, TRAINER_STORE, record->best_step, t->err);
    if (best_is_whole < 0)
        return -1;
    if (!best_is_whole) {
        notice_warning("the best checkpoint so far is lost, so only later steps can become the best: %s",
                       t->err->message);
        record->best_step = NO_STEP;
    }
    return 0;
}

static int initialise(struct trainer *t) {
    if (model_initialise(&t->model, &t->session, t->err) < 0)
        return -1;
    return tuning_note_initial(&t->tuning, &t->model, &t->session, t->err);
}

static int start_new_run(struct trainer *t, struct source *source) {
    if (!t->request->restore.checkpoint && t->record.tuning.anchor > 0)
        return error_set(t->err, "give --restore (with make: finetune), or leave out --anchor",
                         "--anchor ties the weights to restored ones, and this run has none");
    if (initialise(t) < 0)
        return -1;
    if (!t->request->restore.checkpoint)
        return 0;
    if (source_may_have_seen(source, &t->dataset, &t->record.other_splits, t->err) < 0 ||
        restore_variables(&t->request->restore, &t->carry, source, &t->model, &t->session, &t->restore_report, t->err) <
            0)
        return -1;
    tuning_anchor_restored(&t->tuning, &t->model, &t->session, t->dataset.edges[EDGES_TRAIN].count);
    return 0;
}

/* A checkpoint that gae-resave wrote has no list of the checkpoints to keep. The steps at which the run reached a goal
 * stand in for it. */
static int adopt_finished(struct trainer *t) {
    t->store.best = t->record.best_step;
    for (size_t i = 0; !t->store.remembered && i < t->record.finished_count; i++)
        if (retention_admit(&t->store.retention, t->record.finished[i], true, clock_wall_seconds(), t->err) < 0)
            return -1;
    return 0;
}

/* A checkpoint from a later version may hold things that this one does not know, and training on would prune it. */
static int refuse_newer_model(const struct resume_point *latest, struct error *err) {
    struct description description = {0};
    int rc = latest->meta.message ? description_read(&latest->meta, &description, err) : 0;
    description_release(&description);
    return rc;
}

/* If the directory holds this very run, take over its record. */
static int find_run(struct trainer *t, struct resume_point *latest) {
    struct run_record theirs = {0};
    int found = store_resume(&t->store, latest, t->err);
    if (found <= 0)
        return found;
    if (refuse_newer_model(latest, t->err) < 0 ||
        run_record_from_json(latest->record, latest->checkpoint.prefix, &theirs, t->err) < 0 ||
        check_same_run(t, &theirs) < 0 || follow_rename(t, &latest->checkpoint) < 0) {
        run_record_release(&theirs);
        return -1;
    }
    run_record_release(&t->record);
    t->record = theirs;
    t->resumed = true;
    return adopt_finished(t);
}

static int list_keys(struct trainer *t) {
    for (size_t i = 0; i < t->model.variable_count; i++)
        if (names_add(&t->keys, t->model.variables[i].key, t->err) < 0)
            return -1;
    if (t->keys.count != t->model.variable_count)
        return error_set(t->err, "build it again", "'%s' is corrupt: two variables have one name", t->request->meta);
    return 0;
}

/* The other ranks later take over rank 0's choice. */
static int choose_tuning(struct trainer *t, struct source *source) {
    const struct restore_options *restore = &t->request->restore;
    if (restore->checkpoint && ranks_own() == 0 &&
        carry_decide(restore, source, &t->model, &t->dataset, &t->carry, t->err) < 0)
        return -1;
    t->record.fresh_encoder = t->carry.fresh_encoder;
    bool is_fine_tuning = restore->checkpoint && !t->carry.fresh_encoder;
    if (tuning_choose(&t->request->tuning, &t->model, is_fine_tuning, &t->record.tuning, t->err) < 0)
        return -1;
    t->carry.is_anchored = t->record.tuning.anchor > 0;
    return carry_check_frozen(&t->carry, source, &t->model, &t->record.tuning.frozen, t->err);
}

static int read_inputs(struct trainer *t, struct source *source, struct resume_point *latest) {
    const struct train_request *request = t->request;
    bool is_root = ranks_own() == 0;
    if (model_read(&t->model, request->meta, t->err) < 0 ||
        (is_root && request->restore.checkpoint && open_source(t, source) < 0) ||
        (is_root && read_dataset(t, &t->record.data) < 0) || choose_tuning(t, source) < 0 ||
        (is_root && store_open(&t->store, request->directory, TRAINER_STORE, &request->saving, t->err) < 0) ||
        description_digest(&t->model.description, &t->record.model, t->err) < 0)
        return -1;
    if (csr_densify(&t->dataset.features, t->err) < 0)
        return -1;
    t->monitor = monitor_for(&t->model.description.config);
    if (is_root && find_run(t, latest) < 0)
        return -1;
    trainer_set_goal(t);
    return list_keys(t);
}

static int set_variables(struct trainer *t, struct source *source, struct resume_point *latest) {
    if (ranks_own() > 0)
        return initialise(t); /* this allocates the tensors that rank 0's values are broadcast into */
    return t->resumed ? resume(t, latest) : start_new_run(t, source);
}

int trainer_start(struct trainer *t) {
    struct source source = {0};
    struct resume_point latest = {0};
    struct device_options device = t->request->device;
    int rc = -1;
    t->record = (struct run_record){.seed = MAX(t->request->seed, 0),
                                    .score = NAN,
                                    .best_step = NO_STEP,
                                    .best_score = NAN,
                                    .last_gain.step = NO_STEP};
    bool ready = read_inputs(t, &source, &latest) == 0;
    if (t->request->only_check) {
        rc = ready ? 0 : -1;
        if (ready && ranks_own() == 0 && path_is_directory(t->request->directory))
            rc = store_refuse_foreign(&t->store, t->err);
        goto done;
    }
    if (t->resumed && !device.threads && t->record.ranks == ranks_count())
        device.threads = t->record.threads;
    if (mpi_agree_on_job(t, ready, &device.threads) < 0 || open_sessions(t, &device) < 0 || feed_sessions(t) < 0 ||
        set_variables(t, &source, &latest) < 0)
        goto done;
    mpi_broadcast_variables(t);
    rc = tuning_apply(&t->tuning, &t->model, trainer_step_session(t), t->err);
done:
    source_close(&source);
    resume_point_release(&latest);
    return rc;
}
