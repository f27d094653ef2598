/* Every gradient against central differences: each op in the registry that has one, then whole models. */
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/gradients.h"
#include "model/assemble.h"
#include "model/model.h"

enum { NODES = 9 };

static float evaluate(struct plan *plan) {
    expect_ok(plan_run(plan, &err));
    return plan_result(plan, 0)->f32[0];
}

/* The plan fetches the loss, then the gradient by each of `variables`. */
static void compare_with_differences(struct plan *plan, struct tensor **variables, size_t count, float step,
                                     double tolerance) {
    for (size_t v = 0; v < count; v++) {
        struct tensor numeric = {0};
        expect_ok(tensor_copy(&numeric, variables[v], &err));
        for (size_t i = 0; i < tensor_count(&numeric); i++) {
            float *value = &variables[v]->f32[i], kept = *value;
            *value = kept + step;
            float above = evaluate(plan);
            *value = kept - step;
            numeric.f32[i] = (above - evaluate(plan)) / (2 * step);
            *value = kept;
        }
        evaluate(plan);
        assert_true(shape_equal(&plan_result(plan, v + 1)->shape, &numeric.shape));
        expect_close(plan_result(plan, v + 1)->f32, numeric.f32, tensor_count(&numeric), tolerance);
        tensor_release(&numeric);
    }
}

/* One op applied to variables of these shapes. `variant` is the op's own: transposes, or axes as bits. */
static const struct op_case {
    const struct op_def *op;
    size_t count;
    struct shape shapes[2];
    int variant;
} CASES[] = {
    {&op_add, 2, {{2, {3, 4}}, {2, {3, 4}}}},
    {&op_add, 2, {{3, {2, 1, 4}}, {2, {3, 1}}}},
    {&op_subtract, 2, {{1, {4}}, {2, {3, 4}}}},
    {&op_multiply, 2, {{2, {3, 4}}, {0}}},
    {&op_multiply, 2, {{3, {2, 3, 1}}, {3, {2, 1, 5}}}},
    {&op_divide, 2, {{2, {3, 1}}, {2, {3, 4}}}},
    {&op_identity, 1, {{1, {5}}}},
    {&op_negate, 1, {{1, {9}}}},
    {&op_square, 1, {{1, {9}}}},
    {&op_exp, 1, {{1, {9}}}},
    {&op_relu, 1, {{1, {17}}}},
    {&op_sigmoid, 1, {{1, {9}}}},
    {&op_softplus, 1, {{1, {9}}}},
    {&op_reshape, 1, {{2, {3, 4}}}},
    {&op_expand_dims, 1, {{2, {3, 4}}}},
    {&op_sum, 1, {{3, {2, 3, 4}}}, 2},
    {&op_sum, 1, {{3, {2, 3, 4}}}, 5},
    {&op_matmul, 2, {{2, {3, 4}}, {2, {4, 5}}}, 0},
    {&op_matmul, 2, {{2, {4, 3}}, {2, {4, 5}}}, 1},
    {&op_matmul, 2, {{2, {3, 4}}, {2, {5, 4}}}, 2},
    {&op_matmul, 2, {{2, {4, 3}}, {2, {5, 4}}}, 3},
    {&op_sparse_matmul, 1, {{2, {NODES, 3}}}, 0},
    {&op_sparse_matmul, 1, {{2, {NODES, 3}}}, 1},
    {&op_exact_loss, 1, {{2, {NODES, 3}}}},
};

static struct port apply(struct builder *b, const struct op_case *c, const struct port *x) {
    struct sparse_ports a = build_sparse_placeholder(b, "a");
    int32_t axes[3];
    size_t axis_count = 0;
    for (int axis = 0; axis < 3; axis++)
        if (c->variant >> axis & 1)
            axes[axis_count++] = axis;
    if (c->op == &op_reshape)
        return build_binary(b, c->op, x[0], build_int32_vector(b, (int32_t[]){-1, 6}, 2));
    if (c->op == &op_expand_dims)
        return build_binary(b, c->op, x[0], build_int64(b, -2));
    if (c->op == &op_sum)
        return build_binary(b, c->op, x[0], build_int32_vector(b, axes, axis_count));
    if (c->op == &op_matmul)
        return build_matmul(b, x[0], c->variant & 1, x[1], c->variant & 2);
    if (c->op == &op_sparse_matmul)
        return build_sparse_matmul(b, a, c->variant, x[0]);
    struct port weight = build_float(b, 3);
    if (c->op == &op_exact_loss)
        return BUILD(b, c->op, INPUTS(x[0], a.indices, a.values, a.shape, weight));
    return BUILD(b, c->op, .inputs = x, .input_count = c->count);
}

static void check_op(const struct op_case *c, struct random *random, bool fusion) {
    struct graph graph = {0};
    struct builder b = {&graph, &err};
    struct port x[2] = {0}, fetches[3];
    for (size_t i = 0; i < c->count; i++)
        x[i] = build_variable(&b, i ? "y" : "x", DTYPE_FLOAT32, c->shapes[i]);
    /* Random weights on the outputs, so that every one has its own upstream gradient. */
    struct port flat = build_binary(&b, &op_reshape, apply(&b, c, x), build_int32_vector(&b, (int32_t[]){-1}, 1));
    struct port shape = build_unary(&b, &op_shape, flat);
    struct port weights = build_binary(&b, &op_random_normal, shape, build_int32_vector(&b, (int32_t[]){1, 2}, 2));
    fetches[0] = build_total(&b, build_binary(&b, &op_multiply, flat, weights), 1);
    build_gradients(&b, fetches[0], x, c->count, fetches + 1);
    expect_ok(-b.failed);

    struct cpu cpu;
    struct session session;
    struct csr a = random_csr(random, NODES, NODES, 0.4, false);
    struct tensor *variables[2];
    expect_ok(cpu_open(&cpu, 1, &err));
    expect_ok(session_open(&session, &graph, cpu, &err));
    session.fusion = fusion;
    expect_ok(session_feed_sparse(&session, "a", &a, &err));
    for (size_t v = 0; v < c->count; v++) {
        variables[v] = &session.variables[x[v].node];
        expect_ok(tensor_resize(variables[v], DTYPE_FLOAT32, c->shapes[v], &err));
        for (size_t i = 0; i < tensor_count(variables[v]); i++) /* away from the kink and the pole at 0 */
            variables[v]->f32[i] = (float)(0.4 + random_unit(random)) * (i % 3 ? 1.0F : -1.0F);
    }
    struct plan *plan = plan_create(&session, (struct plan_request){fetches, 1 + c->count}, &err);
    expect_made(plan);
    compare_with_differences(plan, variables, c->count, 1e-2F, 2e-3);
    plan_free(plan);
    session_release(&session);
    csr_release(&a);
    graph_release(&graph);
}

static void each_ops_gradient_matches_finite_differences(void **state UNUSED) {
    struct random random = random_start(1, "ops");
    for (size_t i = 0; op_at(i); i++) {
        size_t cases = 0;
        for (const struct op_case *c = CASES; c < CASES + COUNT_OF(CASES); c++)
            for (int fusion = 0; c->op == op_at(i) && fusion < 2; fusion++, cases++)
                check_op(c, &random, fusion);
        if (op_at(i)->gradient && !cases)
            fail_msg("%s has a gradient but no case", op_at(i)->name);
    }
}

static void check_model(struct config config, uint64_t seed) {
    struct random random = random_start(seed, "model");
    struct description description = {config, {FEATURES_UNNAMED, 6, NULL}};
    struct model model = {0};
    struct session session;
    struct cpu cpu;
    struct csr features = random_csr(&random, 20, 6, 0.6, false), adjacency = random_csr(&random, 20, 20, 0.15, false);
    struct csr target = random_csr(&random, 20, 20, 0.3, true);
    expect_ok(model_assemble(&description, &(struct names){0}, &model.meta, &err));
    expect_ok(model_open(&model, &err));
    expect_ok(cpu_open(&cpu, 1, &err));
    expect_ok(session_open(&session, &model.graph, cpu, &err));
    expect_ok(session_feed_sparse(&session, "features", &features, &err));
    expect_ok(session_feed_sparse(&session, "adj", &adjacency, &err));
    expect_ok(session_feed_sparse(&session, "adj_orig", &target, &err));
    expect_ok(model_initialise(&model, &session, &err));

    /* The gradients under test are those that the updates consume. */
    struct port fetches[8] = {model.loss};
    struct tensor *variables[7];
    size_t count = 0;
    for (const struct node *node = model.graph.nodes; node < model.graph.nodes + model.graph.names.count; node++) {
        if (node->op == &op_apply_adam) {
            variables[count] = &session.variables[node->inputs[0].node];
            fetches[++count] = node->inputs[node->input_count - 1];
        }
    }
    assert_int_equal(count, config_weight_count(&config));
    struct plan *plan = plan_create(&session, (struct plan_request){fetches, 1 + count}, &err);
    expect_made(plan);
    compare_with_differences(plan, variables, count, 1e-3F, 1e-2);
    plan_free(plan);
    session_release(&session);
    model_release(&model);
    csr_release(&features), csr_release(&adjacency), csr_release(&target);
}

static void whole_models_gradients_match_finite_differences(void **state UNUSED) {
    static const struct widths HIDDEN[] = {{0}, {1, {5}}, {2, {5, 4}}};
    struct config config = config_defaults();
    config.latent = 3;
    for (size_t i = 0; i < 2 * COUNT_OF(HIDDEN); i++) {
        config.hidden = HIDDEN[i / 2];
        config.variational = i % 2;
        check_model(config, i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ops_gradient_matches_finite_differences),
        cmocka_unit_test(whole_models_gradients_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
