#include "model/run_record.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "kernels/cpu.h"
#include "model/description.h"
#include "tfio/wire.h"

#define RUN_COLLECTION "gae/run"
#define LAYOUT "{s:I, s:I, s:s, s:s, s:s, s:s, s:b, s:I, s:o, s:I, s:o, s:o}"

bool run_record_present(const struct meta_graph *meta) {
    return meta_graph_blobs(meta, RUN_COLLECTION) != NULL;
}

static double score_from_json(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static json_t *score_to_json(double score) {
    return isnan(score) ? json_null() : json_real(score);
}

static bool read_fields(json_t *document, struct run_record *record) {
    json_int_t seed, threads, step, best_step;
    const char *kernels, *model, *data, *source;
    json_t *val_auc, *best_val_auc, *finished;
    int other_splits;
    if (json_unpack(document, LAYOUT, "seed", &seed, "threads", &threads, "kernels", &kernels, "model", &model, "data",
                    &data, "source", &source, "other_splits", &other_splits, "step", &step, "val_auc", &val_auc,
                    "best_step", &best_step, "best_val_auc", &best_val_auc, "finished", &finished) < 0)
        return false;
    *record = (struct run_record){.seed = seed,
                                  .threads = threads,
                                  .other_splits = other_splits,
                                  .step = step,
                                  .val_auc = score_from_json(val_auc),
                                  .best_step = best_step,
                                  .best_val_auc = score_from_json(best_val_auc)};
    snprintf(record->kernels, sizeof record->kernels, "%s", kernels);
    snprintf(record->model.hex, sizeof record->model.hex, "%s", model);
    snprintf(record->data.hex, sizeof record->data.hex, "%s", data);
    snprintf(record->source.hex, sizeof record->source.hex, "%s", source);
    for (size_t i = 0; i < MIN(json_array_size(finished), KEPT_CHECKPOINTS); i++)
        record->finished[record->finished_count++] = json_integer_value(json_array_get(finished, i));
    return threads >= 1 && threads <= CPU_MOST_THREADS && step >= 0 && best_step >= NO_STEP && best_step <= step;
}

int run_record_read(const struct meta_graph *meta, struct run_record *record, struct error *err) {
    json_t *document = collection_get_json(meta, RUN_COLLECTION, err);
    int rc = document ? 0 : -1;
    if (document && !read_fields(document, record))
        rc = error_set(err, DAMAGE_HINT, "'%s' is corrupt: its record of the run is incomplete", meta->origin);
    json_decref(document);
    return rc;
}

int run_record_write(struct meta_graph *meta, const struct run_record *record, struct error *err) {
    json_t *document = json_pack(LAYOUT, "seed", (json_int_t)record->seed, "threads", (json_int_t)record->threads,
                                 "kernels", record->kernels, "model", record->model.hex, "data", record->data.hex,
                                 "source", record->source.hex, "other_splits", record->other_splits, "step",
                                 (json_int_t)record->step, "val_auc", score_to_json(record->val_auc), "best_step",
                                 (json_int_t)record->best_step, "best_val_auc", score_to_json(record->best_val_auc),
                                 "finished", json_from_integers(record->finished, record->finished_count));
    return collection_set_json(meta, RUN_COLLECTION, document, err);
}

bool run_record_finished_at(const struct run_record *record, int64_t step) {
    for (size_t i = 0; i < record->finished_count; i++)
        if (record->finished[i] == step)
            return true;
    return false;
}
