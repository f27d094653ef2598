#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct error err;

void fail_at(const char *file, int line) {
    fail_msg("%s:%d: %s", file, line, err.message);
    abort(); /* not reached; says so to the analyser */
}

void expect_message(const char *part) {
    if (!strstr(err.message, part))
        fail_msg("expected '%s' in: %s", part, err.message);
}

void expect_close(const float *actual, const float *expected, size_t count, double tolerance) {
    double largest = 1e-6;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(expected[i]));
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance * largest))
            fail_msg("element %zu of %zu is %.9g, not %.9g", i, count, actual[i], expected[i]);
}

float *random_floats(struct random *random, size_t count, double scale) {
    float *values = alloc_array(count, sizeof *values, &err);
    expect_made(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(scale * (2 * random_unit(random) - 1));
    return values;
}

struct csr random_csr(struct random *random, int32_t rows, int32_t columns, double density, bool symmetric) {
    struct cell_list cells = {0};
    struct csr matrix;
    for (int32_t i = 0; i < rows; i++) {
        for (int32_t j = symmetric ? i : 0; j < columns && i % 7 != 3; j++) {
            if (random_unit(random) >= density || (symmetric && j % 7 == 3))
                continue;
            expect_ok(cell_list_add(&cells, i, j, symmetric ? 1 : (float)(0.1 + 0.9 * random_unit(random)), &err));
            if (symmetric && i != j)
                expect_ok(cell_list_add(&cells, j, i, 1, &err));
        }
    }
    expect_ok(csr_from_cells(&matrix, rows, columns, &cells, &err));
    cell_list_release(&cells);
    matrix.symmetric = symmetric;
    return matrix;
}
