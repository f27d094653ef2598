/* Four lanes: NEON, or whatever the compiler makes of its own vector operators; included by vec.h alone. */
#ifdef ISA_neon
#include <arm_neon.h>

INLINE vec vec_fma(vec a, vec b, vec c) {
    return vfmaq_f32(c, a, b);
}

INLINE vec vec_sqrt(vec x) {
    return vsqrtq_f32(x);
}

INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return vmull_n_u32(vmovn_u64(x), factor);
}

#else

INLINE vec vec_fma(vec a, vec b, vec c) {
    return a * b + c;
}

INLINE vec vec_sqrt(vec x) {
    return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vec_wide vec_multiply_low(vec_wide x, uint32_t factor) {
    return (x & UINT32_MAX) * factor;
}

#endif

INLINE vec vec_max(vec a, vec b) {
    return vec_select((vec_bits)(a > b), a, b);
}

INLINE vec vec_min(vec a, vec b) {
    return vec_select((vec_bits)(a < b), a, b);
}

INLINE bool vec_all_below(vec x, float limit) {
    vec_wide below = (vec_wide)(x < limit);
    return (below[0] & below[1]) == UINT64_MAX;
}

INLINE vec vec_by_sign(vec x, vec if_negative, vec otherwise) {
    return vec_select((vec_bits)(x < 0), if_negative, otherwise);
}

INLINE float vec_sum(vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

INLINE vec vec_load_first(const float *from, size_t count) {
    return (vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE void vec_store_first(float *to, vec v, size_t count) {
    UNROLL for (size_t lane = 0; lane < LANES - 1; lane++) {
        if (lane < count)
            to[lane] = v[lane];
    }
}
