#include "export/request.h"

#include <ctype.h>

#include "base/memory.h"

int32_t request_add_name(struct raw_request *r, struct names *names, const char *name) {
    int32_t number = r->b->failed ? -1 : names_add(names, name, r->b->err);
    r->b->failed = number < 0;
    return number;
}

static struct port require(struct builder *b, struct port x, const struct port *operands, size_t count) {
    static const enum dtype SHOWN[] = {DTYPE_STRING, DTYPE_INT64};
    struct port check = BUILD(b, op_find("Assert"), .inputs = operands, .input_count = count,
                              ATTRS(ATTR_OF_DTYPES("T", SHOWN, count - 1)));
    return BUILD(b, &op_identity, INPUTS(x), AFTER(check));
}

struct port request_require(struct raw_request *r, struct port x, struct port truth, const char *message) {
    return require(r->b, x, (struct port[]){truth, term_text(r->b, message)}, 2);
}

struct port request_require_each(struct raw_request *r, struct port x, struct port truths, const char *message) {
    struct builder *b = r->b;
    struct port all = term_reduce(b, "All", term_flat(b, truths), 0);
    struct port places = APPLY(b, "Where", APPLY(b, "LogicalNot", truths));
    struct port shown = APPLY(b, "Minimum", formula_dimension(b, places, 0), build_int64(b, 1));
    struct port first = term_flat(b, formula_rows(b, places, formula_count_to(b, shown)));
    return require(b, x, (struct port[]){all, term_text(b, build_name(b, "%s. The first fault is at", message)), first},
                   3);
}

/* A session does not compare what it is fed with the placeholder's shape, unless Python runs it. */
struct port request_input(struct raw_request *r, const char *alias, enum dtype dtype, struct shape shape) {
    struct builder *b = r->b;
    request_add_name(r, &r->inputs, alias);
    struct port x = build_placeholder(b, build_name(b, RAW_SCOPE "/%s", alias), dtype, shape);
    return BUILD(b, op_find("EnsureShape"), INPUTS(x), ATTRS(ATTR_OF_SHAPE("shape", &shape)));
}

struct port request_node_input(struct raw_request *r, const char *alias, enum dtype dtype, size_t width) {
    struct builder *b = r->b;
    struct port x =
        request_input(r, alias, dtype, width ? SHAPE_MATRIX(SHAPE_UNKNOWN, width) : SHAPE_VECTOR(SHAPE_UNKNOWN));
    struct port rows = formula_dimension(b, x, 0);
    if (r->nodes.node >= 0)
        return request_require(
            r, x, APPLY(b, "Equal", rows, r->nodes),
            build_name(b, "`%s` must have a row for each node, like `%s`", alias, b->failed ? "" : r->inputs.items[0]));
    r->nodes = request_require(r, rows, APPLY(b, "Greater", rows, build_int64(b, 0)), "the request has no nodes");
    return BUILD(b, &op_identity, INPUTS(x), AFTER(r->nodes));
}

static struct port is_below(struct builder *b, struct port x, struct port end) {
    return formula_and(b, term_not_negative(b, x), APPLY(b, "Less", x, end));
}

struct port request_pairs(struct raw_request *r, const char *alias, bool go_across) {
    struct builder *b = r->b;
    struct port pairs = request_input(r, alias, DTYPE_INT64, SHAPE_MATRIX(SHAPE_UNKNOWN, 2));
    pairs = request_require_each(r, pairs, is_below(b, pairs, r->nodes),
                                 build_name(b, "`%s` must be row numbers of the nodes, counted from 0", alias));
    if (!go_across || r->sides.node < 0)
        return pairs;
    struct port expected = term_vector(b, DTYPE_INT64, (int64_t[]){FIRST_SIDE, SECOND_SIDE}, SIDES);
    return request_require_each(r, pairs, APPLY(b, "Equal", formula_rows(b, r->sides, pairs), expected),
                                build_name(b, "`%s` must go from a node of side 0 to one of side 1", alias));
}

void request_graph_starts(struct raw_request *r) {
    static const char MESSAGE[] = "`graph_starts` must be the first row of each graph, rising from 0";
    struct builder *b = r->b;
    struct port starts = request_input(r, "graph_starts", DTYPE_INT64, SHAPE_VECTOR(SHAPE_UNKNOWN));
    struct port bounds = formula_join(b, starts, formula_expand(b, r->nodes, 0), 0);
    struct port next = formula_add(b, formula_count_to(b, formula_size(b, starts)), build_int64(b, 1));
    starts = request_require_each(r, starts, APPLY(b, "Less", starts, formula_rows(b, bounds, next)), MESSAGE);
    r->graph_starts =
        request_require(r, starts, APPLY(b, "Equal", formula_row(b, bounds, 0), build_int64(b, 0)), MESSAGE);
}

/* Python takes the aliases as keyword arguments, and TensorFlow 2 puts those into lower case. The prefix keeps a
 * heading apart from the other inputs and from Python's own words. */
const char *request_column_alias(struct raw_request *r, const char *heading, const char *suffix) {
    struct builder *b = r->b;
    char *stem = (char *)build_name(b, "column_%.60s%s", heading, suffix);
    for (unsigned char *c = (unsigned char *)stem; *c; c++)
        *c = *c < 0x80 && isalnum(*c) ? (unsigned char)tolower(*c) : '_';
    const char *alias = stem;
    for (int copy = 2; !b->failed && names_find(&r->inputs, alias) >= 0; copy++)
        alias = build_name(b, "%s_%d", stem, copy);
    if (!b->failed && !(r->columns = json_put(r->columns, alias, json_from_bytes(heading))))
        b->failed = error_out_of_memory(b->err) < 0;
    return alias;
}

struct port request_look_up(struct raw_request *r, const struct names *keys, const int64_t *values, struct port x) {
    struct builder *b = r->b;
    struct port unknown = build_int64(b, -1);
    if (!keys->count)
        return term_filled(b, x, unknown);
    struct port numbers = values ? term_vector(b, DTYPE_INT64, values, keys->count)
                                 : formula_count_to(b, build_int64(b, (int64_t)keys->count));
    const char *name = build_name(b, RAW_SCOPE "/table/%zu", b->graph->names.count);
    struct port table = BUILD(b, op_find("HashTableV2"), .name = name,
                              ATTRS(ATTR_OF_DTYPE("key_dtype", DTYPE_STRING), ATTR_OF_DTYPE("value_dtype", DTYPE_INT64),
                                    ATTR_OF_TEXT("shared_name", name)));
    APPLY(b, "InitializeTableV2", table, term_texts(b, keys), numbers);
    return APPLY(b, "LookupTableFindV2", table, x, unknown);
}

static struct port find_on_side(struct raw_request *r, const struct names *known, enum side side) {
    struct names ids = {0};
    int64_t *numbers = build_array(r->b, known->count, sizeof *numbers);
    for (size_t i = 0; !r->b->failed && i < known->count; i++)
        if (side_of_id(known->items[i]) == side && request_add_name(r, &ids, id_without_mark(known->items[i])) >= 0)
            numbers[ids.count - 1] = (int64_t)i;
    struct port found = request_look_up(r, &ids, numbers, r->ids);
    names_release(&ids);
    return found;
}

struct port request_find_nodes(struct raw_request *r, const struct names *known) {
    if (r->sides.node < 0)
        return request_look_up(r, known, NULL, r->ids);
    struct port as_source = find_on_side(r, known, FIRST_SIDE), as_target = find_on_side(r, known, SECOND_SIDE);
    return APPLY(r->b, "Select", formula_cast(r->b, r->sides, DTYPE_BOOL), as_target, as_source);
}

void request_open(struct raw_request *r, struct builder *b, const struct description *description) {
    *r = (struct raw_request){b, description, .columns = json_object(), NO_PORT, NO_PORT, NO_PORT, NO_PORT};
    if (!r->columns)
        b->failed = error_out_of_memory(b->err) < 0;
    if (feature_space_learnt_nodes(&description->features) || request_steps(r)->matrix_features ||
        request_steps(r)->top_k)
        r->ids = request_node_input(r, "ids", DTYPE_STRING, 0);
    if (!description->kind.has_sides)
        return;
    struct port sides = request_node_input(r, "sides", DTYPE_INT64, 0);
    r->sides = request_require_each(r, sides, is_below(b, sides, build_int64(b, SIDES)),
                                    "`sides` must be 0 for a source and 1 for a target");
}

void request_release(struct raw_request *r) {
    names_release(&r->inputs);
    json_decref(r->columns);
    *r = (struct raw_request){0};
}
