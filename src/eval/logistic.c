#include "eval/logistic.h"

#include <cblas.h>
#include <lbfgs.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"

enum { BLOCK_ROWS = 256, MOST_ITERATIONS = 1000, HISTORY = 20 };
#define GRADIENT_TOLERANCE 1e-7

/* Weights are `classes` rows of `inputs` values, the last of which is the intercept. */
struct problem {
    const struct examples *train;
    size_t inputs, classes;
    int32_t *compact, *original; /* between all classes and those that occur in training */
    double *mean;                /* subtracting it changes only the intercepts, and speeds the search up */
    double *x, *scores;          /* for one block of rows */
};

static size_t score_block(const struct problem *p, const struct examples *examples, size_t first,
                          const double *weights) {
    size_t count = MIN(BLOCK_ROWS, examples->count - first), width = p->inputs - 1;
    for (size_t i = 0; i < count; i++) {
        const float *row = examples->features->f32 + (size_t)examples->rows[first + i] * width;
        for (size_t k = 0; k < width; k++)
            p->x[i * p->inputs + k] = row[k] - p->mean[k];
        p->x[i * p->inputs + width] = 1;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)p->classes, (int)p->inputs, 1, p->x,
                (int)p->inputs, weights, (int)p->inputs, 0, p->scores, (int)p->classes);
    return count;
}

static size_t highest(const double *scores, size_t count) {
    size_t best = 0;
    for (size_t c = 1; c < count; c++)
        best = scores[c] > scores[best] ? c : best;
    return best;
}

/* Return the log loss of one row, and replace its scores by that loss's slopes. */
static double softmax_loss(double *scores, size_t count, size_t truth) {
    double top = scores[highest(scores, count)], margin = top - scores[truth], total = 0;
    for (size_t c = 0; c < count; c++)
        total += scores[c] = exp(scores[c] - top);
    for (size_t c = 0; c < count; c++)
        scores[c] = scores[c] / total - (c == truth);
    return margin + log(total);
}

static double objective(void *context, const double *weights, double *gradient, const int size, const double step) {
    const struct problem *p = context;
    /* For two classes scikit-learn fits one vector, the difference of our two, whose square is twice the sum of theirs.
     */
    double scale = 1 / (double)p->train->count, penalty = p->classes == 2 ? 2 : 1, loss = 0;
    (void)step;
    for (size_t i = 0; i < (size_t)size; i++) {
        double weight = i % p->inputs == p->inputs - 1 ? 0 : weights[i];
        loss += penalty * weight * weight / 2;
        gradient[i] = scale * penalty * weight;
    }
    for (size_t first = 0; first < p->train->count; first += BLOCK_ROWS) {
        size_t count = score_block(p, p->train, first, weights);
        for (size_t i = 0; i < count; i++)
            loss +=
                softmax_loss(p->scores + i * p->classes, p->classes, (size_t)p->compact[p->train->classes[first + i]]);
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)p->classes, (int)p->inputs, (int)count, scale,
                    p->scores, (int)p->classes, p->x, (int)p->inputs, 1, gradient, (int)p->inputs);
    }
    return scale * loss;
}

static void survey(struct problem *p, size_t class_count) {
    const struct examples *train = p->train;
    size_t width = p->inputs - 1;
    for (size_t i = 0; i < train->count; i++) {
        p->compact[train->classes[i]] = 1;
        for (size_t k = 0; k < width; k++)
            p->mean[k] += train->features->f32[(size_t)train->rows[i] * width + k] / (double)train->count;
    }
    for (size_t c = 0; c < class_count; c++) {
        if (p->compact[c]) {
            p->original[p->classes] = (int32_t)c;
            p->compact[c] = (int32_t)p->classes++;
        }
    }
}

/* Any outcome but a lack of memory leaves the best point found: a line search gives up only at rounding level. */
static int fit(struct problem *p, double *weights, struct error *err) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = HISTORY;
    parameters.epsilon = GRADIENT_TOLERANCE;
    parameters.max_iterations = MOST_ITERATIONS;
    int status = lbfgs((int)(p->classes * p->inputs), weights, NULL, objective, NULL, p, &parameters);
    if (status == LBFGSERR_INVALID_N_SSE || status == LBFGSERR_INVALID_X_SSE)
        return error_set(err, "build liblbfgs without --enable-sse2", "this build of liblbfgs needs padded arrays");
    return status == LBFGSERR_OUTOFMEMORY ? error_out_of_memory(err) : 0;
}

int logistic_classify(const struct examples *train, const struct examples *test, size_t class_count, int32_t *predicted,
                      struct error *err) {
    struct problem p = {train, (size_t)train->features->shape.dims[1] + 1};
    struct arena arena = {0};
    double *weights = NULL;
    int rc = -1;
    if ((p.compact = arena_array(&arena, class_count, sizeof *p.compact, err)) &&
        (p.original = arena_array(&arena, class_count, sizeof *p.original, err)) &&
        (p.mean = arena_array(&arena, p.inputs, sizeof *p.mean, err)) &&
        (p.x = arena_array(&arena, BLOCK_ROWS * p.inputs, sizeof *p.x, err)) &&
        (p.scores = arena_array(&arena, BLOCK_ROWS * class_count, sizeof *p.scores, err)) &&
        (weights = arena_array(&arena, class_count * p.inputs, sizeof *weights, err))) {
        survey(&p, class_count);
        rc = fit(&p, weights, err);
    }
    for (size_t first = 0; rc == 0 && first < test->count; first += BLOCK_ROWS) {
        size_t count = score_block(&p, test, first, weights);
        for (size_t i = 0; i < count; i++)
            predicted[first + i] = p.original[highest(p.scores + i * p.classes, p.classes)];
    }
    arena_release(&arena);
    return rc;
}
