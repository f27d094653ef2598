#include "dataset/dataset_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "dataset/h5.h"

enum { FORMAT_VERSION = 1 };

static const char *const EDGE_PATHS[EDGE_ROLES] = {"/edges/train", "/edges/val", "/edges/test", "/edges/val_absent",
                                                   "/edges/test_absent"};
static const char *const NODE_PATHS[NODE_ROLES] = {"/public_split/train", "/public_split/val", "/public_split/test"};

struct member {
    char path[64];
};

static struct member member_of(const char *group, const char *name) {
    struct member member;
    snprintf(member.path, sizeof member.path, "%s/%s", group, name);
    return member;
}

static struct tensor integer_at(const int64_t *value) {
    return tensor_view(DTYPE_INT64, SHAPE_SCALAR, value);
}

static struct tensor real_at(const double *value) {
    return tensor_view(DTYPE_FLOAT64, SHAPE_SCALAR, value);
}

static void write_matrix(struct h5_file *file, const char *group, const struct csr *matrix) {
    struct shape entries = SHAPE_VECTOR(csr_entries(matrix));
    h5_write(file, member_of(group, "data").path, tensor_view(DTYPE_FLOAT32, entries, matrix->value));
    h5_write(file, member_of(group, "indices").path, tensor_view(DTYPE_INT32, entries, matrix->column));
    h5_write(file, member_of(group, "indptr").path,
             tensor_view(DTYPE_INT64, SHAPE_VECTOR(matrix->rows + 1), matrix->row_start));
    h5_write_attribute(file, group, "shape",
                       tensor_view(DTYPE_INT64, SHAPE_VECTOR(2), (int64_t[]){matrix->rows, matrix->columns}));
}

/* The simple view for other programs: a node's first class, or -1. */
static void write_first_labels(struct h5_file *file, const struct csr *labels) {
    int32_t *first = file->failed ? NULL : alloc_array((size_t)labels->rows, sizeof *first, file->err);
    file->failed = !first;
    for (int32_t row = 0; first && row < labels->rows; row++)
        first[row] = labels->row_start[row] < labels->row_start[row + 1] ? labels->column[labels->row_start[row]] : -1;
    h5_write(file, "/labels", tensor_view(DTYPE_INT32, SHAPE_VECTOR(labels->rows), first));
    free(first);
}

int dataset_write(const struct dataset *dataset, const char *path, struct error *err) {
    struct h5_file file;
    h5_create(&file, path, err);
    h5_write_attribute(&file, "/", "format_version", integer_at(&(int64_t){FORMAT_VERSION}));
    h5_write_attribute(&file, "/", "synthetic", integer_at(&(int64_t){dataset->synthetic}));
    h5_write_names(&file, "/nodes/id", &dataset->ids);
    for (int role = 0; role < EDGE_ROLES; role++)
        h5_write(&file, EDGE_PATHS[role],
                 tensor_view(DTYPE_INT32, SHAPE_MATRIX(dataset->edges[role].count, 2), dataset->edges[role].items));
    h5_write_attribute(&file, "/edges", "seed", integer_at(&dataset->split.seed));
    h5_write_attribute(&file, "/edges", "val_fraction", real_at(&dataset->split.val));
    h5_write_attribute(&file, "/edges", "test_fraction", real_at(&dataset->split.test));
    h5_write_attribute(&file, "/edges", "self_loops", integer_at(&dataset->self_loops));
    write_matrix(&file, "/features", &dataset->features);
    if (dataset->feature_names.count)
        h5_write_names(&file, "/features/names", &dataset->feature_names);
    write_first_labels(&file, &dataset->labels);
    write_matrix(&file, "/classes", &dataset->labels);
    h5_write_names(&file, "/classes/names", &dataset->class_names);
    for (int role = 0; dataset->public_split[NODES_TRAIN].count && role < NODE_ROLES; role++)
        h5_write(&file, NODE_PATHS[role],
                 tensor_view(DTYPE_INT32, SHAPE_VECTOR(dataset->public_split[role].count),
                             dataset->public_split[role].items));
    return h5_commit(&file);
}

static void check_kind(struct h5_file *file) {
    int64_t version = 0;
    if (file->failed)
        return;
    if (H5Aexists(file->id, "format_version") != 0)
        h5_read_attribute(file, "/", "format_version", integer_at(&version));
    if (!file->failed && version > FORMAT_VERSION) {
        error_set(file->err, "upgrade these tools, or load the graph again with this gae-load",
                  "'%s' has format version %" PRId64 ", but this program reads up to %d", file->path, version,
                  FORMAT_VERSION);
        file->failed = true;
    }
    if ((!h5_has(file, "edges") || version < 1) && !file->failed) {
        error_set(file->err, "give the file that gae-load wrote, such as RUN/dataset.h5", "'%s' is not a dataset",
                  file->path);
        file->failed = true;
    }
}

static void read_edges(struct h5_file *file, const char *path, size_t nodes, struct edge_list *edges) {
    struct shape shape = SHAPE_MATRIX(SHAPE_UNKNOWN, 2);
    if (!(edges->items = h5_read(file, path, DTYPE_INT32, &shape)))
        return;
    edges->count = edges->capacity = (size_t)shape.dims[0];
    for (size_t i = 0; i < edges->count && !file->failed; i++) {
        struct edge edge = edge_ordered(edges->items[i].a, edges->items[i].b);
        if (edge.a < 0 || edge.a == edge.b || (size_t)edge.b >= nodes)
            h5_reject(file, path, "has a pair that is not two different nodes");
    }
    file->failed = file->failed || edge_list_merge(edges, nodes, file->err) < 0;
}

static void read_matrix(struct h5_file *file, const char *group, size_t nodes, struct csr *matrix) {
    int64_t dims[2] = {0};
    struct shape entries = SHAPE_VECTOR(SHAPE_UNKNOWN);
    h5_read_attribute(file, group, "shape", tensor_view(DTYPE_INT64, SHAPE_VECTOR(2), dims));
    if (dims[0] != (int64_t)nodes || dims[1] < 0 || dims[1] > MOST_FEATURE_COLUMNS)
        h5_reject(file, group, "does not have one row for each node");
    *matrix = (struct csr){.rows = (int32_t)nodes, .columns = (int32_t)dims[1]};
    matrix->value = h5_read(file, member_of(group, "data").path, DTYPE_FLOAT32, &entries);
    matrix->column = h5_read(file, member_of(group, "indices").path, DTYPE_INT32, &entries);
    matrix->row_start = h5_read(file, member_of(group, "indptr").path, DTYPE_INT64, &SHAPE_VECTOR(nodes + 1));
    if (file->failed)
        return;
    struct tensor values = tensor_view(DTYPE_FLOAT32, entries, matrix->value);
    if (!csr_is_sound(matrix, shape_count(&entries)) || !tensor_is_finite(&values))
        h5_reject(file, group, "has an index out of range or a value that is not finite");
}

static void read_column_names(struct h5_file *file, const char *path, const struct csr *matrix, struct names *names) {
    h5_read_names(file, path, names);
    if (names->count != (size_t)matrix->columns)
        h5_reject(file, path, "does not have one name for each column");
}

static void read_rows(struct h5_file *file, const char *path, size_t nodes, struct row_list *rows) {
    struct shape shape = SHAPE_VECTOR(SHAPE_UNKNOWN);
    if ((rows->items = h5_read(file, path, DTYPE_INT32, &shape)))
        rows->count = shape_count(&shape);
    for (size_t i = 0; rows->items && i < rows->count; i++)
        if (rows->items[i] < 0 || (size_t)rows->items[i] >= nodes)
            h5_reject(file, path, "has a node out of range");
}

int dataset_read(struct dataset *dataset, const char *path, struct error *err) {
    *dataset = (struct dataset){0};
    struct h5_file file;
    int64_t synthetic = 0;
    h5_open(&file, path, err);
    check_kind(&file);
    h5_read_attribute(&file, "/", "synthetic", integer_at(&synthetic));
    dataset->synthetic = synthetic;
    h5_read_names(&file, "/nodes/id", &dataset->ids);
    size_t nodes = dataset->ids.count;
    for (int role = 0; role < EDGE_ROLES; role++)
        read_edges(&file, EDGE_PATHS[role], nodes, &dataset->edges[role]);
    if (!dataset->edges[EDGES_TRAIN].count)
        h5_reject(&file, EDGE_PATHS[EDGES_TRAIN], "is empty");
    h5_read_attribute(&file, "/edges", "seed", integer_at(&dataset->split.seed));
    h5_read_attribute(&file, "/edges", "val_fraction", real_at(&dataset->split.val));
    h5_read_attribute(&file, "/edges", "test_fraction", real_at(&dataset->split.test));
    h5_read_attribute(&file, "/edges", "self_loops", integer_at(&dataset->self_loops));
    read_matrix(&file, "/features", nodes, &dataset->features);
    if (h5_has(&file, "/features/names"))
        read_column_names(&file, "/features/names", &dataset->features, &dataset->feature_names);
    read_matrix(&file, "/classes", nodes, &dataset->labels);
    read_column_names(&file, "/classes/names", &dataset->labels, &dataset->class_names);
    for (int role = 0; role < NODE_ROLES && h5_has(&file, "public_split"); role++)
        read_rows(&file, NODE_PATHS[role], nodes, &dataset->public_split[role]);
    return h5_close(&file);
}
