#include "model/feeds.h"

#include "base/memory.h"
#include "model/build/network.h"

static int move_columns(const struct csr *source, const struct alignment *alignment, size_t width, struct csr *moved,
                        struct error *err) {
    if (csr_allocate(moved, source->rows, (int32_t)width, csr_entries(source), err) < 0)
        return -1;
    int64_t kept = 0;
    for (int32_t row = 0; row < source->rows; row++) {
        for (int64_t at = source->row_start[row]; at < source->row_start[row + 1]; at++) {
            moved->column[kept] = alignment->known_as[csr_column_at(source, row, at)];
            moved->value[kept] = source->value[at];
            kept += moved->column[kept] >= 0;
        }
        moved->row_start[row + 1] = kept;
    }
    if (csr_densify(moved, err) == 0)
        return 0;
    csr_release(moved);
    return -1;
}

/* After the features, give each node that the model knows a value in its own column. */
static int add_node_columns(const struct csr *source, const struct names *ids, const struct alignment *alignment,
                            struct csr *widened, struct error *err) {
    const struct names *known = alignment->model_nodes;
    int32_t width = source->columns + (int32_t)known->count;
    if (csr_allocate(widened, source->rows, width, csr_entries(source) + ids->count, err) < 0)
        return -1;
    int64_t kept = 0;
    for (int32_t row = 0; row < source->rows; row++) {
        for (int64_t at = source->row_start[row]; at < source->row_start[row + 1]; at++) {
            widened->column[kept] = csr_column_at(source, row, at);
            widened->value[kept] = source->value[at];
            kept += source->value[at] != 0; /* so that it makes no difference whether `source` is dense */
        }
        int32_t node = alignment->has_namesakes ? -1 : names_find(known, ids->items[row]);
        widened->column[kept] = source->columns + node;
        widened->value[kept] = NODE_COLUMN_VALUE;
        kept += node >= 0;
        widened->row_start[row + 1] = kept;
    }
    return 0;
}

static bool has_node(const struct session *session, const char *name) {
    return names_find(&session->graph->names, name) >= 0;
}

static bool takes_cover(const struct session *session) {
    return has_node(session, COVER_SCOPE TARGET_FEED "/indices");
}

/* Each row twice. */
static int double_rows(const struct csr *source, struct csr *doubled, struct error *err) {
    csr_release(doubled);
    if (csr_allocate(doubled, 2 * source->rows, source->columns, 2 * csr_entries(source), err) < 0)
        return -1;
    int64_t kept = 0;
    for (int32_t row = 0; row < doubled->rows; row++) {
        for (int64_t at = source->row_start[row / 2]; at < source->row_start[row / 2 + 1]; at++) {
            doubled->column[kept] = csr_column_at(source, row / 2, at);
            doubled->value[kept++] = source->value[at];
        }
        doubled->row_start[row + 1] = kept;
    }
    return csr_densify(doubled, err);
}

int feeds_bind_features(struct feeds *feeds, const struct dataset *dataset, const struct alignment *alignment,
                        size_t width, struct session *session, struct error *err) {
    const struct csr *features = &dataset->features;
    if (!features->columns) {
        if (dataset_identity_features(dataset, &feeds->own_features, err) < 0)
            return -1;
        features = &feeds->own_features;
    }
    if (!alignment->is_identity) {
        struct csr moved;
        if (move_columns(features, alignment, width, &moved, err) < 0)
            return -1;
        csr_release(&feeds->own_features);
        feeds->own_features = moved;
        features = &feeds->own_features;
    }
    if (alignment->model_nodes) {
        struct csr widened;
        if (add_node_columns(features, &dataset->ids, alignment, &widened, err) < 0)
            return -1;
        csr_release(&feeds->own_features);
        feeds->own_features = widened;
        features = &feeds->own_features;
    }
    return feeds_bind_matrix(feeds, features, session, err);
}

int feeds_bind_matrix(struct feeds *feeds, const struct csr *features, struct session *session, struct error *err) {
    feeds->features = features;
    if (takes_cover(session) &&
        (double_rows(features, &feeds->cover_features, err) < 0 ||
         session_feed_sparse(session, COVER_SCOPE FEATURES_FEED, &feeds->cover_features, err) < 0))
        return -1;
    return session_feed_sparse(session, FEATURES_FEED, features, err);
}

/* A single graph is fed too, in case the session had a collection before. Exported models and those of other programs
 * lack the node. */
static int feed_graph_starts(const struct dataset *dataset, struct session *session, struct error *err) {
    static const int32_t FIRST = 0;
    size_t count = dataset_graph_count(dataset);
    struct port port = {names_find(&session->graph->names, GRAPH_STARTS_NODE), 0};
    const int32_t *starts = count > 1 ? dataset->collection.node_start : &FIRST;
    if (port.node < 0)
        return 0;
    return session_feed(session, port, tensor_view(DTYPE_INT32, SHAPE_VECTOR(count), starts), err);
}

/* Fill the rows of one graph, which are `copies` for each of its nodes. */
static void list_sides(const struct dataset *dataset, struct node_range nodes, int32_t copies, int32_t *table) {
    int32_t begin = copies * nodes.begin, end = copies * nodes.end, starts[SIDES + 1] = {begin}, listed = begin;
    for (int side = 0; side < SIDES; starts[++side] = listed)
        for (int32_t row = begin; row < end; row++)
            if ((copies > 1 ? row % 2 : (int)dataset_side(dataset, row)) == side)
                table[(size_t)listed++ * OTHER_SIDE_COLUMNS + OTHER_SIDE_LIST] = row;
    for (int32_t place = begin; place < end; place++) {
        int32_t *row = table + (size_t)table[(size_t)place * OTHER_SIDE_COLUMNS + OTHER_SIDE_LIST] * OTHER_SIDE_COLUMNS;
        int other = place < starts[SECOND_SIDE];
        row[OTHER_SIDE_START] = starts[other];
        row[OTHER_SIDE_COUNT] = starts[other + 1] - starts[other];
    }
}

static int feed_other_side(struct feeds *feeds, const struct dataset *dataset, struct session *session,
                           struct error *err) {
    int32_t copies = takes_cover(session) ? 2 : 1;
    struct port port = {names_find(&session->graph->names, OTHER_SIDE_NODE), 0};
    struct shape shape = SHAPE_MATRIX(copies * dataset->ids.count, OTHER_SIDE_COLUMNS);
    if (port.node < 0)
        return 0;
    if (tensor_resize(&feeds->other_side, DTYPE_INT32, shape, err) < 0)
        return -1;
    for (size_t graph = 0; graph < dataset_graph_count(dataset); graph++)
        list_sides(dataset, dataset_graph_nodes(dataset, graph), copies, feeds->other_side.data);
    return session_feed(session, port, tensor_borrow(&feeds->other_side), err);
}

static int feed_matrices(const struct feeds *feeds, struct session *session, struct error *err) {
    if (session_feed_sparse(session, PROPAGATION_FEED, &feeds->adjacency.propagation, err) < 0 ||
        session_feed_sparse(session, TARGET_FEED, &feeds->adjacency.target, err) < 0)
        return -1;
    if (!takes_cover(session))
        return 0;
    if (session_feed_sparse(session, COVER_SCOPE PROPAGATION_FEED, &feeds->cover.propagation, err) < 0)
        return -1;
    return session_feed_sparse(session, COVER_SCOPE TARGET_FEED, &feeds->cover.target, err);
}

int feeds_bind_edges(struct feeds *feeds, const struct dataset *dataset, enum edge_scope scope,
                     enum adjacency_form form, struct session *session, struct error *err) {
    adjacency_release(&feeds->adjacency);
    adjacency_release(&feeds->cover);
    if (adjacency_build_as(dataset, scope, form, &feeds->adjacency, err) < 0 ||
        (takes_cover(session) && adjacency_build_cover(dataset, scope, form, &feeds->cover, err) < 0) ||
        feed_matrices(feeds, session, err) < 0 || feed_other_side(feeds, dataset, session, err) < 0)
        return -1;
    return feed_graph_starts(dataset, session, err);
}

int feeds_share(const struct feeds *feeds, const struct csr *features, struct session *session, struct error *err) {
    if (session_feed_sparse(session, FEATURES_FEED, features, err) < 0 ||
        (takes_cover(session) &&
         session_feed_sparse(session, COVER_SCOPE FEATURES_FEED, &feeds->cover_features, err) < 0))
        return -1;
    return feed_matrices(feeds, session, err);
}

size_t feeds_bytes(const struct feeds *feeds) {
    size_t scaled = csr_entries(&feeds->adjacency.target) + csr_entries(&feeds->cover.target);
    return csr_bytes(&feeds->own_features) + csr_bytes(&feeds->cover_features) + csr_bytes(&feeds->adjacency.target) +
           csr_bytes(&feeds->cover.target) + scaled * sizeof(float) + feeds->other_side.capacity;
}

void feeds_release(struct feeds *feeds) {
    csr_release(&feeds->cover_features);
    adjacency_release(&feeds->cover);
    tensor_release(&feeds->other_side);
    csr_release(&feeds->own_features);
    adjacency_release(&feeds->adjacency);
}
