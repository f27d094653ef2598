/* Labels as a table of node ids and classes, or as one column in node order. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/readers/readers.h"
#include "dataset/readers/rows.h"

static const char *const LABEL_WORDS[] = {"label", "labels", "class",     "target", "category",
                                          "y",     "group",  "community", NULL};
static const char *const MISSING_WORDS[] = {"", "nan", "na", "n/a", "#n/a", "null", "?", NULL};

/* What one pass over the whole table shows. */
struct census {
    size_t rows;
    size_t *matches; /* for each column, its cells that are nodes of the graph */
};

static int take_census(struct rows *rows, const struct names *nodes, struct census *census, struct error *err) {
    if (!(census->matches = alloc_array(rows->columns, sizeof *census->matches, err)) || rows_rewind(rows, err) < 0)
        return -1;
    int found;
    for (; (found = rows_next(rows, err)) > 0; census->rows++)
        for (size_t i = 0; i < rows->columns; i++)
            census->matches[i] += names_find(nodes, rows->cells[i]) >= 0;
    return found;
}

/* Of the columns headed like ids, the one that names most nodes; else the first. */
static int guess_id_column(const struct rows *rows, const struct census *census) {
    int best = -1;
    for (size_t i = 0; i < rows->columns; i++)
        if ((*rows->first[i] || i == 0) && rows_is_id_heading(rows->first[i]) &&
            (best < 0 || census->matches[i] > census->matches[best] ||
             (!*rows->first[best] && census->matches[i] == census->matches[best])))
            best = (int)i;
    return best >= 0 ? best : rows->columns == 2 && rows_find_column(rows, LABEL_WORDS) == 0;
}

static int choose_columns(const struct rows *rows, const struct table_choices *choices, const struct census *census,
                          int *id_column, int *label_column, struct error *err) {
    *id_column = rows->columns == 1 ? -1 : guess_id_column(rows, census);
    if (choices->id_column && (*id_column = rows_choose_column(rows, choices->id_column, "--label-id-column", err)) < 0)
        return -1;
    if (choices->other_column)
        *label_column = rows_choose_column(rows, choices->other_column, "--label-column", err);
    else if (rows->columns <= 2)
        *label_column = *id_column == 0 && rows->columns == 2;
    else if ((*label_column = rows_find_column(rows, LABEL_WORDS)) < 0)
        error_set(err, "name it with --label-column (with make: LOAD_FLAGS='--label-column NAME')",
                  "'%s' has %zu columns, and it is not clear which holds the labels", rows->path, rows->columns);
    if (*label_column >= 0 && *label_column == *id_column)
        return error_set(err, "give both --label-id-column and --label-column",
                         "'%s': ids and labels are both column %d", rows->path, *id_column + 1);
    return *label_column < 0 ? -1 : 0;
}

static int check_positional(const struct rows *rows, size_t count, const struct draft *draft, struct error *err) {
    if (!draft->is_positional)
        return error_set(err, "add a column of node ids", "'%s' has no ids, and the graph's nodes have no given order",
                         rows->path);
    if (count != draft->ids.count)
        return error_set(err, "give one label for each node, or add a column of node ids",
                         "'%s' has %zu labels and no ids, but the graph has %zu nodes", rows->path, count,
                         draft->ids.count);
    return 0;
}

static int read_labels(struct rows *rows, int id_column, size_t label_column, struct draft *draft, struct error *err) {
    struct loose_matrix *labels = &draft->labels;
    size_t strangers = 0;
    int found;
    for (int32_t position = 0; (found = rows_next(rows, err)) > 0; position++) {
        int32_t node = id_column < 0 ? position : names_find(&draft->ids, rows->cells[id_column]), label;
        strangers += node < 0;
        if (node < 0 || text_is_one_of(rows->cells[label_column], MISSING_WORDS))
            continue;
        if (rows_check_name(rows, label_column, "label", err) < 0 ||
            (label = names_add(&labels->column_names, rows->cells[label_column], err)) < 0 ||
            cell_list_add(&labels->cells, node, label, 1, err) < 0)
            return -1;
    }
    if (found == 0 && !labels->cells.count)
        return error_set(err, "check that the files belong together, or give --label-id-column and --label-column",
                         "'%s' labels none of the graph's nodes, such as '%s'", rows->path, draft->ids.items[0]);
    if (found == 0 && strangers)
        notice_warning("'%s': passing over %zu row%s whose id is not in the graph", rows->path, strangers,
                       text_plural(strangers));
    return found;
}

/* Beside a class 0, -1 is the usual mark for "no label"; beside only 1, it is a class. */
static int drop_minus_one(struct loose_matrix *labels, const char *path, struct error *err) {
    int32_t mark = names_find(&labels->column_names, "-1");
    if (mark < 0 || names_find(&labels->column_names, "0") < 0)
        return 0;
    struct names kept = {0};
    for (size_t i = 0; i < labels->column_names.count; i++) {
        if ((int32_t)i != mark && names_add(&kept, labels->column_names.items[i], err) < 0) {
            names_release(&kept);
            return -1;
        }
    }
    names_release(&labels->column_names);
    labels->column_names = kept;
    size_t count = 0;
    for (size_t i = 0; i < labels->cells.count; i++) {
        struct cell cell = labels->cells.items[i];
        if (cell.column != mark)
            labels->cells.items[count++] = (struct cell){cell.row, cell.column - (cell.column > mark), 1};
    }
    notice("'%s': taking the label -1 of %zu nodes as no label", path, labels->cells.count - count);
    labels->cells.count = count;
    return 0;
}

int label_table_read(const struct text_file *text, const struct table_choices *choices, struct draft *draft,
                     struct error *err) {
    struct rows rows;
    struct census census = {0};
    int id_column, label_column, rc = -1;
    if (rows_open(&rows, text, err) < 0 || take_census(&rows, &draft->ids, &census, err) < 0 ||
        choose_columns(&rows, choices, &census, &id_column, &label_column, err) < 0)
        goto done;
    bool guess = id_column >= 0 ? names_find(&draft->ids, rows.first[id_column]) < 0
                                : census.rows == draft->ids.count + 1 || text_is_one_of(rows.first[0], LABEL_WORDS);
    if (rows_settle_header(&rows, choices->header, guess, err) < 0 ||
        (id_column < 0 && check_positional(&rows, census.rows - rows.has_header, draft, err) < 0) ||
        read_labels(&rows, id_column, (size_t)label_column, draft, err) < 0)
        goto done;
    rc = drop_minus_one(&draft->labels, text->path, err);
    rows_report(&rows);
done:
    free(census.matches);
    rows_release(&rows);
    return rc;
}
