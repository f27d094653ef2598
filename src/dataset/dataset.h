/* A graph that is ready for training: nodes, split edges, features and labels. A zeroed dataset is empty. */
#ifndef GAE_DATASET_DATASET_H
#define GAE_DATASET_DATASET_H

#include "base/digest.h"
#include "base/names.h"
#include "dataset/collection.h"
#include "dataset/edges.h"
#include "dataset/kind.h"
#include "dataset/preprocessing.h"
#include "tensor/csr.h"

enum { MOST_NODES = 200000000, MOST_EDGES = INT32_MAX, MOST_FEATURE_COLUMNS = 200000000 };

enum edge_role { EDGES_TRAIN, EDGES_VAL, EDGES_TEST, EDGES_VAL_ABSENT, EDGES_TEST_ABSENT, EDGE_ROLES };
enum node_role { NODES_TRAIN, NODES_VAL, NODES_TEST, NODE_ROLES };

static inline enum edge_role absent_role(enum edge_role role) {
    return role == EDGES_VAL ? EDGES_VAL_ABSENT : EDGES_TEST_ABSENT;
}

/* Training ends at `val_after` and validation at `test_after`, each with that time included. The data ends at `last`.
 */
struct time_cuts {
    double val_after, test_after, last;
};

/* What the hash of an edge takes beside its ids. */
enum split_salt {
    SALT_NEVER,    /* nothing, even in a collection, where equal ids then mean equal sets: the rule of version 0.1 */
    SALT_UNNEEDED, /* nothing, since there is one graph */
    SALT_BY_GRAPH, /* the name of its graph */
};

struct split_rule {
    int64_t seed;
    double val, test; /* the expected fractions of edges */
    /* By role, a positive digest of a set of pairs that the user listed, or 0 for one that is hashed or drawn. The
     * share of a listed set holds nothing out, but still says which hashes the other set takes. */
    int64_t own[EDGE_ROLES];
    enum split_salt salt;
    bool by_time; /* the latest new links are held out, and not hashed ones */
    struct time_cuts cuts;
};

#define DEFAULT_SPLIT ((struct split_rule){.val = 0.05, .test = 0.10, .salt = SALT_UNNEEDED})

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
    const struct names *names;                 /* of the columns, or of the nodes; NULL if unnamed */
    const struct preprocessing *preprocessing; /* what was done to the data; NULL if that is unknown */
    /* A model with features may also have a learnt row for each of `nodes`, after the rows of the columns. */
    const struct names *nodes;
    bool has_node_rows;
};

static inline size_t feature_space_rows(const struct feature_space *space) {
    return space->width + (space->has_node_rows ? space->nodes->count : 0);
}

/* The nodes that have a row; NULL if the rows are only for feature columns. */
static inline const struct names *feature_space_learnt_nodes(const struct feature_space *space) {
    if (space->has_node_rows)
        return space->nodes;
    return space->kind == FEATURES_NONE ? space->names : NULL;
}

/* The row of the first of those. */
static inline size_t feature_space_first_node(const struct feature_space *space) {
    return space->kind == FEATURES_NONE ? 0 : space->width;
}

struct dataset {
    struct names ids;                   /* one for each node; a collection's may repeat (see name_list.h) */
    struct edge_list edges[EDGE_ROLES]; /* each merged and without self-loops; weights, if any, are positive */
    struct graph_kind kind;
    uint8_t *sides; /* each node's enum side; NULL without sides */
    /* With times: every record, earliest first. Its weight is the highest that its pair has had so far, or 1 if the
     * graph is not weighted; or 0 while the pair is too weak to be a link. Under a split by time, a link to a node that
     * is new since the last cut is only here, and in none of the sets. */
    struct edge_list records;
    struct edge_list weak; /* with sides or direction, but no times: the pairs that a threshold dropped, merged */
    struct split_rule split;
    int64_t self_loops;         /* that the input had; the model gives every node one */
    struct csr features;        /* no columns if there are none */
    struct names feature_names; /* empty if unnamed */
    struct csr labels;          /* nodes x classes: a node may have none, or several */
    struct names class_names;
    struct row_list classless;                /* the nodes that are known to have no class, and so are not unlabelled */
    struct row_list public_split[NODE_ROLES]; /* empty unless the data came with one */
    bool synthetic;
    bool has_given_order; /* the nodes are in the order of a featureless model's rows, by the user's word */
    struct collection collection;
    struct preprocessing preprocessing;
};

static inline bool record_is_link(const struct edge_list *records, size_t index) {
    return edge_list_weight(records, index) > 0;
}

/* Without sides, every node is on the first. */
static inline enum side dataset_side(const struct dataset *dataset, int32_t node) {
    return dataset->sides ? dataset->sides[node] : FIRST_SIDE;
}

static inline bool dataset_can_be_source(const struct dataset *dataset, int32_t node) {
    return dataset_side(dataset, node) == FIRST_SIDE;
}

static inline bool dataset_can_be_target(const struct dataset *dataset, int32_t node) {
    return !dataset->sides || dataset->sides[node] == SECOND_SIDE;
}

/* The side that has all the labels, or SIDES. What they teach says nothing about the other side's nodes. */
enum side dataset_labelled_side(const struct dataset *dataset);

static inline bool dataset_is_on_side(const struct dataset *dataset, int32_t node, enum side side) {
    return side == SIDES || !dataset->sides || dataset->sides[node] == side;
}

/* A pair with its source first. Lists keep an edge between two sides with its lower end first, like any other. */
static inline struct edge dataset_orient(const struct dataset *dataset, struct edge pair) {
    bool is_backwards = dataset_side(dataset, pair.a) > dataset_side(dataset, pair.b);
    return is_backwards ? (struct edge){pair.b, pair.a} : pair;
}

/* A pair as the dataset's lists would have it. */
static inline struct edge dataset_key(const struct dataset *dataset, struct edge pair) {
    return dataset->kind.is_directed ? pair : edge_ordered(pair.a, pair.b);
}

/* A node's id as the user wrote it. */
static inline const char *dataset_id(const struct dataset *dataset, int32_t node) {
    return dataset->sides ? id_without_mark(dataset->ids.items[node]) : dataset->ids.items[node];
}

/* Once `kind` and `ids` are set: find the nodes' sides, and tell the lists whether they are directed. */
int dataset_apply_kind(struct dataset *dataset, struct error *err);

/* Of a larger held-out set, this many pairs are scored. That gives an AUC to about 0.0003. */
enum { MOST_SCORED_PAIRS = 1000000 };
/* Add the pairs of a held-out set that are scored, in their order and without weights. They are evenly spaced, and all
 * of a set that the user listed. */
int dataset_add_scored_pairs(const struct dataset *dataset, enum edge_role role, struct edge_list *pairs,
                             struct error *err);

struct dataset_counts {
    size_t nodes, edges, self_loops, feature_columns, feature_nonzeros, classes, isolated_nodes;
    size_t graphs, nodes_without_features, unlabelled_nodes, second_side_nodes;
};

/* Rows from `begin` to before `end`. */
struct node_range {
    int32_t begin, end;
};

/* A dataset that is no collection is one graph. No edge or held-out non-edge joins two graphs. */
size_t dataset_graph_count(const struct dataset *dataset);
struct node_range dataset_graph_nodes(const struct dataset *dataset, size_t graph);
/* The number of the graph that has this node; 0 if the dataset is no collection. */
size_t dataset_graph_of(const struct dataset *dataset, int32_t node);
/* Copy one graph, with its part of the split, as a dataset that is no collection. A small graph may have no training
 * or held-out edges. Release `single` after a failure too. */
int dataset_take_graph(const struct dataset *dataset, size_t graph, struct dataset *single, struct error *err);
/* What a model sees in place of features: a 1 in each node's column of dataset_feature_space. */
int dataset_identity_features(const struct dataset *dataset, struct csr *features, struct error *err);

int dataset_count(const struct dataset *dataset, struct dataset_counts *counts, struct error *err);
struct feature_space dataset_feature_space(const struct dataset *dataset);
/* A digest of all that training depends on. */
struct digest_text dataset_digest(const struct dataset *dataset);
void dataset_release(struct dataset *dataset);

/* "none", "unnamed" or "named", as stored in files. */
const char *feature_kind_name(enum feature_kind kind);
/* "own_val" and so on: the name in files of a rule's `own[role]`, from EDGES_VAL on. */
const char *split_own_name(enum edge_role role);
bool split_has_own(const struct split_rule *rule);
bool time_cuts_are_sound(const struct time_cuts *cuts);
/* NULL if memory runs out. */
json_t *time_cuts_to_json(const struct time_cuts *cuts);
/* The seed by which one of the dataset's graphs is split. */
uint64_t split_seed_of_graph(const struct dataset *dataset, size_t graph);
/* Whether both hold out the same edges of one graph. Non-edges, salts and the times of cuts do not count. */
bool split_rules_equal(const struct split_rule *a, const struct split_rule *b);

#endif
