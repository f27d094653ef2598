/* Features as a table of numbers, with or without a header and a column of node ids. */
#include <float.h>
#include <math.h>

#include "base/notice.h"
#include "base/text.h"
#include "dataset/readers/readers.h"
#include "dataset/readers/rows.h"

enum { NO_COLUMN = -1 };

struct layout {
    int id_column;
    int skipped_column; /* pandas' row numbers, when the ids are elsewhere */
};

static bool is_number(const struct rows *rows, const char *cell) {
    double value;
    return rows_number(rows, cell, &value);
}

/* Whether the first row counts 0, 1, 2, ... from column `from`, as pandas heads unnamed columns. */
static bool first_row_counts_up(const struct rows *rows, size_t from) {
    int64_t number;
    for (size_t i = from; i < rows->columns; i++)
        if (!text_to_integer(rows->first[i], &number) || number != (int64_t)(i - from))
            return false;
    return true;
}

/* A typing error in the first row of numbers must not pass for a header, so most of its cells have to be words. */
static int guess_header(struct rows *rows, const struct table_choices *choices, struct error *err) {
    size_t words = 0;
    for (size_t i = 0; i < rows->columns; i++)
        words += !is_number(rows, rows->first[i]);
    int found = rows_next(rows, err);
    bool first_holds_text = found > 0 && !is_number(rows, rows->cells[0]) && !is_number(rows, rows->first[0]);
    bool guess = 2 * (words - first_holds_text) > rows->columns - first_holds_text ||
                 (rows->columns > 1 && rows_is_id_heading(rows->first[0])) ||
                 (rows->columns > 2 && first_row_counts_up(rows, 0)) ||
                 (rows_choice_is_name(choices->id_column) && !text_equal(choices->id_column, "none"));
    return found < 0 ? -1 : rows_settle_header(rows, choices->header, guess, err);
}

/* Text is an id. Numbers are ids if they are whole, nearly all different, and name most of the graph's nodes; a few
 * repeats are then reported as such. */
static int column_holds_ids(struct rows *rows, size_t column, const struct names *nodes, bool *holds,
                            struct error *err) {
    struct names seen = {0};
    size_t count = 0, words = 0, fractions = 0, matches = 0;
    int found = rows_rewind(rows, err) < 0 ? -1 : 1;
    for (; found > 0 && (found = rows_next(rows, err)) > 0; count++) {
        double value = 0;
        size_t known = seen.count;
        words += !rows_number(rows, rows->cells[column], &value);
        fractions += value != floor(value);
        found = names_add(&seen, rows->cells[column], err) < 0 ? -1 : 1;
        matches += seen.count > known && names_find(nodes, rows->cells[column]) >= 0;
    }
    bool names_nodes = 2 * matches > nodes->count && rows->columns > 1 && 10 * seen.count >= 9 * count;
    *holds = 2 * words > count || (names_nodes && (!fractions || matches == nodes->count));
    names_release(&seen);
    return found < 0 ? -1 : 0;
}

static int choose_layout(struct rows *rows, const struct table_choices *choices, const struct names *nodes,
                         struct layout *layout, struct error *err) {
    static const char *const PLAIN_ID_WORDS[] = {"id", "node", "node_id", "nodeid", "node id", NULL};
    bool has_row_numbers = rows->has_header && text_is_one_of(rows->first[0], (const char *[]){"", "Unnamed: 0", NULL});
    size_t leading = has_row_numbers && rows->columns > 1 && rows_is_id_heading(rows->first[1]);
    *layout = (struct layout){NO_COLUMN, has_row_numbers ? 0 : NO_COLUMN};
    if (choices->id_column && text_equal(choices->id_column, "none"))
        return 0;
    if (choices->id_column)
        return (layout->id_column = rows_choose_column(rows, choices->id_column, "--feature-id-column", err)) < 0 ? -1
                                                                                                                  : 0;
    if (rows->has_header && (layout->id_column = rows_find_column(rows, PLAIN_ID_WORDS)) >= 0)
        return 0;
    bool holds = rows->has_header && rows_is_id_heading(rows->first[leading]);
    if (!holds && column_holds_ids(rows, leading, nodes, &holds, err) < 0)
        return -1;
    layout->id_column = holds ? (int)leading : NO_COLUMN;
    return 0;
}

static bool is_feature(const struct layout *layout, size_t column) {
    return (int)column != layout->id_column && (int)column != layout->skipped_column;
}

static int read_names(const struct rows *rows, const struct layout *layout, struct loose_matrix *features,
                      struct error *err) {
    bool named = rows->has_header && !first_row_counts_up(rows, layout->id_column == 0);
    for (size_t i = 0; i < rows->columns; i++) {
        if (!is_feature(layout, i))
            continue;
        if (named && names_add(&features->column_names, rows->first[i], err) < 0)
            return -1;
        if (features->column_names.count != (size_t)++features->columns && named) {
            notice_warning("'%s': the column name '%s' is repeated, so columns count by position only", rows->path,
                           rows->first[i]);
            names_release(&features->column_names);
            named = false;
        }
    }
    return features->columns ? 0
                             : error_set(err, "add columns of numbers, or give --no-features",
                                         "'%s' has ids but no features", rows->path);
}

static int read_id(const struct rows *rows, size_t column, struct loose_matrix *features, struct error *err) {
    int32_t row = rows_check_name(rows, column, "node id", err) < 0
                      ? -1
                      : names_add(&features->row_ids, rows->cells[column], err);
    if (row >= 0 && row != features->rows)
        return error_set(err, "give each node one row; if that column is no id, give --feature-id-column",
                         "'%s' line %zu: node '%s' has a second row", rows->path, rows->line, rows->cells[column]);
    return row < 0 ? -1 : 0;
}

static int read_row(const struct rows *rows, const struct layout *layout, struct loose_matrix *features,
                    struct error *err) {
    if (layout->id_column >= 0 && read_id(rows, (size_t)layout->id_column, features, err) < 0)
        return -1;
    int32_t column = 0;
    for (size_t i = 0; i < rows->columns; i++) {
        double value;
        if (!is_feature(layout, i))
            continue;
        if (!rows_number(rows, rows->cells[i], &value) || !(fabs(value) <= FLT_MAX))
            return error_set(err, "every feature must be a finite number, such as 1234.5: fill or remove the rest",
                             "'%s' line %zu, column %zu: '%.60s' is not a finite number", rows->path, rows->line, i + 1,
                             rows->cells[i]);
        if (value != 0 && cell_list_add(&features->cells, features->rows, column, (float)value, err) < 0)
            return -1;
        column++;
    }
    features->rows++;
    return 0;
}

int feature_table_read(const struct text_file *text, const struct table_choices *choices, const struct names *nodes,
                       struct loose_matrix *features, struct error *err) {
    struct rows rows;
    struct layout layout;
    int rc = -1;
    if (rows_open(&rows, text, err) < 0 || guess_header(&rows, choices, err) < 0 ||
        choose_layout(&rows, choices, nodes, &layout, err) < 0 || read_names(&rows, &layout, features, err) < 0 ||
        rows_rewind(&rows, err) < 0)
        goto done;
    while ((rc = rows_next(&rows, err)) > 0 && (rc = read_row(&rows, &layout, features, err)) == 0)
        continue;
    if (rc == 0 && !features->rows)
        rc = error_set(err, "check that the file was saved whole", "'%s' has a header but no rows", text->path);
    if (rc < 0)
        goto done;
    if (layout.id_column < 0)
        notice("'%s' has no id column, so its rows are the nodes in order", text->path);
    else if (!choices->id_column && !rows.has_header)
        notice("'%s': taking column 1 as the node ids; if it is a feature, give --feature-id-column none", text->path);
    rows_report(&rows);
done:
    rows_release(&rows);
    return rc;
}
