/* The sample is a bottom-k sketch: every pair of rows has a fixed pseudo-random key, and the edges with the lowest keys
 * are kept. A pair whose key is no higher than theirs, and that is not among them, was certainly no edge. So two graphs
 * can be compared exactly on the same small share of all pairs, however much one has grown or shrunk.
 *
 * Stored sketches rely on the keys and the digests, so neither may change. */
#include "model/graph_sketch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "tfio/json_collection.h"
#include "tfio/wire.h"

enum { FORMAT_VERSION = 1, SAMPLE_SIZE = 1024, REFINEMENTS = 3 };
/* To tell anything, the sample must speak for this many edges of the new graph, and for ten of one of the two. */
enum { FEWEST_NEW_EDGES = 3, FEWEST_EDGES = 10 };
enum { CONTROL_SHIFTS = 4, EDGES_AHEAD = 24 };

/* Low rows are favoured. Ids that coincide by accident are mostly small numbers, which come first, and a small graph
 * must find enough of its pairs in the sample of a large one. */
static double key_of(struct edge edge) {
    return hash_to_unit(hash_combine((uint64_t)edge.a, (uint64_t)edge.b)) * (edge.b + 1.0);
}

/* The second ends of a sorted list come at random. */
static int32_t end_ahead(const struct edge_list *edges, size_t index) {
    return edges->items[MIN(index + EDGES_AHEAD, edges->count - 1)].b;
}

/* The sum over all edges of a hash of their ends' colours. */
static uint64_t digest_edges(const struct dataset *dataset, const uint64_t *colour) {
    uint64_t sum = 0;
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++) {
        for (size_t i = 0; i < dataset->edges[role].count; i++) {
            __builtin_prefetch(&colour[end_ahead(&dataset->edges[role], i)]);
            uint64_t a = colour[dataset->edges[role].items[i].a], b = colour[dataset->edges[role].items[i].b];
            sum += hash_combine(MIN(a, b), MAX(a, b));
        }
    }
    return sum;
}

/* A round of colour refinement: a node's colour becomes a hash of its own and of the multiset of its neighbours'. */
static void refine(const struct dataset *dataset, uint64_t *colour, uint64_t *sum) {
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++) {
        for (size_t i = 0; i < dataset->edges[role].count; i++) {
            struct edge edge = dataset->edges[role].items[i];
            __builtin_prefetch(&colour[end_ahead(&dataset->edges[role], i)]);
            __builtin_prefetch(&sum[end_ahead(&dataset->edges[role], i)], 1);
            sum[edge.a] += colour[edge.b];
            sum[edge.b] += colour[edge.a];
        }
    }
    for (size_t node = 0; node < dataset->ids.count; node++) {
        colour[node] = hash_combine(colour[node], sum[node]);
        sum[node] = 0;
    }
}

static int take_digests(const struct dataset *dataset, struct graph_digests *digests, struct error *err) {
    size_t nodes = dataset->ids.count;
    uint64_t *colour = alloc_huge_array(2 * nodes, sizeof *colour, err);
    if (!colour)
        return -1;
    for (size_t node = 0; node < nodes; node++)
        colour[node] = hash_text(dataset->ids.items[node]);
    digests->by_ids = digest_edges(dataset, colour);
    for (size_t node = 0; node < nodes; node++)
        colour[node] = 1;
    for (int round = 0; round < REFINEMENTS; round++)
        refine(dataset, colour, colour + nodes);
    digests->by_shape = digest_edges(dataset, colour);
    free(colour);
    return 0;
}

/* A dataset as a model with rows for nodes sees it. A zeroed value is safe to release. */
struct known_graph {
    struct edge_list edges; /* merged, between the rows of the nodes that the model knows */
    bool *has_row;
    size_t rows; /* that it has */
};

static void known_graph_release(struct known_graph *graph) {
    edge_list_release(&graph->edges);
    free(graph->has_row);
}

static int find_known_graph(const struct names *known, const struct dataset *dataset, struct known_graph *graph,
                            struct error *err) {
    *graph = (struct known_graph){.has_row = alloc_array(known->count, sizeof(bool), err)};
    int32_t *row = graph->has_row ? names_positions(known, &dataset->ids, err) : NULL;
    int rc = row ? 0 : -1;
    for (size_t node = 0; rc == 0 && node < dataset->ids.count; node++)
        if (row[node] >= 0 && !graph->has_row[row[node]]) {
            graph->has_row[row[node]] = true;
            graph->rows++;
        }
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++) {
        for (size_t i = 0; rc == 0 && i < dataset->edges[role].count; i++) {
            struct edge edge = dataset->edges[role].items[i];
            if (row[edge.a] >= 0 && row[edge.b] >= 0)
                rc = edge_list_add(&graph->edges, (struct edge){row[edge.a], row[edge.b]}, err);
        }
    }
    free(row);
    return rc < 0 ? -1 : edge_list_merge(&graph->edges, known->count, err);
}

static int compare_keys(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The highest key that belongs in the sample. */
static double find_limit(const struct edge_list *edges) {
    double lowest[2 * SAMPLE_SIZE], limit = INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < edges->count; i++) {
        lowest[count] = key_of(edges->items[i]);
        count += lowest[count] < limit;
        if (count == COUNT_OF(lowest) || (i + 1 == edges->count && count > SAMPLE_SIZE)) {
            qsort(lowest, count, sizeof *lowest, compare_keys);
            count = SAMPLE_SIZE;
            limit = lowest[count - 1];
        }
    }
    return limit;
}

/* Takes over `document`, and returns it, or NULL. */
static json_t *add_sample(json_t *document, const struct edge_list *edges) {
    double limit = find_limit(edges);
    json_t *rows = json_array();
    for (const struct edge *edge = edges->items; edge < edges->items + edges->count; edge++)
        if (key_of(*edge) <= limit)
            rows = json_append(json_append(rows, json_integer(edge->a)), json_integer(edge->b));
    return json_put(json_put(document, "sample", rows), "is_whole", json_boolean(isinf(limit)));
}

/* The graphs of such a collection, as of brain networks, have the same nodes and each its own edges. */
static bool repeats_ids(const struct dataset *dataset) {
    return dataset->collection.names.count && dataset->collection.distinct_ids.count < dataset->ids.count;
}

int graph_sketch_write(struct meta_graph *meta, const struct feature_space *features, const struct dataset *dataset,
                       struct error *err) {
    struct graph_digests digests;
    struct known_graph graph = {0};
    bool is_sampled = feature_space_learnt_nodes(features) && !repeats_ids(dataset);
    int rc = take_digests(dataset, &digests, err);
    if (rc == 0 && is_sampled)
        rc = find_known_graph(feature_space_learnt_nodes(features), dataset, &graph, err);
    if (rc == 0) {
        json_t *document = json_pack("{s:i, s:o, s:o}", "format_version", FORMAT_VERSION, "by_ids",
                                     json_sprintf("%016" PRIx64, digests.by_ids), "by_shape",
                                     json_sprintf("%016" PRIx64, digests.by_shape));
        if (graph.edges.count)
            document = add_sample(document, &graph.edges);
        rc = collection_set_json(meta, SKETCH_COLLECTION, document, err);
    }
    known_graph_release(&graph);
    return rc;
}

static int report_damage(const struct meta_graph *meta, struct error *err) {
    return error_set(err, DAMAGE_HINT, "'%s' is corrupt: its sketch of the graph is unsound", meta->origin);
}

static int read_document(const struct meta_graph *meta, json_t *document, size_t rows, struct graph_sketch *sketch,
                         struct error *err) {
    const char *by_ids, *by_shape;
    if (format_refuse_newer(document, FORMAT_VERSION, meta->origin, err) < 0)
        return -1;
    if (json_unpack(document, "{s:s, s:s}", "by_ids", &by_ids, "by_shape", &by_shape) < 0)
        return report_damage(meta, err);
    sketch->exists = true;
    sketch->digests = (struct graph_digests){strtoull(by_ids, NULL, 16), strtoull(by_shape, NULL, 16)};
    sketch->is_whole = json_is_true(json_object_get(document, "is_whole"));
    const json_t *sample = json_object_get(document, "sample");
    for (size_t i = 0; i < json_array_size(sample); i += 2) {
        json_int_t a = json_integer_value(json_array_get(sample, i));
        json_int_t b = json_integer_value(json_array_get(sample, i + 1));
        if (a < 0 || b <= a || (size_t)b >= rows)
            return report_damage(meta, err);
        if (edge_list_add(&sketch->sample, (struct edge){(int32_t)a, (int32_t)b}, err) < 0)
            return -1;
    }
    return 0;
}

int graph_sketch_read(const struct meta_graph *meta, const struct feature_space *features, struct graph_sketch *sketch,
                      struct error *err) {
    *sketch = (struct graph_sketch){0};
    if (!meta_graph_blobs(meta, SKETCH_COLLECTION))
        return 0;
    json_t *document = collection_get_json(meta, SKETCH_COLLECTION, err);
    size_t rows = feature_space_learnt_nodes(features) ? feature_space_learnt_nodes(features)->count : 0;
    int rc = document ? read_document(meta, document, rows, sketch, err) : -1;
    json_decref(document);
    return rc;
}

void graph_sketch_release(struct graph_sketch *sketch) {
    edge_list_release(&sketch->sample);
    *sketch = (struct graph_sketch){0};
}

/* Among the pairs of shared nodes that the sample speaks for: how many are edges of each graph, and of both. */
struct shared_edges {
    size_t old, new, both;
    /* What `both` comes to if the old graph's ids are moved along by a little. Unrelated graphs share that many, since
     * files tend to number neighbours in a row and hubs first. */
    double by_chance;
    bool has_few_nodes; /* the shared ones are under a tenth of either graph's */
};

static struct shared_edges measure_overlap(const struct graph_sketch *sketch, const struct known_graph *graph) {
    struct shared_edges overlap = {0};
    double limit = sketch->is_whole ? INFINITY : 0;
    for (const struct edge *edge = sketch->sample.items; edge < sketch->sample.items + sketch->sample.count; edge++) {
        limit = fmax(limit, key_of(*edge));
        if (!graph->has_row[edge->a] || !graph->has_row[edge->b])
            continue;
        overlap.old++;
        overlap.both += edge_list_contains(&graph->edges, *edge);
        for (int32_t shift = -CONTROL_SHIFTS; shift <= CONTROL_SHIFTS; shift++)
            if (shift && edge_list_contains(&graph->edges, (struct edge){edge->a + shift, edge->b + shift}))
                overlap.by_chance += 0.5 / CONTROL_SHIFTS;
    }
    for (size_t i = 0; i < graph->edges.count; i++)
        overlap.new += key_of(graph->edges.items[i]) <= limit;
    return overlap;
}

/* The nodes are the same if one graph has half of the other's edges, as after growing or shrinking, or if the two share
 * far more than chance would give, as when most edges turn over from one night to the next. */
static bool shows_other_nodes(struct shared_edges overlap) {
    bool shares_half = overlap.both > 0 && 2 * overlap.both >= MIN(overlap.old, overlap.new);
    bool beats_chance = (double)overlap.both >= 3 * overlap.by_chance + 5;
    bool can_tell = MAX(overlap.old, overlap.new) >= FEWEST_EDGES && overlap.new >= FEWEST_NEW_EDGES;
    if (overlap.has_few_nodes && !overlap.both)
        return true;
    return can_tell && !shares_half && !beats_chance;
}

int graph_sketch_has_other_nodes(const struct graph_sketch *sketch, const struct feature_space *features,
                                 const struct dataset *dataset, struct error *err) {
    if (!sketch->sample.count)
        return 0;
    struct known_graph graph;
    const struct names *known = feature_space_learnt_nodes(features);
    int rc = find_known_graph(known, dataset, &graph, err);
    if (rc == 0 && graph.rows) {
        struct shared_edges overlap = measure_overlap(sketch, &graph);
        overlap.has_few_nodes = 10 * graph.rows < MIN(known->count, dataset_feature_space(dataset).nodes->count);
        rc = shows_other_nodes(overlap);
    }
    known_graph_release(&graph);
    return rc;
}

int graph_sketch_is_relabelled(const struct graph_sketch *sketch, const struct dataset *dataset, struct error *err) {
    struct graph_digests digests;
    if (!sketch->exists)
        return 0;
    if (take_digests(dataset, &digests, err) < 0)
        return -1;
    return digests.by_shape == sketch->digests.by_shape && digests.by_ids != sketch->digests.by_ids;
}
