/* The baselines of given pairs. Each pair is seen from its end of higher degree, the anchor, and the pairs are visited
 * anchor by anchor. An anchor's neighbours are marked once, so a pair costs only the degree of its other end, and no
 * hub is walked again for each of its pairs. */
#include "eval/baselines.h"

#include <math.h>
#include <stdlib.h>

#include "base/keyed_sort.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/spill.h"
#include "eval/feature_cosine.h"

enum { PAIRS_AT_ONCE = 256, WORD_BITS = 64 };
/* A step is a look at one neighbour's mark. A binary search for a neighbour costs about this many. */
enum { STEPS_PER_SEARCH = 16 };
/* Paths may take LOWEST_CAP squared steps for each pair on average, or STEPS_FOR_ANY_GRAPH in all. */
enum { HIGHEST_CAP = 4096, LOWEST_CAP = 32, STEPS_FOR_ANY_GRAPH = 400000000 };
#define NO_CAP SIZE_MAX

const char *const BASELINE_NAMES[BASELINES] = {"common_neighbours", "resource_allocation", "degree_product",
                                               "paths_3",           "feature_cosine",      "recent_activity"};

struct worker {
    int32_t anchor;  /* or -1 */
    uint64_t *marks; /* a bit for each of its neighbours */
    struct feature_cosine cosine;
};

struct job {
    const struct split_graph *graph;
    struct keyed *pairs;      /* the anchor in a key's upper half, and the other end in its lower */
    const struct edge *asked; /* the same as they were given */
    size_t count, cap;
    double *const *scores;
    struct worker *workers;
    struct node_range others; /* the other ends whose features are compared now */
    struct long_task task;
};

static int32_t anchor_of(struct keyed pair) {
    return (int32_t)(pair.key >> 32);
}

static int32_t other_end_of(struct keyed pair) {
    return (int32_t)(pair.key & UINT32_MAX);
}

static bool is_marked(const struct worker *worker, int32_t node) {
    return worker->marks[(uint32_t)node / WORD_BITS] >> ((uint32_t)node % WORD_BITS) & 1;
}

static void flip_marks(const struct job *job, struct worker *worker) {
    struct neighbours list = neighbours_of(job->graph, SEEN_EDGES, worker->anchor);
    for (size_t i = 0; i < list.count; i++)
        worker->marks[list.nodes[i] / WORD_BITS] ^= (uint64_t)1 << (list.nodes[i] % WORD_BITS);
}

static void choose_anchor(const struct job *job, struct worker *worker, int32_t anchor) {
    if (worker->anchor >= 0)
        flip_marks(job, worker);
    worker->anchor = anchor;
    flip_marks(job, worker);
}

/* At most `most` evenly spaced neighbours, each of which stands for `spacing` of them. */
struct sample {
    const int32_t *nodes;
    size_t count;
    double spacing;
};

static struct sample sample_of(struct neighbours list, size_t most, uint64_t seed) {
    if (list.count <= most)
        return (struct sample){list.nodes, list.count, 1};
    double spacing = (double)list.count / (double)most;
    return (struct sample){list.nodes + hash_mix(seed) % (size_t)spacing, most, spacing};
}

static int32_t sample_at(struct sample sample, size_t index) {
    return sample.nodes[(int64_t)((double)(int64_t)index * sample.spacing)];
}

/* The neighbours that `node` shares with the anchor, counted from whichever side takes fewer steps. */
static double count_shared(const struct job *job, const struct worker *worker, int32_t node, uint64_t seed) {
    struct neighbours own = neighbours_of(job->graph, SEEN_EDGES, node);
    struct neighbours anchors = neighbours_of(job->graph, SEEN_EDGES, worker->anchor);
    size_t shared = 0;
    if (own.count > STEPS_PER_SEARCH * anchors.count) {
        struct sample sample = sample_of(anchors, job->cap / STEPS_PER_SEARCH, seed);
        for (size_t i = 0; i < sample.count; i++)
            shared += neighbours_contain(own, sample_at(sample, i));
        return (double)shared * sample.spacing;
    }
    if (own.count > job->cap) {
        struct sample sample = sample_of(own, job->cap, seed);
        for (size_t i = 0; i < sample.count; i++)
            shared += is_marked(worker, sample_at(sample, i));
        return (double)shared * sample.spacing;
    }
    for (size_t i = 0; i < own.count; i++)
        shared += is_marked(worker, own.nodes[i]);
    return (double)shared;
}

static struct sample first_steps(const struct job *job, struct keyed pair) {
    return sample_of(neighbours_of(job->graph, SEEN_EDGES, other_end_of(pair)), job->cap, pair.key);
}

static double count_paths(const struct job *job, const struct worker *worker, struct keyed pair) {
    struct sample sample = first_steps(job, pair);
    double paths = 0;
    for (size_t i = 0; i < sample.count; i++) {
        struct neighbours next = neighbours_of(job->graph, SEEN_EDGES, sample_at(sample, i));
        __builtin_prefetch(next.nodes);
        __builtin_prefetch(next.nodes + next.count - 1);
    }
    for (size_t i = 0; i < sample.count; i++)
        paths += count_shared(job, worker, sample_at(sample, i), pair.key + i + 1);
    return paths * sample.spacing;
}

static void score_pair(const struct job *job, struct worker *worker, struct keyed pair, double scores[BASELINES]) {
    struct neighbours own = neighbours_of(job->graph, SEEN_EDGES, other_end_of(pair));
    double common = 0, allocation = 0;
    if (anchor_of(pair) != worker->anchor)
        choose_anchor(job, worker, anchor_of(pair));
    for (size_t i = 0; i < own.count; i++) {
        if (is_marked(worker, own.nodes[i])) {
            common++;
            allocation += 1 / (double)seen_degree(job->graph, own.nodes[i]);
        }
    }
    scores[COMMON_NEIGHBOURS] = common;
    scores[RESOURCE_ALLOCATION] = (float)allocation;
    scores[PATHS_3] = count_paths(job, worker, pair);
}

/* Each fetch gives the address of the next, so they are spread over the pairs to come. */
static void prefetch_ahead(const struct job *job, size_t place) {
    const int64_t *starts = job->graph->lists[SEEN_EDGES].row_start;
    size_t last = job->count - 1;
    __builtin_prefetch(&starts[other_end_of(job->pairs[MIN(place + 3, last)])]);
    __builtin_prefetch(neighbours_of(job->graph, SEEN_EDGES, other_end_of(job->pairs[MIN(place + 2, last)])).nodes);
    struct neighbours next = neighbours_of(job->graph, SEEN_EDGES, other_end_of(job->pairs[MIN(place + 1, last)]));
    for (size_t i = 0; i < MIN(next.count, LOWEST_CAP); i++)
        __builtin_prefetch(&starts[next.nodes[i]]);
}

/* The same pair may come many times, as one of two hubs does among those drawn by degree. */
static void score_part(void *context, int part, int parts) {
    struct job *job = context;
    double scores[BASELINES] = {0};
    uint64_t scored = UINT64_MAX;
    for (size_t first = (size_t)part * PAIRS_AT_ONCE; first < job->count; first += (size_t)parts * PAIRS_AT_ONCE) {
        for (size_t i = first; i < MIN(first + PAIRS_AT_ONCE, job->count); i++) {
            prefetch_ahead(job, i);
            if (job->pairs[i].key != scored)
                score_pair(job, &job->workers[part], job->pairs[i], scores);
            scored = job->pairs[i].key;
            struct edge asked = job->asked[job->pairs[i].number];
            scores[DEGREE_PRODUCT] = degree_product(job->graph, asked);
            if (job->graph->activity)
                scores[RECENT_ACTIVITY] = (double)job->graph->activity[asked.a] * job->graph->activity[asked.b];
            for (enum baseline baseline = 0; baseline < BASELINES; baseline++)
                if (baseline != FEATURE_COSINE && baseline_applies(job->graph->dataset, baseline))
                    job->scores[baseline][job->pairs[i].number] = scores[baseline];
        }
        if (part == 0)
            long_task_update(&job->task, first);
    }
}

static void compare_features(void *context, int part, int parts) {
    enum { PAIRS_AHEAD = 4 };
    const struct job *job = context;
    struct feature_cosine *cosine = &job->workers[part].cosine;
    size_t end = cpu_part_start(job->count, part + 1, parts);
    for (size_t i = cpu_part_start(job->count, part, parts); i < end; i++) {
        struct keyed pair = job->pairs[i];
        if (other_end_of(pair) < job->others.begin || other_end_of(pair) >= job->others.end)
            continue;
        feature_cosine_prefetch(cosine, other_end_of(job->pairs[MIN(i + PAIRS_AHEAD, end - 1)]));
        if (cosine->node != anchor_of(pair))
            feature_cosine_choose(cosine, anchor_of(pair));
        job->scores[FEATURE_COSINE][pair.number] = feature_cosine_to(cosine, other_end_of(pair));
    }
}

/* The other ends come at random. So of features that are spilled, they are taken from one stretch of rows at a time. */
static void compare_all_features(struct job *job, int parts) {
    enum { SHARE_OF_ROOM = 4, MOST_STRETCHES = 64 };
    const struct csr *features = &job->graph->dataset->features;
    int stretches = 1;
    if (spill_holds(features->value))
        stretches =
            (int)fmin(ceil(SHARE_OF_ROOM * (double)csr_bytes(features) / fmax(spill_room(), 1)), MOST_STRETCHES);
    for (int i = 0; i < stretches; i++) {
        job->others = (struct node_range){(int32_t)cpu_part_start((size_t)features->rows, i, stretches),
                                          (int32_t)cpu_part_start((size_t)features->rows, i + 1, stretches)};
        cpu_run(parts, compare_features, job);
    }
}

static bool paths_are_affordable(const struct job *job) {
    size_t steps = 0, allowed = MAX(job->count * LOWEST_CAP * LOWEST_CAP, (size_t)STEPS_FOR_ANY_GRAPH);
    for (size_t i = 0; i < job->count && steps <= allowed; i++) {
        if (i && job->pairs[i].key == job->pairs[i - 1].key)
            continue;
        struct sample sample = first_steps(job, job->pairs[i]);
        size_t most = MIN(STEPS_PER_SEARCH * seen_degree(job->graph, anchor_of(job->pairs[i])), job->cap);
        for (size_t j = 0; j < sample.count; j++)
            steps += MIN(seen_degree(job->graph, sample_at(sample, j)), most);
    }
    return steps <= allowed;
}

static void choose_cap(struct job *job) {
    job->cap = NO_CAP;
    while (job->cap > LOWEST_CAP && !paths_are_affordable(job))
        job->cap = job->cap == NO_CAP ? HIGHEST_CAP : job->cap / 2;
}

static int order_by_anchor(struct job *job, const struct edge_list *pairs, struct arena *arena, struct error *err) {
    if (!(job->pairs = arena_array(arena, pairs->count, sizeof *job->pairs, err)))
        return -1;
    for (size_t i = 0; i < pairs->count; i++) {
        struct edge pair = pairs->items[i];
        if (seen_degree(job->graph, pair.a) < seen_degree(job->graph, pair.b))
            pair = (struct edge){pair.b, pair.a};
        job->pairs[i] = (struct keyed){(uint64_t)pair.a << 32 | (uint64_t)pair.b, (int32_t)i};
    }
    return keyed_sort(job->pairs, pairs->count, err);
}

static int open_workers(struct job *job, int parts, struct arena *arena, struct error *err) {
    const struct dataset *dataset = job->graph->dataset;
    const double *lengths = NULL;
    if (!(job->workers = arena_array(arena, (size_t)parts, sizeof *job->workers, err)) ||
        (baseline_applies(job->graph->dataset, FEATURE_COSINE) &&
         !(lengths = feature_lengths(&dataset->features, arena, err))))
        return -1;
    for (struct worker *worker = job->workers; worker < job->workers + parts; worker++) {
        worker->anchor = -1;
        if (!(worker->marks = arena_array(arena, dataset->ids.count / WORD_BITS + 1, sizeof *worker->marks, err)) ||
            (lengths && feature_cosine_open(&worker->cosine, &dataset->features, lengths, arena, err) < 0))
            return -1;
    }
    return 0;
}

int baselines_score_pairs(const struct split_graph *graph, const struct edge_list *pairs, const struct cpu *cpu,
                          double *const scores[BASELINES], size_t *path_cap, struct error *err) {
    struct job job = {.graph = graph,
                      .count = pairs->count,
                      .asked = pairs->items,
                      .scores = scores,
                      .task = long_task_start("scoring the baselines", pairs->count)};
    struct arena arena = {0};
    int parts = (int)MIN((size_t)cpu->threads, pairs->count / PAIRS_AT_ONCE + 1), rc = -1;
    if (order_by_anchor(&job, pairs, &arena, err) == 0 && open_workers(&job, parts, &arena, err) == 0) {
        choose_cap(&job);
        cpu_run(parts, score_part, &job);
        if (baseline_applies(graph->dataset, FEATURE_COSINE))
            compare_all_features(&job, parts);
        *path_cap = job.cap == NO_CAP ? 0 : job.cap;
        rc = 0;
    }
    arena_release(&arena);
    return rc;
}
