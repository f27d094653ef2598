#include "model/foreign/embedding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/foreign/randomness.h"

enum { MOST_CANDIDATES = 64, MOST_NAMED = 8, LONGEST_CHAIN = 16 };

struct candidate {
    struct port port;
    int32_t decoder;
};

struct search {
    struct trace *trace;
    struct view *view;
    const struct serving *serving;
    const struct signature *signature; /* the default one; or NULL */
    struct candidate items[MOST_CANDIDATES];
    size_t count;
    struct error *err;
};

static const char *name_of(const struct search *s, struct port port) {
    return s->view->graph.nodes[port.node].name;
}

static void add_candidate(struct search *s, struct port port, int32_t decoder) {
    if (s->count < MOST_CANDIDATES)
        s->items[s->count++] = (struct candidate){port, decoder};
}

/* Z, if the node is Z Z^T; else NO_PORT. */
static struct port input_of_all_pairs(struct view *view, struct port port) {
    const struct node node = view->graph.nodes[port.node];
    struct port left = view_input(view, port, 0), right = view_input(view, port, 1);
    bool is_transposed = node_flag(&node, "transpose_b") || node_flag(&node, "adj_y");
    if (view_is(view, port, "Einsum")) {
        const char *e = node_text(&node, "equation", "");
        is_transposed = strlen(e) == strlen("ik,jk->ij") && e[1] == e[4] && e[0] != e[3] && e[0] == e[7];
    } else if (!view_is(view, port, DENSE_PRODUCTS) || node_flag(&node, "transpose_a") || node_flag(&node, "adj_x")) {
        return NO_PORT;
    } else if (!is_transposed && view_is(view, right, "Transpose")) {
        is_transposed = true;
        right = view_input(view, right, 0);
    }
    return is_transposed && port_equal(left, right) ? left : NO_PORT;
}

/* Whether it is a product of two layers, as a bilinear decoder or attention has. Z^T Z only relates the columns. */
static bool relates_nodes(struct view *view, struct port port) {
    if (!view_is(view, port, DENSE_PRODUCTS " Einsum"))
        return false;
    const struct node node = view->graph.nodes[port.node];
    struct port left = view_input(view, port, 0), right = view_input(view, port, 1);
    return !node_flag(&node, "transpose_a") && !node_flag(&node, "adj_x") && !view_is(view, left, "Transpose") &&
           view_dependence(view, left) & view_dependence(view, right) & ON_LAYER;
}

/* Z, if the node is the sum along the rows of Z[i] * Z[j]; else NO_PORT. */
static struct port input_of_listed_pairs(struct view *view, struct port port) {
    struct port product = view_is(view, port, "Sum") ? view_input(view, port, 0) : NO_PORT;
    if (!view_is(view, product, "Mul"))
        return NO_PORT;
    struct port a = view_input(view, product, 0), b = view_input(view, product, 1);
    if (port_equal(a, b) || !view_is(view, a, "Gather GatherV2") || !view_is(view, b, "Gather GatherV2"))
        return NO_PORT;
    return port_equal(view_input(view, a, 0), view_input(view, b, 0)) ? view_input(view, a, 0) : NO_PORT;
}

static bool is_in_layers(struct view *view, int32_t node) {
    return view_is_forward(view, node) && view_dependence(view, (struct port){node}) & ON_LAYER;
}

/* Returns whether the graph has any layer. */
static bool find_decoders(struct search *s) {
    bool has_layers = false;
    for (struct port port = {0}; (size_t)port.node < s->view->graph.names.count; port.node++) {
        if (!is_in_layers(s->view, port.node))
            continue;
        has_layers = true;
        struct port z = input_of_all_pairs(s->view, port);
        if (z.node < 0)
            z = input_of_listed_pairs(s->view, port);
        if (z.node >= 0)
            add_candidate(s, z, port.node);
    }
    return has_layers;
}

/* A node that computes with a feed and a variable, or multiplies by a variable; or -1. Saving and restoring do not. */
static int32_t find_any_computation(struct view *view) {
    for (struct port port = {0}; (size_t)port.node < view->graph.names.count; port.node++) {
        const char *op_name = view->graph.nodes[port.node].op_name;
        if (strstr(op_name, "Assign") || strstr(op_name, "Save") || strstr(op_name, "Restore") ||
            graph_port_dtype(&view->graph, port) != DTYPE_FLOAT32 || !view_is_forward(view, port.node))
            continue;
        int dependence = view_dependence(view, port);
        if (dependence & ON_VARIABLE && (dependence & ON_FEED || view_is(view, port, DENSE_PRODUCTS " Einsum")))
            return port.node;
    }
    return -1;
}

/* For a graph without layers. Returns 0 if it has only variables, and so says nothing about the model. */
static int refuse_other_model(const struct search *s) {
    int32_t node = find_any_computation(s->view);
    if (node < 0 || s->view->failed)
        return s->view->failed ? -1 : 0;
    return error_set(s->err,
                     "'gae-run CKPT' runs the graph as it is, and gae-export --frozen freezes it; if it is a GAE, give "
                     "a config (--config, or CONFIG with make)",
                     "cannot rebuild the encoder at '%s' (%s): no layer is a matrix product of an input and a weight",
                     s->view->graph.nodes[node].name, s->view->graph.nodes[node].op_name);
}

static int take_served(struct search *s) {
    struct port port;
    if (graph_find_port(&s->view->graph, s->signature->outputs[0].tensor, &port, s->err) < 0)
        return -1;
    add_candidate(s, view_resolve(s->view, port), -1);
    return 0;
}

static int find_results(struct search *s) {
    size_t count = s->view->graph.names.count;
    bool *is_used = alloc_array(count, sizeof *is_used, s->err);
    if (!is_used)
        return -1;
    for (struct port port = {0}; (size_t)port.node < count; port.node++) {
        for (size_t i = 0; is_in_layers(s->view, port.node) && i < s->view->graph.nodes[port.node].input_count; i++) {
            size_t input = (size_t)view_input(s->view, port, i).node;
            if (input < count)
                is_used[input] = true;
        }
    }
    for (struct port port = {0}; (size_t)port.node < count; port.node++)
        if (!is_used[port.node] && is_in_layers(s->view, port.node))
            add_candidate(s, port, -1);
    free(is_used);
    return 0;
}

/* Whether it is computed from the inputs of a signature other than the default one. */
static bool is_in_other_signature(const struct search *s, struct port port) {
    if (!s->signature)
        return false;
    const struct graph *graph = &s->view->graph;
    bool *needed = graph_ancestors(graph, &port.node, 1, s->err), found = false;
    s->view->failed |= !needed;
    for (struct port input = {0}; needed && (size_t)input.node < graph->names.count; input.node++)
        if (needed[input.node] && view_is(s->view, input, PLACEHOLDERS))
            found |= serving_is_other_input(s->serving, s->signature, name_of(s, input));
    free(needed);
    return found;
}

/* Keras exports a model twice, as "serve" and as the default signature. */
static void prefer_default_signature(struct search *s) {
    size_t kept = 0;
    for (size_t c = 0; c < s->count; c++)
        if (!is_in_other_signature(s, s->items[c].port))
            s->items[kept++] = s->items[c];
    if (kept)
        s->count = kept;
}

/* Add the keys of the matrices that a tensor is computed from, in the graph's order. */
static int list_weights(struct search *s, struct port port, struct names *keys) {
    const struct graph_variables *variables = &s->view->variables;
    bool *needed = graph_ancestors(&s->view->graph, &port.node, 1, s->err);
    int rc = needed ? 0 : -1;
    for (size_t i = 0; rc >= 0 && i < variables->count; i++)
        if (needed[variables->items[i].node] && variables->items[i].shape.rank == 2)
            rc = names_add(keys, variables->items[i].key, s->err);
    free(needed);
    return MIN(rc, 0);
}

/* Keep the candidates in that scope, and list the outermost scope of each one's first weight. */
static int filter_by_scope(struct search *s, const char *wanted, struct names *scopes) {
    size_t kept = 0;
    for (size_t c = 0; c < s->count; c++) {
        struct names keys = {0};
        int rc = list_weights(s, s->items[c].port, &keys);
        bool is_wanted = !wanted || scope_has_any(wanted, &keys);
        if (rc == 0 && keys.count) {
            char *scope = alloc_format(s->err, "%.*s", (int)strcspn(keys.items[0], "/"), keys.items[0]);
            rc = scope ? names_add(scopes, strchr(keys.items[0], '/') ? scope : "/", s->err) : -1;
            free(scope);
        }
        names_release(&keys);
        if (rc < 0)
            return -1;
        if (is_wanted)
            s->items[kept++] = s->items[c];
    }
    s->count = kept;
    return 0;
}

static int choose_scope(struct search *s, const char *wanted) {
    struct names scopes = {0};
    struct buffer list = {0};
    int rc = filter_by_scope(s, wanted, &scopes);
    names_describe(&scopes, MOST_NAMED, &list);
    if (rc == 0 && scopes.count && (wanted ? !s->count : scopes.count > 1)) {
        if (wanted)
            rc = error_set(s->err, NULL, "it has no model in the scope '%s', only in %s", wanted, buffer_text(&list));
        else
            rc = error_set(s->err, NULL, "it holds several models, in the scopes %s", buffer_text(&list));
        hint_option(s->err, "choose one", "scope", scopes.items[0]);
    }
    buffer_release(&list);
    names_release(&scopes);
    return rc;
}

/* What a user would call the embeddings: the tensor before the decoder's dropout and a variational model's noise. */
static struct port before_randomness(struct view *view, struct port port) {
    struct masking masking;
    struct port input, std;
    double factor;
    if (masking_find(view, port, &masking))
        port = scaling_find(view, masking.input, &input, &factor) ? input : masking.input;
    return jitter_find(view, port, &input) || sampling_find(view, port, &input, &std) ? input : port;
}

/* Z, if the node is Z W Z^T or Z (Z W)^T. */
static struct port input_of_bilinear(struct view *view, struct port port) {
    struct port left = view_input(view, port, 0), right = view_input(view, port, 1);
    if (view_is(view, right, "Transpose"))
        right = view_input(view, right, 0);
    if (view_is(view, left, DENSE_PRODUCTS) && port_equal(view_input(view, left, 0), right))
        return right;
    return view_is(view, right, DENSE_PRODUCTS) && port_equal(view_input(view, right, 0), left) ? left : NO_PORT;
}

/* For a hint: what a bilinear decoder takes, else the mean of a draw, else the last product with the adjacency matrix,
 * with its bias. */
static struct port guess_embeddings(struct view *view) {
    struct port drawn = NO_PORT, propagated = NO_PORT, mean, std;
    for (struct port port = {0}; (size_t)port.node < view->graph.names.count; port.node++) {
        if (!is_in_layers(view, port.node))
            continue;
        if (relates_nodes(view, port) && input_of_bilinear(view, port).node >= 0)
            return before_randomness(view, input_of_bilinear(view, port));
        if (sampling_find(view, port, &mean, &std))
            drawn = mean;
        bool adds_bias = view_is(view, port, ADDITIONS) && port_equal(view_input(view, port, 0), propagated) &&
                         view_variable(view, view_input(view, port, 1));
        if (adds_bias || product_is_propagation(view, port))
            propagated = port;
    }
    return drawn.node >= 0 ? drawn : propagated;
}

static int hint_tensor(const struct search *s, struct port guess) {
    if (guess.node < 0)
        return error_hint(s->err,
                          "--embedding-tensor NAME names the embeddings; 'gae-run CKPT --nodes' lists the names");
    hint_option(s->err, "if this is the right tensor, name the embeddings", "embedding-tensor", name_of(s, guess));
    return error_hint(s->err, "'gae-run CKPT --nodes' lists the other names");
}

static int refuse_several(const struct search *s) {
    struct names names = {0};
    struct buffer list = {0};
    for (size_t i = 0; i < s->count; i++)
        names_add(&names, name_of(s, s->items[i].port), s->err);
    names_describe(&names, MOST_NAMED, &list);
    if (s->items[0].decoder >= 0)
        error_set(s->err, NULL, "it is unclear which tensor holds the embeddings: decoders take %s",
                  buffer_text(&list));
    else
        error_set(
            s->err, NULL,
            "it is unclear which tensor holds the embeddings: the graph has no inner-product decoder, and ends in %s",
            buffer_text(&list));
    buffer_release(&list);
    names_release(&names);
    return hint_tensor(s, s->items[0].decoder >= 0 ? s->items[0].port : guess_embeddings(s->view));
}

static int trace_candidate(struct search *s, struct candidate candidate, struct embedding *found) {
    struct trace *t = s->trace;
    struct traced value;
    if (trace_tensor(t, candidate.port, &value) < 0)
        return -1;
    while (t->operations.items[value.operation].kind == OPERATION_DROPOUT)
        value.operation = t->operations.items[value.operation].inputs[0];
    *found = (struct embedding){name_of(s, before_randomness(s->view, view_resolve(s->view, candidate.port))),
                                trace_settle(t, value), value.log_std, candidate.decoder};
    if (found->mean < 0)
        return -1;
    const struct operation *mean = &t->operations.items[found->mean];
    if (!mean->per_node || value.is_flat)
        return error_set(s->err, NULL, "'%s' is not a matrix with a row for each node", found->name);
    if (value.log_std != NO_OPERATION && (found->mean != value.operation || found->mean == value.log_std))
        return error_set(s->err, NULL, "cannot rebuild the random draw in '%s'", name_of(s, candidate.port));
    return 0;
}

/* Whether `port` is computed from any of those nodes. */
static bool comes_from(struct view *view, struct port port, const int32_t *nodes, size_t count) {
    bool *needed = graph_ancestors(&view->graph, &port.node, 1, view->err), found = false;
    view->failed |= !needed;
    for (size_t i = 0; needed && i < count; i++)
        found |= nodes[i] >= 0 && needed[nodes[i]];
    free(needed);
    return found;
}

static bool comes_from_a_decoder(const struct search *s, struct port port) {
    int32_t decoders[MOST_CANDIDATES];
    for (size_t i = 0; i < s->count; i++)
        decoders[i] = s->items[i].decoder;
    return comes_from(s->view, port, decoders, s->count);
}

/* The node that scales or shifts the decoder's inner products, or -1. A loss combines them with labels instead, or with
 * one another. */
static int32_t find_adjustment(const struct search *s, int32_t decoder) {
    struct view *view = s->view;
    for (struct port port = {decoder}; (size_t)port.node < view->graph.names.count; port.node++) {
        if (!view_is(view, port, "Mul RealDiv Div Sub " ADDITIONS) || !view_is_forward(view, port.node))
            continue;
        for (size_t side = 0; side < 2; side++) {
            struct port logits = view_input(view, port, side), other = view_input(view, port, !side);
            double number;
            for (int i = 0; i < LONGEST_CHAIN && view_is(view, logits, "Reshape"); i++)
                logits = view_input(view, logits, 0);
            if (logits.node != decoder || other.node < 0)
                continue;
            if ((view_dependence(view, other) & ON_VARIABLE && !comes_from_a_decoder(s, other)) ||
                (view_number(view, other, &number) && number != !view_is(view, port, "Sub " ADDITIONS)))
                return port.node;
        }
    }
    return -1;
}

static int refuse_adjusted_decoder(struct search *s, const struct embedding *found) {
    int32_t node = found->decoder < 0 ? -1 : find_adjustment(s, found->decoder);
    if (node < 0)
        return 0;
    error_set(s->err, NULL, "cannot rebuild the decoder at '%s' (%s): it is more than an inner product",
              s->view->graph.nodes[node].name, s->view->graph.nodes[node].op_name);
    return hint_option(s->err, "to score links by plain inner products, name the embeddings", "embedding-tensor",
                       found->name);
}

/* Inner products may be those of attention, or of a penalty on a hidden layer. The graph then goes on from their input
 * to a decoder of another kind. */
static int refuse_later_decoder(const struct search *s, struct candidate candidate) {
    struct view *view = s->view;
    struct port z = before_randomness(view, candidate.port);
    for (struct port port = {z.node}; (size_t)port.node < view->graph.names.count; port.node++) {
        if (!view_is_forward(view, port.node) || !relates_nodes(view, port) ||
            input_of_all_pairs(view, port).node >= 0 || !comes_from(view, port, &z.node, 1))
            continue;
        error_set(s->err, NULL,
                  "it is unclear which tensor holds the embeddings: '%s' takes inner products of '%s', but '%s' (%s) "
                  "relates the nodes in another way",
                  view->graph.nodes[candidate.decoder].name, name_of(s, z), name_of(s, port),
                  view->graph.nodes[port.node].op_name);
        return hint_tensor(s, guess_embeddings(s->view));
    }
    return 0;
}

/* The graph's result could not be traced. An earlier tensor may be the embeddings, if that one can. */
static int hint_earlier_tensor(struct search *s) {
    struct port guess = guess_embeddings(s->view);
    struct error refusal = *s->err;
    struct traced value;
    bool is_usable = guess.node < 0 || trace_tensor(s->trace, guess, &value) == 0;
    if (s->view->failed || s->err->code == ERROR_OUT_OF_MEMORY)
        return -1;
    *s->err = refusal;
    return is_usable ? hint_tensor(s, guess) : -1;
}

/* Training and evaluation may each have a decoder, on the draw and on its mean. */
static int trace_candidates(struct search *s, struct embedding *embedding) {
    if (s->count > 1 && s->items[0].decoder < 0)
        return refuse_several(s);
    for (size_t i = 0; i < s->count; i++) {
        struct embedding found;
        if (trace_candidate(s, s->items[i], &found) < 0)
            return s->items[i].decoder < 0 ? hint_earlier_tensor(s) : -1;
        if (i && found.mean != embedding->mean)
            return refuse_several(s);
        if (refuse_adjusted_decoder(s, &found) < 0 || (found.decoder >= 0 && refuse_later_decoder(s, s->items[i]) < 0))
            return -1;
        if (!i || found.log_std != NO_OPERATION)
            *embedding = found;
    }
    return 0;
}

/* The tensor of the default signature's output of that alias; or else the name itself. */
static const char *resolve_alias(const struct search *s, const char *name) {
    for (size_t i = 0; s->signature && i < s->signature->output_count; i++)
        if (text_equal(s->signature->outputs[i].alias, name))
            return s->signature->outputs[i].tensor;
    return name;
}

/* A decoder of that tensor, or a draw round it, says more about the model than the tensor alone. */
static int trace_named(struct search *s, const char *wanted, struct embedding *embedding) {
    struct candidate named = {.decoder = -1};
    if (graph_find_port(&s->view->graph, resolve_alias(s, wanted), &named.port, s->err) < 0)
        return error_wrap(s->err, "--embedding-tensor");
    struct port mean = before_randomness(s->view, view_resolve(s->view, named.port)), centre, std;
    for (size_t i = 0; i < s->count; i++)
        if (port_equal(before_randomness(s->view, s->items[i].port), mean) &&
            find_adjustment(s, s->items[i].decoder) < 0)
            named.decoder = s->items[i].decoder;
    for (struct port port = {0}; (size_t)port.node < s->view->graph.names.count; port.node++)
        if (view_is_forward(s->view, port.node) && sampling_find(s->view, port, &centre, &std) &&
            port_equal(centre, mean))
            named.port = port;
    return trace_candidate(s, named, embedding);
}

static bool has_propagation(const struct trace *t, const struct embedding *embedding) {
    for (int32_t i = 0; i <= embedding->mean; i++)
        if (t->operations.items[i].kind == OPERATION_PROPAGATE)
            return true;
    return false;
}

int embedding_find(struct trace *trace, const struct model_choice *choice, const struct serving *serving,
                   struct embedding *embedding) {
    const char *wanted = choice->embedding;
    struct search s = {.trace = trace,
                       .view = trace->view,
                       .serving = serving,
                       .signature = serving_find(serving, DEFAULT_SIGNATURE),
                       .err = trace->err};
    bool has_layers = find_decoders(&s);
    if (s.view->failed)
        return -1;
    if (!has_layers && !wanted)
        return refuse_other_model(&s);
    bool serves_one = s.signature && s.signature->output_count == 1;
    if (!wanted && !s.count && (serves_one ? take_served(&s) : find_results(&s)) < 0)
        return -1;
    if (!wanted && choose_scope(&s, choice->scope) < 0)
        return -1;
    if (!wanted)
        prefer_default_signature(&s);
    if (!wanted && !s.count) {
        error_set(s.err, NULL, "it is unclear which tensor holds the embeddings");
        return hint_tensor(&s, NO_PORT);
    }
    if ((wanted ? trace_named(&s, wanted, embedding) : trace_candidates(&s, embedding)) < 0)
        return -1;
    if (!has_propagation(trace, embedding))
        return error_set(
            s.err, "if it is Z = A W, give a config with \"hidden\": [] (--config, or CONFIG with make), and --map",
            "it holds no GAE: no layer before '%s' multiplies by an adjacency matrix", embedding->name);
    return 1;
}
