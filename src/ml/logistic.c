#include "ml/logistic.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "ml/cholesky.h"
#include "ml/minimise.h"

enum { MOST_ITERATIONS = 1000 };
enum { SLICE_ROWS = 1024, MOST_SLICES = 16, WIDEST_WHITENED = 1024, MOST_WHITENING_ROWS = 32768 };
#define GRADIENT_TOLERANCE 1e-7
/* A guess at p (1 - p) near the optimum. It affects the speed alone. */
#define TYPICAL_CURVATURE 0.01

/* A fixed share of the examples, so that sums do not depend on the threads. */
struct slice {
    double loss, *gradient, *x, *scores;
};

struct problem {
    struct logistic *model;
    const struct examples *train;
    int32_t *column_of; /* each class's place among the fitted, or -1 */
    double penalty;
    /* Embeddings have strongly correlated columns. The search runs on weights times this Cholesky factor of an
     * approximate Hessian, where it needs far fewer steps to the same optimum. NULL for very wide inputs. */
    double *whitening;
    struct slice slices[MOST_SLICES];
    int slice_count, parts;
    struct long_task task;
    size_t evaluations;
};

static void gather(const struct logistic *model, const struct examples *examples, size_t first, size_t count,
                   double *restrict x) {
    size_t width = model->inputs - 1;
    const double *restrict mean = model->mean;
    for (size_t i = 0; i < count; i++, x += model->inputs) {
        const float *restrict row = examples->features->f32 + (size_t)examples->rows[first + i] * width;
        size_t k = 0;
        for (; k + 4 <= width; k += 4) /* in a form that the compiler vectorises */
            for (size_t lane = 0; lane < 4; lane++)
                x[k + lane] = row[k + lane] - mean[k + lane];
        for (; k < width; k++)
            x[k] = row[k] - mean[k];
        x[width] = 1;
    }
}

static void score_block(const struct logistic *model, size_t count, const double *x, double *scores) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)model->fitted, (int)model->inputs, 1, x,
                (int)model->inputs, model->weights, (int)model->inputs, 0, scores, (int)model->fitted);
}

static size_t argmax(const double *scores, size_t count) {
    size_t best = 0;
    for (size_t c = 1; c < count; c++)
        best = scores[c] > scores[best] ? c : best;
    return best;
}

/* Replace a row's scores by probabilities, and return the log of their normaliser. The row's log loss is that less the
 * scores of its true classes. */
static double to_probabilities(enum logistic_kind kind, double *scores, size_t count) {
    if (kind == LOGISTIC_ONE_VS_REST) {
        double positive = 0, product = 1;
        for (size_t c = 0; c < count; c++) {
            double small = exp(-fabs(scores[c]));
            positive += MAX(scores[c], 0);
            scores[c] = (scores[c] > 0 ? 1 : small) / (1 + small);
            if ((product *= 1 + small) > 1e300) { /* one logarithm serves many classes */
                positive += log(product);
                product = 1;
            }
        }
        return positive + log(product);
    }
    double top = scores[argmax(scores, count)], total = 0;
    for (size_t c = 0; c < count; c++) {
        scores[c] = exp(scores[c] - top);
        total += scores[c];
    }
    for (size_t c = 0; c < count; c++)
        scores[c] /= total;
    return top + log(total);
}

/* Return the log loss of one example, and replace its scores by that loss's gradient with respect to them. */
static double example_loss(const struct problem *p, int32_t row, double *scores) {
    const struct csr *labels = p->train->labels;
    double loss = 0;
    for (int64_t at = labels->row_start[row]; at < labels->row_start[row + 1]; at++)
        if (p->column_of[labels->column[at]] >= 0)
            loss -= scores[p->column_of[labels->column[at]]];
    loss += to_probabilities(p->model->kind, scores, p->model->fitted);
    for (int64_t at = labels->row_start[row]; at < labels->row_start[row + 1]; at++)
        if (p->column_of[labels->column[at]] >= 0)
            scores[p->column_of[labels->column[at]]] -= 1;
    return loss;
}

static void sum_slices(void *context, int part, int parts) {
    struct problem *p = context;
    const struct logistic *model = p->model;
    double *x = p->slices[part].x, *scores = p->slices[part].scores;
    for (int s = part; s < p->slice_count; s += parts) {
        size_t end = cpu_part_start(p->train->count, s + 1, p->slice_count);
        double loss = 0, *gradient = p->slices[s].gradient;
        memset(gradient, 0, model->fitted * model->inputs * sizeof *gradient);
        for (size_t first = cpu_part_start(p->train->count, s, p->slice_count); first < end; first += LOGISTIC_BLOCK) {
            size_t count = MIN(LOGISTIC_BLOCK, end - first);
            gather(model, p->train, first, count, x);
            score_block(model, count, x, scores);
            for (size_t i = 0; i < count; i++)
                loss += example_loss(p, p->train->rows[first + i], scores + i * model->fitted);
            cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)model->fitted, (int)model->inputs, (int)count, 1,
                        scores, (int)model->fitted, x, (int)model->inputs, 1, gradient, (int)model->inputs);
        }
        p->slices[s].loss = loss;
    }
}

static void unwhiten(const struct problem *p, enum CBLAS_TRANSPOSE transpose, double *matrix) {
    int inputs = (int)p->model->inputs;
    if (p->whitening)
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, transpose, CblasNonUnit, (int)p->model->fitted, inputs, 1,
                    p->whitening, inputs, matrix, inputs);
}

static void set_weights(const struct problem *p, const double *point) {
    memcpy(p->model->weights, point, p->model->fitted * p->model->inputs * sizeof *point);
    unwhiten(p, CblasNoTrans, p->model->weights);
}

static double objective(void *context, const double *point, double *gradient, const int size, const double step) {
    struct problem *p = context;
    const struct logistic *model = p->model;
    double scale = 1 / (double)p->train->count, loss = 0;
    (void)step;
    set_weights(p, point);
    for (size_t i = 0; i < (size_t)size; i++) {
        double weight = i % model->inputs == model->inputs - 1 ? 0 : model->weights[i];
        loss += p->penalty * weight * weight / 2;
        gradient[i] = scale * p->penalty * weight;
    }
    cpu_run(p->parts, sum_slices, p);
    for (int s = 0; s < p->slice_count; s++) {
        loss += p->slices[s].loss;
        cblas_daxpy(size, scale, p->slices[s].gradient, 1, gradient, 1);
    }
    unwhiten(p, CblasTrans, gradient);
    long_task_update(&p->task, ++p->evaluations);
    return scale * loss;
}

/* Find the mean of each input, and the classes to fit: those that some examples have and others lack. `column_of`
 * counts each class's examples at first. */
static void find_means_and_classes(struct problem *p) {
    struct logistic *model = p->model;
    const struct examples *train = p->train;
    size_t width = model->inputs - 1;
    for (size_t i = 0; i < train->count; i++) {
        int32_t row = train->rows[i];
        for (int64_t at = train->labels->row_start[row]; at < train->labels->row_start[row + 1]; at++)
            p->column_of[train->labels->column[at]]++;
        for (size_t k = 0; k < width; k++)
            model->mean[k] += train->features->f32[(size_t)row * width + k];
    }
    for (size_t k = 0; k < width; k++)
        model->mean[k] /= (double)train->count;
    for (size_t c = 0; c < model->classes; c++) {
        size_t members = (size_t)p->column_of[c];
        model->fixed[c] = members == train->count;
        p->column_of[c] = members && members < train->count ? (int32_t)model->fitted : -1;
        if (p->column_of[c] >= 0)
            model->class_of[model->fitted++] = (int32_t)c;
    }
    /* For two classes scikit-learn fits one vector, the difference of ours, whose square is twice the sum of theirs. */
    p->penalty = model->kind == LOGISTIC_MULTINOMIAL && model->fitted == 2 ? 2 : 1;
}

static void find_whitening(const struct problem *p) {
    const struct logistic *model = p->model;
    size_t rows = MIN(p->train->count, MOST_WHITENING_ROWS), inputs = model->inputs;
    for (size_t first = 0; first < rows; first += LOGISTIC_BLOCK) {
        size_t count = MIN(LOGISTIC_BLOCK, rows - first);
        gather(model, p->train, first, count, model->x);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)inputs, (int)count, TYPICAL_CURVATURE / (double)rows,
                    model->x, (int)inputs, 1, p->whitening, (int)inputs);
    }
    for (double *diagonal = p->whitening; diagonal < p->whitening + inputs * inputs; diagonal += inputs + 1)
        *diagonal += MAX(p->penalty / (double)p->train->count, 1e-9 * *diagonal);
    cholesky(p->whitening, inputs);
}

static int solve(struct problem *p, const struct cpu *cpu, struct arena *arena, struct error *err) {
    const struct logistic *model = p->model;
    size_t size = model->fitted * model->inputs;
    p->slice_count = (int)MIN(p->train->count / SLICE_ROWS + 1, MOST_SLICES);
    p->parts = MIN(cpu->threads, p->slice_count);
    for (int s = 0; s < p->slice_count; s++) {
        struct slice *slice = &p->slices[s];
        size_t rows = s < p->parts ? MIN(LOGISTIC_BLOCK, p->train->count) : 0;
        if (!(slice->gradient = arena_array(arena, size, sizeof(double), err)) ||
            !(slice->x = arena_array(arena, rows * model->inputs, sizeof(double), err)) ||
            !(slice->scores = arena_array(arena, rows * model->fitted, sizeof(double), err)))
            return -1;
    }
    if (model->inputs <= WIDEST_WHITENED + 1) {
        if (!(p->whitening = arena_array(arena, model->inputs * model->inputs, sizeof(double), err)))
            return -1;
        find_whitening(p);
    }
    double *point = arena_array(arena, size, sizeof *point, err);
    if (!point || minimise(objective, p, point, size, GRADIENT_TOLERANCE, MOST_ITERATIONS, err) < 0)
        return -1;
    set_weights(p, point);
    return 0;
}

/* The search reads the examples hundreds of times, and is far faster if they lie side by side. */
struct packed_examples {
    struct examples examples;
    struct tensor features;
    struct csr labels;
};

static int pack(struct packed_examples *packed, const struct examples *train, struct arena *arena, struct error *err) {
    const struct csr *labels = train->labels;
    size_t width = (size_t)train->features->shape.dims[1], entries = 0;
    for (size_t i = 0; i < train->count; i++)
        entries += (size_t)(labels->row_start[train->rows[i] + 1] - labels->row_start[train->rows[i]]);
    *packed = (struct packed_examples){{&packed->features, &packed->labels, .count = train->count},
                                       tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(train->count, width), NULL),
                                       {.rows = (int32_t)train->count, .columns = labels->columns}};
    if (!(packed->examples.rows = arena_array(arena, train->count, sizeof(int32_t), err)) ||
        !(packed->features.f32 = arena_array(arena, train->count * width, sizeof(float), err)) ||
        !(packed->labels.row_start = arena_array(arena, train->count + 1, sizeof(int64_t), err)) ||
        !(packed->labels.column = arena_array(arena, entries, sizeof(int32_t), err)))
        return -1;
    for (size_t i = 0, filled = 0; i < train->count; i++) {
        size_t row = (size_t)train->rows[i];
        packed->examples.rows[i] = (int32_t)i;
        memcpy(packed->features.f32 + i * width, train->features->f32 + row * width, width * sizeof(float));
        for (int64_t at = labels->row_start[row]; at < labels->row_start[row + 1]; at++)
            packed->labels.column[filled++] = labels->column[at];
        packed->labels.row_start[i + 1] = (int64_t)filled;
    }
    return 0;
}

int logistic_fit(struct logistic *model, enum logistic_kind kind, const struct examples *train, const struct cpu *cpu,
                 struct error *err) {
    size_t inputs = (size_t)train->features->shape.dims[1] + 1, classes = (size_t)train->labels->columns;
    *model = (struct logistic){.kind = kind, .inputs = inputs, .classes = classes};
    struct packed_examples packed;
    struct problem p = {
        .model = model, .train = &packed.examples, .task = long_task_start("fitting the classifier", 0)};
    struct arena *kept = &model->arena, scratch = {0};
    int rc = -1;
    if (pack(&packed, train, &scratch, err) == 0 &&
        (p.column_of = arena_array(&scratch, classes, sizeof *p.column_of, err)) &&
        (model->class_of = arena_array(kept, classes, sizeof *model->class_of, err)) &&
        (model->fixed = arena_array(kept, classes, sizeof(double), err)) &&
        (model->weights = arena_array(kept, classes * inputs, sizeof(double), err)) &&
        (model->mean = arena_array(kept, inputs, sizeof(double), err)) &&
        (model->x = arena_array(kept, LOGISTIC_BLOCK * inputs, sizeof(double), err)) &&
        (model->scores = arena_array(kept, LOGISTIC_BLOCK * classes, sizeof(double), err)) &&
        (model->probabilities = arena_array(kept, LOGISTIC_BLOCK * classes, sizeof(double), err))) {
        find_means_and_classes(&p);
        rc = model->fitted ? solve(&p, cpu, &scratch, err) : 0;
    }
    arena_release(&scratch);
    return rc;
}

size_t logistic_apply(struct logistic *model, const struct examples *examples, size_t first) {
    size_t count = MIN(LOGISTIC_BLOCK, examples->count - first);
    if (model->fitted) {
        gather(model, examples, first, count, model->x);
        score_block(model, count, model->x, model->scores);
    }
    for (size_t i = 0; i < count; i++) {
        double *scores = model->scores + i * model->fitted, *row = model->probabilities + i * model->classes;
        memcpy(row, model->fixed, model->classes * sizeof *row);
        to_probabilities(model->kind, scores, model->fitted);
        for (size_t c = 0; c < model->fitted; c++)
            row[model->class_of[c]] = scores[c];
    }
    return count;
}

int32_t logistic_likeliest(const struct logistic *model, size_t row) {
    return (int32_t)argmax(model->probabilities + row * model->classes, model->classes);
}

bool logistic_predicts(const struct logistic *model, size_t row, int32_t likeliest, size_t class_number) {
    return class_number == (size_t)likeliest ||
           (model->kind == LOGISTIC_ONE_VS_REST && model->probabilities[row * model->classes + class_number] > 0.5);
}

void logistic_release(struct logistic *model) {
    arena_release(&model->arena);
    *model = (struct logistic){0};
}
