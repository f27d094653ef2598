/* The inner-product decoder's cross-entropy. With e = exp(-|x|), which cannot overflow:
 * softplus(x) = max(x, 0) + log(1 + e), and sigmoid(x) = (x < 0 ? e : 1) / (1 + e). */
#include <stdalign.h>

#include "base/memory.h"
#include "kernels/simd/loops.h"

/* Twelve accumulators, two operand registers and a broadcast fill AVX2's sixteen registers. */
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = 2 };
#define BLOCK_COLUMNS (BLOCK_VECTORS * LANES)

/* exp(-30) vanishes beside 1, and stopping there keeps every later product clear of denormals. */
#define SMALLEST_EXPONENT (-30.0F)
/* Factors of at most 2 that a float can take without overflowing, and a double can take eight floats of. */
enum { FACTORS_PER_LANE = 96, LANES_PER_LOGARITHM = 8 };

/* exp(-|x|) within 3e-7, relative: 2^n from the exponent bits, and 2^f for |f| <= 1/2 from a minimax polynomial. */
INLINE vec exp_of_minus_abs(vec x) {
    const vec log2_e = vec_splat(1.44269504F), rounder = vec_splat(0x1.8p23F);
    vec exponent = vec_max(vec_splat(SMALLEST_EXPONENT), (vec)((vec_bits)x | 0x80000000U));
    vec shifted = vec_fma(exponent, log2_e, rounder);
    vec f = vec_fma(exponent, log2_e, rounder - shifted);
    vec power = vec_fma(f, vec_splat(1.32647291e-3F), vec_splat(9.67151264e-3F));
    power = vec_fma(f, power, vec_splat(5.55073374e-2F));
    power = vec_fma(f, power, vec_splat(2.40222421e-1F));
    power = vec_fma(f, power, vec_splat(6.93146978e-1F));
    power = vec_fma(f, power, vec_splat(1));
    return (vec)((vec_bits)power + ((vec_bits)shifted << 23));
}

/* log(1 + e) for e in [0, 1], as 2 atanh(s) with s = e / (2 + e) <= 1/3. */
INLINE vec log_one_plus(vec e) {
    vec s = e / (2 + e), square = s * s, series = vec_splat(2.0F / 13);
    UNROLL for (int power = 11; power > 0; power -= 2) {
        series = vec_fma(series, square, vec_splat(2.0F / (float)power));
    }
    return s * series;
}

double ISA(edge_terms)(size_t count, const float *target, float weight, float *x) {
    const vec zero = vec_splat(0), one = vec_splat(1);
    double sum = 0;
    for (size_t at = 0; at < count; at += LANES) {
        vec score = vec_load_part(x + at, count - at), y = vec_load_part(target + at, count - at);
        vec e = exp_of_minus_abs(score), logarithm = log_one_plus(e);
        sum += vec_sum(y * (weight * (vec_max(zero, -score) + logarithm) - (vec_max(zero, score) + logarithm)));
        vec slope = (weight * vec_by_sign(score, one, e) + vec_by_sign(score, e, one)) / (1 + e);
        vec_store_part(x + at, -y * slope, count - at);
    }
    return sum;
}

/* A matrix whose element (r, k) is at values[r * row_step + k * depth_step]. */
struct strided {
    const float *values;
    size_t row_step, depth_step;
};

/* One register block of c = a b, or of c += a b. `b` and `c` both have rows of `stride`. */
INLINE void multiply_block(struct strided a, const float *b, float *c, size_t stride, size_t depth, bool accumulate) {
    vec sums[BLOCK_ROWS][BLOCK_VECTORS];
    UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
        UNROLL for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            sums[r][v] = accumulate ? vec_load(c + r * stride + v * LANES) : vec_splat(0);
        }
    }
#pragma GCC unroll 2
    for (size_t k = 0; k < depth; k++) {
        UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
            vec scale = vec_splat(a.values[r * a.row_step + k * a.depth_step]);
            UNROLL for (size_t v = 0; v < BLOCK_VECTORS; v++) {
                sums[r][v] = vec_fma(scale, vec_load(b + k * stride + v * LANES), sums[r][v]);
            }
        }
    }
    UNROLL for (size_t r = 0; r < BLOCK_ROWS; r++) {
        UNROLL for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            vec_store(c + r * stride + v * LANES, sums[r][v]);
        }
    }
}

/* TILE rows and `stride` columns of the same. */
INLINE void multiply(struct strided a, const float *b, float *c, size_t stride, size_t depth, bool accumulate) {
    for (size_t column = 0; column < stride; column += BLOCK_COLUMNS) {
        for (size_t row = 0; row < TILE; row += BLOCK_ROWS) {
            struct strided rows = {a.values + row * a.row_step, a.row_step, a.depth_step};
            multiply_block(rows, b + column, c + row * stride + column, stride, depth, accumulate);
        }
    }
}

/* Replace the scores by their sigmoids and return the sum of their softplus. Multiplying the terms 1 + e together
 * leaves one logarithm for hundreds of pairs. */
INLINE double activate(float *scores) {
    const vec zero = vec_splat(0), one = vec_splat(1);
    double sum = 0;
    for (size_t start = 0; start < (size_t)TILE * TILE; start += FACTORS_PER_LANE * LANES) {
        vec product = one, positive = zero;
#pragma GCC unroll 2
        for (size_t at = start; at < start + FACTORS_PER_LANE * LANES; at += LANES) {
            vec x = vec_load(scores + at), e = exp_of_minus_abs(x), denominator = one + e;
            product *= denominator;
            positive += vec_max(zero, x);
            vec_store(scores + at, vec_by_sign(x, e, one) / denominator);
        }
        double factors = 1;
        for (size_t lane = 0; lane < LANES; lane++)
            factors *= product[lane];
        sum += log(factors) + vec_sum(positive);
    }
    return sum;
}

_Static_assert((size_t)TILE *TILE % (FACTORS_PER_LANE * LANES) == 0 && LANES <= LANES_PER_LOGARITHM, "see activate");
_Static_assert(TILE % BLOCK_ROWS == 0 && TILE % BLOCK_COLUMNS == 0 && TILE_LANES % BLOCK_COLUMNS == 0, "see multiply");

static void silence_padding(const struct pair_tile *tile, float *scores) {
    for (size_t i = 0; i < TILE; i++)
        for (size_t j = i < tile->rows ? tile->columns : 0; j < TILE; j++)
            scores[i * TILE + j] = SMALLEST_EXPONENT;
}

INLINE double tile_at_stride(const struct pair_tile *tile, size_t stride) {
    alignas(CACHE_LINE) float scores[TILE * TILE];
    multiply((struct strided){tile->row_z, stride, 1}, tile->column_z_by_width, scores, TILE, tile->width, false);
    if (tile->rows < TILE || tile->columns < TILE)
        silence_padding(tile, scores);
    double sum = activate(scores);
    multiply((struct strided){scores, TILE, 1}, tile->column_z, tile->row_gradient, stride, TILE, true);
    if (tile->column_gradient)
        multiply((struct strided){scores, 1, TILE}, tile->row_z, tile->column_gradient, stride, TILE, true);
    return sum;
}

double ISA(pair_tile)(const struct pair_tile *tile) {
    /* At the narrowest stride the products are so short that address arithmetic shows. */
    return tile->stride == TILE_LANES ? tile_at_stride(tile, TILE_LANES) : tile_at_stride(tile, tile->stride);
}
