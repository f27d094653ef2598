#include "classify/partition.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"

/* Of rows outside the commonest class, since those limit what a score can tell. */
enum { ENOUGH_ROWS = 1000 };

struct place {
    int32_t label, group, position;
    uint64_t hash;
};

static int compare_places(const void *first, const void *second) {
    const struct place *a = first, *b = second;
    if (a->label != b->label)
        return a->label - b->label;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->position - b->position;
}

/* Returns the size of the commonest class. */
static size_t largest_run(const struct place *sorted, size_t count) {
    size_t largest = 0, run = 0;
    for (size_t i = 0; i < count; i++) {
        run = i && sorted[i].label == sorted[i - 1].label ? run + 1 : 1;
        largest = MAX(largest, run);
    }
    return largest;
}

/* Class by class, in a shuffled order, each group goes to the next fold. Returns the number of groups. */
static size_t deal(struct partition *p, const struct place *sorted, int32_t *fold_after_group, size_t folds) {
    size_t groups = 0;
    for (size_t i = 0; i < p->rows.count; i++) {
        int32_t *fold = &fold_after_group[sorted[i].group];
        if (!*fold)
            *fold = (int32_t)(groups++ % folds) + 1;
        p->fold[sorted[i].position] = *fold - 1;
    }
    return groups;
}

int partition_draw(struct partition *p, const struct targets *targets, struct row_list rows, struct partition_rule rule,
                   struct arena *arena, struct error *err) {
    *p = (struct partition){.rows = rows, .fold = arena_array(arena, rows.count, sizeof *p->fold, err)};
    struct place *places = p->fold ? alloc_array(rows.count, sizeof *places, err) : NULL;
    int32_t *fold_after_group = places ? alloc_huge_array(targets->rows, sizeof *fold_after_group, err) : NULL;
    int rc = fold_after_group ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < rows.count; i++) {
        int32_t row = rows.items[i], group = rule.group ? rule.group[row] : row;
        places[i] = (struct place){targets_class_of(targets, row), group, (int32_t)i,
                                   hash_combine(hash_mix((uint64_t)rule.seed + rows.count), (uint64_t)group)};
    }
    if (rc == 0) {
        qsort(places, rows.count, sizeof *places, compare_places);
        size_t groups = deal(p, places, fold_after_group, rule.folds);
        p->telling = rows.count - (targets->task == TASK_REGRESSION ? 0 : largest_run(places, rows.count));
        p->count = MIN(groups, rule.folds);
        p->enough = MIN(p->count, ENOUGH_ROWS * p->count / (p->telling + 1) + 1);
        if (p->count < 2)
            rc =
                error_set(err, "label more of them, or give fewer --folds or another --group-column",
                          "too few labelled %ss, or groups of them, are left to cross-validate", targets_noun(targets));
    }
    free(places);
    free(fold_after_group);
    return rc;
}

int partition_take(const struct partition *p, size_t fold, struct row_list *held_out, struct row_list *others,
                   struct arena *arena, struct error *err) {
    size_t size = 0;
    for (size_t i = 0; i < p->rows.count; i++)
        size += (size_t)p->fold[i] == fold;
    int32_t *items = arena_array(arena, p->rows.count, sizeof *items, err);
    if (!items)
        return -1;
    *held_out = (struct row_list){items};
    *others = (struct row_list){items + size};
    for (size_t i = 0; i < p->rows.count; i++) {
        struct row_list *list = (size_t)p->fold[i] == fold ? held_out : others;
        list->items[list->count++] = p->rows.items[i];
    }
    return 0;
}
