#include "graph/ops/sparse_input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct sorted_matrix {
    struct csr matrix;
    int64_t *destination; /* where each entry of the input went */
    bool is_dense;        /* then there is neither of those, */
    float *cells;         /* and this is NULL if the input has every cell, in order */
};

void sparse_input_release(void *state) {
    struct sorted_matrix *sorted = state;
    if (sorted) {
        csr_release(&sorted->matrix);
        free(sorted->destination);
        free(sorted->cells);
    }
    free(sorted);
}

static int check_tensors(struct op_call *call, struct sparse_input input, struct shape *shape) {
    const struct tensor *indices = call->in[input.indices], *values = call->in[input.values];
    if (op_expect_rank(call, input.values, 1) < 0 || tensor_to_shape(call->in[input.shape], shape, call->err) < 0)
        return -1;
    if (shape->rank != 2 || MIN(shape->dims[0], shape->dims[1]) < 0 || MAX(shape->dims[0], shape->dims[1]) >= INT32_MAX)
        return error_set(call->err, NULL, "%s is not the shape of a sparse matrix", shape_format(shape).text);
    if (!tensor_is_integer(indices) || !shape_equal(&indices->shape, &SHAPE_MATRIX(tensor_count(values), 2)))
        return op_mismatch(call, &indices->shape, &values->shape);
    if (indices->pattern && !shape_equal(shape, &SHAPE_MATRIX(indices->pattern->rows, indices->pattern->columns)))
        return op_mismatch(call, shape, &SHAPE_MATRIX(indices->pattern->rows, indices->pattern->columns));
    return 0;
}

/* The row and column of entry `at`. Entries are asked for in order; `cursor` starts at 0. */
static void locate(const struct tensor *indices, size_t at, int32_t *cursor, int64_t cell[2]) {
    if (!indices->pattern) {
        cell[0] = tensor_integer_at(indices, 2 * at);
        cell[1] = tensor_integer_at(indices, 2 * at + 1);
        return;
    }
    while ((size_t)indices->pattern->row_start[*cursor + 1] <= at)
        ++*cursor;
    cell[0] = *cursor;
    cell[1] = indices->pattern->column[at];
}

static int sort_entries(struct sorted_matrix *sorted, const struct tensor *indices, const struct shape *shape,
                        bool transposed, struct error *err) {
    size_t entries = (size_t)indices->shape.dims[0];
    struct csr *matrix = &sorted->matrix;
    if (csr_allocate(matrix, (int32_t)shape->dims[transposed], (int32_t)shape->dims[!transposed], entries, err) < 0 ||
        !(sorted->destination = alloc_array(entries, sizeof *sorted->destination, err)))
        return -1;
    int64_t cell[2];
    int32_t cursor = 0;
    for (size_t at = 0; at < entries; at++) {
        locate(indices, at, &cursor, cell);
        if (cell[0] < 0 || cell[0] >= shape->dims[0] || cell[1] < 0 || cell[1] >= shape->dims[1])
            return error_set(err, NULL, "sparse index [%" PRId64 ", %" PRId64 "] is outside shape %s", cell[0], cell[1],
                             shape_format(shape).text);
        csr_count(matrix, (int32_t)cell[transposed]);
    }
    csr_start_filling(matrix);
    cursor = 0;
    for (size_t at = 0; at < entries; at++) {
        locate(indices, at, &cursor, cell);
        sorted->destination[at] = csr_place(matrix, (int32_t)cell[transposed], (int32_t)cell[!transposed], 0);
    }
    csr_finish_filling(matrix);
    return 0;
}

int sparse_input_read(struct op_call *call, struct sparse_input input, bool transposed, struct csr *matrix) {
    const struct tensor *indices = call->in[input.indices], *values = call->in[input.values];
    struct shape shape;
    if (check_tensors(call, input, &shape) < 0)
        return -1;
    const struct sorted_matrix *known = *call->state;
    bool must_sort = !known || known->is_dense || call->changed[input.indices] || call->changed[input.shape];
    bool symmetric = indices->pattern && indices->pattern->symmetric && indices->pattern->value == values->f32;
    bool usable_as_fed = indices->pattern && (symmetric || !transposed);
    if (must_sort || usable_as_fed) {
        sparse_input_release(*call->state);
        *call->state = NULL;
    }
    if (usable_as_fed) {
        *matrix = *indices->pattern;
        matrix->value = values->f32;
        matrix->symmetric = symmetric;
        return 0;
    }
    struct sorted_matrix *sorted = must_sort ? alloc_array(1, sizeof *sorted, call->err) : *call->state;
    if (!sorted || (must_sort && sort_entries(sorted, indices, &shape, transposed, call->err) < 0)) {
        sparse_input_release(sorted);
        return -1;
    }
    *call->state = sorted;
    size_t stale = must_sort || call->changed[input.values] ? tensor_count(values) : 0;
    for (size_t at = 0; at < stale; at++)
        sorted->matrix.value[sorted->destination[at]] = values->f32[at];
    *matrix = sorted->matrix;
    return 0;
}

const int64_t *sparse_input_places(const struct op_call *call) {
    const struct sorted_matrix *sorted = *call->state;
    return sorted ? sorted->destination : NULL;
}

static void spread_cells(const struct csr *pattern, const float *values, float *cells) {
    memset(cells, 0, (size_t)pattern->rows * (size_t)pattern->columns * sizeof *cells);
    for (int32_t row = 0; row < pattern->rows; row++, cells += pattern->columns)
        for (int64_t at = pattern->row_start[row]; at < pattern->row_start[row + 1]; at++)
            cells[pattern->column[at]] += values[at];
}

int sparse_input_read_dense(struct op_call *call, struct sparse_input input, struct tensor *matrix) {
    enum { LEAST_COLUMNS = 64, MOST_CELLS_PER_ENTRY = 2 };
    const struct csr *pattern = call->in[input.indices]->pattern;
    const float *values = call->in[input.values]->f32;
    struct sorted_matrix *kept = *call->state;
    struct shape shape;
    if (check_tensors(call, input, &shape) < 0)
        return -1;
    if (!pattern || pattern->columns < LEAST_COLUMNS ||
        csr_entries(pattern) * MOST_CELLS_PER_ENTRY < shape_count(&shape))
        return 0;
    bool is_new = !kept || !kept->is_dense || call->changed[input.indices];
    if (is_new) {
        sparse_input_release(kept);
        if (!(kept = *call->state = alloc_array(1, sizeof *kept, call->err)) ||
            (!csr_is_full(pattern) && !(kept->cells = alloc_aligned(shape_count(&shape) * sizeof(float), call->err))))
            return -1;
        kept->is_dense = true;
    }
    if (kept->cells && (is_new || call->changed[input.values]))
        spread_cells(pattern, values, kept->cells);
    *matrix = tensor_view(DTYPE_FLOAT32, shape, kept->cells ? kept->cells : values);
    return 1;
}
