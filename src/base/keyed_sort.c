#include "base/keyed_sort.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* One pass of the radix sort: a stable counting sort by the digit of the key that starts at bit `shift`. */
static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, int shift) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++) {
        size_t at = starts[(from[i].key >> shift) % DIGITS]++;
        to[at] = from[i];
        __builtin_prefetch(&to[MIN(at + 4, count)], 1);
    }
}

int keyed_sort(struct keyed *items, size_t count, struct error *err) {
    struct keyed *spare = alloc_huge_array(count, sizeof *spare, err), *from = items, *to = spare;
    if (!spare)
        return -1;
    uint64_t varying = 0; /* the bits in which keys differ; a digit without any needs no pass */
    for (size_t i = 0; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(from, to, count, shift);
        struct keyed *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
    return 0;
}
