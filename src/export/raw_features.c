#include "export/raw_features.h"

/* A node that the model does not know has its weights in a last column, without their signs. */
struct port raw_matrix_rows(struct raw_request *r, struct edge_ports records) {
    const struct feature_space *space = &r->description->features;
    struct builder *b = r->b;
    struct port width = build_int64(b, (int64_t)space->width), column_of = request_find_nodes(r, space->names);
    if (request_steps(r)->standardize) { /* the loader standardises only the columns that the data has */
        struct port known =
            APPLY(b, "Unique", formula_rows(b, column_of, formula_places(b, term_not_negative(b, column_of))));
        column_of = request_require(r, column_of, APPLY(b, "Equal", formula_size(b, known), width),
                                    "`ids` must have all nodes of the model, since they are its feature columns");
    }
    struct edge_ports cells = raw_edges_mirrored(b, raw_edges_undirected(r, records));
    struct port columns = formula_rows(b, column_of, cells.b), spare = formula_add(b, width, build_int64(b, 1));
    /* Mirroring has listed each self-loop twice. */
    struct port copies = formula_add(b, term_as_float(b, APPLY(b, "Equal", cells.a, cells.b)), build_float(b, 1));
    struct port values =
        APPLY(b, "Select", term_not_negative(b, columns), cells.weights, APPLY(b, "Abs", cells.weights));
    struct port places = term_stack(b, (struct port[]){cells.a, APPLY(b, "FloorMod", columns, spare)}, 2);
    return APPLY(b, "ScatterNd", places, formula_divide(b, values, copies), APPLY(b, "Pack", r->nodes, spare));
}

static struct port normalize_rows(struct builder *b, struct port x) {
    x = term_as_double(b, x);
    return term_as_float(b, APPLY(b, "DivNoNan", x, formula_expand(b, formula_row_sums(b, APPLY(b, "Abs", x)), 1)));
}

static struct port standardize(struct builder *b, const struct preprocessing *steps, struct port x) {
    x = formula_subtract(b, term_as_double(b, x), term_vector(b, DTYPE_FLOAT64, steps->mean, steps->columns));
    return term_as_float(b, formula_divide(b, x, term_vector(b, DTYPE_FLOAT64, steps->deviation, steps->columns)));
}

static struct sparse_ports scaled_cells(struct raw_request *r, struct port x) {
    const struct preprocessing *steps = request_steps(r);
    struct builder *b = r->b;
    if (steps->normalize_rows)
        x = normalize_rows(b, x);
    if (steps->recipe || steps->matrix_features)
        x = formula_columns(b, x, formula_count_to(b, build_int64(b, (int64_t)r->description->features.width)));
    if (steps->standardize)
        x = standardize(b, steps, x);
    struct port places = APPLY(b, "Where", APPLY(b, "NotEqual", x, build_float(b, 0)));
    return (struct sparse_ports){places, APPLY(b, "GatherNd", x, places)};
}

/* A value in the own column of each node that has one. */
static struct sparse_ports node_cells(struct raw_request *r, struct port numbers, struct port is_known) {
    const struct feature_space *space = &r->description->features;
    struct builder *b = r->b;
    struct port rows = formula_places(b, is_known);
    if (space->kind == FEATURES_NONE)
        rows = request_require(r, rows, term_reduce(b, "Any", is_known, 0),
                               "none of the `ids` is a node of the model, which has no features to go by");
    struct port columns =
        formula_add(b, formula_rows(b, numbers, rows), build_int64(b, (int64_t)feature_space_first_node(space)));
    return (struct sparse_ports){term_stack(b, (struct port[]){rows, columns}, 2),
                                 term_filled(b, rows, build_float(b, space->has_node_rows ? NODE_COLUMN_VALUE : 1))};
}

static struct sparse_ports join_cells(struct builder *b, struct sparse_ports x, struct sparse_ports y) {
    return (struct sparse_ports){formula_join(b, x.indices, y.indices, 0), formula_join(b, x.values, y.values, 0)};
}

struct raw_features raw_features_make(struct raw_request *r, struct port table) {
    const struct feature_space *space = &r->description->features;
    struct builder *b = r->b;
    struct port shape = APPLY(b, "Pack", r->nodes, build_int64(b, (int64_t)feature_space_rows(space)));
    const struct names *learnt = feature_space_learnt_nodes(space);
    struct raw_features features = {.is_known = NO_PORT};
    if (space->kind != FEATURES_NONE)
        features.matrix = scaled_cells(r, table);
    if (learnt) {
        struct port numbers = request_find_nodes(r, learnt);
        features.is_known = term_not_negative(b, numbers);
        struct sparse_ports own = node_cells(r, numbers, features.is_known);
        features.matrix = space->kind == FEATURES_NONE ? own : join_cells(b, features.matrix, own);
    }
    features.matrix.shape = shape;
    return features;
}

struct sparse_ports raw_cover_features(struct builder *b, struct sparse_ports features) {
    struct port twice = term_vector(b, DTYPE_INT64, (int64_t[]){2, 1}, 2);
    struct sparse_ports as_source = {formula_multiply(b, features.indices, twice), features.values};
    struct sparse_ports as_target = as_source;
    as_target.indices = formula_add(b, as_source.indices, term_vector(b, DTYPE_INT64, (int64_t[]){1, 0}, 2));
    struct sparse_ports cover = join_cells(b, as_source, as_target);
    cover.shape = formula_multiply(b, features.shape, twice);
    return cover;
}
