#include "model/run_record.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cpu.h"
#include "tfio/json_collection.h"
#include "tfio/wire.h"

/* A record without the key "format_version" has this one. */
enum { FORMAT_VERSION = 1 };
#define LAYOUT "{s:I, s:I, s:s, s:s, s:s, s:s, s:b, s:I, s:o, s:I, s:o, s:o}"
#define BATCHING_LAYOUT "{s:I, s:I, s:I, s:I, s:b}"
enum { MOST_PARTS = 1 << 28 };

/* The frozen weights are stored as a mask with a bit for each, or as a list of numbers if one is beyond the mask. */
enum { MASK_BITS = 32 };

static int compare_numbers(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

bool weight_list_has(const struct weight_list *list, size_t number) {
    int64_t wanted = (int64_t)number;
    return list->count && bsearch(&wanted, list->numbers, list->count, sizeof wanted, compare_numbers);
}

bool weight_lists_equal(const struct weight_list *a, const struct weight_list *b) {
    return a->count == b->count && (!a->count || memcmp(a->numbers, b->numbers, a->count * sizeof *a->numbers) == 0);
}

static json_t *frozen_to_json(const struct weight_list *frozen) {
    if (frozen->count && frozen->numbers[frozen->count - 1] >= MASK_BITS)
        return json_from_integers(frozen->numbers, frozen->count);
    json_int_t mask = 0;
    for (size_t i = 0; i < frozen->count; i++)
        mask |= (json_int_t)1 << frozen->numbers[i];
    return json_integer(mask);
}

static int report_damage(const char *origin, struct error *err) {
    return error_set(err, DAMAGE_HINT, "'%s' is corrupt: its record of the run is incomplete", origin);
}

static int read_frozen(const json_t *stored, const char *origin, struct weight_list *frozen, struct error *err) {
    uint32_t mask = (uint32_t)json_integer_value(stored);
    size_t listed = json_array_size(stored);
    if (!mask && !listed)
        return 0;
    if (!(frozen->numbers = alloc_array(MAX(listed, MASK_BITS), sizeof *frozen->numbers, err)))
        return -1;
    for (int bit = 0; bit < MASK_BITS; bit++)
        if (mask >> bit & 1)
            frozen->numbers[frozen->count++] = bit;
    int64_t previous = -1;
    for (size_t i = 0; i < listed; i++) {
        const json_t *number = json_array_get(stored, i);
        if (!json_is_integer(number) || json_integer_value(number) <= previous)
            return report_damage(origin, err);
        previous = json_integer_value(number);
        frozen->numbers[frozen->count++] = previous;
    }
    return 0;
}

bool run_record_present(const struct meta_graph *meta) {
    return meta_graph_blobs(meta, RUN_COLLECTION) != NULL;
}

static double score_from_json(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static json_t *score_to_json(double score) {
    return isnan(score) ? json_null() : json_real(score);
}

static bool read_batching(json_t *stored, struct batching *batching) {
    json_int_t parts, per_batch, per_step, pace;
    int by_rows;
    if (!stored)
        return true;
    if (json_unpack(stored, BATCHING_LAYOUT, "parts", &parts, "parts_per_batch", &per_batch, "batches_per_step",
                    &per_step, "pace", &pace, "by_rows", &by_rows) < 0)
        return false;
    *batching = (struct batching){parts, per_batch, per_step, pace, by_rows};
    return MIN(MIN(per_batch, per_step), pace) >= 1 && MAX(MAX(per_batch, per_step), pace) <= parts &&
           parts <= MOST_PARTS && parts % (per_batch * per_step) == 0;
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
                                  .score = score_from_json(val_auc),
                                  .best_step = best_step,
                                  .best_score = score_from_json(best_val_auc)};
    record->ranks = MAX(json_integer_value(json_object_get(document, "ranks")), 1);
    record->fresh_encoder = json_is_true(json_object_get(document, "fresh_encoder"));
    record->pair_trained = json_is_true(json_object_get(document, "pair_trained"));
    const json_t *gain = json_object_get(document, "last_gain");
    record->last_gain.step = gain ? json_integer_value(json_object_get(gain, "step")) : NO_STEP;
    record->last_gain.score = score_from_json(json_object_get(gain, "val_auc"));
    const json_t *tuning = json_object_get(document, "tuning");
    record->tuning.learning_rate = json_number_value(json_object_get(tuning, "learning_rate"));
    record->tuning.anchor = json_number_value(json_object_get(tuning, "anchor"));
    snprintf(record->kernels, sizeof record->kernels, "%s", kernels);
    snprintf(record->model.hex, sizeof record->model.hex, "%s", model);
    snprintf(record->data.hex, sizeof record->data.hex, "%s", data);
    snprintf(record->source.hex, sizeof record->source.hex, "%s", source);
    for (size_t i = 0; i < MIN(json_array_size(finished), KEPT_CHECKPOINTS); i++)
        record->finished[record->finished_count++] = json_integer_value(json_array_get(finished, i));
    return threads >= 1 && threads <= CPU_MOST_THREADS && step >= 0 && best_step >= NO_STEP && best_step <= step &&
           read_batching(json_object_get(document, "batches"), &record->batching);
}

int run_record_from_json(json_t *document, const char *origin, struct run_record *record, struct error *err) {
    *record = (struct run_record){0};
    if (format_refuse_newer(document, FORMAT_VERSION, origin, err) < 0)
        return -1;
    if (!read_fields(document, record))
        return report_damage(origin, err);
    const json_t *frozen = json_object_get(json_object_get(document, "tuning"), "frozen");
    return read_frozen(frozen, origin, &record->tuning.frozen, err);
}

int run_record_read(const struct meta_graph *meta, struct run_record *record, struct error *err) {
    *record = (struct run_record){0};
    json_t *document = collection_get_json(meta, RUN_COLLECTION, err);
    int rc = document ? run_record_from_json(document, meta->origin, record, err) : -1;
    json_decref(document);
    return rc;
}

json_t *run_record_to_json(const struct run_record *record) {
    json_t *document = json_pack(LAYOUT, "seed", (json_int_t)record->seed, "threads", (json_int_t)record->threads,
                                 "kernels", record->kernels, "model", record->model.hex, "data", record->data.hex,
                                 "source", record->source.hex, "other_splits", record->other_splits, "step",
                                 (json_int_t)record->step, "val_auc", score_to_json(record->score), "best_step",
                                 (json_int_t)record->best_step, "best_val_auc", score_to_json(record->best_score),
                                 "finished", json_from_integers(record->finished, record->finished_count));
    const struct tuning *tuning = &record->tuning;
    if (tuning->learning_rate > 0 || tuning->anchor > 0 || tuning->frozen.count)
        document = json_put(document, "tuning",
                            json_pack("{s:f, s:f, s:o}", "learning_rate", tuning->learning_rate, "anchor",
                                      tuning->anchor, "frozen", frozen_to_json(&tuning->frozen)));
    const struct batching *batching = &record->batching;
    if (batching->parts)
        document = json_put(document, "batches",
                            json_pack(BATCHING_LAYOUT, "parts", (json_int_t)batching->parts, "parts_per_batch",
                                      (json_int_t)batching->parts_per_batch, "batches_per_step",
                                      (json_int_t)batching->batches_per_step, "pace", (json_int_t)batching->pace,
                                      "by_rows", batching->by_rows));
    if (record->last_gain.step != NO_STEP && record->best_step != NO_STEP)
        document = json_put(document, "last_gain",
                            json_pack("{s:I, s:o}", "step", (json_int_t)record->last_gain.step, "val_auc",
                                      score_to_json(record->last_gain.score)));
    if (record->fresh_encoder)
        document = json_put(document, "fresh_encoder", json_true());
    if (record->pair_trained)
        document = json_put(document, "pair_trained", json_true());
    if (record->ranks > 1)
        document = json_put(document, "ranks", json_integer(record->ranks));
    return document;
}

int run_record_write(struct meta_graph *meta, const struct run_record *record, struct error *err) {
    return collection_set_json(meta, RUN_COLLECTION, run_record_to_json(record), err);
}

void run_record_release(struct run_record *record) {
    free(record->tuning.frozen.numbers);
    *record = (struct run_record){0};
}

bool run_record_beats_best(const struct run_record *record) {
    return record->score > record->best_score;
}

bool run_record_finished_at(const struct run_record *record, int64_t step) {
    for (size_t i = 0; i < record->finished_count; i++)
        if (record->finished[i] == step)
            return true;
    return false;
}
