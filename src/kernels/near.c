#include "kernels/near.h"

#include <stdlib.h>

#include "base/memory.h"

enum { NO_SOURCE = -1, WORD_BITS = 64, FIRST_STEPS = 32, SECOND_STEPS = 128, LINKED_COMMON = 16 };

int near_open(struct near_table *table, const struct walks *walks, struct error *err) {
    *table = (struct near_table){.walks = walks, .source = NO_SOURCE};
    table->marks = alloc_huge_array((size_t)walks->graph->rows / WORD_BITS + 1, sizeof *table->marks, err);
    return table->marks ? 0 : -1;
}

void near_release(struct near_table *table) {
    free(table->marks);
    table->marks = NULL;
}

static bool is_marked(const struct near_table *table, int32_t node) {
    return table->marks[(uint32_t)node / WORD_BITS] >> ((uint32_t)node % WORD_BITS) & 1;
}

static void flip_marks(struct near_table *table) {
    const struct csr *graph = table->walks->graph;
    for (int64_t at = graph->row_start[table->source]; at < graph->row_start[table->source + 1]; at++) {
        uint32_t node = (uint32_t)graph->column[at];
        table->marks[node / WORD_BITS] ^= (uint64_t)(graph->column[at] != table->source) << (node % WORD_BITS);
    }
}

static float squared_scale(const struct walks *walks, int32_t node) {
    return walks->scale[node] * walks->scale[node];
}

/* From the edges among a sample of the common neighbours. */
static void measure_links(const struct walks *walks, const int32_t *common, size_t count, struct overlap *overlap) {
    size_t taken = MIN(count, LINKED_COMMON);
    float links[LINKED_COMMON] = {0};
    for (size_t i = 0; i < taken; i++) {
        for (size_t j = 0; j < i; j++) {
            bool is_linked = csr_has(walks->graph, common[i * count / taken], common[j * count / taken]);
            links[i] += (float)is_linked;
            links[j] += (float)is_linked;
        }
    }
    for (size_t i = 0; i < taken; i++) {
        float inner = taken > 1 ? links[i] * (float)(count - 1) / (float)(taken - 1) : 0;
        float degree = (float)walks_degree(walks, common[i * count / taken]), stands_for = (float)count / (float)taken;
        overlap->links += stands_for * inner / 2;
        overlap->cohesion += stands_for * (1 + inner) / MAX(degree - 1 - inner, 1);
    }
}

static void measure_common(const struct near_table *table, int32_t other, struct overlap *overlap) {
    const struct walks *walks = table->walks;
    struct row_sample row = row_sample_of(walks->graph, other, NEIGHBOURS_KEPT);
    int32_t common[NEIGHBOURS_KEPT];
    size_t count = 0;
    for (size_t i = 0; i < row.count; i++)
        if (row_sample_at(row, i) != other && is_marked(table, row_sample_at(row, i)))
            common[count++] = row_sample_at(row, i);
    overlap->common = (float)count;
    for (size_t i = 0; i < count; i++) {
        float share = 1 / (float)walks_degree(walks, common[i]);
        overlap->allocation += share;
        overlap->largest_allocation = MAX(overlap->largest_allocation, share);
        overlap->sum[WALK_1][WALK_1] += row_sample_spacing(row) * squared_scale(walks, common[i]);
    }
    overlap->sum[WALK_1][WALK_1] *= walks->scale[other] * walks->scale[table->source];
    measure_links(walks, common, count, overlap);
}

/* The paths from `via` through one of the source's neighbours, without the scales of their two ends. */
static float paths_from(const struct near_table *table, int32_t via, int32_t other) {
    struct row_sample row = row_sample_of(table->walks->graph, via, SECOND_STEPS);
    float sum = 0;
    for (size_t i = 0; i < row.count; i++) {
        int32_t node = row_sample_at(row, i);
        if (is_marked(table, node) && node != via && node != other)
            sum += squared_scale(table->walks, node);
    }
    return sum * row_sample_spacing(row);
}

static void measure_paths(const struct near_table *table, int32_t other, struct overlap *overlap) {
    const struct walks *walks = table->walks;
    const struct csr *graph = walks->graph;
    struct row_sample row = row_sample_of(graph, other, FIRST_STEPS);
    float ends = walks->scale[other] * walks->scale[table->source], met = 0;
    for (size_t i = 0; i < row.count; i++) {
        const int32_t *next = graph->column + graph->row_start[row_sample_at(row, i)];
        __builtin_prefetch(next);
        __builtin_prefetch(next + CACHE_LINE / sizeof *next);
    }
    for (size_t i = 0; i < row.count; i++) {
        int32_t via = row_sample_at(row, i);
        float paths = via == other || via == table->source ? 0 : paths_from(table, via, other);
        if (paths == 0)
            continue;
        paths *= ends * squared_scale(walks, via);
        overlap->sum[WALK_1][WALK_2] += row_sample_spacing(row) * paths;
        overlap->largest[WALK_1][WALK_2] = MAX(overlap->largest[WALK_1][WALK_2], paths);
        met++;
    }
    overlap->shared[WALK_1][WALK_2] = met * (float)MIN(row.length, NEIGHBOURS_KEPT) / (float)row.count;
}

void near_measure(struct near_table *table, int32_t source, int32_t other, struct overlap *overlap) {
    if (source != table->source) {
        if (table->source != NO_SOURCE)
            flip_marks(table);
        table->source = source;
        flip_marks(table);
    }
    *overlap = (struct overlap){0};
    measure_paths(table, other, overlap);
    measure_common(table, other, overlap);
}
