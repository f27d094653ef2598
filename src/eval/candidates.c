#include "eval/candidates.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/keyed_sort.h"
#include "base/memory.h"
#include "model/pair/pair_model.h"

/* An index serves many sources at once much faster than few, so with one a large graph has more pairs at once. */
enum { PAIRS_AT_ONCE = 1 << 20, PAIRS_AT_ONCE_PER_NODE = 4 };

bool candidates_have_way(const struct link_search *search, enum candidate_way way) {
    const struct pair_source *source = &search->scorer->pair_model->source;
    switch (way) {
    case BY_FACTORS:
        return source->uses_arcs;
    case BY_TWO_STEPS: /* which lead back to the source's own side */
        return !source->dataset->kind.has_sides;
    case BY_ACTIVITY:
        return source->forecasts;
    case BY_REVERSAL:
        return source->dataset->kind.is_directed;
    default:
        return true;
    }
}

int candidates_product_search(struct link_search *search, enum candidate_way way, struct product_scorer *product,
                              struct error *err) {
    product->scorer = *search->scorer;
    product->scorer.pair_model = NULL;
    if (way == BY_FACTORS) {
        const struct pair_graph *graph = pair_model_graph(search->scorer->pair_model, err);
        if (!graph)
            return -1;
        const struct dataset *dataset = graph->arcs.dataset;
        bool is_directed = dataset->kind.is_directed;
        product->factors =
            tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(dataset->ids.count, SVD_RANK << is_directed), graph->arcs.factors);
        product->scorer = (struct pair_scorer){
            .embeddings = &product->factors, .is_directed = is_directed, .threads = search->scorer->threads};
    }
    search->scorer = &product->scorer;
    return 0;
}

int candidates_tune_product(const struct link_search *search, enum candidate_way way, const struct recall_goal *goal,
                            struct decoder_search *tuned, struct candidate_plan *plan, struct error *err) {
    struct link_search own = *search;
    struct product_scorer product;
    own.k = plan->widths[way];
    plan->searches[way] = tuned;
    if (!own.k)
        return 0;
    if (candidates_product_search(&own, way, &product, err) < 0)
        return -1;
    return decoder_search_tune(tuned, &own, false, goal, err);
}

struct candidate_plan candidates_pool(const struct link_search *search, size_t width) {
    struct candidate_plan plan = {0};
    for (enum candidate_way way = 0; way < CANDIDATE_WAYS; way++)
        plan.widths[way] = candidates_have_way(search, way) ? MIN(width, (size_t)(search->end - search->begin)) : 0;
    plan.widths[BY_LONG_WALKS] = WALK_KEPT;
    return plan;
}

static uint64_t prominence(const struct pair_graph *graph, int32_t node, bool by_activity) {
    if (by_activity)
        return (uint64_t)(1000 * graph->activity.nodes[node].records[HORIZON_MIDDLE]);
    if (graph->arcs.profiles)
        return (uint64_t)graph->arcs.profiles[node].degree[AS_TARGET];
    return (uint64_t)walks_degree(&graph->walks, node);
}

static int find_hubs(struct candidates *c, enum candidate_way way, struct error *err) {
    size_t width = c->plan.widths[way], count = 0;
    if (!width)
        return 0;
    int32_t *hubs = c->hubs[way - BY_DEGREE] = arena_array(&c->arena, width, sizeof *hubs, err);
    struct keyed *order = hubs ? alloc_array((size_t)(c->search->end - c->search->begin), sizeof *order, err) : NULL;
    for (int32_t node = c->search->begin; order && node < c->search->end; node++)
        if (search_allows(c->search, node))
            order[count++] = (struct keyed){UINT64_MAX - prominence(c->graph, node, way == BY_ACTIVITY), node};
    int rc = order ? keyed_sort(order, count, err) : -1;
    for (size_t i = 0; rc == 0 && i < width; i++)
        hubs[i] = order[i].number;
    free(order);
    return rc;
}

static bool uses_an_index(const struct candidate_plan *plan) {
    for (enum candidate_way way = BY_DECODER; way <= BY_FACTORS; way++)
        if (plan->searches[way] && plan->searches[way]->uses_index)
            return true;
    return false;
}

int candidates_open(struct candidates *c, const struct link_search *search, const struct candidate_plan *plan,
                    struct error *err) {
    size_t nodes = (size_t)(search->end - search->begin), targets = search_target_count(search);
    size_t *widths = c->plan.widths;
    *c = (struct candidates){.search = search, .plan = *plan};
    for (enum candidate_way way = 0; way < CANDIDATE_WAYS; way++) {
        if (!candidates_have_way(search, way))
            widths[way] = 0;
        if (way == BY_DEGREE || way == BY_ACTIVITY)
            widths[way] = MIN(widths[way], targets);
        c->starts[way + 1] = c->starts[way] + widths[way];
    }
    size_t room = plan->takes_all ? targets + 1 : MAX(c->starts[CANDIDATE_WAYS], (size_t)CANDIDATE_WAYS);
    size_t at_once = uses_an_index(plan) ? MAX(PAIRS_AT_ONCE, PAIRS_AT_ONCE_PER_NODE * nodes) : PAIRS_AT_ONCE;
    c->most_sources = MIN(MAX(at_once / room, 1), search_source_count(search));
    if (plan->takes_all)
        return 0;
    if (!(c->graph = pair_model_graph(search->scorer->pair_model, err)) || find_hubs(c, BY_DEGREE, err) < 0 ||
        find_hubs(c, BY_ACTIVITY, err) < 0 ||
        !(c->found = arena_array(&c->arena, c->most_sources * room, sizeof *c->found, err)) ||
        !(c->counts = arena_array(&c->arena, c->most_sources, sizeof *c->counts, err)) ||
        !(c->workers = arena_array(&c->arena, (size_t)search->cpu->threads, sizeof *c->workers, err)))
        return -1;
    c->parts = search->cpu->threads;
    for (struct candidate_worker *worker = c->workers; worker < c->workers + c->parts; worker++)
        if (walk_sum_open(&worker->sum, (size_t)c->graph->walks.graph->rows, search->cpu, err) < 0 ||
            !(worker->nearest = arena_array(&c->arena, MAX(widths[BY_TWO_STEPS], widths[BY_THREE_STEPS]),
                                            sizeof *worker->nearest, err)))
            return -1;
    return 0;
}

static int32_t *room_of(const struct candidates *c, size_t place, enum candidate_way way) {
    return c->found + place * c->starts[CANDIDATE_WAYS] + c->starts[way];
}

const int32_t *candidates_of_way(const struct candidates *c, size_t place, enum candidate_way way, size_t *count) {
    *count = c->counts[place][way];
    return room_of(c, place, way);
}

static void propose(const struct candidates *c, size_t place, enum candidate_way way, int32_t node) {
    room_of(c, place, way)[c->counts[place][way]++] = node;
}

static void take_answer(void *context, struct edge pair, size_t rank, double score) {
    const struct candidates *c = context;
    const int32_t *source = bsearch(&pair.a, c->sources, c->source_count, sizeof pair.a, compare_int32);
    (void)rank, (void)score;
    propose(c, (size_t)(source - c->sources), c->asked, pair.b);
}

static int ask(struct candidates *c, enum candidate_way way, struct error *err) {
    struct link_search search = *c->search;
    struct product_scorer product;
    if (!c->plan.widths[way])
        return 0;
    search.sources = c->sources;
    search.source_count = c->source_count;
    search.k = c->plan.widths[way];
    search.found = take_answer;
    search.context = c;
    search.is_quiet = true;
    c->asked = way;
    if (candidates_product_search(&search, way, &product, err) < 0)
        return -1;
    search.is_rough = !c->plan.keeps_order;
    return decoder_search_run(c->plan.searches[way], &search, false, err);
}

static int compare_entries(const void *first, const void *second) {
    const struct walk_entry *x = first, *y = second;
    return x->value != y->value ? (x->value < y->value) - (x->value > y->value) : x->node - y->node;
}

static void propose_strangers(const struct candidates *c, size_t place, enum candidate_way way,
                              struct candidate_worker *worker) {
    if (!c->plan.widths[way])
        return;
    size_t count = walks_nearest_strangers(&c->graph->walks, c->sources[place], way == BY_TWO_STEPS ? WALK_1 : WALK_2,
                                           c->plan.widths[way], &worker->sum, worker->nearest);
    if (c->plan.keeps_order)
        qsort(worker->nearest, count, sizeof *worker->nearest, compare_entries);
    for (size_t i = 0; i < count; i++)
        propose(c, place, way, worker->nearest[i].node);
}

static void propose_reversals(const struct candidates *c, size_t place) {
    const struct csr *graph = c->graph->walks.graph;
    int32_t source = c->sources[place];
    for (int64_t at = graph->row_start[source];
         at < graph->row_start[source + 1] && c->counts[place][BY_REVERSAL] < c->plan.widths[BY_REVERSAL]; at++)
        if (graph->column[at] != source && !csr_has(c->search->known, source, graph->column[at]))
            propose(c, place, BY_REVERSAL, graph->column[at]);
}

static void follow_walks(void *context, int part, int parts) {
    const struct candidates *c = context;
    struct candidate_worker worker = c->workers[part];
    size_t end = cpu_part_start(c->source_count, part + 1, parts);
    for (size_t place = cpu_part_start(c->source_count, part, parts); place < end; place++) {
        propose_strangers(c, place, BY_TWO_STEPS, &worker);
        propose_strangers(c, place, BY_THREE_STEPS, &worker);
        struct walk_vector far = {0};
        if (!walks_are_near(&c->graph->walks))
            far = walks_vector(&c->graph->walks, c->sources[place], WALK_8);
        for (size_t i = 0; i < MIN(far.count, c->plan.widths[BY_LONG_WALKS]); i++)
            propose(c, place, BY_LONG_WALKS, far.entries[i].node);
        for (enum candidate_way way = BY_DEGREE; way <= BY_ACTIVITY; way++)
            for (size_t i = 0; i < c->plan.widths[way]; i++)
                propose(c, place, way, c->hubs[way - BY_DEGREE][i]);
        propose_reversals(c, place);
    }
}

int candidates_propose(struct candidates *c, const int32_t *sources, size_t count, struct error *err) {
    c->sources = sources;
    c->source_count = count;
    memset(c->counts, 0, count * sizeof *c->counts);
    if (ask(c, BY_DECODER, err) < 0 || ask(c, BY_FACTORS, err) < 0)
        return -1;
    cpu_run(c->parts, follow_walks, c);
    return 0;
}

/* Leave each source one rising list, as that of its first way. */
static void join_ways(void *context, int part, int parts) {
    const struct candidates *c = context;
    size_t end = cpu_part_start(c->source_count, part + 1, parts);
    for (size_t place = cpu_part_start(c->source_count, part, parts); place < end; place++) {
        int32_t *all = room_of(c, place, 0);
        size_t *counts = c->counts[place];
        for (enum candidate_way way = 1; way < CANDIDATE_WAYS; way++) {
            memmove(all + counts[0], room_of(c, place, way), counts[way] * sizeof *all);
            counts[0] += counts[way];
        }
        qsort(all, counts[0], sizeof *all, compare_int32);
    }
}

static int add_if_unknown(const struct candidates *c, struct edge pair, struct edge_list *pairs, struct error *err) {
    if (pair.a == pair.b || !search_allows(c->search, pair.b) || csr_has(c->search->known, pair.a, pair.b))
        return 0;
    return edge_list_add(pairs, pair, err);
}

static int list_all(const struct candidates *c, int32_t source, struct edge_list *pairs, struct error *err) {
    for (int32_t node = c->search->begin; node < c->search->end; node++)
        if (!(c->plan.is_overall && search_meets_again(c->search, source, node)) &&
            add_if_unknown(c, (struct edge){source, node}, pairs, err) < 0)
            return -1;
    return 0;
}

int candidates_list(struct candidates *c, const int32_t *sources, size_t count, struct edge_list *pairs,
                    struct error *err) {
    for (size_t place = 0; c->plan.takes_all && place < count; place++)
        if (list_all(c, sources[place], pairs, err) < 0)
            return -1;
    if (c->plan.takes_all)
        return 0;
    if (candidates_propose(c, sources, count, err) < 0)
        return -1;
    cpu_run(c->parts, join_ways, c);
    for (size_t place = 0; place < count; place++) {
        const int32_t *found = room_of(c, place, 0);
        for (size_t i = 0; i < c->counts[place][0]; i++)
            if ((i == 0 || found[i] != found[i - 1]) &&
                add_if_unknown(c, (struct edge){sources[place], found[i]}, pairs, err) < 0)
                return -1;
    }
    return 0;
}

void candidates_release(struct candidates *c) {
    for (int part = 0; part < c->parts; part++)
        walk_sum_release(&c->workers[part].sum);
    arena_release(&c->arena);
    *c = (struct candidates){0};
}
