/* Each feature column, or each node if there are none, has a fixed vector of random signs that depends only on its
 * name. A node starts from the sum of its features' vectors, which is then propagated over the graph, as in FastRP
 * (Chen et al., 2019). The signs are part of what users store: the same graph must get the same embeddings in later
 * releases. */
#include "eval/weightless.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/random.h"
#include "eval/roles.h"
#include "kernels/products.h"

/* The columns are: propagated, the node's own features (if there are any), and roles. The last two own columns are the
 * length of the node's features, and that of its neighbours'. */
enum { WIDTH = 512, OWN_COLUMNS = 128, LENGTH_COLUMNS = 2, FIRST_ROLE = WIDTH - ROLE_COLUMNS };
enum { FIRST_HOP = 4, LAST_HOP = 12 };
/* The columns are made this many at a time, so that little memory is needed beside the result. */
enum { BLOCK = 32 };
/* The parts' lengths, which weigh them against each other in a classifier or a distance. */
#define PROPAGATED_LENGTH 2.5
#define OWN_LENGTH 1.0
#define ROLE_SCALE 0.7F

struct projection {
    const struct cpu *cpu;
    const struct csr *features, *propagation;
    size_t nodes, keys;
    uint64_t *key;  /* of each feature column, or node */
    double *length; /* of each node's features */
    float *signs, *scratch, *out;
    float *state, *next; /* a block before and after a hop; both are read at random */
    float *sum; /* of a block's hops, so that `out`, which is far larger, is gone through once for each block */
};

static size_t propagated_columns(const struct dataset *dataset) {
    return FIRST_ROLE - (dataset->features.columns ? OWN_COLUMNS : 0);
}

static struct dense_product dense_projection(const struct projection *p) {
    return (struct dense_product){p->nodes, BLOCK, p->keys, p->features->value, p->signs, .out = p->state};
}

static int projection_open(struct projection *p, const struct dataset *dataset, struct error *err) {
    const struct csr *features = p->features;
    const struct names *names = features->columns ? &dataset->feature_names : &dataset->ids;
    struct dense_product product = dense_projection(p);
    size_t scratch = csr_is_dense(features) ? dense_multiply_scratch(p->cpu, &product) : 0;
    if (!(p->key = alloc_array(p->keys, sizeof *p->key, err)) ||
        !(p->length = alloc_huge_array(p->nodes, sizeof *p->length, err)) ||
        !(p->state = alloc_huge_array(p->nodes, BLOCK * sizeof(float), err)) ||
        !(p->next = alloc_huge_array(p->nodes, BLOCK * sizeof(float), err)) ||
        !(p->signs = alloc_array((size_t)features->columns, BLOCK * sizeof(float), err)) ||
        !(p->sum = alloc_array(p->nodes, BLOCK * sizeof(float), err)) ||
        !(p->scratch = alloc_array(scratch, sizeof(float), err)))
        return -1;
    for (size_t i = 0; i < p->keys; i++)
        p->key[i] = names->count ? hash_text(names->items[i]) : i;
    for (int32_t node = 0; node < features->rows && features->columns; node++) {
        for (int64_t at = features->row_start[node]; at < features->row_start[node + 1]; at++)
            p->length[node] += (double)features->value[at] * features->value[at];
        p->length[node] = sqrt(p->length[node]);
    }
    return 0;
}

static void projection_release(struct projection *p) {
    free(p->key);
    free(p->length);
    free(p->signs);
    free(p->state);
    free(p->next);
    free(p->sum);
    free(p->scratch);
}

/* Fill `state` with the block that starts at column `first`, from features of length 1. */
static void project(const struct projection *p, size_t first) {
    float *signs = p->features->columns ? p->signs : p->state;
    for (size_t i = 0; i < p->keys; i++) {
        uint64_t bits = hash_combine(p->key[i], first);
        for (size_t k = 0; k < BLOCK; k++)
            signs[i * BLOCK + k] = bits >> k & 1 ? 1 : -1;
    }
    if (!p->features->columns)
        return;
    struct dense_product product = dense_projection(p);
    if (csr_is_dense(p->features))
        dense_multiply(p->cpu, &product, p->scratch);
    else
        sparse_multiply(p->cpu, p->features, signs, BLOCK, p->state);
    for (size_t node = 0; node < p->nodes; node++)
        for (size_t k = 0; p->length[node] > 0 && k < BLOCK; k++)
            p->state[node * BLOCK + k] = (float)(p->state[node * BLOCK + k] / p->length[node]);
}

static void add_block(const struct projection *p, const float *block, float *to, size_t stride) {
    for (size_t node = 0; node < p->nodes; node++)
        for (size_t k = 0; k < BLOCK; k++)
            to[node * stride + k] += block[node * BLOCK + k];
}

static void add_hops(struct projection *p, size_t first) {
    memset(p->sum, 0, p->nodes * BLOCK * sizeof *p->sum);
    for (int hop = 1; hop <= LAST_HOP; hop++) {
        float *before = p->state;
        sparse_multiply(p->cpu, p->propagation, before, BLOCK, p->next);
        p->state = p->next;
        p->next = before;
        if (hop >= FIRST_HOP)
            add_block(p, p->state, p->sum, BLOCK);
    }
    add_block(p, p->sum, p->out + first, WIDTH);
}

static void scale_to_length(float *values, size_t count, double length) {
    double squares = 0;
    for (size_t k = 0; k < count; k++)
        squares += (double)values[k] * values[k];
    double factor = squares > 0 ? length / sqrt(squares) : 0;
    for (size_t k = 0; k < count; k++)
        values[k] = (float)(values[k] * factor);
}

/* With few feature columns, most of what they say is in the lengths that the projection divides out. */
static void put_lengths(const struct projection *p, size_t node, float *columns) {
    const struct csr *graph = p->propagation;
    double sum = 0;
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
        sum += log1p(p->length[graph->column[at]]);
    columns[0] = (float)log1p(p->length[node]);
    columns[1] = (float)(sum / (double)(graph->row_start[node + 1] - graph->row_start[node]));
}

static void fill(struct projection *p, size_t propagated) {
    struct long_task task = long_task_start("propagating", propagated);
    for (size_t first = 0; first < FIRST_ROLE; first += BLOCK) {
        project(p, first);
        if (first < propagated) {
            add_hops(p, first);
            long_task_update(&task, first + BLOCK);
        } else {
            add_block(p, p->state, p->out + first, WIDTH);
        }
    }
    for (size_t node = 0; node < p->nodes; node++) {
        float *row = p->out + node * WIDTH;
        scale_to_length(row, propagated, PROPAGATED_LENGTH);
        if (propagated < FIRST_ROLE) {
            scale_to_length(row + propagated, OWN_COLUMNS - LENGTH_COLUMNS, OWN_LENGTH);
            put_lengths(p, node, row + FIRST_ROLE - LENGTH_COLUMNS);
        }
        for (size_t k = FIRST_ROLE - (propagated < FIRST_ROLE ? LENGTH_COLUMNS : 0); k < WIDTH; k++)
            row[k] *= ROLE_SCALE;
    }
}

int weightless_embed(const struct cpu *cpu, const struct dataset *dataset, const struct adjacency *adjacency,
                     struct tensor *embeddings, struct error *err) {
    size_t nodes = dataset->ids.count;
    if (tensor_resize(embeddings, DTYPE_FLOAT32, SHAPE_MATRIX(nodes, WIDTH), err) < 0)
        return -1;
    memset(embeddings->data, 0, tensor_bytes(embeddings));
    struct projection p = {.cpu = cpu,
                           .features = &dataset->features,
                           .propagation = &adjacency->propagation,
                           .nodes = nodes,
                           .keys = dataset->features.columns ? (size_t)dataset->features.columns : nodes,
                           .out = embeddings->f32};
    int rc = roles_compute(&adjacency->target, p.out + FIRST_ROLE, WIDTH, err);
    if (rc == 0 && (rc = projection_open(&p, dataset, err)) == 0)
        fill(&p, propagated_columns(dataset));
    projection_release(&p);
    return rc;
}

json_t *weightless_describe(const struct dataset *dataset) {
    int propagated = (int)propagated_columns(dataset);
    return json_pack("{s:i, s:i, s:i, s:o}", "propagated_columns", propagated, "own_feature_columns",
                     FIRST_ROLE - propagated, "role_columns", ROLE_COLUMNS, "protocol",
                     json_sprintf("no weights: %s, summed over hops %d to %d; %sstructural roles, from degrees and "
                                  "triangles",
                                  dataset->features.columns ? "a fixed random projection of the features"
                                                            : "a fixed random vector for each id",
                                  FIRST_HOP, LAST_HOP,
                                  dataset->features.columns ? "another of each node's own features; and " : "and "));
}
