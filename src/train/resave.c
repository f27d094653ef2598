#include "train/resave.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "model/anchor_file.h"
#include "model/checkpoint_model.h"
#include "tfio/checkpoint_writer.h"
#include "tfio/state_file.h"
#include "train/monitor.h"
#include "train/train.h"

#define FINAL_NAME "model.ckpt"

static int open_run_checkpoint(const char *prefix, struct source *chosen, struct error *err) {
    if (source_open(chosen, prefix, err) < 0)
        return -1;
    return chosen->has_record ? 0 : error_set(err, "train again", "the checkpoint '%s' has lost its graph", prefix);
}

static int open_best_or_latest(const char *checkpoints, const char *latest_prefix, const struct run_record *latest,
                               struct source *chosen, struct error *err) {
    if (!run_record_finished_at(latest, latest->step))
        notice_warning("the run in '%s' was stopped at step %" PRId64 ", short of its goal", checkpoints, latest->step);
    if (latest->best_step == NO_STEP || latest->best_step == latest->step || run_record_beats_best(latest))
        return open_run_checkpoint(latest_prefix, chosen, err);
    char *best = store_whole_prefix(checkpoints, latest->best_step, err);
    int rc = best ? open_run_checkpoint(best, chosen, err) : -1;
    free(best);
    return rc;
}

static int open_chosen(const char *checkpoints, struct source *chosen, struct error *err) {
    struct resume_point point;
    struct run_record latest = {0};
    int rc = -1;
    int found = store_find(checkpoints, TRAINER_STORE, &point, err);
    if (found == 0)
        error_set(err, "train first", "'%s' holds no checkpoint", checkpoints);
    if (found > 0 && run_record_from_json(point.record, point.checkpoint.prefix, &latest, err) == 0)
        rc = open_best_or_latest(checkpoints, point.checkpoint.prefix, &latest, chosen, err);
    run_record_release(&latest);
    resume_point_release(&point);
    return rc;
}

/* The copy's .meta gets the anchors, unless they are large, so that it continues in TensorFlow as the run would. */
static int copy_anchors(struct source *chosen, const char *checkpoints, const char *directory, struct error *err) {
    struct tuning_feeds feeds = {.tuning = chosen->record.tuning};
    struct model model = {0};
    struct anchor_store from = {checkpoints, &model, &chosen->record}, to = {directory, &model, &chosen->record};
    if (feeds.tuning.anchor == 0)
        return 0;
    int rc = -1;
    if (model_of_checkpoint(chosen, NULL, &model, err) == 0 &&
        anchors_recall(&feeds, from, &chosen->checkpoint, err) >= 0)
        rc = anchors_store(&feeds, to, &chosen->meta, MOST_ANCHORS_IN_COPY, chosen->record.step > 0, err);
    tuning_release(&feeds);
    model_release(&model);
    return rc;
}

static int write_copy(struct source *chosen, const char *directory, struct error *err) {
    struct checkpoint *checkpoint = &chosen->checkpoint;
    struct checkpoint_writer writer = {0};
    struct buffer meta = {0};
    /* The copy's record mentions no other step, so its bytes do not depend on where the run paused. */
    struct run_record record = chosen->record;
    record.best_step = NO_STEP;
    record.best_score = NAN;
    record.finished[0] = record.step;
    record.finished_count = 1;
    char *prefix = path_join(directory, FINAL_NAME, err);
    int rc = -1;
    if (!prefix || run_record_write(&chosen->meta, &record, err) < 0 ||
        message_pack(chosen->meta.message, &meta, err) < 0 || writer_open(&writer, prefix, err) < 0)
        goto done;
    for (size_t i = 0; i < checkpoint->names.count; i++)
        if (writer_copy(&writer, checkpoint->names.items[i], checkpoint, &checkpoint->tensors[i], err) < 0)
            goto done;
    if (writer_commit(&writer, &meta, err) == 0)
        rc = state_file_write(directory, (const char *[]){FINAL_NAME}, 1, err);
done:
    writer_release(&writer);
    buffer_release(&meta);
    free(prefix);
    return rc;
}

static bool digest_files(const char *directory, const struct names *files, struct digest_text *text) {
    struct error unreadable;
    struct digest digest = digest_start();
    bool whole = true;
    for (size_t i = 0; whole && i < files->count; i++) {
        char *path = path_join(directory, files->items[i], &unreadable);
        whole = path && digest_add_file(&digest, path, &unreadable) == 0;
        free(path);
    }
    *text = digest_finish(&digest);
    return whole;
}

static bool is_published(const struct staged_directory *staged) {
    struct error unreadable;
    struct names files = {0};
    struct digest_text fresh, present;
    bool same = path_list(staged->temp_path, &files, &unreadable) == 0 &&
                digest_files(staged->path, &files, &present) && digest_files(staged->temp_path, &files, &fresh) &&
                text_equal(fresh.hex, present.hex);
    names_release(&files);
    return same;
}

/* A checkpoint that cannot be read may be an earlier copy that was damaged, and is replaced. */
static int refuse_foreign_checkpoint(const char *target, struct error *err) {
    struct error unreadable;
    struct meta_graph meta = {0};
    char *path = path_join(target, FINAL_NAME ".meta", err);
    int rc = path ? 0 : -1;
    if (path && path_exists(path) && meta_graph_read(&meta, path, &unreadable) == 0 && meta.message->saver &&
        meta_graph_blobs(&meta, "variables") && !description_present(&meta))
        rc = error_set(err, "choose another directory, or move that checkpoint away",
                       "'%s' holds a checkpoint that another program wrote, which would be replaced", target);
    meta_graph_release(&meta);
    free(path);
    return rc;
}

int resave_run(const char *checkpoints, const char *target, struct resave_outcome *outcome, struct error *err) {
    struct source chosen = {0};
    struct staged_directory staged = {0};
    int rc = -1;
    if (path_same_file(checkpoints, target))
        return error_set(err, "choose another directory", "'%s' holds the run itself", target);
    if (open_chosen(checkpoints, &chosen, err) < 0 || refuse_foreign_checkpoint(target, err) < 0 ||
        staged_directory_open(&staged, target, err) < 0 ||
        copy_anchors(&chosen, checkpoints, staged.temp_path, err) < 0 || write_copy(&chosen, staged.temp_path, err) < 0)
        goto done;
    const struct config *config = &chosen.description.config;
    *outcome = (struct resave_outcome){.step = chosen.record.step, .unchanged = is_published(&staged)};
    if (config->keep == KEEP_BEST && !isnan(chosen.record.score))
        outcome->best_by = monitor_for(config)->title;
    rc = outcome->unchanged ? 0 : staged_directory_commit(&staged, err);
done:
    staged_directory_release(&staged);
    source_close(&chosen);
    return rc;
}
