/* AVX2 with FMA; included by vec.h alone. */
#include <immintrin.h>

INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec vec_max(vec a, vec b) {
    return _mm256_max_ps(a, b);
}

INLINE vec vec_min(vec a, vec b) {
    return _mm256_min_ps(a, b);
}

INLINE bool vec_all_below(vec x, float limit) {
    return !_mm256_movemask_ps(_mm256_cmp_ps(x, vec_splat(limit), _CMP_NLT_UQ));
}

INLINE vec vec_sqrt(vec x) {
    return _mm256_sqrt_ps(x);
}

INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise) {
    return _mm256_blendv_ps(otherwise, if_negative, x);
}

INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return (vec_wide)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
}

INLINE float vec_sum(vec x) {
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

INLINE __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vec vec_load_first(const float *from, size_t count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

/* The masked store is slow on AMD's processors. */
INLINE void vec_store_first(float *to, vec v, size_t count) {
    __m128 rest = _mm256_castps256_ps128(v);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(v, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        to[count - 1] = rest[0];
}
