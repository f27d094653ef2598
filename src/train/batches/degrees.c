#include "train/batches/degrees.h"

#include <math.h>

#include "base/random.h"
#include "graph/ops/fused.h"
#include "kernels/propagation.h"

enum { VALUES_INPUT = 1 };

/* The training pass is built last. */
static const struct node *find_classes(const struct graph *graph) {
    for (size_t i = graph->names.count; i-- > 0;)
        if (graph->nodes[i].op == &op_degree_classes)
            return &graph->nodes[i];
    return NULL;
}

/* A draw from the binomial distribution; or its mean, where the classes are too wide to tell. */
static int32_t count_unmasked(int32_t edges, double mask, uint64_t key) {
    enum { MOST_DRAWN = 64, BITS = 8, DRAWS_PER_WORD = 64 / BITS };
    if (edges > MOST_DRAWN)
        return (int32_t)lround(edges * (1 - mask));
    uint64_t word = 0, below = (uint64_t)lround(mask * (1 << BITS));
    int32_t count = 0;
    for (int32_t i = 0; i < edges; i++, word >>= BITS) {
        if (i % DRAWS_PER_WORD == 0)
            word = hash_mix(key + (uint64_t)i);
        count += word % (1 << BITS) >= below;
    }
    return count;
}

/* The double cover has a row for each node as a source, and then one for it as a target. */
static int32_t count_outside(const struct batch *batch, bool of_cover, int32_t row) {
    struct edge ends = batch->outside[of_cover ? row / 2 : row];
    if (!of_cover)
        return ends.a + ends.b;
    return row % 2 ? ends.b : ends.a;
}

int batch_degrees_feed(struct batch_degrees *d, const struct model *model, const struct batch *batch,
                       const struct feeds *feeds, uint64_t key, struct session *session, struct error *err) {
    const struct node *node = find_classes(&model->graph);
    if (!node)
        return 0;
    bool of_cover = description_has_cover(&model->description);
    const struct csr *a = of_cover ? &feeds->cover.target : &feeds->adjacency.target;
    struct plan_request request = {.fetches = &node->inputs[VALUES_INPUT], .fetch_count = 1};
    if ((!d->masking && !(d->masking = plan_create(session, request, err))) || plan_run(d->masking, err) < 0 ||
        tensor_resize(&d->classes, DTYPE_FLOAT32, SHAPE_MATRIX(a->rows, DEGREE_CLASSES), err) < 0)
        return -1;
    const struct tensor *values = plan_result(d->masking, 0);
    if (values->dtype != DTYPE_FLOAT32 || tensor_count(values) != csr_entries(a))
        return error_set(err, NULL, "its degree column is not that of its adjacency matrix");
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t degree = count_unmasked(count_outside(batch, of_cover, row), model->description.config.edge_mask,
                                        hash_mix(key + (uint64_t)row));
        for (int64_t at = a->row_start[row]; at < a->row_start[row + 1]; at++)
            degree += (a->column[at] != row) & (values->f32[at] != 0);
        degree_classes_of((float)degree, d->classes.f32 + (size_t)row * DEGREE_CLASSES);
    }
    return session_feed(session, (struct port){(int32_t)(node - model->graph.nodes), 0}, d->classes, err);
}

void batch_degrees_release(struct batch_degrees *degrees) {
    plan_free(degrees->masking);
    tensor_release(&degrees->classes);
    *degrees = (struct batch_degrees){0};
}
