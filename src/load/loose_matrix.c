#include "load/loose_matrix.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "dataset/dataset.h"

int loose_matrix_set_size(struct loose_matrix *matrix, int64_t rows, int64_t columns, struct error *err) {
    if (rows < 0 || columns < 0 || rows > MOST_NODES || columns > MOST_FEATURE_COLUMNS)
        return error_set(err, "use a part of the data",
                         "a matrix of %" PRId64 " x %" PRId64 " is over the limit of %d x %d", rows, columns,
                         MOST_NODES, MOST_FEATURE_COLUMNS);
    matrix->rows = (int32_t)rows;
    matrix->columns = (int32_t)columns;
    return 0;
}

int loose_matrix_put(struct loose_matrix *matrix, int32_t row, int32_t column, double value, struct error *err) {
    if (value == 0 || (matrix->ignore_diagonal && row == column))
        return 0;
    if (fabs(value) <= FLT_MAX)
        return cell_list_add(&matrix->cells, row, column, (float)value, err);
    error_set(err, "fill or remove it", "row %d, column %d (counting from 1) is not a finite number", row + 1,
              column + 1);
    if (row == column && matrix->rows == matrix->columns)
        error_hint(err, "--ignore-diagonal passes over the diagonal of an adjacency matrix");
    return -1;
}

static void release_block(struct loose_matrix *matrix) {
    csr_release(&matrix->block);
    free(matrix->block_rows);
    matrix->block_rows = NULL;
}

int loose_matrix_spill_block(struct loose_matrix *matrix, struct error *err) {
    const struct csr *block = &matrix->block;
    struct cell_list *cells = &matrix->cells;
    if (ARRAY_RESERVE(cells->items, cells->capacity, cells->count + csr_entries(block), err) < 0)
        return -1;
    prefer_huge_pages(cells->items, cells->capacity * sizeof *cells->items);
    for (int32_t i = 0; i < block->rows; i++)
        for (int64_t at = block->row_start[i]; matrix->block_rows[i] >= 0 && at < block->row_start[i + 1]; at++)
            cells->items[cells->count++] = (struct cell){matrix->block_rows[i], block->column[at], block->value[at]};
    release_block(matrix);
    return 0;
}

static bool is_only_block_in_order(const struct loose_matrix *matrix, int32_t rows) {
    if (!matrix->block_rows || matrix->cells.count || matrix->block.rows != rows)
        return false;
    for (int32_t i = 0; i < rows; i++)
        if (matrix->block_rows[i] != i)
            return false;
    return csr_columns_rise(&matrix->block);
}

int loose_matrix_to_csr(struct loose_matrix *matrix, int32_t rows, struct csr *result, struct error *err) {
    int rc = 0;
    if (is_only_block_in_order(matrix, rows)) {
        *result = matrix->block;
        result->columns = matrix->columns;
        matrix->block = (struct csr){0};
    } else if ((rc = loose_matrix_spill_block(matrix, err)) == 0) {
        rc = csr_from_cells(result, rows, matrix->columns, &matrix->cells, err);
    }
    release_block(matrix);
    cell_list_release(&matrix->cells);
    return rc;
}

void loose_matrix_release(struct loose_matrix *matrix) {
    release_block(matrix);
    cell_list_release(&matrix->cells);
    cell_list_release(&matrix->empty_rows);
    names_release(&matrix->row_ids);
    names_release(&matrix->column_names);
    *matrix = (struct loose_matrix){0};
}
