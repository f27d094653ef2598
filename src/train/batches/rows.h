/* Working on some rows of a tall matrix, such as the input weights of a model that has a row for each node. */
#ifndef GAE_TRAIN_BATCHES_ROWS_H
#define GAE_TRAIN_BATCHES_ROWS_H

#include "kernels/cpu.h"
#include "tensor/tensor.h"

/* Distinct rows, numbered in the order in which they were added. A zeroed value is safe to release. */
struct row_set {
    int32_t *rows;
    size_t count, capacity;
    int32_t *number_plus_1; /* for every row of the matrix; 0 unless it is in the set */
};

int row_set_open(struct row_set *set, size_t matrix_rows, struct error *err);
/* Add the `count` rows that `items` names, and replace each by its number in the set. */
int row_set_add(struct row_set *set, int32_t *items, size_t count, struct error *err);
void row_set_clear(struct row_set *set);
void row_set_release(struct row_set *set);

/* `part` becomes those rows of the matrix `whole`. */
int rows_gather(const struct cpu *cpu, const struct tensor *whole, const struct row_set *set, struct tensor *part,
                struct error *err);
/* The reverse. */
void rows_scatter(const struct cpu *cpu, const struct tensor *part, const struct row_set *set, struct tensor *whole);

/* A sum of rows that come in any order. A zeroed value is safe to release. */
struct row_sum {
    float *values;
    size_t width, rows, capacity;
};

/* Add row i of `terms`, times `factors[i]`, to the row `places[i]`. Those are distinct, and are numbers in a set that
 * now has `rows`, so that any which the sum lacks so far are among them. */
int row_sum_add(const struct cpu *cpu, struct row_sum *sum, size_t rows, const struct tensor *terms,
                const int32_t *places, const float *factors, struct error *err);

#endif
