/* The vector type of the instruction set that this folder is being compiled for. Arithmetic uses the compiler's
 * vector operators; only what they lack is spelled out. ISA(name) keeps the builds' symbols apart. */
#ifndef GAE_KERNELS_SIMD_VEC_H
#define GAE_KERNELS_SIMD_VEC_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef ISA_avx2
#include <immintrin.h>
#define ISA(name) name##_avx2
#define ISA_NAME "avx2"
#define LANES ((size_t)8)
#else
#define ISA(name) name##_portable
#define ISA_NAME "portable"
#define LANES ((size_t)4)
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t vec_bits __attribute__((vector_size(LANES * sizeof(float))));
typedef uint64_t vec_wide __attribute__((vector_size(LANES * sizeof(float))));

INLINE vec vec_splat(float x) {
    return x - (vec){0};
}

INLINE vec vec_load(const float *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void vec_store(float *to, vec v) {
    memcpy(to, &v, sizeof v);
}

/* The first `count` lanes; the others load as zero. */
INLINE vec vec_load_part(const float *from, size_t count) {
    float lanes[LANES] = {0};
    if (count >= LANES)
        return vec_load(from);
    memcpy(lanes, from, count * sizeof *from);
    return vec_load(lanes);
}

INLINE void vec_store_part(float *to, vec v, size_t count) {
    if (count >= LANES)
        vec_store(to, v);
    else
        memcpy(to, &v, count * sizeof *to);
}

/* Ask for `count` floats that will soon be read. */
INLINE void vec_prefetch(const float *from, size_t count) {
    enum { LINE_FLOATS = 16 };
    UNROLL for (size_t k = 0; k < count; k += LINE_FLOATS) {
        __builtin_prefetch(from + k);
    }
}

/* `mask` comes from a comparison. */
INLINE vec vec_select(vec_bits mask, vec yes, vec no) {
    return (vec)((mask & (vec_bits)yes) | (~mask & (vec_bits)no));
}

#ifdef ISA_avx2

INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

/* Gives `b` if either is NaN. */
INLINE vec vec_max(vec a, vec b) {
    return _mm256_max_ps(a, b);
}

INLINE vec vec_sqrt(vec x) {
    return _mm256_sqrt_ps(x);
}

INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise) {
    return _mm256_blendv_ps(otherwise, if_negative, x);
}

/* Of the low halves of the lanes. */
INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return (vec_wide)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
}

INLINE float vec_sum(vec x) {
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

#else

INLINE vec vec_fma(vec a, vec b, vec c) {
    return a * b + c;
}

INLINE vec vec_max(vec a, vec b) {
    return vec_select((vec_bits)(a > b), a, b);
}

INLINE vec vec_sqrt(vec x) {
    return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise) {
    return vec_select((vec_bits)(x < 0), if_negative, otherwise);
}

INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return (x & UINT32_MAX) * factor;
}

INLINE float vec_sum(vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

#endif

#endif
