#include "dataset/readers/edge_intake.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

#define LONG_ID UINT32_MAX /* no UTF-8 has these bytes */
enum { HEAD_BYTES = 8, SHORT_BYTES = 12, FIRST_SLOTS = 8 * INTAKE_BATCH };

static size_t home_of(struct intake_slot key, size_t slot_count) {
    return hash_mix(key.head + 0x9E3779B97F4A7C15U * key.tail) & (slot_count - 1);
}

static int double_slots(struct edge_intake *intake, struct error *err) {
    size_t count = MAX(FIRST_SLOTS, 2 * intake->slot_count);
    struct intake_slot *slots = alloc_array(count, sizeof *slots, err);
    if (!slots)
        return -1;
    for (size_t old = 0; old < intake->slot_count; old++) {
        if (!intake->slots[old].position)
            continue;
        size_t at = home_of(intake->slots[old], count);
        while (slots[at].position)
            at = (at + 1) & (count - 1);
        slots[at] = intake->slots[old];
    }
    free(intake->slots);
    intake->slots = slots;
    intake->slot_count = count;
    return 0;
}

static uint64_t hash_long_id(const char *id, size_t length) {
    uint64_t hash = length, word;
    for (size_t at = 0; at < length; at += sizeof word) {
        memcpy(&word, id + MIN(at, length - sizeof word), sizeof word);
        hash = hash_mix(hash ^ word);
    }
    return hash;
}

static void queue_id(struct edge_intake *intake, const char *id, size_t place) {
    struct intake_slot key = {0};
    size_t length = 0;
    for (; id[length] && length < HEAD_BYTES; length++)
        key.head |= (uint64_t)(unsigned char)id[length] << 8 * length;
    for (; id[length] && length < SHORT_BYTES; length++)
        key.tail |= (uint32_t)(unsigned char)id[length] << 8 * (length - HEAD_BYTES);
    if (id[length]) {
        length += strlen(id + length);
        key = (struct intake_slot){hash_long_id(id, length), LONG_ID};
        intake->text_at[place] = intake->long_ids.size;
        buffer_append(&intake->long_ids, id, length + 1);
    }
    intake->keys[place] = key;
    __builtin_prefetch(&intake->slots[home_of(key, intake->slot_count)]);
}

int edge_intake_add(struct edge_intake *intake, const char *a, const char *b, float weight, struct error *err) {
    if (!intake->waiting && 2 * (intake->draft->ids.count + COUNT_OF(intake->keys)) > intake->slot_count &&
        double_slots(intake, err) < 0)
        return -1;
    queue_id(intake, a, 2 * intake->waiting);
    queue_id(intake, b, 2 * intake->waiting + 1);
    intake->weights[intake->waiting++] = weight;
    return intake->waiting == INTAKE_BATCH ? edge_intake_flush(intake, err) : 0;
}

/* The slot with this key, or the empty one where it belongs. A NULL `long_id` trusts the hash. */
static struct intake_slot *probe(const struct edge_intake *intake, struct intake_slot key, const char *long_id) {
    for (size_t at = home_of(key, intake->slot_count);; at = (at + 1) & (intake->slot_count - 1)) {
        struct intake_slot *slot = &intake->slots[at];
        if (!slot->position || (slot->head == key.head && slot->tail == key.tail &&
                                (!long_id || strcmp(intake->draft->ids.items[slot->position - 1], long_id) == 0)))
            return slot;
    }
}

static void fetch_long_ids(struct edge_intake *intake) {
    const char **items = intake->draft->ids.items;
    struct intake_slot *keys = intake->keys;
    for (size_t i = 0; i < 2 * intake->waiting; i++)
        if (keys[i].tail == LONG_ID && (keys[i].position = probe(intake, keys[i], NULL)->position))
            __builtin_prefetch(&items[keys[i].position - 1]);
    for (size_t i = 0; i < 2 * intake->waiting; i++)
        if (keys[i].position)
            __builtin_prefetch(items[keys[i].position - 1]);
}

static int32_t node_of(struct edge_intake *intake, size_t place, struct error *err) {
    struct intake_slot key = intake->keys[place];
    const char *long_id = key.tail == LONG_ID ? intake->long_ids.data + intake->text_at[place] : NULL;
    struct intake_slot *slot = probe(intake, key, long_id);
    if (slot->position)
        return slot->position - 1;
    char short_id[SHORT_BYTES + 1] = "";
    memcpy(short_id, &(uint64_t){htole64(key.head)}, HEAD_BYTES);
    memcpy(short_id + HEAD_BYTES, &(uint32_t){htole32(key.tail)}, SHORT_BYTES - HEAD_BYTES);
    if (intake->draft->ids.count == MOST_NODES)
        return error_set(err, "use a part of the graph", "there are more nodes than the limit of %d", MOST_NODES);
    int32_t node = names_add(&intake->draft->ids, long_id ? long_id : short_id, err);
    *slot = (struct intake_slot){key.head, key.tail, node + 1};
    return node;
}

int edge_intake_flush(struct edge_intake *intake, struct error *err) {
    struct edge_list *edges = &intake->draft->edges;
    if (buffer_check(&intake->long_ids, err) < 0)
        return -1;
    if (edges->count + intake->waiting > MOST_EDGES)
        return error_set(err, "use a part of the graph", "there are more edges than the limit of %d", MOST_EDGES);
    if (intake->long_ids.size)
        fetch_long_ids(intake);
    for (size_t i = 0; i < intake->waiting; i++) {
        struct edge edge;
        if ((edge.a = node_of(intake, 2 * i, err)) < 0 || (edge.b = node_of(intake, 2 * i + 1, err)) < 0 ||
            edge_list_add_weighted(edges, edge, intake->weights[i], err) < 0)
            return -1;
    }
    intake->waiting = 0;
    buffer_truncate(&intake->long_ids, 0);
    return 0;
}

void edge_intake_release(struct edge_intake *intake) {
    free(intake->slots);
    buffer_release(&intake->long_ids);
    *intake = (struct edge_intake){0};
}
