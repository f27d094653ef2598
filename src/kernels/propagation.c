#include "kernels/propagation.h"

#include "kernels/products.h"

#define ANY 1e30F

const float DEGREE_CLASS_FLOORS[DEGREE_CLASSES] = {0, 1, 2, 3, 5, 9, 17, 33, 65, 129, 257, 513};
const float DEGREE_CLASS_CEILINGS[DEGREE_CLASSES] = {0, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY};

struct hop_job {
    const struct kernel_set *kernels;
    struct hop hop;
};

static void hop_part(void *context, int part, int parts) {
    const struct hop_job *job = context;
    job->kernels->hop_rows(&job->hop, sparse_part_start(job->hop.a, part, parts),
                           sparse_part_start(job->hop.a, part + 1, parts));
}

void propagation_run(const struct cpu *cpu, const struct propagation *p) {
    struct hop_job job = {cpu->kernels, {p->a, p->x, p->keep != 0 ? p->x : NULL, p->keep, p->carry, p->width}};
    int parts = cpu_parts(cpu, (csr_entries(p->a) + (size_t)p->a->rows) * p->width);
    for (int left = p->hops; left-- > 0; job.hop.x = job.hop.out) {
        job.hop.out = left % 2 ? p->spare : p->out;
        if (!left) {
            job.hop.keep *= p->scale;
            job.hop.carry *= p->scale;
        }
        cpu_run(parts, hop_part, &job);
    }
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
        float degree = (float)count, *classes = job->classes + (size_t)row * DEGREE_CLASSES;
        for (size_t c = 0; c < DEGREE_CLASSES; c++)
            classes[c] = (float)((degree >= DEGREE_CLASS_FLOORS[c]) & (degree <= DEGREE_CLASS_CEILINGS[c]));
    }
}

void degree_classes(const struct cpu *cpu, const struct csr *a, float *classes) {
    cpu_run(cpu_parts(cpu, 4 * (csr_entries(a) + (size_t)a->rows * DEGREE_CLASSES)), degree_part,
            &(struct degree_job){a, classes});
}
