#include "tfio/rename/meta_rename.h"

#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "tfio/wire.h"

#define COLOCATION "loc:@"
enum { DEEPEST_MESSAGE = 32 };

static const char *const VARIABLE_OPS[] = {"VariableV2", "Variable", "VarHandleOp", NULL};
/* What TensorFlow puts under a variable's name. Anything else there may be someone's feed or result. */
static const char *const HELPERS[] = {"Assign", "read", "Read", "Initializer", "initial_value", "IsInitialized", NULL};

struct editor {
    Tf__MetaGraph *meta;
    const struct renaming *renaming;
    struct names nodes;
    const char **new_names; /* by node; NULL where it keeps its name */
    struct message_maker maker;
};

/* The first `start_length` bytes of `start`, then `middle` and `end`; "" once memory has run out. */
static char *joined(struct editor *e, const char *start, size_t start_length, const char *middle, const char *end) {
    char *text = e->maker.failed
                     ? NULL
                     : arena_format(e->maker.arena, e->maker.err, "%.*s%s%s", (int)start_length, start, middle, end);
    e->maker.failed = !text;
    static char nothing[1];
    return text ? text : nothing;
}

/* A variable's node is named like its key, or like the key and "/part_N" if it is a partition. */
static const char *name_for_variable(struct editor *e, const char *name) {
    const char *part = strstr(name, "/part_");
    bool whole = checkpoint_find(e->renaming->source, name) || !part;
    const char *rest = whole ? "" : part + strlen("/part_") + strspn(part + strlen("/part_"), "0123456789");
    const char *key = whole ? name : joined(e, name, (size_t)(part - name), "", rest);
    const char *new = renaming_find(e->renaming, key);
    if (!new || text_equal(new, key) || !text_ends_with(new, rest))
        return NULL;
    return whole ? new : joined(e, new, strlen(new) - strlen(rest), "", part);
}

static const char *name_for_helper(struct editor *e, const char *name) {
    char *owner = joined(e, "", 0, "", name);
    for (char *slash; (slash = strrchr(owner, '/'));) {
        *slash = '\0';
        int32_t number = names_find(&e->nodes, owner);
        if (number >= 0 && text_is_one_of(e->meta->graph->node[number]->op, VARIABLE_OPS))
            return e->new_names[number] && text_is_one_of(slash + 1, HELPERS)
                       ? joined(e, "", 0, e->new_names[number], name + strlen(owner))
                       : NULL;
    }
    return NULL;
}

/* Returns the first new name that no node can have, or NULL. */
static const char *choose_names(struct editor *e) {
    Tf__Node *const *nodes = e->meta->graph->node;
    for (size_t n = 0; n < e->nodes.count; n++)
        if (text_is_one_of(nodes[n]->op, VARIABLE_OPS))
            e->new_names[n] = name_for_variable(e, nodes[n]->name);
    for (size_t n = 0; n < e->nodes.count; n++)
        if (!text_is_one_of(nodes[n]->op, VARIABLE_OPS) && !text_starts_with(nodes[n]->op, "Placeholder"))
            e->new_names[n] = name_for_helper(e, nodes[n]->name);
    struct names taken = {0};
    const char *unusable = NULL;
    for (size_t n = 0; !unusable && n < e->nodes.count; n++) {
        const char *name = e->new_names[n] ? e->new_names[n] : nodes[n]->name;
        int32_t number = names_add(&taken, name, e->maker.err);
        e->maker.failed |= number < 0;
        if ((size_t)number != n || (e->new_names[n] && !node_name_is_valid(name)))
            unusable = name;
    }
    names_release(&taken);
    return unusable;
}

/* "name", "name:1" or "^name" under the new names; NULL if it does not change. */
static char *renamed_reference(struct editor *e, const char *reference) {
    size_t start = *reference == '^', length = strcspn(reference + start, ":");
    const char *output = reference + start + length;
    if (*output && output[1 + strspn(output + 1, "0123456789")])
        return NULL;
    int32_t number = names_find(&e->nodes, joined(e, reference + start, length, "", ""));
    return number >= 0 && e->new_names[number] ? joined(e, reference, start, e->new_names[number], output) : NULL;
}

static void update_reference(struct editor *e, char **reference) {
    char *renamed = *reference ? renamed_reference(e, *reference) : NULL;
    if (renamed)
        *reference = renamed;
}

static void update_bytes(struct editor *e, ProtobufCBinaryData *value, const char *lead) {
    const char *text = (char *)message_bytes(&e->maker, value->data, value->len).data;
    const char *renamed = text && text_starts_with(text, lead) ? renamed_reference(e, text + strlen(lead)) : NULL;
    if (renamed)
        *value = message_bytes(&e->maker, joined(e, "", 0, lead, renamed), strlen(lead) + strlen(renamed));
}

static void update_node(struct editor *e, Tf__Node *node) {
    const Tf__AttrValue *colocated = node_message_attr(node, "_class", TF__ATTR_VALUE__VALUE_LIST);
    Tf__AttrValue *shared = node_message_attr(node, "shared_name", TF__ATTR_VALUE__VALUE_S);
    update_reference(e, &node->name);
    for (size_t i = 0; i < node->n_input; i++)
        update_reference(e, &node->input[i]);
    for (size_t i = 0; colocated && colocated->list && i < colocated->list->n_s; i++)
        update_bytes(e, &colocated->list->s[i], COLOCATION);
    if (shared && text_is_one_of(node->op, VARIABLE_OPS))
        update_bytes(e, &shared->s, "");
}

static const char *renamed_text(struct editor *e, struct bytes value, bool tensors_only) {
    if (!value.size || memchr(value.data, 0, value.size) || (tensors_only && !memchr(value.data, ':', value.size)))
        return NULL;
    const char *text = joined(e, value.data, value.size, "", ""), *key = renaming_find(e->renaming, text);
    /* A partition records its whole variable's key. */
    return key && !text_equal(key, text) ? key : renamed_reference(e, text);
}

/* Collections hold messages of many types, with names at any depth: variables, savers, loop contexts, queue runners.
 * Rather than know each schema, this follows the wire format and replaces every string that is exactly an old name.
 * Returns whether `value` changed, in which case its replacement was appended to `out`. */
static bool rewrite_serialized(struct editor *e, struct bytes value, bool tensors_only, int depth, struct buffer *out) {
    const char *renamed = renamed_text(e, value, tensors_only);
    if (renamed) {
        buffer_append_string(out, renamed);
        return true;
    }
    bool changed = false, sound = depth < DEEPEST_MESSAGE;
    for (struct bytes rest = value, field; sound && rest.size;) {
        const char *start = rest.data;
        uint64_t tag, size = 0;
        struct buffer inner = {0};
        sound = wire_take_varint(&rest, &tag) && tag >= 8;
        unsigned type = tag & 7;
        if (sound && (type == WIRE_VARINT || type == WIRE_LENGTH))
            sound = wire_take_varint(&rest, &size);
        if (type == WIRE_VARINT)
            size = 0; /* that was its value */
        else if (type == WIRE_64_BITS)
            size = 8;
        else if (type == WIRE_32_BITS)
            size = 4;
        sound = sound && (type <= WIRE_LENGTH || type == WIRE_32_BITS) && wire_take_bytes(&rest, size, &field);
        if (sound && type == WIRE_LENGTH && rewrite_serialized(e, field, tensors_only, depth + 1, &inner)) {
            wire_put_varint(out, tag);
            wire_put_varint(out, inner.size);
            buffer_append(out, inner.data, inner.size);
            out->failed |= inner.failed;
            changed = true;
        } else {
            buffer_append(out, start, (size_t)(rest.data - start));
        }
        buffer_release(&inner);
    }
    return sound && changed;
}

static void update_serialized(struct editor *e, ProtobufCBinaryData *values, size_t count, bool tensors_only) {
    for (size_t i = 0; i < count; i++) {
        struct buffer out = {0};
        if (rewrite_serialized(e, (struct bytes){(char *)values[i].data, values[i].len}, tensors_only, 0, &out))
            values[i] = message_bytes(&e->maker, out.data, out.size);
        e->maker.failed |= buffer_check(&out, e->maker.err) < 0;
        buffer_release(&out);
    }
}

static void update_everything(struct editor *e) {
    for (size_t n = 0; n < e->meta->graph->n_node; n++)
        update_node(e, e->meta->graph->node[n]);
    for (size_t c = 0; c < e->meta->n_collection; c++) {
        const Tf__Collection *collection = e->meta->collection[c]->value;
        bool has_nodes = collection && collection->kind_case == TF__COLLECTION__KIND_NODES && collection->nodes;
        for (size_t i = 0; has_nodes && i < collection->nodes->n_value; i++)
            update_reference(e, &collection->nodes->value[i]);
        /* Our own blobs are roles and feature names, never nodes. */
        if (collection && collection->kind_case == TF__COLLECTION__KIND_BLOBS && collection->blobs &&
            !text_starts_with(e->meta->collection[c]->key, "gae/"))
            update_serialized(e, collection->blobs->value, collection->blobs->n_value, false);
    }
    update_serialized(e, e->meta->signature, e->meta->n_signature, true); /* only "node:k", so that aliases stay */
}

/* Without a saver, TensorFlow makes one that takes node names as keys. */
static int check_without_saver(const struct editor *e, const char *unusable) {
    if (e->meta->saver)
        return error_set(e->maker.err, NULL, "it restores through a function, which cannot be rewritten");
    if (unusable)
        return error_set(e->maker.err, NULL, "it has no saver, and '%s' cannot be the name of one of its nodes",
                         unusable);
    for (size_t n = 0; n < e->nodes.count; n++)
        if (text_is_one_of(e->meta->graph->node[n]->op, VARIABLE_OPS) && !renaming_find(e->renaming, e->nodes.items[n]))
            return error_set(e->maker.err, NULL, "it has the variable '%s', which is dropped", e->nodes.items[n]);
    return 0;
}

static int edit(struct editor *e, struct meta_graph *meta) {
    struct error *err = e->maker.err;
    bool has_saver;
    for (size_t n = 0; n < e->meta->graph->n_node; n++) {
        int32_t number = names_add(&e->nodes, e->meta->graph->node[n]->name, err);
        if (number < 0)
            return -1;
        if ((size_t)number != n)
            return error_set(err, NULL, "two of its nodes are named '%s'", e->nodes.items[number]);
    }
    if (!(e->new_names = message_array(&e->maker, e->nodes.count, sizeof *e->new_names)) ||
        meta_rename_keys(meta, &e->nodes, e->renaming, &has_saver, err) < 0)
        return -1;
    const char *unusable = choose_names(e);
    if (e->maker.failed || (!has_saver && check_without_saver(e, unusable) < 0))
        return -1;
    if (unusable) {
        notice("'%s' cannot name a node of the graph, so the .meta keeps its node names and takes only the new keys",
               unusable);
        memset(e->new_names, 0, e->nodes.count * sizeof *e->new_names);
    }
    update_everything(e);
    return message_maker_status(&e->maker);
}

int meta_rename(struct meta_graph *meta, const struct renaming *renaming, struct error *err) {
    struct editor e = {.meta = meta->message, .renaming = renaming, .maker = {&meta->storage, err, false}};
    int rc = edit(&e, meta);
    names_release(&e.nodes);
    return rc;
}
