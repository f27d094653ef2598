/* pairs_read of pairs.h: reads the pairs that a user lists, in any dialect of an edge list, and finds their nodes. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "eval/node_index.h"
#include "eval/pairs.h"
#include "table/account.h"
#include "table/headings.h"
#include "table/roles.h"

struct reader {
    struct given_pairs *pairs;
    const struct dataset *dataset;
    struct rows rows;
    struct profile profile;
    struct node_index nodes;
    struct id_index graphs;
    int columns[PAIR_COLUMNS]; /* -1 for a graph column that is not there */
    struct csr namesakes;
    size_t within_sides, unknown_pairs, first_unknown_line;
    struct error *err;
};

/* The column that is headed as the graphs', or else a first one that mostly names them. */
static int find_graph_column(struct reader *r, int *column) {
    struct rows *rows = &r->rows;
    struct profile profile;
    size_t first = !*rows->first[0], source = 0, target = 0; /* pandas and R write row numbers first */
    *column = NO_COLUMN;
    if (!r->graphs.known.count || rows->columns < first + 3)
        return 0;
    if ((*column = rows_find_column(rows, (const char *[]){"graph", "graph_id", "subject", NULL})) >= 0)
        return 0;
    if (headings_find_ends(rows->first, rows->columns, &source, &target) >= ENDS_WEAK &&
        (source == first || target == first))
        return 0;
    int rc = profile_take(&profile, rows, PROFILE_ROWS, &r->graphs.known, r->err);
    if (rc == 0 &&
        2 * (profile.columns[first].known + (id_index_find(&r->graphs, rows->first[first]) >= 0)) > profile.rows)
        *column = (int)first;
    profile_release(&profile);
    return rc;
}

static int choose_columns(struct reader *r, const struct table_choices *choices) {
    struct rows *rows = &r->rows;
    struct end_roles ends;
    int *graph = &r->columns[PAIR_GRAPH];
    if (rows->columns < 2)
        return error_set(r->err,
                         "put two node ids on each line, separated by a comma, semicolon, tab or space; "
                         "--pairs-delimiter names another separator",
                         "'%s' is not a list of pairs: its rows have one column", rows->path);
    if (roles_survey_pairs(rows, choices, &r->nodes.known, &r->profile, r->err) < 0 ||
        find_graph_column(r, graph) < 0 ||
        roles_find_ends(rows, &r->profile, choices, &r->nodes.known, *graph, &ends, r->err) < 0)
        return -1;
    struct end_headings of_graph = preprocessing_end_headings(&r->dataset->preprocessing);
    roles_follow_earlier_ends(rows, choices, of_graph.source, of_graph.target, &ends);
    r->columns[PAIR_SOURCE] = (int)ends.source;
    r->columns[PAIR_TARGET] = (int)ends.target;
    if (*graph == (int)ends.source || *graph == (int)ends.target)
        *graph = NO_COLUMN;
    if (!choices->header && !ends.has_header &&
        roles_question_counted_header(rows, "give --pairs-header yes", r->err) < 0)
        return -1;
    return rows_settle_header(rows, choices->header, ends.has_header, r->err);
}

static int add_pair(struct reader *r, struct given_pair pair) {
    struct given_pairs *pairs = r->pairs;
    if (ARRAY_RESERVE(pairs->items, pairs->capacity, pairs->count + 1, r->err) < 0)
        return -1;
    pairs->items[pairs->count++] = pair;
    return 0;
}

/* Keep a row whose ids are not both in the graph, so that the output has it too, without a score. */
static int add_unknown_pair(struct reader *r) {
    const char **written = arena_array(&r->pairs->storage, PAIR_COLUMNS, sizeof *written, r->err);
    if (!written)
        return -1;
    for (int c = 0; c < PAIR_COLUMNS; c++) {
        const char *cell = r->columns[c] < 0 ? "" : r->rows.cells[r->columns[c]];
        written[c] = arena_string(&r->pairs->storage, cell, r->err);
        if (!written[c])
            return -1;
    }
    if (r->unknown_pairs++ == 0)
        r->first_unknown_line = r->rows.line;
    return add_pair(r, (struct given_pair){{-1, -1}, written});
}

static int add_in_graph(struct reader *r, struct edge firsts, size_t graph) {
    struct node_range range = dataset_graph_nodes(r->dataset, graph);
    struct edge nodes = {namesake_within(&r->namesakes, firsts.a, range),
                         namesake_within(&r->namesakes, firsts.b, range)};
    return nodes.a < 0 || nodes.b < 0 ? 0 : add_pair(r, (struct given_pair){nodes});
}

static int read_row(struct reader *r) {
    const struct dataset *dataset = r->dataset;
    const char **cells = r->rows.cells;
    size_t before = r->pairs->count;
    for (int c = PAIR_SOURCE; c <= PAIR_TARGET; c++)
        if (rows_check_name(&r->rows, (size_t)r->columns[c], "node id", r->err) < 0)
            return -1;
    struct edge firsts = {node_index_find(&r->nodes, FIRST_SIDE, cells[r->columns[PAIR_SOURCE]]),
                          node_index_find(&r->nodes, SECOND_SIDE, cells[r->columns[PAIR_TARGET]])};
    if (firsts.a < 0 || firsts.b < 0)
        return add_unknown_pair(r);
    r->within_sides += dataset->kind.has_sides && dataset_side(dataset, firsts.a) == dataset_side(dataset, firsts.b);
    if (r->columns[PAIR_GRAPH] >= 0) {
        int32_t graph = id_index_find(&r->graphs, cells[r->columns[PAIR_GRAPH]]);
        if (graph >= 0 && add_in_graph(r, firsts, (size_t)graph) < 0)
            return -1;
    } else {
        for (int64_t at = r->namesakes.row_start[firsts.a]; at < r->namesakes.row_start[firsts.a + 1]; at++)
            if (add_in_graph(r, firsts, dataset_graph_of(dataset, r->namesakes.column[at])) < 0)
                return -1;
    }
    return r->pairs->count > before ? 0 : add_unknown_pair(r);
}

static bool is_no_pair(struct reader *r) {
    return (rows_repeats_header(&r->rows) || rows_is_total(&r->rows)) &&
           node_index_find(&r->nodes, FIRST_SIDE, r->rows.cells[r->columns[PAIR_SOURCE]]) < 0;
}

static int read_rows(struct reader *r) {
    const char *path = r->rows.path;
    int found;
    while ((found = rows_next(&r->rows, r->err)) > 0) {
        if (is_no_pair(r))
            rows_pass_over(&r->rows);
        else if (read_row(r) < 0)
            return -1;
    }
    if (found < 0)
        return -1;
    if (r->unknown_pairs == r->pairs->count)
        return error_set(r->err,
                         "check that the files belong together, or give --source-column, --target-column or "
                         "--pairs-header",
                         "'%s' has no pair of the graph's nodes, such as '%s'", path, dataset_id(r->dataset, 0));
    if (r->unknown_pairs)
        notice_warning("'%s': no score for %zu row%s, from line %zu, whose nodes are not both in the graph", path,
                       r->unknown_pairs, text_plural(r->unknown_pairs), r->first_unknown_line);
    if (r->within_sides)
        notice("'%s' has %zu pair%s within one side, whose scores say only how alike the two embeddings are", path,
               r->within_sides, text_plural(r->within_sides));
    rows_report(&r->rows);
    return 0;
}

static int read_table(struct reader *r, struct text_file *text, const struct table_choices *choices) {
    if (node_index_open(&r->nodes, r->dataset, r->err) < 0 ||
        id_index_open(&r->graphs, &r->dataset->collection.names, r->err) < 0 ||
        rows_open_as(&r->rows, text, choices, false, r->err) < 0)
        return -1;
    if (choose_columns(r, choices) < 0 || namesakes_list(&r->dataset->ids, &r->namesakes, r->err) < 0 ||
        read_rows(r) < 0)
        return -1;
    json_t *account = account_start(&r->rows, "pairs", "not used");
    account_set_role(&account, r->columns[PAIR_GRAPH], "graph");
    account_set_role(&account, r->columns[PAIR_SOURCE], "source");
    account_set_role(&account, r->columns[PAIR_TARGET], "target");
    return account_give(account, NULL, r->err);
}

int pairs_read(struct given_pairs *pairs, const char *path, const struct table_choices *choices,
               const struct dataset *dataset, struct error *err) {
    struct reader r = {.pairs = pairs, .dataset = dataset, .err = err};
    struct text_file text;
    *pairs = (struct given_pairs){0};
    int rc = text_file_read_as(&text, path, &choices->file, err);
    if (rc >= 0)
        rc = read_table(&r, &text, choices);
    csr_release(&r.namesakes);
    profile_release(&r.profile);
    rc = id_index_close(&r.graphs, node_index_close(&r.nodes, rc, err), err);
    rows_release(&r.rows);
    text_file_release(&text);
    return rc;
}
