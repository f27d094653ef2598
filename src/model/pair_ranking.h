/* Ranking pairs of nodes by a model's scores. */
#ifndef GAE_MODEL_PAIR_RANKING_H
#define GAE_MODEL_PAIR_RANKING_H

#include "ml/ranking.h"
#include "model/scorer.h"

/* Neither list is empty. Returns 1 if a score is not finite, which leaves nothing to rank. */
int ranking_of_pairs(const struct pair_scorer *scorer, const struct edge_list *present, const struct edge_list *absent,
                     struct ranking_scores *scores, struct error *err);

#endif
