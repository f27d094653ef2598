#include "train/batches/steps.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/random.h"
#include "dataset/partition.h"
#include "sys/ranks.h"
#include "train/trainer.h"

static int store_parts(struct trainer *t) {
    int32_t parts = (int32_t)t->record.batching.parts;
    char *path = path_join(t->request->directory, "batches", t->err);
    int32_t *part_of = path ? partition_nodes(&t->feeds.adjacency.target, parts, t->err) : NULL;
    int rc = part_of ? staged_open(&t->batches.stored, path, t->err) : -1;
    if (rc == 0)
        rc = parts_file_write(&t->batches.stored, &t->dataset, t->feeds.features, part_of, parts, t->err);
    if (rc == 0 && ranks_count() > 1) /* so that other hosts see it */
        rc = staged_sync(&t->batches.stored, t->err);
    free(part_of);
    free(path);
    return rc;
}

static int open_parts(struct trainer *t) {
    char name[NAME_MAX + 1] = "";
    if (ranks_own() == 0 && store_parts(t) < 0)
        return -1;
    if (ranks_own() == 0)
        snprintf(name, sizeof name, "%s", path_base(t->batches.stored.temp_path));
    ranks_broadcast(name, sizeof name);
    char *path = path_join(t->request->directory, name, t->err);
    int rc = path ? parts_file_open(&t->batches.parts, path, t->err) : -1;
    if (rc < 0 && ranks_own() > 0)
        error_hint(t->err, "ranks that train on batches must all see the folder '%s'", t->request->directory);
    free(path);
    return rc;
}

static bool is_by_rows(const struct batch_steps *b, const struct model_variable *variable) {
    return b->by_rows && variable->has_feature_rows;
}

/* Swap the variables that are taken whole between the two sessions. */
static void swap_variables(struct trainer *t) {
    for (const struct model_variable *v = t->model.variables; v < t->model.variables + t->model.variable_count; v++) {
        struct tensor ours = t->batches.session.variables[v->node];
        if (is_by_rows(&t->batches, v))
            continue;
        t->batches.session.variables[v->node] = t->session.variables[v->node];
        t->session.variables[v->node] = ours;
    }
}

static int gather_variables(struct trainer *t, const struct row_set *rows, bool with_slots) {
    struct session *session = &t->batches.session;
    for (const struct model_variable *v = t->model.variables; v < t->model.variables + t->model.variable_count; v++)
        if (is_by_rows(&t->batches, v) && (with_slots || v->kind == VARIABLE_WEIGHT) &&
            rows_gather(&session->cpu, &t->session.variables[v->node], rows, &session->variables[v->node], t->err) < 0)
            return -1;
    return 0;
}

/* Give the batch's features a column for each row that they touch, and the session those rows. */
static int take_own_rows(struct trainer *t) {
    struct batch_steps *b = &t->batches;
    struct csr *features = &b->batch.features;
    row_set_clear(&b->rows);
    if (row_set_add(&b->rows, features->column, csr_entries(features), t->err) < 0 ||
        (!b->rows.count && row_set_add(&b->rows, &(int32_t){0}, 1, t->err) < 0))
        return -1;
    features->columns = (int32_t)b->rows.count;
    return gather_variables(t, &b->rows, false);
}

/* `number` counts the batches of the whole run. */
static int read_batch(struct trainer *t, int64_t number) {
    struct batch_steps *b = &t->batches;
    const struct batching *batching = &t->record.batching;
    int64_t per_pass = batching_batches_per_pass(batching);
    struct random random = random_start(hash_combine((uint64_t)t->record.seed, (uint64_t)(number / per_pass)), "parts");
    for (int32_t part = 0; part < batching->parts; part++)
        b->order[part] = part;
    random_shuffle(&random, b->order, (size_t)batching->parts);
    return parts_file_read(&b->parts, b->order + number % per_pass * batching->parts_per_batch,
                           (size_t)batching->parts_per_batch, &b->batch, t->err);
}

static int feed_batch(struct trainer *t, int64_t number) {
    struct batch_steps *b = &t->batches;
    uint64_t key = hash_combine((uint64_t)t->record.seed, (uint64_t)number);
    if (b->by_rows && take_own_rows(t) < 0)
        return -1;
    if (feeds_bind_matrix(&b->feeds, &b->batch.features, &b->session, t->err) < 0 ||
        feeds_bind_edges(&b->feeds, &b->batch.graph, TRAINING_EDGES, t->model.description.config.adjacency, &b->session,
                         t->err) < 0 ||
        batch_degrees_feed(&b->degrees, &t->model, &b->batch, &b->feeds, key, &b->session, t->err) < 0)
        return model_blame(&t->model, t->err);
    return 0;
}

/* Returns 1, 0 for a batch without edges, which has nothing to teach, or -1. */
static int find_gradients(struct trainer *t, int64_t number) {
    if (read_batch(t, number) < 0)
        return -1;
    if (!t->batches.batch.graph.edges[EDGES_TRAIN].count)
        return 0;
    if (feed_batch(t, number) < 0)
        return -1;
    return plan_run(t->batches.gradient_plan, t->err) < 0 ? model_blame(&t->model, t->err) : 1;
}

static int feed_anchors(struct trainer *t) {
    struct batch_steps *b = &t->batches;
    for (size_t w = 0; w < b->anchor_count; w++) {
        const struct anchor *whole = &t->tuning.anchors[w];
        struct anchor *own = &b->anchors[w];
        if (!whole->values.data || !is_by_rows(b, t->model.weights[w]))
            continue;
        if (rows_gather(&b->session.cpu, &whole->values, &b->gradients.touched, &own->values, t->err) < 0 ||
            rows_gather(&b->session.cpu, &whole->strengths, &b->gradients.touched, &own->strengths, t->err) < 0 ||
            tuning_feed_anchor(&t->model, w, own, &b->session, t->err) < 0)
            return -1;
    }
    return 0;
}

static int feed_step(void *context, int64_t step, struct session *session, struct error *err) {
    struct trainer *t = context;
    struct batch_steps *b = &t->batches;
    int64_t per_step = t->record.batching.batches_per_step;
    swap_variables(t);
    step_gradients_clear(&b->gradients);
    for (int64_t first = 0; first < per_step; first += ranks_count()) {
        int found = first + ranks_own() < per_step ? find_gradients(t, step * per_step + first + ranks_own()) : 0;
        if (found < 0 ||
            step_gradients_add(&b->gradients, &session->cpu, found ? b->gradient_plan : NULL, &b->rows, err) < 0)
            return -1;
    }
    if (step_gradients_feed(&b->gradients, session, err) < 0 || gather_variables(t, &b->gradients.touched, true) < 0)
        return -1;
    return feed_anchors(t);
}

static int finish_step(void *context, struct session *session, struct error *err) {
    struct trainer *t = context;
    if (session_collect(session, err) < 0)
        return -1;
    for (const struct model_variable *v = t->model.variables; v < t->model.variables + t->model.variable_count; v++)
        if (is_by_rows(&t->batches, v))
            rows_scatter(&session->cpu, &session->variables[v->node], &t->batches.gradients.touched,
                         &t->session.variables[v->node]);
    swap_variables(t);
    return 0;
}

struct batch_source batch_steps_source(struct trainer *trainer) {
    return (struct batch_source){feed_step, trainer, finish_step};
}

/* A plan takes a tensor for fed only if it was fed before, so each of the two needs its inputs once. */
static int plan_gradients(struct trainer *t) {
    struct batch_steps *b = &t->batches;
    struct plan_request request = {.fetches = b->gradients.ports, .fetch_count = b->gradients.count};
    swap_variables(t);
    int rc = 0;
    for (int64_t number = 0; rc == 0 && !b->batch.graph.ids.count; number++) /* a part may be empty */
        rc = read_batch(t, number);
    if (rc == 0)
        rc = feed_batch(t, 0);
    swap_variables(t);
    if (rc < 0)
        return -1;
    if (!(b->gradient_plan = plan_create(&b->session, request, t->err)))
        return model_blame(&t->model, t->err);
    return step_gradients_feed(&b->gradients, &b->session, t->err);
}

int batch_steps_start(struct trainer *t) {
    struct batch_steps *b = &t->batches;
    const struct batching *batching = &t->record.batching;
    b->by_rows = batching->by_rows;
    if (open_parts(t) < 0 || !(b->order = alloc_array((size_t)batching->parts, sizeof *b->order, t->err)) ||
        !(b->anchors = alloc_array(t->tuning.anchor_count, sizeof *b->anchors, t->err)) ||
        (b->by_rows && row_set_open(&b->rows, feature_space_rows(&t->model.description.features), t->err) < 0) ||
        step_gradients_open(&b->gradients, &t->model, b->by_rows, batching->batches_per_step,
                            batching_batches_per_pass(batching), t->err) < 0)
        return -1;
    b->anchor_count = t->tuning.anchor_count;
    return plan_gradients(t);
}

void batch_steps_release(struct batch_steps *steps) {
    plan_free(steps->gradient_plan);
    batch_degrees_release(&steps->degrees);
    session_release(&steps->session);
    anchors_free(steps->anchors, steps->anchor_count);
    step_gradients_release(&steps->gradients);
    row_set_release(&steps->rows);
    feeds_release(&steps->feeds);
    batch_release(&steps->batch);
    free(steps->order);
    parts_file_close(&steps->parts);
    staged_release(&steps->stored);
    *steps = (struct batch_steps){0};
}
