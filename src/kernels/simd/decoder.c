/* The inner-product decoder's cross-entropy. With e = exp(-|x|), which cannot overflow:
 * softplus(x) = max(x, 0) + log(1 + e), and sigmoid(x) = (x < 0 ? e : 1) / (1 + e). */
#include <stdalign.h>

#include "base/memory.h"
#include "kernels/simd/loops.h"

/* A register block of a product has this many accumulators; its operands take the other registers. */
enum { ACCUMULATORS = REGISTERS * 3 / 4 };

/* exp(-30) vanishes beside 1, and stopping there keeps every later product clear of denormals. */
#define SMALLEST_EXPONENT (-30.0F)
#define LOG2_E 1.44269504F

#ifdef HAS_FRACTION_AND_SCALE

/* exp(-|x|), with 2^f for f in [0, 1) from a minimax polynomial within 1e-7. What would be denormal is flushed. */
INLINE vec exp_of_minus_abs(vec x) {
    vec exponent = (vec)((vec_bits)x | 0x80000000U) * LOG2_E, f = vec_fraction(exponent);
    vec power = vec_fma(f, vec_splat(1.86713057e-3F), vec_splat(9.01702925e-3F));
    power = vec_fma(f, power, vec_splat(5.57999139e-2F));
    power = vec_fma(f, power, vec_splat(2.40164450e-1F));
    power = vec_fma(f, power, vec_splat(6.93151312e-1F));
    return vec_scale(vec_fma(f, power, vec_splat(1)), exponent);
}

#else

/* exp(-|x|) within 3e-7, relative: 2^n from the exponent bits, and 2^f for |f| <= 1/2 from a minimax polynomial. */
INLINE vec exp_of_minus_abs(vec x) {
    const vec log2_e = vec_splat(LOG2_E), rounder = vec_splat(0x1.8p23F);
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

#endif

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

/* TILE rows, `vectors` wide, of c = a b or c += a b. `b` and `c` both have rows of `stride`. */
INLINE void multiply(struct strided a, const float *b, float *c, size_t stride, size_t depth, size_t vectors,
                     bool accumulate) {
    const size_t rows = ACCUMULATORS / vectors;
#pragma GCC unroll 1
    for (size_t row = 0; row < TILE; row += rows, a.values += rows * a.row_step, c += rows * stride) {
        vec sums[ACCUMULATORS];
        UNROLL for (size_t i = 0; i < ACCUMULATORS; i++) {
            sums[i] = accumulate ? vec_load(c + i / vectors * stride + i % vectors * LANES) : vec_splat(0);
        }
#pragma GCC unroll 2
        for (size_t k = 0; k < depth; k++) {
            UNROLL for (size_t i = 0; i < ACCUMULATORS; i++) {
                vec scale = vec_splat(a.values[i / vectors * a.row_step + k * a.depth_step]);
                sums[i] = vec_fma(scale, vec_load(b + k * stride + i % vectors * LANES), sums[i]);
            }
        }
        UNROLL for (size_t i = 0; i < ACCUMULATORS; i++) {
            vec_store(c + i / vectors * stride + i % vectors * LANES, sums[i]);
        }
    }
}

_Static_assert(TILE % (2 * ACCUMULATORS) == 0 && TILE % (3 * LANES) == 0 && TILE_LANES % LANES == 0, "see multiply");

#ifdef HAS_PAIRS

/* The two gradients for a single vector of their rows. Done plainly, each multiply-add would need a load of its own.
 * Here one load brings two neighbouring sigmoids, and they meet the even and the odd columns of the embeddings. */

INLINE void add_narrow_row_gradient(const float *sigmoids, const float *z, float *gradient, size_t stride) {
    vec mixed[TILE];
    for (size_t j = 0; j < TILE; j += 2) {
        mixed[j] = vec_evens(vec_load(z + j * stride), vec_load(z + (j + 1) * stride));
        mixed[j + 1] = vec_odds(vec_load(z + j * stride), vec_load(z + (j + 1) * stride));
    }
#pragma GCC unroll 1
    for (size_t row = 0; row < TILE; row += ACCUMULATORS / 2) {
        vec sums[ACCUMULATORS] = {0};
        for (size_t j = 0; j < TILE; j += 2) {
            UNROLL for (size_t i = 0; i < ACCUMULATORS; i++) {
                sums[i] = vec_fma(vec_splat_pair(sigmoids + (row + i / 2) * TILE + j), mixed[j + i % 2], sums[i]);
            }
        }
        UNROLL for (size_t i = 0; i < ACCUMULATORS; i += 2) {
            float *out = gradient + (row + i / 2) * stride;
            vec_store(out, vec_load(out) + (vec_evens(sums[i], sums[i + 1]) + vec_odds(sums[i], sums[i + 1])));
        }
    }
}

INLINE void add_narrow_column_gradient(const float *sigmoids, const float *z, float *gradient, size_t stride) {
#pragma GCC unroll 1
    for (size_t column = 0; column < TILE; column += ACCUMULATORS) {
        vec sums[ACCUMULATORS] = {0};
        for (size_t row = 0; row < TILE; row++) {
            UNROLL for (size_t i = 0; i < ACCUMULATORS; i++) {
                sums[i] = vec_fma(vec_splat_pair(sigmoids + row * TILE + column + i / 2 * 2),
                                  vec_load_doubled(z + row * stride, i % 2), sums[i]);
            }
        }
        UNROLL for (size_t i = 0; i < ACCUMULATORS; i += 2) {
            float *out = gradient + (column + i) * stride;
            vec_store(out, vec_load(out) + vec_evens(sums[i], sums[i + 1]));
            vec_store(out + stride, vec_load(out + stride) + vec_odds(sums[i], sums[i + 1]));
        }
    }
}

#endif

/* Multiplying the terms 1 + e together leaves one logarithm for a whole tile. Each is at most 2, so a lane takes this
 * many before its exponent is moved to the total. */
enum { FACTORS_PER_LANE = LANES < 16 ? 96 : 72 };
_Static_assert((size_t)TILE *TILE % (FACTORS_PER_LANE * LANES) == 0, "see activate");

/* Replace the scores by their sigmoids and return the sum of their softplus. The widest vectors divide so slowly that
 * two share a division. */
INLINE double activate(float *scores) {
    typedef int32_t vec_integers __attribute__((vector_size(sizeof(vec))));
    const vec zero = vec_splat(0);
    vec product = vec_splat(1);
    double sum = 0;
    for (float *group = scores; group < scores + (size_t)TILE * TILE; group += FACTORS_PER_LANE * LANES) {
        vec positive = zero;
        for (float *at = group; at < group + FACTORS_PER_LANE * LANES; at += 2 * LANES) {
            vec x = vec_load(at), y = vec_load(at + LANES), e = exp_of_minus_abs(x), f = exp_of_minus_abs(y);
            vec both = (1 + e) * (1 + f);
            vec of_x = LANES < 16 ? 1 / (1 + e) : 1 / both * (1 + f);
            vec of_y = LANES < 16 ? 1 / (1 + f) : 1 / both * (1 + e);
            product *= both;
            positive += vec_max(zero, x) + vec_max(zero, y);
            vec_store(at, vec_by_sign(x, e * of_x, of_x));
            vec_store(at + LANES, vec_by_sign(y, f * of_y, of_y));
        }
        vec doublings = __builtin_convertvector((vec_integers)((vec_bits)product >> 23) - 127, vec);
        sum += vec_sum(vec_fma(doublings, vec_splat(1 / LOG2_E), positive));
        product = (vec)(((vec_bits)product & 0x7FFFFFU) | 0x3F800000U);
    }
    return sum + vec_sum(log_one_plus(product - 1));
}

static void silence_padding(const struct pair_tile *tile, float *scores) {
    for (size_t i = 0; i < TILE; i++)
        for (size_t j = i < tile->rows ? tile->columns : 0; j < TILE; j++)
            scores[i * TILE + j] = SMALLEST_EXPONENT;
}

INLINE double tile_at_stride(const struct pair_tile *tile, size_t stride) {
    const size_t score_vectors = REGISTERS > 16 ? 3 : 2;
    alignas(CACHE_LINE) float scores[TILE * TILE];
    for (size_t column = 0; column < TILE; column += score_vectors * LANES)
        multiply((struct strided){tile->row_z, stride, 1}, tile->column_z_by_width + column, scores + column, TILE,
                 tile->width, score_vectors, false);
    if (tile->rows < TILE || tile->columns < TILE)
        silence_padding(tile, scores);
    double sum = activate(scores);
    size_t k = 0;
    for (; k + 2 * LANES <= stride; k += 2 * LANES) {
        multiply((struct strided){scores, TILE, 1}, tile->column_z + k, tile->row_gradient + k, stride, TILE, 2, true);
        if (tile->column_gradient)
            multiply((struct strided){scores, 1, TILE}, tile->row_z + k, tile->column_gradient + k, stride, TILE, 2,
                     true);
    }
#ifdef HAS_PAIRS
    if (k < stride)
        add_narrow_row_gradient(scores, tile->column_z + k, tile->row_gradient + k, stride);
    if (k < stride && tile->column_gradient)
        add_narrow_column_gradient(scores, tile->row_z + k, tile->column_gradient + k, stride);
#endif
    return sum;
}

double ISA(pair_tile)(const struct pair_tile *tile) {
    /* At the narrowest stride the products are so short that address arithmetic shows. */
    return tile->stride == TILE_LANES ? tile_at_stride(tile, TILE_LANES) : tile_at_stride(tile, tile->stride);
}
