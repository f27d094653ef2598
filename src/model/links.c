#include "model/links.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/model.h"

enum { PAIRS_AT_ONCE = 1024, MLP_BLOCK = 256 };

static size_t width_of(const struct pair_scorer *scorer) {
    return (size_t)scorer->embeddings->shape.dims[1];
}

static const float *row_of(const struct pair_scorer *scorer, int32_t node) {
    return scorer->embeddings->f32 + (size_t)node * width_of(scorer);
}

static double inner_product(const struct pair_scorer *scorer, struct edge pair) {
    const float *a = row_of(scorer, pair.a), *b = row_of(scorer, pair.b);
    double sum = 0;
    for (size_t k = 0, width = width_of(scorer); k < width; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

static int inner_product_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                               struct error *err) {
    (void)err;
    for (size_t i = 0; i < count; i++)
        scores[i] = inner_product(scorer, pairs[i]) + scorer->offset;
    return 0;
}

static size_t inner_product_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    return (row_count + column_count) * width_of(scorer);
}

static void gather(const struct pair_scorer *scorer, const int32_t *nodes, size_t count, float *rows) {
    for (size_t i = 0, width = width_of(scorer); i < count; i++)
        memcpy(rows + i * width, row_of(scorer, nodes[i]), width * sizeof *rows);
}

static void inner_product_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    int width = (int)width_of(scorer);
    float *rows = scratch, *columns = scratch + tile->row_count * width_of(scorer);
    gather(scorer, tile->rows, tile->row_count, rows);
    gather(scorer, tile->columns, tile->column_count, columns);
    for (size_t i = 0; scorer->offset != 0 && i < tile->row_count * tile->column_count; i++)
        tile->scores[i] = (float)scorer->offset;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)tile->row_count, (int)tile->column_count, width, 1, rows,
                width, columns, width, scorer->offset != 0 ? 1 : 0, tile->scores, (int)tile->column_count);
}

/* Cauchy and Schwarz. */
static double inner_product_reach(const struct pair_scorer *scorer, int32_t node) {
    return sqrt(inner_product(scorer, (struct edge){node, node}));
}

static size_t mlp_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    (void)row_count, (void)column_count;
    return MLP_BLOCK * (scorer->mlp.width + 1 + scorer->mlp.units);
}

static void mlp_block(const struct pair_scorer *scorer, const struct node_pair *pairs, size_t count, float *scratch,
                      float *scores) {
    float *units = scratch + MLP_BLOCK * (scorer->mlp.width + 1);
    mlp_forward(&scorer->mlp, scorer->embeddings->f32, pairs, count, scratch, units, scores);
    for (size_t i = 0; i < count; i++)
        scores[i] += (float)scorer->offset;
}

static int mlp_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                     struct error *err) {
    struct node_pair block[MLP_BLOCK];
    float logits[MLP_BLOCK], *scratch = alloc_array(mlp_scratch(scorer, 0, 0), sizeof *scratch, err);
    if (!scratch)
        return -1;
    for (size_t first = 0; first < count; first += MLP_BLOCK) {
        size_t size = MIN(count - first, MLP_BLOCK);
        for (size_t i = 0; i < size; i++)
            block[i] = (struct node_pair){pairs[first + i].a, pairs[first + i].b};
        mlp_block(scorer, block, size, scratch, logits);
        for (size_t i = 0; i < size; i++)
            scores[first + i] = logits[i];
    }
    free(scratch);
    return 0;
}

static void mlp_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    struct node_pair block[MLP_BLOCK];
    size_t columns = tile->column_count, count = tile->row_count * columns;
    for (size_t first = 0; first < count; first += MLP_BLOCK) {
        size_t size = MIN(count - first, MLP_BLOCK);
        for (size_t i = 0; i < size; i++)
            block[i] = (struct node_pair){tile->rows[(first + i) / columns], tile->columns[(first + i) % columns]};
        mlp_block(scorer, block, size, scratch, tile->scores + first);
    }
}

static const struct {
    const char *name;
    int (*pairs)(const struct pair_scorer *, const struct edge *, size_t, double *, struct error *);
    size_t (*tile_scratch)(const struct pair_scorer *, size_t, size_t);
    void (*tile)(const struct pair_scorer *, const struct score_tile *, float *);
    double (*reach)(const struct pair_scorer *, int32_t); /* NULL without a bound */
} KINDS[] = {
    [SCORER_INNER_PRODUCT] = {"inner product", inner_product_pairs, inner_product_scratch, inner_product_tile,
                              inner_product_reach},
    [SCORER_MLP] = {"the MLP decoder", mlp_pairs, mlp_scratch, mlp_tile},
};

struct pair_scorer scorer_of_model(const struct model *model, const struct session *session,
                                   const struct tensor *embeddings) {
    const struct config *config = &model->description.config;
    struct pair_scorer scorer = {SCORER_INNER_PRODUCT, embeddings, config_offset(config)};
    if (config->decoder == DECODER_MLP) {
        scorer.kind = SCORER_MLP;
        scorer.mlp = (struct mlp){(size_t)config->latent, (size_t)config->decoder_hidden,
                                  session->variables[model->decoder_hidden->node].f32,
                                  session->variables[model->decoder_output->node].f32};
    }
    return scorer;
}

const char *scorer_name(const struct pair_scorer *scorer) {
    return KINDS[scorer->kind].name;
}

int scorer_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                 struct error *err) {
    return KINDS[scorer->kind].pairs(scorer, pairs, count, scores, err);
}

size_t scorer_tile_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    return KINDS[scorer->kind].tile_scratch(scorer, row_count, column_count);
}

void scorer_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    KINDS[scorer->kind].tile(scorer, tile, scratch);
}

double scorer_reach(const struct pair_scorer *scorer, int32_t node) {
    return KINDS[scorer->kind].reach ? KINDS[scorer->kind].reach(scorer, node) : INFINITY;
}

static int compare_descending(const void *a, const void *b) {
    double x = ((const struct ranked *)a)->score, y = ((const struct ranked *)b)->score;
    return (x < y) - (x > y);
}

struct ranking_scores ranking_score(struct ranked *items, size_t count) {
    double positives = 0, negatives = 0, area = 0, precision_sum = 0, reciprocal_sum = 0;
    qsort(items, count, sizeof *items, compare_descending);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        double tied_positives = 0;
        for (; end < count && items[end].score == items[begin].score; end++)
            tied_positives += items[end].positive;
        double tied_negatives = (double)(end - begin) - tied_positives;
        area += tied_negatives * (positives + tied_positives / 2);
        reciprocal_sum += tied_positives / (1 + negatives + tied_negatives / 2);
        positives += tied_positives;
        negatives += tied_negatives;
        precision_sum += tied_positives * positives / (positives + negatives);
    }
    return (struct ranking_scores){area / (positives * negatives), precision_sum / positives,
                                   reciprocal_sum / positives};
}

double ranking_hits(const struct ranked *sorted, size_t count, size_t k) {
    size_t bar = 0, positives = 0, hits = 0;
    for (size_t negatives = 0; bar < count && (negatives += !sorted[bar].positive) < k;)
        bar++;
    if (bar == count)
        return NAN;
    for (size_t i = 0; i < count; i++) {
        positives += sorted[i].positive;
        hits += sorted[i].positive && sorted[i].score > sorted[bar].score;
    }
    return (double)hits / (double)positives;
}

int links_rank(const struct pair_scorer *scorer, const struct edge_list *pairs, bool positive, struct ranked *items,
               struct error *err) {
    for (size_t first = 0; first < pairs->count; first += PAIRS_AT_ONCE) {
        double scores[PAIRS_AT_ONCE];
        size_t count = MIN(PAIRS_AT_ONCE, pairs->count - first);
        if (scorer_pairs(scorer, pairs->items + first, count, scores, err) < 0)
            return -1;
        for (size_t i = 0; i < count; i++)
            items[first + i] = (struct ranked){scores[i], positive};
    }
    return 0;
}

int links_score_with(const struct pair_scorer *scorer, const struct edge_list *present, const struct edge_list *absent,
                     struct ranking_scores *scores, struct error *err) {
    size_t count = present->count + absent->count;
    struct ranked *items = alloc_array(count, sizeof *items, err);
    int rc = -1;
    if (items && links_rank(scorer, present, true, items, err) == 0 &&
        (rc = links_rank(scorer, absent, false, items + present->count, err)) == 0)
        *scores = ranking_score(items, count);
    free(items);
    return rc;
}
