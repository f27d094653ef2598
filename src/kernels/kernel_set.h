/* The single-threaded inner loops. One source in simd/ is compiled for each instruction set; reference.c has the
 * same loops in plain C, and the tests hold the others to it. */
#ifndef GAE_KERNELS_KERNEL_SET_H
#define GAE_KERNELS_KERNEL_SET_H

#include "tensor/csr.h"

enum binary_kind {
    BINARY_ADD,
    BINARY_SUBTRACT,
    BINARY_MULTIPLY,
    BINARY_DIVIDE,
    BINARY_MAXIMUM,       /* NaN if `a` is */
    BINARY_WHERE_POSITIVE /* a where b > 0, else 0 */
};

/* An operand of an element-wise loop: an array, or one value repeated. */
struct operand {
    const float *values;
    bool repeated;
};

struct adam_step {
    float rate; /* with the bias correction folded in */
    float beta1, beta2, epsilon;
    const float *gradient;
    float *weights, *mean, *variance;
};

enum {
    TILE = 48,      /* nodes on each side of a decoder tile; its scores and operands then fit a 32 KB cache */
    TILE_LANES = 16 /* rows of the decoder's operands are padded with zeros to a multiple of this */
};

/* The pairs between two runs of TILE nodes. */
struct pair_tile {
    size_t width, stride;           /* of an embedding, and of its padded row */
    size_t rows, columns;           /* nodes that exist; the rest is padding */
    const float *row_z, *column_z;  /* TILE x stride */
    const float *column_z_by_width; /* width x TILE */
    float *row_gradient;            /* TILE x stride, added to */
    float *column_gradient;         /* likewise; NULL on the diagonal */
};

struct kernel_set {
    const char *name;
    void (*binary)(enum binary_kind kind, size_t count, struct operand a, struct operand b, float *out);
    /* TensorFlow's Adam, on elements `begin` to `end`. */
    void (*adam)(const struct adam_step *step, size_t begin, size_t end);
    /* Rows `begin` to `end` of out = a b, or of out += a b. `b` and `out` have `width` columns. */
    void (*sparse_rows)(const struct csr *a, int32_t begin, int32_t end, const float *b, size_t width, float *out,
                        bool accumulate);
    /* scores[k] = z[i] . z[j] for each entry k = (i, j) in those rows of `a`. */
    void (*entry_scores)(const struct csr *a, int32_t begin, int32_t end, const float *z, size_t width, float *scores);
    /* Return the sum of target * (weight * softplus(-x) - softplus(x)), and replace each x by that term's slope. */
    double (*edge_terms)(size_t count, const float *target, float weight, float *x);
    /* With S = row_z column_z^T: return the sum of softplus(S), add sigmoid(S) column_z to the row gradient and
     * sigmoid(S)^T row_z to the column gradient. */
    double (*pair_tile)(const struct pair_tile *tile);
};

extern const struct kernel_set kernels_reference, kernels_portable, kernels_avx2;

#endif
