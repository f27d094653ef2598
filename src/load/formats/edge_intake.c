#include "load/formats/edge_intake.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* Values of a slot's `tail` that mark a kind of key. No id is mistaken for them, since UTF-8 has no byte 0xFF. */
#define LONG_ID UINT32_MAX
#define SMALL_INTEGER (UINT32_MAX - 1)
enum { HEAD_BYTES = 8, SHORT_BYTES = 12, SMALL_DIGITS = 7, FIRST_SLOTS = 8 * INTAKE_BATCH };

static size_t home_of(struct intake_slot key, size_t slot_count) {
    return hash_mix(key.head + 0x9E3779B97F4A7C15U * key.tail) & (slot_count - 1);
}

static int double_slots(struct edge_intake *intake, struct error *err) {
    size_t count = MAX(FIRST_SLOTS, 2 * intake->slot_count);
    struct intake_slot *slots = alloc_huge_array(count, sizeof *slots, err);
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

/* Make the key for an id that is no small integer, and prefetch its slot. A short id is its own key; a long one is
 * hashed, and its text kept for comparing. */
static void queue_text(struct edge_intake *intake, const char *id, size_t place) {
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

static int widen_integers(struct edge_intake *intake, size_t needed, struct error *err) {
    size_t count = MAX(needed, 2 * intake->integer_count);
    int32_t *wider = alloc_array(count, sizeof *wider, err);
    if (!wider)
        return -1;
    for (size_t i = 0; i < intake->integer_count; i++)
        if (intake->by_integer[i]) /* pages that stay untouched cost nothing */
            wider[i] = intake->by_integer[i];
    free(intake->by_integer);
    intake->by_integer = wider;
    intake->integer_count = count;
    return 0;
}

static int queue_id(struct edge_intake *intake, const char *id, size_t place, struct error *err) {
    size_t length = 0, number = 0;
    for (; length < SMALL_DIGITS && id[length] >= '0' && id[length] <= '9'; length++)
        number = 10 * number + (size_t)(id[length] - '0');
    if (id[length] || (*id == '0' && length > 1)) {
        queue_text(intake, id, place);
        return 0;
    }
    if (number >= intake->integer_count && widen_integers(intake, number + 1, err) < 0)
        return -1;
    intake->keys[place] = (struct intake_slot){number, SMALL_INTEGER};
    __builtin_prefetch(&intake->by_integer[number]);
    return 0;
}

int edge_intake_add(struct edge_intake *intake, const char *a, const char *b, float weight, struct error *err) {
    bool is_crowded = !intake->waiting && 2 * (intake->filled_slots + COUNT_OF(intake->keys)) > intake->slot_count;
    if ((is_crowded && double_slots(intake, err) < 0) || queue_id(intake, a, 2 * intake->waiting, err) < 0 ||
        queue_id(intake, b, 2 * intake->waiting + 1, err) < 0)
        return -1;
    intake->weights[intake->waiting++] = weight;
    return intake->waiting == INTAKE_BATCH ? edge_intake_flush(intake, err) : 0;
}

int edge_intake_add_timed(struct edge_intake *intake, const char *a, const char *b, float weight, double time,
                          struct error *err) {
    intake->has_times = true;
    intake->times[intake->waiting] = time;
    return edge_intake_add(intake, a, b, weight, err);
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

/* Prefetch, in two rounds, the pointers to the stored ids that the batch's long ids will be compared with, and then
 * their text. */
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

/* Write a small integer at the end of `room`, and return its start. This is several times as quick as snprintf. */
static const char *spell_integer(uint64_t number, char room[SHORT_BYTES + 1]) {
    char *start = room + SHORT_BYTES;
    *start = '\0';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    return start;
}

/* Prefetch the places among the draft's ids where the batch's new integers will go. */
static void fetch_new_integers(const struct edge_intake *intake) {
    char room[SHORT_BYTES + 1];
    for (const struct intake_slot *key = intake->keys; key < intake->keys + 2 * intake->waiting; key++)
        if (key->tail == SMALL_INTEGER && !intake->by_integer[key->head])
            names_prefetch(&intake->draft->ids, spell_integer(key->head, room));
}

static int32_t add_node(struct edge_intake *intake, struct intake_slot key, const char *long_id, struct error *err) {
    char short_id[SHORT_BYTES + 1] = "";
    const char *id = long_id ? long_id : short_id;
    if (key.tail == SMALL_INTEGER) {
        id = spell_integer(key.head, short_id);
    } else {
        memcpy(short_id, &(uint64_t){htole64(key.head)}, HEAD_BYTES);
        memcpy(short_id + HEAD_BYTES, &(uint32_t){htole32(key.tail)}, SHORT_BYTES - HEAD_BYTES);
    }
    if (intake->draft->ids.count == MOST_NODES)
        return error_set(err, "use a part of the graph", "there are more nodes than the limit of %d", MOST_NODES);
    return names_add(&intake->draft->ids, id, err);
}

static int32_t node_of(struct edge_intake *intake, size_t place, struct error *err) {
    const struct intake_slot *key = &intake->keys[place];
    if (key->tail == SMALL_INTEGER) {
        int32_t *position = &intake->by_integer[key->head];
        if (!*position)
            *position = add_node(intake, *key, NULL, err) + 1;
        return *position - 1;
    }
    const char *long_id = key->tail == LONG_ID ? intake->long_ids.data + intake->text_at[place] : NULL;
    struct intake_slot *slot = probe(intake, *key, long_id);
    if (!slot->position) {
        *slot = (struct intake_slot){key->head, key->tail, add_node(intake, *key, long_id, err) + 1};
        intake->filled_slots++;
    }
    return slot->position - 1;
}

int edge_intake_flush(struct edge_intake *intake, struct error *err) {
    struct edge_list *edges = &intake->draft->edges;
    if (buffer_check(&intake->long_ids, err) < 0)
        return -1;
    if (edges->count + intake->waiting > MOST_EDGES)
        return error_set(err, "use a part of the graph", "there are more edges than the limit of %d", MOST_EDGES);
    if (intake->long_ids.size)
        fetch_long_ids(intake);
    fetch_new_integers(intake);
    for (size_t i = 0; i < intake->waiting; i++) {
        struct edge edge;
        if ((edge.a = node_of(intake, 2 * i, err)) < 0 || (edge.b = node_of(intake, 2 * i + 1, err)) < 0)
            return -1;
        if ((intake->has_times ? edge_list_add_timed(edges, edge, intake->weights[i], intake->times[i], err)
                               : edge_list_add_weighted(edges, edge, intake->weights[i], err)) < 0)
            return -1;
    }
    intake->waiting = 0;
    buffer_truncate(&intake->long_ids, 0);
    return 0;
}

void edge_intake_release(struct edge_intake *intake) {
    free(intake->by_integer);
    free(intake->slots);
    buffer_release(&intake->long_ids);
    *intake = (struct edge_intake){0};
}
