#include "eval/feature_cosine.h"

#include <math.h>

enum { LANES = 8 };

/* Several sums, since each addition must wait for the one before it. */
static double dense_product(const float *x, const float *y, size_t count) {
    double sums[LANES] = {0}, total = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (double)x[i + lane] * y[i + lane];
    for (; i < count; i++)
        total += (double)x[i] * y[i];
    for (size_t lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}

double *feature_lengths(const struct csr *features, struct arena *arena, struct error *err) {
    double *lengths = arena_array(arena, (size_t)features->rows, sizeof *lengths, err);
    for (int32_t row = 0; lengths && row < features->rows; row++) {
        const float *values = features->value + features->row_start[row];
        size_t count = (size_t)(features->row_start[row + 1] - features->row_start[row]);
        lengths[row] = sqrt(dense_product(values, values, count));
    }
    return lengths;
}

int feature_cosine_open(struct feature_cosine *cosine, const struct csr *features, const double *lengths,
                        struct arena *arena, struct error *err) {
    *cosine = (struct feature_cosine){.features = features, .lengths = lengths, .node = -1};
    if (csr_is_dense(features))
        return 0;
    cosine->row = arena_array(arena, (size_t)features->columns, sizeof *cosine->row, err);
    return cosine->row ? 0 : -1;
}

static void spread_row(struct feature_cosine *cosine, float factor) {
    const struct csr *features = cosine->features;
    if (!cosine->row || cosine->node < 0)
        return;
    for (int64_t at = features->row_start[cosine->node]; at < features->row_start[cosine->node + 1]; at++)
        cosine->row[features->column[at]] = factor * features->value[at];
}

void feature_cosine_choose(struct feature_cosine *cosine, int32_t node) {
    spread_row(cosine, 0);
    cosine->node = node;
    spread_row(cosine, 1);
}

void feature_cosine_prefetch(const struct feature_cosine *cosine, int32_t other) {
    const struct csr *features = cosine->features;
    __builtin_prefetch(&cosine->lengths[other]);
    __builtin_prefetch(features->value + features->row_start[other]);
    if (features->column)
        __builtin_prefetch(features->column + features->row_start[other]);
}

float feature_cosine_to(const struct feature_cosine *cosine, int32_t other) {
    const struct csr *features = cosine->features;
    const int64_t *start = features->row_start;
    double product = 0;
    if (cosine->row)
        for (int64_t at = start[other]; at < start[other + 1]; at++)
            product += (double)features->value[at] * cosine->row[features->column[at]];
    else
        product = dense_product(features->value + start[cosine->node], features->value + start[other],
                                (size_t)features->columns);
    return product == 0 ? 0 : (float)(product / (cosine->lengths[cosine->node] * cosine->lengths[other]));
}
