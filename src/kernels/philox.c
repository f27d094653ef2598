#include "kernels/philox.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { ROUNDS = 10, WORDS = 4, COST_PER_ELEMENT = 32 };

struct block {
    uint32_t word[WORDS];
};

static struct block encrypt(struct block counter, uint32_t key0, uint32_t key1) {
    for (int round = 0; round < ROUNDS; round++, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
        uint64_t first = (uint64_t)counter.word[0] * 0xD2511F53U, second = (uint64_t)counter.word[2] * 0xCD9E8D57U;
        counter = (struct block){{(uint32_t)(second >> 32) ^ counter.word[1] ^ key0, (uint32_t)second,
                                  (uint32_t)(first >> 32) ^ counter.word[3] ^ key1, (uint32_t)first}};
    }
    return counter;
}

static float to_unit(uint32_t bits) {
    return (float)(bits & 0x7FFFFF) * 0x1p-23F;
}

static void box_muller(float *pair) {
    float radius = sqrtf(-2 * logf(fmaxf(pair[0], 1e-7F))), angle = (float)(2 * M_PI * pair[1]);
    pair[0] = sinf(angle) * radius;
    pair[1] = cosf(angle) * radius;
}

struct fill_job {
    enum distribution distribution;
    struct block stream; /* the key, then the high half of the counter */
    size_t count;
    float *out;
};

static void fill_part(void *context, int part, int parts) {
    const struct fill_job *job = context;
    const uint32_t *stream = job->stream.word;
    size_t blocks = (job->count + WORDS - 1) / WORDS, end = cpu_part_start(blocks, part + 1, parts);
    for (uint64_t at = cpu_part_start(blocks, part, parts); at < end; at++) {
        struct block counter = {{(uint32_t)at, (uint32_t)(at >> 32), stream[2], stream[3]}};
        struct block bits = encrypt(counter, stream[0], stream[1]);
        float values[WORDS];
        for (int i = 0; i < WORDS; i++)
            values[i] = to_unit(bits.word[i]);
        if (job->distribution == DISTRIBUTION_NORMAL) {
            box_muller(values);
            box_muller(values + 2);
        }
        memcpy(job->out + at * WORDS, values, MIN(WORDS, job->count - at * WORDS) * sizeof *values);
    }
}

void philox_fill(const struct cpu *cpu, enum distribution distribution, const uint64_t seed[2], size_t count,
                 float *out) {
    /* TensorFlow scrambles the seed under this fixed key. */
    struct block words = {{(uint32_t)seed[0], (uint32_t)(seed[0] >> 32), (uint32_t)seed[1], (uint32_t)(seed[1] >> 32)}};
    struct fill_job job = {distribution, encrypt(words, 0x3EC8F720U, 0x02461E29U), count, out};
    cpu_run(cpu_parts(cpu, count * COST_PER_ELEMENT), fill_part, &job);
}
