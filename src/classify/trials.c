#include "classify/trials.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/products.h"
#include "eval/classification.h"
#include "ml/ridge.h"

static const double PENALTIES[] = {0.001, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100};
/* It is taken with fewer examples than that outside the commonest class. */
static const double USUAL_PENALTY = 1;
enum { FEWEST_TO_CHOOSE_BY = 15 };
/* An input that passes over the whole graph in each iteration gets fewer, and so skips the weakest penalties. */
enum { MOST_ITERATIONS = 80, MOST_ITERATIONS_ON_GRAPH = 20, SKIPPED_ON_GRAPH = 3, SELF_TRAINING_ROUNDS = 2 };
/* Self-training takes standardised scores times this for logits. */
#define SELF_CONFIDENCE 2.0

static float *floats(struct trials *t, struct arena *arena, size_t rows) {
    return arena_array(arena, rows * t->inputs->targets->outputs, sizeof(float), t->err);
}

int trials_open(struct trials *t, const struct inputs *inputs, const struct partition *partition, size_t folds,
                struct error *err) {
    *t = (struct trials){.inputs = inputs, .folds = folds, .err = err};
    t->is_scarce = inputs->targets->task == TASK_SINGLE && partition->telling < FEWEST_TO_CHOOSE_BY;
    struct row_list all = {arena_array(&t->arena, partition->rows.count, sizeof(int32_t), err)};
    if (!all.items)
        return -1;
    t->training[folds] = partition->rows;
    for (size_t fold = 0; fold < folds; fold++) {
        if (partition_take(partition, fold, &t->held_out[fold], &t->training[fold], &t->arena, err) < 0)
            return -1;
        memcpy(all.items + all.count, t->held_out[fold].items, t->held_out[fold].count * sizeof *all.items);
        all.count += t->held_out[fold].count;
    }
    return lesson_take(&t->validation, inputs->targets, all, &t->arena, err);
}

size_t trials_fold_start(const struct trials *t, size_t fold) {
    size_t rows = 0;
    for (size_t i = 0; i < fold; i++)
        rows += t->held_out[i].count;
    return rows * t->inputs->targets->outputs;
}

static bool passes_over_graph(const struct input *input) {
    return input->form == FORM_SURROUNDINGS || input->form == FORM_ONE_HOP;
}

static void scale_values(float *values, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(values[i] * factor);
}

/* The factor that gives the values a root mean square of 1, or 0. */
static double standardising_factor(const float *values, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return squares > 1e-16 * (double)count && isfinite(squares) ? sqrt((double)count / squares) : 0;
}

/* The solutions for some penalties on one fold. */
struct path {
    const double *penalties;
    size_t count;
    float *weights, *offsets, *scores; /* for each penalty; the scores are of the held-out rows */
};

/* Score both kinds of row in one product, which may be a pass over the graph. */
static int score_path(struct trials *t, const struct input *input, size_t fold, const struct lesson *lesson,
                      struct path *path, struct arena *scratch) {
    size_t outputs = t->inputs->targets->outputs, held_out = fold < t->folds ? t->held_out[fold].count : 0;
    struct row_list both = {arena_array(scratch, lesson->rows.count + held_out, sizeof(int32_t), t->err),
                            lesson->rows.count + held_out};
    struct input_rows view;
    float *scores = both.items ? floats(t, scratch, both.count) : NULL;
    if (!scores)
        return -1;
    memcpy(both.items, lesson->rows.items, lesson->rows.count * sizeof *both.items);
    if (held_out)
        memcpy(both.items + lesson->rows.count, t->held_out[fold].items, held_out * sizeof *both.items);
    int rc = input_rows_take(&view, t->inputs, input, both, t->err);
    for (size_t k = 0; rc == 0 && k < path->count; k++) {
        float *offset = path->offsets + k * outputs, *own = path->scores + k * held_out * outputs;
        input_rows_forward(&view, path->weights + k * input->width * outputs, scores);
        find_means(scores, lesson->importance, lesson->rows.count, outputs, offset);
        memcpy(own, scores + lesson->rows.count * outputs, held_out * outputs * sizeof *own);
        subtract_row(own, held_out, outputs, offset);
    }
    input_rows_release(&view);
    return rc;
}

static int fit_path(struct trials *t, const struct input *input, size_t fold, struct path *path, struct arena *kept) {
    struct arena scratch = {0};
    struct lesson lesson;
    struct input_rows view = {0};
    int rc = -1;
    if ((path->weights = floats(t, kept, path->count * input->width)) &&
        (path->offsets = floats(t, kept, path->count)) &&
        (path->scores = floats(t, kept, fold < t->folds ? path->count * t->held_out[fold].count : 0)) &&
        lesson_take(&lesson, t->inputs->targets, t->training[fold], &scratch, t->err) == 0 &&
        input_rows_take(&view, t->inputs, input, lesson.rows, t->err) == 0) {
        struct ridge_problem problem = {
            .rows = lesson.rows.count,
            .width = input->width,
            .outputs = t->inputs->targets->outputs,
            .targets = lesson.targets,
            .importance = lesson.importance,
            .forward = input_rows_forward,
            .backward = input_rows_backward,
            .context = &view,
            .most_iterations = passes_over_graph(input) ? MOST_ITERATIONS_ON_GRAPH : MOST_ITERATIONS,
        };
        rc = ridge_solve(&problem, path->penalties, path->count, path->weights, t->err);
    }
    input_rows_release(&view);
    if (rc == 0)
        rc = score_path(t, input, fold, &lesson, path, &scratch);
    arena_release(&scratch);
    return rc;
}

/* Stacking rescales the scores, so what counts is their correlation with the targets, and not their size. */
static double merit_of_penalty(const struct trials *t, const struct path *paths, size_t k) {
    const struct lesson *v = &t->validation;
    size_t outputs = t->inputs->targets->outputs, row = 0;
    float means[MOST_CLASSES];
    double product = 0, square = 0;
    find_means(v->targets, v->importance, v->rows.count, outputs, means);
    for (size_t fold = 0; fold < t->folds; fold++) {
        const float *scores = paths[fold].scores + k * t->held_out[fold].count * outputs;
        for (size_t i = 0; i < t->held_out[fold].count; i++, row++) {
            for (size_t c = 0; c < outputs; c++) {
                double score = scores[i * outputs + c];
                product += v->importance[row] * score * (v->targets[row * outputs + c] - means[c]);
                square += v->importance[row] * score * score;
            }
        }
    }
    return square > 0 ? product / sqrt(square) : 0;
}

static void scale_fit(const struct trials *t, size_t input, size_t fold) {
    const struct trial *trial = &t->of_input[input];
    size_t outputs = t->inputs->targets->outputs;
    scale_values(trial->fits[fold].weights, t->inputs->items[input].width * outputs, trial->scale);
    scale_values(trial->fits[fold].offset, outputs, trial->scale);
}

static void finish_trial(struct trials *t, size_t input) {
    struct trial *trial = &t->of_input[input];
    size_t size = trials_fold_start(t, t->folds);
    trial->scale = standardising_factor(trial->held_out, size);
    scale_values(trial->held_out, size, trial->scale);
    for (size_t fold = 0; fold < t->folds; fold++)
        scale_fit(t, input, fold);
    trial->is_done = trial->scale > 0;
}

static int keep_best_penalty(struct trials *t, size_t input, const struct path *paths) {
    struct trial *trial = &t->of_input[input];
    size_t outputs = t->inputs->targets->outputs, size = t->inputs->items[input].width * outputs, best = 0;
    double best_merit = -INFINITY;
    for (size_t k = 0; k < paths->count; k++) {
        double merit = merit_of_penalty(t, paths, k);
        best_merit = fmax(best_merit, merit);
        if (merit >= best_merit - t->caution * fabs(best_merit))
            best = k;
    }
    trial->penalty = paths->penalties[best];
    if (!(trial->held_out = floats(t, &t->arena, t->validation.rows.count)))
        return -1;
    for (size_t fold = 0; fold < t->folds; fold++) {
        struct linear_fit *fit = &trial->fits[fold];
        size_t scores = t->held_out[fold].count * outputs;
        if (!(fit->weights = arena_copy(&t->arena, paths[fold].weights + best * size, size, sizeof(float), t->err)) ||
            !(fit->offset =
                  arena_copy(&t->arena, paths[fold].offsets + best * outputs, outputs, sizeof(float), t->err)))
            return -1;
        memcpy(trial->held_out + trials_fold_start(t, fold), paths[fold].scores + best * scores,
               scores * sizeof(float));
    }
    finish_trial(t, input);
    return 0;
}

int trials_run(struct trials *t, size_t number) {
    const struct input *input = &t->inputs->items[number];
    size_t skipped = passes_over_graph(input) ? SKIPPED_ON_GRAPH : 0;
    struct path paths[MOST_INNER_FOLDS] = {0};
    struct arena scratch = {0};
    int rc = 0;
    for (size_t fold = 0; rc == 0 && fold < t->folds; fold++) {
        paths[fold] = t->is_scarce ? (struct path){&USUAL_PENALTY, 1}
                                   : (struct path){PENALTIES + skipped, COUNT_OF(PENALTIES) - skipped};
        rc = fit_path(t, input, fold, &paths[fold], &scratch);
    }
    if (rc == 0 && paths->count)
        rc = keep_best_penalty(t, number, paths);
    arena_release(&scratch);
    return rc;
}

int trials_complete(struct trials *t, size_t input) {
    struct trial *trial = &t->of_input[input];
    struct path path = {&trial->penalty, 1};
    if (trial->fits[t->folds].weights)
        return 0;
    if (fit_path(t, &t->inputs->items[input], t->folds, &path, &t->arena) < 0)
        return -1;
    trial->fits[t->folds] = (struct linear_fit){path.weights, path.offsets};
    scale_fit(t, input, t->folds);
    return 0;
}

/* Replace logits by the labels that they suggest: smoothed probabilities, sharpened by squaring, and centred. */
static void guess_labels(const struct inputs *in, float *values) {
    size_t outputs = in->targets->outputs, nodes = in->targets->rows;
    double row[MOST_CLASSES];
    float means[MOST_CLASSES], *smoothed = in->scratch[2];
    for (float *node = values; node < values + nodes * outputs; node += outputs) {
        for (size_t c = 0; c < outputs; c++)
            row[c] = node[c];
        link_apply(LINK_SOFTMAX, row, outputs);
        for (size_t c = 0; c < outputs; c++)
            node[c] = (float)row[c];
    }
    smooth_over_graph(in, values, smoothed);
    for (size_t at = 0; at < nodes * outputs; at += outputs) {
        double total = 0;
        for (size_t c = 0; c < outputs; c++)
            total += row[c] = (double)smoothed[at + c] * smoothed[at + c];
        for (size_t c = 0; c < outputs; c++)
            values[at + c] = (float)(row[c] / total);
    }
    find_means(values, NULL, nodes, outputs, means);
    subtract_row(values, nodes, outputs, means);
}

/* A word's weight for a class is how much more the nodes that are guessed to have the class use it. */
int trials_self_train(struct trials *t, size_t number, size_t fold, float *logits) {
    const struct inputs *in = t->inputs;
    const struct input *input = &in->items[number];
    struct trial *trial = &t->of_input[number];
    struct linear_fit *fit = &trial->fits[fold];
    size_t outputs = in->targets->outputs, nodes = in->targets->rows;
    if (!(fit->weights = floats(t, &t->arena, input->width)) || !(fit->offset = floats(t, &t->arena, 1)) ||
        (!fold && !(trial->held_out = floats(t, &t->arena, t->validation.rows.count))))
        return -1;
    for (int round = 0; round < SELF_TRAINING_ROUNDS; round++) {
        guess_labels(in, logits);
        features_multiply_transposed(in, logits, fit->weights);
        input_multiply(in, input, fit->weights, logits);
        find_means(logits, NULL, nodes, outputs, fit->offset);
        subtract_row(logits, nodes, outputs, fit->offset);
        double factor = SELF_CONFIDENCE * standardising_factor(logits, nodes * outputs);
        scale_values(logits, nodes * outputs, factor);
        scale_values(fit->weights, input->width * outputs, factor);
        scale_values(fit->offset, outputs, factor);
    }
    if (fold == t->folds)
        scale_fit(t, number, fold);
    else
        gather_rows(logits, t->held_out[fold], outputs, trial->held_out + trials_fold_start(t, fold));
    if (fold + 1 == t->folds)
        finish_trial(t, number);
    return 0;
}

void trials_release(struct trials *t) {
    arena_release(&t->arena);
    *t = (struct trials){0};
}
