#include "base/random.h"

#define GOLDEN_GAMMA 0x9E3779B97F4A7C15U

uint64_t hash_text(const char *text) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3U;
    return hash_mix(hash);
}

uint64_t hash_combine(uint64_t hash, uint64_t value) {
    return hash_mix(hash_mix(hash + GOLDEN_GAMMA) ^ value);
}

double hash_to_unit(uint64_t hash) {
    return (double)(hash >> 11) * 0x1p-53;
}

struct random random_start(uint64_t seed, const char *purpose) {
    return (struct random){hash_combine(seed, hash_text(purpose))};
}

static uint64_t random_bits(struct random *random) {
    random->state += GOLDEN_GAMMA;
    return hash_mix(random->state);
}

double random_unit(struct random *random) {
    return hash_to_unit(random_bits(random));
}

size_t random_below(struct random *random, size_t bound) {
    return (size_t)(random_bits(random) % bound);
}

void random_shuffle(struct random *random, int32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_below(random, left);
        int32_t last = items[left - 1];
        items[left - 1] = items[pick];
        items[pick] = last;
    }
}
