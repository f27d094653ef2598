#include "model/pair/likeness.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "kernels/products.h"
#include "ml/cholesky.h"

/* What a standard deviation of a measurement counts for, beside a word's inverse document frequency. */
#define MEASUREMENT_WEIGHT 1.5
/* The main directions are found from evenly spaced rows with about this many entries, and at least this many rows. */
enum { SAMPLED_ENTRIES = 500000, LEAST_SAMPLED_ROWS = 2000 };
enum { POWER_ITERATIONS = 8, BLOCK_ROWS = 64 };

static int weigh_columns(struct likeness *l, struct error *err) {
    const struct csr *x = l->features;
    size_t columns = (size_t)x->columns;
    double nodes = x->rows;
    int32_t *users = alloc_array(columns, sizeof *users, err);
    if (!users || !(l->scale = alloc_array(columns, sizeof *l->scale, err)) ||
        !(l->mean = alloc_array(columns, sizeof *l->mean, err))) {
        free(users);
        return -1;
    }
    for (int32_t row = 0; row < x->rows; row++) {
        for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++) {
            int32_t column = csr_column_at(x, row, at);
            users[column] += x->value[at] != 0;
            l->mean[column] += x->value[at] / nodes;
            l->scale[column] += (double)x->value[at] * x->value[at];
        }
    }
    for (size_t c = 0; c < columns; c++) {
        double squares = l->scale[c], variance = squares / nodes - l->mean[c] * l->mean[c];
        if (users[c] > nodes / 2) {
            bool varies = variance > 1e-11 * squares / nodes; /* by more than rounding */
            l->scale[c] = varies ? MEASUREMENT_WEIGHT / sqrt(variance) : 0;
        } else {
            l->scale[c] = users[c] ? log((1 + nodes) / (1 + users[c])) / sqrt(squares / users[c]) : 0;
            l->mean[c] = 0;
        }
        l->mean[c] *= l->scale[c];
        l->mean_square += l->mean[c] * l->mean[c];
    }
    free(users);
    return 0;
}

/* Centring would fill the sparse rows, so (x - m) . (y - m) is taken as x . y - x . m - y . m + m . m. */
static int measure_rows(struct likeness *l, struct error *err) {
    const struct csr *x = l->features;
    if (!(l->length = alloc_array((size_t)x->rows, sizeof *l->length, err)) ||
        !(l->offset = alloc_array((size_t)x->rows, sizeof *l->offset, err)))
        return -1;
    for (int32_t row = 0; row < x->rows; row++) {
        double square = 0;
        for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++) {
            int32_t column = csr_column_at(x, row, at);
            double value = x->value[at] * l->scale[column];
            square += value * value;
            l->offset[row] += value * l->mean[column];
        }
        square += l->mean_square - 2 * l->offset[row];
        l->length[row] = square > 1e-12 * l->mean_square ? sqrt(square) : 0;
        l->usual_length += l->length[row] / x->rows;
    }
    return 0;
}

struct directions {
    const struct likeness *likeness;
    const struct cpu *cpu;
    size_t columns;
    float *basis; /* columns x REDUCED_WIDTH */
    float centre[REDUCED_WIDTH];
};

/* Make the basis apply to rows as they are stored: scale it, and find what centring takes away. */
static void scale_basis(struct directions *d) {
    double centre[REDUCED_WIDTH] = {0};
    for (size_t c = 0; c < d->columns; c++) {
        for (size_t k = 0; k < REDUCED_WIDTH; k++) {
            float *value = &d->basis[c * REDUCED_WIDTH + k];
            centre[k] += d->likeness->mean[c] * *value;
            *value = (float)(*value * d->likeness->scale[c]);
        }
    }
    for (size_t k = 0; k < REDUCED_WIDTH; k++)
        d->centre[k] = (float)centre[k];
}

/* The rows that the directions are found from: centred where that is due, scaled, and of length 1. */
static int sample_rows(const struct likeness *l, struct csr *sample, struct error *err) {
    const struct csr *x = l->features;
    int32_t stride = (int32_t)MAX(MIN(csr_entries(x) / SAMPLED_ENTRIES, (size_t)x->rows / LEAST_SAMPLED_ROWS), 1);
    struct cell_list cells = {0};
    int32_t *centred = alloc_array((size_t)x->columns, sizeof *centred, err), centred_count = 0, rows = 0;
    int rc = centred ? 0 : -1;
    for (int32_t c = 0; centred && c < x->columns; c++)
        if (l->mean[c] != 0)
            centred[centred_count++] = c;
    for (int32_t row = 0; rc == 0 && row < x->rows; row += stride) {
        if (l->length[row] == 0)
            continue;
        for (int64_t at = x->row_start[row]; rc == 0 && at < x->row_start[row + 1]; at++) {
            int32_t c = csr_column_at(x, row, at);
            rc = cell_list_add(&cells, rows, c, (float)(x->value[at] * l->scale[c] / l->length[row]), err);
        }
        for (int32_t i = 0; rc == 0 && i < centred_count; i++)
            rc = cell_list_add(&cells, rows, centred[i], (float)(-l->mean[centred[i]] / l->length[row]), err);
        rows++;
    }
    if (rc == 0)
        rc = csr_from_cells(sample, rows, x->columns, &cells, err);
    cell_list_release(&cells);
    free(centred);
    return rc;
}

/* L of L L^T = X^T X, for a matrix X of REDUCED_WIDTH columns. */
static void factor_gram_matrix(const float *x, size_t rows, double factor[REDUCED_WIDTH * REDUCED_WIDTH]) {
    double block[BLOCK_ROWS * REDUCED_WIDTH];
    memset(factor, 0, sizeof(double[REDUCED_WIDTH * REDUCED_WIDTH]));
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        size_t count = MIN(rows - first, BLOCK_ROWS);
        for (size_t i = 0; i < count * REDUCED_WIDTH; i++)
            block[i] = x[first * REDUCED_WIDTH + i];
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, REDUCED_WIDTH, (int)count, 1, block, REDUCED_WIDTH, 1,
                    factor, REDUCED_WIDTH);
    }
    cholesky(factor, REDUCED_WIDTH);
}

/* Multiply the basis by a square matrix. */
static void transform_basis(struct directions *d, const double *matrix, bool transposed) {
    double block[BLOCK_ROWS * REDUCED_WIDTH], product[BLOCK_ROWS * REDUCED_WIDTH];
    for (size_t first = 0; first < d->columns; first += BLOCK_ROWS) {
        size_t count = MIN(d->columns - first, BLOCK_ROWS);
        for (size_t i = 0; i < count * REDUCED_WIDTH; i++)
            block[i] = d->basis[first * REDUCED_WIDTH + i];
        struct dense_product shape = {
            .rows = count, .columns = REDUCED_WIDTH, .depth = REDUCED_WIDTH, .b_transposed = transposed};
        dense_multiply_doubles(&shape, block, matrix, product);
        for (size_t i = 0; i < count * REDUCED_WIDTH; i++)
            d->basis[first * REDUCED_WIDTH + i] = (float)product[i];
    }
}

/* Multiply the basis by L^-T. Columns that depend on earlier ones, but for rounding, become zero. */
static void orthonormalise(struct directions *d) {
    double factor[REDUCED_WIDTH * REDUCED_WIDTH], inverse[REDUCED_WIDTH * REDUCED_WIDTH] = {0};
    factor_gram_matrix(d->basis, d->columns, factor);
    for (size_t i = 0; i < REDUCED_WIDTH; i++) {
        const double *row = factor + i * REDUCED_WIDTH;
        for (size_t j = 0; row[i] > 1e-6 * factor[0] && j <= i; j++)
            inverse[i * REDUCED_WIDTH + j] =
                ((i == j) - cblas_ddot((int)i, row, 1, inverse + j, REDUCED_WIDTH)) / row[i];
    }
    transform_basis(d, inverse, true);
}

/* Subspace iteration. Cosines do not change under a rotation, so the span of the main directions is enough. They are
 * then weighted by their singular values, so that two nodes are alike if they resemble the same other nodes. */
static int find_directions(struct directions *d, struct error *err) {
    struct random random = random_start(0, "main directions");
    struct csr sample = {0};
    float *projected = NULL;
    double factor[REDUCED_WIDTH * REDUCED_WIDTH];
    size_t size = d->columns * REDUCED_WIDTH;
    if (sample_rows(d->likeness, &sample, err) < 0 ||
        !(projected = alloc_array((size_t)sample.rows, REDUCED_WIDTH * sizeof(float), err))) {
        csr_release(&sample);
        return -1;
    }
    for (size_t i = 0; i < size; i++)
        d->basis[i] = (float)random_unit(&random) - 0.5F;
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        sparse_multiply(d->cpu, &sample, d->basis, REDUCED_WIDTH, projected);
        memset(d->basis, 0, size * sizeof(float));
        d->cpu->kernels->scatter_rows(&sample, 0, sample.rows, projected, REDUCED_WIDTH, d->basis);
        orthonormalise(d);
    }
    sparse_multiply(d->cpu, &sample, d->basis, REDUCED_WIDTH, projected);
    factor_gram_matrix(projected, (size_t)sample.rows, factor);
    transform_basis(d, factor, false);
    csr_release(&sample);
    free(projected);
    return 0;
}

static int project(const struct directions *d, float *reduced, struct error *err) {
    const struct csr *x = d->likeness->features;
    if (!csr_is_dense(x)) {
        sparse_multiply(d->cpu, x, d->basis, REDUCED_WIDTH, reduced);
        return 0;
    }
    struct dense_product product = {.rows = (size_t)x->rows,
                                    .columns = REDUCED_WIDTH,
                                    .depth = d->columns,
                                    .a = x->value,
                                    .b = d->basis,
                                    .out = reduced};
    float *scratch = alloc_array(dense_multiply_scratch(d->cpu, &product), sizeof *scratch, err);
    if (!scratch)
        return -1;
    dense_multiply(d->cpu, &product, scratch);
    free(scratch);
    return 0;
}

/* A node without features stays at zero, where it is like no other. */
static void centre_rows(struct likeness *l, const float *centre) {
    size_t nodes = (size_t)l->features->rows, described = 0;
    double sum[REDUCED_WIDTH] = {0};
    for (size_t node = 0; node < nodes; node++) {
        float *row = l->reduced + node * REDUCED_WIDTH;
        described += l->length[node] > 0;
        for (size_t k = 0; k < REDUCED_WIDTH; k++) {
            row[k] = l->length[node] > 0 ? (float)((row[k] - centre[k]) / l->length[node]) : 0;
            sum[k] += row[k];
        }
    }
    for (size_t node = 0; node < nodes; node++)
        for (size_t k = 0; l->length[node] > 0 && k < REDUCED_WIDTH; k++)
            l->reduced[node * REDUCED_WIDTH + k] -= (float)(sum[k] / (double)described);
    reduced_normalise(l->reduced, nodes);
}

static int reduce(struct likeness *l, const struct cpu *cpu, struct error *err) {
    struct directions d = {.likeness = l, .cpu = cpu, .columns = (size_t)l->features->columns};
    int rc = -1;
    if (!(d.basis = alloc_array(d.columns, REDUCED_WIDTH * sizeof(float), err)) ||
        !(l->reduced = alloc_huge_array((size_t)l->features->rows, REDUCED_WIDTH * sizeof(float), err)) ||
        (d.columns > REDUCED_WIDTH && find_directions(&d, err) < 0))
        goto done;
    for (size_t c = 0; d.columns <= REDUCED_WIDTH && c < d.columns; c++)
        d.basis[c * REDUCED_WIDTH + c] = 1;
    scale_basis(&d);
    rc = project(&d, l->reduced, err);
    if (rc == 0)
        centre_rows(l, d.centre);
done:
    free(d.basis);
    return rc;
}

int likeness_open(struct likeness *likeness, const struct csr *features, const struct cpu *cpu, struct error *err) {
    *likeness = (struct likeness){0};
    if (!features->columns)
        return 0;
    likeness->features = features;
    if (weigh_columns(likeness, err) < 0 || measure_rows(likeness, err) < 0)
        return -1;
    if (likeness->usual_length > 0)
        return reduce(likeness, cpu, err);
    likeness_release(likeness); /* every node has the same features */
    return 0;
}

void likeness_release(struct likeness *likeness) {
    free(likeness->scale);
    free(likeness->mean);
    free(likeness->length);
    free(likeness->offset);
    free(likeness->reduced);
    *likeness = (struct likeness){0};
}

static double scaled_product(const struct likeness *l, int32_t a, int32_t b) {
    const struct csr *x = l->features;
    int64_t i = x->row_start[a], j = x->row_start[b];
    double sum = 0;
    if (csr_is_dense(x)) {
        for (int32_t c = 0; c < x->columns; c++)
            sum += l->scale[c] * l->scale[c] * x->value[i + c] * x->value[j + c];
        return sum;
    }
    while (i < x->row_start[a + 1] && j < x->row_start[b + 1]) {
        int32_t first = x->column[i], second = x->column[j];
        if (first == second)
            sum += l->scale[first] * l->scale[first] * x->value[i] * x->value[j];
        i += first <= second;
        j += second <= first;
    }
    return sum;
}

struct feature_match likeness_compare(const struct likeness *l, int32_t a, int32_t b) {
    double product = scaled_product(l, a, b) - l->offset[a] - l->offset[b] + l->mean_square;
    double first = l->length[a], second = l->length[b], square = first * first + second * second - 2 * product;
    return (struct feature_match){
        .cosine = first > 0 && second > 0 ? (float)fmax(fmin(product / (first * second), 1), -1) : 0,
        .distance = (float)(sqrt(fmax(square, 0)) / l->usual_length),
    };
}

void reduced_normalise(float *rows, size_t count) {
    for (float *row = rows; row < rows + count * REDUCED_WIDTH; row += REDUCED_WIDTH) {
        float square = reduced_dot(row, row), factor = square > 1e-12F ? 1 / sqrtf(square) : 0;
        for (size_t k = 0; k < REDUCED_WIDTH; k++)
            row[k] *= factor;
    }
}
