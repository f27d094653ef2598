/* The vector type of the instruction set that this folder is being compiled for. Arithmetic uses the compiler's
 * vector operators; only what they lack is spelled out. ISA(name) keeps the builds' symbols apart. */
#ifndef GAE_KERNELS_SIMD_VEC_H
#define GAE_KERNELS_SIMD_VEC_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined ISA_avx512
#define ISA(name) name##_avx512
#define ISA_NAME "avx512"
#define ISA_HEADER "kernels/simd/vec_avx512.h"
#define LANES ((size_t)16)
#define REGISTERS 32
#elif defined ISA_avx2
#define ISA(name) name##_avx2
#define ISA_NAME "avx2"
#define ISA_HEADER "kernels/simd/vec_avx2.h"
#define LANES ((size_t)8)
#define REGISTERS 16
#elif defined ISA_neon
#define ISA(name) name##_neon
#define ISA_NAME "neon"
#define ISA_HEADER "kernels/simd/vec_four.h"
#define LANES ((size_t)4)
#define REGISTERS 32
#else
#define ISA(name) name##_portable
#define ISA_NAME "portable"
#define ISA_HEADER "kernels/simd/vec_four.h"
#define LANES ((size_t)4)
#define REGISTERS 16
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 24")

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

/* Each instruction set defines these. */
INLINE vec vec_fma(vec a, vec b, vec c);
INLINE vec vec_max(vec a, vec b);              /* `b` if either is NaN */
INLINE vec vec_min(vec a, vec b);              /* likewise */
INLINE bool vec_all_below(vec x, float limit); /* which a NaN is not */
INLINE vec vec_sqrt(vec x);
INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise);
INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor); /* of the low halves of the lanes */
INLINE float vec_sum(vec x);
/* Fewer than all lanes; the others load as zero, and their memory is not touched. */
INLINE vec vec_load_first(const float *from, size_t count);
INLINE void vec_store_first(float *to, vec v, size_t count);

#include ISA_HEADER

/* As vec_store, to an aligned place, but past the cache, which saves reading the line first. Other threads are sure to
 * see it only after vec_end_streams. */
INLINE void vec_stream(float *to, vec v) {
#if defined ISA_avx512
    _mm512_stream_ps(to, v);
#elif defined ISA_avx2
    _mm256_stream_ps(to, v);
#else
    vec_store(to, v);
#endif
}

INLINE void vec_end_streams(void) {
#if defined ISA_avx512 || defined ISA_avx2
    _mm_sfence();
#endif
}

/* The same for any `count`. */
INLINE vec vec_load_part(const float *from, size_t count) {
    return count >= LANES ? vec_load(from) : vec_load_first(from, count);
}

INLINE void vec_store_part(float *to, vec v, size_t count) {
    if (count >= LANES)
        vec_store(to, v);
    else
        vec_store_first(to, v, count);
}

#endif
