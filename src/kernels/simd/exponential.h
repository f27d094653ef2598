/* Powers of two and logarithms of whole vectors. */
#ifndef GAE_KERNELS_SIMD_EXPONENTIAL_H
#define GAE_KERNELS_SIMD_EXPONENTIAL_H

#include "kernels/simd/vec.h"

#ifdef HAS_TABLES

/* addend + 2^t, the power within 2e-7, relative: from a table of 2^(k/32), and a minimax parabola for the rest. */
INLINE vec exp2_plus(vec t, float addend) {
    const vec low = {1.0F,        1.0218972F,  1.04427373F, 1.06714046F, 1.09050775F, 1.1143868F,
                     1.13878858F, 1.1637249F,  1.18920708F, 1.21524739F, 1.24185777F, 1.26905096F,
                     1.29683959F, 1.32523668F, 1.35425556F, 1.38390994F};
    const vec high = {1.41421354F, 1.44518077F, 1.47682619F, 1.50916445F, 1.54221082F, 1.5759809F,
                      1.61049032F, 1.64575553F, 1.68179286F, 1.71861935F, 1.75625217F, 1.79470909F,
                      1.8340081F,  1.87416768F, 1.91520655F, 1.95714414F};
    vec rest = vec_beyond_32nds(t);
    vec power = vec_fma(rest, vec_fma(rest, vec_splat(0.242652691F), vec_splat(0.693123732F)), vec_splat(1));
    return vec_fma(vec_scale(vec_by_32nds(t, low, high), t), power, vec_splat(addend));
}

#else

/* addend + 2^t, the power within 3e-7, relative: 2^n from the exponent bits, and 2^f for |f| <= 1/2 from a minimax
 * polynomial. `t` stops at -44, where the power vanishes beside 1 and later products stay clear of denormals, and at
 * 126. */
INLINE vec exp2_plus(vec t, float addend) {
    const vec rounder = vec_splat(0x1.8p23F + 127);
    t = vec_min(vec_splat(126), vec_max(vec_splat(-44), t));
    vec shifted = t + rounder, f = t - (shifted - rounder);
    vec power = vec_fma(f, vec_splat(1.32647291e-3F), vec_splat(9.67151264e-3F));
    power = vec_fma(f, power, vec_splat(5.55073374e-2F));
    power = vec_fma(f, power, vec_splat(2.40222421e-1F));
    power = vec_fma(f, power, vec_splat(6.93146978e-1F));
    power = vec_fma(f, power, vec_splat(1));
    return vec_fma((vec)((vec_bits)shifted << 23), power, vec_splat(addend));
}

#endif

/* 2^-|t|, which cannot overflow. */
INLINE vec exp2_of_minus_abs(vec t) {
    return exp2_plus((vec)((vec_bits)t | 0x80000000U), 0);
}

/* log(1 + e) for e in [0, 1], as 2 atanh(s) with s = e / (2 + e) <= 1/3. */
INLINE vec log_one_plus(vec e) {
    vec s = e / (2 + e), square = s * s, series = vec_splat(2.0F / 13);
    UNROLL for (int power = 11; power > 0; power -= 2) {
        series = vec_fma(series, square, vec_splat(2.0F / (float)power));
    }
    return s * series;
}

#endif
