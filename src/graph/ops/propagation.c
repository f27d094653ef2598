/* GaePropagateK: start from T = x, repeat T = keep * x + carry * (a T) K times, and give scale * T. A body has no
 * loops, so each K is an op of its own. `a` is symmetric, as the graphs are undirected, so the gradient is the same op.
 */
#include "kernels/propagation.h"
#include "base/spill.h"
#include "graph/ops/fused.h"
#include "kernels/strips.h"

enum { INDICES, VALUES, SHAPE, X, KEEP, CARRY, SCALE };

static void propagate_body(struct builder *b, const struct port *in, struct port *results, int hops) {
    struct sparse_ports a = {in[INDICES], in[VALUES], in[SHAPE]};
    struct port kept = formula_multiply(b, in[KEEP], in[X]), state = in[X];
    for (int hop = 0; hop < hops; hop++)
        state = formula_add(b, kept, formula_multiply(b, in[CARRY], build_sparse_matmul(b, a, false, state)));
    results[0] = formula_multiply(b, in[SCALE], state);
}

static int propagate_cpu(struct op_call *call) {
    const struct tensor *x = call->in[X];
    struct tensor spare = {0};
    struct csr a;
    int hops = *(const int *)call->op->detail;
    if (fused_read_square(call, INDICES, &a) < 0 || fused_expect_rows(call, X, &a) < 0 ||
        fused_expect_scalars(call, KEEP, SCALE) < 0 || !op_output(call, 0, DTYPE_FLOAT32, x->shape))
        return -1;
    struct propagation propagation = {.a = &a,
                                      .x = x->f32,
                                      .width = (size_t)x->shape.dims[1],
                                      .hops = hops,
                                      .keep = call->in[KEEP]->f32[0],
                                      .carry = call->in[CARRY]->f32[0],
                                      .scale = call->in[SCALE]->f32[0],
                                      .out = call->out->f32};
    if (spill_holds(x->data) || spill_holds(call->out->data))
        return propagation_run_in_strips(call->cpu, &propagation, call->err);
    void *scratch = op_scratch(call, propagation_scratch(call->cpu, &a), 1);
    if (!scratch || (hops > 1 && pool_resize(call->pool, &spare, DTYPE_FLOAT32, x->shape, call->err) < 0))
        return -1;
    propagation.spare = spare.f32;
    propagation_run(call->cpu, &propagation, scratch);
    pool_reclaim(call->pool, &spare);
    return 0;
}

static void propagate_gradient(struct gradient_call *g) {
    const struct port *in = g->x;
    g->dx[X] = BUILD(g->builder, g->node.op,
                     INPUTS(in[INDICES], in[VALUES], in[SHAPE], g->dy, in[KEEP], in[CARRY], in[SCALE]));
}

/* clang-format off */
#define EACH_DEPTH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)

#define DEFINE_BODY(hops) \
    static void body_##hops(struct builder *b, const struct port *in, struct port *results) { \
        propagate_body(b, in, results, hops); \
    }

#define DEFINE_OP(hops) \
    OP("GaePropagate" #hops, \
       {SPARSE_ARGS("a"), FLOAT_ARG("x"), FLOAT_ARG("keep"), FLOAT_ARG("carry"), FLOAT_ARG("scale")}, \
       {FLOAT_ARG("y")}, .cpu = propagate_cpu, .detail = &(const int){hops}, .release_state = sparse_input_release, \
       .gradient = propagate_gradient, .body = body_##hops),

EACH_DEPTH(DEFINE_BODY)

OP_FAMILY(PROPAGATION_OPS) = {EACH_DEPTH(DEFINE_OP) NULL};
/* clang-format on */

_Static_assert(COUNT_OF(PROPAGATION_OPS) == MOST_HOPS + 1, "one op for each depth");

const struct op_def *op_propagate(int hops) {
    return PROPAGATION_OPS[hops - 1];
}
