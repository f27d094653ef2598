#include <stdlib.h>

#include "base/memory.h"
#include "graph/ops/ops.h"
#include "runtime/steps.h"

enum { DEEPEST_CALL = 32, MOST_CALLS = 100000 };

/* What is known about a node while planning. */
struct visit {
    enum { UNSEEN, OPEN, DONE } state;
    size_t next_edge;
    struct value *outputs;
    size_t output_count;
};

struct planner {
    struct plan *plan;
    const struct graph *graph;
    const struct function *function; /* NULL at the top */
    int depth;
    size_t *calls;
    struct visit *visits;
    int32_t *stack;
    struct names lacking;
    struct error *err;
};

static struct plan *create(struct planner planner, struct session *session, struct plan_request request);

static void *take(struct planner *planner, size_t count, size_t size) {
    return arena_array(&planner->plan->storage, count, size, planner->err);
}

static struct feed *feed_of(const struct planner *planner, struct port port) {
    return planner->function ? NULL : session_find_feed(planner->plan->session, port);
}

static struct value *outside_value(struct planner *planner, struct tensor *tensor, const char *name, bool steady) {
    struct value *value = take(planner, 1, sizeof *value);
    if (value)
        *value = (struct value){.tensor = tensor, .name = name, .owner = value, .steady = steady};
    return value;
}

static struct value *value_of(struct planner *planner, struct port port) {
    const struct node *node = &planner->graph->nodes[port.node];
    const struct visit *visit = &planner->visits[port.node];
    struct feed *feed = feed_of(planner, port);
    if (feed)
        return outside_value(planner, &feed->value, node->name, true);
    if ((size_t)port.output < visit->output_count)
        return &visit->outputs[port.output];
    error_set(planner->err, NULL, "node '%s' (%s) has no output %d", node->name, node->op_name, port.output);
    return NULL;
}

static int check_inputs(const struct step *step, struct error *err) {
    const struct node *node = step->node;
    size_t declared = step->body ? node->function->argument_count : op_input_count(node->op);
    bool open_ended = !step->body && op_input(node->op, declared)->is_list;
    if (node->input_count < declared || (node->input_count > declared && !open_ended))
        return error_set(err, NULL, "node '%s' has %zu inputs, but %s takes %zu", node->name, node->input_count,
                         node->op_name, declared);
    for (size_t i = 0; !step->body && i < node->input_count; i++)
        if (op_input(node->op, i)->is_variable && !step->inputs[i]->is_variable)
            return error_set(err, NULL, "node '%s' updates '%s', which is not a variable", node->name,
                             step->inputs[i]->name);
    return 0;
}

static struct plan *plan_body(struct planner *caller, const struct function *function) {
    if (caller->depth == DEEPEST_CALL || ++*caller->calls > MOST_CALLS) {
        error_set(caller->err, NULL, "function calls nest more than %d deep, or number more than %d, at '%s'",
                  DEEPEST_CALL, MOST_CALLS, function->name);
        return NULL;
    }
    struct port *results = take(caller, function->result_count, sizeof *results);
    if (!results)
        return NULL;
    for (size_t i = 0; i < function->result_count; i++)
        results[i] = function->results[i].port;
    struct planner planner = {.graph = &function->body,
                              .function = function,
                              .depth = caller->depth + 1,
                              .calls = caller->calls,
                              .err = caller->err};
    return create(planner, caller->plan->session, (struct plan_request){results, function->result_count, NULL, 0});
}

static int add_step(struct planner *planner, const struct node *node, struct visit *visit) {
    struct plan *plan = planner->plan;
    struct step *step = &plan->steps[plan->step_count++];
    size_t inputs = node->input_count, outputs = node_output_count(node);
    bool calls = node->function && !(node->op && plan->session->fusion);
    *step = (struct step){.node = node, .steady = !calls && !node->op->is_stateful};
    if (!(step->inputs = take(planner, inputs, sizeof(struct value *))) ||
        !(step->in = take(planner, inputs, sizeof(struct tensor *))) ||
        !(step->changed = take(planner, inputs, sizeof *step->changed)) ||
        !(step->outputs = take(planner, outputs, sizeof *step->outputs)) ||
        !(step->out = take(planner, outputs, sizeof *step->out)) ||
        (calls && !(step->body = plan_body(planner, node->function))))
        return -1;
    step->output_count = outputs;
    for (size_t i = 0; i < inputs; i++) {
        if (!(step->inputs[i] = value_of(planner, node->inputs[i])))
            return -1;
        step->in[i] = step->inputs[i]->tensor;
        step->steady = step->steady && step->inputs[i]->steady;
        step->inputs[i]->owner->last_user = step;
    }
    if (check_inputs(step, planner->err) < 0)
        return -1;
    for (size_t i = 0; i < outputs; i++) {
        struct value *value = &step->outputs[i];
        *value = (struct value){&step->out[i], node->name, value, step->steady, .last_user = step};
        value->recycled = !step->steady;
        if (!calls && node->op->forwards)
            value->owner = step->inputs[0]->owner;
    }
    *visit = (struct visit){DONE, 0, step->outputs, outputs};
    return 0;
}

/* Called once the node's inputs are planned. */
static int add_node(struct planner *planner, int32_t number) {
    const struct node *node = &planner->graph->nodes[number];
    struct visit *visit = &planner->visits[number];
    struct plan *plan = planner->plan;
    bool is_variable = node->op == &op_variable && !planner->function;
    visit->state = DONE;
    if (is_variable || (size_t)number < plan->argument_count) {
        struct tensor *tensor = is_variable ? &plan->session->variables[number] : &plan->arguments[number];
        if (!(visit->outputs = outside_value(planner, tensor, node->name, false)))
            return -1;
        visit->outputs->is_variable = is_variable;
        visit->output_count = 1;
        return 0;
    }
    if (node->op == &op_placeholder)
        return feed_of(planner, (struct port){number, 0})
                   ? 0
                   : error_set(planner->err, "feed it", "placeholder '%s' has no value", node->name);
    if (!node->function && (!node->op || !node->op->cpu))
        return names_add(&planner->lacking, node->op_name, planner->err) < 0 ? -1 : 0;
    return planner->lacking.count ? 0 : add_step(planner, node, visit);
}

/* Depth first, on a stack of our own: a chain of nodes can be longer than the thread's stack allows. */
static int add_with_ancestors(struct planner *planner, int32_t root) {
    size_t height = 0;
    if (planner->visits[root].state == UNSEEN)
        planner->stack[height++] = root;
    while (height) {
        int32_t number = planner->stack[height - 1];
        const struct node *node = &planner->graph->nodes[number];
        size_t edge = planner->visits[number].next_edge++;
        planner->visits[number].state = OPEN;
        if (edge == node->input_count + node->control_count) {
            height--;
            if (add_node(planner, number) < 0)
                return -1;
            continue;
        }
        if (edge < node->input_count && feed_of(planner, node->inputs[edge]))
            continue;
        int32_t before = edge < node->input_count ? node->inputs[edge].node : node->controls[edge - node->input_count];
        if (planner->visits[before].state == OPEN)
            return error_set(planner->err, NULL, "the graph has a cycle through node '%s'", node->name);
        if (planner->visits[before].state == UNSEEN)
            planner->stack[height++] = before;
    }
    return 0;
}

static int report_lacking(const struct planner *planner) {
    struct buffer list = {0};
    names_describe(&planner->lacking, 50, &list);
    error_set(planner->err, "run this graph with TensorFlow, or build the model with gae-build",
              "the graph needs ops that are not supported: %s", buffer_text(&list));
    buffer_release(&list);
    return -1;
}

static void schedule_recycling(struct plan *plan) {
    for (size_t s = 0; s < plan->step_count; s++) {
        for (size_t i = 0; i < plan->steps[s].output_count; i++) {
            struct value *value = &plan->steps[s].outputs[i];
            if (value->recycled && value->owner == value) {
                value->next_dying = value->last_user->dying;
                value->last_user->dying = value;
            }
        }
    }
}

static int fill(struct planner *planner, struct plan_request request) {
    struct plan *plan = planner->plan;
    size_t nodes = planner->graph->names.count, arguments = planner->function ? planner->function->argument_count : 0;
    if (!(planner->visits = alloc_array(nodes, sizeof *planner->visits, planner->err)) ||
        !(planner->stack = alloc_array(nodes, sizeof *planner->stack, planner->err)) ||
        !(plan->steps = take(planner, nodes, sizeof *plan->steps)) ||
        !(plan->results = take(planner, request.fetch_count, sizeof(struct value *))) ||
        !(plan->arguments = take(planner, arguments, sizeof *plan->arguments)))
        return -1;
    plan->argument_count = arguments;
    /* Fetches come first, so that they see the variables before the targets change them. */
    for (size_t i = 0; i < request.fetch_count; i++)
        if (!feed_of(planner, request.fetches[i]) && add_with_ancestors(planner, request.fetches[i].node) < 0)
            return -1;
    for (size_t i = 0; i < request.target_count; i++)
        if (add_with_ancestors(planner, request.targets[i]) < 0)
            return -1;
    if (planner->lacking.count)
        return report_lacking(planner);
    for (size_t i = 0; i < request.fetch_count; i++) {
        if (!(plan->results[i] = value_of(planner, request.fetches[i])))
            return -1;
        plan->results[i]->owner->recycled = false;
    }
    plan->result_count = request.fetch_count;
    schedule_recycling(plan);
    return 0;
}

static struct plan *create(struct planner planner, struct session *session, struct plan_request request) {
    if (!(planner.plan = alloc_array(1, sizeof *planner.plan, planner.err)))
        return NULL;
    planner.plan->session = session;
    if (fill(&planner, request) < 0) {
        plan_free(planner.plan);
        planner.plan = NULL;
    }
    free(planner.visits);
    free(planner.stack);
    names_release(&planner.lacking);
    return planner.plan;
}

struct plan *plan_create(struct session *session, struct plan_request request, struct error *err) {
    size_t calls = 0;
    return create((struct planner){.graph = session->graph, .calls = &calls, .err = err}, session, request);
}

void plan_free(struct plan *plan) {
    if (!plan)
        return;
    for (size_t s = 0; s < plan->step_count; s++) {
        struct step *step = &plan->steps[s];
        for (size_t i = 0; i < step->output_count; i++)
            tensor_release(&step->out[i]);
        if (step->state)
            step->node->op->release_state(step->state);
        plan_free(step->body);
    }
    for (size_t i = 0; i < plan->argument_count; i++)
        tensor_release(&plan->arguments[i]);
    arena_release(&plan->storage);
    free(plan);
}
