#include "export/offer.h"

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "classify/head_graph.h"
#include "export/raw_statistics.h"
#include "export/raw_table.h"
#include "export/reach.h"
#include "tfio/saved_model.h"

static bool has_input(const struct saved_head *head, const char *name) {
    return json_object_get(json_object_get(head->chosen, "inputs"), name) != NULL;
}

/* Why no request could stand for what `make embed` reads, or NULL. */
static const char *find_obstacle(const struct model *model) {
    const struct preprocessing *steps = &model->description.preprocessing;
    if (model->is_featureless && model->description.features.kind != FEATURES_NONE)
        return "the checkpoint does not say which node has which row of weights. 'make finetune CKPT=... DATA=... "
               "STEPS=0' records that, and its run can be exported";
    if (model->description.features.kind == FEATURES_UNNAMED && (steps->recipe || steps->matrix_features))
        return "the model's feature columns have no names by which the table's could be matched. 'make finetune "
               "CKPT=... DATA=... STEPS=0' records them, and its run can be exported";
    if (recipe_find_text(steps->recipe) && (steps->normalize_rows || steps->standardize))
        return "hashing text cannot be put inside the graph, and --normalize-rows and --standardize come after it. "
               "Train without those options, or without the text";
    return NULL;
}

static int refuse_base(const struct offer *offer, const char *checkpoint, struct error *err) {
    error_set(err, "fine-tune it on your graph (make finetune CKPT=base DATA=...), and export that run",
              "'%s' has no trained encoder to export", checkpoint);
    if (offer->classifier)
        error_hint(err, "or fit the classifier without embeddings: --inputs features,neighbours,structure,degree");
    return -1;
}

int offer_find(struct offer *offer, const struct model *model, const struct saved_classifier *classifier,
               const char *checkpoint, struct error *err) {
    *offer = (struct offer){model, classifier, .has_encoder = !model->description.is_base};
    offer->embeds = offer->has_encoder && !find_obstacle(model);
    if (classifier) {
        const struct saved_head *head = &classifier->heads[HEAD_CHOSEN];
        bool needs_encoder = head->needs_embeddings || classifier->heads[HEAD_TRANSFER].exists;
        offer->predicts = !find_obstacle(model) && (offer->has_encoder || !needs_encoder);
        offer->reads_structure = has_input(head, "structure") || has_input(head, "structure_kernel");
    }
    if (!offer->has_encoder && !offer->predicts)
        return refuse_base(offer, checkpoint, err);
    if (offer->embeds && (offer->embedding_reach = reach_of(model, EMBEDDINGS_NODE, 0, err)) < 0)
        return -1;
    if (offer->predicts)
        offer->prediction_reach = reach_of(model, PREDICTIONS_NODE, offer->reads_structure ? STATISTICS_HOPS : 1, err);
    return offer->prediction_reach < 0 ? -1 : 0;
}

static json_t *describe_reach(int32_t reach) {
    return reach == WHOLE_GRAPH ? json_null() : json_integer(reach);
}

json_t *offer_describe_hops(const struct offer *offer) {
    json_t *hops = json_object();
    if (offer->embeds)
        hops = json_put(hops, "embeddings", describe_reach(offer->embedding_reach));
    return offer->predicts ? json_put(hops, "predictions", describe_reach(offer->prediction_reach)) : hops;
}

static void append_words(struct buffer *text, const json_t *words) {
    enum { MOST_LISTED = 50 };
    size_t count = json_array_size(words);
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        buffer_printf(text, "%s%s", i ? ", " : "", json_string_value(json_array_get(words, i)));
    if (count > MOST_LISTED)
        buffer_printf(text, " and %zu more, which --json lists", count - MOST_LISTED);
}

static void list_signature(const json_t *summary, const char *name) {
    const json_t *signature = json_object_get(json_object_get(summary, "signatures"), name);
    struct buffer text = {0};
    append_words(&text, json_object_get(signature, "inputs"));
    buffer_append_string(&text, ", and gives ");
    append_words(&text, json_object_get(signature, "outputs"));
    if (signature)
        notice("the signature '%s' takes %s", name, buffer_text(&text));
    buffer_release(&text);
}

static void explain_reach(const char *result, int32_t reach, const char *why_whole) {
    if (reach == WHOLE_GRAPH)
        notice("for one node's %s, send the whole graph, since %s", result, why_whole);
    else if (reach == 0)
        notice("for one node's %s, that node is enough", result);
    else
        notice("for one node's %s, send the nodes within %d hop%s of it, and all edges among them", result, reach,
               text_plural((size_t)reach));
}

static void explain_classifier(const struct offer *offer) {
    const struct saved_classifier *c = offer->classifier;
    if (!c->targets.of_graphs)
        explain_reach("prediction", offer->prediction_reach,
                      "the classifier takes means over all nodes. One that is fitted with --no-smoothing, and with "
                      "--inputs that leave out 'neighbours', needs only some hops");
    if (c->heads[HEAD_TRANSFER].exists)
        notice(
            "make predict sees for itself whether a graph is the one that the classifier was fitted on, and may take "
            "another head if it is not. A caller says which with 'same_graph', and sends another graph whole");
}

static void explain_inputs(const struct offer *offer) {
    const struct description *description = &offer->model->description;
    const struct split_rule *split = &description->split;
    const char *text = recipe_find_text(description->preprocessing.recipe);
    if (text)
        notice_warning("hashing text cannot be put inside the graph, so '%s' and any other column of text is taken as "
                       "numbers: the columns '%s#0' and on of the dataset.h5 that 'gae-load --like' writes",
                       text, text);
    if (description->preprocessing.matrix_features && (split->val > 0 || split->test > 0 || split_has_own(split)))
        notice_warning("the features are whole rows of the matrix, while make embed hides the held-out cells; the two "
                       "agree with LOAD_FLAGS='--val 0 --test 0'");
    if (description->preprocessing.normalize_rows && description->features.kind == FEATURES_NAMED)
        notice("rows are normalised over the model's columns; gae-load would count any others of a table too");
    if (feature_space_learnt_nodes(&description->features))
        notice("a known id is always taken for the same node, as with --same-nodes; the output 'known' says which are");
    if (description->is_rebuilt)
        notice("this model is from another program, so whatever that program did to the features is not inside");
}

static void explain_raw_signatures(const struct offer *offer, const json_t *summary) {
    list_signature(summary, EMBED_SIGNATURE);
    list_signature(summary, PREDICT_SIGNATURE);
    explain_inputs(offer);
    if (offer->embeds)
        explain_reach("embedding", offer->embedding_reach, "its features are standardised rows of the matrix");
    if (offer->predicts)
        explain_classifier(offer);
}

static void explain_matrices(const struct description *description) {
    const struct feature_space *features = &description->features;
    if (description_has_cover(description))
        notice("this model is directed, so the inputs 'cover_*' of '" DEFAULT_SIGNATURE "' are of the graph's double "
               "cover: rows 2n and 2n + 1 both have node n's features, and an arc (a, b) is an undirected edge between "
               "rows 2a and 2b + 1. 'pairs' and the embeddings go by node");
    if (features->has_node_rows)
        notice("the features that '" DEFAULT_SIGNATURE
               "' takes have %zu columns: the data's %zu, then %d in the node's "
               "own column, in the order of the checkpoint's collection '" NODE_ROWS_COLLECTION "'",
               feature_space_rows(features), features->width, NODE_COLUMN_VALUE);
}

void offer_explain(const struct offer *offer, const json_t *summary) {
    const char *obstacle = find_obstacle(offer->model);
    if (obstacle)
        notice_warning("no signature takes plain edges and columns, since %s", obstacle);
    else
        explain_raw_signatures(offer, summary);
    if (!offer->has_encoder) {
        notice("the embeddings of the base checkpoint come from no graph, so only its classifier is exported");
        return;
    }
    if (offer->model->pair_variable_count)
        notice("pair statistics cannot be put inside the graph, so %s the autoencoder's scores alone; '" LINK_SIGNATURE
               "' gives gae-eval's, from the statistics that 'gae-eval --pair-statistics' writes",
               offer->embeds ? "'" SCORE_SIGNATURE "' and '" PAIR_SIGNATURE "' give" : "'" PAIR_SIGNATURE "' gives");
    explain_matrices(&offer->model->description);
}
