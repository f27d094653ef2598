#include "export/node_copy.h"

void node_copy_replace(struct node_copy *copy, const char *name, struct port port) {
    int32_t node = names_find(&copy->model->graph.names, name);
    if (node >= 0 && !copy->b->failed)
        copy->moved[node] = port.node;
}

static int copy_node(struct node_copy *copy, struct node node, const char *prefix) {
    struct builder *b = copy->b;
    struct port *inputs = build_array(b, node.input_count, sizeof *inputs);
    int32_t *controls = build_array(b, node.control_count, sizeof *controls);
    const char *name = build_name(b, "%s%s", prefix, node.name);
    if (b->failed)
        return -1;
    if (!op_is_supported(node.op) || op_is_variable(node.op) || node.op->role == OP_CALL || node.op->role == OP_IF)
        return error_set(b->err, "export it with TensorFlow instead",
                         "'%s' has been edited: its node '%s' (%s) cannot be exported", copy->model->meta.origin,
                         node.name, node.op_name);
    for (size_t i = 0; i < node.input_count; i++)
        inputs[i] = (struct port){copy->moved[node.inputs[i].node], node.inputs[i].output};
    for (size_t i = 0; i < node.control_count; i++)
        controls[i] = copy->moved[node.controls[i]];
    node.name = name;
    node.inputs = inputs;
    node.controls = controls;
    if (node.function && !(node.function = build_fused_function(b->graph, node.op, b->err)))
        return -1;
    return graph_add(b->graph, &node, b->err) < 0 ? -1 : 0;
}

/* The numbers are given out first, since a node's inputs may come after it. */
void node_copy_run(struct node_copy *copy, const bool *wanted, const char *prefix) {
    const struct graph *old = &copy->model->graph;
    struct builder *b = copy->b;
    int32_t first = (int32_t)b->graph->names.count, next = first;
    for (size_t n = 0; !b->failed && n < old->names.count; n++)
        if (wanted[n] && !copy->moved[n])
            copy->moved[n] = next++;
    for (size_t n = 0; !b->failed && n < old->names.count; n++)
        if (wanted[n] && copy->moved[n] >= first)
            b->failed = copy_node(copy, old->nodes[n], prefix) < 0;
}

struct port node_copy_find(const struct node_copy *copy, const char *name) {
    return copy->b->failed ? NO_PORT : (struct port){copy->moved[names_find(&copy->model->graph.names, name)], 0};
}
