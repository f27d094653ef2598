#include "graph/ops/sparse_input.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

struct sorted_matrix {
    struct csr matrix;
    int64_t *destination; /* where each entry of the input went */
};

void sparse_input_release(void *state) {
    struct sorted_matrix *sorted = state;
    if (sorted) {
        csr_release(&sorted->matrix);
        free(sorted->destination);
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
    cell[1] = csr_column_at(indices->pattern, *cursor, (int64_t)at);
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
    bool must_sort = !known || call->changed[input.indices] || call->changed[input.shape];
    bool symmetric = indices->pattern && indices->pattern->symmetric && indices->pattern->value == values->f32;
    bool usable_as_fed = indices->pattern && !csr_is_dense(indices->pattern) && (symmetric || !transposed);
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

int sparse_input_read_fed(struct op_call *call, struct sparse_input input, struct csr *matrix) {
    const struct csr *pattern = call->in[input.indices]->pattern;
    struct shape shape;
    if (check_tensors(call, input, &shape) < 0)
        return -1;
    if (!pattern)
        return 0;
    *matrix = *pattern;
    matrix->value = call->in[input.values]->f32;
    matrix->symmetric &= matrix->value == pattern->value;
    return 1;
}
