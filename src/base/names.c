#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

enum { BATCH = 32 };

struct name_slot {
    uint32_t hash;
    int32_t number_plus_1; /* 0 marks an empty slot */
};

/* The slot that holds `name`, or the empty one where it belongs. */
static struct name_slot *probe(const struct names *names, const char *name, uint32_t hash) {
    size_t mask = names->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct name_slot *slot = &names->slots[at];
        if (!slot->number_plus_1 || (slot->hash == hash && strcmp(names->items[slot->number_plus_1 - 1], name) == 0))
            return slot;
    }
}

/* Make room for `most` names, at which half of the slots are in use. */
static int widen_slots(struct names *names, size_t most, struct error *err) {
    size_t count = 16;
    while (count < 2 * most)
        count *= 2;
    struct name_slot *slots = alloc_huge_array(count, sizeof *slots, err);
    if (!slots)
        return -1;
    for (size_t old = 0; old < names->slot_count; old++) {
        if (!names->slots[old].number_plus_1)
            continue;
        size_t at = names->slots[old].hash & (count - 1);
        while (slots[at].number_plus_1)
            at = (at + 1) & (count - 1);
        slots[at] = names->slots[old];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    return 0;
}

int names_reserve(struct names *names, size_t most, struct error *err) {
    return 2 * most > names->slot_count ? widen_slots(names, most, err) : 0;
}

int32_t names_add(struct names *names, const char *name, struct error *err) {
    if (2 * names->count >= names->slot_count && widen_slots(names, names->count + 1, err) < 0)
        return -1;
    uint32_t hash = (uint32_t)hash_text(name);
    struct name_slot *slot = probe(names, name, hash);
    if (slot->number_plus_1)
        return slot->number_plus_1 - 1;
    if (names->count >= INT32_MAX - 1)
        return error_set(err, "split the input", "more than %d distinct names", INT32_MAX - 1);
    const char *copy = arena_string(&names->storage, name, err);
    if (!copy || ARRAY_RESERVE(names->items, names->capacity, names->count + 1, err) < 0)
        return -1;
    names->items[names->count++] = copy;
    *slot = (struct name_slot){hash, (int32_t)names->count};
    return slot->number_plus_1 - 1;
}

int names_add_all(struct names *names, const struct names *more, struct error *err) {
    for (size_t i = 0; i < more->count; i++)
        if (names_add(names, more->items[i], err) < 0)
            return -1;
    return 0;
}

int names_copy(struct names *copy, const struct names *names, struct error *err) {
    if (!(copy->slots = alloc_huge_array(names->slot_count, sizeof *copy->slots, err)) ||
        ARRAY_RESERVE(copy->items, copy->capacity, names->count, err) < 0)
        return -1;
    for (size_t i = 0; i < names->count; i++)
        if (!(copy->items[i] = arena_string(&copy->storage, names->items[i], err)))
            return -1;
    for (size_t i = 0; i < names->slot_count; i++)
        copy->slots[i] = names->slots[i];
    copy->count = names->count;
    copy->slot_count = names->slot_count;
    return 0;
}

void names_prefetch(const struct names *names, const char *name) {
    if (names->slot_count)
        __builtin_prefetch(&names->slots[(uint32_t)hash_text(name) & (names->slot_count - 1)]);
}

int32_t names_find(const struct names *names, const char *name) {
    if (!names->count)
        return -1;
    return probe(names, name, (uint32_t)hash_text(name))->number_plus_1 - 1;
}

static int compare_naturally(const void *a, const void *b) {
    return text_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

int names_add_sorted(struct names *target, const struct names *source, struct error *err) {
    struct names sorted = {.items = alloc_copy(source->items, source->count, sizeof *source->items, err),
                           .count = source->count};
    if (!sorted.items)
        return -1;
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_naturally);
    int rc = names_add_all(target, &sorted, err);
    free(sorted.items);
    return rc;
}

/* A lookup reads a slot, a pointer and a text, each far from the last. A batch waits for each of those only once. */
static void find_batch(const struct names *within, const char *const *batch, size_t count, int32_t *positions) {
    uint32_t hashes[BATCH];
    size_t mask = within->slot_count - 1;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&within->slots[(hashes[i] = (uint32_t)hash_text(batch[i])) & mask]);
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & mask;
        while (within->slots[at].number_plus_1 && within->slots[at].hash != hashes[i])
            at = (at + 1) & mask;
        positions[i] = MAX(within->slots[at].number_plus_1 - 1, 0);
        __builtin_prefetch(&within->items[positions[i]]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(within->items[positions[i]]);
    for (size_t i = 0; i < count; i++)
        positions[i] = probe(within, batch[i], hashes[i])->number_plus_1 - 1;
}

int32_t *names_positions(const struct names *within, const struct names *names, struct error *err) {
    int32_t *positions = alloc_array(names->count, sizeof *positions, err);
    if (positions && !within->count)
        return memset(positions, -1, names->count * sizeof *positions);
    for (size_t i = 0; positions && i < names->count; i += BATCH)
        find_batch(within, names->items + i, MIN(BATCH, names->count - i), positions + i);
    return positions;
}

void names_describe(const struct names *names, size_t most, struct buffer *out) {
    for (size_t i = 0; i < MIN(most, names->count); i++)
        buffer_printf(out, "%s'%s'", i ? ", " : "", names->items[i]);
    if (names->count > most)
        buffer_printf(out, " and %zu more", names->count - most);
}

void names_release(struct names *names) {
    free(names->items);
    free(names->slots);
    arena_release(&names->storage);
    *names = (struct names){0};
}
