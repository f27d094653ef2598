#include "load/node_order.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/natural_order.h"
#include "base/remarks.h"
#include "base/text.h"
#include "table/numbers.h"

/* Ids in sorted order lie all over memory, so each is prefetched this many steps early. */
enum { LOOK_AHEAD = 16 };

struct join_rule join_rule_of(const struct load_request *request) {
    struct join_rule rule = {.first_id = request->first_id, .unknown = UNKNOWN_DEFAULT};
    if (request->unknown_nodes)
        rule.unknown = text_equal(request->unknown_nodes, "drop") ? UNKNOWN_DROP : UNKNOWN_KEEP;
    return rule;
}

/* Move each cell to the row `moved[row]`, or drop it where that is -1. */
static void move_cells(struct cell_list *cells, const int32_t *moved) {
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        cells->items[kept] = cells->items[i];
        cells->items[kept].row = moved[cells->items[i].row];
        kept += cells->items[kept].row >= 0;
    }
    cells->count = kept;
}

static void move_ends(struct edge_list *edges, const int32_t *moved) {
    size_t kept = 0;
    for (size_t i = 0; i < edges->count; i++) {
        struct edge edge = edges->items[i] = (struct edge){moved[edges->items[i].a], moved[edges->items[i].b]};
        if (edge.a >= 0 && edge.b >= 0)
            edge_list_move(edges, kept++, i);
    }
    edges->count = kept;
}

/* Take over `order`. `moved` has each node's place in it, or -1 for a node that goes with all that refers to it. */
static void move_nodes(struct draft *draft, struct names *order, const int32_t *moved) {
    move_ends(&draft->edges, moved);
    move_ends(&draft->records, moved);
    move_ends(&draft->weak, moved);
    move_cells(&draft->features.cells, moved);
    move_cells(&draft->labels.cells, moved);
    move_cells(&draft->labels.empty_rows, moved);
    for (struct row_list *list = draft->public_split; list < draft->public_split + NODE_ROLES; list++) {
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            if (moved[list->items[i]] >= 0)
                list->items[kept++] = moved[list->items[i]];
        list->count = kept;
    }
    int32_t *block_rows = draft->features.block_rows;
    for (int32_t i = 0; i < draft->features.block.rows; i++)
        block_rows[i] = block_rows[i] < 0 ? -1 : moved[block_rows[i]];
    names_release(&draft->ids);
    draft->ids = *order;
    *order = (struct names){0};
}

static int renumber(struct draft *draft, struct names *order, struct error *err) {
    int32_t *moved = names_positions(order, &draft->ids, err);
    if (!moved)
        return -1;
    move_nodes(draft, order, moved);
    free(moved);
    return 0;
}

int draft_order_nodes(struct draft *draft, struct names *order, struct error *err) {
    int32_t *sorted = natural_order(&draft->ids, err);
    int32_t *moved = sorted ? alloc_huge_array(draft->ids.count, sizeof *moved, err) : NULL;
    const char **ids = moved ? alloc_array(draft->ids.count, sizeof *ids, err) : NULL;
    int rc = ids ? 0 : -1;
    for (size_t i = 0; ids && i < draft->ids.count; i++)
        ids[i] = draft->ids.items[sorted[i]];
    for (size_t i = 0; rc == 0 && i < draft->ids.count; i++) {
        __builtin_prefetch(ids[MIN(i + LOOK_AHEAD, draft->ids.count - 1)]);
        names_prefetch(order, ids[MIN(i + LOOK_AHEAD / 2, draft->ids.count - 1)]);
        moved[sorted[i]] = names_add(order, ids[i], err);
        if (moved[sorted[i]] < 0)
            rc = -1;
    }
    free(ids);
    if (rc == 0)
        move_nodes(draft, order, moved);
    free(sorted);
    free(moved);
    return rc;
}

int draft_sort_nodes(struct draft *draft, struct error *err) {
    struct names order = {0};
    int rc = draft_order_nodes(draft, &order, err);
    names_release(&order);
    int64_t first = draft->ids.count ? number_parse_index(draft->ids.items[0]) : -1;
    draft->is_positional = first == 0 || first == 1;
    for (size_t i = 0; draft->is_positional && i < draft->ids.count; i++)
        draft->is_positional = number_parse_index(draft->ids.items[i]) == first + (int64_t)i;
    return rc;
}

static int keep_nodes(struct draft *draft, const bool *is_kept, struct error *err) {
    struct names order = {0};
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < draft->ids.count; i++)
        if (is_kept[i])
            rc = names_add(&order, draft->ids.items[i], err);
    if (rc >= 0)
        rc = renumber(draft, &order, err);
    names_release(&order);
    return rc;
}

int draft_settle_unknown(struct draft *draft, const bool *is_known, bool drop, const char *path, struct error *err) {
    size_t nodes = 0, edges = 0;
    const char *example = NULL;
    for (size_t i = draft->ids.count; i-- > 0;) {
        nodes += !is_known[i];
        example = is_known[i] ? example : draft->ids.items[i];
    }
    if (!nodes)
        return 0;
    for (size_t i = 0; i < draft->edges.count; i++)
        edges += !is_known[draft->edges.items[i].a] || !is_known[draft->edges.items[i].b];
    draft->tally.unknown_nodes += nodes;
    draft->tally.edges_with_unknown_nodes += edges;
    remark_warning("'%s' has no row for %zu of the graph's %zu nodes, such as '%s', which %zu edge record%s; %s", path,
                   nodes, draft->ids.count, example, edges, edges == 1 ? " names" : "s name",
                   drop ? "they are dropped with those edges (--unknown-nodes keep keeps them)"
                        : "they are kept, and their features are zero (--unknown-nodes drop drops them)");
    return drop ? keep_nodes(draft, is_known, err) : 0;
}

/* The first edge, between nodes 0 and 1, may really be a header. It is one if the features describe every node but
 * those two. */
static int drop_header_edge(struct draft *draft, const struct names *described, struct error *err) {
    bool *is_kept = alloc_array(draft->ids.count, sizeof *is_kept, err), is_header = true;
    if (!is_kept)
        return -1;
    for (size_t i = 0; is_header && i < draft->ids.count; i++) {
        is_kept[i] = names_find(described, draft->ids.items[i]) >= 0;
        is_header = is_kept[i] == (i >= 2);
    }
    int rc = 0;
    if (is_header) {
        remark("the first edge, '%s' and '%s', has no features, so it is taken as a header after all",
               draft->ids.items[0], draft->ids.items[1]);
        rc = keep_nodes(draft, is_kept, err);
    }
    free(is_kept);
    return rc;
}

static void report_extra_rows(const struct draft *draft, size_t count, const char *example, const char *path) {
    if (draft->kind.has_sides && !draft->second_side.count) /* the rows may come from a file for each side */
        remark("the features add %zu node%s without edges, such as the %s '%s'", count, text_plural(count),
               side_name(side_of_id(example)), id_without_mark(example));
    else
        remark("'%s' adds %zu node%s without edges, such as '%s'", path, count, text_plural(count), example);
}

/* `node_of` has each row's node, or -1. */
static int compare_ids(const struct draft *draft, const struct names *rows, const int32_t *node_of, const char *path,
                       struct error *err) {
    size_t extra = 0;
    const char *last = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        if (node_of[i] < 0) {
            extra++;
            last = rows->items[i];
        }
    }
    if (extra == rows->count)
        return error_set(err, "check that the files belong together, or choose the ids with --feature-id-column",
                         "'%s': none of its ids, such as '%s', is a node of the graph, such as '%s'", path,
                         rows->items[0], draft->ids.count ? draft->ids.items[0] : "");
    if (extra)
        report_extra_rows(draft, extra, last, path);
    return 0;
}

static void take_features(struct draft *draft, struct loose_matrix *features) {
    draft->is_positional = true;
    draft->features = *features;
    *features = (struct loose_matrix){0};
}

/* Add the nodes that only `rows` has. Unless the graph has an order of its own, it takes that of `rows`. `node_of` has
 * each row's node, or -1, and is brought up to date. */
static int add_described_nodes(struct draft *draft, const struct names *rows, int32_t *node_of, struct error *err) {
    if (draft->is_positional) {
        for (size_t i = 0; i < rows->count; i++)
            if (node_of[i] < 0 && (node_of[i] = names_add(&draft->ids, rows->items[i], err)) < 0)
                return -1;
        return 0;
    }
    struct names order = {0};
    size_t described = 0;
    int32_t *moved = alloc_huge_array(draft->ids.count, sizeof *moved, err);
    int rc = moved ? names_copy(&order, rows, err) : -1;
    for (size_t i = 0; rc == 0 && i < rows->count; i++) {
        if (node_of[i] >= 0) {
            moved[node_of[i]] = (int32_t)i;
            described++;
        }
        node_of[i] = (int32_t)i;
    }
    if (rc == 0 && described == draft->ids.count)
        move_nodes(draft, &order, moved);
    else if (rc == 0)
        rc = draft_order_nodes(draft, &order, err);
    free(moved);
    names_release(&order);
    return rc;
}

static int join_by_id(struct draft *draft, struct loose_matrix *features, bool drop, const char *path,
                      struct error *err) {
    const struct names *rows = &features->row_ids;
    if (draft->first_edge_is_doubtful && !draft->is_positional && drop_header_edge(draft, rows, err) < 0)
        return -1;
    int32_t *nodes = names_positions(&draft->ids, rows, err);
    bool *is_known = NULL;
    if (nodes && compare_ids(draft, rows, nodes, path, err) == 0 && add_described_nodes(draft, rows, nodes, err) == 0)
        is_known = alloc_array(draft->ids.count, sizeof *is_known, err);
    int rc = -1;
    if (is_known) {
        for (size_t i = 0; i < rows->count; i++)
            is_known[nodes[i]] = true;
        move_cells(&features->cells, nodes);
        take_features(draft, features);
        rc = draft_settle_unknown(draft, is_known, drop, path, err);
    }
    free(nodes);
    free(is_known);
    return rc;
}

/* For features without ids: decide whether the first row is node 0 or node 1, and check that every node has a row. */
static int settle_first_id(const struct names *ids, int32_t rows, struct join_rule *rule, const char *path,
                           struct error *err) {
    int64_t lowest = INT64_MAX, highest = 0, *first_id = &rule->first_id;
    for (size_t i = 0; i < ids->count; i++) {
        int64_t row = number_parse_index(ids->items[i]);
        if (row < 0)
            return error_set(err, "give the features a column of node ids (--feature-id-column names it)",
                             "'%s' has no ids, so nodes must be numbered by its rows, but one is called '%s'", path,
                             ids->items[i]);
        lowest = MIN(lowest, row);
        highest = MAX(highest, row);
    }
    if (*first_id < 0 && lowest > 0 && highest < rows)
        remark_warning("no edge names node 0, but the rows of '%s' are taken to count from 0; if they count from 1, "
                       "give --first-id 1",
                       path);
    else if (*first_id < 0 && highest + 1 < rows)
        remark("'%s' has %d rows, but no edge names a node beyond %" PRId64
               "; if the first row is a header, give --feature-header yes",
               path, rows, highest);
    if (*first_id < 0 && lowest > 0 && highest == rows) {
        *first_id = 1;
        remark("the highest node id equals the %d rows of '%s', so ids are taken to count from 1", rows, path);
    } else if (*first_id < 0) {
        *first_id = 0;
    }
    if (rule->unknown != UNKNOWN_DEFAULT || (lowest >= *first_id && highest - *first_id < rows))
        return 0;
    return error_set(err,
                     "check that the edges and features come from the same dataset, and that neither is cut short\n"
                     "if some nodes do have no features, give --unknown-nodes keep or drop",
                     "'%s' has %d rows, for nodes %" PRId64 " to %" PRId64 ", but an edge names node %" PRId64, path,
                     rows, *first_id, *first_id + rows - 1, lowest < *first_id ? lowest : highest);
}

/* Fill `order` with an id for each row: the one that the edges spell, or else its number. */
static int name_rows(const struct names *ids, int32_t rows, int64_t first_id, struct names *order, const char *path,
                     struct error *err) {
    const char **spelled = alloc_array((size_t)rows, sizeof *spelled, err);
    int rc = spelled ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < ids->count; i++) {
        int64_t row = number_parse_index(ids->items[i]) - first_id;
        if (row < 0 || row >= rows)
            continue;
        if (spelled[row])
            rc = error_set(err, "spell each id in one way, or give the features a column of ids",
                           "the node ids '%s' and '%s' both stand for the same row of '%s'", spelled[row],
                           ids->items[i], path);
        spelled[row] = ids->items[i];
    }
    for (int32_t row = 0; rc == 0 && row < rows; row++)
        if ((spelled[row] ? names_add(order, spelled[row], err) : add_numbered(order, first_id + row, 1, err)) < 0)
            rc = -1;
    free(spelled);
    return rc;
}

int name_numbered_rows(const struct names *ids, int32_t rows, struct join_rule rule, struct names *row_ids,
                       const char *path, struct error *err) {
    if (settle_first_id(ids, rows, &rule, path, err) < 0)
        return -1;
    return name_rows(ids, rows, rule.first_id, row_ids, path, err);
}

static int join_by_row_number(struct draft *draft, struct loose_matrix *features, struct join_rule rule,
                              const char *path, struct error *err) {
    int32_t rows = features->rows;
    struct names order = {0};
    int rc = name_numbered_rows(&draft->ids, rows, rule, &order, path, err);
    if (rc == 0)
        rc = rule.unknown == UNKNOWN_DEFAULT ? renumber(draft, &order, err) : draft_order_nodes(draft, &order, err);
    names_release(&order);
    bool *is_known = rc < 0 ? NULL : alloc_array(draft->ids.count, sizeof *is_known, err);
    if (!is_known)
        return -1;
    for (int32_t row = 0; row < rows; row++)
        is_known[row] = true;
    take_features(draft, features);
    rc = draft_settle_unknown(draft, is_known, rule.unknown == UNKNOWN_DROP, path, err);
    free(is_known);
    return rc;
}

int draft_join_features(struct draft *draft, struct loose_matrix *features, struct join_rule rule, const char *path,
                        struct error *err) {
    features->synthetic |= draft->features.synthetic;
    loose_matrix_release(&draft->features);
    if (features->row_ids.count)
        return join_by_id(draft, features, rule.unknown == UNKNOWN_DROP, path, err);
    if (!draft->is_positional)
        return join_by_row_number(draft, features, rule, path, err);
    if ((size_t)features->rows != draft->ids.count)
        return error_set(err, "check that the graph and the features come from the same dataset",
                         "'%s' has %d rows of features, but the graph has %zu nodes", path, features->rows,
                         draft->ids.count);
    take_features(draft, features);
    return 0;
}
