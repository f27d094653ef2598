/* The header and the extents come first. A part then has a record for each node: a struct node_record, the places of
 * the other ends of its edges, their weights if there are any, its feature values, and their columns unless they are
 * dense.
 */
#include "dataset/parts_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "dataset/partition.h"

struct node_record {
    int32_t number, graph, side;
    int32_t edges;    /* of which it is the end `a`; only those are listed */
    int32_t as_end_b; /* how many edges */
    int32_t feature_entries;
};

/* Every field of a record has four bytes. */
static size_t record_bytes(const struct parts_header *header, const struct node_record *record) {
    return sizeof *record + sizeof(int32_t) * ((size_t)record->edges * (1 + header->has_weights) +
                                               (size_t)record->feature_entries * (2 - header->has_dense_features));
}

struct writer {
    struct staged_file *file;
    const struct dataset *dataset;
    const struct csr *features;
    struct parts_header header;
    struct part_extent *extents;
    int32_t *places, *as_end_b;
    struct buffer *pending; /* for each part */
    uint64_t *written;      /* likewise */
    struct error *err;
};

/* `first` is the place of the node's first edge in the list, which is sorted. */
static struct node_record record_of(const struct writer *w, int32_t node, size_t first) {
    const struct edge_list *edges = &w->dataset->edges[EDGES_TRAIN];
    size_t end = first;
    while (end < edges->count && edges->items[end].a == node)
        end++;
    return (struct node_record){
        .number = node,
        .graph = (int32_t)dataset_graph_of(w->dataset, node),
        .side = (int32_t)dataset_side(w->dataset, node),
        .edges = (int32_t)(end - first),
        .as_end_b = w->as_end_b[node],
        .feature_entries = (int32_t)(w->features->row_start[node + 1] - w->features->row_start[node]),
    };
}

static void lay_out(struct writer *w, const int32_t *part_of) {
    const struct edge_list *edges = &w->dataset->edges[EDGES_TRAIN];
    for (size_t i = 0; i < edges->count; i++)
        w->as_end_b[edges->items[i].b]++;
    size_t first = 0;
    for (int32_t node = 0; node < w->features->rows; node++) {
        struct node_record record = record_of(w, node, first);
        struct part_extent *extent = &w->extents[part_of[node]];
        w->places[node] = part_of[node] << w->header.index_bits | (int32_t)extent->nodes++;
        extent->bytes += record_bytes(&w->header, &record);
        extent->feature_entries += record.feature_entries;
        first += (size_t)record.edges;
    }
    uint64_t offset = sizeof w->header + (size_t)w->header.parts * sizeof *w->extents;
    for (int32_t part = 0; part < w->header.parts; offset += w->extents[part++].bytes)
        w->extents[part].offset = offset;
}

static int write_at(const struct writer *w, uint64_t offset, const void *bytes, size_t size) {
    if (lseek(w->file->fd, (off_t)offset, SEEK_SET) < 0)
        return error_system(w->err, "cannot write '%s'", w->file->path);
    return staged_write(w->file, bytes, size, w->err);
}

static int flush_part(struct writer *w, int32_t part) {
    struct buffer *pending = &w->pending[part];
    if (buffer_check(pending, w->err) < 0 ||
        write_at(w, w->extents[part].offset + w->written[part], pending->data, pending->size) < 0)
        return -1;
    w->written[part] += pending->size;
    buffer_truncate(pending, 0);
    return 0;
}

static void append_record(const struct writer *w, const struct node_record *record, size_t first, struct buffer *out) {
    const struct edge_list *edges = &w->dataset->edges[EDGES_TRAIN];
    int64_t cells = w->features->row_start[record->number];
    size_t count = (size_t)record->edges, feature_bytes = (size_t)record->feature_entries * sizeof(float);
    buffer_append(out, record, sizeof *record);
    int32_t *ends = (int32_t *)buffer_extend(out, count * sizeof *ends);
    for (size_t i = 0; ends && i < count; i++)
        ends[i] = w->places[edges->items[first + i].b];
    if (w->header.has_weights)
        buffer_append(out, edges->weights + first, count * sizeof *edges->weights);
    buffer_append(out, w->features->value + cells, feature_bytes);
    if (!w->header.has_dense_features)
        buffer_append(out, w->features->column + cells, feature_bytes);
}

/* The dataset is read in order, and each part's records are written a small share at a time. */
static int write_records(struct writer *w) {
    enum { PENDING_SHARE = 64 };
    size_t first = 0;
    for (int32_t node = 0; node < w->features->rows; node++) {
        struct node_record record = record_of(w, node, first);
        int32_t part = w->places[node] >> w->header.index_bits;
        append_record(w, &record, first, &w->pending[part]);
        if (w->pending[part].size > w->extents[part].bytes / PENDING_SHARE && flush_part(w, part) < 0)
            return -1;
        first += (size_t)record.edges;
    }
    for (int32_t part = 0; part < w->header.parts; part++)
        if (flush_part(w, part) < 0)
            return -1;
    return 0;
}

int parts_file_write(struct staged_file *file, const struct dataset *dataset, const struct csr *features,
                     const int32_t *part_of, int32_t parts, struct error *err) {
    struct writer w = {.file = file, .dataset = dataset, .features = features, .err = err};
    size_t nodes = dataset->ids.count, count = (size_t)parts;
    w.header.parts = parts;
    w.header.feature_columns = features->columns;
    w.header.has_dense_features = csr_is_dense(features);
    w.header.has_weights = dataset->edges[EDGES_TRAIN].weights != NULL;
    w.header.has_sides = dataset->kind.has_sides;
    w.header.is_directed = dataset->kind.is_directed;
    w.header.is_collection = dataset_graph_count(dataset) > 1;
    while (partition_capacity((int32_t)nodes, parts) >> w.header.index_bits)
        w.header.index_bits++;
    int rc = -1;
    if ((w.extents = alloc_array(count, sizeof *w.extents, err)) &&
        (w.pending = alloc_array(count, sizeof *w.pending, err)) &&
        (w.written = alloc_array(count, sizeof *w.written, err)) &&
        (w.places = alloc_huge_array(nodes, sizeof *w.places, err)) &&
        (w.as_end_b = alloc_huge_array(nodes, sizeof *w.as_end_b, err))) {
        lay_out(&w, part_of);
        if (write_at(&w, 0, &w.header, sizeof w.header) == 0 &&
            write_at(&w, sizeof w.header, w.extents, count * sizeof *w.extents) == 0)
            rc = write_records(&w);
    }
    for (size_t part = 0; w.pending && part < count; part++)
        buffer_release(&w.pending[part]);
    free(w.extents);
    free(w.pending);
    free(w.written);
    free(w.places);
    free(w.as_end_b);
    return rc;
}

int parts_file_open(struct parts_file *file, const char *path, struct error *err) {
    *file = (struct parts_file){0};
    if (input_open(&file->input, path, err) < 0 ||
        input_read(&file->input, 0, &file->header, sizeof file->header, err) < 0 ||
        !(file->extents = alloc_array((size_t)file->header.parts, sizeof *file->extents, err)))
        return -1;
    return input_read(&file->input, sizeof file->header, file->extents,
                      (size_t)file->header.parts * sizeof *file->extents, err);
}

struct reader {
    const struct parts_header *header;
    struct batch *batch;
    size_t nodes, feature_entries;
    struct member {
        const struct node_record *record;
        int32_t slot;    /* its place among the records that were read */
    } * members;         /* in the batch's order */
    int32_t *first_slot; /* of each part, or -1 */
    int32_t *number_of;  /* each slot's node in the batch */
    struct error *err;
};

static int read_records(struct reader *r, struct parts_file *file, const int32_t *parts, size_t count) {
    buffer_truncate(&file->records, 0);
    memset(r->first_slot, -1, (size_t)r->header->parts * sizeof *r->first_slot);
    for (size_t i = 0; i < count; i++) {
        const struct part_extent *extent = &file->extents[parts[i]];
        char *room = buffer_extend(&file->records, extent->bytes);
        if (!room)
            return error_out_of_memory(r->err);
        if (input_read(&file->input, extent->offset, room, extent->bytes, r->err) < 0)
            return -1;
        r->first_slot[parts[i]] = (int32_t)r->nodes;
        r->nodes += (size_t)extent->nodes;
        r->feature_entries += (size_t)extent->feature_entries;
    }
    return 0;
}

static int compare_members(const void *one, const void *other) {
    int32_t a = ((const struct member *)one)->record->number, b = ((const struct member *)other)->record->number;
    return (a > b) - (a < b);
}

/* The nodes of each of a collection's graphs must be next to each other. */
static int order_members(struct reader *r, const char *records) {
    if (!(r->members = alloc_array(r->nodes, sizeof *r->members, r->err)) ||
        !(r->number_of = alloc_array(r->nodes, sizeof *r->number_of, r->err)))
        return -1;
    for (size_t slot = 0; slot < r->nodes; records += record_bytes(r->header, r->members[slot++].record))
        r->members[slot] = (struct member){(const struct node_record *)records, (int32_t)slot};
    if (r->header->is_collection)
        qsort(r->members, r->nodes, sizeof *r->members, compare_members);
    for (size_t node = 0; node < r->nodes; node++)
        r->number_of[r->members[node].slot] = (int32_t)node;
    return 0;
}

static int take_nodes(struct reader *r) {
    struct dataset *graph = &r->batch->graph;
    graph->ids.count = r->nodes;
    graph->kind = (struct graph_kind){.has_sides = r->header->has_sides, .is_directed = r->header->is_directed};
    if ((r->header->has_sides && !(graph->sides = alloc_array(r->nodes, sizeof *graph->sides, r->err))) ||
        (r->header->is_collection &&
         !(graph->collection.node_start = alloc_array(r->nodes + 1, sizeof(int32_t), r->err))))
        return -1;
    for (size_t node = 0; node < r->nodes; node++) {
        const struct node_record *record = r->members[node].record;
        if (graph->sides)
            graph->sides[node] = (uint8_t)record->side;
        if (!graph->collection.node_start)
            continue;
        graph->collection.names.count += node == 0 || record->graph != r->members[node - 1].record->graph;
        graph->collection.node_start[graph->collection.names.count] = (int32_t)node + 1;
    }
    return 0;
}

static int take_edges(struct reader *r) {
    struct edge_list *edges = &r->batch->graph.edges[EDGES_TRAIN];
    struct edge *outside = r->batch->outside = alloc_array(r->nodes, sizeof *outside, r->err);
    int bits = r->header->index_bits;
    if (!outside)
        return -1;
    edges->is_directed = r->header->is_directed;
    for (int32_t node = 0; (size_t)node < r->nodes; node++) {
        const struct node_record *record = r->members[node].record;
        const int32_t *ends = (const int32_t *)(record + 1);
        const float *weights = (const float *)(ends + record->edges);
        outside[node].a += record->edges;
        outside[node].b += record->as_end_b;
        for (int32_t i = 0; i < record->edges; i++) {
            int32_t first = r->first_slot[ends[i] >> bits];
            if (first < 0)
                continue;
            struct edge edge = {node, r->number_of[first + (ends[i] & ((1 << bits) - 1))]};
            outside[edge.a].a--;
            outside[edge.b].b--;
            if (edge_list_add_weighted(edges, edge, r->header->has_weights ? weights[i] : 1, r->err) < 0)
                return -1;
        }
    }
    return edge_list_merge(edges, r->nodes, r->err);
}

static int take_features(struct reader *r) {
    struct csr *features = &r->batch->features;
    if (csr_allocate(features, (int32_t)r->nodes, r->header->feature_columns, r->feature_entries, r->err) < 0)
        return -1;
    if (r->header->has_dense_features) {
        free(features->column);
        features->column = NULL;
    }
    for (size_t node = 0; node < r->nodes; node++) {
        const struct node_record *record = r->members[node].record;
        const int32_t *cells = (const int32_t *)(record + 1) + (size_t)record->edges * (1 + r->header->has_weights);
        size_t count = (size_t)record->feature_entries;
        int64_t start = features->row_start[node];
        memcpy(features->value + start, cells, count * sizeof *cells);
        if (features->column)
            memcpy(features->column + start, cells + count, count * sizeof *cells);
        features->row_start[node + 1] = start + (int64_t)count;
    }
    return 0;
}

int parts_file_read(struct parts_file *file, const int32_t *parts, size_t count, struct batch *batch,
                    struct error *err) {
    struct reader r = {.header = &file->header, .batch = batch, .err = err};
    int rc = -1;
    batch_release(batch);
    if ((r.first_slot = alloc_array((size_t)file->header.parts, sizeof *r.first_slot, err)) &&
        read_records(&r, file, parts, count) == 0 && order_members(&r, file->records.data) == 0 &&
        take_nodes(&r) == 0 && take_edges(&r) == 0)
        rc = take_features(&r);
    free(r.first_slot);
    free(r.members);
    free(r.number_of);
    return rc;
}

void parts_file_close(struct parts_file *file) {
    input_close(&file->input);
    free(file->extents);
    buffer_release(&file->records);
    *file = (struct parts_file){0};
}

void batch_release(struct batch *batch) {
    dataset_release(&batch->graph);
    csr_release(&batch->features);
    free(batch->outside);
    batch->outside = NULL;
}
