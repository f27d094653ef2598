#include "run_folder/scoring.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"
#include "run_folder/claims.h"
#include "run_folder/kind.h"
#include "run_folder/outputs.h"
#include "run_folder/replacement.h"
#include "tfio/locate.h"

/* `path` is a file, or any form of CKPT. One that is missing still changes the digest. */
static int digest_add_named(const struct run_folder *folder, struct digest *digest, const char *path) {
    struct error not_a_checkpoint;
    digest_add_line(digest, "");
    if (path_has_file(path, "") && folder_digest_add_file(folder, digest, path) < 0)
        return -1;
    char *prefix = locate_checkpoint(path, &not_a_checkpoint);
    int rc = prefix ? folder_digest_add_checkpoint(folder, digest, prefix) : 0;
    free(prefix);
    return rc;
}

/* Of those paths, and then of `last` unless it is NULL. */
static int digest_named(const struct run_folder *folder, const struct option_values *paths, const char *last,
                        struct digest_text *text) {
    struct digest digest = digest_start();
    for (size_t i = 0; i < paths->count; i++)
        if (digest_add_named(folder, &digest, paths->items[i].value) < 0)
            return -1;
    if (last && digest_add_named(folder, &digest, last) < 0)
        return -1;
    *text = digest_finish(&digest);
    return 0;
}

/* The checkpoint of a run of embed, or else NULL. The settings have a digest of its weights alone, but its .meta says
 * what is computed from them. */
static const char *embedded_checkpoint(const struct run_folder *folder) {
    return folder_is_kind(folder, "embed") ? folder->settings.values[SET_CKPT] : NULL;
}

/* `names` ends with NULL. */
static int digest_add_own(const struct run_folder *folder, struct digest *digest, const char *const *names) {
    for (; *names; names++)
        if (folder_digest_add_file(folder, digest, folder_path(folder, "%s", *names).text) < 0)
            return -1;
    return 0;
}

/* Of everything that the evaluation reads and writes. `read` is of the report's files and `checkpoint`. */
static int digest_evaluation(const struct run_folder *folder, const struct stage_report *report, const char *checkpoint,
                             const char *read, struct digest_text *text) {
    static const char *const FILES[] = {
        "dataset.h5",   "final/model.ckpt.index", "final/model.ckpt.meta", "final/model.ckpt.data-00000-of-00001",
        "metrics.json", "embeddings.h5",          "report.html",           NULL};
    const char *const *values = folder->settings.values;
    struct digest digest = digest_start();
    struct digest_text written;
    digest_add_line(&digest, values[SET_EVAL_FLAGS]);
    digest_add_line(&digest, values[SET_START]);
    if (!kind_trains(values[SET_KIND]))
        digest_add_line(&digest, values[SET_STEPS]);
    if (kind_predicts(values[SET_KIND]) &&
        digest_add_own(folder, &digest, (const char *[]){"predictions.csv", NULL}) < 0)
        return -1;
    if (digest_add_own(folder, &digest, FILES) < 0 || digest_named(folder, &report->outputs, NULL, &written) < 0)
        return -1;
    if (report->files.count || report->outputs.count || checkpoint) {
        digest_add_line(&digest, read);
        digest_add_line(&digest, written.hex);
    }
    *text = digest_finish(&digest);
    return 0;
}

/* Returns 1, 0 or -1. */
static int matches_record(const struct run_folder *folder, const struct stage_report *report, const char *checkpoint,
                          struct digest_text *read) {
    struct digest_text now, then = {0};
    if (digest_named(folder, &report->files, checkpoint, read) < 0 ||
        digest_evaluation(folder, report, checkpoint, read->hex, &now) < 0)
        return -1;
    if (folder_has(folder, EVALUATED_FILE) &&
        file_read_head(folder_path(folder, EVALUATED_FILE).text, then.hex, sizeof then.hex - 1, folder->err) < 0)
        return -1;
    return text_equal(now.hex, then.hex);
}

int scoring_begin(const struct run_folder *folder, const struct stage_report *report, struct digest_text *read) {
    const char *checkpoint = embedded_checkpoint(folder);
    struct digest_text unused;
    int is_current = matches_record(folder, report, checkpoint, read);
    if (is_current == 0 && checkpoint) /* the records of version 0.1 leave it out, and their results stay */
        is_current = matches_record(folder, report, NULL, &unused);
    if (is_current < 0)
        return -1;
    if (!is_current) {
        if (claims_make_all(folder, kind_evaluation_stages(folder->settings.values[SET_KIND]), 0) < 0 ||
            outputs_claim(folder, &report->outputs) < 0)
            return -1;
        return STAGE_HAS_WORK;
    }
    /* A kill may have come before the old results were deleted. */
    if (replacement_complete(folder) < 0)
        return -1;
    return STAGE_UP_TO_DATE;
}

static int write_record(const struct run_folder *folder, const char *digest, const char *printed) {
    struct buffer text = {0};
    buffer_printf(&text, "%s\n%s", digest, printed);
    int rc = staged_update(folder_path(folder, EVALUATED_FILE).text, &text, folder->err);
    buffer_release(&text);
    return rc;
}

int scoring_end(const struct run_folder *folder, const struct stage_report *report, const char *printed) {
    struct digest_text digest;
    if (claims_settle(folder) < 0 || outputs_settle(folder, &report->outputs) < 0 ||
        digest_evaluation(folder, report, embedded_checkpoint(folder), report->digest, &digest) < 0 ||
        write_record(folder, digest.hex, printed) < 0)
        return -1;
    return replacement_complete(folder);
}

static int digest_baselines(const struct run_folder *folder, struct digest_text *text) {
    static const char *const FILES[] = {"dataset.h5",
                                        "restored/model.ckpt-0.index",
                                        "restored/metrics.json",
                                        "scratch/final/model.ckpt.index",
                                        "scratch/metrics.json",
                                        NULL};
    struct digest digest = digest_start();
    digest_add_line(&digest, folder->settings.values[SET_EVAL_FLAGS]);
    if (digest_add_own(folder, &digest, FILES) < 0)
        return -1;
    *text = digest_finish(&digest);
    return 0;
}

/* EVAL_FLAGS may name other files, which the digest does not cover. */
int baselines_begin(const struct run_folder *folder, const struct stage_report *report) {
    struct digest_text now;
    if (digest_baselines(folder, &now) < 0)
        return -1;
    if (!settings_have(&folder->settings, SET_EVAL_FLAGS) &&
        text_equal(now.hex, folder->settings.values[SET_BASELINES]))
        return STAGE_UP_TO_DATE;
    if (claims_make(folder, STAGE_BASELINES, 0) < 0 || outputs_claim(folder, &report->outputs) < 0)
        return -1;
    return STAGE_HAS_WORK;
}

int baselines_end(struct run_folder *folder, const struct stage_report *report) {
    struct digest_text digest;
    if (outputs_settle(folder, &report->outputs) < 0 || digest_baselines(folder, &digest) < 0 ||
        folder_set(folder, SET_BASELINES, digest.hex) < 0)
        return -1;
    return folder_write_settings(folder);
}
