/* The group "link_prediction" of metrics.json, from each ranker's scores of the held-out pairs. */
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "eval/held_out.h"

static const struct set {
    const char *name;
    enum pair_group edges, non_edges;
} SETS[HELD_OUT_SETS] = {{"val", VAL_EDGES, VAL_NON_EDGES}, {"test", TEST_EDGES, TEST_NON_EDGES}},
  MATCHED = {"degree_matched", TEST_EDGES, MATCHED_NON_EDGES}, REVERSED = {"reversed", ONE_WAY_ARCS, REVERSED_ARCS};

static const size_t HITS_AT[] = {1, 10, 20, 50, 100};

/* Running out of memory makes the JSON NULL, which every later json_put passes on. */
struct scoring {
    const struct held_out *held_out;
    struct ranked *items; /* room for any set */
    struct error *err;
};

static size_t size_of(const struct held_out *h, const struct set *set) {
    return held_out_count(h, set->edges) + held_out_count(h, set->non_edges);
}

static json_t *json_count(size_t count) {
    return json_integer((json_int_t)count);
}

static int rank(const struct scoring *s, const struct ranker *ranker, const struct set *set, struct ranked *items) {
    const size_t *start = s->held_out->group_start;
    size_t count = 0;
    for (size_t i = start[set->edges]; i < start[set->edges + 1]; i++)
        items[count++] = (struct ranked){ranker->scores[i], true};
    for (size_t i = start[set->non_edges]; i < start[set->non_edges + 1]; i++)
        items[count++] = (struct ranked){ranker->scores[i], false};
    return ranking_sort(items, count, s->err);
}

/* Of test edges against harder non-edges. */
static json_t *score_harder(const struct scoring *s, const struct ranker *ranker, const struct set *set) {
    if (rank(s, ranker, set, s->items) < 0)
        return NULL;
    json_t *result = json_pack("{s:f}", "auc", ranking_score(s->items, size_of(s->held_out, set)).auc);
    if (ranker != &s->held_out->model)
        return result;
    return json_put(result, "non_edges", json_count(held_out_count(s->held_out, set->non_edges)));
}

/* Leaves the ranking of the set in `items`, unless those are the scoring's own. */
static json_t *score_ranker(const struct scoring *s, const struct ranker *ranker, const struct set *set,
                            struct ranked *items) {
    const struct held_out *h = s->held_out;
    size_t count = size_of(h, set);
    if (rank(s, ranker, set, items) < 0)
        return NULL;
    struct ranking_scores scores = ranking_score(items, count);
    json_t *result = json_pack("{s:f, s:f, s:f}", "auc", scores.auc, "ap", scores.ap, "mrr", scores.mrr);
    for (size_t i = 0; i < COUNT_OF(HITS_AT); i++) {
        char key[32];
        double hits = ranking_hits(items, count, HITS_AT[i]);
        snprintf(key, sizeof key, "hits_at_%zu", HITS_AT[i]);
        if (!isnan(hits))
            result = json_put(result, key, json_real(hits));
    }
    if (set->edges == TEST_EDGES && held_out_count(h, MATCHED_NON_EDGES))
        result = json_put(result, MATCHED.name, score_harder(s, ranker, &MATCHED));
    if (set->edges == TEST_EDGES && held_out_count(h, REVERSED_ARCS))
        result = json_put(result, REVERSED.name, score_harder(s, ranker, &REVERSED));
    if (set->edges == TEST_EDGES && h->sources.test_edges && !isnan(ranker->top_hits))
        result = json_put(result, "precision_at_k", json_real(ranker->top_hits / (double)h->sources.test_edges));
    return result;
}

static json_t *score_set(const struct scoring *s, const struct set *set, struct ranked *items) {
    const struct held_out *h = s->held_out;
    json_t *result = score_ranker(s, &h->model, set, items), *baselines = json_object();
    if (json_object_get(result, "precision_at_k")) {
        result = json_put(result, "k", json_count(h->sources.test_edges));
        result = json_put(result, "sources", json_count(h->sources.count));
        result = json_put(result, "sources_are_sampled", json_boolean(h->sources.is_sample));
    }
    result = json_put(result, "edges", json_count(held_out_count(h, set->edges)));
    result = json_put(result, "non_edges", json_count(held_out_count(h, set->non_edges)));
    if (h->has_pair_model)
        result = json_put(result, "autoencoder", score_ranker(s, &h->autoencoder, set, s->items));
    for (size_t i = 0; i < BASELINES; i++)
        if (h->baselines[i].scores)
            baselines = json_put(baselines, BASELINE_NAMES[i], score_ranker(s, &h->baselines[i], set, s->items));
    return json_put(result, "baselines", baselines);
}

/* Append which edges were held out, and against which non-edges. */
static void describe_split(const struct split_rule *split, bool balanced, struct buffer *text) {
    const double shares[HELD_OUT_SETS] = {split->val, split->test};
    if (!split_has_own(split) && !split->by_time) {
        buffer_printf(text, "(val %g, test %g, by a hash with seed %lld) against %s non-edges", split->val, split->test,
                      (long long)split->seed, balanced ? "as many" : "fewer");
        return;
    }
    for (size_t i = 0; i < HELD_OUT_SETS; i++) {
        buffer_printf(text, "%s%s: ", i ? "; " : "(", SETS[i].name);
        if (split->own[ROLE_OF_GROUP[SETS[i].edges]]) {
            buffer_append_string(text, "the user's own");
        } else if (split->by_time) {
            buffer_append_string(text, "the new links between known nodes after the time ");
            time_describe(i ? split->cuts.test_after : split->cuts.val_after, text);
        } else {
            buffer_printf(text, "%g by a hash with seed %lld", shares[i], (long long)split->seed);
        }
        buffer_printf(text, ", against %s non-edges",
                      split->own[ROLE_OF_GROUP[SETS[i].non_edges]] ? "the user's own" : "drawn");
    }
    buffer_append_char(text, ')');
}

static void describe_precision(const struct held_out *h, struct buffer *text) {
    buffer_append_string(text, "; precision at K is the share of test edges among the best K of all pairs that are "
                               "neither training nor validation edges");
    if (h->sources.is_sample)
        buffer_printf(text, " and have an end among a sample of %zu nodes", h->sources.count);
    buffer_append_string(text, ", K being the number of test edges among them");
    if (h->has_pair_model)
        buffer_append_string(text,
                             " (in all but a small graph, the pair model ranks only the candidates of --top-links)");
    if (h->dataset->collection.names.count)
        buffer_append_string(text, ", for each graph by itself and then pooled");
}

static bool is_sampled(const struct held_out *h) {
    for (enum pair_group group = VAL_EDGES; group <= TEST_NON_EDGES; group++)
        if (held_out_count(h, group) && held_out_count(h, group) < h->dataset->edges[ROLE_OF_GROUP[group]].count)
            return true;
    return false;
}

static json_t *describe_protocol(const struct held_out *h) {
    struct buffer text = {0};
    const char *seen = h->dataset->split.by_time ? "only what came before each set" : "training edges only";
    bool balanced = true;
    for (const struct set *set = SETS; set < SETS + HELD_OUT_SETS; set++)
        balanced = balanced && held_out_count(h, set->edges) == held_out_count(h, set->non_edges);
    buffer_append_string(&text, "held-out edges ");
    describe_split(&h->dataset->split, balanced, &text);
    buffer_printf(&text,
                  "%s, ranked by %s; the encoder sees %s; MRR and Hits@K rank each edge among all the "
                  "non-edges of its set",
                  h->dataset->collection.names.count ? " within the graphs, pooled over all graphs" : "",
                  h->scorer_name, seen);
    buffer_printf(&text, "; the baselines see %s, without weights", seen);
    if (is_sampled(h))
        buffer_printf(&text, "; of a larger set, an evenly spaced sample of %d pairs is scored", MOST_SCORED_PAIRS);
    if (h->dataset->kind.has_sides)
        buffer_append_string(&text, "; all pairs go across the sides");
    if (held_out_count(h, REVERSED_ARCS))
        buffer_append_string(&text, "; the reversed AUC ranks the test arcs that go one way against their reverses");
    if (h->path_cap)
        buffer_printf(&text, ", and paths of length 3 are estimated from at most %zu neighbours of a node",
                      h->path_cap);
    if (held_out_count(h, MATCHED_NON_EDGES))
        buffer_append_string(&text, "; degree-matched non-edges join the ends of random test edges, which draws nodes "
                                    "in proportion to degree");
    if (h->sources.test_edges)
        describe_precision(h, &text);
    json_t *protocol = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_release(&text);
    return protocol;
}

json_t *held_out_scores(struct held_out *h, struct error *err) {
    struct scoring s = {h, arena_array(&h->arena, h->pairs.count, sizeof *s.items, err), err};
    if (!s.items)
        return NULL;
    json_t *group = json_object();
    for (size_t i = 0; group && i < HELD_OUT_SETS; i++) {
        struct ranked_set *set = &h->sets[i];
        *set = (struct ranked_set){
            .name = SETS[i].name, .count = size_of(h, &SETS[i]), .positives = held_out_count(h, SETS[i].edges)};
        if (!set->count)
            continue;
        set->items = arena_array(&h->arena, set->count, sizeof *set->items, err);
        group = json_put(group, set->name, set->items ? score_set(&s, &SETS[i], set->items) : NULL);
    }
    if (!(group = json_put(group, "protocol", describe_protocol(h))))
        error_out_of_memory(err);
    return group;
}
