/* A graph that is ready for training: nodes, split edges, features and labels. A zeroed dataset is empty. */
#ifndef GAE_DATASET_DATASET_H
#define GAE_DATASET_DATASET_H

#include "base/digest.h"
#include "base/names.h"
#include "dataset/edges.h"
#include "tensor/csr.h"

enum { MOST_NODES = 200000000, MOST_FEATURE_COLUMNS = 200000000, LONGEST_NAME = 4096 };

enum edge_role { EDGES_TRAIN, EDGES_VAL, EDGES_TEST, EDGES_VAL_ABSENT, EDGES_TEST_ABSENT, EDGE_ROLES };
enum node_role { NODES_TRAIN, NODES_VAL, NODES_TEST, NODE_ROLES };

struct split_rule {
    int64_t seed;
    double val, test; /* the expected fractions of edges */
};

#define DEFAULT_SPLIT ((struct split_rule){0, 0.05, 0.10})

struct row_list {
    int32_t *items;
    size_t count;
};

enum feature_kind {
    FEATURES_NONE, /* the model sees the identity matrix, so its columns are the nodes */
    FEATURES_UNNAMED,
    FEATURES_NAMED,
};

/* What the rows of a model's input layer mean. */
struct feature_space {
    enum feature_kind kind;
    size_t width;
    const struct names *names; /* of the columns, or of the nodes; NULL if unnamed */
};

struct dataset {
    struct names ids;
    struct edge_list edges[EDGE_ROLES]; /* each merged, and without self-loops */
    struct split_rule split;
    int64_t self_loops;         /* that the input had; the model gives every node one */
    struct csr features;        /* no columns if there are none */
    struct names feature_names; /* empty if unnamed */
    struct csr labels;          /* nodes x classes: a node may have none, or several */
    struct names class_names;
    struct row_list public_split[NODE_ROLES]; /* empty unless the data came with one */
    bool synthetic;
};

struct dataset_counts {
    size_t nodes, edges, self_loops, feature_columns, feature_nonzeros, classes, isolated_nodes;
};

int dataset_count(const struct dataset *dataset, struct dataset_counts *counts, struct error *err);
struct feature_space dataset_feature_space(const struct dataset *dataset);
/* Of all that training depends on. */
struct digest_text dataset_digest(const struct dataset *dataset);
void dataset_release(struct dataset *dataset);

/* "none", "unnamed" or "named", as stored in files. */
const char *feature_kind_name(enum feature_kind kind);
bool split_rules_equal(const struct split_rule *a, const struct split_rule *b);

#endif
