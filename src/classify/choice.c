#include "classify/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "classify/products.h"
#include "eval/classification.h"

enum { MOST_MIXED_CLASSES = 12, THRESHOLD_STEPS = 100, UNLABELLED_PER_LABEL = 2 };
/* With few labels, the inputs that tell anything get much the same weight. */
#define EVENNESS 10.0
/* With scarce ones, the luck of one or two must not turn a weight negative. */
#define SCARCE_EVENNESS 100.0
#define LEAST_SHARE 0.04
/* An input with less than this share of the best one's gain must add JOIN_GAIN to the others. */
#define NEARLY_BEST 0.7
#define JOIN_GAIN 4.0
/* With scarce labels and beside the features: the graph may have nothing to do with the classes. */
#define UNPROVEN_GRAPH_WEIGHT 0.33
/* Of two classes, one with a lower share than this gets a threshold. */
#define RARE_SHARE 0.25
#define MOST_ACCURACY_LOST 0.005

/* Some inputs, and the stack that joins them. */
struct team {
    size_t count, members[MOST_INPUTS];
    bool has_usual_weights;
    double usual_weights[MOST_INPUTS]; /* as in struct stack_problem */
    struct stack stack;
};

struct chooser {
    struct trials *trials;
    const struct inputs *inputs;
    const struct wishes *wishes;
    struct stack_problem problem; /* without scores */
    double loss_without_inputs;
    double gains[MOST_INPUTS]; /* of each input by itself over that; 0 unless it is clear */
    float *logits;             /* for all rows */
    struct arena arena;
    struct error *err;
};

static int fit_team(struct chooser *c, struct team *team, enum stack_freedom freedom) {
    struct stack_problem problem = c->problem;
    problem.count = team->count;
    problem.freedom = freedom;
    problem.evenness = team->has_usual_weights ? SCARCE_EVENNESS : EVENNESS;
    problem.usual_weights = team->has_usual_weights ? team->usual_weights : NULL;
    for (size_t i = 0; i < team->count; i++)
        problem.scores[i] = c->trials->of_input[team->members[i]].held_out;
    return stack_fit(&problem, &team->stack, &c->arena, c->err);
}

/* A squared loss is a log-likelihood only over the variance of the errors, for which the best input's stands. */
static int calibrate_squared_loss(struct chooser *c) {
    double least = (double)c->problem.rows / 2;
    for (size_t i = 0; i < c->inputs->count; i++) {
        struct team alone = {1, {i}};
        if (!c->trials->of_input[i].is_done || !(c->wishes->families & 1U << c->inputs->items[i].family))
            continue;
        if (fit_team(c, &alone, ONE_WEIGHT) < 0)
            return -1;
        least = fmin(least, alone.stack.loss);
    }
    float *importance = arena_array(&c->arena, c->problem.rows, sizeof *importance, c->err);
    for (size_t i = 0; importance && i < c->problem.rows; i++)
        importance[i] = (float)fmin((double)c->problem.rows / 2 / fmax(least, 1e-9), 1e6);
    c->problem.importance = importance;
    return importance ? 0 : -1;
}

static int test_input(struct chooser *c, size_t input) {
    struct team alone = {1, {input}};
    if (!c->trials->of_input[input].is_done)
        return 0;
    if (fit_team(c, &alone, ONE_WEIGHT) < 0)
        return -1;
    double gain = c->loss_without_inputs - alone.stack.loss;
    c->gains[input] = alone.stack.parameters[0] > 0 && gain > CLEAR_GAIN ? gain : 0;
    return 0;
}

static bool is_candidate(const struct chooser *c, size_t input) {
    const struct input *item = &c->inputs->items[input];
    return c->wishes->families & 1U << item->family && item->form != FORM_SELF_TRAINED;
}

static int test_inputs(struct chooser *c) {
    struct team nobody = {0};
    struct long_task progress = long_task_start("trying each input", c->inputs->count);
    for (size_t i = 0; i < c->inputs->count; i++) {
        long_task_update(&progress, i);
        if (is_candidate(c, i) && !c->trials->of_input[i].held_out && trials_run(c->trials, i) < 0)
            return -1;
    }
    if ((c->problem.link == LINK_IDENTITY && calibrate_squared_loss(c) < 0) || fit_team(c, &nobody, ONE_WEIGHT) < 0)
        return -1;
    c->loss_without_inputs = nobody.stack.loss;
    for (size_t i = 0; i < c->inputs->count; i++)
        if (is_candidate(c, i) && test_input(c, i) < 0)
            return -1;
    return 0;
}

static double total_weight(const struct team *team) {
    double total = 0;
    for (size_t i = 0; i < team->count; i++)
        total += fabs(team->stack.parameters[i]);
    return total;
}

/* The inputs that are nearly as good as the best, and each weaker one that clearly adds to them. */
static int gather_team(struct chooser *c, struct team *team) {
    double best = 0;
    *team = (struct team){0};
    for (size_t i = 0; i < c->inputs->count; i++)
        best = fmax(best, c->gains[i]);
    for (size_t i = 0; i < c->inputs->count; i++)
        if (c->gains[i] > 0 && c->gains[i] >= NEARLY_BEST * best)
            team->members[team->count++] = i;
    if (fit_team(c, team, ONE_WEIGHT) < 0)
        return -1;
    for (size_t i = 0; i < c->inputs->count; i++) {
        struct team larger = *team;
        if (c->gains[i] == 0 || c->gains[i] >= NEARLY_BEST * best)
            continue;
        larger.members[larger.count++] = i;
        if (fit_team(c, &larger, ONE_WEIGHT) < 0)
            return -1;
        if (larger.stack.loss < team->stack.loss - JOIN_GAIN)
            *team = larger;
    }
    return 0;
}

/* A few examples show neither that a good input tells something, nor how much. So the inputs that usually do are taken
 * on trust, and any other must prove itself. Returns whether there is any. */
static bool gather_usual_team(const struct chooser *c, struct team *team) {
    double total = 0;
    *team = (struct team){.has_usual_weights = true};
    for (size_t i = 0; i < c->inputs->count; i++) {
        enum input_form form = c->inputs->items[i].form;
        bool is_usual = form != FORM_STANDARDISED && form != FORM_KERNEL, is_proven = c->gains[i] > JOIN_GAIN;
        if (!is_candidate(c, i) || !c->trials->of_input[i].is_done || !(is_usual || is_proven))
            continue;
        total += team->usual_weights[team->count] = is_proven || form == FORM_FEATURES ? 1 : UNPROVEN_GRAPH_WEIGHT;
        team->members[team->count++] = i;
    }
    for (size_t i = 0; i < team->count; i++)
        team->usual_weights[i] /= total;
    return team->count > 0;
}

/* Drop the weakest for as long as it has next to no weight. */
static int pick_team(struct chooser *c, struct team *team) {
    if (c->trials->is_scarce && gather_usual_team(c, team))
        return fit_team(c, team, ONE_WEIGHT);
    if (gather_team(c, team) < 0)
        return -1;
    while (fit_team(c, team, ONE_WEIGHT) == 0) {
        const double *weights = team->stack.parameters;
        size_t weakest = 0;
        for (size_t i = 1; i < team->count; i++)
            weakest = weights[i] < weights[weakest] ? i : weakest;
        if (team->count < 2 || weights[weakest] >= LEAST_SHARE * total_weight(team))
            return 0;
        team->count--;
        memmove(team->members + weakest, team->members + weakest + 1, (team->count - weakest) * sizeof(size_t));
    }
    return -1;
}

/* More freedom must gain more than its number of parameters, as Akaike's criterion has it. */
static int free_team(struct chooser *c, struct team *team) {
    size_t outputs = c->problem.outputs;
    enum stack_freedom most = outputs <= MOST_MIXED_CLASSES ? FULL_MATRIX : WEIGHT_PER_OUTPUT;
    if (!team->count || c->wishes->is_plain || c->trials->is_scarce ||
        outputs < (c->problem.link == LINK_SOFTMAX ? 3 : 2))
        return 0;
    for (enum stack_freedom freedom = WEIGHT_PER_OUTPUT; freedom <= most; freedom++) {
        struct team freer = *team;
        if (fit_team(c, &freer, freedom) < 0)
            return -1;
        if (team->stack.loss - freer.stack.loss > (double)(freer.stack.parameter_count - team->stack.parameter_count))
            *team = freer;
    }
    return 0;
}

static void mix_row(const struct stack *stack, size_t member, const float *row, double sign, float *sum) {
    double mixed[MOST_CLASSES];
    memset(mixed, 0, stack->outputs * sizeof *mixed);
    stack_add(stack, member, row, mixed);
    for (size_t c = 0; c < stack->outputs; c++)
        sum[c] += (float)(sign * mixed[c]);
}

/* The stack is linear, so it goes into the weights of the members' fits for that fold. */
static int make_head(struct chooser *c, const struct team *team, size_t fold, struct head *head, struct arena *arena) {
    size_t outputs = c->problem.outputs;
    *head = (struct head){.exists = true, .count = team->count};
    if (!(head->bias = arena_array(arena, outputs, sizeof(float), c->err)))
        return -1;
    for (size_t k = 0; k < outputs; k++)
        head->bias[k] = (float)stack_bias(&team->stack)[k];
    for (size_t i = 0; i < team->count; i++) {
        const struct trial *trial = &c->trials->of_input[team->members[i]];
        const struct input *input = &c->inputs->items[team->members[i]];
        float *weights = arena_array(arena, input->width * outputs, sizeof *weights, c->err);
        if (!weights || (fold == c->trials->folds && trials_complete(c->trials, team->members[i]) < 0))
            return -1;
        for (size_t row = 0; row < input->width * outputs; row += outputs)
            mix_row(&team->stack, i, trial->fits[fold].weights + row, 1, weights + row);
        mix_row(&team->stack, i, trial->fits[fold].offset, -1, head->bias);
        head->parts[i] = (struct head_part){input, weights, trial->penalty};
    }
    return 0;
}

/* By the size of each member's part in the logits of the validation rows. */
static void find_shares(const struct chooser *c, const struct team *team, struct head *head) {
    size_t outputs = c->problem.outputs;
    double total = 0;
    for (size_t i = 0; i < team->count; i++) {
        const float *scores = c->trials->of_input[team->members[i]].held_out;
        double squares = 0;
        for (size_t row = 0; row < c->problem.rows; row++) {
            float part[MOST_CLASSES];
            memset(part, 0, outputs * sizeof *part);
            mix_row(&team->stack, i, scores + row * outputs, 1, part);
            for (size_t k = 0; k < outputs; k++)
                squares += (double)part[k] * part[k];
        }
        total += head->parts[i].share = sqrt(squares);
    }
    for (size_t i = 0; total > 0 && i < team->count; i++)
        head->parts[i].share /= total;
}

static int find_logits(struct chooser *c, const struct team *team, size_t fold) {
    struct arena scratch = {0};
    struct head head;
    int rc = make_head(c, team, fold, &head, &scratch);
    if (rc == 0)
        head_add_parts(&head, c->inputs, c->logits);
    arena_release(&scratch);
    return rc;
}

/* It pays where most nodes have no label. */
static int try_self_training(struct chooser *c, struct team *team) {
    const struct trials *t = c->trials;
    size_t input = 0;
    while (input < c->inputs->count && c->inputs->items[input].form != FORM_SELF_TRAINED)
        input++;
    if (input == c->inputs->count || !(c->wishes->families & 1U << FAMILY_NEIGHBOURS) || !team->count || t->is_scarce ||
        t->training[t->folds].count * (1 + UNLABELLED_PER_LABEL) > c->inputs->targets->rows)
        return 0;
    for (size_t fold = 0; fold <= t->folds; fold++)
        if (find_logits(c, team, fold) < 0 || trials_self_train(c->trials, input, fold, c->logits) < 0)
            return -1;
    return test_input(c, input) < 0 ? -1 : pick_team(c, team);
}

static void join_scores(const struct stack *stack, const float *const *scores, size_t rows, float *joined) {
    for (size_t at = 0; at < rows * stack->outputs; at += stack->outputs) {
        for (size_t k = 0; k < stack->outputs; k++)
            joined[at + k] = (float)stack_bias(stack)[k];
        for (size_t i = 0; i < stack->count; i++)
            mix_row(stack, i, scores[i] + at, 1, joined + at);
    }
}

/* `validated` has the logits of the validation rows, and gets the smoothed ones if they are better. */
static int try_smoothing(struct chooser *c, const struct team *team, float *validated, struct head *head) {
    struct trials *t = c->trials;
    struct stack_problem problem = c->problem;
    struct stack stack;
    size_t outputs = problem.outputs, size = problem.rows * outputs;
    float *direct = arena_copy(&c->arena, validated, size, sizeof *direct, c->err);
    float *smoothed = direct ? arena_array(&c->arena, size, sizeof *smoothed, c->err) : NULL;
    if (!smoothed)
        return -1;
    for (size_t fold = 0; fold < t->folds; fold++) {
        if (find_logits(c, team, fold) < 0)
            return -1;
        smooth_over_graph(c->inputs, c->logits, c->inputs->scratch[2]);
        gather_rows(c->inputs->scratch[2], t->held_out[fold], outputs, smoothed + trials_fold_start(t, fold));
    }
    problem.count = 2;
    problem.scores[0] = direct;
    problem.scores[1] = smoothed;
    if (stack_fit(&problem, &stack, &c->arena, c->err) < 0)
        return -1;
    if (stack.parameters[1] <= 0 || stack.loss > team->stack.loss - CLEAR_GAIN)
        return 0;
    head->gain = c->loss_without_inputs - stack.loss;
    head->direct = (float)stack.parameters[0];
    head->smoothed = (float)stack.parameters[1];
    if (!(head->smoothing_bias = arena_array(&t->arena, outputs, sizeof(float), c->err)))
        return -1;
    for (size_t k = 0; k < outputs; k++)
        head->smoothing_bias[k] = (float)stack_bias(&stack)[k];
    join_scores(&stack, problem.scores, problem.rows, validated);
    return 0;
}

struct merit {
    double f1; /* in proportion to the macro F1 of two classes, or to the micro F1 of several labels */
    /* Of two classes, and else 0. The one that the probabilities expect is free of the luck of single labels. */
    double accuracy, expected_accuracy;
};

static struct merit merit_of_threshold(const struct chooser *c, const float *probabilities, double threshold) {
    struct decision decision = {c->inputs->targets->task, c->problem.outputs, threshold, c->wishes->rare,
                                c->inputs->targets->may_have_none};
    double hits[2] = {0}, true_plus_given[2] = {0}, expected_hits = 0, rows = (double)c->problem.rows;
    bool given[MOST_CLASSES], is_single = decision.task == TASK_SINGLE;
    for (size_t at = 0; at < c->problem.rows * decision.outputs; at += decision.outputs) {
        expected_hits += probabilities[at + decide(&decision, probabilities + at, given)];
        for (size_t k = 0; k < decision.outputs; k++) {
            hits[is_single && k] += given[k] && c->problem.targets[at + k] > 0;
            true_plus_given[is_single && k] += given[k] + (double)c->problem.targets[at + k];
        }
    }
    return (struct merit){hits[0] / fmax(true_plus_given[0], 1) + hits[1] / fmax(true_plus_given[1], 1),
                          is_single ? (hits[0] + hits[1]) / rows : 0, is_single ? expected_hits / rows : 0};
}

static bool needs_threshold(const struct chooser *c) {
    const struct targets *targets = c->inputs->targets;
    double rare = 0;
    if (targets->task != TASK_SINGLE || targets->outputs != 2 || targets->class_weights)
        return targets->task == TASK_MULTI;
    for (size_t i = 0; i < c->problem.rows; i++)
        rare += c->problem.targets[2 * i + c->wishes->rare];
    return rare < RARE_SHARE * (double)c->problem.rows;
}

/* `validated` has logits, and is overwritten. */
static double choose_threshold(const struct chooser *c, float *validated) {
    size_t outputs = c->problem.outputs;
    double row[MOST_CLASSES], best = 0.5, best_f1 = 0;
    if (c->wishes->threshold > 0 || !needs_threshold(c))
        return c->wishes->threshold;
    for (float *logits = validated; logits < validated + c->problem.rows * outputs; logits += outputs) {
        for (size_t k = 0; k < outputs; k++)
            row[k] = logits[k];
        link_apply(c->problem.link, row, outputs);
        for (size_t k = 0; k < outputs; k++)
            logits[k] = (float)row[k];
    }
    struct merit plain = merit_of_threshold(c, validated, best);
    for (int step = THRESHOLD_STEPS / 2; step > 0; step--) {
        double threshold = (double)step / THRESHOLD_STEPS;
        struct merit merit = merit_of_threshold(c, validated, threshold);
        double lost = fmax(plain.accuracy - merit.accuracy, plain.expected_accuracy - merit.expected_accuracy);
        if (merit.f1 > best_f1 && lost <= MOST_ACCURACY_LOST) {
            best = threshold;
            best_f1 = merit.f1;
        }
    }
    return best;
}

static int choose(struct chooser *c, bool holds_out, struct head *head) {
    const struct targets *targets = c->inputs->targets;
    const float *scores[MOST_INPUTS] = {0};
    struct team team;
    float *validated = arena_array(&c->arena, c->problem.rows * targets->outputs, sizeof *validated, c->err);
    if (!validated || !(c->logits = arena_array(&c->arena, targets->rows * targets->outputs, sizeof(float), c->err)))
        return -1;
    if (test_inputs(c) < 0 || pick_team(c, &team) < 0 || try_self_training(c, &team) < 0 || free_team(c, &team) < 0 ||
        make_head(c, &team, holds_out ? 0 : c->trials->folds, head, &c->trials->arena) < 0)
        return -1;
    find_shares(c, &team, head);
    head->gain = c->loss_without_inputs - team.stack.loss;
    for (size_t i = 0; i < team.count; i++)
        scores[i] = c->trials->of_input[team.members[i]].held_out;
    join_scores(&team.stack, scores, c->problem.rows, validated);
    bool may_smooth = c->wishes->may_smooth && !c->trials->is_scarce && !targets->of_graphs;
    if (may_smooth && team.count && try_smoothing(c, &team, validated, head) < 0)
        return -1;
    head->threshold = choose_threshold(c, validated);
    return 0;
}

int choose_head(struct trials *trials, const struct wishes *wishes, bool holds_out, struct head *head) {
    const struct targets *targets = trials->inputs->targets;
    const struct lesson *validation = &trials->validation;
    struct chooser chooser = {
        .trials = trials,
        .inputs = trials->inputs,
        .wishes = wishes,
        .problem = {task_link(targets->task), validation->rows.count, targets->outputs, validation->targets,
                    validation->importance},
        .err = trials->err,
    };
    int rc = choose(&chooser, holds_out, head);
    arena_release(&chooser.arena);
    return rc;
}

int choose_majority(const struct targets *targets, struct row_list rows, struct head *head, struct arena *arena,
                    struct error *err) {
    struct arena scratch = {0};
    struct lesson lesson;
    *head = (struct head){.exists = true, .bias = arena_array(arena, targets->outputs, sizeof(float), err)};
    head->threshold = targets->may_have_none ? 0.5 : 0;
    int rc = head->bias ? lesson_take(&lesson, targets, rows, &scratch, err) : -1;
    double sums[MOST_CLASSES] = {0};
    for (size_t i = 0; rc == 0 && i < rows.count; i++)
        for (size_t c = 0; c < targets->outputs; c++)
            sums[c] += lesson.targets[i * targets->outputs + c];
    for (size_t c = 0; rc == 0 && c < targets->outputs; c++) {
        double sum = sums[c], count = (double)rows.count;
        if (targets->task == TASK_REGRESSION)
            head->bias[c] = (float)(sum / count);
        else
            head->bias[c] = (float)log((sum + 0.5) / (targets->task == TASK_MULTI ? count - sum + 0.5 : count));
    }
    arena_release(&scratch);
    return rc;
}
