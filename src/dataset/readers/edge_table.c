/* Edge lists: two columns of node ids, and perhaps others. */
#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/readers/readers.h"
#include "dataset/readers/rows.h"

enum { MOST_UNNAMED_COLUMNS = 5, SAMPLED_ROWS = 1000 };

static const char *const SOURCE_WORDS[] = {"source", "src",       "from",        "node1",   "node_1",    "id1",
                                           "id_1",   "source_id", "source_node", "from_id", "from_node", "fromnodeid",
                                           "node_a", "start",     "head",        "citing",  "u",         NULL};
static const char *const TARGET_WORDS[] = {"target", "dst",  "dest",      "destination", "to",    "node2",   "node_2",
                                           "id2",    "id_2", "target_id", "target_node", "to_id", "to_node", "tonodeid",
                                           "node_b", "end",  "tail",      "cited",       "v",     NULL};

struct layout {
    size_t source, target;
    bool named; /* the first row holds the columns' names */
};

static bool is_number(const char *text) {
    double value;
    return text_to_real(text, &value);
}

static int choose_columns(const struct rows *rows, const struct table_choices *choices, struct layout *layout,
                          struct error *err) {
    if (rows->columns < 2)
        return error_set(err, "put two node ids on each line, separated by a comma, semicolon, tab or space",
                         "'%s' is not an edge list: its rows have one column", rows->path);
    int source = rows_find_column(rows, SOURCE_WORDS), target = rows_find_column(rows, TARGET_WORDS);
    bool has_row_numbers = !*rows->first[0] && rows->columns > 2; /* as pandas and R write them */
    layout->named = source >= 0 && target >= 0;
    if (!layout->named && !choices->id_column && rows->columns > MOST_UNNAMED_COLUMNS)
        return error_set(err,
                         "for a wide edge list, give --source-column and --target-column; save an adjacency "
                         "matrix as MatrixMarket",
                         "'%s' has %zu columns, too many to tell which hold the edges", rows->path, rows->columns);
    if (!layout->named) {
        source = has_row_numbers;
        target = source + 1;
    }
    if ((choices->id_column && (source = rows_choose_column(rows, choices->id_column, "--source-column", err)) < 0) ||
        (choices->other_column &&
         (target = rows_choose_column(rows, choices->other_column, "--target-column", err)) < 0))
        return -1;
    if (source == target)
        return error_set(err, "give both --source-column and --target-column", "'%s': both ends are column %d",
                         rows->path, source + 1);
    layout->named |=
        has_row_numbers || rows_choice_is_name(choices->id_column) || rows_choice_is_name(choices->other_column);
    layout->source = (size_t)source;
    layout->target = (size_t)target;
    return 0;
}

/* What the rows below the first say about it. */
struct evidence {
    size_t rows;
    bool words_above_numbers; /* in some column */
    bool only_zeros_and_ones;
};

static int gather_evidence(struct rows *rows, const struct layout *layout, struct evidence *evidence,
                           struct error *err) {
    size_t columns = MIN(rows->columns, MOST_UNNAMED_COLUMNS);
    bool has_words[MOST_UNNAMED_COLUMNS] = {0};
    int found = 0;
    *evidence = (struct evidence){.only_zeros_and_ones = true};
    for (; evidence->rows < SAMPLED_ROWS && (found = rows_next(rows, err)) > 0; evidence->rows++) {
        for (size_t i = 0; i < columns; i++) {
            double value;
            bool numeric = rows_number(rows, rows->cells[i], &value);
            has_words[i] |= !numeric;
            evidence->only_zeros_and_ones &= numeric && (value == 0 || value == 1);
        }
    }
    /* One word at an end could be a node among numbered ones; a header has words at both. */
    bool ends_are_words = !is_number(rows->first[layout->source]) && !is_number(rows->first[layout->target]);
    for (size_t i = 0; i < columns && evidence->rows && ends_are_words; i++) {
        double value;
        evidence->words_above_numbers |= !has_words[i] && !rows_number(rows, rows->first[i], &value);
    }
    return found < 0 ? -1 : 0;
}

static bool repeats_header(const struct rows *rows, const struct layout *layout) {
    return rows->has_header && text_equal(rows->cells[layout->source], rows->first[layout->source]) &&
           text_equal(rows->cells[layout->target], rows->first[layout->target]) &&
           !is_number(rows->first[layout->source]);
}

static int read_edges(struct rows *rows, const struct layout *layout, struct draft *draft, struct error *err) {
    int found;
    while ((found = rows_next(rows, err)) > 0) {
        struct edge edge;
        if (repeats_header(rows, layout)) /* files joined with cat */
            continue;
        if (rows_check_name(rows, layout->source, "node id", err) < 0 ||
            rows_check_name(rows, layout->target, "node id", err) < 0 ||
            (edge.a = names_add(&draft->ids, rows->cells[layout->source], err)) < 0 ||
            (edge.b = names_add(&draft->ids, rows->cells[layout->target], err)) < 0 ||
            edge_list_add(&draft->edges, edge, err) < 0)
            return -1;
    }
    if (found == 0 && !draft->edges.count)
        return error_set(err, "check that the file was saved whole", "'%s' has a header but no edges", rows->path);
    return found;
}

/* The first edge's ends are nodes 0 and 1. */
static bool first_edge_stands_alone(const struct edge_list *edges) {
    for (size_t i = 1; i < edges->count; i++)
        if (MIN(edges->items[i].a, edges->items[i].b) < 2)
            return false;
    return edges->count > 1;
}

static void report(const struct rows *rows, const struct table_choices *choices, const struct layout *layout,
                   const struct draft *draft) {
    const char *source = rows->first[layout->source], *target = rows->first[layout->target];
    if (rows->columns > 2)
        notice("'%s': edges come from columns %zu and %zu; other columns, such as weights, are not used", rows->path,
               layout->source + 1, layout->target + 1);
    if (!choices->header && !rows->has_header && !is_number(source) && !is_number(target) &&
        first_edge_stands_alone(&draft->edges))
        notice_warning(
            "'%s': taking the first row, '%s' and '%s', as an edge; if it is a header, give --edge-header yes",
            rows->path, source, target);
    int64_t second = draft_row_number(target), below = (int64_t)draft->edges.count - 1;
    if (!choices->header && !rows->has_header && below > 1 && second == below &&
        draft_row_number(source) + 2 >= (int64_t)draft->ids.count)
        notice_warning(
            "'%s': the first row, '%s' and '%s', may count the nodes and edges; if so, give --edge-header yes",
            rows->path, source, target);
    size_t numbered = 0;
    const char *odd_one = NULL;
    for (size_t i = 0; i < draft->ids.count; i++) {
        if (is_number(draft->ids.items[i]))
            numbered++;
        else if (!odd_one)
            odd_one = draft->ids.items[i];
    }
    if (odd_one && numbered > 2 * (draft->ids.count - numbered))
        notice_warning("'%s': most node ids are numbers, but '%s' is not; it is taken as a node too", rows->path,
                       odd_one);
    rows_report(rows);
}

int edge_table_read(const struct text_file *text, const struct table_choices *choices, struct draft *draft,
                    struct error *err) {
    struct rows rows;
    struct layout layout;
    struct evidence evidence;
    int rc = -1;
    if (rows_open(&rows, text, err) < 0 || choose_columns(&rows, choices, &layout, err) < 0 ||
        gather_evidence(&rows, &layout, &evidence, err) < 0)
        goto done;
    if (!choices->id_column && !layout.named && rows.columns > 2 && evidence.rows + 1 >= rows.columns &&
        evidence.only_zeros_and_ones) {
        error_set(err, "save it as an edge list or as MatrixMarket", "'%s' looks like an adjacency matrix", text->path);
        goto done;
    }
    if (rows_settle_header(&rows, choices->header, layout.named || evidence.words_above_numbers, err) < 0 ||
        read_edges(&rows, &layout, draft, err) < 0)
        goto done;
    report(&rows, choices, &layout, draft);
    rc = 0;
done:
    rows_release(&rows);
    return rc;
}
