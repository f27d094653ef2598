#include "model/tsne.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/random.h"
#include "tensor/csr.h"

enum { MOST_NEIGHBOURS = 24, BLOCK_ROWS = 64, STEPS = 240, EARLY_STEPS = 60, REPELLERS = 96, LANES = 4 };
#define EARLY_EXAGGERATION 4.0F
/* Above 1, it leaves gaps between the clusters. */
#define LATE_EXAGGERATION 1.1F
#define RATE 0.15F
#define MOMENTUM 0.7F
/* Keeps small components, which nothing attracts, from drifting off and shrinking the rest of the picture. */
#define GRAVITY 0.003F

struct neighbour {
    float distance; /* squared */
    int32_t point;
};

struct layout {
    size_t count;
    struct csr affinity; /* symmetric; a row adds up to 1 on average */
    float *x, *y;        /* the first REPELLERS points are repeated at the end, so that any run of that many exists */
    float *x_speed, *y_speed;
};

/* `nearest` is sorted, and its last is farther than `found`. */
static void insert(struct neighbour *nearest, size_t k, struct neighbour found) {
    size_t at = k - 1;
    for (; at > 0 && nearest[at - 1].distance > found.distance; at--)
        nearest[at] = nearest[at - 1];
    nearest[at] = found;
}

static void find_neighbours(const float *values, size_t count, size_t width, size_t k, float *squares, float *products,
                            struct neighbour *all) {
    for (size_t i = 0; i < count; i++)
        squares[i] = cblas_sdot((int)width, values + i * width, 1, values + i * width, 1);
    for (size_t i = 0; i < count * k; i++)
        all[i].distance = INFINITY;
    /* The lower triangle only: each distance serves both its points. */
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t end = MIN(first + BLOCK_ROWS, count);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)(end - first), (int)end, (int)width, -2,
                    values + first * width, (int)width, values, (int)width, 0, products, (int)end);
        for (size_t i = first; i < end; i++) {
            for (size_t j = 0; j < i; j++) {
                float distance = products[(i - first) * end + j] + squares[i] + squares[j];
                if (distance < all[i * k + k - 1].distance)
                    insert(all + i * k, k, (struct neighbour){distance, (int32_t)j});
                if (distance < all[j * k + k - 1].distance)
                    insert(all + j * k, k, (struct neighbour){distance, (int32_t)i});
            }
        }
    }
}

/* Equal affinities for all of a point's neighbours give much the same picture as calibrated ones. */
static void join_neighbours(const struct neighbour *all, size_t k, struct csr *affinity) {
    size_t entries = (size_t)affinity->rows * k;
    for (size_t i = 0; i < entries; i++) {
        csr_count(affinity, (int32_t)(i / k));
        csr_count(affinity, all[i].point);
    }
    csr_start_filling(affinity);
    for (size_t i = 0; i < entries; i++) {
        csr_place(affinity, (int32_t)(i / k), all[i].point, 0.5F / (float)k);
        csr_place(affinity, all[i].point, (int32_t)(i / k), 0.5F / (float)k);
    }
    csr_finish_filling(affinity);
}

struct force {
    float x, y, weight;
};

static struct force attraction(const struct layout *l, size_t i) {
    struct force sum = {0};
    for (int64_t at = l->affinity.row_start[i]; at < l->affinity.row_start[i + 1]; at++) {
        float dx = l->x[l->affinity.column[at]] - l->x[i], dy = l->y[l->affinity.column[at]] - l->y[i];
        float weight = l->affinity.value[at] / (1 + dx * dx + dy * dy);
        sum = (struct force){sum.x + weight * dx, sum.y + weight * dy, sum.weight + weight};
    }
    return sum;
}

/* The points are in random order, so a run of them is a fair sample, and one that the compiler can vectorise. */
static struct force repulsion(const struct layout *l, size_t i, size_t first) {
    const float *x = l->x + first, *y = l->y + first, own_x = l->x[i], own_y = l->y[i];
    float along[LANES] = {0}, up[LANES] = {0}, weights[LANES] = {0};
    for (size_t j = 0; j < REPELLERS; j += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            float dx = own_x - x[j + lane], dy = own_y - y[j + lane], weight = 1 / (1 + dx * dx + dy * dy);
            along[lane] += weight * weight * dx;
            up[lane] += weight * weight * dy;
            weights[lane] += weight;
        }
    }
    struct force sum = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        sum = (struct force){sum.x + along[lane], sum.y + up[lane], sum.weight + weights[lane]};
    return sum;
}

/* Returns the mean weight that a point's repellers had, which normalises the next step's repulsion. */
static float take_step(struct layout *l, int step, float normaliser, struct random *random) {
    float exaggeration = step < EARLY_STEPS ? EARLY_EXAGGERATION : LATE_EXAGGERATION;
    float rate = RATE * fminf(1, 4 * (1 - (float)step / STEPS)), total = 0;
    for (size_t j = 0; j < REPELLERS; j++) {
        l->x[l->count + j] = l->x[j];
        l->y[l->count + j] = l->y[j];
    }
    for (size_t i = 0; i < l->count; i++) {
        struct force pull = attraction(l, i), push = repulsion(l, i, random_below(random, l->count));
        /* Dividing by the stiffness of a point's springs lets loose points move fast without hubs overshooting. */
        float stride = rate / (exaggeration * pull.weight + 0.2F);
        l->x_speed[i] =
            MOMENTUM * l->x_speed[i] + stride * (exaggeration * pull.x + push.x / normaliser - GRAVITY * l->x[i]);
        l->y_speed[i] =
            MOMENTUM * l->y_speed[i] + stride * (exaggeration * pull.y + push.y / normaliser - GRAVITY * l->y[i]);
        l->x[i] += l->x_speed[i];
        l->y[i] += l->y_speed[i];
        total += push.weight;
    }
    return total / (float)l->count;
}

static void descend(struct layout *l, float *x, float *y) {
    struct random random = random_start(0, "t-SNE");
    float spread = cblas_snrm2((int)l->count, x, 1) / sqrtf((float)l->count), normaliser = REPELLERS;
    /* Without some jitter, equal rows would never part. */
    for (size_t i = 0; i < l->count; i++) {
        l->x[i] = (spread > 0 ? x[i] / spread : 0) + 0.01F * (float)random_unit(&random);
        l->y[i] = (spread > 0 ? y[i] / spread : 0) + 0.01F * (float)random_unit(&random);
    }
    for (int step = 0; step < STEPS; step++)
        normaliser = take_step(l, step, normaliser, &random);
    memcpy(x, l->x, l->count * sizeof *x);
    memcpy(y, l->y, l->count * sizeof *y);
}

int tsne_refine(const float *values, size_t count, size_t width, float *x, float *y, struct error *err) {
    size_t k = MIN(MOST_NEIGHBOURS, count / 4);
    struct layout l = {count};
    struct arena arena = {0};
    struct neighbour *all;
    float *squares, *products;
    int rc = -1;
    if ((all = arena_array(&arena, count * k, sizeof *all, err)) &&
        (squares = arena_array(&arena, count, sizeof *squares, err)) &&
        (products = arena_array(&arena, BLOCK_ROWS * count, sizeof *products, err)) &&
        (l.x = arena_array(&arena, count + REPELLERS, sizeof *l.x, err)) &&
        (l.y = arena_array(&arena, count + REPELLERS, sizeof *l.y, err)) &&
        (l.x_speed = arena_array(&arena, count, sizeof *l.x_speed, err)) &&
        (l.y_speed = arena_array(&arena, count, sizeof *l.y_speed, err)) &&
        (rc = csr_allocate(&l.affinity, (int32_t)count, (int32_t)count, 2 * count * k, err)) == 0) {
        find_neighbours(values, count, width, k, squares, products, all);
        join_neighbours(all, k, &l.affinity);
        descend(&l, x, y);
    }
    csr_release(&l.affinity);
    arena_release(&arena);
    return rc;
}
