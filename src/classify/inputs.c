#include "classify/inputs.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/random.h"
#include "classify/products.h"
#include "eval/roles.h"
#include "ml/cholesky.h"
#include "model/short_rows.h"

/* Features of at most FEW_COLUMNS also get a kernel. */
enum { FEW_COLUMNS = 32, FEWEST_WORDS = 100 };
enum { FEWEST_LANDMARKS = 32, MOST_LANDMARKS = 256, MOST_KERNEL_VALUES = 32000000 };
/* Limits on the weights of one input, and on the multiplications in one pass over the graph and its features. */
enum { MOST_WEIGHTS = 20000000, MOST_PROPAGATION_WORK = 40000000, NARROWEST_PASS = 8 };
/* The kernel is exp(-KERNEL_SHARPNESS x the mean squared difference of the standardised columns). */
#define KERNEL_SHARPNESS 0.25
#define KERNEL_JITTER 1e-3

const char *family_name(enum input_family family) {
    static const char *const NAMES[FAMILIES] = {"embeddings", "features", "neighbours", "structure", "degree"};
    return NAMES[family];
}

int statistics_compute(const struct adjacency *adjacency, struct tensor *statistics, struct error *err) {
    if (tensor_resize(statistics, DTYPE_FLOAT32, SHAPE_MATRIX(adjacency->target.rows, ROLE_COLUMNS), err) < 0)
        return -1;
    return roles_compute(&adjacency->target, statistics->f32, ROLE_COLUMNS, err);
}

int64_t row_size(const struct targets *targets, const struct dataset *dataset, const struct adjacency *adjacency,
                 int32_t row) {
    if (!targets->of_graphs)
        return adjacency->target.row_start[row + 1] - adjacency->target.row_start[row] - 1; /* the self-loop */
    struct node_range nodes = dataset_graph_nodes(dataset, (size_t)row);
    return nodes.end - nodes.begin;
}

void inputs_labelled_sizes(const struct inputs *in, int64_t range[2]) {
    for (size_t i = 0; i < in->targets->labelled.count; i++) {
        int64_t size = row_size(in->targets, in->dataset, in->adjacency, in->targets->labelled.items[i]);
        range[0] = i ? MIN(range[0], size) : size;
        range[1] = i ? MAX(range[1], size) : size;
    }
}

void labelled_range(const struct targets *targets, const float *values, size_t columns, float *least, float *most) {
    for (size_t i = 0; i < targets->labelled.count; i++) {
        const float *row = values + (size_t)targets->labelled.items[i] * columns;
        for (size_t k = 0; k < columns; k++) {
            least[k] = i ? MIN(least[k], row[k]) : row[k];
            most[k] = i ? MAX(most[k], row[k]) : row[k];
        }
    }
}

static float *floats(struct inputs *in, size_t count, struct error *err) {
    return arena_array(&in->arena, count, sizeof(float), err);
}

static bool is_small_enough_to_propagate(const struct inputs *in) {
    size_t entries = csr_entries(&in->adjacency->target) + csr_entries(in->features);
    return entries * MAX(in->targets->outputs, NARROWEST_PASS) <= MOST_PROPAGATION_WORK &&
           (size_t)in->features->columns * LENGTH_PROBES <= MOST_WEIGHTS;
}

/* For an array that the input 'neighbours' reads in every iteration. Without that, it may as well be spilled early. */
static void *alloc_for_passes(const struct inputs *in, size_t count, size_t size, struct error *err) {
    return is_small_enough_to_propagate(in) ? alloc_huge_array(count, size, err) : alloc_array(count, size, err);
}

static struct input *add_input(struct inputs *in, const char *name, enum input_family family, enum input_form form,
                               size_t width) {
    in->items[in->count] = (struct input){name, family, form, width};
    return &in->items[in->count++];
}

/* A row for each target: a node's values, or a graph's means and then its sums. The caller frees it. */
static float *take_rows(const struct inputs *in, const float *values, size_t width, struct error *err) {
    size_t rows = in->targets->rows;
    if (!in->targets->of_graphs)
        return alloc_copy(values, rows * width, sizeof *values, err);
    float *pooled = alloc_array(rows, 2 * width * sizeof *pooled, err);
    for (size_t graph = 0; pooled && graph < rows; graph++) {
        struct node_range nodes = dataset_graph_nodes(in->dataset, graph);
        for (size_t k = 0; k < width; k++) {
            double sum = 0;
            for (int32_t node = nodes.begin; node < nodes.end; node++)
                sum += values[(size_t)node * width + k];
            pooled[graph * 2 * width + k] = (float)(sum / MAX(nodes.end - nodes.begin, 1));
            pooled[graph * 2 * width + width + k] = (float)sum;
        }
    }
    return pooled;
}

/* No label says what a statistic means beyond the labelled rows' range. */
static int clip(struct inputs *in, struct input *input, float *values, struct error *err) {
    size_t columns = input->columns;
    if (!(input->least = floats(in, columns, err)) || !(input->most = floats(in, columns, err)))
        return -1;
    labelled_range(in->targets, values, columns, input->least, input->most);
    for (float *row = values; row < values + in->targets->rows * columns; row += columns)
        for (size_t k = 0; k < columns; k++)
            row[k] = MIN(MAX(row[k], input->least[k]), input->most[k]);
    return 0;
}

/* Set the input's mean and scale, and apply them to `values`. Only every `stride`-th column counts, and the mean square
 * of a row becomes 1. */
static int standardise(struct inputs *in, struct input *input, float *values, size_t stride, struct error *err) {
    size_t rows = in->targets->rows, columns = input->columns, varying = 0;
    double sums[2 * (FEW_COLUMNS + ROLE_COLUMNS)] = {0}, squares[COUNT_OF(sums)] = {0};
    if (!(input->mean = floats(in, columns, err)) || !(input->scale = floats(in, columns, err)))
        return -1;
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < columns; k += stride) {
            double shifted = (double)values[i * columns + k] - values[k];
            sums[k] += shifted;
            squares[k] += shifted * shifted;
        }
    }
    for (size_t k = 0; k < columns; k += stride) {
        double shift = sums[k] / (double)rows, variance = squares[k] / (double)rows - shift * shift;
        input->mean[k] = (float)(values[k] + shift);
        if (variance > 1e-10 * input->mean[k] * input->mean[k] && variance > 1e-30) { /* more than rounding */
            input->scale[k] = (float)(1 / sqrt(variance));
            varying++;
        }
    }
    for (size_t k = 0; varying && k < columns; k++)
        input->scale[k] *= (float)sqrt((input->form == FORM_KERNEL ? KERNEL_SHARPNESS : 1) / (double)varying);
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < columns; k++)
            values[i * columns + k] = (values[i * columns + k] - input->mean[k]) * input->scale[k];
    return 0;
}

static void evaluate_kernel(const struct input *input, const float *values, size_t rows, float *kernel) {
    int width = (int)input->width, columns = (int)input->columns;
    float squares[MOST_LANDMARKS] = {0};
    for (size_t j = 0; j < input->width; j++)
        squares[j] =
            cblas_sdot(columns, input->landmarks + j * input->columns, 1, input->landmarks + j * input->columns, 1);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, width, columns, 2, values, columns,
                input->landmarks, columns, 0, kernel, width);
    for (size_t i = 0; i < rows; i++) {
        float own = cblas_sdot(columns, values + i * input->columns, 1, values + i * input->columns, 1);
        for (size_t j = 0; j < input->width; j++)
            kernel[i * input->width + j] = expf(kernel[i * input->width + j] - own - squares[j]);
    }
}

/* Nystroem's method: the rows' products approximate the kernel between them. */
static int make_kernel(struct inputs *in, struct input *input, const float *values, struct error *err) {
    size_t rows = in->targets->rows, width = input->width;
    struct random random = random_start(0, "landmarks");
    float *kernel = floats(in, rows * width, err);
    double *own = kernel ? arena_array(&in->arena, width * width, sizeof *own, err) : NULL;
    if (!own || !(input->landmarks = floats(in, width * input->columns, err)) ||
        !(input->whitening = floats(in, width * width, err)))
        return -1;
    for (size_t j = 0; j < width; j++) {
        size_t first = j * rows / width, row = first + random_below(&random, (j + 1) * rows / width - first);
        memcpy(input->landmarks + j * input->columns, values + row * input->columns, input->columns * sizeof(float));
    }
    evaluate_kernel(input, input->landmarks, width, input->whitening);
    for (size_t i = 0; i < width * width; i++)
        own[i] = input->whitening[i] + (i / width == i % width ? KERNEL_JITTER : 0);
    cholesky(own, width);
    for (size_t i = 0; i < width * width; i++)
        input->whitening[i] = (float)(own[i] == 0 && i / width == i % width ? 1 : own[i]);
    for (size_t first = 0; first < rows; first += DENSE_PIECE_ROWS) {
        size_t count = MIN(rows - first, DENSE_PIECE_ROWS);
        evaluate_kernel(input, values + first * input->columns, count, kernel + first * width);
        cblas_strsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)count, (int)width, 1,
                    input->whitening, (int)width, kernel + first * width, (int)width);
    }
    input->dense = kernel;
    return 0;
}

/* `of_nodes` has `width` columns. The degree is the first of the statistics. */
static int add_columns(struct inputs *in, const char *name, enum input_family family, enum input_form form,
                       const float *of_nodes, size_t width, struct error *err) {
    size_t rows = in->targets->rows, columns = in->targets->of_graphs ? 2 * width : width;
    size_t landmarks = family == FAMILY_DEGREE ? 0 : MIN(MOST_KERNEL_VALUES / rows, MOST_LANDMARKS);
    landmarks = MIN(MAX(landmarks, FEWEST_LANDMARKS), rows);
    struct input *input = add_input(in, name, family, form, form == FORM_KERNEL ? landmarks : columns);
    input->columns = columns;
    float *values = take_rows(in, of_nodes, width, err);
    int rc = -1;
    if (values && (family == FAMILY_FEATURES || clip(in, input, values, err) == 0))
        rc = standardise(in, input, values, family == FAMILY_DEGREE ? width : 1, err);
    if (rc == 0 && form == FORM_KERNEL)
        rc = make_kernel(in, input, values, err);
    else if (rc == 0 && !(input->dense = arena_copy(&in->arena, values, rows * columns, sizeof *values, err)))
        rc = -1;
    free(values);
    return rc;
}

static int add_statistics(struct inputs *in, unsigned families, struct error *err) {
    struct tensor roles = {0};
    int rc = statistics_compute(in->adjacency, &roles, err);
    if (rc == 0 && families & 1U << FAMILY_STRUCTURE)
        rc = add_columns(in, "structure", FAMILY_STRUCTURE, FORM_STANDARDISED, roles.f32, ROLE_COLUMNS, err);
    if (rc == 0 && families & 1U << FAMILY_STRUCTURE)
        rc = add_columns(in, "structure_kernel", FAMILY_STRUCTURE, FORM_KERNEL, roles.f32, ROLE_COLUMNS, err);
    if (rc == 0 && families & 1U << FAMILY_DEGREE)
        rc = add_columns(in, "degree", FAMILY_DEGREE, FORM_KERNEL, roles.f32, ROLE_COLUMNS, err);
    tensor_release(&roles);
    return rc;
}

static int add_few_features(struct inputs *in, struct error *err) {
    const struct csr *x = in->features;
    size_t width = in->feature_columns;
    float *dense = alloc_array((size_t)x->rows, width * sizeof *dense, err);
    if (!dense)
        return -1;
    for (int32_t row = 0; row < x->rows; row++)
        for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++)
            if ((size_t)csr_column_at(x, row, at) < width)
                dense[(size_t)row * width + (size_t)csr_column_at(x, row, at)] += x->value[at];
    int rc = add_columns(in, "features_kernel", FAMILY_FEATURES, FORM_KERNEL, dense, width, err);
    if (rc == 0 && in->targets->of_graphs)
        rc = add_columns(in, "feature_sums", FAMILY_FEATURES, FORM_STANDARDISED, dense, width, err);
    free(dense);
    return rc;
}

struct column_tally {
    double users, sum, squares;
};

static void weigh_columns(struct inputs *in, const struct column_tally *tallies) {
    struct prepared_features *p = &in->prepared;
    double nodes = in->features->rows;
    double short_row = in->id_rows ? SHORT_ROW_SHARE * rows_usual_squared_length(in->id_rows, 0) : 0;
    size_t rare = 0;
    for (size_t c = 0; c < in->feature_columns; c++)
        rare += tallies[c].users > 0 && tallies[c].users <= nodes / 2;
    p->has_words = rare >= FEWEST_WORDS || !in->dataset->features.columns;
    for (size_t c = 0; c < in->feature_columns; c++) {
        const struct column_tally *t = &tallies[c];
        double mean = t->sum / nodes, variance = t->squares / nodes - mean * mean;
        /* Like the encoder, the classifier knows a new node by its neighbours, and not yet by its id. */
        if (t->users == 0 || (in->id_rows && row_squared_length(in->id_rows, c) < short_row))
            continue;
        double usual_size = sqrt(t->squares / t->users);
        bool is_yes_or_no = fabs(t->sum / t->users - usual_size) <= 1e-9 * usual_size;
        if (p->has_words && (t->users <= nodes / 2 || is_yes_or_no)) {
            /* The root is half-way between words that count alike and words that count by their rarity. */
            p->word_scale[c] = (float)(sqrt(log((2 + nodes) / (1 + t->users))) / usual_size);
        } else if (t->users <= nodes / 2) {
            p->other_scale[c] = (float)(1 / usual_size);
        } else if (variance > 1e-11 * t->squares / nodes) {
            p->other_scale[c] = (float)(0.5 / sqrt(variance));
            p->mean[c] = (float)mean;
        }
        p->has_others |= p->other_scale[c] != 0;
    }
}

/* A column with a mean is in every row. `pending` has a zero for each column, and is left so. */
static void prepare_row(struct inputs *in, int32_t row, const int32_t *centred, size_t centred_count, float *pending) {
    const struct csr *x = in->features;
    struct prepared_features *p = &in->prepared;
    int64_t filled = p->matrix.row_start[row];
    double square = LEAST_SQUARE;
    for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++) {
        double word = (double)x->value[at] * p->word_scale[csr_column_at(x, row, at)];
        square += word * word;
    }
    for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++) {
        int32_t c = csr_column_at(x, row, at);
        if (p->mean[c] != 0) {
            pending[c] += x->value[at];
        } else if (x->value[at] != 0) {
            p->matrix.column[filled] = c;
            p->matrix.value[filled++] = (float)(x->value[at] * (p->other_scale[c] + p->word_scale[c] / sqrt(square)));
        }
    }
    for (size_t i = 0; i < centred_count; i++) {
        int32_t c = centred[i];
        p->matrix.column[filled] = c;
        p->matrix.value[filled++] = (pending[c] - p->mean[c]) * p->other_scale[c];
        pending[c] = 0;
    }
    p->matrix.row_start[row + 1] = filled;
}

static int prepare_features(struct inputs *in, struct error *err) {
    const struct csr *x = in->features;
    struct prepared_features *p = &in->prepared;
    struct column_tally *tallies;
    int32_t *centred;
    float *pending;
    size_t centred_count = 0, entries = 0;
    p->width = (size_t)x->columns;
    if (!(tallies = arena_array(&in->arena, p->width, sizeof *tallies, err)) ||
        !(centred = arena_array(&in->arena, p->width, sizeof *centred, err)) ||
        !(pending = floats(in, p->width, err)) || !(p->word_scale = floats(in, p->width, err)) ||
        !(p->other_scale = floats(in, p->width, err)) || !(p->mean = floats(in, p->width, err)))
        return -1;
    for (int32_t row = 0; row < x->rows; row++) {
        for (int64_t at = x->row_start[row]; at < x->row_start[row + 1]; at++) {
            struct column_tally *tally = &tallies[csr_column_at(x, row, at)];
            tally->users += x->value[at] != 0;
            tally->sum += x->value[at];
            tally->squares += (double)x->value[at] * x->value[at];
        }
    }
    weigh_columns(in, tallies);
    for (int32_t c = 0; c < x->columns; c++) {
        entries += p->mean[c] != 0 ? (size_t)x->rows : (size_t)tallies[c].users;
        if (p->mean[c] != 0)
            centred[centred_count++] = c;
    }
    p->matrix = (struct csr){x->rows, x->columns};
    if (!(p->matrix.row_start = alloc_for_passes(in, (size_t)x->rows + 1, sizeof *p->matrix.row_start, err)) ||
        !(p->matrix.column = alloc_for_passes(in, entries, sizeof *p->matrix.column, err)) ||
        !(p->matrix.value = alloc_for_passes(in, entries, sizeof *p->matrix.value, err)))
        return -1;
    for (int32_t row = 0; row < x->rows; row++)
        prepare_row(in, row, centred, centred_count, pending);
    return 0;
}

static int measure_surroundings(struct inputs *in, struct error *err) {
    const struct csr *graph = &in->adjacency->target;
    size_t nodes = (size_t)graph->rows, signs = in->prepared.width * LENGTH_PROBES;
    struct random random = random_start(0, "length probes");
    if (!(in->probes = floats(in, signs, err)) || !(in->root_degree = floats(in, nodes, err)) ||
        !(in->shrinkage = floats(in, nodes, err)))
        return -1;
    for (size_t i = 0; i < signs; i++)
        in->probes[i] = random_below(&random, 2) ? 1 : -1;
    for (size_t node = 0; node < nodes; node++)
        in->root_degree[node] = sqrtf((float)(graph->row_start[node + 1] - graph->row_start[node]));
    float *probed = alloc_huge_array(2 * nodes, LENGTH_PROBES * sizeof *probed, err);
    if (!probed)
        return -1;
    surroundings_multiply(in, in->probes, LENGTH_PROBES, probed, probed + nodes * LENGTH_PROBES);
    for (size_t node = 0; node < nodes; node++) {
        const float *row = probed + node * LENGTH_PROBES;
        in->shrinkage[node] =
            (float)(1 / sqrt(cblas_sdot(LENGTH_PROBES, row, 1, row, 1) / LENGTH_PROBES + LEAST_SQUARE));
    }
    free(probed);
    return 0;
}

static bool can_propagate(const struct inputs *in) {
    if (is_small_enough_to_propagate(in))
        return true;
    notice("the input 'neighbours' is not tried on a graph of this size");
    return false;
}

static int add_features(struct inputs *in, unsigned families, struct error *err) {
    size_t width = (size_t)in->features->columns;
    bool exist = in->dataset->features.columns > 0, wants_own = exist && families & 1U << FAMILY_FEATURES;
    bool wants_neighbours = families & 1U << FAMILY_NEIGHBOURS && !in->targets->of_graphs && can_propagate(in);
    if (!wants_own && !wants_neighbours)
        return 0;
    if (width * in->targets->outputs > MOST_WEIGHTS) {
        notice_warning("the features are not tried: %zu columns and %zu classes would need more than %d weights", width,
                       in->targets->outputs, MOST_WEIGHTS);
        return 0;
    }
    if (prepare_features(in, err) < 0)
        return -1;
    if (wants_own)
        add_input(in, "features", FAMILY_FEATURES, FORM_FEATURES, width);
    if (wants_own && in->feature_columns <= FEW_COLUMNS && add_few_features(in, err) < 0)
        return -1;
    if (!wants_neighbours)
        return 0;
    add_input(in, "neighbours", FAMILY_NEIGHBOURS, in->prepared.has_words ? FORM_SURROUNDINGS : FORM_ONE_HOP, width);
    if (exist && in->prepared.has_words && in->targets->task == TASK_SINGLE)
        add_input(in, "self_training", FAMILY_NEIGHBOURS, FORM_SELF_TRAINED, width);
    return in->prepared.has_words ? measure_surroundings(in, err) : 0;
}

void inputs_update_embeddings(struct inputs *in, const struct tensor *embeddings) {
    in->embeddings = embeddings;
    in->items[0].dense = in->targets->of_graphs ? in->pooled_embeddings : embeddings->f32;
    if (in->targets->of_graphs)
        pool_means(in->dataset, embeddings->f32, in->items[0].width, in->pooled_embeddings);
}

static int make_own_propagation(struct inputs *in, struct error *err) {
    const struct csr *graph = &in->adjacency->target;
    const int64_t *start = graph->row_start;
    if (!(in->own_propagation = floats(in, csr_entries(graph), err)))
        return -1;
    for (int32_t a = 0; a < graph->rows; a++) {
        for (int64_t at = start[a]; at < start[a + 1]; at++) {
            int32_t b = graph->column[at];
            double divisor = adjacency_divisor(ADJACENCY_SYMMETRIC, (double)(start[a + 1] - start[a]),
                                               (double)(start[b + 1] - start[b]));
            in->own_propagation[at] = (float)(1 / divisor);
        }
    }
    return 0;
}

int inputs_prepare(struct inputs *in, unsigned families, struct error *err) {
    if (in->adjacency_form != ADJACENCY_SYMMETRIC && make_own_propagation(in, err) < 0)
        return -1;
    size_t scores = in->dataset->ids.count * in->targets->outputs;
    if (!(in->scratch[2] = alloc_huge_array(scores, sizeof(float), err)) ||
        !(in->scratch[1] = alloc_for_passes(in, scores, sizeof(float), err)) ||
        !(in->scratch[0] = alloc_for_passes(in, scores, sizeof(float), err)))
        return -1;
    if (in->embeddings) {
        size_t width = (size_t)in->embeddings->shape.dims[1];
        add_input(in, "embeddings", FAMILY_EMBEDDINGS, FORM_EMBEDDINGS, width);
        if (in->targets->of_graphs && !(in->pooled_embeddings = floats(in, in->targets->rows * width, err)))
            return -1;
        inputs_update_embeddings(in, in->embeddings);
    }
    return add_features(in, families, err) < 0 ? -1 : add_statistics(in, families, err);
}

void inputs_release(struct inputs *in) {
    for (size_t i = 0; i < COUNT_OF(in->scratch); i++)
        free(in->scratch[i]);
    csr_release(&in->prepared.matrix);
    arena_release(&in->arena);
    *in = (struct inputs){0};
}
