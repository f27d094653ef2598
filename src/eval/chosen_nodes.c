#include "eval/chosen_nodes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "eval/node_index.h"
#include "table/headings.h"
#include "table/roles.h"
#include "table/side_headings.h"

struct reader {
    const struct dataset *dataset;
    struct rows rows;
    struct profile profile;
    struct node_index nodes;
    struct id_index graphs;
    int id_column, graph_column, side_column;
    enum side side;                         /* of the ids, unless a column says */
    bool *is_chosen, *is_chosen_everywhere; /* by node; the second by the first node with an id */
    struct csr namesakes;                   /* only if the table names graphs */
    size_t unknown, first_unknown_line;
    struct error *err;
};

/* By the headings of the graph's own file, or else by those of our tables of links. */
static bool names_targets(const struct reader *r, const char *heading) {
    struct end_headings ends = preprocessing_end_headings(&r->dataset->preprocessing);
    if (!r->nodes.has_sides || heading_names_other_end(heading, ends.target, ends.source))
        return false;
    return heading_names_other_end(heading, ends.source, ends.target) ||
           heading_names_other_end(heading, side_name(FIRST_SIDE), side_name(SECOND_SIDE));
}

static int choose_columns(struct reader *r) {
    struct rows *rows = &r->rows;
    bool has_node = false;
    for (size_t i = 0; i < rows->columns; i++)
        has_node |= r->nodes.known.find(&r->nodes, rows->first[i]) >= 0;
    /* A mistyped id must not pass for a heading. */
    bool has_header = !has_node && (rows->columns > 1 || heading_id_rank(rows->first[0]) != ID_UNLIKELY ||
                                    heading_is_usual_for_nodes(rows->first[0]) || names_targets(r, rows->first[0]));
    bool may_name_graphs = r->graphs.known.count && rows->columns > 1;
    r->graph_column = may_name_graphs ? rows_find_column(rows, (const char *[]){"graph", "graph_id", NULL}) : NO_COLUMN;
    r->side_column =
        r->nodes.has_sides && has_header ? rows_find_column(rows, (const char *[]){"side", NULL}) : NO_COLUMN;
    struct id_question question = {NULL, "a file with only the ids", &r->nodes.known, r->graph_column, true};
    if (rows->columns > 1 && (profile_take(&r->profile, rows, PROFILE_ROWS, &r->nodes.known, r->err) < 0 ||
                              rows_settle_header(rows, NULL, has_header, r->err) < 0))
        return -1;
    if (rows->columns > 1 && roles_find_ids(rows, &r->profile, &question, &r->id_column, r->err) < 0)
        return error_replace_hint(r->err, "give --nodes a file with only the ids, one on each line");
    r->id_column = MAX(r->id_column, 0);
    if (has_header && names_targets(r, rows->first[r->id_column]))
        r->side = SECOND_SIDE;
    return rows_settle_header(rows, NULL, has_header, r->err);
}

/* Returns whether the row names a node. */
static bool take_row(struct reader *r) {
    bool is_target =
        r->side_column < 0 ? r->side == SECOND_SIDE : text_equal(r->rows.cells[r->side_column], side_name(SECOND_SIDE));
    int32_t first = node_index_find(&r->nodes, is_target ? SECOND_SIDE : FIRST_SIDE, r->rows.cells[r->id_column]);
    if (first >= 0 && r->graph_column < 0)
        return r->is_chosen_everywhere[first] = true;
    int32_t graph = first < 0 ? -1 : id_index_find(&r->graphs, r->rows.cells[r->graph_column]);
    if (graph < 0)
        return false;
    int32_t node = namesake_within(&r->namesakes, first, dataset_graph_nodes(r->dataset, (size_t)graph));
    if (node >= 0)
        r->is_chosen[node] = true;
    return node >= 0;
}

static int read_rows(struct reader *r, struct row_list *nodes) {
    const struct names *ids = &r->dataset->ids;
    int found;
    while ((found = rows_next(&r->rows, r->err)) > 0)
        if (!take_row(r) && r->unknown++ == 0)
            r->first_unknown_line = r->rows.line;
    if (found < 0 || !(nodes->items = alloc_array(ids->count, sizeof *nodes->items, r->err)))
        return -1;
    for (int32_t node = 0; (size_t)node < ids->count; node++)
        if (r->is_chosen[node] || r->is_chosen_everywhere[names_find(ids, ids->items[node])])
            nodes->items[nodes->count++] = node;
    if (!nodes->count)
        return error_set(r->err, "put one id on each line, spelt as in the graph",
                         "'%s' lists none of the graph's nodes, such as '%s'", r->rows.path, dataset_id(r->dataset, 0));
    if (r->unknown)
        notice_warning("'%s': the graph has no node for %zu row%s, from line %zu", r->rows.path, r->unknown,
                       text_plural(r->unknown), r->first_unknown_line);
    rows_report(&r->rows);
    return 0;
}

static int read_table(struct reader *r, const struct text_file *text, struct row_list *nodes) {
    size_t count = r->dataset->ids.count;
    /* A space is part of an id here, as in "New York". */
    struct table_choices choices = {.delimiter = strpbrk(buffer_text(&text->contents), ",;\t") ? NULL : "tab"};
    if (!(r->is_chosen = alloc_array(2 * count, sizeof(bool), r->err)))
        return -1;
    r->is_chosen_everywhere = r->is_chosen + count;
    if (node_index_open(&r->nodes, r->dataset, r->err) < 0 ||
        id_index_open(&r->graphs, &r->dataset->collection.names, r->err) < 0 ||
        rows_open_as(&r->rows, text, &choices, false, r->err) < 0 || choose_columns(r) < 0 ||
        (r->graph_column >= 0 && namesakes_list(&r->dataset->ids, &r->namesakes, r->err) < 0))
        return -1;
    return read_rows(r, nodes);
}

int chosen_nodes_read(struct row_list *nodes, const char *path, const struct text_options *options,
                      const struct dataset *dataset, struct error *err) {
    struct reader r = {.dataset = dataset, .err = err};
    struct text_file text;
    *nodes = (struct row_list){0};
    int rc = text_file_read_as(&text, path, options, err) < 0 ? -1 : read_table(&r, &text, nodes);
    free(r.is_chosen);
    csr_release(&r.namesakes);
    profile_release(&r.profile);
    rc = id_index_close(&r.graphs, node_index_close(&r.nodes, rc, err), err);
    rows_release(&r.rows);
    text_file_release(&text);
    return rc;
}

static size_t count_below(const struct row_list *nodes, int32_t bound) {
    size_t low = 0;
    for (size_t high = nodes->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (nodes->items[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct row_list chosen_nodes_within(const struct row_list *nodes, struct node_range graph) {
    size_t first = count_below(nodes, graph.begin);
    if (!nodes->count)
        return (struct row_list){0};
    return (struct row_list){nodes->items + first, count_below(nodes, graph.end) - first};
}
