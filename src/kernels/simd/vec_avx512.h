/* AVX-512 F and DQ; included by vec.h alone. */
#include <immintrin.h>

INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec vec_max(vec a, vec b) {
    return _mm512_max_ps(a, b);
}

INLINE vec vec_min(vec a, vec b) {
    return _mm512_min_ps(a, b);
}

INLINE bool vec_all_below(vec x, float limit) {
    return !_mm512_cmp_ps_mask(x, vec_splat(limit), _CMP_NLT_UQ);
}

INLINE vec vec_sqrt(vec x) {
    return _mm512_sqrt_ps(x);
}

INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise) {
    return _mm512_mask_blend_ps(_mm512_movepi32_mask((__m512i)x), otherwise, if_negative);
}

INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return (vec_wide)_mm512_mul_epu32((__m512i)x, _mm512_set1_epi64(factor));
}

INLINE float vec_sum(vec x) {
    return _mm512_reduce_add_ps(x);
}

INLINE __mmask16 first_lanes(size_t count) {
    return (__mmask16)((1U << count) - 1);
}

INLINE vec vec_load_first(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

INLINE void vec_store_first(float *to, vec v, size_t count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), v);
}

/* Single instructions that others need several for; see exponential.h. */
#define HAS_TABLES

/* x - floor(32 x) / 32 */
INLINE vec vec_beyond_32nds(vec x) {
    return _mm512_reduce_ps(x, 5 << 4 | _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

/* Entry floor(32 x) mod 32 of a table in two halves, for |x| < 2^17. */
INLINE vec vec_by_32nds(vec x, vec low, vec high) {
    vec shifted = _mm512_add_round_ps(x, vec_splat(0x1.8p18F), _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    return _mm512_permutex2var_ps(low, (__m512i)shifted, high);
}

/* x 2^floor(exponent) */
INLINE vec vec_scale(vec x, vec exponent) {
    return _mm512_scalef_ps(x, exponent);
}

/* For rows of one vector; see the decoder. */
#define HAS_PAIRS

/* from[0] from[1] from[0] from[1] ... */
INLINE vec vec_splat_pair(const float *from) {
    double pair;
    memcpy(&pair, from, sizeof pair);
    return _mm512_castpd_ps(_mm512_set1_pd(pair));
}

/* a0 b0 a2 b2 ... */
INLINE vec vec_evens(vec a, vec b) {
    return _mm512_mask_moveldup_ps(a, 0xAAAA, b);
}

/* a1 b1 a3 b3 ... */
INLINE vec vec_odds(vec a, vec b) {
    return _mm512_mask_movehdup_ps(b, 0x5555, a);
}
