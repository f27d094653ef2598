#include "kernels/walks.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"

/* Smaller entries are dropped, so that no product of two is rounded to zero. */
#define LEAST_ENTRY 1e-12F
enum { NODES_AT_ONCE = 64, ROWS_AHEAD = 3, WORK_PER_NODE = 1 << 13 };

int walk_sum_open(struct walk_sum *sum, size_t nodes, const struct cpu *cpu, struct error *err) {
    *sum = (struct walk_sum){.kernels = cpu->kernels};
    if (!(sum->by_node = alloc_huge_array(nodes, sizeof *sum->by_node, err)) ||
        !(sum->touched = alloc_array(nodes + 1, sizeof *sum->touched, err)) ||
        !(sum->values = alloc_array(nodes, sizeof *sum->values, err)))
        return -1;
    return 0;
}

void walk_sum_release(struct walk_sum *sum) {
    free(sum->by_node);
    free(sum->touched);
    free(sum->values);
    *sum = (struct walk_sum){0};
}

/* Whether a node is new cannot be predicted, so the loop has no branch: it always writes the node, and counts it only
 * if it is new. */
static void add_scaled(struct walk_sum *sum, float factor, struct walk_vector vector) {
    float *by_node = sum->by_node;
    int32_t *touched = sum->touched;
    size_t count = sum->count;
    for (size_t i = 0; i < vector.count; i++) {
        struct walk_entry entry = vector.entries[i];
        float before = by_node[entry.node];
        touched[count] = entry.node;
        count += !(before > 0);
        by_node[entry.node] = before + factor * entry.value;
    }
    sum->count = count;
}

static void add_one(struct walk_sum *sum, int32_t node, float value) {
    add_scaled(sum, 1, (struct walk_vector){&(struct walk_entry){node, value}, 1});
}

/* Move the sums to `values`, which is numbered like `touched`. */
static size_t collect(struct walk_sum *sum) {
    size_t count = sum->count;
    for (size_t i = 0; i < count; i++) {
        sum->values[i] = sum->by_node[sum->touched[i]];
        sum->by_node[sum->touched[i]] = 0;
    }
    sum->count = 0;
    return count;
}

/* Keep the `most` largest of the `count` collected values, in their order. Of equal ones, the first stay. */
static size_t keep_largest(struct walk_sum *sum, size_t count, size_t most) {
    size_t ties = 0, kept = 0;
    float threshold = count > most ? sum->kernels->top_threshold(sum->values, count, most, &ties) : 0;
    if (threshold < LEAST_ENTRY) {
        threshold = LEAST_ENTRY;
        ties = 0;
    }
    for (size_t i = 0; i < count; i++) {
        float value = sum->values[i];
        sum->values[kept] = value;
        sum->touched[kept] = sum->touched[i];
        kept += value > threshold;
        if (ties && value == threshold) {
            ties--;
            kept++;
        }
    }
    return kept;
}

/* Write the `count` collected values, with the `leading` largest first. */
static void write_entries(const struct walk_sum *sum, size_t count, size_t leading, struct walk_entry *entries) {
    size_t ties = 0, front = 0, back = leading;
    float threshold = count > leading ? sum->kernels->top_threshold(sum->values, count, leading, &ties) : 0;
    for (size_t i = 0; i < count; i++) {
        float value = sum->values[i];
        bool is_tie = ties && value == threshold, leads = value > threshold || is_tie;
        entries[leads ? front : back] = (struct walk_entry){sum->touched[i], value};
        ties -= is_tie;
        front += leads;
        back += !leads;
    }
}

static struct walk_vector leading_part(const struct walks *walks, int32_t node, enum walk_level level) {
    struct walk_vector vector = walks_vector(walks, node, level);
    vector.count = MIN(vector.count, (size_t)(level == WALK_1 ? NEIGHBOURS_LEADING : WALK_LEADING));
    return vector;
}

/* What a neighbour adds to a longer walk. */
static struct walk_vector onward(const struct walks *walks, int32_t node, enum walk_level level) {
    return level == WALK_1 ? leading_part(walks, node, level) : walks_vector(walks, node, level);
}

static void prefetch(struct walk_vector vector) {
    for (size_t i = 0; i < vector.count; i += CACHE_LINE / sizeof *vector.entries)
        __builtin_prefetch(vector.entries + i);
}

static void add_neighbours(const struct walks *walks, int32_t node, struct walk_sum *sum) {
    const struct csr *graph = walks->graph;
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
        if (graph->column[at] != node)
            add_one(sum, graph->column[at], walks->scale[node] * walks->scale[graph->column[at]]);
}

/* The node's row of P times the matrix of `level`. */
static void add_one_more_step(const struct walks *walks, int32_t node, enum walk_level level, struct walk_sum *sum) {
    const struct csr *graph = walks->graph;
    int64_t end = graph->row_start[node + 1];
    for (int64_t at = graph->row_start[node]; at < end; at++)
        __builtin_prefetch(&walks->places[graph->column[at]]);
    for (int64_t at = graph->row_start[node]; at < end; at++) {
        int32_t via = graph->column[at];
        float scale = walks->scale[via], step = walks->scale[node] * scale;
        prefetch(onward(walks, graph->column[MIN(at + ROWS_AHEAD, end - 1)], level));
        if (level == WALK_1) /* which lacks the diagonal */
            add_one(sum, via, step * scale * scale);
        add_scaled(sum, step, onward(walks, via, level));
    }
}

/* The node's leading entries of `level` times the matrix of that level. */
static void add_twice_the_steps(const struct walks *walks, int32_t node, enum walk_level level, struct walk_sum *sum) {
    struct walk_vector half = leading_part(walks, node, level);
    for (size_t i = 0; i < half.count; i++)
        __builtin_prefetch(&walks->places[half.entries[i].node]);
    for (size_t i = 0; i < half.count; i++) {
        prefetch(walks_vector(walks, half.entries[MIN(i + ROWS_AHEAD, half.count - 1)].node, level));
        add_scaled(sum, half.entries[i].value, walks_vector(walks, half.entries[i].node, level));
    }
}

static void compute_vector(const struct walks *walks, int32_t node, enum walk_level level, struct walk_sum *sum) {
    if (level == WALK_1)
        add_neighbours(walks, node, sum);
    else if (level == WALK_2)
        add_one_more_step(walks, node, WALK_1, sum);
    else
        add_twice_the_steps(walks, node, level - 1, sum);
    size_t count = keep_largest(sum, collect(sum), level == WALK_1 ? NEIGHBOURS_KEPT : WALK_KEPT);
    write_entries(sum, count, level == WALK_1 ? NEIGHBOURS_LEADING : WALK_LEADING,
                  (struct walk_entry *)walks_vector(walks, node, level).entries);
    walks->places[node].counts[level] = (uint16_t)count;
}

struct level_job {
    const struct walks *walks;
    enum walk_level level;
    struct walk_sum *sums;
    atomic_int_fast64_t next_node;
};

/* Nodes differ much in cost, so each thread takes a few at a time. */
static void compute_level(void *context, int part, int parts) {
    struct level_job *job = context;
    struct walk_sum sum = job->sums[part];
    int64_t nodes = job->walks->graph->rows;
    (void)parts;
    for (int64_t first; (first = atomic_fetch_add(&job->next_node, NODES_AT_ONCE)) < nodes;)
        for (int64_t node = first; node < MIN(first + NODES_AT_ONCE, nodes); node++)
            compute_vector(job->walks, (int32_t)node, job->level, &sum);
}

int walks_open_near(struct walks *walks, const struct csr *graph, struct error *err) {
    *walks = (struct walks){.graph = graph};
    if (!(walks->scale = alloc_huge_array((size_t)graph->rows, sizeof *walks->scale, err)))
        return -1;
    for (int32_t node = 0; node < graph->rows; node++)
        walks->scale[node] = 1 / sqrtf((float)walks_degree(walks, node) + 1);
    return 0;
}

static int lay_out(struct walks *walks, const int32_t *component_size, struct error *err) {
    int64_t total = 0;
    if (!(walks->places = alloc_huge_array((size_t)walks->graph->rows, sizeof *walks->places, err)))
        return -1;
    for (int32_t node = 0; node < walks->graph->rows; node++) {
        int32_t degree = walks_degree(walks, node), room = MIN(component_size[node], WALK_KEPT);
        walks->places[node] = (struct walk_place){.start = total, .room = (uint16_t)room};
        total += MIN(degree, NEIGHBOURS_KEPT) + (WALK_LEVELS - 1) * room;
    }
    walks->entries = alloc_huge_array((size_t)total, sizeof *walks->entries, err);
    return walks->entries ? 0 : -1;
}

int walks_compute(struct walks *walks, const struct csr *graph, const int32_t *component_size, const struct cpu *cpu,
                  struct error *err) {
    int parts = cpu_parts(cpu, (size_t)graph->rows * WORK_PER_NODE);
    if (walks_open_near(walks, graph, err) < 0)
        return -1;
    struct walk_sum *sums = alloc_array((size_t)parts, sizeof *sums, err);
    int rc = sums ? lay_out(walks, component_size, err) : -1;
    for (int part = 0; rc == 0 && part < parts; part++)
        rc = walk_sum_open(&sums[part], (size_t)graph->rows, cpu, err);
    for (enum walk_level level = WALK_1; rc == 0 && level < WALK_LEVELS; level++)
        cpu_run(parts, compute_level, &(struct level_job){.walks = walks, .level = level, .sums = sums});
    for (int part = 0; sums && part < parts; part++)
        walk_sum_release(&sums[part]);
    free(sums);
    return rc;
}

void walks_release(struct walks *walks) {
    free(walks->scale);
    free(walks->places);
    free(walks->entries);
    *walks = (struct walks){0};
}

/* `factor` times a sample of the node's row of P. */
static void add_sampled_row(const struct walks *walks, int32_t node, float factor, struct walk_sum *sum) {
    struct row_sample row = row_sample_of(walks->graph, node, NEIGHBOURS_LEADING);
    struct walk_entry entries[NEIGHBOURS_LEADING];
    for (size_t i = 0; i < row.count; i++)
        entries[i] = (struct walk_entry){row_sample_at(row, i), walks->scale[row_sample_at(row, i)]};
    add_scaled(sum, factor * walks->scale[node], (struct walk_vector){entries, row.count});
}

/* As add_one_more_step, for walks without vectors. A third step goes on from the likeliest ends of two. */
static void add_near_steps(const struct walks *walks, int32_t node, enum walk_level level, struct walk_sum *sum) {
    struct row_sample row = row_sample_of(walks->graph, node, NEIGHBOURS_KEPT);
    struct walk_entry ends[WALK_KEPT];
    for (size_t i = 0; i < row.count; i++)
        __builtin_prefetch(walks->graph->column + walks->graph->row_start[row_sample_at(row, i)]);
    for (size_t i = 0; i < row.count; i++)
        add_sampled_row(walks, row_sample_at(row, i), walks->scale[row_sample_at(row, i)], sum);
    if (level == WALK_1)
        return;
    size_t count = keep_largest(sum, collect(sum), WALK_KEPT);
    write_entries(sum, count, count, ends);
    for (size_t i = 0; i < count; i++)
        add_sampled_row(walks, ends[i].node, ends[i].value, sum);
}

size_t walks_nearest_strangers(const struct walks *walks, int32_t node, enum walk_level level, size_t most,
                               struct walk_sum *sum, struct walk_entry *nearest) {
    const struct csr *graph = walks->graph;
    (walks_are_near(walks) ? add_near_steps : add_one_more_step)(walks, node, level, sum);
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
        sum->by_node[graph->column[at]] = 0;
    size_t count = keep_largest(sum, collect(sum), most);
    write_entries(sum, count, count, nearest);
    return count;
}
