#include "model/pair_ranking.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static int ranking_fill(const struct pair_scorer *scorer, const struct edge_list *pairs, bool positive,
                        struct ranked *items, struct error *err) {
    double *scores = alloc_array(pairs->count, sizeof *scores, err);
    int rc = scores ? scorer_pairs(scorer, pairs->items, pairs->count, scores, err) : -1;
    for (size_t i = 0; rc == 0 && i < pairs->count; i++) {
        items[i] = (struct ranked){scores[i], positive};
        rc = !isfinite(scores[i]);
    }
    free(scores);
    return rc;
}

int ranking_of_pairs(const struct pair_scorer *scorer, const struct edge_list *present, const struct edge_list *absent,
                     struct ranking_scores *scores, struct error *err) {
    size_t count = present->count + absent->count;
    struct ranked *items = alloc_array(count, sizeof *items, err);
    int rc = items ? ranking_fill(scorer, present, true, items, err) : -1;
    if (rc == 0)
        rc = ranking_fill(scorer, absent, false, items + present->count, err);
    if (rc == 0)
        rc = ranking_sort(items, count, err);
    if (rc == 0)
        *scores = ranking_score(items, count);
    free(items);
    return rc;
}
