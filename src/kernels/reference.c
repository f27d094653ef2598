/* Each kernel as its definition reads. */
#include <math.h>

#include "kernels/kernel_set.h"

static float apply(enum binary_kind kind, float a, float b) {
    switch (kind) {
    case BINARY_ADD:
        return a + b;
    case BINARY_SUBTRACT:
        return a - b;
    case BINARY_MULTIPLY:
        return a * b;
    case BINARY_DIVIDE:
        return a / b;
    case BINARY_MAXIMUM:
        return b > a ? b : a;
    default:
        return b > 0 ? a : 0;
    }
}

static void binary(enum binary_kind kind, size_t count, struct operand a, struct operand b, float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = apply(kind, a.values[a.repeated ? 0 : i], b.values[b.repeated ? 0 : i]);
}

static void adam(const struct adam_step *step, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        float gradient = step->gradient[i];
        step->mean[i] += (gradient - step->mean[i]) * (1 - step->beta1);
        step->variance[i] += (gradient * gradient - step->variance[i]) * (1 - step->beta2);
        step->weights[i] -= step->mean[i] * step->rate / (sqrtf(step->variance[i]) + step->epsilon);
    }
}

static void sparse_rows(const struct csr *a, int32_t begin, int32_t end, const float *b, size_t width, float *out,
                        bool accumulate) {
    for (int32_t row = begin; row < end; row++) {
        for (size_t k = 0; k < width; k++) {
            double sum = accumulate ? out[(size_t)row * width + k] : 0;
            for (int64_t at = a->row_start[row]; at < a->row_start[row + 1]; at++)
                sum += (double)a->value[at] * b[(size_t)a->column[at] * width + k];
            out[(size_t)row * width + k] = (float)sum;
        }
    }
}

static double dot(const float *a, const float *b, size_t width) {
    double sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

static void entry_scores(const struct csr *a, int32_t begin, int32_t end, const float *z, size_t width, float *scores) {
    for (int32_t row = begin; row < end; row++)
        for (int64_t at = a->row_start[row]; at < a->row_start[row + 1]; at++)
            scores[at] = (float)dot(z + (size_t)row * width, z + (size_t)a->column[at] * width, width);
}

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double edge_terms(size_t count, const float *target, float weight, float *x) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += target[i] * (weight * softplus(-x[i]) - softplus(x[i]));
        x[i] = (float)(-target[i] * (weight * sigmoid(-x[i]) + sigmoid(x[i])));
    }
    return sum;
}

static double pair_tile(const struct pair_tile *tile) {
    double sum = 0;
    for (size_t i = 0; i < tile->rows; i++) {
        for (size_t j = 0; j < tile->columns; j++) {
            const float *row = tile->row_z + i * tile->stride, *column = tile->column_z + j * tile->stride;
            double score = dot(row, column, tile->width);
            float slope = (float)sigmoid(score);
            sum += softplus(score);
            for (size_t k = 0; k < tile->width; k++) {
                tile->row_gradient[i * tile->stride + k] += slope * column[k];
                if (tile->column_gradient)
                    tile->column_gradient[j * tile->stride + k] += slope * row[k];
            }
        }
    }
    return sum;
}

const struct kernel_set kernels_reference = {
    .name = "reference",
    .binary = binary,
    .adam = adam,
    .sparse_rows = sparse_rows,
    .entry_scores = entry_scores,
    .edge_terms = edge_terms,
    .pair_tile = pair_tile,
};
