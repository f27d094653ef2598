#include "ml/stack.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "ml/minimise.h"

enum { MOST_ITERATIONS = 80 };
#define GRADIENT_TOLERANCE 1e-4
/* The first keeps the weights and biases finite where the classes can be told apart without error. */
#define WEIGHT_PENALTY 0.02
#define DEPARTURE_PENALTY 1.0

struct search {
    const struct stack_problem *problem;
    struct stack *stack;
    double *row, total_importance;
};

static size_t departure_count(const struct stack *stack) {
    if (stack->freedom == ONE_WEIGHT)
        return 0;
    return stack->freedom == FULL_MATRIX ? stack->outputs * stack->outputs : stack->outputs;
}

static size_t first_departure(const struct stack *stack, size_t model) {
    return stack->count + stack->outputs + model * departure_count(stack);
}

void stack_add(const struct stack *stack, size_t model, const float *scores, double *joined) {
    const double *departures = stack->parameters + first_departure(stack, model);
    size_t outputs = stack->outputs;
    for (size_t c = 0; c < outputs; c++)
        joined[c] += (stack->parameters[model] + (stack->freedom == WEIGHT_PER_OUTPUT ? departures[c] : 0)) * scores[c];
    for (size_t from = 0; stack->freedom == FULL_MATRIX && from < outputs; from++)
        for (size_t c = 0; c < outputs; c++)
            joined[c] += departures[from * outputs + c] * scores[from];
}

static void add_gradient(const struct stack *stack, size_t model, const float *scores, const double *slopes,
                         double *gradient) {
    double *departures = gradient + first_departure(stack, model), sum = 0;
    size_t outputs = stack->outputs;
    for (size_t c = 0; c < outputs; c++)
        sum += slopes[c] * scores[c];
    gradient[model] += sum;
    for (size_t c = 0; stack->freedom == WEIGHT_PER_OUTPUT && c < outputs; c++)
        departures[c] += slopes[c] * scores[c];
    for (size_t from = 0; stack->freedom == FULL_MATRIX && from < outputs; from++)
        for (size_t c = 0; c < outputs; c++)
            departures[from * outputs + c] += slopes[c] * scores[from];
}

/* Like link_apply. A row's loss is the result, less the product of its joined scores and its targets. */
static double normalise(enum stack_link link, double *row, size_t outputs) {
    double top = row[0], total = 0;
    if (link == LINK_IDENTITY)
        return row[0] * row[0] / 2;
    if (link == LINK_SIGMOID) {
        for (size_t c = 0; c < outputs; c++) {
            double small = exp(-fabs(row[c]));
            total += MAX(row[c], 0) + log(1 + small);
            row[c] = (row[c] > 0 ? 1 : small) / (1 + small);
        }
        return total;
    }
    for (size_t c = 1; c < outputs; c++)
        top = MAX(top, row[c]);
    for (size_t c = 0; c < outputs; c++)
        total += row[c] = exp(row[c] - top);
    for (size_t c = 0; c < outputs; c++)
        row[c] /= total;
    return top + log(total);
}

void link_apply(enum stack_link link, double *row, size_t outputs) {
    normalise(link, row, outputs);
}

double link_loss(enum stack_link link, double *row, const float *targets, size_t outputs) {
    double loss = link == LINK_IDENTITY ? (double)targets[0] * targets[0] / 2 : 0;
    for (size_t c = 0; c < outputs; c++)
        loss -= row[c] * targets[c];
    return loss + normalise(link, row, outputs);
}

static double add_example(const struct search *s, size_t i, double *gradient) {
    const struct stack_problem *p = s->problem;
    const float *targets = p->targets + i * p->outputs;
    memcpy(s->row, stack_bias(s->stack), p->outputs * sizeof *s->row);
    for (size_t model = 0; model < p->count; model++)
        stack_add(s->stack, model, p->scores[model] + i * p->outputs, s->row);
    double loss = link_loss(p->link, s->row, targets, p->outputs);
    for (size_t c = 0; c < p->outputs; c++) {
        s->row[c] = p->importance[i] * (s->row[c] - targets[c]);
        gradient[p->count + c] += s->row[c];
    }
    for (size_t model = 0; model < p->count; model++)
        add_gradient(s->stack, model, p->scores[model] + i * p->outputs, s->row, gradient);
    return p->importance[i] * loss;
}

static double objective(void *context, const double *point, double *gradient, const int size, const double step) {
    const struct search *s = context;
    const struct stack_problem *p = s->problem;
    double penalties = 0, mean = 0;
    (void)step;
    memcpy(s->stack->parameters, point, (size_t)size * sizeof *point);
    for (size_t i = 0; i < (size_t)size; i++) {
        gradient[i] = (i < p->count + p->outputs ? WEIGHT_PENALTY : DEPARTURE_PENALTY) * point[i];
        penalties += gradient[i] * point[i] / 2;
    }
    for (size_t model = 0; model < p->count; model++)
        mean += point[model] / (double)p->count;
    for (size_t model = 0; model < p->count; model++) {
        double excess = point[model] - (p->usual_weights ? p->usual_weights[model] : mean);
        gradient[model] += p->evenness * excess;
        penalties += p->evenness * excess * excess / 2;
    }
    s->stack->loss = 0;
    for (size_t i = 0; i < p->rows; i++)
        s->stack->loss += add_example(s, i, gradient);
    for (int i = 0; i < size; i++)
        gradient[i] /= s->total_importance;
    return (s->stack->loss + penalties) / s->total_importance;
}

/* Start from the classes' shares. */
static void guess_biases(struct search *s, double *biases) {
    const struct stack_problem *p = s->problem;
    for (size_t i = 0; i < p->rows; i++) {
        s->total_importance += p->importance[i];
        for (size_t c = 0; p->link != LINK_IDENTITY && c < p->outputs; c++)
            biases[c] += (double)p->importance[i] * p->targets[i * p->outputs + c];
    }
    for (size_t c = 0; p->link != LINK_IDENTITY && c < p->outputs; c++) {
        double others =
            p->link == LINK_SIGMOID ? s->total_importance - biases[c] : s->total_importance / (double)p->outputs;
        biases[c] = log((biases[c] + 0.1) / (fabs(others) + 0.1));
    }
}

int stack_fit(const struct stack_problem *problem, struct stack *stack, struct arena *arena, struct error *err) {
    *stack = (struct stack){.count = problem->count, .outputs = problem->outputs, .freedom = problem->freedom};
    size_t size = stack->parameter_count = first_departure(stack, problem->count);
    struct search search = {.problem = problem, .stack = stack};
    double *point, *gradient;
    if (!(stack->parameters = arena_array(arena, size, sizeof(double), err)) ||
        !(point = arena_array(arena, size, sizeof(double), err)) ||
        !(gradient = arena_array(arena, size, sizeof(double), err)) ||
        !(search.row = arena_array(arena, problem->outputs, sizeof(double), err)))
        return -1;
    guess_biases(&search, point + problem->count);
    if (minimise(objective, &search, point, size, GRADIENT_TOLERANCE, MOST_ITERATIONS, err) < 0)
        return -1;
    objective(&search, point, gradient, (int)size, 0);
    return 0;
}
