#include "kernels/propagation.h"

#include "base/memory.h"
#include "kernels/products.h"

#define NO_LIMIT 1e30F

const float DEGREE_CLASS_FLOORS[DEGREE_CLASSES] = {0, 1, 2, 3, 5, 9, 17, 33, 65, 129, 257, 513};
const float DEGREE_CLASS_CEILINGS[DEGREE_CLASSES] = {0,        NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT,
                                                     NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT};

/* Edge masking leaves zeros in `a`. Each part first copies the non-zeros of its rows to `kept`, starting at the offset
 * where those rows start in `a`. That leaves a gap after each part, so the end of its last row needs an offset of its
 * own: `kept.row_start` has one more element for each part. */
struct hop_job {
    const struct kernel_set *kernels;
    const struct csr *a;
    struct csr kept;
    struct hop hop;
};

static struct csr kept_by_part(const struct hop_job *job, int part) {
    struct csr kept = job->kept;
    kept.row_start += part;
    return kept;
}

static void compact_part(void *context, int part, int parts) {
    const struct hop_job *job = context;
    const struct csr a = *job->a, kept = kept_by_part(job, part);
    int32_t row = sparse_part_start(&a, part, parts), end = sparse_part_start(&a, part + 1, parts);
    int64_t at = a.row_start[row], to = at;
    for (kept.row_start[row] = to; row < end; kept.row_start[++row] = to) {
        for (int64_t row_end = a.row_start[row + 1]; at < row_end; at++) {
            kept.column[to] = a.column[at];
            kept.value[to] = a.value[at];
            to += a.value[at] != 0;
        }
    }
}

static void hop_part(void *context, int part, int parts) {
    const struct hop_job *job = context;
    struct csr kept = kept_by_part(job, part);
    struct hop hop = job->hop;
    hop.a = &kept;
    job->kernels->hop_rows(&hop, sparse_part_start(job->a, part, parts), sparse_part_start(job->a, part + 1, parts));
}

/* How many columns to propagate at once. Columns are independent, so a strip of them can take all its hops while much
 * of it stays in the cache. That is faster if each row is fetched often enough. Narrow strips suit a graph that then
 * fits the second-level cache, and wider ones suit main memory. */
static size_t strip_width(const struct propagation *p) {
    enum { CACHED_FLOATS = 1 << 18, LEAST_DEGREE = 8, MOST_ROWS_FOR_NARROW = 1 << 15, NARROW = 32, WIDE = 64 };
    size_t rows = (size_t)p->a->rows, strip = rows <= MOST_ROWS_FOR_NARROW ? NARROW : WIDE;
    bool pays = p->hops > 1 && rows * p->width > CACHED_FLOATS && csr_entries(p->a) >= LEAST_DEGREE * rows;
    return pays && 2 * strip <= p->width ? strip : p->width;
}

/* Between hops, a strip lives in the two halves of `spare`; whole rows take turns between `spare` and `out`. */
static void propagate_strip(struct hop_job *job, int parts, const struct propagation *p, size_t first, size_t width) {
    struct strip x = {p->x + first, p->width};
    float *second = width < p->width ? p->spare + (size_t)p->a->rows * width : p->out;
    struct hop *hop = &job->hop;
    *hop = (struct hop){
        .x = x, .start = p->keep != 0 ? x : (struct strip){0}, .keep = p->keep, .carry = p->carry, .width = width};
    for (int left = p->hops - 1; left >= 0; left--) {
        if (left > 0) {
            hop->out = left % 2 ? p->spare : second;
            hop->out_stride = width;
        } else {
            hop->out = p->out + first;
            hop->out_stride = p->width;
            hop->keep *= p->scale;
            hop->carry *= p->scale;
        }
        cpu_run(parts, hop_part, job);
        hop->x = (struct strip){hop->out, hop->out_stride};
    }
}

static size_t kept_offsets(const struct cpu *cpu, const struct csr *a) {
    return (size_t)a->rows + (size_t)cpu->threads;
}

size_t propagation_scratch(const struct cpu *cpu, const struct csr *a) {
    return kept_offsets(cpu, a) * sizeof *a->row_start + csr_entries(a) * (sizeof *a->column + sizeof *a->value);
}

void propagation_run(const struct cpu *cpu, const struct propagation *p, void *scratch) {
    struct hop_job job = {cpu->kernels, p->a, {.rows = p->a->rows, .columns = p->a->columns, .row_start = scratch}};
    job.kept.column = (int32_t *)(job.kept.row_start + kept_offsets(cpu, p->a));
    job.kept.value = (float *)(job.kept.column + csr_entries(p->a));
    int parts = cpu_parts(cpu, (csr_entries(p->a) + (size_t)p->a->rows) * p->width);
    cpu_run(parts, compact_part, &job);
    for (size_t first = 0, strip = strip_width(p); first < p->width; first += strip)
        propagate_strip(&job, parts, p, first, MIN(strip, p->width - first));
}

struct unit_job {
    const struct kernel_set *kernels;
    const struct unit_rows *rows;
    size_t count;
    const float *tail;
};

static void unit_part(void *context, int part, int parts) {
    enum { CACHED_ROWS = 32 };
    const struct unit_job *job = context;
    const struct unit_rows *rows = job->rows;
    size_t end = cpu_part_start(job->count, part + 1, parts), rest = rows->width - rows->scaled;
    for (size_t row = cpu_part_start(job->count, part, parts); row < end;) {
        size_t stop = end - row < CACHED_ROWS ? end : row + CACHED_ROWS;
        job->kernels->unit_rows(rows, row, stop);
        for (; row < stop; row++)
            for (size_t k = 0; k < rest; k++)
                rows->out[row * rows->width + rows->scaled + k] = job->tail ? job->tail[row * rest + k] : 0;
    }
}

void unit_rows_run(const struct cpu *cpu, const struct unit_rows *rows, size_t count, const float *tail) {
    cpu_run(cpu_parts(cpu, 2 * count * rows->width), unit_part, &(struct unit_job){cpu->kernels, rows, count, tail});
}

struct degree_job {
    const struct csr *a;
    float *classes;
};

static void degree_part(void *context, int part, int parts) {
    const struct degree_job *job = context;
    const struct csr *a = job->a;
    for (int32_t row = sparse_part_start(a, part, parts), end = sparse_part_start(a, part + 1, parts); row < end;
         row++) {
        int64_t count = 0;
        for (int64_t at = a->row_start[row]; at < a->row_start[row + 1]; at++)
            count += (a->column[at] != row) & (a->value[at] != 0);
        degree_classes_of((float)count, job->classes + (size_t)row * DEGREE_CLASSES);
    }
}

void degree_classes(const struct cpu *cpu, const struct csr *a, float *classes) {
    cpu_run(cpu_parts(cpu, 4 * (csr_entries(a) + (size_t)a->rows * DEGREE_CLASSES)), degree_part,
            &(struct degree_job){a, classes});
}
