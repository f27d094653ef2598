#include "dataset/partition.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"

/* The passes end when one moves fewer than a node in SETTLED_SHARE, or they have looked at MOST_VISITS entries. */
enum { FEWEST_PASSES = 3, MOST_PASSES = 12, SETTLED_SHARE = 50, MOST_VISITS = 50000000 };
enum { SLACK_SHARE = 32, ENTRIES_AHEAD = 32 };

struct stream {
    const struct csr *graph;
    int32_t parts, capacity;
    int32_t *part_of;
    int32_t *sizes;      /* of the parts, in this pass */
    int32_t *neighbours; /* that the present node has in each part; zero between nodes */
    int32_t *touched;    /* the parts in which it has any */
    int32_t open_part;   /* for a node whose neighbours' parts are all full */
};

int32_t partition_capacity(int32_t nodes, int32_t parts) {
    return nodes / parts + nodes / parts / SLACK_SHARE + 1;
}

static int32_t count_neighbours(const struct stream *s, int32_t node) {
    const struct csr *graph = s->graph;
    int64_t last = (int64_t)csr_entries(graph) - 1;
    int32_t count = 0;
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++) {
        __builtin_prefetch(&s->part_of[graph->column[MIN(at + ENTRIES_AHEAD, last)]]);
        int32_t part = s->part_of[graph->column[at]], is_other = graph->column[at] != node;
        s->touched[count] = part;
        count += is_other & !s->neighbours[part];
        s->neighbours[part] += is_other;
    }
    return count;
}

static int32_t choose_part(struct stream *s, int32_t node) {
    int32_t best = -1;
    int64_t best_score = 0;
    for (int32_t i = 0, count = count_neighbours(s, node); i < count; i++) {
        int32_t part = s->touched[i];
        int64_t score = (int64_t)s->neighbours[part] * (s->capacity - s->sizes[part]);
        best = score > best_score ? part : best;
        best_score = MAX(score, best_score);
        s->neighbours[part] = 0;
    }
    if (best >= 0)
        return best;
    do
        s->open_part = (s->open_part + 1) % s->parts;
    while (s->sizes[s->open_part] == s->capacity);
    return s->open_part;
}

/* Returns how many nodes moved. */
static int32_t take_pass(struct stream *s) {
    int32_t moved = 0;
    memset(s->sizes, 0, (size_t)s->parts * sizeof *s->sizes);
    for (int32_t node = 0; node < s->graph->rows; node++) {
        int32_t part = choose_part(s, node);
        moved += part != s->part_of[node];
        s->part_of[node] = part;
        s->sizes[part]++;
    }
    return moved;
}

int32_t *partition_nodes(const struct csr *graph, int32_t parts, struct error *err) {
    struct stream s = {.graph = graph, .parts = parts, .capacity = partition_capacity(graph->rows, parts)};
    struct arena arena = {0};
    if ((s.sizes = arena_array(&arena, (size_t)parts, sizeof *s.sizes, err)) &&
        (s.neighbours = arena_array(&arena, (size_t)parts, sizeof *s.neighbours, err)) &&
        (s.touched = arena_array(&arena, (size_t)parts + 1, sizeof *s.touched, err)))
        s.part_of = alloc_huge_array((size_t)graph->rows, sizeof *s.part_of, err);
    /* Nodes that are close in the data are often close in the graph, as those of a collection's graphs are. */
    for (int32_t node = 0; s.part_of && node < graph->rows; node++)
        s.part_of[node] = (int32_t)((int64_t)node * parts / graph->rows);
    size_t passes = MIN(MAX(MOST_VISITS / MAX(csr_entries(graph), 1), FEWEST_PASSES), MOST_PASSES);
    for (size_t pass = 0; s.part_of && pass < passes; pass++)
        if (take_pass(&s) < graph->rows / SETTLED_SHARE)
            break;
    arena_release(&arena);
    return s.part_of;
}
