/* Where random walks from each node of a graph end, in memory that is linear in the nodes.
 *
 * With P = D^-1/2 (A + I) D^-1/2, a node has four sparse vectors, its levels. The first is its row of P without the
 * diagonal, and the others approximate its rows of P^2, P^4 and P^8. A vector keeps only its largest entries. Those of
 * a longer walk are made from the very largest, the leading entries, of the shorter one. Two nodes' walks meet in the
 * middle, so the product of their vectors counts the paths between them of up to 16 steps. */
#ifndef GAE_KERNELS_WALKS_H
#define GAE_KERNELS_WALKS_H

#include "kernels/cpu.h"

enum walk_level { WALK_1, WALK_2, WALK_4, WALK_8, WALK_LEVELS };
enum { NEIGHBOURS_KEPT = 256, NEIGHBOURS_LEADING = 64, WALK_KEPT = 64, WALK_LEADING = 16 };

struct walk_entry {
    int32_t node;
    float value;
};

/* The leading entries come first. Otherwise they are in no order. */
struct walk_vector {
    const struct walk_entry *entries;
    size_t count;
};

/* A zeroed value is safe to release. */
struct walks {
    const struct csr *graph;
    float *scale; /* the diagonal of D^-1/2 */
    struct walk_place {
        int64_t start; /* of the node's levels, which follow each other */
        uint16_t room; /* for each level after the first */
        uint16_t counts[WALK_LEVELS];
    } * places;
    struct walk_entry *entries;
};

/* `graph` is borrowed. It has the pattern of A + I, with sorted rows; its values are not read. No walk from a node can
 * reach more than its `component_size` nodes. The result does not depend on the threads. */
int walks_compute(struct walks *walks, const struct csr *graph, const int32_t *component_size, const struct cpu *cpu,
                  struct error *err);
/* Only the graph and the scales, for kernels/near.h. Such walks have no vectors. */
int walks_open_near(struct walks *walks, const struct csr *graph, struct error *err);
void walks_release(struct walks *walks);

static inline bool walks_are_near(const struct walks *walks) {
    return !walks->places;
}

/* Some evenly spaced entries of a row, or all. */
struct row_sample {
    const int32_t *nodes;
    size_t length, count; /* of the row, and of the sample */
};

static inline struct row_sample row_sample_of(const struct csr *graph, int32_t row, size_t most) {
    size_t length = (size_t)(graph->row_start[row + 1] - graph->row_start[row]);
    return (struct row_sample){graph->column + graph->row_start[row], length, length < most ? length : most};
}

static inline int32_t row_sample_at(struct row_sample row, size_t index) {
    return row.nodes[row.count == row.length ? index : index * row.length / row.count];
}

/* The entries that each stands for. */
static inline float row_sample_spacing(struct row_sample row) {
    return (float)row.length / (float)row.count;
}

static inline int32_t walks_degree(const struct walks *walks, int32_t node) {
    return (int32_t)(walks->graph->row_start[node + 1] - walks->graph->row_start[node] - 1);
}

static inline struct walk_vector walks_vector(const struct walks *walks, int32_t node, enum walk_level level) {
    const struct walk_place *place = &walks->places[node];
    int64_t offset = level == WALK_1 ? 0 : place->counts[WALK_1] + (int64_t)(level - 1) * place->room;
    return (struct walk_vector){walks->entries + place->start + offset, place->counts[level]};
}

/* One thread's memory for adding sparse vectors. A zeroed value is safe to release. */
struct walk_sum {
    const struct kernel_set *kernels;
    float *by_node; /* zero but for the touched nodes */
    int32_t *touched;
    float *values;
    size_t count;
};

int walk_sum_open(struct walk_sum *sum, size_t nodes, const struct cpu *cpu, struct error *err);
void walk_sum_release(struct walk_sum *sum);

/* Find the `most` nodes, of those that `node` has no edge to, at which its walks most often end after one step more
 * than `level`. Returns their number. */
size_t walks_nearest_strangers(const struct walks *walks, int32_t node, enum walk_level level, size_t most,
                               struct walk_sum *sum, struct walk_entry *nearest);

#endif
