#include "tensor/csr.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

int csr_allocate_pattern(struct csr *matrix, int32_t rows, int32_t columns, size_t entries, struct error *err) {
    *matrix = (struct csr){.rows = rows, .columns = columns};
    if ((matrix->row_start = alloc_huge_array((size_t)rows + 1, sizeof *matrix->row_start, err)) &&
        (matrix->column = alloc_huge_array(entries, sizeof *matrix->column, err)))
        return 0;
    csr_release(matrix);
    return -1;
}

int csr_allocate(struct csr *matrix, int32_t rows, int32_t columns, size_t entries, struct error *err) {
    if (csr_allocate_pattern(matrix, rows, columns, entries, err) < 0)
        return -1;
    if ((matrix->value = alloc_huge_array(entries, sizeof *matrix->value, err)))
        return 0;
    csr_release(matrix);
    return -1;
}

int csr_identity(struct csr *matrix, int32_t size, struct error *err) {
    if (csr_allocate(matrix, size, size, (size_t)size, err) < 0)
        return -1;
    for (int32_t i = 0; i < size; i++) {
        matrix->row_start[i + 1] = i + 1;
        matrix->column[i] = i;
        matrix->value[i] = 1;
    }
    matrix->symmetric = true;
    return 0;
}

size_t csr_entries(const struct csr *matrix) {
    return matrix->row_start ? (size_t)matrix->row_start[matrix->rows] : 0;
}

size_t csr_bytes(const struct csr *matrix) {
    return (size_t)matrix->rows * sizeof *matrix->row_start +
           csr_entries(matrix) * (sizeof *matrix->value + (matrix->column ? sizeof *matrix->column : 0));
}

bool csr_is_sound(const struct csr *matrix, size_t entries) {
    if (matrix->row_start[0] != 0 || csr_entries(matrix) != entries)
        return false;
    for (int32_t row = 0; row < matrix->rows; row++)
        if (matrix->row_start[row] > matrix->row_start[row + 1])
            return false;
    for (size_t i = 0; i < entries; i++)
        if (matrix->column[i] < 0 || matrix->column[i] >= matrix->columns)
            return false;
    return true;
}

int64_t csr_find(const struct csr *matrix, int32_t row, int32_t column) {
    int64_t low = matrix->row_start[row], high = matrix->row_start[row + 1];
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (matrix->column[middle] == column)
            return middle;
        if (matrix->column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

bool csr_has(const struct csr *matrix, int32_t row, int32_t column) {
    return csr_find(matrix, row, column) >= 0;
}

void csr_release(struct csr *matrix) {
    free(matrix->row_start);
    free(matrix->column);
    free(matrix->value);
    *matrix = (struct csr){0};
}

void csr_start_filling(struct csr *matrix) {
    for (int32_t row = 0; row < matrix->rows; row++)
        matrix->row_start[row + 1] += matrix->row_start[row];
}

void csr_finish_filling(struct csr *matrix) {
    /* Placing moved each row's start to its end. */
    memmove(matrix->row_start + 1, matrix->row_start, (size_t)matrix->rows * sizeof *matrix->row_start);
    matrix->row_start[0] = 0;
}

int cell_list_add(struct cell_list *cells, int32_t row, int32_t column, float value, struct error *err) {
    if (ARRAY_RESERVE(cells->items, cells->capacity, cells->count + 1, err) < 0)
        return -1;
    cells->items[cells->count++] = (struct cell){row, column, value};
    return 0;
}

void cell_list_release(struct cell_list *cells) {
    free(cells->items);
    *cells = (struct cell_list){0};
}

static int compare_columns(const void *a, const void *b) {
    const struct cell *x = a, *y = b;
    if (x->column != y->column)
        return (x->column > y->column) - (x->column < y->column);
    return (x->value > y->value) - (x->value < y->value);
}

/* Copy a row to `cells` in column order, and return its length. */
static size_t sorted_row(const struct csr *matrix, int64_t begin, int64_t end, struct cell *cells) {
    size_t count = 0;
    bool sorted = true;
    for (int64_t at = begin; at < end; at++) {
        sorted = sorted && (at == begin || matrix->column[at - 1] < matrix->column[at]);
        cells[count++] = (struct cell){0, matrix->column[at], matrix->value[at]};
    }
    if (!sorted)
        qsort(cells, count, sizeof *cells, compare_columns);
    return count;
}

/* Fill the matrix if the cells are in its order, and none is zero. Else return false, with no row counted. */
static bool take_ordered_cells(struct csr *matrix, const struct cell_list *cells) {
    struct cell last = {.row = -1};
    for (size_t i = 0; i < cells->count; last = cells->items[i++]) {
        struct cell cell = cells->items[i];
        if (cell.value == 0 || cell.row < last.row || (cell.row == last.row && cell.column <= last.column)) {
            memset(matrix->row_start, 0, ((size_t)matrix->rows + 1) * sizeof *matrix->row_start);
            return false;
        }
        matrix->column[i] = cell.column;
        matrix->value[i] = cell.value;
        matrix->row_start[cell.row + 1] = (int64_t)i + 1;
    }
    for (int32_t row = 0; row < matrix->rows; row++) /* an empty row ends where the last did */
        matrix->row_start[row + 1] = MAX(matrix->row_start[row + 1], matrix->row_start[row]);
    return true;
}

int csr_from_cells(struct csr *matrix, int32_t rows, int32_t columns, struct cell_list *cells, struct error *err) {
    if (csr_allocate(matrix, rows, columns, cells->count, err) < 0)
        return -1;
    if (take_ordered_cells(matrix, cells))
        return 0;
    for (size_t i = 0; i < cells->count; i++)
        csr_count(matrix, cells->items[i].row);
    csr_start_filling(matrix);
    for (size_t i = 0; i < cells->count; i++)
        csr_place(matrix, cells->items[i].row, cells->items[i].column, cells->items[i].value);
    csr_finish_filling(matrix);

    /* Sort each row, add up repeated cells, and close the gaps that this and dropping zeros leave. */
    int64_t kept = 0, begin = 0;
    for (int32_t row = 0; row < rows; row++) {
        size_t count = sorted_row(matrix, begin, matrix->row_start[row + 1], cells->items);
        for (size_t i = 0; i < count;) {
            struct cell sum = cells->items[i++];
            for (; i < count && cells->items[i].column == sum.column; i++)
                sum.value += cells->items[i].value;
            matrix->column[kept] = sum.column;
            matrix->value[kept] = sum.value;
            kept += sum.value != 0;
        }
        begin = matrix->row_start[row + 1];
        matrix->row_start[row + 1] = kept;
    }
    return 0;
}

bool csr_is_full(const struct csr *matrix) {
    int32_t differences = 0;
    for (int32_t row = 0; row < matrix->rows && !differences; row++) {
        const int32_t *columns = matrix->column + matrix->row_start[row];
        if (matrix->row_start[row + 1] - matrix->row_start[row] != matrix->columns)
            return false;
        for (int32_t column = 0; column < matrix->columns; column++)
            differences |= columns[column] ^ column;
    }
    return !differences;
}

bool csr_is_identity(const struct csr *matrix) {
    for (int32_t row = 0; row < matrix->rows; row++)
        if (matrix->row_start[row + 1] != row + 1 || csr_column_at(matrix, row, row) != row || matrix->value[row] != 1)
            return false;
    return matrix->rows == matrix->columns;
}

bool csr_columns_rise(const struct csr *matrix) {
    bool rise = true;
    for (int32_t row = 0; matrix->column && row < matrix->rows; row++)
        for (int64_t at = matrix->row_start[row] + 1; at < matrix->row_start[row + 1]; at++)
            rise &= matrix->column[at - 1] <= matrix->column[at];
    return rise;
}

int csr_densify(struct csr *matrix, struct error *err) {
    enum { LEAST_COLUMNS = 64, MOST_CELLS_PER_ENTRY = 2 };
    size_t columns = (size_t)matrix->columns, count = (size_t)matrix->rows * columns;
    if (!matrix->column || columns < LEAST_COLUMNS || csr_entries(matrix) * MOST_CELLS_PER_ENTRY < count)
        return 0;
    float *cells = alloc_aligned(count * sizeof *cells, err);
    if (!cells)
        return -1;
    for (int32_t row = 0; row < matrix->rows; row++) {
        float *row_cells = memset(cells + (size_t)row * columns, 0, columns * sizeof *cells);
        for (int64_t at = matrix->row_start[row]; at < matrix->row_start[row + 1]; at++)
            row_cells[matrix->column[at]] += matrix->value[at];
    }
    for (int64_t row = 0; row <= matrix->rows; row++)
        matrix->row_start[row] = row * matrix->columns;
    free(matrix->column);
    free(matrix->value);
    matrix->column = NULL;
    matrix->value = cells;
    return 0;
}
