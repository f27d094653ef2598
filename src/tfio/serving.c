/* The signatures, assets and init op of saved_model.h. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tfio/saved_model.h"
#include "tfio/wire.h"

#define INIT_SIGNATURE "__saved_model_init_op"
#define INIT_COLLECTION "saved_model_main_op"

static void *unpack(struct meta_graph *meta, const ProtobufCMessageDescriptor *descriptor, ProtobufCBinaryData bytes,
                    const char *what, struct error *err) {
    void *message =
        message_unpack(&meta->storage, descriptor, (struct bytes){(char *)bytes.data, bytes.len}, what, err);
    if (!message) {
        error_wrap(err, "'%s'", meta->origin);
        error_replace_hint(err, DAMAGE_HINT);
    }
    return message;
}

static int compare_aliases(const void *a, const void *b) {
    return text_compare_naturally(((const struct aliased *)a)->alias, ((const struct aliased *)b)->alias);
}

static struct aliased *read_aliases(struct arena *arena, Tf__NamedTensorInfo *const *listed, size_t listed_count,
                                    size_t *count, struct error *err) {
    static const char *const PARTS[] = {"indices", "values", "shape"};
    struct aliased *aliases = arena_array(arena, COUNT_OF(PARTS) * listed_count, sizeof *aliases, err);
    for (size_t i = 0; aliases && i < listed_count; i++) {
        const Tf__TensorInfo *info = listed[i]->value;
        if (!info || !info->sparse) {
            aliases[(*count)++] = (struct aliased){listed[i]->key, info ? info->name : ""};
            continue;
        }
        const char *tensors[] = {info->sparse->indices, info->sparse->values, info->sparse->shape};
        for (size_t k = 0; k < COUNT_OF(PARTS); k++) {
            aliases[*count] = (struct aliased){arena_format(arena, err, "%s/%s", listed[i]->key, PARTS[k]), tensors[k]};
            if (!aliases[(*count)++].alias)
                return NULL;
        }
    }
    if (aliases)
        qsort(aliases, *count, sizeof *aliases, compare_aliases);
    return aliases;
}

static int compare_signatures(const void *a, const void *b) {
    return text_compare_naturally(((const struct signature *)a)->name, ((const struct signature *)b)->name);
}

static int read_signatures(struct meta_graph *meta, struct serving *serving, struct error *err) {
    struct arena *arena = &meta->storage;
    if (!(serving->signatures = arena_array(arena, meta->message->n_signature, sizeof *serving->signatures, err)))
        return -1;
    for (size_t i = 0; i < meta->message->n_signature; i++) {
        const Tf__NamedSignature *named =
            unpack(meta, &tf__named_signature__descriptor, meta->message->signature[i], "a signature", err);
        if (!named)
            return -1;
        const Tf__Signature *message = named->value ? named->value : &(Tf__Signature)TF__SIGNATURE__INIT;
        struct signature signature = {.name = named->key, .method = message->method};
        if (!(signature.inputs = read_aliases(arena, message->input, message->n_input, &signature.input_count, err)) ||
            !(signature.outputs =
                  read_aliases(arena, message->output, message->n_output, &signature.output_count, err)))
            return -1;
        if (!text_equal(named->key, INIT_SIGNATURE))
            serving->signatures[serving->signature_count++] = signature;
        else if (signature.output_count)
            serving->init_op = signature.outputs[0].tensor;
    }
    qsort(serving->signatures, serving->signature_count, sizeof *serving->signatures, compare_signatures);
    return 0;
}

/* TensorFlow 2 lists the assets in a field of the graph, and TensorFlow 1 in a collection. */
static int read_assets(struct meta_graph *meta, struct serving *serving, struct error *err) {
    const Tf__AnyList *collected = meta->message->n_asset ? NULL : meta_graph_messages(meta, "saved_model_assets");
    size_t count = collected ? collected->n_value : meta->message->n_asset;
    if (!(serving->assets = arena_array(&meta->storage, count, sizeof *serving->assets, err)))
        return -1;
    for (size_t i = 0; i < count; i++) {
        const Tf__Asset *asset =
            unpack(meta, &tf__asset__descriptor, collected ? collected->value[i]->value : meta->message->asset[i],
                   "an asset", err);
        if (!asset)
            return -1;
        if (asset->tensor)
            serving->assets[serving->asset_count++] = (struct aliased){asset->filename, asset->tensor->name};
    }
    return 0;
}

int serving_read(struct meta_graph *meta, struct serving *serving, struct error *err) {
    static const char *const INIT_COLLECTIONS[] = {INIT_COLLECTION, "legacy_init_op"};
    *serving = (struct serving){0};
    if (read_signatures(meta, serving, err) < 0 || read_assets(meta, serving, err) < 0)
        return -1;
    for (size_t i = 0; !serving->init_op && i < COUNT_OF(INIT_COLLECTIONS); i++) {
        const Tf__NodeList *listed = meta_graph_nodes(meta, INIT_COLLECTIONS[i]);
        serving->init_op = listed && listed->n_value ? listed->value[0] : NULL;
    }
    return 0;
}

int serving_set_init_op(struct meta_graph *meta, const char *node, struct error *err) {
    return meta_graph_set_nodes(meta, INIT_COLLECTION, &(struct names){.items = &node, .count = 1}, err);
}

static Tf__NamedTensorInfo *describe_tensor(struct message_maker *maker, const struct graph *graph,
                                            struct aliased tensor) {
    Tf__NamedTensorInfo *named = message_new(maker, &tf__named_tensor_info__descriptor);
    Tf__TensorInfo *info = message_new(maker, &tf__tensor_info__descriptor);
    struct port port;
    if (!named || !info || graph_find_port(graph, tensor.tensor, &port, maker->err) < 0 ||
        !(info->name = arena_format(maker->arena, maker->err, "%s:0", tensor.tensor))) {
        maker->failed = true;
        return NULL;
    }
    struct shape shape = graph_port_shape(graph, port);
    info->dtype = (int32_t)graph_port_dtype(graph, port);
    info->shape = shape_to_message(maker, &shape);
    named->key = message_string(maker, tensor.alias);
    named->value = info;
    return named;
}

int serving_add_signature(struct meta_graph *meta, const struct graph *graph, const struct signature *signature,
                          struct error *err) {
    struct message_maker maker = {&meta->storage, err, false};
    Tf__MetaGraph *whole = meta->message;
    Tf__Signature message = TF__SIGNATURE__INIT;
    Tf__NamedSignature named = TF__NAMED_SIGNATURE__INIT;
    for (size_t i = 0; i < signature->input_count; i++)
        MESSAGE_APPEND(&maker, &message, input, describe_tensor(&maker, graph, signature->inputs[i]));
    for (size_t i = 0; i < signature->output_count; i++)
        MESSAGE_APPEND(&maker, &message, output, describe_tensor(&maker, graph, signature->outputs[i]));
    message.method = message_string(&maker, signature->method);
    named.key = message_string(&maker, signature->name);
    named.value = &message;
    ProtobufCBinaryData *all = message_array(&maker, whole->n_signature + 1, sizeof *all);
    if (!all)
        return -1;
    for (size_t i = 0; i < whole->n_signature; i++)
        all[i] = whole->signature[i];
    all[whole->n_signature++] = message_serialized(&maker, &named);
    whole->signature = all;
    return message_maker_status(&maker);
}
