#include "export/raw_statistics.h"

#include <math.h>

#include "eval/roles.h"

/* The pairs of edges that are tried for a triangle. All are in memory at once, at about 50 bytes each. */
enum { MOST_WEDGES = 50000000 };
enum { OWN_COLUMNS = ROLE_COLUMNS / 2, DEGREE_BINS = 8 };

/* All reals here are float64. */
struct surroundings {
    struct raw_request *r;
    struct edge_ports both;      /* each edge from both of its ends */
    struct port degrees, counts; /* the second are at least 1 */
};

static struct port at_least(struct builder *b, struct port x, double floor) {
    return APPLY(b, "Maximum", x, term_double(b, floor));
}

static struct port over(struct builder *b, struct port x, double divisor) {
    return formula_divide(b, x, term_double(b, divisor));
}

/* A reduction over each node's neighbours of `values`, which have a row for each node. */
static struct port of_neighbours(const struct surroundings *s, const char *op, struct port values) {
    return APPLY(s->r->b, op, formula_rows(s->r->b, values, s->both.b), s->both.a, s->r->nodes);
}

static struct port neighbour_sums(const struct surroundings *s, struct port values) {
    return of_neighbours(s, "UnsortedSegmentSum", values);
}

static struct port key_of(struct raw_request *r, struct port first, struct port second) {
    return formula_add(r->b, formula_multiply(r->b, first, r->nodes), second);
}

/* Each edge once, from its end of lower degree, sorted by both ends. A hub then has few. */
static struct edge_ports orient(const struct surroundings *s) {
    struct raw_request *r = s->r;
    struct builder *b = r->b;
    struct port ranks = key_of(r, formula_cast(b, s->degrees, DTYPE_INT64), formula_count_to(b, r->nodes));
    struct port rises = APPLY(b, "Less", formula_rows(b, ranks, s->both.a), formula_rows(b, ranks, s->both.b));
    struct edge_ports upward = raw_edges_select(b, s->both, rises);
    struct port keys = term_sorted(b, key_of(r, upward.a, upward.b));
    return (struct edge_ports){APPLY(b, "FloorDiv", keys, r->nodes), APPLY(b, "FloorMod", keys, r->nodes)};
}

/* A wedge is two upward edges of one node. It is a triangle if their other ends are linked. */
static struct port count_triangles(const struct surroundings *s, struct edge_ports edges) {
    struct raw_request *r = s->r;
    struct builder *b = r->b;
    struct edge_ports upward = orient(s);
    struct port one = build_int64(b, 1), next = formula_add(b, formula_count_to(b, formula_size(b, upward.a)), one);
    struct port partners = formula_subtract(b, term_count_up_to(b, upward.a, upward.a), next);
    struct port ends = APPLY(b, "Cumsum", partners, formula_int32(b, 0)), total = build_total(b, partners, 1);
    total = request_require(r, total, APPLY(b, "LessEqual", total, build_int64(b, MOST_WEDGES)),
                            "the graph is too dense to count its triangles here. Use make predict, or fit the "
                            "classifier with --inputs that leave out `structure`");
    struct port wedges = formula_count_to(b, total), first = term_count_up_to(b, ends, wedges);
    struct port offsets = formula_subtract(b, next, formula_subtract(b, ends, partners));
    struct port second = formula_add(b, wedges, formula_rows(b, offsets, first));
    struct port closing = key_of(r, formula_rows(b, upward.b, first), formula_rows(b, upward.b, second));

    struct port links = term_sorted(b, key_of(r, edges.a, edges.b));
    struct port padded = formula_join(b, links, term_vector(b, DTYPE_INT64, &(int64_t){-1}, 1), 0);
    struct port closed =
        formula_places(b, APPLY(b, "Equal", formula_rows(b, padded, term_count_below(b, links, closing)), closing));
    first = formula_rows(b, first, closed);
    struct port corners = formula_join(b, formula_rows(b, upward.a, first), formula_rows(b, upward.b, first), 0);
    corners = formula_join(b, corners, formula_rows(b, upward.b, formula_rows(b, second, closed)), 0);
    return formula_scatter(b, term_filled(b, corners, term_double(b, 1)), corners, r->nodes);
}

static struct port degree_bins(const struct surroundings *s) {
    static const double BINS[DEGREE_BINS] = {0, 1, 2, 3, 4, 5, 6, 7};
    struct builder *b = s->r->b;
    struct port place =
        APPLY(b, "Minimum", over(b, APPLY(b, "Log", s->counts), M_LN2), term_double(b, DEGREE_BINS - 1));
    struct port away =
        formula_subtract(b, formula_expand(b, place, 1), term_vector(b, DTYPE_FLOAT64, BINS, DEGREE_BINS));
    return at_least(b, formula_subtract(b, term_double(b, 1), APPLY(b, "Abs", away)), 0);
}

static struct port own_columns(const struct surroundings *s, struct port triangles) {
    struct builder *b = s->r->b;
    struct port logarithms = APPLY(b, "Log1p", s->degrees);
    struct port pairs = at_least(b, formula_subtract(b, APPLY(b, "Square", s->degrees), s->degrees), 1);
    struct port most = at_least(b, of_neighbours(s, "UnsortedSegmentMax", logarithms), 0);
    struct port least = APPLY(b, "Minimum", of_neighbours(s, "UnsortedSegmentMin", logarithms), most);
    struct port mean = formula_divide(b, neighbour_sums(s, logarithms), s->counts);
    struct port mean_square = formula_divide(b, neighbour_sums(s, APPLY(b, "Square", logarithms)), s->counts);
    struct port columns[OWN_COLUMNS - DEGREE_BINS] = {
        over(b, logarithms, 2),
        over(b, APPLY(b, "Log1p", triangles), 4),
        formula_divide(b, triangles, over(b, pairs, 2)),
        over(b, APPLY(b, "Log1p", neighbour_sums(s, s->degrees)), 3),
        over(b, most, 2),
        over(b, least, 2),
        APPLY(b, "Sqrt", at_least(b, formula_subtract(b, mean_square, APPLY(b, "Square", mean)), 0)),
        APPLY(b, "Log1p", neighbour_sums(s, APPLY(b, "Reciprocal", s->counts))),
    };
    return formula_join(b, term_stack(b, columns, COUNT_OF(columns)), degree_bins(s), 1);
}

struct port raw_statistics(struct raw_request *r, struct edge_ports edges, bool only_degree) {
    static const double DEGREE_ALONE[ROLE_COLUMNS] = {0.5};
    struct builder *b = r->b;
    struct surroundings s = {r, raw_edges_mirrored(b, edges)};
    s.degrees = formula_scatter(b, term_filled(b, s.both.a, term_double(b, 1)), s.both.a, r->nodes);
    if (only_degree)
        return term_as_float(b, formula_multiply(b, formula_expand(b, APPLY(b, "Log1p", s.degrees), 1),
                                                 term_vector(b, DTYPE_FLOAT64, DEGREE_ALONE, ROLE_COLUMNS)));
    s.counts = at_least(b, s.degrees, 1);
    struct port own = own_columns(&s, count_triangles(&s, edges));
    struct port means = formula_divide(b, neighbour_sums(&s, own), formula_expand(b, s.counts, 1));
    return term_as_float(b, formula_join(b, own, means, 1));
}
