#include "train/batches/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { ROWS_AHEAD = 4 };

int row_set_open(struct row_set *set, size_t matrix_rows, struct error *err) {
    *set = (struct row_set){.number_plus_1 = alloc_huge_array(matrix_rows, sizeof *set->number_plus_1, err)};
    return set->number_plus_1 ? 0 : -1;
}

int row_set_add(struct row_set *set, int32_t *items, size_t count, struct error *err) {
    for (size_t i = 0; i < count; i++) {
        int32_t *number_plus_1 = &set->number_plus_1[items[i]];
        if (!*number_plus_1) {
            if (ARRAY_RESERVE(set->rows, set->capacity, set->count + 1, err) < 0)
                return -1;
            set->rows[set->count++] = items[i];
            *number_plus_1 = (int32_t)set->count;
        }
        items[i] = *number_plus_1 - 1;
    }
    return 0;
}

void row_set_clear(struct row_set *set) {
    while (set->count)
        set->number_plus_1[set->rows[--set->count]] = 0;
}

void row_set_release(struct row_set *set) {
    free(set->rows);
    free(set->number_plus_1);
    *set = (struct row_set){0};
}

struct row_job {
    const struct kernel_set *kernels;
    float *whole, *part;
    const int32_t *rows;
    size_t count, width;
    bool gathers;
    const float *factors; /* these two for adding */
    size_t old_rows;
};

static void copy_part(void *context, int part, int parts) {
    const struct row_job *job = context;
    size_t end = cpu_part_start(job->count, part + 1, parts), width = job->width;
    for (size_t i = cpu_part_start(job->count, part, parts); i < end; i++) {
        float *there = job->whole + (size_t)job->rows[i] * width, *here = job->part + i * width;
        for (size_t k = 0; k < width; k += CACHE_LINE / sizeof(float))
            __builtin_prefetch(job->whole + (size_t)job->rows[MIN(i + ROWS_AHEAD, end - 1)] * width + k);
        if (job->gathers)
            memcpy(here, there, width * sizeof(float));
        else
            memcpy(there, here, width * sizeof(float));
    }
}

static void run_on_rows(const struct cpu *cpu, worker_task *task, struct row_job job) {
    job.kernels = cpu->kernels;
    cpu_run(cpu_parts(cpu, 2 * job.count * job.width), task, &job);
}

int rows_gather(const struct cpu *cpu, const struct tensor *whole, const struct row_set *set, struct tensor *part,
                struct error *err) {
    size_t width = (size_t)whole->shape.dims[1];
    if (tensor_resize(part, DTYPE_FLOAT32, SHAPE_MATRIX(set->count, width), err) < 0)
        return -1;
    run_on_rows(cpu, copy_part, (struct row_job){NULL, whole->f32, part->f32, set->rows, set->count, width, true});
    return 0;
}

void rows_scatter(const struct cpu *cpu, const struct tensor *part, const struct row_set *set, struct tensor *whole) {
    size_t width = (size_t)whole->shape.dims[1];
    run_on_rows(cpu, copy_part, (struct row_job){NULL, whole->f32, part->f32, set->rows, set->count, width, false});
}

static void add_part(void *context, int part, int parts) {
    const struct row_job *job = context;
    size_t end = cpu_part_start(job->count, part + 1, parts), width = job->width;
    for (size_t i = cpu_part_start(job->count, part, parts); i < end; i++) {
        float *sum = job->whole + (size_t)job->rows[i] * width, *term = job->part + i * width;
        struct operand factor = {&job->factors[i], true};
        if ((size_t)job->rows[i] >= job->old_rows)
            job->kernels->binary(BINARY_MULTIPLY, width, (struct operand){term, false}, factor, sum);
        else
            for (size_t k = 0; k < width; k++)
                sum[k] += job->factors[i] * term[k];
    }
}

int row_sum_add(const struct cpu *cpu, struct row_sum *sum, size_t rows, const struct tensor *terms,
                const int32_t *places, const float *factors, struct error *err) {
    if (ARRAY_RESERVE(sum->values, sum->capacity, rows * sum->width, err) < 0)
        return -1;
    run_on_rows(cpu, add_part,
                (struct row_job){.whole = sum->values,
                                 .part = terms->f32,
                                 .rows = places,
                                 .count = (size_t)terms->shape.dims[0],
                                 .width = sum->width,
                                 .factors = factors,
                                 .old_rows = sum->rows});
    sum->rows = rows;
    return 0;
}
