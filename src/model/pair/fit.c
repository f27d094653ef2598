/* Adam with decoupled weight decay, at a rate that falls to zero, on standardised statistics. The standardisation is
 * folded into the first layer afterwards, so the saved network takes the statistics as they are. */
#include "model/pair/fit.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/progress.h"
#include "sys/stop.h"

enum { EDGES_IN_BATCH = 96, WARM_UP_STEPS = 20, LEAST_WEIGHINGS = 4, MOST_STEPS_PER_WEIGHING = 2000 };
#define BETA1 0.9F
#define BETA2 0.99F
/* Added to each standard deviation, so that a statistic which hardly varies here does no harm on a graph where it does.
 */
#define DEVIATION_FLOOR 0.3
/* The share of the non-edges in a batch that are drawn by their weights alone, and not by their slopes. */
#define PLAIN_SHARE 0.3

struct fitting {
    const struct fit_options *options;
    const struct cpu *cpu;
    struct examples_of_pairs *examples;
    struct random random;
    size_t width; /* of a row of statistics */
    float mean[ALL_STATISTICS], deviation[ALL_STATISTICS];
    bool varies[ALL_STATISTICS];

    size_t parameter_count;
    struct perceptron network, gradient;
    float *weights, *slopes, *home, *first_moment, *second_moment; /* each with a value for every parameter */

    int32_t *edges, *non_edges; /* the examples' numbers */
    size_t non_edge_count;
    double *cumulative; /* for each non-edge, the chance of drawing it or one before it */

    int parts;
    size_t scratch_size;
    float *scratch; /* for each part: a block of statistics, its activations, and as much for the backward pass */
    struct arena arena;
};

bool pair_network_is_trained(const struct perceptron *network) {
    const struct perceptron_layer *last = &network->layers[network->layer_count - 1];
    for (size_t i = 0; i < last->inputs; i++)
        if (last->weights[i] != 0)
            return true;
    return false;
}

static void standardise(struct fitting *f) {
    const struct examples_of_pairs *examples = f->examples;
    float *end = examples->statistics + examples->count * f->width, factors[ALL_STATISTICS];
    double sums[ALL_STATISTICS] = {0}, squares[ALL_STATISTICS] = {0}, count = (double)examples->count;
    for (const float *row = examples->statistics; row < end; row += f->width) {
        for (size_t c = 0; c < f->width; c++) {
            sums[c] += row[c];
            squares[c] += (double)row[c] * row[c];
        }
    }
    for (size_t c = 0; c < f->width; c++) {
        double mean = sums[c] / count, variance = squares[c] / count - mean * mean;
        bool is_of_graph = c < PLAIN_STATISTICS && c >= PLAIN_STATISTICS - GRAPH_STATISTICS;
        f->varies[c] = variance > 1e-8 && !(f->options->is_one_graph && is_of_graph);
        f->mean[c] = (float)mean;
        f->deviation[c] = f->varies[c] ? (float)(sqrt(variance) + DEVIATION_FLOOR) : 1;
        if (f->options->learns_only_kinds) { /* centring would move the biases, and rounding the other weights */
            f->mean[c] = 0;
            f->deviation[c] = 1;
            f->varies[c] = true;
        }
        factors[c] = f->varies[c] ? 1 / f->deviation[c] : 0;
    }
    for (float *row = examples->statistics; row < end; row += f->width)
        for (size_t c = 0; c < f->width; c++)
            row[c] = (row[c] - f->mean[c]) * factors[c];
}

/* Change the first layer to give the same outputs from standardised statistics as it did from plain ones, or back. */
static void convert_first_layer(const struct fitting *f, bool to_standardised) {
    const struct perceptron_layer *layer = &f->network.layers[0];
    for (size_t unit = 0; unit < layer->outputs; unit++) {
        double shift = 0;
        for (size_t c = 0; c < f->width; c++) {
            float *weight = &layer->weights[c * layer->outputs + unit];
            float plain = to_standardised ? *weight : *weight / f->deviation[c];
            shift += (double)plain * f->mean[c];
            *weight = to_standardised ? plain * f->deviation[c] : plain;
        }
        layer->biases[unit] += (float)(to_standardised ? shift : -shift);
    }
}

/* The last layer stays zero, and so do the weights of statistics that cannot be learnt about here. */
static void draw_weights(struct fitting *f) {
    for (size_t i = 0; i + 1 < f->network.layer_count; i++) {
        const struct perceptron_layer *layer = &f->network.layers[i];
        double limit = sqrt(3 / (double)layer->inputs);
        for (size_t input = 0; input < layer->inputs; input++)
            for (size_t unit = 0; (i > 0 || f->varies[input]) && unit < layer->outputs; unit++)
                layer->weights[input * layer->outputs + unit] = (float)(limit * (2 * random_unit(&f->random) - 1));
    }
}

static float *block_of(const struct fitting *f, int part) {
    return f->scratch + (size_t)part * f->scratch_size;
}

static float *activations_of(const struct fitting *f, int part) {
    return block_of(f, part) + (size_t)PERCEPTRON_BLOCK * f->width;
}

static const float *score_block(const struct fitting *f, int part, const int32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(block_of(f, part) + i * f->width, f->examples->statistics + (size_t)numbers[i] * f->width,
               f->width * sizeof(float));
    return perceptron_forward(&f->network, f->cpu->kernels, block_of(f, part), count, activations_of(f, part));
}

static void measure_slopes(void *context, int part, int parts) {
    const struct fitting *f = context;
    for (size_t first = (size_t)part * PERCEPTRON_BLOCK; first < f->non_edge_count;
         first += (size_t)parts * PERCEPTRON_BLOCK) {
        size_t count = MIN(f->non_edge_count - first, PERCEPTRON_BLOCK);
        const float *scores = score_block(f, part, f->non_edges + first, count);
        for (size_t i = 0; i < count; i++)
            f->cumulative[first + i] = example_slope(&f->examples->items[f->non_edges[first + i]], scores[i]);
    }
}

/* Importance sampling: the non-edges that the network still gets wrong are drawn more often, and count as much less. */
static void weigh_non_edges(struct fitting *f) {
    double slopes = 1e-30, total = 0;
    cpu_run(f->parts, measure_slopes, f);
    for (size_t i = 0; i < f->non_edge_count; i++)
        slopes += f->cumulative[i];
    for (size_t i = 0; i < f->non_edge_count; i++) {
        double weight = f->examples->items[f->non_edges[i]].weight / (double)f->examples->edge_count;
        total +=
            PLAIN_SHARE * (weight + 1 / (double)f->non_edge_count) / 2 + (1 - PLAIN_SHARE) * f->cumulative[i] / slopes;
        f->cumulative[i] = total;
    }
    for (size_t i = 0; i < f->non_edge_count; i++)
        f->cumulative[i] /= total;
}

static size_t draw_non_edge(struct fitting *f) {
    double drawn = random_unit(&f->random);
    size_t first = 0;
    for (size_t count = f->non_edge_count; count > 1; count -= count / 2)
        first += f->cumulative[first + count / 2 - 1] <= drawn ? count / 2 : 0;
    return first;
}

static void find_gradient(struct fitting *f) {
    const struct examples_of_pairs *examples = f->examples;
    int32_t numbers[PERCEPTRON_BLOCK];
    float slopes[PERCEPTRON_BLOCK];
    for (size_t i = 0; i < EDGES_IN_BATCH; i++) {
        numbers[i] = f->edges[random_below(&f->random, examples->edge_count)];
        slopes[i] = 1.0F / EDGES_IN_BATCH;
    }
    for (size_t i = EDGES_IN_BATCH; i < PERCEPTRON_BLOCK; i++) {
        size_t drawn = draw_non_edge(f);
        double chance = f->cumulative[drawn] - (drawn ? f->cumulative[drawn - 1] : 0);
        numbers[i] = f->non_edges[drawn];
        slopes[i] = (float)(1 / (chance * (double)examples->edge_count * (PERCEPTRON_BLOCK - EDGES_IN_BATCH)));
    }
    const float *scores = score_block(f, 0, numbers, PERCEPTRON_BLOCK);
    for (size_t i = 0; i < PERCEPTRON_BLOCK; i++)
        slopes[i] *= example_slope(&examples->items[numbers[i]], scores[i]);
    float *activations = activations_of(f, 0);
    perceptron_backward(&f->network, block_of(f, 0), activations, slopes,
                        activations + perceptron_activation_count(&f->network), &f->gradient);
    if (!f->options->learns_only_kinds)
        return;
    const struct perceptron_layer *first = &f->gradient.layers[0];
    memset(f->slopes, 0, PLAIN_STATISTICS * first->outputs * sizeof *f->slopes);
    memset(first->biases, 0, (size_t)(f->slopes + f->parameter_count - first->biases) * sizeof *f->slopes);
}

struct step_range {
    struct fitting *fitting;
    size_t first, end;
};

static void take_steps(void *context, int part, int parts) {
    const struct step_range *range = context;
    struct fitting *f = range->fitting;
    (void)part, (void)parts;
    for (size_t step = range->first; step < range->end; step++) {
        double taken = (double)step + 1, left = 1 - (double)step / (double)f->options->steps;
        double rate = f->options->learning_rate * fmin(taken / WARM_UP_STEPS, 1) * left;
        struct adam_step adam = {.rate = (float)(rate * sqrt(1 - pow(BETA2, taken)) / (1 - pow(BETA1, taken))),
                                 .beta1 = BETA1,
                                 .beta2 = BETA2,
                                 .epsilon = 1e-8F,
                                 .gradient = f->slopes,
                                 .weights = f->weights,
                                 .mean = f->first_moment,
                                 .variance = f->second_moment};
        float pull = (float)(rate * f->options->decay);
        find_gradient(f);
        f->cpu->kernels->adam(&adam, 0, f->parameter_count);
        for (size_t i = 0; i < f->parameter_count; i++)
            f->weights[i] += pull * (f->home[i] - f->weights[i]);
    }
}

static int allocate(struct fitting *f, const struct perceptron *network, struct error *err) {
    const struct examples_of_pairs *examples = f->examples;
    float **vectors[] = {&f->weights, &f->slopes, &f->home, &f->first_moment, &f->second_moment};
    f->parameter_count = perceptron_parameter_count(network);
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        if (!(*vectors[i] = arena_array(&f->arena, f->parameter_count, sizeof(float), err)))
            return -1;
    f->network = perceptron_over(network, f->weights);
    f->gradient = perceptron_over(network, f->slopes);
    f->parts = cpu_parts(f->cpu, examples->count * f->parameter_count);
    f->scratch_size = (size_t)PERCEPTRON_BLOCK * f->width + 2 * perceptron_activation_count(network);
    if (!(f->scratch = arena_array(&f->arena, (size_t)f->parts * f->scratch_size, sizeof(float), err)) ||
        !(f->edges = arena_array(&f->arena, examples->edge_count, sizeof *f->edges, err)) ||
        !(f->non_edges = arena_array(&f->arena, examples->count, sizeof *f->non_edges, err)) ||
        !(f->cumulative = arena_array(&f->arena, examples->count, sizeof *f->cumulative, err)))
        return -1;
    for (size_t i = 0, edges = 0; i < examples->count; i++) {
        if (examples->items[i].is_edge)
            f->edges[edges++] = (int32_t)i;
        else
            f->non_edges[f->non_edge_count++] = (int32_t)i;
    }
    return 0;
}

static int train(struct fitting *f) {
    size_t steps = f->options->steps, weighings = MAX(steps / MOST_STEPS_PER_WEIGHING, LEAST_WEIGHINGS);
    struct long_task task = long_task_start("training the pair network", steps);
    for (size_t i = 0; i < weighings; i++) {
        struct step_range range = {f, steps * i / weighings, steps * (i + 1) / weighings};
        if (stop_requested())
            return 1;
        weigh_non_edges(f);
        cpu_run(1, take_steps, &range);
        long_task_update(&task, range.end);
    }
    return 0;
}

int pair_network_fit(const struct perceptron *network, struct examples_of_pairs *examples,
                     const struct fit_options *options, const struct cpu *cpu, struct error *err) {
    struct fitting f = {.options = options,
                        .cpu = cpu,
                        .examples = examples,
                        .width = examples->width,
                        .random = random_start(options->seed, "pair network")};
    if (!examples->edge_count || !options->steps)
        return 0;
    int rc = allocate(&f, network, err);
    if (rc < 0)
        goto done;
    standardise(&f);
    if (pair_network_is_trained(network) && !options->starts_afresh) {
        perceptron_copy(&f.network, network);
        convert_first_layer(&f, true);
        memcpy(f.home, f.weights, f.parameter_count * sizeof *f.home);
    } else {
        draw_weights(&f);
    }
    rc = train(&f);
    if (rc == 0) {
        convert_first_layer(&f, false);
        perceptron_copy(network, &f.network);
    }
done:
    arena_release(&f.arena);
    return rc;
}
