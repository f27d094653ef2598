#include "kernels/overlap.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { NO_SOURCE = -1 };

/* A value for each level. Every processor has vectors of this size. */
typedef float levels __attribute__((vector_size(WALK_LEVELS * sizeof(float))));
typedef int32_t level_bits __attribute__((vector_size(WALK_LEVELS * sizeof(float))));

int overlap_open(struct overlap_table *table, const struct walks *walks, struct error *err) {
    *table = (struct overlap_table){.walks = walks, .source = NO_SOURCE, .slot_count = 1};
    table->slot_of = alloc_huge_array((size_t)walks->graph->rows, sizeof *table->slot_of, err);
    return table->slot_of ? 0 : -1;
}

void overlap_release(struct overlap_table *table) {
    free(table->slot_of);
    table->slot_of = NULL;
}

/* Free the slots from `first` on. */
static void forget(struct overlap_table *table, size_t first) {
    for (size_t slot = first; slot < table->slot_count; slot++)
        table->slot_of[table->nodes[slot]] = 0;
    memset(table->values[first], 0, (table->slot_count - first) * sizeof *table->values);
    table->slot_count = first;
}

/* Without branches, since whether a node is new cannot be predicted. */
static size_t claim_slot(struct overlap_table *table, size_t *count, int32_t node) {
    size_t slot = table->slot_of[node], is_new = slot == 0;
    slot |= *count & -is_new;
    table->slot_of[node] = (uint16_t)slot;
    table->nodes[slot] = node;
    *count += is_new;
    return slot;
}

static void spread(struct overlap_table *table, int32_t node, enum walk_level level) {
    struct walk_vector vector = walks_vector(table->walks, node, level);
    size_t count = table->slot_count;
    for (size_t i = 0; i < vector.count; i++)
        table->values[claim_slot(table, &count, vector.entries[i].node)][level] = vector.entries[i].value;
    table->slot_count = count;
}

static void look_up(const struct overlap_table *table, int32_t other, enum walk_level level, struct overlap *overlap) {
    struct walk_vector vector = walks_vector(table->walks, other, level);
    levels sum = {0};
    level_bits largest = {0}, shared = {0};
    for (size_t i = 0; i < vector.count; i++) {
        levels products;
        memcpy(&products, table->values[table->slot_of[vector.entries[i].node]], sizeof products);
        products *= vector.entries[i].value;
        sum += products;
        /* Positive floats are ordered like their bits, and a true comparison gives -1. */
        level_bits bits = (level_bits)products, is_larger = bits > largest;
        largest = (bits & is_larger) | (largest & ~is_larger);
        shared -= bits > 0;
    }
    memcpy(overlap->sum[level], &sum, sizeof sum);
    memcpy(overlap->largest[level], &largest, sizeof largest);
    for (int i = 0; i < WALK_LEVELS; i++)
        overlap->shared[level][i] = (float)shared[i];
}

/* List the slots of the common neighbours. One that a hub has not kept gets a slot for the time being. */
static size_t find_common(struct overlap_table *table, int32_t other, uint16_t *slots) {
    const struct walks *walks = table->walks;
    struct walk_vector neighbours = walks_vector(walks, other, WALK_1);
    bool keeps_all = walks_degree(walks, table->source) <= NEIGHBOURS_KEPT;
    size_t count = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        int32_t node = neighbours.entries[i].node;
        if (keeps_all ? table->values[table->slot_of[node]][WALK_1] > 0 : csr_has(walks->graph, node, table->source))
            slots[count++] = (uint16_t)claim_slot(table, &table->slot_count, node);
    }
    return count;
}

static unsigned count_common_neighbours(const struct overlap_table *table, int32_t node) {
    struct walk_vector neighbours = walks_vector(table->walks, node, WALK_1);
    unsigned count = 0;
    for (size_t i = 0; i < neighbours.count; i++)
        count += table->is_common[table->slot_of[neighbours.entries[i].node]];
    return count;
}

static void measure_common(struct overlap_table *table, int32_t other, struct overlap *overlap) {
    uint16_t slots[NEIGHBOURS_KEPT];
    size_t lasting = table->slot_count, count = find_common(table, other, slots);
    for (size_t i = 0; i < count; i++)
        table->is_common[slots[i]] = 1;
    overlap->common = (float)count;
    for (size_t i = 0; i < count; i++) {
        int32_t node = table->nodes[slots[i]];
        float degree = (float)walks_degree(table->walks, node);
        float inner = count > 1 ? (float)count_common_neighbours(table, node) : 0;
        overlap->allocation += 1 / degree;
        overlap->largest_allocation = MAX(overlap->largest_allocation, 1 / degree);
        overlap->links += inner / 2;
        overlap->cohesion += (1 + inner) / MAX(degree - 1 - inner, 1);
    }
    for (size_t i = 0; i < count; i++)
        table->is_common[slots[i]] = 0;
    forget(table, lasting);
}

void overlap_measure(struct overlap_table *table, int32_t source, int32_t other, struct overlap *overlap) {
    if (source != table->source) {
        forget(table, 1);
        for (enum walk_level level = WALK_1; level < WALK_LEVELS; level++)
            spread(table, source, level);
        table->source = source;
    }
    *overlap = (struct overlap){0};
    for (enum walk_level level = WALK_1; level < WALK_LEVELS; level++)
        look_up(table, other, level, overlap);
    if (overlap->shared[WALK_1][WALK_1] > 0 || walks_degree(table->walks, source) > NEIGHBOURS_KEPT)
        measure_common(table, other, overlap);
}

void overlap_prefetch(const struct walks *walks, int32_t node) {
    struct walk_vector last = walks_vector(walks, node, WALK_8);
    const struct walk_entry *entry = walks_vector(walks, node, WALK_1).entries;
    for (; entry < last.entries + last.count; entry += CACHE_LINE / sizeof *entry)
        __builtin_prefetch(entry);
}

float overlap_triangles(struct overlap_table *table, int32_t node) {
    const struct walks *walks = table->walks;
    struct walk_vector neighbours = walks_vector(walks, node, WALK_1);
    size_t ends = 0;
    forget(table, 1);
    table->source = NO_SOURCE;
    spread(table, node, WALK_1);
    for (size_t i = 0; i < neighbours.count; i++) {
        struct walk_vector theirs = walks_vector(walks, neighbours.entries[i].node, WALK_1);
        __builtin_prefetch(theirs.entries);
        __builtin_prefetch(theirs.entries + theirs.count / 2);
        __builtin_prefetch(theirs.entries + theirs.count);
    }
    for (size_t i = 0; i < neighbours.count; i++) {
        struct walk_vector theirs = walks_vector(walks, neighbours.entries[i].node, WALK_1);
        for (size_t j = 0; j < theirs.count; j++)
            ends += table->slot_of[theirs.entries[j].node] != 0;
    }
    return (float)ends / 2;
}
