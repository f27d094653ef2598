/* All that is computed once for a set of edges, so that the statistics of any pair are then quick. */
#ifndef GAE_MODEL_PAIR_PAIR_GRAPH_H
#define GAE_MODEL_PAIR_PAIR_GRAPH_H

#include "base/random.h"
#include "dataset/dataset.h"
#include "kernels/walks.h"
#include "model/pair/activity.h"
#include "model/pair/likeness.h"

enum node_statistic {
    NODE_DEGREE,
    NODE_IS_ISOLATED,
    NODE_INVERSE_DEGREE,
    NODE_MISSING_EDGES,
    NODE_NEIGHBOURS_DEGREE,
    NODE_NEIGHBOURS_INVERSE_DEGREE,
    NODE_LARGEST_NEIGHBOUR,
    NODE_CLUSTERING,
    NODE_TRIANGLES,
    NODE_COMPONENT_SIZE,
    NODE_RETURN_4,
    NODE_RETURN_8,
    NODE_RETURN_16,
    NODE_HOMOPHILY,
    NODE_STATISTICS
};

enum graph_statistic {
    GRAPH_NODES,
    GRAPH_MEAN_DEGREE,
    GRAPH_DEGREE_SPREAD,
    GRAPH_ISOLATED,
    GRAPH_LEAVES,
    GRAPH_ISOLATED_PER_LEAF,
    GRAPH_CLUSTERING,
    GRAPH_ASSORTATIVITY,
    GRAPH_RETURN_8,
    GRAPH_SMALL_COMPONENTS,
    GRAPH_HAS_FEATURES,
    GRAPH_HOMOPHILY,
    GRAPH_FEATURE_SPREAD,
    GRAPH_STATISTICS
};

/* The reduced features as they are, and averaged over walks of one step and of three. */
enum { SMOOTHINGS = 3 };

/* A node's place in its connected component. */
struct membership {
    int32_t component; /* its first node */
    float size;        /* as NODE_COMPONENT_SIZE has it */
    /* If every edge of the component joins its two sides: this one's sign, times how unlikely that is by chance. */
    float side;
};

struct node_profile {
    float statistics[NODE_STATISTICS];
    float norms[WALK_LEVELS]; /* of its walks */
    struct membership member;
};

enum { COUNTED_DEGREES = 64 };

/* A tenth of the edges, chosen by a hash of their ends. The folds of one key part the edges among them. */
enum { FOLDS = 10 };

struct fold {
    uint64_t key;
    int number;
};

/* `edge` is as a merged list has it. */
static inline int fold_of(uint64_t key, struct edge edge) {
    return (int)(hash_mix(key ^ hash_mix((uint64_t)edge.a << 32 | (uint32_t)edge.b)) % FOLDS);
}

/* What a pair graph is made from. It borrows all of it. */
struct pair_source {
    const struct dataset *dataset; /* only for its nodes: their sides, and their division into graphs */
    const struct csr *edges;       /* has the pattern of A + I, with sorted rows; an arc counts as an edge */
    const struct likeness *likeness;
    const struct cpu *cpu;
    const struct edge_snapshot *snapshot; /* the same edges; NULL for a model that knows neither arcs nor times */
    bool uses_arcs;                       /* a pair has a source and a target */
    bool forecasts;                       /* the question is which links come next, and not which are missing */
    /* Only the statistics that kernels/near.h can give are made, and the others are zero. Features are not used. */
    bool is_near;
};

/* Whether the pair is one of its edges, in this direction if they have one. */
bool pair_source_has(const struct pair_source *source, struct edge pair);

/* Must not move. A zeroed value is safe to release. */
struct pair_graph {
    struct pair_source source;
    struct csr visible;        /* the source's edges without the hidden ones; empty if none are hidden */
    struct edge_snapshot kept; /* likewise for its snapshot */
    struct arcs arcs;
    struct activity activity;
    struct walks walks;
    struct membership *members;
    float missing_edges[COUNTED_DEGREES]; /* NODE_MISSING_EDGES by degree */
    struct node_profile *profiles;        /* NULL if the source is near */
    const float *smooth[SMOOTHINGS];      /* NULL without features */
    float statistics[GRAPH_STATISTICS];
};

/* Nothing in the result depends on the edges of `hidden`, which may be NULL. Release `graph` after a failure too. */
int pair_graph_build(struct pair_graph *graph, const struct pair_source *source, const struct fold *hidden,
                     struct error *err);
void pair_graph_release(struct pair_graph *graph);
/* Work out a node's profile in a graph whose source is near. */
void pair_graph_near_profile(const struct pair_graph *graph, int32_t node, struct node_profile *profile);
/* The most that a pair graph and the reduced features take. `entries` are those of the source's edges. */
double pair_graph_bytes(const struct dataset *dataset, size_t entries, bool is_near);

#endif
