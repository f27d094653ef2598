/* A dataset's training edges and features, stored part by part, so that a batch reads only its own rows. The file lasts
 * as long as one job, whose ranks all read it, so it is in the machine's own byte order and has no version. */
#ifndef GAE_DATASET_PARTS_FILE_H
#define GAE_DATASET_PARTS_FILE_H

#include "base/file.h"
#include "base/staged.h"
#include "dataset/dataset.h"

/* Fill `file`, which is new. `features` are those that the model takes. */
int parts_file_write(struct staged_file *file, const struct dataset *dataset, const struct csr *features,
                     const int32_t *part_of, int32_t parts, struct error *err);

struct parts_header {
    int32_t parts;
    int32_t index_bits; /* a node's place is its part, shifted by these, plus its index in that part */
    int32_t feature_columns;
    bool has_dense_features, has_weights, has_sides, is_directed, is_collection;
};

/* A zeroed value is closed. */
struct parts_file {
    struct input_file input;
    struct parts_header header;
    struct part_extent {
        uint64_t offset, bytes;
        int64_t nodes, feature_entries;
    } * extents;
    struct buffer records; /* of the last batch */
};

/* The subgraph of some parts' nodes, which are numbered anew. A zeroed value is safe to release. */
struct batch {
    /* It has the training edges, the kind, the sides, and the numbers of nodes and graphs, but no names. */
    struct dataset graph;
    struct csr features;
    struct edge *outside; /* for each node, the edges to other parts of which it is the end `a`, and the end `b` */
};

/* Close the file after a failure too. */
int parts_file_open(struct parts_file *file, const char *path, struct error *err);
/* Replace the contents of `batch`. */
int parts_file_read(struct parts_file *file, const int32_t *parts, size_t count, struct batch *batch,
                    struct error *err);
void parts_file_close(struct parts_file *file);
void batch_release(struct batch *batch);

#endif
