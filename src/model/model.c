#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/build/loss_def.h"
#include "model/build/network.h"
#include "tfio/wire.h"

static int corrupt(const struct model *model, const char *cause, struct error *err) {
    return error_set(err, DAMAGE_HINT, "'%s' is truncated or corrupt: %s", model->meta.origin, cause);
}

/* The weight of a slot, whose role is the weight's, a slash and a suffix. */
static const struct model_variable *owner_of(const struct model *model, const char *slot_role) {
    size_t length = strcspn(slot_role, "/");
    for (size_t w = 0; w < model->weight_count; w++)
        if (strlen(model->weights[w]->role) == length && text_starts_with(slot_role, model->weights[w]->role))
            return model->weights[w];
    return NULL;
}

static enum variable_kind kind_of_role(const char *role) {
    if (strchr(role, '/'))
        return VARIABLE_SLOT;
    if (text_starts_with(role, PAIR_ROLE_PREFIX))
        return VARIABLE_PAIR;
    if (text_starts_with(role, COMPANION_ROLE))
        return VARIABLE_COMPANION;
    if (text_equal(role, STEP_ROLE))
        return VARIABLE_STEP;
    return text_ends_with(role, "_power") ? VARIABLE_OPTIMIZER : VARIABLE_WEIGHT;
}

/* Without a hidden layer, both heads of a variational model do. */
static bool multiplies_features(const struct model *model, const char *role) {
    return text_equal(role, INPUT_ROLE) || text_starts_with(role, FURTHER_INPUT_ROLE) ||
           (text_equal(role, LOG_STD_ROLE) && !model->description.config.hidden.count);
}

static bool suits_its_role(const struct model *model, const struct model_variable *variable) {
    if (variable->kind == VARIABLE_COMPANION)
        return tensor_is_number(&(struct tensor){.dtype = variable->dtype});
    if (variable->has_feature_rows &&
        (variable->shape.rank != 2 ||
         (size_t)variable->shape.dims[0] != feature_space_rows(&model->description.features)))
        return false;
    if (variable->kind == VARIABLE_STEP)
        return variable->dtype == DTYPE_INT64 && variable->shape.rank == 0;
    if (variable->kind == VARIABLE_SLOT &&
        !(variable->weight && shape_equal(&variable->shape, &variable->weight->shape)))
        return false;
    return variable->dtype == DTYPE_FLOAT32;
}

static bool add_pair_variable(struct model *model, const struct model_variable *variable) {
    const struct config *config = &model->description.config;
    if (model->pair_variable_count == pair_variable_count(config))
        return false;
    struct shape expected = pair_variable_shape(&model->description, model->pair_variable_count);
    model->pair_variables[model->pair_variable_count++] = variable;
    return shape_equal(&variable->shape, &expected);
}

static int add_variable(struct model *model, const char *tensor_name, const char *role, struct error *err) {
    struct port port;
    if (graph_find_port(&model->graph, tensor_name, &port, err) < 0)
        return corrupt(model, "it lists a variable that its graph lacks", err);
    const struct node *node = &model->graph.nodes[port.node];
    const struct attr *shape = node_attr(node, "shape", ATTR_SHAPE);
    struct model_variable *variable = &model->variables[model->variable_count];
    *variable = (struct model_variable){
        .key = saver_key(&model->graph, port.node),
        .role = role,
        .kind = kind_of_role(role),
        .node = port.node,
        .initializer = saver_initializer(&model->graph, port.node),
        .dtype = graph_port_dtype(&model->graph, port),
    };
    if (node->op != &op_variable || !shape || !shape_is_valid(shape->shape) || variable->initializer < 0)
        return corrupt(model, "a variable has no shape or no initializer", err);
    variable->shape = *shape->shape;
    if (variable->kind == VARIABLE_SLOT)
        variable->weight = owner_of(model, role);
    variable->has_feature_rows =
        variable->weight ? variable->weight->has_feature_rows : multiplies_features(model, role);
    if (!suits_its_role(model, variable) || (variable->kind == VARIABLE_PAIR && !add_pair_variable(model, variable)))
        return corrupt(model, "a variable does not suit its role", err);
    if (variable->kind == VARIABLE_WEIGHT) {
        variable->weight = variable;
        model->weights[model->weight_count++] = variable;
    }
    if (variable->kind == VARIABLE_STEP)
        model->step = variable;
    if (text_equal(role, INPUT_ROLE))
        model->input_weight = variable;
    if (text_equal(role, DECODER_HIDDEN_ROLE))
        model->decoder_hidden = variable;
    if (text_equal(role, DECODER_OUTPUT_ROLE))
        model->decoder_output = variable;
    model->variable_count++;
    return 0;
}

static bool has_its_decoder(const struct model *model) {
    const struct config *config = &model->description.config;
    return config->decoder != DECODER_MLP ||
           (model->decoder_hidden && model->decoder_output &&
            shape_equal(&model->decoder_hidden->shape, &SHAPE_MATRIX(config->latent + 1, config->decoder_hidden)) &&
            shape_equal(&model->decoder_output->shape, &SHAPE_MATRIX(config->decoder_hidden, 1)));
}

static int find_variables(struct model *model, struct error *err) {
    const Tf__NodeList *listed = meta_graph_nodes(&model->meta, VARIABLES_COLLECTION);
    if (meta_graph_get_texts(&model->meta, ROLES_COLLECTION, &model->roles, err) < 0)
        return -1;
    if (!listed || listed->n_value != model->roles.count)
        return corrupt(model, "its list of variables is incomplete", err);
    if (!(model->variables = alloc_array(listed->n_value, sizeof *model->variables, err)) ||
        !(model->weights = alloc_array(listed->n_value, sizeof *model->weights, err)))
        return -1;
    for (size_t i = 0; i < listed->n_value; i++)
        if (add_variable(model, listed->value[i], model->roles.items[i], err) < 0)
            return -1;
    if (!model->step || !model->input_weight ||
        model->weight_count != config_weight_count(&model->description.config) || !has_its_decoder(model) ||
        model->pair_variable_count != pair_variable_count(&model->description.config))
        return corrupt(model, "its variables do not match its description", err);
    return 0;
}

int model_open(struct model *model, struct error *err) {
    if (!description_present(&model->meta))
        return error_set(err, "for a model that TensorFlow trained, build the graph with 'gae-build --like CKPT'",
                         "'%s' was not written by gae-build, or is truncated", model->meta.origin);
    const struct graph *graph = &model->graph;
    if (description_read(&model->meta, &model->description, err) < 0 ||
        meta_graph_import(&model->meta, &model->graph, err) < 0 || find_variables(model, err) < 0)
        return -1;
    if (graph_find_port(graph, SEED_NODE, &model->seed, err) < 0 ||
        graph_find_port(graph, EMBEDDINGS_NODE, &model->embeddings, err) < 0 ||
        graph_find_port(graph, LOSS_NODE, &model->loss, err) < 0 ||
        graph_find_port(graph, TRAIN_NODE, &model->train_op, err) < 0)
        return error_wrap(err, "'%s' is corrupt", model->meta.origin);
    return 0;
}

int model_read(struct model *model, const char *path, struct error *err) {
    *model = (struct model){0};
    if (meta_graph_read(&model->meta, path, err) < 0)
        return -1;
    return model_open(model, err);
}

int model_weight_keys(const struct model *model, struct names *keys, struct error *err) {
    for (size_t w = 0; w < model->weight_count; w++)
        if (names_add(keys, model->weights[w]->key, err) < 0)
            return -1;
    if (keys->count != model->weight_count)
        return corrupt(model, "two of its weights have one name", err);
    return 0;
}

int model_learnt_keys(const struct model *model, struct names *keys, struct error *err) {
    if (model_weight_keys(model, keys, err) < 0)
        return -1;
    for (size_t i = 0; i < model->pair_variable_count; i++)
        if (names_add(keys, model->pair_variables[i]->key, err) < 0)
            return -1;
    if (keys->count != model->weight_count + model->pair_variable_count)
        return corrupt(model, "two of its weights have one name", err);
    return 0;
}

bool model_needs_all_input_rows(const struct model *model) {
    return loss_of(&model->description.config) == &loss_features;
}

void model_release(struct model *model) {
    meta_graph_release(&model->meta);
    graph_release(&model->graph);
    description_release(&model->description);
    names_release(&model->roles);
    free(model->variables);
    free(model->weights);
    *model = (struct model){0};
}

int model_blame(const struct model *model, struct error *err) {
    if (!*err->hint)
        error_replace_hint(err, "the graph may be damaged: copy it again, or write it again with gae-build");
    return error_wrap(err, "'%s'", model->meta.origin);
}

int model_initialise(const struct model *model, struct session *session, struct error *err) {
    int rc = 0;
    /* One at a time, so that only one initial value is in memory. */
    for (size_t i = 0; rc == 0 && i < model->variable_count; i++) {
        const struct model_variable *variable = &model->variables[i];
        const struct tensor *value = &session->variables[variable->node];
        struct plan *plan =
            plan_create(session, (struct plan_request){.targets = &variable->initializer, .target_count = 1}, err);
        if (!plan || plan_run(plan, err) < 0)
            rc = model_blame(model, err);
        else if (value->dtype != variable->dtype || !shape_equal(&value->shape, &variable->shape))
            rc = corrupt(model, "an initializer does not suit its variable", err);
        plan_free(plan);
    }
    return rc;
}

static const struct tensor *checked_embeddings(const struct model *model, const struct plan *plan, size_t nodes,
                                               struct error *err) {
    const struct tensor *embeddings = plan_result(plan, 0);
    if (embeddings->dtype == DTYPE_FLOAT32 &&
        shape_equal(&embeddings->shape, &SHAPE_MATRIX(nodes, description_width(&model->description))))
        return embeddings;
    corrupt(model, "its embeddings do not have the shape that it describes", err);
    return NULL;
}

const struct tensor *model_embed(const struct model *model, struct plan *plan, size_t nodes, struct error *err) {
    if (plan_run(plan, err) == 0)
        return checked_embeddings(model, plan, nodes, err);
    model_blame(model, err);
    return NULL;
}

const struct tensor *model_embed_resident(const struct model *model, struct session *session, struct plan *plan,
                                          size_t nodes, struct error *err) {
    if (plan_run_resident(plan, err) < 0) {
        model_blame(model, err);
        return NULL;
    }
    if (model->description.config.decoder == DECODER_MLP &&
        (session_read_variable(session, model->decoder_hidden->node, err) < 0 ||
         session_read_variable(session, model->decoder_output->node, err) < 0))
        return NULL;
    return checked_embeddings(model, plan, nodes, err);
}

int model_read_tensor(struct checkpoint *checkpoint, const struct stored_tensor *stored,
                      const struct model_variable *variable, struct tensor *value, struct error *err) {
    enum dtype dtype = variable->dtype;
    if (stored->dtype != dtype)
        return error_set(err, "convert it, through 'gae-ckpt export' and 'gae-ckpt import'",
                         "'%s': '%s' is %s, but the model needs %s", checkpoint->prefix, stored->name,
                         dtype_name(stored->dtype), dtype_name(dtype));
    struct loaded_tensor loaded = {.tensor = *value};
    int rc = checkpoint_read(checkpoint, stored, &loaded, err);
    *value = loaded.tensor;
    if (rc == 0 && variable->kind != VARIABLE_COMPANION && !tensor_is_finite(value))
        return error_set(err, "the training that wrote it diverged; use an earlier checkpoint",
                         "'%s': '%s' holds values that are not finite", checkpoint->prefix, stored->name);
    return rc;
}

int model_read_variable(const struct model *model, const struct model_variable *variable, struct checkpoint *checkpoint,
                        struct tensor *value, struct error *err) {
    const struct stored_tensor *stored = checkpoint_find(checkpoint, variable->key);
    if (stored && shape_equal(&stored->shape, &variable->shape))
        return model_read_tensor(checkpoint, stored, variable, value, err);
    return error_set(err,
                     "the .meta file and the checkpoint do not belong together; 'gae-ckpt list' shows its contents",
                     "'%s' has no tensor '%s' of shape %s, which '%s' needs", checkpoint->prefix, variable->key,
                     shape_format(&variable->shape).text, model->meta.origin);
}

int model_load(const struct model *model, struct checkpoint *checkpoint, bool weights_only, struct session *session,
               struct error *err) {
    for (const struct model_variable *v = model->variables; v < model->variables + model->variable_count; v++)
        if ((!weights_only || v->kind == VARIABLE_WEIGHT || v->kind == VARIABLE_PAIR) &&
            model_read_variable(model, v, checkpoint, &session->variables[v->node], err) < 0)
            return -1;
    return 0;
}
