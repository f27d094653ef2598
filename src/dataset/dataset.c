#include "dataset/dataset.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

int dataset_count(const struct dataset *dataset, struct dataset_counts *counts, struct error *err) {
    *counts = (struct dataset_counts){
        .nodes = dataset->ids.count,
        .self_loops = (size_t)dataset->self_loops,
        .feature_columns = (size_t)dataset->features.columns,
        .feature_nonzeros = csr_entries(&dataset->features),
        .classes = dataset->class_names.count,
    };
    bool *linked = alloc_array(counts->nodes, sizeof *linked, err);
    if (!linked)
        return -1;
    for (int role = EDGES_TRAIN; role <= EDGES_TEST; role++) {
        const struct edge_list *edges = &dataset->edges[role];
        counts->edges += edges->count;
        for (size_t i = 0; i < edges->count; i++)
            linked[edges->items[i].a] = linked[edges->items[i].b] = true;
    }
    for (size_t node = 0; node < counts->nodes; node++)
        counts->isolated_nodes += !linked[node];
    free(linked);
    return 0;
}

struct feature_space dataset_feature_space(const struct dataset *dataset) {
    size_t columns = (size_t)dataset->features.columns;
    if (!columns)
        return (struct feature_space){FEATURES_NONE, dataset->ids.count, &dataset->ids};
    if (!dataset->feature_names.count)
        return (struct feature_space){FEATURES_UNNAMED, columns, NULL};
    return (struct feature_space){FEATURES_NAMED, columns, &dataset->feature_names};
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
    return digest_finish(&digest);
}

void dataset_release(struct dataset *dataset) {
    names_release(&dataset->ids);
    for (int role = 0; role < EDGE_ROLES; role++)
        edge_list_release(&dataset->edges[role]);
    csr_release(&dataset->features);
    names_release(&dataset->feature_names);
    csr_release(&dataset->labels);
    names_release(&dataset->class_names);
    for (int role = 0; role < NODE_ROLES; role++)
        free(dataset->public_split[role].items);
    *dataset = (struct dataset){0};
}

const char *feature_kind_name(enum feature_kind kind) {
    return kind == FEATURES_NONE ? "none" : kind == FEATURES_UNNAMED ? "unnamed" : "named";
}

bool split_rules_equal(const struct split_rule *a, const struct split_rule *b) {
    const double text_rounding = 1e-12;
    if (fabs(a->val - b->val) > text_rounding || fabs(a->test - b->test) > text_rounding)
        return false;
    return a->seed == b->seed || a->val + a->test == 0;
}
