/* Multiplying by a classifier's inputs while it is fitted. Weights and scores have a column for each output. */
#ifndef GAE_CLASSIFY_PRODUCTS_H
#define GAE_CLASSIFY_PRODUCTS_H

#include "classify/inputs.h"

/* OpenBLAS copies up to some tens of megabytes of a tall matrix into a buffer that it never frees, and that no limit on
 * memory covers. So it is given this many rows at a time. */
enum { DENSE_PIECE_ROWS = 3072 };

/* The scores of all rows. These three use the first two of the inputs' scratch matrices. */
void input_multiply(const struct inputs *inputs, const struct input *input, const float *weights, float *scores);
/* T = teleport x values + (1 - teleport) x the propagation of T, SMOOTHING_HOPS times from T = values. Only `smoothed`
 * is read at random. */
void smooth_over_graph(const struct inputs *inputs, const float *values, float *smoothed);
/* Each node's `slopes` times its prepared features, summed. */
void features_multiply_transposed(const struct inputs *inputs, const float *slopes, float *weights);

/* The surroundings before they are scaled to length 1. `out` and `scratch` are nodes x columns. */
void surroundings_multiply(const struct inputs *inputs, const float *weights, size_t columns, float *out,
                           float *scratch);
/* The mean of each graph's rows. */
void pool_means(const struct dataset *dataset, const float *of_nodes, size_t columns, float *of_graphs);
void gather_rows(const float *all, struct row_list rows, size_t columns, float *some);
/* The mean of each column. `importance` is NULL for equal weights, and else has a mean of 1. */
void find_means(const float *values, const float *importance, size_t rows, size_t outputs, float *means);
void subtract_row(float *values, size_t rows, size_t outputs, const float *row);

/* Some rows of an input, for repeated products. It uses all of the inputs' scratch. A zeroed value is safe to release.
 */
struct input_rows {
    const struct inputs *inputs;
    const struct input *input;
    struct row_list rows;
    float *dense;      /* a copy of them, or */
    struct csr sparse; /* of their features; neither if they depend on other nodes' */
};

/* Release `view` after a failure too. */
int input_rows_take(struct input_rows *view, const struct inputs *inputs, const struct input *input,
                    struct row_list rows, struct error *err);
void input_rows_release(struct input_rows *view);
/* As struct ridge_problem wants them; `context` is a struct input_rows. The input is not self-trained. */
void input_rows_forward(void *context, const float *weights, float *scores);
void input_rows_backward(void *context, const float *slopes, float *weights);

#endif
