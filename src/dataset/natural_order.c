#include "dataset/natural_order.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

struct keyed_name {
    uint64_t key[2];
    int32_t number;
};

/* The start of a spelling whose byte order is the natural order: a run of digits becomes a '0', its length without
 * leading zeros, and then those digits. */
static struct keyed_name key_of(const char *name, int32_t number) {
    struct keyed_name keyed = {.number = number};
    unsigned char key[sizeof keyed.key + 1] = {0};
    for (size_t size = 0; *name && size < sizeof keyed.key;) {
        if (!isdigit((unsigned char)*name)) {
            key[size++] = (unsigned char)*name++;
            continue;
        }
        name += strspn(name, "0");
        size_t digits = strspn(name, "0123456789");
        key[size++] = '0';
        key[size++] = (unsigned char)MIN(digits, UINT8_MAX);
        if (digits >= UINT8_MAX)
            break;
        for (; digits && size < sizeof keyed.key; digits--)
            key[size++] = (unsigned char)*name++;
    }
    memcpy(keyed.key, key, sizeof keyed.key);
    for (size_t i = 0; i < COUNT_OF(keyed.key); i++)
        keyed.key[i] = be64toh(keyed.key[i]);
    return keyed;
}

static int compare_keyed(const void *a, const void *b, void *names) {
    const struct keyed_name *x = a, *y = b;
    const char **items = ((const struct names *)names)->items;
    for (size_t i = 0; i < COUNT_OF(x->key); i++)
        if (x->key[i] != y->key[i])
            return x->key[i] < y->key[i] ? -1 : 1;
    return text_compare_naturally(items[x->number], items[y->number]);
}

/* How much all names share before any digit, such as the start of a URL; keys are better spent on the rest. */
static size_t shared_length(const struct names *names) {
    size_t shared = names->count ? strcspn(names->items[0], "0123456789") : 0;
    for (size_t i = 1; shared && i < names->count; i++)
        while (strncmp(names->items[0], names->items[i], shared) != 0)
            shared--;
    return shared;
}

int32_t *natural_order(const struct names *names, struct error *err) {
    struct keyed_name *keyed = alloc_array(names->count, sizeof *keyed, err);
    int32_t *order = keyed ? alloc_array(names->count, sizeof *order, err) : NULL;
    if (order) {
        size_t shared = shared_length(names);
        for (size_t i = 0; i < names->count; i++)
            keyed[i] = key_of(names->items[i] + shared, (int32_t)i);
        qsort_r(keyed, names->count, sizeof *keyed, compare_keyed, (void *)names);
        for (size_t i = 0; i < names->count; i++)
            order[i] = keyed[i].number;
    }
    free(keyed);
    return order;
}
