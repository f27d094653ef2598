/* Sparse float32 matrices in compressed sparse row (CSR) form. A zeroed matrix is empty and safe to release. */
#ifndef GAE_TENSOR_CSR_H
#define GAE_TENSOR_CSR_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct csr {
    int32_t rows, columns;
    int64_t *row_start; /* rows + 1 offsets into `column` and `value` */
    int32_t *column;    /* NULL only after csr_densify */
    float *value;
    bool symmetric; /* a promise that the matrix equals its transpose, values included */
};

/* All rows empty, with room for `entries`. */
int csr_allocate(struct csr *matrix, int32_t rows, int32_t columns, size_t entries, struct error *err);
/* The same without `value`, for a list of neighbours. */
int csr_allocate_pattern(struct csr *matrix, int32_t rows, int32_t columns, size_t entries, struct error *err);
int csr_identity(struct csr *matrix, int32_t size, struct error *err);
size_t csr_entries(const struct csr *matrix);
size_t csr_bytes(const struct csr *matrix);
/* Whether the offsets rise from 0 to `entries` and every column is in range. */
bool csr_is_sound(const struct csr *matrix, size_t entries);
/* Whether it has every cell, in order, so that its values are a dense row-major matrix. */
bool csr_is_full(const struct csr *matrix);
bool csr_is_identity(const struct csr *matrix);
/* Whether the columns within each row are sorted. */
bool csr_columns_rise(const struct csr *matrix);
/* The position of that entry, or -1; and whether it has one. Its columns must rise. */
int64_t csr_find(const struct csr *matrix, int32_t row, int32_t column);
bool csr_has(const struct csr *matrix, int32_t row, int32_t column);
void csr_release(struct csr *matrix);

/* If the matrix is wide and has most of its cells, give it all of them and drop `column`: `value` is then a row-major
 * matrix for BLAS. It is for feeding a session; most other functions need `column`. */
int csr_densify(struct csr *matrix, struct error *err);
static inline bool csr_is_dense(const struct csr *matrix) {
    return matrix->row_start && !matrix->column;
}
/* The column of entry `at`, which is in `row`, of a matrix of either kind. */
static inline int32_t csr_column_at(const struct csr *matrix, int32_t row, int64_t at) {
    return matrix->column ? matrix->column[at] : (int32_t)(at - matrix->row_start[row]);
}

/* A counting sort into rows. Call csr_count for each entry, csr_start_filling, csr_place for each entry, then
 * csr_finish_filling. Entries keep their order within a row. csr_place returns the entry's position. */
static inline void csr_count(struct csr *matrix, int32_t row) {
    matrix->row_start[row + 1]++;
}
void csr_start_filling(struct csr *matrix);
static inline int64_t csr_place(struct csr *matrix, int32_t row, int32_t column, float value) {
    int64_t at = matrix->row_start[row]++;
    matrix->column[at] = column;
    matrix->value[at] = value;
    return at;
}
void csr_finish_filling(struct csr *matrix);

/* Cells in any order, gathered while reading. */
struct cell_list {
    struct cell {
        int32_t row, column;
        float value;
    } * items;
    size_t count, capacity;
};

int cell_list_add(struct cell_list *cells, int32_t row, int32_t column, float value, struct error *err);
void cell_list_release(struct cell_list *cells);
/* Columns come out sorted, repeated cells are added up and zeros dropped. Uses up `cells`, which must be in range. */
int csr_from_cells(struct csr *matrix, int32_t rows, int32_t columns, struct cell_list *cells, struct error *err);

#endif
