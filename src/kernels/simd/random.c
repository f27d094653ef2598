/* Philox 4x32-10. Each 64-bit lane holds one word of a block in its low half, where a widening multiply reads it;
 * whatever gathers in the high halves is ignored. */
#include "kernels/simd/loops.h"

enum { ROUNDS = 10, WORDS = 4, CHAINS = 2 /* of independent blocks, to hide the multiplier's latency */ };
#define WIDE_LANES (LANES / 2)

void ISA(random_blocks)(uint64_t key, uint64_t counter_high, uint64_t first, size_t count, uint32_t *words) {
    const vec_wide none = {0};
    vec_wide steps;
    for (size_t lane = 0; lane < WIDE_LANES; lane++)
        steps[lane] = lane;
    for (size_t done = 0; done < count; done += CHAINS * WIDE_LANES) {
        vec_wide w[CHAINS][WORDS], key0 = none + key, key1 = none + (key >> 32);
        UNROLL for (size_t c = 0; c < CHAINS; c++) {
            w[c][0] = steps + (first + done + c * WIDE_LANES);
            w[c][1] = w[c][0] >> 32;
            w[c][2] = none + counter_high;
            w[c][3] = none + (counter_high >> 32);
        }
        UNROLL for (int round = 0; round < ROUNDS; round++, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
            UNROLL for (size_t c = 0; c < CHAINS; c++) {
                vec_wide one = vec_multiply_low(w[c][0], 0xD2511F53U), two = vec_multiply_low(w[c][2], 0xCD9E8D57U);
                w[c][0] = (two >> 32) ^ w[c][1] ^ key0;
                w[c][1] = two;
                w[c][2] = (one >> 32) ^ w[c][3] ^ key1;
                w[c][3] = one;
            }
        }
        uint64_t halves[CHAINS * WIDE_LANES][2];
        UNROLL for (size_t c = 0; c < CHAINS; c++) {
            vec_wide low = (w[c][0] & UINT32_MAX) | w[c][1] << 32, high = (w[c][2] & UINT32_MAX) | w[c][3] << 32;
            UNROLL for (size_t lane = 0; lane < WIDE_LANES; lane++) {
                halves[c * WIDE_LANES + lane][0] = low[lane];
                halves[c * WIDE_LANES + lane][1] = high[lane];
            }
        }
        if (count - done >= CHAINS * WIDE_LANES)
            memcpy(words + done * WORDS, halves, sizeof halves);
        else
            memcpy(words + done * WORDS, halves, (count - done) * sizeof *halves);
    }
}

void ISA(drop)(size_t count, const uint32_t *words, float rate, const float *x, float *out) {
    const float scale = 1 / (1 - rate);
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        vec_bits bits;
        memcpy(&bits, words + at, sizeof bits);
        vec units = (vec)((bits & (uint32_t)UNIT_BITS) | (vec_bits)vec_splat(1)) - 1;
        vec_store(out + at, vec_load(x + at) * vec_select((vec_bits)(units > rate), vec_splat(scale), vec_splat(0)));
    }
    for (; at < count; at++)
        out[at] = x[at] * (unit_of_word(words[at]) > rate ? scale : 0);
}
