#include "tfio/message.h"

#include <string.h>

#include "base/memory.h"
#include "tfio/wire.h"

void *message_array(struct message_maker *maker, size_t count, size_t size) {
    void *items = maker->failed ? NULL : arena_array(maker->arena, count, size, maker->err);
    maker->failed = !items;
    return items;
}

void *message_new(struct message_maker *maker, const ProtobufCMessageDescriptor *descriptor) {
    void *message = message_array(maker, 1, descriptor->sizeof_message);
    if (message)
        protobuf_c_message_init(descriptor, message);
    return message;
}

ProtobufCBinaryData message_bytes(struct message_maker *maker, const void *bytes, size_t size) {
    uint8_t *copy = maker->failed ? NULL : (uint8_t *)arena_text(maker->arena, bytes, size, maker->err);
    maker->failed = !copy;
    return (ProtobufCBinaryData){copy ? size : 0, copy};
}

char *message_string(struct message_maker *maker, const char *text) {
    return (char *)message_bytes(maker, text, strlen(text)).data;
}

ProtobufCBinaryData message_serialized(struct message_maker *maker, const void *message) {
    uint8_t *bytes = maker->failed ? NULL : message_array(maker, protobuf_c_message_get_packed_size(message), 1);
    return (ProtobufCBinaryData){bytes ? protobuf_c_message_pack(message, bytes) : 0, bytes};
}

void message_append(struct message_maker *maker, void *array_address, size_t *count, void *item) {
    void **old, **grown = message_array(maker, *count + 1, sizeof *grown);
    if (!grown)
        return;
    memcpy(&old, array_address, sizeof old);
    if (*count)
        memcpy(grown, old, *count * sizeof *grown);
    grown[(*count)++] = item;
    memcpy(array_address, &grown, sizeof grown);
}

static void *allocate(void *maker, size_t size) {
    return message_array(maker, size, 1);
}

static void keep(void *maker, void *memory) {
    (void)maker;
    (void)memory;
}

/* The messages that one field of `parent` holds; an absent one may be NULL. */
static size_t nested_messages(const ProtobufCMessage *parent, const ProtobufCFieldDescriptor *field,
                              ProtobufCMessage *const **items) {
    const void *value = (const char *)parent + field->offset;
    const void *quantifier = (const char *)parent + field->quantifier_offset;
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return 0;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *items = *(ProtobufCMessage *const *const *)value;
        return *(const size_t *)quantifier;
    }
    *items = value;
    return !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) || *(const uint32_t *)quantifier == field->id;
}

/* protobuf-c keeps a field whose number the format forbids, and would write it back for no reader to accept. */
static bool has_legal_numbers(const ProtobufCMessage *message) {
    enum { LARGEST_NUMBER = (1 << 29) - 1 };
    for (unsigned i = 0; i < message->n_unknown_fields; i++)
        if (message->unknown_fields[i].tag == 0 || message->unknown_fields[i].tag > LARGEST_NUMBER)
            return false;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        ProtobufCMessage *const *items = NULL;
        for (size_t n = nested_messages(message, &message->descriptor->fields[i], &items); n-- > 0;)
            if (items[n] && !has_legal_numbers(items[n]))
                return false;
    }
    return true;
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor, struct bytes bytes,
                     const char *what, struct error *err) {
    struct message_maker maker = {arena, err, false};
    ProtobufCAllocator allocator = {allocate, keep, &maker};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, bytes.size, (const uint8_t *)bytes.data);
    if (message && !has_legal_numbers(message))
        message = NULL;
    if (!message && !maker.failed)
        error_set(err, DAMAGE_HINT, "%s is malformed or cut short", what);
    return message;
}

int message_pack(const void *message, struct buffer *out, struct error *err) {
    size_t size = protobuf_c_message_get_packed_size(message);
    if (size > INT32_MAX)
        return error_set(err, NULL, "a protocol buffer of %zu bytes is over the format's limit of 2 GiB", size);
    char *room = buffer_extend(out, size);
    if (room)
        protobuf_c_message_pack(message, (uint8_t *)room);
    return buffer_check(out, err);
}

bool shape_from_message(const Tf__Shape *message, struct shape *shape) {
    *shape = SHAPE_SCALAR;
    if (message && message->n_dim > SHAPE_MAX_RANK)
        return false;
    if (message)
        shape->rank = message->unknown_rank ? SHAPE_UNKNOWN : (int)message->n_dim;
    for (int axis = 0; message && axis < shape->rank; axis++)
        shape->dims[axis] = message->dim[axis]->size;
    return true;
}

Tf__Shape *shape_to_message(struct message_maker *maker, const struct shape *shape) {
    Tf__Shape *message = message_new(maker, &tf__shape__descriptor);
    if (!message)
        return NULL;
    message->unknown_rank = shape->rank == SHAPE_UNKNOWN;
    for (int axis = 0; axis < shape->rank; axis++) {
        Tf__Shape__Dim *dim = message_new(maker, &tf__shape__dim__descriptor);
        if (dim)
            dim->size = shape->dims[axis];
        MESSAGE_APPEND(maker, message, dim, dim);
    }
    return message;
}

struct value_list {
    const void *items;
    size_t count, item_size;
};

/* Narrow types are listed in wider integers, whose low bytes come first. */
static struct value_list list_for(const Tf__Tensor *m, enum dtype dtype) {
    switch (dtype) {
    case DTYPE_FLOAT32:
        return (struct value_list){m->float_val, m->n_float_val, sizeof(float)};
    case DTYPE_FLOAT64:
        return (struct value_list){m->double_val, m->n_double_val, sizeof(double)};
    case DTYPE_COMPLEX64:
        return (struct value_list){m->scomplex_val, m->n_scomplex_val / 2, 2 * sizeof(float)};
    case DTYPE_COMPLEX128:
        return (struct value_list){m->dcomplex_val, m->n_dcomplex_val / 2, 2 * sizeof(double)};
    case DTYPE_INT64:
        return (struct value_list){m->int64_val, m->n_int64_val, sizeof(int64_t)};
    case DTYPE_UINT32:
        return (struct value_list){m->uint32_val, m->n_uint32_val, sizeof(uint32_t)};
    case DTYPE_UINT64:
        return (struct value_list){m->uint64_val, m->n_uint64_val, sizeof(uint64_t)};
    case DTYPE_BOOL:
        return (struct value_list){m->bool_val, m->n_bool_val, sizeof(protobuf_c_boolean)};
    case DTYPE_FLOAT16:
    case DTYPE_BFLOAT16:
        return (struct value_list){m->half_val, m->n_half_val, sizeof(int32_t)};
    case DTYPE_STRING:
        return (struct value_list){m->string_val, m->n_string_val, sizeof(ProtobufCBinaryData)};
    default:
        return (struct value_list){m->int_val, m->n_int_val, sizeof(int32_t)};
    }
}

size_t tensor_message_listed(const Tf__Tensor *message, enum dtype dtype) {
    return list_for(message, dtype).count;
}

bool tensor_from_message(const Tf__Tensor *message, struct tensor *tensor) {
    size_t count = tensor_count(tensor), size = dtype_size(tensor->dtype);
    if (message->content.len) {
        if (tensor->dtype == DTYPE_STRING || message->content.len != count * size)
            return false;
        memcpy(tensor->data, message->content.data, count * size);
        return true;
    }
    struct value_list list = list_for(message, tensor->dtype);
    if (!list.count)
        memset(tensor->data, 0, count * size);
    for (size_t i = 0; list.count && i < count; i++) {
        size_t from = MIN(i, list.count - 1);
        if (tensor->dtype == DTYPE_STRING)
            tensor->strings[i] = (struct bytes){(char *)message->string_val[from].data, message->string_val[from].len};
        else
            memcpy((char *)tensor->data + i * size, (const char *)list.items + from * list.item_size, size);
    }
    return list.count <= count;
}

Tf__Tensor *tensor_to_message(struct message_maker *maker, const struct tensor *tensor) {
    Tf__Tensor *message = message_new(maker, &tf__tensor__descriptor);
    if (!message)
        return NULL;
    message->dtype = (int32_t)tensor->dtype;
    message->shape = shape_to_message(maker, &tensor->shape);
    if (tensor->dtype != DTYPE_STRING) {
        message->content = message_bytes(maker, tensor->data, tensor_bytes(tensor));
        return message;
    }
    message->string_val = message_array(maker, tensor_count(tensor), sizeof *message->string_val);
    for (size_t i = 0; message->string_val && i < tensor_count(tensor); i++)
        message->string_val[message->n_string_val++] =
            message_bytes(maker, tensor->strings[i].data, tensor->strings[i].size);
    return message;
}
