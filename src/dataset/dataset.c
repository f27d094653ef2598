#include "dataset/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name_list.h"
#include "base/random.h"

size_t dataset_graph_count(const struct dataset *dataset) {
    return MAX(dataset->collection.names.count, 1);
}

struct node_range dataset_graph_nodes(const struct dataset *dataset, size_t graph) {
    const int32_t *start = dataset->collection.node_start;
    return start ? (struct node_range){start[graph], start[graph + 1]}
                 : (struct node_range){0, (int32_t)dataset->ids.count};
}

size_t dataset_graph_of(const struct dataset *dataset, int32_t node) {
    size_t low = 0, high = dataset->collection.names.count;
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        if (dataset->collection.node_start[middle] <= node)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int dataset_apply_kind(struct dataset *dataset, struct error *err) {
    for (int role = 0; role < EDGE_ROLES; role++)
        dataset->edges[role].is_directed = dataset->kind.is_directed;
    dataset->records.is_directed = dataset->weak.is_directed = dataset->kind.is_directed;
    if (!dataset->kind.has_sides)
        return 0;
    if (!(dataset->sides = alloc_array(dataset->ids.count, sizeof *dataset->sides, err)))
        return -1;
    for (size_t node = 0; node < dataset->ids.count; node++)
        dataset->sides[node] = side_of_id(dataset->ids.items[node]);
    return 0;
}

enum side dataset_labelled_side(const struct dataset *dataset) {
    const struct csr *labels = &dataset->labels;
    bool has_labels[SIDES] = {0};
    for (int32_t node = 0; dataset->sides && labels->row_start && node < labels->rows; node++)
        has_labels[dataset->sides[node]] |= labels->row_start[node + 1] > labels->row_start[node];
    if (has_labels[FIRST_SIDE] == has_labels[SECOND_SIDE])
        return SIDES;
    return has_labels[FIRST_SIDE] ? FIRST_SIDE : SECOND_SIDE;
}

int dataset_add_scored_pairs(const struct dataset *dataset, enum edge_role role, struct edge_list *pairs,
                             struct error *err) {
    const struct edge_list *all = &dataset->edges[role];
    size_t count = dataset->split.own[role] ? all->count : MIN(all->count, MOST_SCORED_PAIRS);
    for (size_t i = 0; i < count; i++)
        if (edge_list_add(pairs, all->items[i * all->count / count], err) < 0)
            return -1;
    return 0;
}

static int copy_rows(const struct csr *matrix, struct node_range rows, struct csr *part, struct error *err) {
    int64_t first = matrix->row_start[rows.begin];
    size_t entries = (size_t)(matrix->row_start[rows.end] - first);
    if (csr_allocate(part, rows.end - rows.begin, matrix->columns, entries, err) < 0)
        return -1;
    for (int32_t row = rows.begin; row < rows.end; row++) {
        part->row_start[row - rows.begin + 1] = matrix->row_start[row + 1] - first;
        for (int64_t at = matrix->row_start[row]; at < matrix->row_start[row + 1]; at++)
            part->column[at - first] = csr_column_at(matrix, row, at);
    }
    memcpy(part->value, matrix->value + first, entries * sizeof *part->value);
    return 0;
}

static int copy_nodes(const struct row_list *list, struct node_range nodes, struct row_list *part, struct error *err) {
    if (list->count && !(part->items = alloc_array(list->count, sizeof *part->items, err)))
        return -1;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] >= nodes.begin && list->items[i] < nodes.end)
            part->items[part->count++] = list->items[i] - nodes.begin;
    return 0;
}

static int copy_pairs(const struct dataset *dataset, struct node_range nodes, struct dataset *single,
                      struct error *err) {
    const struct edge_list *records = &dataset->records, weak = edge_list_slice(&dataset->weak, nodes.begin, nodes.end);
    for (int role = 0; role < EDGE_ROLES; role++) {
        struct edge_list own = edge_list_slice(&dataset->edges[role], nodes.begin, nodes.end);
        if (edge_list_add_all(&single->edges[role], &own, -nodes.begin, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < records->count; i++)
        if (records->items[i].a >= nodes.begin && records->items[i].a < nodes.end &&
            edge_list_add_item(&single->records, records, i, -nodes.begin, err) < 0)
            return -1;
    return edge_list_add_all(&single->weak, &weak, -nodes.begin, err);
}

int dataset_take_graph(const struct dataset *dataset, size_t graph, struct dataset *single, struct error *err) {
    struct node_range nodes = dataset_graph_nodes(dataset, graph);
    *single = (struct dataset){.kind = dataset->kind, .split = dataset->split, .synthetic = dataset->synthetic};
    for (int32_t node = nodes.begin; node < nodes.end; node++)
        if (name_list_append(&single->ids, dataset->ids.items[node], err) < 0)
            return -1;
    if (dataset_apply_kind(single, err) < 0 || copy_pairs(dataset, nodes, single, err) < 0)
        return -1;
    for (int role = 0; role < NODE_ROLES; role++)
        if (copy_nodes(&dataset->public_split[role], nodes, &single->public_split[role], err) < 0)
            return -1;
    if (copy_rows(&dataset->features, nodes, &single->features, err) < 0 || csr_densify(&single->features, err) < 0 ||
        copy_rows(&dataset->labels, nodes, &single->labels, err) < 0 ||
        names_add_all(&single->feature_names, &dataset->feature_names, err) < 0 ||
        names_add_all(&single->class_names, &dataset->class_names, err) < 0)
        return -1;
    return preprocessing_copy(&single->preprocessing, &dataset->preprocessing, err);
}

int dataset_identity_features(const struct dataset *dataset, struct csr *features, struct error *err) {
    if (csr_identity(features, (int32_t)dataset->ids.count, err) < 0)
        return -1;
    const struct names *distinct = &dataset->collection.distinct_ids;
    if (!distinct->count)
        return 0;
    for (int32_t node = 0; node < features->rows; node++)
        features->column[node] = names_find(distinct, dataset->ids.items[node]);
    features->columns = (int32_t)distinct->count;
    features->symmetric = false;
    return 0;
}

static size_t count_empty_rows(const struct csr *matrix) {
    size_t count = 0;
    for (int32_t row = 0; row < matrix->rows; row++)
        count += matrix->row_start[row] == matrix->row_start[row + 1];
    return count;
}

static void count_edges(const struct edge_list *edges, bool *linked, struct dataset_counts *counts) {
    counts->edges += edges->count;
    for (size_t i = 0; i < edges->count; i++)
        linked[edges->items[i].a] = linked[edges->items[i].b] = true;
}

/* The links that are in none of the sets. */
static int list_unscored_links(const struct dataset *dataset, struct edge_list *links, struct error *err) {
    const struct edge_list *records = &dataset->records;
    for (size_t i = 0; dataset->split.by_time && i < records->count; i++) {
        bool is_unscored = record_is_link(records, i) && records->times[i] > dataset->split.cuts.val_after;
        for (int role = EDGES_TRAIN; is_unscored && role <= EDGES_TEST; role++)
            is_unscored = !edge_list_contains(&dataset->edges[role], records->items[i]);
        if (is_unscored && edge_list_add(links, records->items[i], err) < 0)
            return -1;
    }
    return edge_list_merge(links, dataset->ids.count, err);
}

int dataset_count(const struct dataset *dataset, struct dataset_counts *counts, struct error *err) {
    *counts = (struct dataset_counts){
        .nodes = dataset->ids.count,
        .self_loops = (size_t)dataset->self_loops,
        .feature_columns = (size_t)dataset->features.columns,
        .feature_nonzeros = csr_entries(&dataset->features),
        .classes = dataset->class_names.count ? dataset->class_names.count : dataset->collection.class_names.count,
        .graphs = dataset_graph_count(dataset),
        .nodes_without_features = count_empty_rows(&dataset->features),
        .unlabelled_nodes = count_empty_rows(&dataset->labels),
    };
    bool *linked = alloc_array(counts->nodes, sizeof *linked, err);
    if (!linked)
        return -1;
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++)
        count_edges(&dataset->edges[role], linked, counts);
    struct edge_list unscored = {.is_directed = dataset->kind.is_directed};
    int rc = list_unscored_links(dataset, &unscored, err);
    count_edges(&unscored, linked, counts);
    for (size_t node = 0; node < counts->nodes; node++) {
        counts->isolated_nodes += !linked[node];
        counts->second_side_nodes += dataset_side(dataset, (int32_t)node) == SECOND_SIDE;
    }
    edge_list_release(&unscored);
    free(linked);
    return rc;
}

struct feature_space dataset_feature_space(const struct dataset *dataset) {
    size_t columns = (size_t)dataset->features.columns;
    const struct names *nodes = dataset->collection.names.count ? &dataset->collection.distinct_ids : &dataset->ids;
    struct feature_space space = {.width = columns, .preprocessing = &dataset->preprocessing, .nodes = nodes};
    if (!columns) {
        space.kind = FEATURES_NONE;
        space.width = nodes->count;
        space.names = nodes;
    } else if (dataset->feature_names.count) {
        space.kind = FEATURES_NAMED;
        space.names = &dataset->feature_names;
    } else {
        space.kind = FEATURES_UNNAMED;
    }
    return space;
}

static void digest_kind(struct digest *digest, const struct dataset *dataset) {
    const struct edge_list *records = &dataset->records;
    digest_add_string(digest, kind_noun(&dataset->kind));
    digest_add_array(digest, records->items, records->count, sizeof *records->items);
    digest_add_array(digest, records->times, records->count, sizeof *records->times);
    digest_add_array(digest, records->weights, records->weights ? records->count : 0, sizeof *records->weights);
    if (dataset->split.by_time)
        digest_add(digest, &dataset->split.cuts, sizeof dataset->split.cuts);
}

struct digest_text dataset_digest(const struct dataset *dataset) {
    const struct csr *features = &dataset->features;
    struct digest digest = digest_start();
    digest_add_names(&digest, &dataset->ids);
    for (int role = 0; role < EDGE_ROLES; role++)
        digest_add_array(&digest, dataset->edges[role].items, dataset->edges[role].count, sizeof(struct edge));
    digest_add_names(&digest, &dataset->feature_names);
    digest_add_integer(&digest, features->columns);
    digest_add_array(&digest, features->row_start, (size_t)features->rows + 1, sizeof *features->row_start);
    digest_add_array(&digest, features->column, csr_entries(features), sizeof *features->column);
    digest_add_array(&digest, features->value, csr_entries(features), sizeof *features->value);
    /* Only where they exist, since runs have recorded the digests of datasets without them. */
    for (int role = EDGES_TRAIN; dataset->preprocessing.weighted && role <= EDGES_TEST; role++)
        for (size_t i = 0; i < dataset->edges[role].count; i++)
            digest_add(&digest, &(float){edge_list_weight(&dataset->edges[role], i)}, sizeof(float));
    if (dataset->collection.names.count)
        digest_add_array(&digest, dataset->collection.node_start, dataset->collection.names.count + 1, sizeof(int32_t));
    if (!kind_is_plain(&dataset->kind))
        digest_kind(&digest, dataset);
    return digest_finish(&digest);
}

void dataset_release(struct dataset *dataset) {
    names_release(&dataset->ids);
    for (int role = 0; role < EDGE_ROLES; role++)
        edge_list_release(&dataset->edges[role]);
    edge_list_release(&dataset->records);
    edge_list_release(&dataset->weak);
    free(dataset->sides);
    csr_release(&dataset->features);
    names_release(&dataset->feature_names);
    csr_release(&dataset->labels);
    names_release(&dataset->class_names);
    free(dataset->classless.items);
    for (int role = 0; role < NODE_ROLES; role++)
        free(dataset->public_split[role].items);
    collection_release(&dataset->collection);
    preprocessing_release(&dataset->preprocessing);
    *dataset = (struct dataset){0};
}

const char *feature_kind_name(enum feature_kind kind) {
    static const char *const NAMES[] = {
        [FEATURES_NONE] = "none", [FEATURES_UNNAMED] = "unnamed", [FEATURES_NAMED] = "named"};
    return NAMES[kind];
}

const char *split_own_name(enum edge_role role) {
    static const char *const NAMES[EDGE_ROLES] = {NULL, "own_val", "own_test", "own_val_absent", "own_test_absent"};
    return NAMES[role];
}

bool split_has_own(const struct split_rule *rule) {
    for (int role = EDGES_VAL; role < EDGE_ROLES; role++)
        if (rule->own[role])
            return true;
    return false;
}

bool time_cuts_are_sound(const struct time_cuts *cuts) {
    return isfinite(cuts->val_after) && cuts->val_after <= cuts->test_after && cuts->test_after <= cuts->last &&
           isfinite(cuts->last);
}

json_t *time_cuts_to_json(const struct time_cuts *cuts) {
    return json_pack("{s:f, s:f, s:f}", "val_after", cuts->val_after, "test_after", cuts->test_after, "last",
                     cuts->last);
}

uint64_t split_seed_of_graph(const struct dataset *dataset, size_t graph) {
    uint64_t seed = (uint64_t)dataset->split.seed;
    if (dataset->split.salt != SALT_BY_GRAPH || !dataset->collection.names.count)
        return seed;
    return hash_combine(seed, hash_text(dataset->collection.names.items[graph]));
}

static double hashed_share(const struct split_rule *rule) {
    return (rule->own[EDGES_VAL] ? 0 : rule->val) + (rule->own[EDGES_TEST] ? 0 : rule->test);
}

bool split_rules_equal(const struct split_rule *a, const struct split_rule *b) {
    const double text_rounding = 1e-12;
    if (a->own[EDGES_VAL] != b->own[EDGES_VAL] || a->own[EDGES_TEST] != b->own[EDGES_TEST])
        return false;
    if (hashed_share(a) == 0 && hashed_share(b) == 0)
        return true;
    if (a->by_time || b->by_time)
        return a->by_time && b->by_time;
    return a->seed == b->seed && fabs(a->val - b->val) <= text_rounding && fabs(a->test - b->test) <= text_rounding;
}
