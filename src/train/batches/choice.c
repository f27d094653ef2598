#include "train/batches/choice.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/spill.h"
#include "sys/capacity.h"
#include "sys/ranks.h"
#include "train/forecast.h"
#include "train/trainer.h"

enum { PARTS_PER_BATCH = 32, LEAST_BATCHES_PER_STEP = 2, USUAL_BATCH_NODES = 32768 };
enum { USUAL_BATCHES_PER_PASS = 32, LEAST_BATCH_NODES = 500 };
/* Several ranks take batches of a graph that has at least this share of the config's batches_above. */
enum { SHARE_FOR_RANKS = 4 };
/* Weights that all nodes share learn as much from this share of a pass as from a step on the whole graph. */
enum { STEPS_IN_PASS_FOR_SHARED = 4 };
/* The rows of nodes are read at random, so they may be spilled only up to this many times the memory. */
enum { MOST_OVERDRAFT = 4 };
#define USABLE_SHARE 0.85
#define BATCH_SHARE 0.25
#define CARD_SHARE 0.6

struct room {
    double memory, card; /* the second is INFINITY without a GPU */
    double address_space;
};

static struct room find_room(const struct trainer *t) {
    const struct gpu *gpu = t->session.gpu;
    double fraction = t->request->device.gpu_memory_fraction;
    return (struct room){.memory = fmin(capacity_memory_limit(), capacity_address_space()),
                         .card = gpu ? CARD_SHARE * (double)gpu->properties.memory * (fraction > 0 ? fraction : 1)
                                     : INFINITY,
                         .address_space = capacity_address_space()};
}

/* Whether most of what the model learns is a row for each node. In a collection whose graphs share their ids, those
 * rows are shared like any other weights. */
static bool learns_node_rows(const struct trainer *t) {
    const struct feature_space given = dataset_feature_space(&t->dataset);
    return feature_space_learnt_nodes(&t->model.description.features) && 2 * given.nodes->count > t->dataset.ids.count;
}

static bool takes_rows(const struct trainer *t) {
    return learns_node_rows(t) && !model_needs_all_input_rows(&t->model);
}

static bool whole_graph_fits(const struct memory_forecast *f, struct room room) {
    return forecast_whole_steps(f) <= USABLE_SHARE * room.memory &&
           step_memory_at(f->step, f->nodes) + f->variables <= room.card;
}

/* A row for each node needs as many passes over the graph either way, so there only more ranks make batches quicker. */
static bool batches_are_quicker(const struct trainer *t) {
    double nodes = (double)t->dataset.ids.count, least = (double)t->model.description.config.batches_above;
    if (ranks_count() > 1)
        return least > 0 && nodes > least / SHARE_FOR_RANKS;
    return least > 0 && nodes > least && !learns_node_rows(t);
}

static int64_t batches_per_step(void) {
    return MAX(ranks_count(), LEAST_BATCHES_PER_STEP);
}

/* The most nodes whose batch fits. A step also holds the touched rows of all its batches, with their state. */
static double largest_batch(const struct trainer *t, const struct memory_forecast *f, struct room room) {
    struct step_memory step = f->step;
    if (takes_rows(t))
        step.per_node += (double)batches_per_step() * (f->variables + f->copies) / f->nodes;
    double bytes = fmin(BATCH_SHARE * room.memory, room.card - (takes_rows(t) ? 0 : f->variables));
    double nodes = f->nodes;
    while (nodes >= 1 && step_memory_at(step, nodes) > bytes)
        nodes *= 0.95;
    return nodes;
}

/* The smaller a batch, the quicker its step, but the more of its nodes' edges it lacks. */
static double wanted_batch(const struct trainer *t) {
    return learns_node_rows(t) ? INFINITY
                               : fmax(USUAL_BATCH_NODES, (double)t->dataset.ids.count / USUAL_BATCHES_PER_PASS);
}

static struct batching batching_for(const struct trainer *t, double batch_nodes, int64_t per_step) {
    int64_t nodes = (int64_t)t->dataset.ids.count;
    int64_t steps_per_pass = (int64_t)ceil((double)nodes / (batch_nodes * (double)per_step));
    int64_t parts_per_batch = MAX(MIN(PARTS_PER_BATCH, nodes / (steps_per_pass * per_step) / PARTS_PER_BATCH), 1);
    return (struct batching){
        .parts = steps_per_pass * per_step * parts_per_batch,
        .parts_per_batch = parts_per_batch,
        .batches_per_step = per_step,
        .pace = learns_node_rows(t) ? steps_per_pass : (steps_per_pass - 1) / STEPS_IN_PASS_FOR_SHARED + 1,
        .by_rows = takes_rows(t),
    };
}

/* For a request that has --batch-nodes. */
static struct batching batching_as_asked(const struct trainer *t, int64_t per_step) {
    int64_t asked = t->request->batch_nodes;
    return asked > 0 && (size_t)asked < t->dataset.ids.count ? batching_for(t, (double)asked, per_step)
                                                             : (struct batching){0};
}

/* What batches need however small they are. */
static bool batches_fit(const struct trainer *t, const struct memory_forecast *f, struct room room) {
    double overdraft = takes_rows(t) ? MOST_OVERDRAFT : BATCH_SHARE;
    return f->graph <= USABLE_SHARE * room.memory && f->variables <= overdraft * room.memory &&
           forecast_whole_steps(f) / 2 <= room.address_space && /* embedding the whole graph takes about half */
           largest_batch(t, f, room) >= fmin(LEAST_BATCH_NODES, f->nodes / 2);
}

static void hint_at_least_memory(const struct trainer *t, const struct memory_forecast *f, struct room room) {
    while (room.memory < forecast_whole_steps(f) / USABLE_SHARE && !batches_fit(t, f, room))
        room.memory *= 1.1;
    error_hint(t->err, "batches would not fit either; the run would fit in %.0fM (with make: MEMORY)",
               ceil(room.memory / (1 << 20)));
}

static void hint_at_remedy(const struct trainer *t, const struct memory_forecast *f, struct room room) {
    const struct config *config = &t->model.description.config;
    struct memory_forecast fused;
    struct error ignored;
    double needed = forecast_whole_steps(f), fixed = f->data + f->graph;
    int64_t latent = (int64_t)((double)config->latent * (USABLE_SHARE * room.memory - fixed) / fmax(needed - fixed, 1));
    if (!t->session.fusion && forecast_memory(t, true, &fused, &ignored) == 0)
        error_hint(t->err, "without --no-fusion it needs %.1f GB", forecast_whole_steps(&fused) / 1e9);
    else if (t->record.step > 0 || t->request->batch_nodes >= 0)
        error_hint(t->err, "a run on batches needs less: %s",
                   t->record.step > 0 ? "start a new one from these weights with --restore (with make: finetune)"
                                      : "leave out --batch-nodes");
    else {
        hint_at_least_memory(t, f, room);
        if (f->graph > USABLE_SHARE * room.memory)
            error_hint(t->err, "most of that is for the graph; to need less, load fewer edges (--top-k)");
        else if (latent >= 2)
            error_hint(t->err,
                       "narrower layers would fit as it is: gae-build --set latent=%" PRId64
                       " (with make: BUILD_FLAGS='--set latent=%" PRId64 "')%s",
                       latent, latent,
                       config->hidden.count ? ", with the hidden widths cut in the same proportion" : "");
    }
}

static int refuse(const struct trainer *t, const struct memory_forecast *f, struct room room) {
    error_set(t->err, NULL, "training '%s' on all of '%s' needs about %.2f GB of memory, but this job may use %.2f GB",
              t->request->meta, t->request->data, forecast_whole_steps(f) / USABLE_SHARE / 1e9, room.memory / 1e9);
    hint_at_remedy(t, f, room);
    return error_hint(
        t->err,
        "to try all the same, add --ignore-memory (with make: in TRAIN_FLAGS, and for finetune in RESTORE_FLAGS too)");
}

static int choose(struct trainer *t, const struct memory_forecast *f, struct room room) {
    const struct train_request *request = t->request;
    struct batching *batching = &t->record.batching;
    bool fits = whole_graph_fits(f, room) || request->ignore_memory;
    if (t->record.step == 0) {
        *batching = (struct batching){0};
        if (request->batch_nodes >= 0)
            *batching = batching_as_asked(t, batches_per_step());
        else if (t->session.fusion && (!fits || batches_are_quicker(t)) && batches_fit(t, f, room))
            *batching = batching_for(t, fmin(largest_batch(t, f, room), wanted_batch(t)), batches_per_step());
    }
    /* A card that is too small says so itself. */
    if (batching->parts || request->ignore_memory || forecast_whole_steps(f) <= USABLE_SHARE * room.memory)
        return 0;
    return refuse(t, f, room);
}

static void announce(const struct trainer *t) {
    const struct batching *batching = &t->record.batching;
    int64_t per_pass = batching_batches_per_pass(batching), steps_per_pass = per_pass / batching->batches_per_step;
    notice("each step trains on %" PRId64 " batches of about %" PRId64
           " nodes, and a pass over the graph takes %" PRId64 " step%s",
           batching->batches_per_step, (int64_t)t->dataset.ids.count / per_pass, steps_per_pass,
           steps_per_pass == 1 ? "" : "s");
    if (t->request->steps >= 0 && batching->pace > 1)
        notice_warning("on these batches, %" PRId64 " steps teach about as much as one on the whole graph; without "
                       "--steps (with make: STEPS) the goal allows for that",
                       batching->pace);
    if (ranks_count() > batching->batches_per_step)
        notice_warning("this run has %" PRId64 " batches in a step, so %" PRId64 " of its ranks have nothing to do",
                       batching->batches_per_step, ranks_count() - batching->batches_per_step);
}

static void warn_if_asked_too_late(const struct trainer *t) {
    const struct batching *kept = &t->record.batching;
    if (t->request->batch_nodes < 0 ||
        batching_as_asked(t, kept->parts ? kept->batches_per_step : batches_per_step()).parts == kept->parts)
        return;
    notice_warning("--batch-nodes has no effect, since a run goes on as it began; to change that, start a new one "
                   "from these weights with --restore (with make: finetune)");
}

int batches_choose(struct trainer *t) {
    struct memory_forecast f;
    struct room room = find_room(t);
    if (forecast_memory(t, t->session.fusion, &f, t->err) < 0 || choose(t, &f, room) < 0)
        return -1;
    if (t->goal == 0 && t->record.step == 0) /* the job that takes the first step chooses */
        t->record.batching = (struct batching){0};
    else if (!t->record.batching.parts &&
             (t->request->ignore_memory || forecast_whole_peak(&f) <= USABLE_SHARE * room.memory))
        spill_only_when_full();
    trainer_set_goal(t);
    if (t->record.step >= t->goal)
        return 0;
    warn_if_asked_too_late(t);
    if (t->record.batching.parts)
        announce(t);
    else if (!t->session.gpu)
        forecast_announce(t, fmin(forecast_whole_peak(&f), room.memory));
    return 0;
}
