#include "runtime/session.h"

#include <stdlib.h>

#include "base/memory.h"

int session_open(struct session *session, const struct graph *graph, struct cpu cpu, struct error *err) {
    *session = (struct session){.graph = graph, .cpu = cpu, .fusion = true, .peephole = true, .feed_version = 1};
    session->variables = alloc_array(graph->names.count, sizeof *session->variables, err);
    return session->variables ? 0 : -1;
}

struct feed *session_find_feed(const struct session *session, struct port port) {
    struct feed *feed = session->feeds;
    while (feed && (feed->port.node != port.node || feed->port.output != port.output))
        feed = feed->next;
    return feed;
}

int session_feed(struct session *session, struct port port, struct tensor value, struct error *err) {
    const struct node *node = &session->graph->nodes[port.node];
    const struct attr *shape = node_attr(node, "shape", ATTR_SHAPE);
    enum dtype dtype = graph_port_dtype(session->graph, port);
    if (dtype != DTYPE_INVALID && dtype != value.dtype)
        return error_set(err, NULL, "'%s' takes %s, not %s", node->name, dtype_name(dtype), dtype_name(value.dtype));
    if (shape && !shape_fits(&value.shape, shape->shape))
        return error_set(err, NULL, "'%s' takes shape %s, not %s", node->name, shape_format(shape->shape).text,
                         shape_format(&value.shape).text);
    struct feed *feed = session_find_feed(session, port);
    if (!feed) {
        if (!(feed = alloc_array(1, sizeof *feed, err)))
            return -1;
        *feed = (struct feed){.port = port, .next = session->feeds};
        session->feeds = feed;
    }
    tensor_release(&feed->value); /* it owns index pairs if an op needed them */
    if (session->gpu)
        residence_release(session->gpu->api, &feed->residence);
    feed->value = tensor_borrow(&value);
    session->feed_version++;
    return 0;
}

static struct feed *feed_part(struct session *session, const char *name, const char *part, struct tensor value,
                              struct error *err) {
    char *full_name = alloc_format(err, "%s/%s", name, part);
    struct port port;
    bool fed = full_name && graph_find_port(session->graph, full_name, &port, err) == 0 &&
               session_feed(session, port, value, err) == 0;
    free(full_name);
    return fed ? session_find_feed(session, port) : NULL;
}

int session_feed_sparse(struct session *session, const char *name, const struct csr *matrix, struct error *err) {
    struct tensor indices = {.dtype = DTYPE_INT64, .shape = SHAPE_MATRIX(csr_entries(matrix), 2), .pattern = matrix};
    struct tensor values = tensor_view(DTYPE_FLOAT32, SHAPE_VECTOR(csr_entries(matrix)), matrix->value);
    if (!feed_part(session, name, "indices", indices, err) || !feed_part(session, name, "values", values, err))
        return -1;
    struct feed *shape = feed_part(session, name, "shape", tensor_view(DTYPE_INT64, SHAPE_VECTOR(2), NULL), err);
    if (!shape)
        return -1;
    shape->dims[0] = matrix->rows;
    shape->dims[1] = matrix->columns;
    shape->value.i64 = shape->dims;
    return 0;
}

int session_read_variable(struct session *session, int32_t node, struct error *err) {
    struct gpu *gpu = session->gpu;
    if (!gpu)
        return 0;
    return residence_to_host(gpu->api, &gpu->variables[node], &session->variables[node], &session->pool, err);
}

int session_collect(struct session *session, struct error *err) {
    if (!session->gpu)
        return 0;
    for (size_t i = 0; i < session->graph->names.count; i++)
        if (session_read_variable(session, (int32_t)i, err) < 0)
            return -1;
    session->gpu->host_may_write = true;
    return 0;
}

const char *session_kernels(const struct session *session) {
    return session->gpu ? "cuda" : session->cpu.kernels->name;
}

size_t session_spare_bytes(const struct session *session) {
    size_t bytes = session->scratch.capacity;
    for (size_t i = 0; i < session->pool.count; i++)
        bytes += session->pool.idle[i].capacity;
    return bytes;
}

void session_release_spare(struct session *session) {
    pool_release(&session->pool);
    tensor_release(&session->scratch);
}

void session_release(struct session *session) {
    gpu_detach(session);
    for (size_t i = 0; session->variables && i < session->graph->names.count; i++)
        tensor_release(&session->variables[i]);
    free(session->variables);
    while (session->feeds) {
        struct feed *next = session->feeds->next;
        tensor_release(&session->feeds->value);
        free(session->feeds);
        session->feeds = next;
    }
    session_release_spare(session);
    *session = (struct session){0};
}
