#include "model/scorer.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/keyed_sort.h"
#include "base/memory.h"
#include "base/spill.h"
#include "model/model.h"
#include "model/pair/fit.h"

enum { SUMS_AT_ONCE = 4, PAIRS_AHEAD = 8, MLP_BLOCK = 256 };

static size_t width_of(const struct pair_scorer *scorer) {
    return (size_t)scorer->embeddings->shape.dims[1] >> scorer->is_directed;
}

static int32_t row_number(const struct pair_scorer *scorer, int32_t node, enum arc_end end) {
    return scorer->is_directed ? 2 * node + (int32_t)end : node;
}

static const float *row_of(const struct pair_scorer *scorer, int32_t node, enum arc_end end) {
    return scorer->embeddings->f32 + (size_t)row_number(scorer, node, end) * width_of(scorer);
}

static struct node_pair rows_of(const struct pair_scorer *scorer, int32_t source, int32_t target) {
    return (struct node_pair){row_number(scorer, source, AS_SOURCE), row_number(scorer, target, AS_TARGET)};
}

static double inner_product(const struct pair_scorer *scorer, const float *a, const float *b) {
    double sum = 0;
    for (size_t k = 0, width = width_of(scorer); k < width; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

static void prefetch_row(const struct pair_scorer *scorer, int32_t node, enum arc_end end) {
    for (size_t k = 0, width = width_of(scorer); k < width; k += CACHE_LINE / sizeof(float))
        __builtin_prefetch(row_of(scorer, node, end) + k);
}

/* Each addition in a sum must wait for the one before it, so several sums are interleaved. */
static void inner_products_at_once(const struct pair_scorer *scorer, const struct edge *pairs, double *scores) {
    const float *a[SUMS_AT_ONCE], *b[SUMS_AT_ONCE];
    double sums[SUMS_AT_ONCE] = {0};
    for (size_t i = 0; i < SUMS_AT_ONCE; i++) {
        a[i] = row_of(scorer, pairs[i].a, AS_SOURCE);
        b[i] = row_of(scorer, pairs[i].b, AS_TARGET);
    }
    for (size_t k = 0, width = width_of(scorer); k < width; k++)
#pragma GCC unroll 4
        for (size_t i = 0; i < SUMS_AT_ONCE; i++)
            sums[i] += (double)a[i][k] * b[i][k];
    for (size_t i = 0; i < SUMS_AT_ONCE; i++)
        scores[i] = sums[i] + scorer->offset;
}

static void inner_product_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count,
                                double *scores, float *scratch) {
    size_t done = 0;
    (void)scratch;
    for (; done + SUMS_AT_ONCE <= count; done += SUMS_AT_ONCE) {
        for (size_t i = done + PAIRS_AHEAD; i < MIN(done + PAIRS_AHEAD + SUMS_AT_ONCE, count); i++) {
            prefetch_row(scorer, pairs[i].a, AS_SOURCE);
            prefetch_row(scorer, pairs[i].b, AS_TARGET);
        }
        inner_products_at_once(scorer, pairs + done, scores + done);
    }
    for (; done < count; done++)
        scores[done] =
            inner_product(scorer, row_of(scorer, pairs[done].a, AS_SOURCE), row_of(scorer, pairs[done].b, AS_TARGET)) +
            scorer->offset;
}

static size_t inner_product_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    return (row_count + column_count) * width_of(scorer);
}

static void gather(const struct pair_scorer *scorer, const int32_t *nodes, size_t count, enum arc_end end,
                   float *rows) {
    for (size_t i = 0, width = width_of(scorer); i < count; i++)
        memcpy(rows + i * width, row_of(scorer, nodes[i], end), width * sizeof *rows);
}

static void inner_product_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    int width = (int)width_of(scorer);
    float *rows = scratch, *columns = scratch + tile->row_count * width_of(scorer);
    if (!tile->same_rows)
        gather(scorer, tile->rows, tile->row_count, AS_SOURCE, rows);
    gather(scorer, tile->columns, tile->column_count, AS_TARGET, columns);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)tile->row_count, (int)tile->column_count, width, 1, rows,
                width, columns, width, 0, tile->scores, (int)tile->column_count);
}

/* By the Cauchy-Schwarz inequality, an inner product is at most the product of the two rows' norms. */
static double inner_product_norm(const struct pair_scorer *scorer, const float *row) {
    return sqrt(inner_product(scorer, row, row));
}

static size_t mlp_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    (void)row_count, (void)column_count;
    return MLP_BLOCK * (scorer->mlp.width + 1 + scorer->mlp.units);
}

static void mlp_block(const struct pair_scorer *scorer, const struct node_pair *pairs, size_t count, float *scratch,
                      float *scores) {
    float *units = scratch + MLP_BLOCK * (scorer->mlp.width + 1);
    mlp_forward(&scorer->mlp, scorer->embeddings->f32, pairs, count, scratch, units, scores);
}

static void mlp_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                      float *scratch) {
    struct node_pair block[MLP_BLOCK];
    float logits[MLP_BLOCK];
    for (size_t first = 0; first < count; first += MLP_BLOCK) {
        size_t size = MIN(count - first, MLP_BLOCK);
        for (size_t i = 0; i < size; i++)
            block[i] = rows_of(scorer, pairs[first + i].a, pairs[first + i].b);
        mlp_block(scorer, block, size, scratch, logits);
        for (size_t i = 0; i < size; i++)
            scores[first + i] = logits[i] + (float)scorer->offset;
    }
}

static void mlp_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    struct node_pair block[MLP_BLOCK];
    size_t columns = tile->column_count, count = tile->row_count * columns;
    for (size_t first = 0; first < count; first += MLP_BLOCK) {
        size_t size = MIN(count - first, MLP_BLOCK);
        for (size_t i = 0; i < size; i++)
            block[i] = rows_of(scorer, tile->rows[(first + i) / columns], tile->columns[(first + i) % columns]);
        mlp_block(scorer, block, size, scratch, tile->scores + first);
    }
}

static const struct {
    const char *name, *joined_name;
    void (*pairs)(const struct pair_scorer *, const struct edge *, size_t, double *, float *);
    size_t (*tile_scratch)(const struct pair_scorer *, size_t, size_t);
    void (*tile)(const struct pair_scorer *, const struct score_tile *, float *);
    double (*norm_bound)(const struct pair_scorer *, const float *); /* NULL without a bound */
} KINDS[] = {
    [SCORER_INNER_PRODUCT] = {.name = "inner product",
                              .joined_name = "the pair model joined with the inner product",
                              .pairs = inner_product_pairs,
                              .tile_scratch = inner_product_scratch,
                              .tile = inner_product_tile,
                              .norm_bound = inner_product_norm},
    [SCORER_MLP] = {.name = "the MLP decoder",
                    .joined_name = "the pair model joined with the MLP decoder",
                    .pairs = mlp_pairs,
                    .tile_scratch = mlp_scratch,
                    .tile = mlp_tile},
};

struct pair_scorer scorer_of_model(const struct model *model, const struct session *session,
                                   const struct tensor *embeddings) {
    const struct config *config = &model->description.config;
    struct pair_scorer scorer = {
        .kind = SCORER_INNER_PRODUCT,
        .embeddings = embeddings,
        .is_directed = description_has_cover(&model->description),
        .offset = config_offset(config),
        .threads = session->cpu.threads,
    };
    if (config->decoder == DECODER_MLP) {
        scorer.kind = SCORER_MLP;
        scorer.mlp = (struct mlp){(size_t)config->latent, (size_t)config->decoder_hidden,
                                  session->variables[model->decoder_hidden->node].f32,
                                  session->variables[model->decoder_output->node].f32};
    }
    return scorer;
}

void scorer_join(struct pair_scorer *scorer, struct pair_model *pair_model) {
    if (pair_network_is_trained(&pair_model->network))
        scorer->pair_model = pair_model;
}

const char *scorer_name(const struct pair_scorer *scorer) {
    if (scorer->pair_model)
        return scorer->pair_model->join[JOIN_AUTOENCODER] == 0 ? "the pair model" : KINDS[scorer->kind].joined_name;
    return KINDS[scorer->kind].name;
}

struct batch {
    const struct pair_scorer *scorer;
    const struct edge *pairs;
    size_t count, scratch_size;
    double *scores;
    float *scratch;
};

/* Parts are made of whole blocks, so that no score depends on the number of threads. */
static void score_part(void *context, int part, int parts) {
    const struct batch *b = context;
    size_t blocks = (b->count + MLP_BLOCK - 1) / MLP_BLOCK, first = cpu_part_start(blocks, part, parts) * MLP_BLOCK;
    size_t end = MIN(cpu_part_start(blocks, part + 1, parts) * MLP_BLOCK, b->count);
    KINDS[b->scorer->kind].pairs(b->scorer, b->pairs + first, end - first, b->scores + first,
                                 b->scratch + (size_t)part * b->scratch_size);
}

static int join_pair_model(struct pair_model *pair_model, const struct edge *pairs, size_t count, double *scores,
                           struct error *err) {
    const float *join = pair_model->join;
    float *logits = alloc_array(count, sizeof *logits, err);
    int rc = logits ? pair_model_apply(pair_model, pairs, count, logits, NULL, err) : -1;
    const struct dataset *dataset = pair_model->source.dataset;
    bool knows_one_side = !pair_model->source.uses_arcs || !dataset->kind.has_sides;
    for (size_t i = 0; rc == 0 && i < count; i++)
        if (knows_one_side || dataset_side(dataset, pairs[i].a) != dataset_side(dataset, pairs[i].b))
            scores[i] = join[JOIN_AUTOENCODER] * scores[i] + (double)join[JOIN_NETWORK] * logits[i] + join[JOIN_BIAS];
    free(logits);
    return rc;
}

static int decode(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                  struct error *err) {
    int parts = (int)MAX(MIN((size_t)scorer->threads, count / MLP_BLOCK), 1);
    struct batch batch = {
        .scorer = scorer,
        .pairs = pairs,
        .count = count,
        .scratch_size = scorer_tile_scratch(scorer, 0, 0),
        .scores = scores,
    };
    if (!(batch.scratch = alloc_array((size_t)parts * batch.scratch_size, sizeof(float), err)))
        return -1;
    workers_run(parts, score_part, &batch);
    free(batch.scratch);
    return 0;
}

/* Copy the ends' rows into `rows`, in the order in which they are stored, and score the pairs there. `ends` has room
 * for two for each pair. */
static int decode_gathered(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, float *rows,
                           struct keyed *ends, double *scores, struct error *err) {
    size_t width = (size_t)scorer->embeddings->shape.dims[1], gathered = 0;
    struct edge *places = alloc_array(count, sizeof *places, err);
    for (size_t i = 0; i < 2 * count; i++)
        ends[i] = (struct keyed){(uint64_t)(i % 2 ? pairs[i / 2].b : pairs[i / 2].a), (int32_t)i};
    int rc = places ? keyed_sort(ends, 2 * count, err) : -1;
    for (size_t i = 0; rc == 0 && i < 2 * count; i++) {
        if (i == 0 || ends[i].key != ends[i - 1].key)
            memcpy(rows + gathered++ * width, scorer->embeddings->f32 + ends[i].key * width, width * sizeof *rows);
        struct edge *place = &places[ends[i].number / 2];
        *(ends[i].number % 2 ? &place->b : &place->a) = (int32_t)gathered - 1;
    }
    struct tensor embeddings = tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(gathered, width), rows);
    struct pair_scorer of_rows = *scorer;
    of_rows.embeddings = &embeddings;
    if (rc == 0)
        rc = decode(&of_rows, places, count, scores, err);
    free(places);
    return rc;
}

/* Spilled embeddings are gone through once for as many pairs as there is room for. */
static int decode_spilled(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                          struct error *err) {
    enum { MOST_BLOCKS = 1 << 14 };
    size_t row_bytes = (size_t)scorer->embeddings->shape.dims[1] * sizeof(float);
    double blocks = spill_room() / 2 / (double)((row_bytes + 2 * sizeof(struct keyed)) * 2 * MLP_BLOCK);
    size_t most = MIN(count, MLP_BLOCK * (size_t)fmin(fmax(blocks, 1), MOST_BLOCKS));
    float *rows = alloc_huge_array(2 * most, row_bytes, err);
    struct keyed *ends = rows ? alloc_huge_array(2 * most, sizeof *ends, err) : NULL;
    int rc = ends ? 0 : -1;
    for (size_t first = 0; rc == 0 && first < count; first += most)
        rc = decode_gathered(scorer, pairs + first, MIN(most, count - first), rows, ends, scores + first, err);
    free(rows);
    free(ends);
    return rc;
}

int scorer_pairs(const struct pair_scorer *scorer, const struct edge *pairs, size_t count, double *scores,
                 struct error *err) {
    if ((spill_holds(scorer->embeddings->data) ? decode_spilled : decode)(scorer, pairs, count, scores, err) < 0)
        return -1;
    return scorer->pair_model ? join_pair_model(scorer->pair_model, pairs, count, scores, err) : 0;
}

size_t scorer_tile_scratch(const struct pair_scorer *scorer, size_t row_count, size_t column_count) {
    return KINDS[scorer->kind].tile_scratch(scorer, row_count, column_count);
}

void scorer_tile(const struct pair_scorer *scorer, const struct score_tile *tile, float *scratch) {
    KINDS[scorer->kind].tile(scorer, tile, scratch);
}

double scorer_norm_bound(const struct pair_scorer *scorer, int32_t node, bool as_target) {
    const float *row = row_of(scorer, node, as_target ? AS_TARGET : AS_SOURCE);
    return KINDS[scorer->kind].norm_bound ? KINDS[scorer->kind].norm_bound(scorer, row) : INFINITY;
}
