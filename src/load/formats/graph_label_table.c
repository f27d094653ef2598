/* The table that labels a collection's graphs. Its other columns are kept as text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name_list.h"
#include "base/path.h"
#include "base/remarks.h"
#include "base/text.h"
#include "load/formats/labels.h"
#include "load/formats/search.h"
#include "load/formats/tables.h"
#include "load/named_columns.h"
#include "table/account.h"
#include "table/headings.h"
#include "table/roles.h"

enum { LISTED_MISMATCHES = 50 };

struct table {
    const struct reading *reading;
    struct table_choices *choices; /* the user's, and then the checkpoint's */
    struct collection *collection;
    struct error *err;
    struct rows rows;
    struct id_index graphs;
    struct profile profile;
    json_t *accounts;
    struct names gap_words;
    int id_column, label_column;
    struct loose_matrix labels;
    const char ***kept_rows; /* for each graph, the cells of its first row; NULL if it has none */
    struct names strangers;  /* names in the table that are no graph's */
    struct arena storage;
};

/* By the graph's name, or by its file's name or path. */
static int32_t find_graph(void *context, const char *cell) {
    struct id_index *graphs = context;
    char stem[LONGEST_NAME];
    int32_t graph = id_index_find(graphs, cell);
    const char *name = strrchr(cell, '\\') ? strrchr(cell, '\\') + 1 : path_base(cell);
    snprintf(stem, sizeof stem, "%.*s", (int)file_stem_length(name), name);
    /* In "1.5" the rest is no extension. */
    bool has_extension = strspn(name + strlen(stem), ".0123456789") < strlen(name + strlen(stem));
    return graph >= 0 ? graph : id_index_find(graphs, has_extension ? stem : name);
}

static bool is_plain_header(const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (heading_label_rank(cells[i]) != LABEL_NONE && !headings_equal(cells[i], "y"))
            return true;
    return false;
}

static int choose_columns(struct table *t) {
    struct rows *rows = &t->rows;
    const struct table_choices *choices = t->choices;
    const struct known_ids graphs = {find_graph, &t->graphs, t->collection->names.count};
    if (profile_take(&t->profile, rows, PROFILE_ROWS, &graphs, t->err) < 0)
        return -1;
    if (choices->other_column &&
        (t->label_column = rows_choose_column(rows, choices->other_column, "--label-column", t->err)) < 0)
        return -1;
    if (!choices->other_column)
        t->label_column = roles_find_labels(rows, &t->profile, NO_COLUMN, LABEL_WEAKEST);
    const struct id_question question = {choices->id_column, "--label-id-column", &graphs, t->label_column, true};
    t->id_column = NO_COLUMN;
    if (rows->columns > 1 &&
        (rows_settle_header(rows, choices->header, find_graph(&t->graphs, rows->first[0]) < 0, t->err) < 0 ||
         roles_find_ids(rows, &t->profile, &question, &t->id_column, t->err) < 0))
        return -1;
    if (t->label_column < 0 && rows->columns > 2)
        return error_set(t->err, "name it with --label-column (with make: LOAD_FLAGS='--label-column NAME')",
                         "'%s' has %zu columns, and it is not clear which holds the labels", rows->path, rows->columns);
    if (t->label_column < 0)
        t->label_column = t->id_column == 0;
    if (t->label_column == t->id_column)
        return error_set(t->err, "give both --label-id-column and --label-column",
                         "'%s': graphs and labels are both column %d", rows->path, t->id_column + 1);
    return 0;
}

/* A first row that names no graph is the header, unless its label is one that other rows have too. */
static int settle_header(struct table *t) {
    struct rows *rows = &t->rows;
    size_t count = 0, graphs = t->collection->names.count;
    bool is_headed = is_plain_header(&rows->first[t->label_column], 1);
    int found = rows_settle_header(rows, NULL, false, t->err);
    while (t->id_column < 0 && found >= 0 && (found = rows_next(rows, t->err)) > 0)
        count++;
    bool guess =
        t->id_column >= 0 ? find_graph(&t->graphs, rows->first[t->id_column]) < 0 : count == graphs + 1 || is_headed;
    guess = rows->declares_header || (guess && (is_headed || !t->profile.columns[t->label_column].first_recurs));
    if (found < 0 || rows_settle_header(rows, t->choices->header, guess, t->err) < 0)
        return -1;
    if (t->id_column < 0 && count - rows->has_header != graphs)
        return error_set(t->err, "add a column with the graphs' names",
                         "'%s' has %zu labels and no names, but there are %zu graphs", rows->path,
                         count - rows->has_header, graphs);
    if (t->id_column < 0)
        remark("'%s' has no names, so its rows are the graphs in natural order", rows->path);
    return 0;
}

static int keep_row(struct table *t, int32_t graph) {
    const char **cells = t->kept_rows[graph] = arena_array(&t->storage, t->rows.columns, sizeof *cells, t->err);
    for (size_t i = 0; cells && i < t->rows.columns; i++)
        if ((*t->rows.cells[i] && rows_check_name(&t->rows, i, "cell", t->err) < 0) ||
            !(cells[i] = arena_string(&t->storage, t->rows.cells[i], t->err)))
            return -1;
    return cells ? 0 : -1;
}

static int read_rows(struct table *t) {
    int found;
    if (!(t->kept_rows = arena_array(&t->storage, t->collection->names.count, sizeof *t->kept_rows, t->err)))
        return -1;
    for (int32_t position = 0; (found = rows_next(&t->rows, t->err)) > 0; position++) {
        const char *name = t->id_column < 0 ? NULL : t->rows.cells[t->id_column];
        int32_t graph = name ? find_graph(&t->graphs, name) : position;
        if (graph < 0) {
            if (names_add(&t->strangers, name, t->err) < 0)
                return -1;
            continue;
        }
        if (!t->kept_rows[graph] && keep_row(t, graph) < 0)
            return -1;
        if (labels_add_cell(&t->labels, graph, t->rows.cells[t->label_column], &t->rows, &t->gap_words, t->err) < 0)
            return -1;
    }
    return found;
}

static void list_mismatches(const struct table *t, const struct names *names, const char *what) {
    struct buffer list = {0};
    names_describe(names, LISTED_MISMATCHES, &list);
    if (names->count)
        remark_warning("'%s': %s (%zu): %s", t->rows.path, what, names->count, buffer_text(&list));
    buffer_release(&list);
}

static int check_matches(const struct table *t) {
    const struct names *graphs = &t->collection->names;
    struct names lacking = {0};
    int rc = 0;
    for (size_t graph = 0; rc >= 0 && graph < graphs->count; graph++)
        if (!t->kept_rows[graph])
            rc = names_add(&lacking, graphs->items[graph], t->err);
    if (lacking.count == graphs->count) {
        rc = error_set(t->err,
                       "a folder's graphs are named by their files, without the extension, and all others by their "
                       "numbers; --label-id-column picks the column",
                       "'%s' names none of the graphs: it has '%s', where they are called like '%s'", t->rows.path,
                       t->strangers.count ? t->strangers.items[0] : "", graphs->items[0]);
    } else {
        list_mismatches(t, &lacking, "graphs without a row, which stay unlabelled");
        list_mismatches(t, &t->strangers, "rows without a graph, which are passed over");
    }
    names_release(&lacking);
    if (rc < 0)
        return -1;
    return 0;
}

static bool is_other_column(const struct table *t, size_t column) {
    return (int)column != t->id_column && (int)column != t->label_column;
}

/* A column without a heading of its own is called by its number. */
static int keep_other_columns(struct table *t) {
    struct collection *collection = t->collection;
    names_release(&collection->column_names);
    names_release(&collection->cells);
    for (size_t i = 0; i < t->rows.columns; i++) {
        const char *heading = t->rows.has_header && *t->rows.first[i] ? t->rows.first[i]
                                                                      : arena_format(&t->storage, t->err, "%zu", i + 1);
        while (heading && names_find(&collection->column_names, heading) >= 0)
            heading = arena_format(&t->storage, t->err, "%s_%zu", heading, i + 1);
        if (!heading || (is_other_column(t, i) && names_add(&collection->column_names, heading, t->err) < 0))
            return -1;
    }
    for (size_t graph = 0; graph < collection->names.count; graph++)
        for (size_t i = 0; i < t->rows.columns; i++)
            if (is_other_column(t, i) &&
                name_list_append(&collection->cells, t->kept_rows[graph] ? t->kept_rows[graph][i] : "", t->err) < 0)
                return -1;
    return 0;
}

static int read_table(struct table *t) {
    if (!t->choices->header && rows_seek_header(&t->rows, is_plain_header, t->err) < 0)
        return -1;
    named_labels_recall(t->reading->request, &t->rows, t->choices);
    if (choose_columns(t) < 0 || settle_header(t) < 0 ||
        (t->reading->request->real_labels &&
         named_labels_record(t->reading, &t->rows, t->choices, t->id_column, t->label_column) < 0) ||
        read_rows(t) < 0 || check_matches(t) < 0)
        return -1;
    if (labels_drop_minus_one(&t->labels, t->rows.path, t->err) < 0 ||
        labels_give_to_graphs(&t->labels, t->collection, t->rows.path, t->err) < 0 || keep_other_columns(t) < 0)
        return -1;
    rows_report(&t->rows);
    json_t *account = account_start(&t->rows, "labels", "kept as text");
    account_set_role(&account, t->id_column, "graphs");
    account_set_role(&account, t->label_column, "labels");
    account_set_gap_words(&account, &t->gap_words);
    return account_give(account, t->accounts, t->err);
}

int graph_label_table_read(const struct reading *reading, struct text_file *text, struct draft *draft) {
    struct table_choices choices = reading->request->label_table;
    struct table t = {.reading = reading,
                      .choices = &choices,
                      .collection = &draft->collection,
                      .accounts = reading->request->accounts,
                      .err = reading->err};
    int rc = -1;
    if (id_index_open(&t.graphs, &t.collection->names, t.err) == 0 &&
        rows_open_as(&t.rows, text, t.choices, false, t.err) == 0)
        rc = read_table(&t);
    loose_matrix_release(&t.labels);
    names_release(&t.strangers);
    names_release(&t.gap_words);
    profile_release(&t.profile);
    arena_release(&t.storage);
    rows_release(&t.rows);
    return id_index_close(&t.graphs, rc, t.err);
}
