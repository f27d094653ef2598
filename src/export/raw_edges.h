/* From a request's edges to the matrices that a model is fed: load/weights.c and dataset/adjacency.c, in ops. */
#ifndef GAE_EXPORT_RAW_EDGES_H
#define GAE_EXPORT_RAW_EDGES_H

#include "dataset/adjacency.h"
#include "export/request.h"

/* Vectors of one length: int64 row numbers, and float32 weights. */
struct edge_ports {
    struct port a, b, weights;
};

/* Add the inputs `edges` and, if the model reads them, `weights`. The request must know its nodes by now. */
struct edge_ports raw_edges_read(struct raw_request *r);
/* The edges that the loader would keep of those records: merged, without self-loops, and past the thresholds. */
struct edge_ports raw_edges_settle(struct raw_request *r, struct edge_ports records);
/* Each pair once, with its lower end first and its largest weight. */
struct edge_ports raw_edges_undirected(struct raw_request *r, struct edge_ports edges);
/* Each edge from both of its ends. */
struct edge_ports raw_edges_mirrored(struct builder *b, struct edge_ports edges);
struct edge_ports raw_edges_select(struct builder *b, struct edge_ports edges, struct port is_kept);

struct adjacency_ports {
    struct sparse_ports propagation, target;
};

/* Of undirected edges, each listed once, in the model's form. */
struct adjacency_ports raw_adjacency(struct raw_request *r, struct edge_ports edges);
/* Of the double cover of settled arcs. */
struct adjacency_ports raw_cover_adjacency(struct raw_request *r, struct edge_ports arcs);

/* One of the first four forms, which say how the entries are scaled. */
static inline enum adjacency_form adjacency_scaling(const struct config *config) {
    return config->adjacency % ADJACENCY_SYMMETRIC_NO_LOOPS;
}

#endif
