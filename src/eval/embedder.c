#include "eval/embedder.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "eval/weightless.h"
#include "model/build/assemble.h"

/* A graph that has fewer than one in this many of a featureless model's nodes is retrained on their rows alone. */
enum { SMALL_SHARE_OF_ROWS = 8 };

static int open_session(struct embedder *e, struct error *err) {
    if (device_open_session(e->device, &e->model.graph, &e->session, err) < 0)
        return -1;
    return model_load(&e->model, &e->source.checkpoint, true, &e->session, err);
}

/* Embedding takes the whole graph at once. One that needed batches may be larger than any card. */
static void keep_large_graph_on_cpu(struct embedder *e) {
    if (!e->source.record.batching.parts || !e->device->device || text_equal(e->device->device, "cpu"))
        return;
    notice("this model trained on batches, so it embeds the whole graph on the CPU");
    e->on_cpu = *e->device;
    e->on_cpu.device = NULL;
    e->device = &e->on_cpu;
}

int embedder_open(struct embedder *e, const char *checkpoint, const struct model_choice *choice,
                  const struct device_options *device, struct error *err) {
    *e = (struct embedder){.device = device};
    if (source_open(&e->source, checkpoint, err) < 0 || model_of_checkpoint(&e->source, choice, &e->model, err) < 0)
        return -1;
    keep_large_graph_on_cpu(e);
    return open_session(e, err);
}

/* Rows whose nodes are then known go by their ids, whatever the user claims. */
static int learn_rows(struct embedder *e, struct relation_claims *claims, struct error *err) {
    session_release(&e->session);
    if (model_learn_rows(&e->model, &e->source, e->aligned, err) < 0)
        return -1;
    if (e->model.description.features.kind == FEATURES_NONE)
        claims->align_features = false;
    else if (claims->align_features || e->model.description.features.width == dataset_feature_space(e->aligned).width)
        model_rows_warn_of_position();
    return open_session(e, err);
}

/* Another program's checkpoint does not say how its inputs were prepared. The user has prepared the data to suit it, so
 * whatever is saved from here records those steps, if they fit the model's columns. */
static void adopt_preprocessing(struct embedder *e, const struct preprocessing *steps) {
    struct feature_space *features = &e->model.description.features;
    bool fits = !steps->recipe && (!steps->standardize || e->alignment.is_identity) &&
                preprocessing_is_sound(steps, features->width);
    features->preprocessing = fits ? steps : NULL;
}

int embedder_align(struct embedder *e, const struct dataset *dataset, struct relation_claims claims,
                   struct error *err) {
    struct feature_space given = dataset_feature_space(dataset);
    e->aligned = dataset;
    if (relation_find(&e->source, dataset, claims, &e->relation, err) < 0)
        return -1;
    if (embedder_is_weightless(e))
        return 0;
    if (description_check_kind(&e->model.description, &dataset->kind, err) < 0)
        return error_hint(
            err, "if the data can be read as that kind, load it with gae-load --like and no option against it");
    if (e->relation.kind == UNRELATED_NODES)
        return error_set(err, "if they are the same nodes, add --same-nodes (with make: EVAL_FLAGS=--same-nodes)", "%s",
                         e->relation.reason);
    if (model_refuse_features(&e->model, dataset, err) < 0)
        return -1;
    if (model_needs_rows(&e->model, &e->source, dataset) && learn_rows(e, &claims, err) < 0)
        return -1;
    if (alignment_find(&e->model.description.features, &given, claims.align_features, &e->alignment, err) < 0)
        return -1;
    if (e->relation.has_namesakes)
        alignment_part_namesakes(&e->alignment, &given);
    if (!e->source.is_ours)
        adopt_preprocessing(e, &dataset->preprocessing);
    return 0;
}

/* List the model's rows that `own` has, and number them from 0 there. Row 0 stands in if it has none. */
static int take_own_rows(struct embedder *e, struct alignment *own, size_t nodes, struct error *err) {
    struct row_list *rows = &e->own_rows;
    if (!(rows->items = alloc_array(nodes + 1, sizeof *rows->items, err)))
        return -1;
    for (size_t i = 0; i < nodes; i++) {
        if (own->known_as[i] >= 0) {
            rows->items[rows->count] = own->known_as[i];
            own->known_as[i] = (int32_t)rows->count++;
        }
    }
    rows->count = MAX(rows->count, 1);
    return 0;
}

int embedder_feed(struct embedder *e, const struct dataset *dataset, const struct dataset *part, struct error *err) {
    size_t width = e->model.description.features.width, nodes = part->ids.count;
    feeds_release(&e->feeds);
    free(e->own_rows.items);
    e->own_rows = (struct row_list){0};
    e->fed = part;
    if (embedder_is_weightless(e))
        return 0;
    if (part == dataset || dataset->features.columns)
        return feeds_bind_features(&e->feeds, part, &e->alignment, width, &e->session, err);
    /* The columns of a featureless graph are its own nodes, which are some of the collection's. */
    struct alignment own = {.known_as = names_positions(dataset_feature_space(dataset).names, &part->ids, err)};
    int rc = own.known_as ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < nodes; i++)
        own.known_as[i] = e->alignment.known_as[own.known_as[i]];
    if (rc == 0 && e->takes_own_rows && nodes * SMALL_SHARE_OF_ROWS < width)
        rc = take_own_rows(e, &own, nodes, err);
    if (rc == 0)
        rc =
            feeds_bind_features(&e->feeds, part, &own, e->own_rows.count ? e->own_rows.count : width, &e->session, err);
    alignment_release(&own);
    return rc;
}

int embedder_bind_edges(struct embedder *e, enum edge_scope scope, struct plan **plan, struct plan_request request,
                        struct error *err) {
    if (feeds_bind_edges(&e->feeds, e->fed, scope, e->model.description.config.adjacency, &e->session, err) < 0)
        return model_blame(&e->model, err);
    if (!*plan)
        *plan = plan_create(&e->session, request, err);
    return *plan ? 0 : model_blame(&e->model, err);
}

static const struct tensor *run_encoder(struct embedder *e, enum edge_scope scope, struct error *err) {
    struct plan_request request = {.fetches = &e->model.embeddings, .fetch_count = 1};
    if (embedder_bind_edges(e, scope, &e->embed_plan, request, err) < 0)
        return NULL;
    return model_embed(&e->model, e->embed_plan, e->fed->ids.count, err);
}

static const struct tensor *run_weightless(struct embedder *e, enum edge_scope scope, struct error *err) {
    if (feeds_bind_edges(&e->feeds, e->fed, scope, ADJACENCY_SYMMETRIC, &e->session, err) < 0 ||
        weightless_embed(&e->session.cpu, e->fed, &e->feeds.adjacency, &e->weightless, err) < 0)
        return NULL;
    return &e->weightless;
}

const struct tensor *embedder_run(struct embedder *e, enum edge_scope scope, struct error *err) {
    const struct tensor *embeddings =
        embedder_is_weightless(e) ? run_weightless(e, scope, err) : run_encoder(e, scope, err);
    if (!embeddings || tensor_is_finite(embeddings))
        return embeddings;
    error_set(err, "scale the features down, or use an earlier checkpoint", "the embeddings of '%s' are not finite",
              e->source.checkpoint.prefix);
    return NULL;
}

int embedder_build_encoder(struct embedder *e, struct error *err) {
    struct description description = description_for(&e->source.description.config, e->aligned);
    struct objective objective = objective_for(&description.config, e->aligned);
    session_release(&e->session);
    model_release(&e->model);
    if (model_assemble_for(&description, &(struct names){0}, objective, &e->model.meta, err) < 0 ||
        model_open(&e->model, err) < 0 || device_open_session(e->device, &e->model.graph, &e->session, err) < 0)
        return -1;
    return alignment_find(&e->model.description.features, &description.features, false, &e->alignment, err);
}

void embedder_release(struct embedder *e) {
    free(e->own_rows.items);
    tensor_release(&e->weightless);
    plan_free(e->embed_plan);
    session_release(&e->session);
    feeds_release(&e->feeds);
    alignment_release(&e->alignment);
    model_release(&e->model);
    source_close(&e->source);
    *e = (struct embedder){0};
}
