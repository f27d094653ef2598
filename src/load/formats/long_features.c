/* Features in the long form: a row for each node and feature that it has, perhaps with a value. */
#include "base/memory.h"
#include "base/text.h"
#include "load/formats/tables.h"
#include "table/account.h"
#include "table/headings.h"
#include "table/numbers.h"
#include "table/roles.h"

enum { LEAST_ROWS = 8, MOST_COLUMNS = 3 };

struct layout {
    int node, feature, value;     /* the last may be NO_COLUMN */
    bool is_headed, are_numbered; /* the features */
};

/* The node, the feature and the value, in that order unless a heading names the feature. Returns whether the table has
 * no other columns but row numbers. */
static bool find_layout(const struct rows *rows, const struct profile *profile, struct layout *layout) {
    static const char *const HEADINGS[] = {"feature", "feature_id", "attribute", "word",
                                           "term",    "tag",        "variable",  NULL};
    int others[MOST_COLUMNS] = {NO_COLUMN, NO_COLUMN, NO_COLUMN};
    int headed = rows->has_header ? rows_find_column(rows, HEADINGS) : NO_COLUMN;
    size_t count = 0, most = MOST_COLUMNS - (headed >= 0);
    for (size_t i = 0; i < rows->columns; i++) {
        if ((int)i == headed || (headed >= 0 && rows->columns > 2 && roles_is_row_numbers(rows, profile, i)))
            continue;
        if (count == most)
            return false;
        others[count++] = (int)i;
    }
    if (headed < 0) {
        *layout = (struct layout){others[0], others[1], others[2]};
    } else {
        bool value_is_first = count > 1 && profile->columns[others[1]].known > profile->columns[others[0]].known &&
                              heading_id_rank(rows->first[others[1]]) >= ID_LIKELY;
        *layout = (struct layout){others[value_is_first], headed, others[!value_is_first], .is_headed = true};
    }
    if (layout->node < 0 || layout->feature < 0)
        return false;
    layout->are_numbered = profile_is_numeric(&profile->columns[layout->feature]);
    return true;
}

/* The nodes' column names each node several times. A table of small numbers without ids does that too, but it has a row
 * for each node, in no order. */
static bool is_long(const struct rows *rows, const struct profile *profile, const struct layout *layout,
                    const struct known_ids *nodes) {
    const struct column_profile *node = &profile->columns[layout->node], *feature = &profile->columns[layout->feature];
    bool is_grouped = node->runs <= node->distinct + 1 || !node->numbers;
    if (profile->rows < LEAST_ROWS || 10 * node->known < 9 * profile->rows || 5 * node->distinct > 4 * profile->rows ||
        feature->fractions || (layout->value >= 0 && !profile_is_numeric(&profile->columns[layout->value])))
        return false;
    if (layout->is_headed && layout->node == 0 && layout->feature == 1)
        return true;
    if (5 * rows->file_lines <= 6 * nodes->count + 10)
        return false;
    if (layout->is_headed) /* "word,count" has a row for each node, which is a word */
        return feature->distinct < profile->rows;
    return is_grouped && (!rows->has_header || rows->columns == 2) &&
           2 * node->distinct * rows->file_lines > nodes->count * profile->rows;
}

static int32_t find_column(const struct rows *rows, const struct layout *layout, struct loose_matrix *features,
                           struct error *err) {
    const char *cell = rows->cells[layout->feature];
    if (!layout->are_numbered)
        return rows_check_name(rows, (size_t)layout->feature, "feature", err) < 0
                   ? -1
                   : names_add(&features->column_names, cell, err);
    int64_t column = number_parse_index(cell);
    if (column >= 0 && column < MOST_FEATURE_COLUMNS)
        return (int32_t)column;
    return error_set(err, "number the features from 0, or give them all names",
                     "'%s' line %zu: '%.60s' is not a column number from 0 to %d", rows->path, rows->line, cell,
                     MOST_FEATURE_COLUMNS - 1);
}

/* `listed` has the pairs so far, since a second value for one would be added to the first. */
static int read_row(const struct rows *rows, const struct layout *layout, struct edge_set *listed,
                    struct loose_matrix *features, struct error *err) {
    float value = 1;
    if (rows_check_name(rows, (size_t)layout->node, "node id", err) < 0 ||
        (layout->value >= 0 && rows_real(rows, (size_t)layout->value, "feature", &value, err) < 0))
        return -1;
    int32_t row = names_add(&features->row_ids, rows->cells[layout->node], err);
    int32_t column = row < 0 ? -1 : find_column(rows, layout, features, err);
    if (column < 0)
        return -1;
    features->rows = (int32_t)features->row_ids.count;
    features->columns = MAX(features->columns, column + 1);
    if (edge_set_add(listed, (struct edge){row, -1 - column})) /* a set holds no pair of equal numbers */
        return loose_matrix_put(features, row, column, value, err);
    return error_set(err, "list each node's feature once; or give each node one row",
                     "'%s' line %zu: node '%s' has a second row for '%.60s'", rows->path, rows->line,
                     rows->cells[layout->node], rows->cells[layout->feature]);
}

int long_features_read(const struct reading *reading, struct rows *rows, const struct profile *profile,
                       const struct known_ids *nodes, struct loose_matrix *features) {
    const struct load_request *request = reading->request;
    struct error *err = reading->err;
    struct edge_set listed = {0};
    struct layout layout;
    if (request->feature_table.id_column || request->chosen_features.count || request->skipped_features.count ||
        request->column_types.count || !find_layout(rows, profile, &layout) || !is_long(rows, profile, &layout, nodes))
        return 0;
    int found = edge_set_open(&listed, rows->file_lines, err) < 0 ? -1 : rows_rewind(rows, err);
    while (found >= 0 && (found = rows_next(rows, err)) > 0) {
        if (rows_repeats_header(rows) ||
            (rows_is_total(rows) && nodes->find(nodes->context, rows->cells[layout.node]) < 0))
            rows_pass_over(rows);
        else
            found = read_row(rows, &layout, &listed, features, err);
    }
    edge_set_release(&listed);
    if (found < 0)
        return -1;
    json_t *account = account_start(rows, "features, a row for each that a node has", "left out, row numbers");
    account_set_role(&account, layout.node, "ids");
    account_set_role(&account, layout.feature, "feature");
    account_set_role(&account, layout.value, "value");
    rows_report(rows);
    return account_give(account, request->accounts, err) < 0 ? -1 : 1;
}
