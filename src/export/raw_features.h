/* From a request to the matrix of features that a model is fed: dataset/scaling.c and model/feeds.c, in ops. */
#ifndef GAE_EXPORT_RAW_FEATURES_H
#define GAE_EXPORT_RAW_FEATURES_H

#include "export/raw_edges.h"

struct raw_features {
    struct sparse_ports matrix;
    struct port is_known; /* for each node, whether the model has a learnt row for it; NO_PORT if it has no such rows */
};

/* `table` is raw_table_read's or raw_matrix_rows', or NO_PORT for a model without features. */
struct raw_features raw_features_make(struct raw_request *r, struct port table);
/* What --matrix-features makes of a request's records, in the form of raw_table_read. */
struct port raw_matrix_rows(struct raw_request *r, struct edge_ports records);
/* Each row twice. */
struct sparse_ports raw_cover_features(struct builder *b, struct sparse_ports features);

#endif
