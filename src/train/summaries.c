#include "train/summaries.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/picture.h"
#include "report/projector.h"

enum { FIRST_HISTOGRAM_PERIOD = 20, FIRST_PICTURE_STEP = 250, PICTURE_SIDE = 400 };

/* Every 20 steps at first, then every 50 from step 100, every 500 from step 1,000, and so on. */
static bool is_histogram_step(int64_t step) {
    int64_t magnitude = 1;
    while (magnitude <= step / 10)
        magnitude *= 10;
    return step % MAX(magnitude / 2, FIRST_HISTOGRAM_PERIOD) == 0;
}

/* Steps 250, 500, 1,000, 2,000, ... */
static bool is_picture_step(int64_t step) {
    int64_t multiple = step / FIRST_PICTURE_STEP;
    return multiple && step % FIRST_PICTURE_STEP == 0 && !(multiple & (multiple - 1));
}

static bool is_due(const struct trainer *t, bool (*by_default)(int64_t)) {
    int64_t step = t->record.step, period = t->request->summary_every_steps, pace = trainer_paced(t, 1);
    return step == t->goal || (period ? step % period == 0 : step % pace == 0 && by_default(step / pace));
}

static int add_histograms(struct trainer *t) {
    for (size_t i = 0; i < t->model.variable_count; i++) {
        const struct model_variable *variable = &t->model.variables[i];
        const struct tensor *values = &t->session.variables[variable->node];
        if (variable->kind != VARIABLE_WEIGHT || !text_is_utf8(variable->key, strlen(variable->key)))
            continue;
        if (session_read_variable(&t->session, variable->node, t->err) < 0)
            return -1;
        if (tensor_is_finite(values))
            events_add_histogram(&t->events, t->record.step, variable->key, values);
    }
    return 0;
}

static int add_embedding(struct trainer *t) {
    struct scatter picture = {0};
    struct buffer png = {0};
    const struct tensor *embeddings = trainer_embed_finite(t);
    int rc = -1;
    if (!embeddings || scatter_lay_out(&picture, embeddings, false, t->err) < 0 ||
        picture_png(&picture, &t->dataset.labels, PICTURE_SIDE, &png, t->err) < 0 ||
        projector_write(t->request->directory, &t->dataset, embeddings, t->session.cpu.threads, t->err) < 0)
        goto done;
    events_add_image(&t->events, t->record.step, "embeddings", PICTURE_SIDE, (struct bytes){png.data, png.size});
    rc = 0;
done:
    scatter_release(&picture);
    buffer_release(&png);
    return rc;
}

void summaries_add_losses(struct trainer *t) {
    for (size_t i = 0; t->events.journal.path && i < t->loss_names.count; i++) {
        const struct tensor *term = plan_result(t->step_plan, i);
        if (term->dtype == DTYPE_FLOAT32 && !term->shape.rank)
            events_add_scalar(&t->events, t->record.step, t->loss_names.items[i], term->f32[0]);
    }
}

int summaries_add_state(struct trainer *t) {
    if (!t->events.journal.path)
        return 0;
    if (!isnan(t->record.score)) {
        events_add_scalar(&t->events, t->record.step, t->monitor->key, (float)t->record.score);
        if (t->monitor->side_key)
            events_add_scalar(&t->events, t->record.step, t->monitor->side_key, (float)t->side_score);
    }
    if (is_due(t, is_histogram_step) && add_histograms(t) < 0)
        return -1;
    if (is_due(t, is_picture_step) && add_embedding(t) < 0)
        return -1;
    return journal_flush_if_due(&t->events.journal, t->err);
}

static int add_graph(struct trainer *t) {
    struct buffer graph = {0};
    int rc = message_pack(t->model.meta.message->graph, &graph, t->err);
    if (rc == 0)
        events_add_graph(&t->events, (struct bytes){graph.data, graph.size});
    buffer_release(&graph);
    return rc;
}

int summaries_open(struct trainer *t) {
    int64_t kept = t->resumed ? t->record.step : -1;
    if (t->request->no_summaries || t->goal == 0)
        return events_cut(t->request->directory, kept, t->err);
    if (events_open(&t->events, t->request->directory, kept, t->err) < 0 || (t->events.is_first && add_graph(t) < 0))
        return -1;
    return summaries_add_state(t);
}
