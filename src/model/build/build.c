#include "model/build/build.h"

#include "base/notice.h"
#include "base/path.h"
#include "base/text.h"
#include "dataset/adjacency.h"
#include "dataset/dataset_file.h"
#include "model/foreign/blueprint.h"
#include "model/relation.h"

/* What a model is built from. */
struct design {
    struct blueprint blueprint; /* from a config, it has only that */
    bool is_rebuilt;
    struct names rows; /* the nodes that the model has rows for, if they are not just those of the data */
    size_t inherited_rows;
    struct dataset dataset;
};

/* The user's own program finds each node in the row that it had there, so those all stay, and new nodes follow. */
static int keep_rows(struct design *design, struct model *model, struct source *source, struct error *err) {
    const struct feature_space *known = &model->description.features, given = dataset_feature_space(&design->dataset);
    if (model_refuse_features(model, &design->dataset, err) < 0)
        return error_wrap(err, "'%s'", source->checkpoint.prefix);
    if (model_needs_rows(model, source, &design->dataset) && model_learn_rows(model, source, &design->dataset, err) < 0)
        return -1;
    if (!design->is_rebuilt || known->kind != FEATURES_NONE || given.kind != FEATURES_NONE)
        return 0;
    design->inherited_rows = known->width;
    if (names_add_all(&design->rows, known->names, err) < 0)
        return -1;
    return names_add_all(&design->rows, given.names, err);
}

static int read_like(const struct build_request *request, struct design *design, struct error *err) {
    struct source source;
    struct model model = {0};
    struct model_choice choice = request->choice;
    int rc = -1;
    choice.will_train = true;
    if (source_open(&source, request->like, err) < 0 || source_refuse_overwriting(&source, request->output, err) < 0 ||
        model_choice_refuse_idle(&choice, &source, err) < 0 || model_of_checkpoint(&source, &choice, &model, err) < 0)
        goto done;
    design->is_rebuilt = model.description.is_rebuilt;
    if (dataset_read(&design->dataset, request->data, err) == 0 && keep_rows(design, &model, &source, err) == 0)
        rc = blueprint_of_model(&model, &design->blueprint, err);
done:
    model_release(&model);
    source_close(&source);
    return rc;
}

static int read_config(const struct build_request *request, struct design *design, struct error *err) {
    struct config *config = &design->blueprint.config;
    if (config_read(request->config, config, err) < 0 ||
        adjacency_form_named(request->choice.adjacency, &config->adjacency, err) < 0)
        return -1;
    return dataset_read(&design->dataset, request->data, err);
}

static int take_fingerprint(const struct model *model, struct digest_text *fingerprint, struct error *err) {
    struct names keys = {0};
    struct digest digest = digest_start();
    if (description_digest(&model->description, fingerprint, err) < 0)
        return -1;
    int rc = model_learnt_keys(model, &keys, err);
    digest_add_string(&digest, fingerprint->hex);
    digest_add_names(&digest, &keys);
    *fingerprint = digest_finish(&digest);
    names_release(&keys);
    return rc;
}

/* With --like, the checkpoint's names go to the weights in order, so --set must leave the model the same weights. */
static int change_config(const struct build_request *request, struct config *config, struct error *err) {
    struct config was = *config; /* its hidden widths may be freed below; only their count is read */
    size_t weight_count = config_weight_count(config);
    if (config_change(config, &request->settings, err) < 0)
        return -1;
    bool has_same_weights = weight_count == config_weight_count(config) && was.hidden.count == config->hidden.count &&
                            was.variational == config->variational && was.degree_column == config->degree_column &&
                            was.decoder == config->decoder;
    if (!request->like || has_same_weights)
        return 0;
    return error_set(err, "give a whole config (--config, or CONFIG with make), and --reinit or --map for what is new",
                     "--set would give the model other weights than '%s' has", request->like);
}

/* A model that is rebuilt for a related graph keeps the checkpoint's choice. Returns 1 if there is one, 0, or -1. */
static int inherit_node_rows(const struct build_request *request, const struct dataset *dataset, bool *has_node_rows,
                             struct error *err) {
    struct source source;
    struct relation relation = {0};
    int rc = source_open(&source, request->like, err);
    if (rc == 0)
        rc = relation_find(&source, dataset, (struct relation_claims){.same_nodes = true}, &relation, err);
    *has_node_rows = rc == 0 && source.description.features.has_node_rows;
    source_close(&source);
    return rc < 0 ? -1 : relation.kind == RELATED;
}

static int choose_node_rows(const struct build_request *request, struct dataset *dataset,
                            struct description *description, struct error *err) {
    struct feature_space *features = &description->features;
    if (features->kind == FEATURES_NONE || description->config.node_rows == NODE_ROWS_NEVER)
        return 0;
    features->has_node_rows = true;
    if (description->config.node_rows == NODE_ROWS_ALWAYS)
        return 0;
    int is_inherited = request->like ? inherit_node_rows(request, dataset, &features->has_node_rows, err) : 0;
    if (is_inherited)
        return is_inherited < 0 ? -1 : 0;
    int verdict = request->judge(description, dataset, request->threads, err);
    features->has_node_rows = verdict > 0;
    return verdict < 0 ? -1 : 0;
}

/* Add the checkpoint's nodes to the data's, if they are nodes of one graph. */
static int list_absent_nodes(const struct build_request *request, struct source *source, struct design *design,
                             const struct names *present, struct error *err) {
    const struct names *known = source->is_ours ? feature_space_learnt_nodes(&source->description.features) : NULL;
    struct relation relation;
    if (source_refuse_overwriting(source, request->output, err) < 0)
        return -1;
    if (!known)
        return 0;
    if (relation_find(source, &design->dataset, (struct relation_claims){.same_nodes = request->same_nodes}, &relation,
                      err) < 0)
        return -1;
    size_t shared = 0;
    for (size_t i = 0; i < present->count; i++)
        shared += names_find(known, present->items[i]) >= 0;
    if (relation.kind != RELATED || relation.has_namesakes || !shared || shared == known->count)
        return 0;
    notice("keeping the learnt rows of %zu node%s that the data lacks", known->count - shared,
           text_plural(known->count - shared));
    return names_add_all(&design->rows, present, err) < 0 ? -1 : names_add_all(&design->rows, known, err);
}

static int keep_absent_nodes(const struct build_request *request, struct design *design, struct feature_space *features,
                             struct error *err) {
    const char *checkpoint = request->keep_nodes ? request->keep_nodes : request->like;
    const struct names *present = feature_space_learnt_nodes(features);
    struct source source = {0};
    int rc = 0;
    if (checkpoint && present && !request->drop_absent_nodes && !design->rows.count &&
        (rc = source_open(&source, checkpoint, err)) == 0)
        rc = list_absent_nodes(request, &source, design, present, err);
    source_close(&source);
    if (design->rows.count && features->has_node_rows) {
        features->nodes = &design->rows;
    } else if (design->rows.count) {
        features->names = &design->rows;
        features->width = design->rows.count;
    }
    return rc;
}

static int assemble(const struct build_request *request, struct design *design, struct built_model *built,
                    struct model *model, struct error *err) {
    const struct blueprint *blueprint = &design->blueprint;
    struct description description = description_for(&blueprint->config, &design->dataset);
    description.is_rebuilt = design->is_rebuilt;
    description.inherited_rows = design->inherited_rows;
    struct model_extension extension = {.companions = &blueprint->companions};
    if (choose_node_rows(request, &design->dataset, &description, err) < 0 ||
        keep_absent_nodes(request, design, &description.features, err) < 0)
        return -1;
    built->feature_width = feature_space_rows(&description.features);
    built->objective = objective_for(&blueprint->config, &design->dataset);
    if (config_copy(&built->config, &blueprint->config, err) < 0 ||
        model_assemble_with(&description, &blueprint->keys, built->objective, &extension, &model->meta, err) < 0)
        return -1;
    return model_open(model, err);
}

int model_build(const struct build_request *request, struct built_model *built, struct error *err) {
    struct design design = {0};
    struct model model = {0};
    int rc = -1;
    *built = (struct built_model){0};
    if (path_refuse_overwriting(request->output, request->data, err) < 0 ||
        path_refuse_overwriting(request->output, request->config, err) < 0 ||
        (request->like ? read_like(request, &design, err) : read_config(request, &design, err)) < 0 ||
        change_config(request, &design.blueprint.config, err) < 0 ||
        assemble(request, &design, built, &model, err) < 0 || take_fingerprint(&model, &built->fingerprint, err) < 0)
        goto done;
    rc = request->output ? meta_graph_write(&model.meta, request->output, err) : 0;
done:
    model_release(&model);
    blueprint_release(&design.blueprint);
    names_release(&design.rows);
    dataset_release(&design.dataset);
    return rc;
}
