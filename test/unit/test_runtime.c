/* Planning and running graphs, and the recognition of fused functions in files. */
#include "support.h"

#include "base/text.h"
#include "graph/builder.h"
#include "runtime/plan.h"
#include "tfio/meta_graph.h"

static void open_session(struct session *session, const struct builder *b) {
    struct cpu cpu;
    expect_ok(-b->failed);
    expect_ok(cpu_open(&cpu, 1, &err));
    expect_ok(session_open(session, b->graph, cpu, &err));
}

static void expect_refusal(struct builder *b, struct port fetch, const char *message) {
    struct session session;
    open_session(&session, b);
    struct plan *plan = plan_create(&session, (struct plan_request){&fetch, 1}, &err);
    assert_true(!plan || plan_run(plan, &err) < 0);
    expect_message(message);
    plan_free(plan);
    session_release(&session);
}

static void faulty_graphs_are_refused_by_name(void **state UNUSED) {
    struct graph graph = {0};
    struct builder b = {&graph, &err};
    struct port pair = build_const(&b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_VECTOR(2), (float[]){1, 2}));
    struct port triple = build_const(&b, NULL, tensor_view(DTYPE_FLOAT32, SHAPE_VECTOR(3), (float[]){1, 2, 3}));
    expect_refusal(&b, build_unary(&b, &op_exp, build_placeholder(&b, "x", DTYPE_FLOAT32, SHAPE_SCALAR)),
                   "placeholder 'x' has no value");
    expect_refusal(&b, build_unary(&b, &op_exp, build_variable(&b, "w", DTYPE_FLOAT32, SHAPE_SCALAR)),
                   "variable 'w' is not initialised");
    expect_refusal(&b, build_binary(&b, &op_add, pair, triple), "shapes [2] and [3] do not fit");
    expect_refusal(&b, build_binary(&b, &op_add, pair, build_int64(&b, 1)), "must be float32, not int64");
    expect_refusal(&b, build_binary(&b, &op_assign, pair, pair), "which is not a variable");
    struct port self = {(int32_t)graph.names.count, 0};
    expect_ok(graph_add(&graph, &(struct node){"loop", "Exp", &op_exp, .inputs = &self, .input_count = 1}, &err));
    expect_refusal(&b, self, "cycle through node 'loop'");
    struct port unknown = {graph_add(&graph, &(struct node){"conv", "Conv2D"}, &err), 0};
    expect_refusal(&b, unknown, "not supported: 'Conv2D'");
    graph_release(&graph);
}

static void a_new_feed_refreshes_what_was_kept_from_the_old_one(void **state UNUSED) {
    struct graph graph = {0};
    struct builder b = {&graph, &err};
    struct session session;
    struct port x = build_placeholder(&b, "x", DTYPE_FLOAT32, SHAPE_SCALAR),
                w = build_variable(&b, "w", DTYPE_FLOAT32, SHAPE_SCALAR);
    struct port total = build_binary(&b, &op_assign_add, w, build_unary(&b, &op_square, x));
    open_session(&session, &b);
    expect_ok(tensor_copy(&session.variables[w.node], &(struct tensor){DTYPE_FLOAT32, .f32 = &(float){0}}, &err));
    expect_ok(session_feed(&session, x, tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, &(float){2}), &err));
    struct plan *plan = plan_create(&session, (struct plan_request){&total, 1}, &err);
    expect_made(plan);
    expect_ok(plan_run(plan, &err));
    expect_ok(plan_run(plan, &err));
    expect_ok(session_feed(&session, x, tensor_view(DTYPE_FLOAT32, SHAPE_SCALAR, &(float){3}), &err));
    expect_ok(plan_run(plan, &err));
    assert_float_equal(plan_result(plan, 0)->f32[0], 4 + 4 + 9, 0);
    plan_free(plan);
    session_release(&session);
    graph_release(&graph);
}

static bool runs_natively(const struct meta_graph *meta) {
    struct graph graph = {0};
    struct port call;
    expect_ok(meta_graph_import(meta, &graph, &err));
    expect_ok(graph_find_port(&graph, "call", &call, &err));
    bool native = graph.nodes[call.node].op == &op_exact_loss;
    graph_release(&graph);
    return native;
}

static void an_edited_function_body_is_not_replaced_by_the_kernel(void **state UNUSED) {
    struct graph graph = {0};
    struct builder b = {&graph, &err};
    struct meta_graph meta;
    struct sparse_ports y = build_sparse_placeholder(&b, "y");
    struct port z = build_float(&b, 1);
    BUILD(&b, &op_exact_loss, INPUTS(z, y.indices, y.values, y.shape, z), .name = "call");
    expect_ok(meta_graph_export(&meta, &graph, &err));
    assert_true(runs_natively(&meta));
    const Tf__Function *function = meta.message->graph->library->function[0];
    for (size_t i = 0; i < function->n_node; i++)
        if (text_equal(function->node[i]->op, "Softplus"))
            function->node[i]->op = "Relu";
    assert_false(runs_natively(&meta));
    meta_graph_release(&meta);
    graph_release(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faulty_graphs_are_refused_by_name),
        cmocka_unit_test(a_new_feed_refreshes_what_was_kept_from_the_old_one),
        cmocka_unit_test(an_edited_function_body_is_not_replaced_by_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
