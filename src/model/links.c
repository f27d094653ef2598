#include "model/links.h"

#include <stdlib.h>

#include "base/memory.h"

static int compare_descending(const void *a, const void *b) {
    double x = ((const struct ranked *)a)->score, y = ((const struct ranked *)b)->score;
    return (x < y) - (x > y);
}

struct ranking_scores ranking_score(struct ranked *items, size_t count) {
    double positives = 0, negatives = 0, area = 0, precision_sum = 0;
    qsort(items, count, sizeof *items, compare_descending);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        double tied_positives = 0;
        for (; end < count && items[end].score == items[begin].score; end++)
            tied_positives += items[end].positive;
        double tied_negatives = (double)(end - begin) - tied_positives;
        area += tied_negatives * (positives + tied_positives / 2);
        positives += tied_positives;
        negatives += tied_negatives;
        precision_sum += tied_positives * positives / (positives + negatives);
    }
    return (struct ranking_scores){area / (positives * negatives), precision_sum / positives};
}

static double inner_product(const struct tensor *embeddings, struct edge pair) {
    size_t width = (size_t)embeddings->shape.dims[1];
    const float *a = embeddings->f32 + (size_t)pair.a * width, *b = embeddings->f32 + (size_t)pair.b * width;
    double sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

int links_score(const struct tensor *embeddings, const struct edge_list *present, const struct edge_list *absent,
                struct ranking_scores *scores, struct error *err) {
    size_t count = present->count + absent->count;
    struct ranked *items = alloc_array(count, sizeof *items, err);
    if (!items)
        return -1;
    for (size_t i = 0; i < count; i++) {
        bool positive = i < present->count;
        items[i] = (struct ranked){
            inner_product(embeddings, positive ? present->items[i] : absent->items[i - present->count]), positive};
    }
    *scores = ranking_score(items, count);
    free(items);
    return 0;
}
