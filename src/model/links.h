/* Link prediction: the scores that a model's decoder gives to pairs of nodes, and how well they rank held-out edges
 * above non-edges. Outside the training graph, every pair is scored through `struct pair_scorer`. */
#ifndef GAE_MODEL_LINKS_H
#define GAE_MODEL_LINKS_H

#include "dataset/edges.h"
#include "kernels/pair_loss.h"
#include "tensor/tensor.h"

struct model;
struct session;

enum scorer_kind { SCORER_INNER_PRODUCT, SCORER_MLP };

/* A score is a logit, and the same for both orders of a pair. A scorer owns nothing, and threads may share it. */
struct pair_scorer {
    enum scorer_kind kind;
    const struct tensor *embeddings; /* finite, with a row for each node */
    double offset;                   /* a part of every score */
    struct mlp mlp;
};

/* The decoder of `model` with the weights that `session` holds. Borrows all three. */
struct pair_scorer scorer_of_model(const struct model *model, const struct session *session,
                                   const struct tensor *embeddings);
/* For protocols: "ranked by ...". */
const char *scorer_name(const struct pair_scorer *scorer);
int scorer_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                 struct error *err);

/* Every pair of one of the nodes `rows` and one of `columns`, in single precision. */
struct score_tile {
    const int32_t *rows, *columns;
    size_t row_count, column_count;
    float *scores; /* row_count x column_count */
};

/* Floats of scratch that scorer_tile needs for a tile of up to that size. */
size_t scorer_tile_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count);
/* Runs on the calling thread alone. */
void scorer_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch);
/* No pair scores more than the offset plus the product of its nodes' reaches, which lets a search skip tiles. A decoder
 * without such a bound returns INFINITY. */
double scorer_reach(const struct pair_scorer *scorer, int32_t node);

struct ranked {
    double score;
    bool positive;
};

struct ranking_scores {
    double auc, ap;
    double mrr; /* each positive is ranked among all the negatives, and a tie costs half a place */
};

/* As scikit-learn's roc_auc_score and average_precision_score: equal scores share one threshold. Sorts `items`, highest
 * first; they must have both kinds and no NaN. */
struct ranking_scores ranking_score(struct ranked *items, size_t count);
/* Hits@K of items that ranking_score has sorted: the fraction of positives that score above the K-th negative. NaN if
 * there are fewer negatives. */
double ranking_hits(const struct ranked *sorted, size_t count, size_t k);

/* Fill an item for each of `pairs`. */
int links_rank(const struct pair_scorer *scorer, const struct edge_list *pairs, bool positive, struct ranked *items,
               struct error *err);
/* Neither list is empty. */
int links_score_with(const struct pair_scorer *scorer, const struct edge_list *present, const struct edge_list *absent,
                     struct ranking_scores *scores, struct error *err);

#endif
