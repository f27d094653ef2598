#include "model/fine_tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/match.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "model/build/network.h"
#include "model/short_rows.h"

enum { MOST_TIGHTENING = 100000 };

static bool is_frozen(const struct tuning *tuning, size_t weight) {
    return weight_list_has(&tuning->frozen, weight);
}

bool tuning_anchors_weight(const struct tuning *tuning, const struct model *model, size_t weight) {
    return tuning->anchor > 0 && model->weights[weight]->shape.rank == 2 && !is_frozen(tuning, weight);
}

static bool changes_nothing(const struct tuning *tuning) {
    return tuning->learning_rate == 0 && tuning->anchor == 0 && !tuning->frozen.count;
}

static int choose_frozen(const struct option_values *patterns, const struct model *model, struct weight_list *frozen,
                         struct error *err) {
    struct names keys = {0};
    size_t count = model->weight_count + model->pair_variable_count;
    bool *chosen = alloc_array(count, sizeof *chosen, err);
    int rc = -1;
    if (!chosen || model_learnt_keys(model, &keys, err) < 0 ||
        match_patterns(patterns, &keys, chosen, "none of the model's weights", err) < 0 ||
        !(frozen->numbers = alloc_array(count, sizeof *frozen->numbers, err)))
        goto done;
    for (size_t w = 0; w < count; w++)
        if (chosen[w])
            frozen->numbers[frozen->count++] = (int64_t)w;
    if (memchr(chosen, false, model->weight_count))
        rc = 0;
    else
        error_set(err, "narrow it; for embeddings from the weights as they are, use 'gae embed' or gae-eval",
                  "--freeze matches every weight%s, which leaves nothing to train",
                  model->pair_variable_count ? " of the autoencoder" : "");
done:
    names_release(&keys);
    free(chosen);
    return rc;
}

int tuning_choose(const struct tuning_options *options, const struct model *model, bool restored, struct tuning *tuning,
                  struct error *err) {
    const struct config *config = &model->description.config;
    *tuning = (struct tuning){0};
    if (restored) {
        tuning->learning_rate = config->finetune_learning_rate;
        tuning->anchor = config->anchor;
    }
    if (options->learning_rate > 0)
        tuning->learning_rate = options->learning_rate;
    if (tuning->learning_rate == config->learning_rate)
        tuning->learning_rate = 0;
    if (options->anchor >= 0)
        tuning->anchor = options->anchor;
    return choose_frozen(&options->freeze, model, &tuning->frozen, err);
}

bool tuning_freezes_pair_network(const struct tuning *tuning, const struct model *model) {
    const struct weight_list *frozen = &tuning->frozen;
    return frozen->count && frozen->numbers[frozen->count - 1] >= (int64_t)model->weight_count;
}

static size_t count_uses(const struct graph *graph, int32_t number) {
    size_t uses = 0;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->names.count; node++)
        for (size_t i = 0; i < node->input_count; i++)
            uses += node->inputs[i].node == number;
    return uses;
}

static void make_no_op(struct node *node) {
    *node = (struct node){.name = node->name, .op_name = op_no_op.name, .op = &op_no_op};
}

static bool has_control_input(const struct node *node, int32_t input) {
    for (size_t c = 0; c < node->control_count; c++)
        if (node->controls[c] == input)
            return true;
    return false;
}

/* Whether an update has a control edge from `input`, directly or through the barrier of a deep model. */
static bool waits_for(const struct graph *graph, const struct node *update, int32_t input) {
    if (update->control_count == 1 && has_control_input(&graph->nodes[update->controls[0]], input))
        return true;
    return has_control_input(update, input);
}

/* The update's gradient must go too. Every update waits for every gradient, so it would still be computed. */
static void skip_update(struct graph *graph, struct node *update) {
    struct node was = *update;
    make_no_op(update);
    for (size_t i = 0; i < was.input_count; i++) {
        int32_t input = was.inputs[i].node;
        if (waits_for(graph, &was, input) && !count_uses(graph, input))
            make_no_op(&graph->nodes[input]);
    }
}

bool node_updates_weight(const struct node *node, const struct model_variable *weight) {
    return node->input_count && node->inputs[0].node == weight->node && text_starts_with(node->op_name, "Apply");
}

void tuning_skip_frozen(const struct tuning *tuning, struct model *model) {
    struct graph *graph = &model->graph;
    for (size_t w = 0; w < model->weight_count; w++) {
        if (!is_frozen(tuning, w))
            continue;
        for (struct node *node = graph->nodes; node < graph->nodes + graph->names.count; node++)
            if (node_updates_weight(node, model->weights[w]))
                skip_update(graph, node);
    }
}

int tuning_open_anchors(struct tuning_feeds *feeds, const struct model *model, struct error *err) {
    if (feeds->tuning.anchor <= 0)
        return 0;
    if (!(feeds->anchors = alloc_array(model->weight_count, sizeof *feeds->anchors, err)))
        return -1;
    feeds->anchor_count = model->weight_count;
    return 0;
}

void anchors_free(struct anchor *anchors, size_t count) {
    for (size_t w = 0; w < count; w++) {
        tensor_release(&anchors[w].values);
        tensor_release(&anchors[w].strengths);
    }
    free(anchors);
}

struct anchor_names anchor_names_of(const struct model_variable *weight, const char *before, const char *after) {
    struct anchor_names names;
    snprintf(names.values, sizeof names.values, "%s" ANCHOR_NODE "%s", before, weight->role, after);
    snprintf(names.strengths, sizeof names.strengths, "%s" ANCHOR_STRENGTH_NODE "%s", before, weight->role, after);
    return names;
}

static struct shape row_shape(const struct model_variable *weight) {
    return SHAPE_MATRIX(weight->shape.dims[0], 1);
}

int tuning_note_initial(struct tuning_feeds *feeds, const struct model *model, const struct session *session,
                        struct error *err) {
    if (tuning_open_anchors(feeds, model, err) < 0)
        return -1;
    for (size_t w = 0; w < feeds->anchor_count; w++) {
        const struct model_variable *weight = model->weights[w];
        if (!tuning_anchors_weight(&feeds->tuning, model, w))
            continue;
        if (tensor_copy(&feeds->anchors[w].values, &session->variables[weight->node], err) < 0 ||
            tensor_resize(&feeds->anchors[w].strengths, DTYPE_FLOAT32, row_shape(weight), err) < 0)
            return -1;
    }
    return 0;
}

/* The shorter a node's row, the tighter it is held. Each fine-tuning anchors it where the last left it, so its moves
 * add up over the nights; they must be small enough that a few edges do not lengthen it in a month. */
static void tighten_short_rows(struct anchor *anchor, size_t first_node) {
    double usual = rows_usual_squared_length(&anchor->values, first_node);
    for (size_t row = first_node; usual > 0 && row < (size_t)anchor->values.shape.dims[0]; row++) {
        double share = row_squared_length(&anchor->values, row) / usual;
        if (share < SHORT_ROW_SHARE)
            anchor->strengths.f32[row] *=
                (float)(SHORT_ROW_SHARE / MAX(share * share, SHORT_ROW_SHARE / MOST_TIGHTENING));
    }
}

void tuning_anchor_restored(struct tuning_feeds *feeds, const struct model *model, const struct session *session,
                            size_t edges) {
    float strength = (float)(feeds->tuning.anchor / (double)MAX(edges, 1));
    for (size_t w = 0; w < feeds->anchor_count; w++) {
        const struct model_variable *weight = model->weights[w];
        if (!tuning_anchors_weight(&feeds->tuning, model, w))
            continue;
        size_t columns = (size_t)weight->shape.dims[1], bytes = columns * sizeof(float);
        for (size_t row = 0; row < (size_t)weight->shape.dims[0]; row++) {
            void *anchor = feeds->anchors[w].values.f32 + row * columns;
            const void *restored = session->variables[weight->node].f32 + row * columns;
            feeds->anchors[w].strengths.f32[row] = memcmp(anchor, restored, bytes) != 0 ? strength : 0;
            memcpy(anchor, restored, bytes);
        }
        if (weight->has_feature_rows && feature_space_learnt_nodes(&model->description.features))
            tighten_short_rows(&feeds->anchors[w], feature_space_first_node(&model->description.features));
    }
}

static struct tensor scalar(const float *value) {
    return tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, value);
}

static int feed(const struct model *model, struct session *session, const char *name, struct tensor value,
                struct error *err) {
    struct port port;
    if (graph_find_port(&model->graph, name, &port, err) < 0 || session_feed(session, port, value, err) < 0)
        return model_blame(model, err);
    return 0;
}

static int set_default(struct meta_graph *meta, const char *name, struct tensor value, struct error *err) {
    char constant[LONGEST_TUNING_FEED + sizeof DEFAULT_SUFFIX];
    snprintf(constant, sizeof constant, "%s" DEFAULT_SUFFIX, name);
    return meta_graph_set_const(meta, constant, &value, err);
}

static int set_feed(struct model *model, struct session *session, const char *name, struct tensor value,
                    struct error *err) {
    return feed(model, session, name, value, err) < 0 ? -1 : set_default(&model->meta, name, value, err);
}

int tuning_feed_anchor(const struct model *model, size_t weight, const struct anchor *anchor, struct session *session,
                       struct error *err) {
    struct anchor_names names = anchor_names_of(model->weights[weight], "", "");
    if (feed(model, session, names.values, anchor->values, err) < 0)
        return -1;
    return feed(model, session, names.strengths, anchor->strengths, err);
}

static int store_anchor(struct meta_graph *meta, const struct model_variable *weight, const struct anchor *anchor,
                        struct error *err) {
    struct anchor_names names = anchor_names_of(weight, "", "");
    if (set_default(meta, names.values, anchor->values, err) < 0)
        return -1;
    return set_default(meta, names.strengths, anchor->strengths, err);
}

int tuning_store_anchors(const struct tuning_feeds *feeds, const struct model *model, struct meta_graph *meta,
                         struct error *err) {
    for (size_t w = 0; w < feeds->anchor_count; w++)
        if (feeds->anchors[w].values.data && store_anchor(meta, model->weights[w], &feeds->anchors[w], err) < 0)
            return -1;
    return 0;
}

int tuning_apply(struct tuning_feeds *feeds, struct model *model, struct session *session, struct error *err) {
    static const float ZERO = 0, ONE = 1;
    const struct tuning *tuning = &feeds->tuning;
    const struct anchor none = {scalar(&ZERO), scalar(&ZERO)};
    char factor[LONGEST_TUNING_FEED];
    /* The defaults in a checkpoint's .meta are the tuning of the run that saved it, so they are always set again. */
    if (changes_nothing(tuning) && !run_record_present(&model->meta))
        return 0;
    feeds->learning_rate =
        (float)(tuning->learning_rate > 0 ? tuning->learning_rate : model->description.config.learning_rate);
    if (set_feed(model, session, LEARNING_RATE_NODE, scalar(&feeds->learning_rate), err) < 0)
        return -1;
    for (size_t w = 0; w < model->weight_count; w++) {
        const struct model_variable *weight = model->weights[w];
        bool anchored = w < feeds->anchor_count && tuning_anchors_weight(tuning, model, w);
        snprintf(factor, sizeof factor, RATE_FACTOR_NODE, weight->role);
        if (set_feed(model, session, factor, scalar(is_frozen(tuning, w) ? &ZERO : &ONE), err) < 0 ||
            tuning_feed_anchor(model, w, anchored ? &feeds->anchors[w] : &none, session, err) < 0 ||
            store_anchor(&model->meta, weight, &none, err) < 0)
            return -1;
    }
    return 0;
}

void tuning_report(const struct tuning *tuning, const struct model *model) {
    struct buffer text = {0};
    if (changes_nothing(tuning))
        return;
    buffer_printf(&text, "learning rate %g",
                  tuning->learning_rate > 0 ? tuning->learning_rate : model->description.config.learning_rate);
    if (tuning->anchor > 0)
        buffer_printf(&text, "; anchored to the restored weights with strength %g", tuning->anchor);
    for (size_t w = 0; w < model->weight_count; w++)
        if (is_frozen(tuning, w))
            buffer_printf(&text, "; '%s' is frozen", model->weights[w]->key);
    if (tuning_freezes_pair_network(tuning, model))
        buffer_printf(&text, "; the pair network is frozen");
    notice("%s", buffer_text(&text));
    buffer_release(&text);
}

void tuning_release(struct tuning_feeds *feeds) {
    anchors_free(feeds->anchors, feeds->anchor_count);
    *feeds = (struct tuning_feeds){0};
}
