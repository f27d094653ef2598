#include "model/foreign/from_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/foreign/choice.h"
#include "tfio/object_checkpoint.h"

#define LAYER_WORD "graphconvolution"
#define OWN_CONFIG_HINT                                                                                                \
    "put its .meta file beside it; or give a config (--config, or CONFIG with make), and match the names with --map"
#define SIGNATURE_HINT                                                                                                 \
    "save the model with its graph: model.export(DIR) in Keras, or tf.saved_model.save with signatures=; or give a "   \
    "config (--config, or CONFIG with make), and match the names with --map"

struct layer {
    const struct stored_tensor *stored;
    size_t scope_length; /* without the slash */
    bool is_sparse;
    long number;
};

/* Matches [SCOPE/]graphconvolution[sparse]_N_vars[_K]/weights. */
static bool parse_layer(const struct stored_tensor *stored, struct layer *layer) {
    const char *name = stored->name, *start = NULL;
    for (const char *at = strstr(name, LAYER_WORD); at; at = strstr(at + 1, LAYER_WORD))
        start = at;
    if (!start || stored->shape.rank != 2)
        return false;
    *layer = (struct layer){stored, (size_t)(start - name) - (start > name && start[-1] == '/')};
    const char *at = start + strlen(LAYER_WORD);
    layer->is_sparse = text_starts_with(at, "sparse");
    at += layer->is_sparse ? strlen("sparse") : 0;
    char *end;
    if (*at != '_')
        return false;
    layer->number = strtol(at + 1, &end, 10);
    if (end == at + 1 || !text_starts_with(end, "_vars"))
        return false;
    end += strlen("_vars");
    return text_equal(end + strspn(end, "_0123456789"), "/weights");
}

static int compare_scopes(const struct layer *x, const struct layer *y) {
    int order = strncmp(x->stored->name, y->stored->name, MIN(x->scope_length, y->scope_length));
    return order ? order : (x->scope_length > y->scope_length) - (x->scope_length < y->scope_length);
}

/* By scope, then sparse layers before dense ones, then by number. */
static int compare_layers(const void *a, const void *b) {
    const struct layer *x = a, *y = b;
    if (compare_scopes(x, y))
        return compare_scopes(x, y);
    if (x->is_sparse != y->is_sparse)
        return y->is_sparse - x->is_sparse;
    return (x->number > y->number) - (x->number < y->number);
}

static int add_scope(struct names *scopes, const struct layer *layer, struct error *err) {
    char *scope = alloc_format(err, "%.*s", (int)layer->scope_length, layer->stored->name);
    int32_t number = scope ? names_add(scopes, *scope ? scope : "/", err) : -1;
    free(scope);
    return number;
}

static int report_scopes(const struct checkpoint *checkpoint, const struct names *scopes, const char *wanted,
                         struct error *err) {
    struct buffer list = {0};
    names_describe(scopes, 10, &list);
    if (!scopes->count)
        error_set(err, checkpoint_find(checkpoint, OBJECT_GRAPH_KEY) ? SIGNATURE_HINT : OWN_CONFIG_HINT,
                  "'%s' holds no GAE: it has no graph with layers, and no variables named like '%s'",
                  checkpoint->prefix, "gcnmodelae/graphconvolution_1_vars/weights");
    else if (wanted)
        error_set(err, NULL, "'%s' has no model in the scope '%s', only in %s", checkpoint->prefix, wanted,
                  buffer_text(&list));
    else
        error_set(err, NULL, "'%s' holds several models, in the scopes %s", checkpoint->prefix, buffer_text(&list));
    if (scopes->count)
        hint_option(err, "choose one", "scope", scopes->items[0]);
    buffer_release(&list);
    return -1;
}

static bool is_scope(const char *scope, const char *wanted) {
    size_t length = strlen(scope);
    return text_starts_with(wanted, scope) && (!wanted[length] || text_equal(wanted + length, "/"));
}

/* Keep only the layers of the chosen scope. */
static int choose_scope(const struct checkpoint *checkpoint, const char *wanted, struct layer *layers, size_t *count,
                        struct error *err) {
    struct names scopes = {0};
    size_t kept = 0;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < *count; i++) {
        int32_t number = add_scope(&scopes, &layers[i], err);
        if (number < 0)
            rc = -1;
        else if (!wanted || is_scope(scopes.items[number], wanted))
            layers[kept++] = layers[i];
    }
    if (rc == 0 && (!kept || (!wanted && scopes.count > 1)))
        rc = report_scopes(checkpoint, &scopes, wanted, err);
    *count = kept;
    names_release(&scopes);
    return rc;
}

/* Our layers have no other variable than their weights, so a bias, say, would be silently lost. */
static int refuse_extra_weights(const struct checkpoint *checkpoint, const struct layer *layer, struct error *err) {
    size_t folder = strlen(layer->stored->name) - strlen("weights");
    for (size_t i = 0; i < checkpoint->names.count; i++) {
        const char *name = checkpoint->names.items[i];
        if (strncmp(name, layer->stored->name, folder) == 0 && !text_equal(name + folder, "weights") &&
            !text_starts_with(name + folder, "weights/"))
            return error_set(err, OWN_CONFIG_HINT, "'%s' is not the paper's model: it also has '%s'",
                             checkpoint->prefix, name);
    }
    return 0;
}

/* If the last two layers have the same shape, they are a VGAE's mean and log-std. The exception is square ones in a
 * scope that has "modelae" in its name, as that of the paper's plain GAE does: those follow each other. */
static bool has_two_heads(const struct layer *layers, size_t count) {
    if (count < 2)
        return false;
    const struct layer *mean = &layers[count - 2], *last = &layers[count - 1];
    bool chains = mean->stored->shape.dims[1] == last->stored->shape.dims[0];
    return mean->is_sparse == last->is_sparse && shape_equal(&mean->stored->shape, &last->stored->shape) &&
           !(chains && strstr(last->stored->name, "modelae"));
}

static int describe(const struct checkpoint *checkpoint, const struct layer *layers, size_t count,
                    struct blueprint *blueprint, struct error *err) {
    struct config *config = &blueprint->config;
    *config = config_defaults();
    config->keep = KEEP_LAST;
    config->variational = has_two_heads(layers, count);
    size_t depth = count - config->variational;
    const struct shape *first = &layers[0].stored->shape;
    int64_t *widths = alloc_array(depth, sizeof *widths, err); /* the hidden layers', then the embeddings' */
    if (!widths)
        return -1;
    config->hidden = (struct widths){.count = depth - 1, .items = widths, .allocated = widths};
    for (size_t i = 0; i < depth; i++) {
        const struct shape *shape = &layers[i].stored->shape;
        bool takes_its_input = i ? !layers[i].is_sparse && shape->dims[0] == widths[i - 1]
                                 : shape->dims[0] >= 1 && shape->dims[0] <= MOST_FEATURE_COLUMNS;
        if (!takes_its_input || shape->dims[1] < 1 || shape->dims[1] > WIDEST_LAYER)
            return error_set(err, OWN_CONFIG_HINT, "'%s': its layers do not form one encoder; '%s' has shape %s",
                             checkpoint->prefix, layers[i].stored->name, shape_format(shape).text);
        widths[i] = shape->dims[1];
    }
    config->latent = widths[depth - 1];
    blueprint->feature_width = (size_t)first->dims[0];
    return 0;
}

int blueprint_from_names(const struct checkpoint *checkpoint, const char *scope, struct blueprint *blueprint,
                         struct error *err) {
    struct layer *layers = alloc_array(checkpoint->names.count, sizeof *layers, err);
    size_t count = 0;
    if (!layers)
        return -1;
    for (size_t i = 0; i < checkpoint->names.count; i++)
        count += parse_layer(&checkpoint->tensors[i], &layers[count]);
    qsort(layers, count, sizeof *layers, compare_layers);
    int rc = choose_scope(checkpoint, scope, layers, &count, err);
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (refuse_extra_weights(checkpoint, &layers[i], err) < 0 ||
            names_add(&blueprint->keys, layers[i].stored->name, err) < 0)
            rc = -1;
    if (rc == 0)
        rc = describe(checkpoint, layers, count, blueprint, err);
    free(layers);
    return rc;
}
