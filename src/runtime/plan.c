/* Makes a plan: finds the nodes that a request needs, depth first, and inlines function calls. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "graph/ops/ops.h"
#include "runtime/plan_internal.h"

enum { DEEPEST_CALL = 64, MOST_TENSORS = 1 << 21, MOST_NAMED = 200 };

/* What is known about a node while planning. */
struct visit {
    enum { UNSEEN, OPEN, DONE } state;
    size_t next_edge;
    struct value **outputs;
    size_t output_count;
    struct step *step; /* for control inputs; NULL for a feed or a variable */
};

/* The top graph, or one call of a function. */
struct frame {
    const struct graph *graph;
    const struct function *function;
    struct value **arguments;
    struct step *entry; /* every step of a call comes after it */
    uint64_t entropy;
    int depth;
    struct visit *visits;
    int32_t *stack;
};

struct planner {
    struct plan *plan;
    size_t tensors;
    /* Once one of these is found no steps are made, but the search goes on, so that all are reported together. */
    struct names unsupported, unfed;
    const char *cycle;
    bool skips_fed_controls;
    struct error *err;
};

static int add_with_ancestors(struct planner *planner, struct frame *frame, int32_t root);

static bool is_blocked(const struct planner *planner) {
    return planner->unsupported.count || planner->unfed.count || planner->cycle;
}

/* Count that many tensors against the limit, which bounds the memory that inlining nested calls can take. */
static int count_tensors(struct planner *planner, size_t tensors) {
    if (tensors > MOST_TENSORS - planner->tensors)
        return error_set(planner->err, NULL, "the graph has more than %d tensors, with its function calls written out",
                         MOST_TENSORS);
    planner->tensors += tensors;
    return 0;
}

static void *take_pointers(struct planner *planner, size_t count) {
    return arena_array(&planner->plan->storage, count, sizeof(void *), planner->err);
}

static struct feed *feed_of(const struct planner *planner, const struct frame *frame, struct port port) {
    return frame->function ? NULL : session_find_feed(planner->plan->session, port);
}

static bool has_fed_output(const struct planner *planner, const struct frame *frame, int32_t node) {
    for (const struct feed *feed = planner->plan->session->feeds; feed && !frame->function; feed = feed->next)
        if (feed->port.node == node)
            return true;
    return false;
}

/* A value that no step computes: a feed or a variable. */
static struct value *outside_value(struct planner *planner, struct value model) {
    struct value *value = arena_copy(&planner->plan->storage, &model, 1, sizeof model, planner->err);
    if (value)
        value->owner = value;
    return value;
}

static struct value *value_of(struct planner *planner, const struct frame *frame, struct port port) {
    const struct node *node = &frame->graph->nodes[port.node];
    const struct visit *visit = &frame->visits[port.node];
    struct feed *feed = feed_of(planner, frame, port);
    if (feed)
        return outside_value(planner, (struct value){.tensor = &feed->value,
                                                     .name = node->name,
                                                     .loop_invariant = true,
                                                     .residence = &feed->residence});
    if ((size_t)port.output < visit->output_count)
        return visit->outputs[port.output];
    error_set(planner->err, NULL, "node '%s' (%s) has no output %d", node->name, node->op_name, port.output);
    return NULL;
}

/* Fill `spec` with the node's inputs and control inputs. */
static int describe_step(struct planner *planner, const struct frame *frame, const struct node *node,
                         struct step_spec *spec) {
    struct value **inputs = take_pointers(planner, node->input_count);
    struct step **after = take_pointers(planner, node->control_count + 1);
    *spec = (struct step_spec){.node = node,
                               .op = node->op,
                               .within = frame->function,
                               .entropy = random_start(frame->entropy, node->name).state,
                               .inputs = inputs,
                               .after = after,
                               .after_count = node->control_count + 1,
                               .output_count = node_output_count(node)};
    if (!inputs || !after || count_tensors(planner, spec->output_count) < 0 ||
        count_tensors(planner, node->input_count + node->control_count) < 0)
        return -1;
    for (size_t i = 0; i < node->input_count && !is_blocked(planner); i++)
        if (!(inputs[i] = value_of(planner, frame, node->inputs[i])))
            return -1;
    for (size_t i = 0; i < node->control_count; i++)
        after[i] = frame->visits[node->controls[i]].step;
    after[node->control_count] = frame->entry;
    return 0;
}

static int add_step(struct planner *planner, const struct step_spec *spec, struct visit *visit) {
    if (!(visit->step = step_add(planner->plan, spec, planner->err)) ||
        !(visit->outputs = take_pointers(planner, spec->output_count)))
        return -1;
    for (; visit->output_count < spec->output_count; visit->output_count++)
        visit->outputs[visit->output_count] = &visit->step->outputs[visit->output_count];
    return 0;
}

/* Add a step that an inlined `call` needs, but that the graph has no node for. */
static struct step *add_implied_step(struct planner *planner, const struct step_spec *call, const struct op_def *op,
                                     struct value *const *inputs, size_t input_count, struct step *const *after,
                                     size_t after_count) {
    struct step_spec spec = {
        .op = op, .within = call->within, .inputs = inputs, .after = after, .after_count = after_count};
    return step_add_implied(planner->plan, call->node->name, input_count, spec, planner->err);
}

static int open_frame(struct planner *planner, struct frame *frame) {
    size_t nodes = frame->graph->names.count;
    if (count_tensors(planner, frame->function ? nodes + 1 : 0) < 0)
        return -1;
    frame->visits = alloc_array(nodes, sizeof *frame->visits, planner->err);
    frame->stack = alloc_array(nodes, sizeof *frame->stack, planner->err);
    return frame->visits && frame->stack ? 0 : -1;
}

static void close_frame(struct frame *frame) {
    free(frame->visits);
    free(frame->stack);
}

/* Inline a function's body, and set `results` to the call's values. Each passes through an Identity, so that even a
 * result that is just an argument waits for the call's control inputs, and is dead if the call is. */
static int add_body(struct planner *planner, struct frame *frame, const struct step_spec *call, struct value **results,
                    bool *writes) {
    const struct function *function = frame->function;
    size_t first_step = planner->plan->step_count;
    int rc = open_frame(planner, frame);
    for (size_t i = 0; rc == 0 && i < function->result_count; i++)
        rc = add_with_ancestors(planner, frame, function->results[i].port.node);
    for (size_t i = 0; rc == 0 && i < function->effect_count; i++)
        rc = add_with_ancestors(planner, frame, function->effects[i]);
    for (size_t i = 0; rc == 0 && !is_blocked(planner) && i < function->result_count; i++) {
        struct value *value = value_of(planner, frame, function->results[i].port);
        struct step *passed = NULL;
        if (value)
            passed = add_implied_step(planner, call, &op_identity, &value, 1, &frame->entry, 1);
        if (passed)
            results[i] = passed->outputs;
        else
            rc = -1;
    }
    for (size_t s = first_step; s < planner->plan->step_count; s++)
        *writes |= planner->plan->steps[s]->after_write;
    close_frame(frame);
    return rc;
}

static const struct function *callee(struct planner *planner, const struct frame *frame, const struct step_spec *call,
                                     const char *attr, size_t arguments) {
    const struct node *node = call->node;
    const char *name = node->function ? node->function->name : node_text(node, attr, "");
    const struct function *function = graph_find_function(planner->plan->session->graph, name);
    if (!function)
        error_set(planner->err, NULL, "node '%s' calls the function '%s', which the graph lacks", node->name, name);
    else if (function->argument_count != arguments || function->result_count != call->output_count)
        error_set(planner->err, NULL, "the inputs or outputs of node '%s' are not those of the function '%s'",
                  node->name, name);
    else if (frame->depth == DEEPEST_CALL)
        error_set(planner->err, NULL, "function calls nest more than %d deep, at '%s'", DEEPEST_CALL, name);
    else
        return function;
    return NULL;
}

/* Add the step that all steps of a call come after. It is dead if one of the call's inputs is, and waits for the call's
 * control inputs. */
static struct step *add_entry(struct planner *planner, const struct step_spec *call) {
    size_t count = call->node->input_count;
    return add_implied_step(planner, call, count ? &op_wait : &op_no_op, call->inputs, count, call->after,
                            call->after_count);
}

/* A plain call has one branch. An If has two, behind a Switch on its first input, and a Merge for each result. */
static int add_call(struct planner *planner, const struct frame *caller, const struct step_spec *call,
                    struct visit *visit) {
    static const char *const BRANCHES[] = {"else_branch", "then_branch"};
    bool is_if = !call->node->function && call->op->role == OP_IF, writes = false;
    struct value **results[2] = {0};
    struct step *entry = NULL, *fork = NULL;
    if (!is_blocked(planner) && !(entry = add_entry(planner, call)))
        return -1;
    for (int side = 0; side <= is_if; side++) {
        const struct function *function =
            callee(planner, caller, call, is_if ? BRANCHES[side] : "f", call->node->input_count - is_if);
        if (!function || !(results[side] = take_pointers(planner, call->output_count)))
            return -1;
        struct frame frame = {.graph = &function->body,
                              .function = function,
                              .arguments = (struct value **)call->inputs + is_if,
                              .entry = entry,
                              .entropy = call->entropy,
                              .depth = caller->depth + 1};
        if (is_if && !is_blocked(planner)) {
            struct value *condition[2] = {call->inputs[0], call->inputs[0]};
            if (!fork && !(fork = add_implied_step(planner, call, &op_switch, condition, 2, &entry, 1)))
                return -1;
            if (!(frame.entry =
                      add_implied_step(planner, call, &op_wait, &(struct value *){&fork->outputs[side]}, 1, NULL, 0)))
                return -1;
        }
        if (add_body(planner, &frame, call, results[side], &writes) < 0)
            return -1;
    }
    if (is_blocked(planner))
        return 0;
    for (size_t i = 0; is_if && i < call->output_count; i++) {
        struct step *merge =
            add_implied_step(planner, call, &op_merge, (struct value *[]){results[0][i], results[1][i]}, 2, NULL, 0);
        if (!merge)
            return -1;
        results[0][i] = merge->outputs;
    }
    struct step *finish = add_implied_step(planner, call, &op_no_op, NULL, 0, &entry, 1);
    if (!finish)
        return -1;
    finish->after_write |= writes;
    *visit = (struct visit){.state = DONE, .outputs = results[0], .output_count = call->output_count, .step = finish};
    return 0;
}

static int add_source(struct planner *planner, struct visit *visit, struct value *value) {
    if (!value || !(visit->outputs = take_pointers(planner, 1)))
        return -1;
    visit->outputs[visit->output_count++] = value;
    return 0;
}

static int add_variable(struct planner *planner, const struct node *node, int32_t number, struct visit *visit) {
    struct session *session = planner->plan->session;
    struct value variable = {.tensor = &session->variables[number],
                             .name = node->name,
                             .is_variable = true,
                             .is_resource = node->op->role != OP_VARIABLE,
                             .is_table = node->op->role == OP_TABLE,
                             .residence = session->gpu ? &session->gpu->variables[number] : NULL};
    return add_source(planner, visit, outside_value(planner, variable));
}

static int note_obstacle(struct planner *planner, struct names *obstacles, const char *name) {
    if (names_add(obstacles, name, planner->err) < 0)
        return -1;
    return 0;
}

/* Whether the node stands for the body of a function, and not for a kernel. */
static bool is_inlined(const struct session *session, const struct node *node) {
    if (!node->op)
        return true;
    if (node->function)
        return !session->fusion;
    return node->op->role == OP_CALL || node->op->role == OP_IF;
}

/* Called once the node's inputs are planned. */
static int add_node(struct planner *planner, const struct frame *frame, int32_t number) {
    const struct node *node = &frame->graph->nodes[number];
    const struct op_def *op = node->op;
    struct visit *visit = &frame->visits[number];
    struct step_spec spec;
    visit->state = DONE;
    if (frame->function && (size_t)number < frame->function->argument_count)
        return is_blocked(planner) ? 0 : add_source(planner, visit, frame->arguments[number]);
    bool has_storage = op_is_variable(op) || (op && op->role == OP_TABLE);
    if (!node->function && (!op_is_supported(op) || (has_storage && frame->function)))
        return note_obstacle(planner, &planner->unsupported, node->op_name);
    if (has_storage)
        return add_variable(planner, node, number, visit);
    if (op && op->role == OP_PLACEHOLDER) {
        if (feed_of(planner, frame, (struct port){number, 0}))
            return 0;
        return note_obstacle(planner, &planner->unfed, node->name);
    }
    if (describe_step(planner, frame, node, &spec) < 0)
        return -1;
    if (is_inlined(planner->plan->session, node))
        return add_call(planner, frame, &spec, visit);
    return is_blocked(planner) ? 0 : add_step(planner, &spec, visit);
}

/* A depth-first search from `root`. It keeps a stack of its own, since a chain of nodes can be longer than recursion
 * allows. */
static int add_with_ancestors(struct planner *planner, struct frame *frame, int32_t root) {
    size_t height = 0;
    if (frame->visits[root].state == UNSEEN)
        frame->stack[height++] = root;
    while (height) {
        int32_t number = frame->stack[height - 1];
        const struct node *node = &frame->graph->nodes[number];
        size_t edge = frame->visits[number].next_edge++;
        frame->visits[number].state = OPEN;
        if (edge == node->input_count + node->control_count) {
            height--;
            if (add_node(planner, frame, number) < 0)
                return -1;
            continue;
        }
        if (edge < node->input_count && feed_of(planner, frame, node->inputs[edge]))
            continue;
        int32_t before = edge < node->input_count ? node->inputs[edge].node : node->controls[edge - node->input_count];
        if (edge >= node->input_count && planner->skips_fed_controls && has_fed_output(planner, frame, before))
            continue;
        if (frame->visits[before].state == OPEN)
            planner->cycle = node->name;
        else if (frame->visits[before].state == UNSEEN)
            frame->stack[height++] = before;
    }
    return 0;
}

/* Unsupported ops are reported before a cycle: TensorFlow's while loops have both, and the ops say more. */
static int report_obstacles(const struct planner *planner) {
    struct buffer list = {0};
    names_describe(planner->unsupported.count ? &planner->unsupported : &planner->unfed, MOST_NAMED, &list);
    if (planner->unsupported.count)
        error_set(planner->err, "run this graph with TensorFlow, or feed the tensors that those ops would compute",
                  "the graph needs ops that are not supported: %s", buffer_text(&list));
    else if (planner->cycle)
        error_set(planner->err, NULL, "the graph has a cycle through node '%s'", planner->cycle);
    else if (planner->unfed.count == 1)
        error_set_coded(planner->err, ERROR_MISSING_FEED, "feed it", "placeholder %s has no value", buffer_text(&list));
    else
        error_set_coded(planner->err, ERROR_MISSING_FEED, "feed them", "placeholders %s have no values",
                        buffer_text(&list));
    buffer_release(&list);
    return -1;
}

static int fill(struct planner *planner, struct frame *top, struct plan_request request) {
    struct plan *plan = planner->plan;
    if (open_frame(planner, top) < 0 || !(plan->results = take_pointers(planner, request.fetch_count)))
        return -1;
    for (size_t i = 0; i < request.fetch_count; i++)
        if (!feed_of(planner, top, request.fetches[i]) && add_with_ancestors(planner, top, request.fetches[i].node) < 0)
            return -1;
    for (size_t i = 0; i < request.target_count; i++)
        if (add_with_ancestors(planner, top, request.targets[i]) < 0)
            return -1;
    for (size_t n = 0; request.reached && n < top->graph->names.count; n++)
        request.reached[n] = top->visits[n].state != UNSEEN;
    if (is_blocked(planner))
        return report_obstacles(planner);
    for (; plan->result_count < request.fetch_count; plan->result_count++) {
        struct value *result = value_of(planner, top, request.fetches[plan->result_count]);
        if (!result)
            return -1;
        if (result->is_table)
            return error_set(planner->err, "fetch a node that looks keys up in it",
                             "'%s' is a lookup table, which has no value to fetch", result->name);
        plan->results[plan->result_count] = result;
    }
    return plan_schedule(plan, planner->err);
}

struct plan *plan_create(struct session *session, struct plan_request request, struct error *err) {
    struct planner planner = {.plan = alloc_array(1, sizeof *planner.plan, err),
                              .skips_fed_controls = request.skips_fed_controls,
                              .err = err};
    struct frame top = {.graph = session->graph, .entropy = session->seed};
    if (!planner.plan)
        return NULL;
    planner.plan->session = session;
    if (fill(&planner, &top, request) < 0) {
        plan_free(planner.plan);
        planner.plan = NULL;
    }
    close_frame(&top);
    names_release(&planner.unsupported);
    names_release(&planner.unfed);
    return planner.plan;
}

size_t plan_bytes(const struct plan *plan) {
    size_t bytes = 0;
    for (size_t s = 0; s < plan->step_count; s++)
        for (size_t i = 0; i < plan->steps[s]->output_count; i++)
            bytes += plan->steps[s]->out[i].capacity;
    return bytes;
}

void plan_free(struct plan *plan) {
    if (!plan)
        return;
    for (size_t s = 0; s < plan->step_count; s++) {
        struct step *step = plan->steps[s];
        for (size_t i = 0; i < step->output_count; i++)
            tensor_release(&step->out[i]);
        for (size_t i = 0; step->residences && i < step->output_count; i++)
            residence_release(plan->session->gpu->api, &step->residences[i]);
        if (step->state)
            step->op->release_state(step->state);
    }
    free(plan->steps);
    arena_release(&plan->storage);
    free(plan);
}
