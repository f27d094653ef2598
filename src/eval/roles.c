#include "eval/roles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/spill.h"

enum own_column {
    DEGREE,
    TRIANGLES,
    CLUSTERING,
    NEIGHBOUR_DEGREE_SUM,
    NEIGHBOUR_DEGREE_MOST,
    NEIGHBOUR_DEGREE_LEAST,
    NEIGHBOUR_DEGREE_SPREAD,
    DEPENDENCE, /* the sum of 1 / degree over its neighbours */
    FIRST_DEGREE_BIN,
    OWN_COLUMNS = ROLE_COLUMNS / 2,
    DEGREE_BINS = OWN_COLUMNS - FIRST_DEGREE_BIN,
};

static int64_t degree_of(const struct csr *graph, int32_t node) {
    return graph->row_start[node + 1] - graph->row_start[node] - 1;
}

static bool ranks_below(const struct csr *graph, int32_t a, int32_t b) {
    return degree_of(graph, a) != degree_of(graph, b) ? degree_of(graph, a) < degree_of(graph, b) : a < b;
}

/* Each edge once, from its end of lower degree. A hub then has few, which keeps the count of triangles quick. */
static int orient(const struct csr *graph, struct csr *upward, struct error *err) {
    if (csr_allocate_pattern(upward, graph->rows, graph->rows, (csr_entries(graph) - (size_t)graph->rows) / 2, err) < 0)
        return -1;
    int64_t count = 0;
    for (int32_t node = 0; node < graph->rows; node++) {
        for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
            if (ranks_below(graph, node, graph->column[at]))
                upward->column[count++] = graph->column[at];
        upward->row_start[node + 1] = count;
    }
    return 0;
}

/* `marked_by` starts zeroed. */
static void count_triangles(const struct csr *upward, int32_t *marked_by, int64_t *triangles) {
    for (int32_t a = 0; a < upward->rows; a++) {
        for (int64_t at = upward->row_start[a]; at < upward->row_start[a + 1]; at++)
            marked_by[upward->column[at]] = a + 1;
        for (int64_t at = upward->row_start[a]; at < upward->row_start[a + 1]; at++) {
            int32_t b = upward->column[at];
            int64_t found = 0;
            for (int64_t next = upward->row_start[b]; next < upward->row_start[b + 1]; next++) {
                bool closes = marked_by[upward->column[next]] == a + 1;
                triangles[upward->column[next]] += closes;
                found += closes;
            }
            triangles[a] += found;
            triangles[b] += found;
        }
    }
}

/* Counts enter as logarithms, each divided by a number that brings it to the size of the others. */
static void describe_node(const struct csr *graph, int32_t node, double triangles, float *row) {
    double degree = (double)degree_of(graph, node);
    double sum = 0, log_sum = 0, log_squares = 0, dependence = 0, most = 0, least = degree ? INFINITY : 0;
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++) {
        if (graph->column[at] == node)
            continue;
        double other = (double)degree_of(graph, graph->column[at]), logarithm = log1p(other);
        sum += other;
        log_sum += logarithm;
        log_squares += logarithm * logarithm;
        dependence += 1 / other;
        most = fmax(most, logarithm);
        least = fmin(least, logarithm);
    }
    double count = fmax(degree, 1), mean = log_sum / count;
    row[DEGREE] = (float)(log1p(degree) / 2);
    row[TRIANGLES] = (float)(log1p(triangles) / 4);
    row[CLUSTERING] = (float)(2 * triangles / fmax(degree * (degree - 1), 1));
    row[NEIGHBOUR_DEGREE_SUM] = (float)(log1p(sum) / 3);
    row[NEIGHBOUR_DEGREE_MOST] = (float)(most / 2);
    row[NEIGHBOUR_DEGREE_LEAST] = (float)(least / 2);
    row[NEIGHBOUR_DEGREE_SPREAD] = (float)sqrt(fmax(log_squares / count - mean * mean, 0));
    row[DEPENDENCE] = (float)log1p(dependence);
    /* The bins are at 1, 2, 4 and so on, and a degree between two is shared by them. */
    double place = fmin(log2(count), DEGREE_BINS - 1);
    for (int bin = 0; bin < DEGREE_BINS; bin++)
        row[FIRST_DEGREE_BIN + bin] = (float)fmax(1 - fabs(place - bin), 0);
}

static int describe_nodes(const struct csr *graph, float *out, size_t stride, struct error *err) {
    struct csr upward = {0};
    int32_t *marked_by = alloc_huge_array((size_t)graph->rows, sizeof *marked_by, err);
    int64_t *triangles = marked_by ? alloc_huge_array((size_t)graph->rows, sizeof *triangles, err) : NULL;
    int rc = triangles ? orient(graph, &upward, err) : -1;
    if (rc == 0) {
        count_triangles(&upward, marked_by, triangles);
        for (int32_t node = 0; node < graph->rows; node++)
            describe_node(graph, node, (double)triangles[node], out + (size_t)node * stride);
    }
    csr_release(&upward);
    free(marked_by);
    free(triangles);
    return rc;
}

/* `strip` has `width` columns for each node. */
static void average_neighbours(const struct csr *graph, int32_t node, const float *strip, size_t width, float *means) {
    double sums[OWN_COLUMNS] = {0}, count = fmax((double)degree_of(graph, node), 1);
    for (int64_t at = graph->row_start[node]; at < graph->row_start[node + 1]; at++)
        for (size_t k = 0; graph->column[at] != node && k < width; k++)
            sums[k] += strip[(size_t)graph->column[at] * width + k];
    for (size_t k = 0; k < width; k++)
        means[k] = (float)(sums[k] / count);
}

/* `out` may be spilled (base/spill.h), so the neighbours' values are read from a copy of as many columns as fit. */
static int describe_neighbours(const struct csr *graph, float *out, size_t stride, struct error *err) {
    enum { NARROWEST_STRIP = 2 };
    size_t nodes = (size_t)graph->rows, width = OWN_COLUMNS;
    while (width > NARROWEST_STRIP && spill_takes(nodes * width * sizeof *out) &&
           (double)(nodes * width * sizeof *out) > spill_room())
        width /= 2;
    float *strip = alloc_huge_array(nodes, width * sizeof *strip, err);
    if (!strip)
        return -1;
    for (size_t first = 0; first < OWN_COLUMNS; first += width) {
        for (size_t node = 0; node < nodes; node++)
            memcpy(strip + node * width, out + node * stride + first, width * sizeof *strip);
        for (size_t node = 0; node < nodes; node++)
            average_neighbours(graph, (int32_t)node, strip, width, out + node * stride + OWN_COLUMNS + first);
    }
    free(strip);
    return 0;
}

int roles_compute(const struct csr *graph, float *out, size_t stride, struct error *err) {
    return describe_nodes(graph, out, stride, err) < 0 ? -1 : describe_neighbours(graph, out, stride, err);
}
