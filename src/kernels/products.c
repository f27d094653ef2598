#include "kernels/products.h"

#include <cblas.h>
#include <string.h>

/* A dense multiply-add is this much cheaper than the others that cpu_parts weighs. */
enum { DENSE_DISCOUNT = 4 };

struct dense_job {
    const struct dense_product *product;
    float *partial_sums;
};

static int dense_parts(const struct cpu *cpu, const struct dense_product *product) {
    return cpu_parts(cpu, product->rows * product->columns / DENSE_DISCOUNT * product->depth);
}

/* A weight gradient is small and sums over every node, so its threads share the depth instead of the rows. */
static bool splits_depth(const struct dense_product *product, int parts) {
    return product->depth > product->rows * (size_t)parts;
}

static void multiply_slice(void *context, int part, int parts) {
    const struct dense_job *job = context;
    struct dense_product slice = *job->product;
    size_t a_stride = slice.a_transposed ? slice.rows : slice.depth;
    size_t b_stride = slice.b_transposed ? slice.depth : slice.columns;
    if (splits_depth(&slice, parts)) {
        size_t begin = cpu_part_start(slice.depth, part, parts);
        slice.depth = cpu_part_start(slice.depth, part + 1, parts) - begin;
        slice.a += slice.a_transposed ? begin * a_stride : begin;
        slice.b += slice.b_transposed ? begin : begin * b_stride;
        if (part > 0)
            slice.out = job->partial_sums + (size_t)(part - 1) * slice.rows * slice.columns;
    } else {
        size_t begin = cpu_part_start(slice.rows, part, parts);
        slice.rows = cpu_part_start(slice.rows, part + 1, parts) - begin;
        slice.a += slice.a_transposed ? begin : begin * a_stride;
        slice.out += begin * slice.columns;
    }
    cblas_sgemm(CblasRowMajor, slice.a_transposed ? CblasTrans : CblasNoTrans,
                slice.b_transposed ? CblasTrans : CblasNoTrans, (int)slice.rows, (int)slice.columns, (int)slice.depth,
                1, slice.a, (int)a_stride, slice.b, (int)b_stride, 0, slice.out, (int)slice.columns);
}

size_t dense_multiply_scratch(const struct cpu *cpu, const struct dense_product *product) {
    int parts = dense_parts(cpu, product);
    return splits_depth(product, parts) ? (size_t)(parts - 1) * product->rows * product->columns : 0;
}

void dense_multiply(const struct cpu *cpu, const struct dense_product *product, float *scratch) {
    size_t count = product->rows * product->columns;
    if (count == 0 || product->depth == 0) {
        memset(product->out, 0, count * sizeof *product->out);
        return;
    }
    int parts = dense_parts(cpu, product);
    cpu_run(parts, multiply_slice, &(struct dense_job){product, scratch});
    for (int part = 1; splits_depth(product, parts) && part < parts; part++)
        cpu->kernels->binary(BINARY_ADD, count, (struct operand){product->out, false},
                             (struct operand){scratch + (size_t)(part - 1) * count, false}, product->out);
}

void dense_multiply_doubles(const struct dense_product *product, const double *a, const double *b, double *out) {
    int rows = (int)product->rows, columns = (int)product->columns, depth = (int)product->depth;
    cblas_dgemm(CblasRowMajor, product->a_transposed ? CblasTrans : CblasNoTrans,
                product->b_transposed ? CblasTrans : CblasNoTrans, rows, columns, depth, 1, a,
                product->a_transposed ? rows : depth, b, product->b_transposed ? depth : columns, 0, out, columns);
}

int32_t sparse_part_start(const struct csr *a, int part, int parts) {
    /* A row costs about as much as one of its entries. */
    int64_t goal = (int64_t)cpu_part_start(csr_entries(a) + (size_t)a->rows, part, parts);
    int32_t low = 0, high = a->rows;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (a->row_start[middle] + middle < goal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sparse_job {
    const struct kernel_set *kernels;
    const struct csr *a;
    const float *b;
    size_t width;
    float *out;
};

static void multiply_rows(void *context, int part, int parts) {
    const struct sparse_job *job = context;
    job->kernels->sparse_rows(job->a, sparse_part_start(job->a, part, parts),
                              sparse_part_start(job->a, part + 1, parts), job->b, job->width, job->out, false);
}

void sparse_multiply(const struct cpu *cpu, const struct csr *a, const float *b, size_t width, float *out) {
    cpu_run(cpu_parts(cpu, (csr_entries(a) + (size_t)a->rows) * width), multiply_rows,
            &(struct sparse_job){cpu->kernels, a, b, width, out});
}
