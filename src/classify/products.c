#include "classify/products.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "base/keyed_sort.h"
#include "base/memory.h"
#include "eval/classification.h"
#include "kernels/products.h"

static void multiply_dense(const float *matrix, size_t rows, size_t width, const float *weights, size_t columns,
                           float *out) {
    for (size_t first = 0; first < rows; first += DENSE_PIECE_ROWS) {
        size_t count = MIN(rows - first, DENSE_PIECE_ROWS);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, (int)columns, (int)width, 1,
                    matrix + first * width, (int)width, weights, (int)columns, 0, out + first * columns, (int)columns);
    }
}

static void multiply_transposed(const struct inputs *in, const struct csr *matrix, const float *slopes, float *out) {
    size_t columns = in->targets->outputs;
    memset(out, 0, (size_t)matrix->columns * columns * sizeof *out);
    in->cpu->kernels->scatter_rows(matrix, 0, matrix->rows, slopes, columns, out);
}

static void propagate(const struct inputs *in, const float *values, size_t columns, float *out) {
    struct csr propagation = inputs_propagation(in);
    sparse_multiply(in->cpu, &propagation, values, columns, out);
}

void features_multiply_transposed(const struct inputs *in, const float *slopes, float *weights) {
    multiply_transposed(in, &in->prepared.matrix, slopes, weights);
}

void pool_means(const struct dataset *dataset, const float *of_nodes, size_t columns, float *of_graphs) {
    memset(of_graphs, 0, dataset_graph_count(dataset) * columns * sizeof *of_graphs);
    for (size_t graph = 0; graph < dataset_graph_count(dataset); graph++) {
        struct node_range nodes = dataset_graph_nodes(dataset, graph);
        for (int32_t node = nodes.begin; node < nodes.end; node++)
            cblas_saxpy((int)columns, 1 / (float)(nodes.end - nodes.begin), of_nodes + (size_t)node * columns, 1,
                        of_graphs + graph * columns, 1);
    }
}

void gather_rows(const float *all, struct row_list rows, size_t columns, float *some) {
    for (size_t i = 0; i < rows.count; i++)
        memcpy(some + i * columns, all + (size_t)rows.items[i] * columns, columns * sizeof *some);
}

void find_means(const float *values, const float *importance, size_t rows, size_t outputs, float *means) {
    double sums[MOST_CLASSES] = {0};
    for (size_t i = 0; i < rows; i++)
        for (size_t c = 0; c < outputs; c++)
            sums[c] += (importance ? importance[i] : 1.0) * values[i * outputs + c];
    for (size_t c = 0; c < outputs; c++)
        means[c] = (float)(sums[c] / (double)rows);
}

void subtract_row(float *values, size_t rows, size_t outputs, const float *row) {
    for (size_t i = 0; i < rows; i++)
        for (size_t c = 0; c < outputs; c++)
            values[i * outputs + c] -= row[c];
}

/* Repeated propagation tends to the roots of the degrees, whatever it starts from. Take that direction out, in each
 * graph. `sums` has room for a row. */
static void deflate(const struct inputs *in, float *values, size_t columns, float *sums) {
    for (size_t graph = 0; graph < dataset_graph_count(in->dataset); graph++) {
        struct node_range nodes = dataset_graph_nodes(in->dataset, graph);
        int count = nodes.end - nodes.begin, width = (int)columns;
        const float *root = in->root_degree + nodes.begin;
        float *rows = values + (size_t)nodes.begin * columns, square = cblas_sdot(count, root, 1, root, 1);
        if (!count)
            continue;
        cblas_sgemv(CblasRowMajor, CblasTrans, count, width, 1 / square, rows, width, root, 1, 0, sums, 1);
        cblas_sger(CblasRowMajor, count, width, -1, root, 1, sums, 1, rows, width);
    }
}

/* From `from` to `to`; `from` is overwritten. */
static void take_hops(const struct inputs *in, float *from, float *to, size_t columns) {
    _Static_assert(SURROUNDING_HOPS % 2 == 1, "the hops must end in `to`");
    for (int hop = 0; hop < SURROUNDING_HOPS; hop++)
        propagate(in, hop % 2 ? to : from, columns, hop % 2 ? from : to);
}

void surroundings_multiply(const struct inputs *in, const float *weights, size_t columns, float *out, float *scratch) {
    sparse_multiply(in->cpu, &in->prepared.matrix, weights, columns, scratch);
    deflate(in, scratch, columns, out);
    take_hops(in, scratch, out, columns);
}

static void shrink_rows(const struct inputs *in, float *values) {
    size_t columns = in->targets->outputs;
    for (size_t node = 0; node < in->dataset->ids.count; node++)
        for (size_t c = 0; c < columns; c++)
            values[node * columns + c] *= in->shrinkage[node];
}

void smooth_over_graph(const struct inputs *in, const float *values, float *smoothed) {
    size_t columns = in->targets->outputs, size = in->dataset->ids.count * columns;
    memcpy(smoothed, values, size * sizeof *smoothed);
    for (int hop = 0; hop < SMOOTHING_HOPS; hop++) {
        propagate(in, smoothed, columns, in->scratch[1]);
        for (size_t i = 0; i < size; i++)
            smoothed[i] = (float)SMOOTHING_TELEPORT * values[i] + (float)(1 - SMOOTHING_TELEPORT) * in->scratch[1][i];
    }
}

void input_multiply(const struct inputs *in, const struct input *input, const float *weights, float *scores) {
    size_t columns = in->targets->outputs;
    float *own = in->scratch[0];
    if (input->dense) {
        multiply_dense(input->dense, in->targets->rows, input->width, weights, columns, scores);
        return;
    }
    if (input->form == FORM_SURROUNDINGS) {
        surroundings_multiply(in, weights, columns, scores, own);
        shrink_rows(in, scores);
        return;
    }
    sparse_multiply(in->cpu, &in->prepared.matrix, weights, columns, own);
    if (input->form == FORM_ONE_HOP)
        propagate(in, own, columns, scores);
    else if (input->form == FORM_SELF_TRAINED)
        smooth_over_graph(in, own, scores);
    else if (in->targets->of_graphs)
        pool_means(in->dataset, own, columns, scores);
    else
        memcpy(scores, own, in->targets->rows * columns * sizeof *scores);
}

/* In these two, `rising` has each of the view's rows as a key, with its place in the view. */
static int copy_sparse_rows(struct input_rows *view, const struct keyed *rising, struct error *err) {
    const struct csr *all = &view->inputs->prepared.matrix;
    const struct keyed *end = rising + view->rows.count;
    struct csr *some = &view->sparse;
    size_t entries = 0;
    for (const struct keyed *row = rising; row < end; row++)
        entries += (size_t)(all->row_start[row->key + 1] - all->row_start[row->key]);
    if (csr_allocate(some, (int32_t)view->rows.count, all->columns, entries, err) < 0)
        return -1;
    for (const struct keyed *row = rising; row < end; row++)
        some->row_start[row->number + 1] = all->row_start[row->key + 1] - all->row_start[row->key];
    for (int32_t i = 0; i < some->rows; i++)
        some->row_start[i + 1] += some->row_start[i];
    for (const struct keyed *row = rising; row < end; row++) {
        int64_t from = all->row_start[row->key], to = some->row_start[row->number];
        size_t count = (size_t)(all->row_start[row->key + 1] - from);
        memcpy(some->column + to, all->column + from, count * sizeof *some->column);
        memcpy(some->value + to, all->value + from, count * sizeof *some->value);
    }
    return 0;
}

static int copy_dense_rows(struct input_rows *view, const struct keyed *rising, struct error *err) {
    size_t width = view->input->width;
    if (!(view->dense = alloc_huge_array(view->rows.count, width * sizeof(float), err)))
        return -1;
    for (const struct keyed *row = rising; row < rising + view->rows.count; row++)
        memcpy(view->dense + (size_t)row->number * width, view->input->dense + row->key * width, width * sizeof(float));
    return 0;
}

/* The input may be spilled (base/spill.h), so its rows are fetched in order. The copy is read in every iteration of a
 * fit, and so is among the last to be spilled. */
int input_rows_take(struct input_rows *view, const struct inputs *in, const struct input *input, struct row_list rows,
                    struct error *err) {
    *view = (struct input_rows){in, input, rows};
    if (!input->dense && (input->form != FORM_FEATURES || in->targets->of_graphs))
        return 0;
    struct keyed *rising = alloc_array(rows.count, sizeof *rising, err);
    for (size_t i = 0; rising && i < rows.count; i++)
        rising[i] = (struct keyed){(uint64_t)rows.items[i], (int32_t)i};
    int rc = rising ? keyed_sort(rising, rows.count, err) : -1;
    if (rc == 0)
        rc = input->dense ? copy_dense_rows(view, rising, err) : copy_sparse_rows(view, rising, err);
    free(rising);
    return rc;
}

void input_rows_release(struct input_rows *view) {
    free(view->dense);
    csr_release(&view->sparse);
    *view = (struct input_rows){0};
}

void input_rows_forward(void *context, const float *weights, float *scores) {
    const struct input_rows *view = context;
    const struct inputs *in = view->inputs;
    size_t columns = in->targets->outputs;
    if (view->dense) {
        multiply_dense(view->dense, view->rows.count, view->input->width, weights, columns, scores);
    } else if (view->sparse.row_start) {
        sparse_multiply(in->cpu, &view->sparse, weights, columns, scores);
    } else {
        input_multiply(in, view->input, weights, in->scratch[2]);
        gather_rows(in->scratch[2], view->rows, columns, scores);
    }
}

/* The transpose of choosing the rows and, for graphs, of taking their means. */
static void spread_to_nodes(const struct input_rows *view, const float *slopes, float *of_nodes) {
    const struct inputs *in = view->inputs;
    size_t columns = in->targets->outputs;
    memset(of_nodes, 0, in->dataset->ids.count * columns * sizeof *of_nodes);
    for (size_t i = 0; i < view->rows.count; i++) {
        int32_t row = view->rows.items[i];
        struct node_range nodes =
            in->targets->of_graphs ? dataset_graph_nodes(in->dataset, (size_t)row) : (struct node_range){row, row + 1};
        for (int32_t node = nodes.begin; node < nodes.end; node++)
            for (size_t c = 0; c < columns; c++)
                of_nodes[(size_t)node * columns + c] = slopes[i * columns + c] / (float)(nodes.end - nodes.begin);
    }
}

void input_rows_backward(void *context, const float *slopes, float *weights) {
    const struct input_rows *view = context;
    const struct inputs *in = view->inputs;
    size_t columns = in->targets->outputs;
    int width = (int)view->input->width;
    float *spread = in->scratch[0], *propagated = in->scratch[1];
    if (view->dense) {
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, (int)columns, (int)view->rows.count, 1, view->dense,
                    width, slopes, (int)columns, 0, weights, (int)columns);
        return;
    }
    if (view->sparse.row_start) {
        multiply_transposed(in, &view->sparse, slopes, weights);
        return;
    }
    spread_to_nodes(view, slopes, spread);
    if (view->input->form == FORM_SURROUNDINGS) {
        shrink_rows(in, spread);
        take_hops(in, spread, propagated, columns);
        deflate(in, propagated, columns, spread);
    } else if (view->input->form == FORM_ONE_HOP) {
        propagate(in, spread, columns, propagated);
    }
    features_multiply_transposed(in, view->input->form == FORM_FEATURES ? spread : propagated, weights);
}
