/* A table's columns by name, and its cells as numbers and names. */
#include "table/rows.h"

#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/names.h"
#include "base/remarks.h"
#include "base/text.h"
#include "table/numbers.h"

bool rows_choice_is_name(const char *choice) {
    int64_t number;
    return choice && !text_to_integer(choice, &number);
}

int rows_find_column(const struct rows *rows, const char *const *words) {
    for (size_t i = 0; i < rows->columns; i++)
        if (text_is_one_of(rows->first[i], words))
            return (int)i;
    return -1;
}

/* The exact name wins over one in another letter case. */
static int find_heading(const struct rows *rows, const char *name) {
    for (size_t i = 0; i < rows->columns; i++)
        if (text_equal(rows->first[i], name))
            return (int)i;
    return rows_find_column(rows, (const char *[]){name, NULL});
}

int rows_choose_column(const struct rows *rows, const char *choice, const char *option, struct error *err) {
    int64_t number;
    int found = -1;
    if (!text_to_integer(choice, &number))
        found = find_heading(rows, choice);
    else if (number >= 1 && (size_t)number <= rows->columns)
        found = (int)number - 1;
    if (found >= 0)
        return found;
    struct buffer list = {0};
    names_describe(&(struct names){.items = rows->first, .count = rows->columns}, 12, &list);
    error_set(err, NULL, "'%s' has no column '%s'", rows->path, choice);
    error_hint(err, "give %s a number from 1 to %zu, or a name from the first row: %s", option, rows->columns,
               buffer_text(&list));
    buffer_release(&list);
    return -1;
}

/* Letter case counts, since "Na" is sodium. */
const char *const USUAL_GAP_WORDS[] = {"NA",  "N/A",  "n/a",  "na",   "NaN",  "nan", "NAN", "NaT", "#N/A", "<NA>",
                                       "\\N", "NULL", "null", "Null", "None", "?",   "-",   ".",   NULL};

bool rows_is_missing(const struct rows *rows, const char *cell) {
    static const bool STARTS_ONE[UCHAR_MAX + 1] = {
        ['N'] = 1, ['n'] = 1, ['#'] = 1, ['<'] = 1, ['\\'] = 1, ['?'] = 1, ['-'] = 1, ['.'] = 1};
    if (!*cell)
        return true;
    if (rows->missing && rows->missing->count) {
        for (size_t i = 0; i < rows->missing->count; i++)
            if (text_equal(cell, rows->missing->items[i].value))
                return true;
        return false;
    }
    if (!STARTS_ONE[(unsigned char)*cell] || isdigit((unsigned char)cell[1]))
        return false;
    for (const char *const *word = USUAL_GAP_WORDS; *word; word++)
        if (text_equal(cell, *word))
            return true;
    return false;
}

bool rows_repeats_header(const struct rows *rows) {
    if (!rows->has_header || rows->cell_count < rows->columns)
        return false;
    for (size_t i = 0; i < rows->columns; i++)
        if (*rows->cells[i] != *rows->first[i] || !text_equal(rows->cells[i], rows->first[i]))
            return false;
    return !rows_is_number(rows, rows->first[0]);
}

bool rows_is_total(const struct rows *rows) {
    static const char *const WORDS[] = {"total", "totals", "total:", "grand total", "sum", "mean", "average", NULL};
    enum { LONGEST_TAIL = 4096 };
    if (rows->end - rows->at > LONGEST_TAIL || rows->at[strspn(rows->at, " \t\n,;")])
        return false;
    return text_is_one_of(rows->cells[!*rows->cells[0] && rows->columns > 1], WORDS);
}

void rows_pass_over(struct rows *rows) {
    rows->lines_passed_over++;
    if (rows_is_total(rows))
        remark_warning("'%s' line %zu: passing over the last row, '%s', which sums up the others", rows->path,
                       rows->line, rows->cells[!*rows->cells[0]]);
}

/* What the point in "1.234", or the comma in "1,234", means in a table. */
enum mark_role { MARK_UNCLEAR, MARK_DECIMAL, MARK_THOUSANDS };

static enum mark_role role_of_mark(const struct rows *rows, char mark) {
    if (rows->decimal_mark)
        return rows->decimal_mark == mark ? MARK_DECIMAL : MARK_THOUSANDS;
    if (mark == '.')
        return rows->has_decimal_points || !(rows->has_decimal_commas || rows->may_group_by_points) ? MARK_DECIMAL
                                                                                                    : MARK_UNCLEAR;
    bool suggests_commas = rows->delimiter == ';' || rows->has_decimal_commas;
    return suggests_commas && !rows->has_decimal_points ? MARK_DECIMAL : MARK_UNCLEAR;
}

static bool is_ambiguous(const struct rows *rows, const char *cell) {
    return (role_of_mark(rows, '.') == MARK_UNCLEAR && number_could_be_thousands(cell, '.')) ||
           (role_of_mark(rows, ',') == MARK_UNCLEAR && number_could_be_thousands(cell, ','));
}

/* 1 for true, 0 for false, and else -1. */
static int truth_of(const char *cell) {
    if (*cell == 't' || *cell == 'T')
        return strcasecmp(cell, "true") == 0 ? 1 : -1;
    return (*cell == 'f' || *cell == 'F') && strcasecmp(cell, "false") == 0 ? 0 : -1;
}

bool rows_number(const struct rows *rows, const char *cell, double *value) {
    int truth = truth_of(cell);
    if (truth >= 0) {
        *value = truth;
        return true;
    }
    if (role_of_mark(rows, '.') == MARK_DECIMAL && number_parse(cell, value))
        return true;
    if (rows->decimal_mark)
        return number_parse_grouped(cell, rows->decimal_mark, value);
    if (is_ambiguous(rows, cell))
        return false;
    if (strchr(cell, ','))
        return !strchr(cell, '.') && number_parse_grouped(cell, ',', value);
    return number_parse(cell, value);
}

bool rows_is_number(const struct rows *rows, const char *cell) {
    double value;
    return rows_number(rows, cell, &value);
}

bool rows_float(const struct rows *rows, const char *cell, float *value) {
    double number;
    bool may_be_plain = *cell <= '9' && role_of_mark(rows, '.') == MARK_DECIMAL; /* no letter starts it */
    if (may_be_plain && number_parse_float(cell, value))
        return true;
    if (!rows_number(rows, cell, &number) || !(fabs(number) <= FLT_MAX))
        return false;
    *value = (float)number;
    return true;
}

int rows_real(const struct rows *rows, size_t column, const char *what, float *value, struct error *err) {
    const char *cell = rows->cells[column];
    double number;
    if (rows_float(rows, cell, value))
        return 0;
    bool with_point =
        rows->decimal_mark != ',' && number_parse_formatted(cell, '.', &number) && fabs(number) <= FLT_MAX;
    double other = with_point ? number : 0;
    bool with_comma =
        rows->decimal_mark != '.' && number_parse_formatted(cell, ',', &number) && fabs(number) <= FLT_MAX;
    if (with_point != with_comma || (with_point && other == number)) {
        *value = (float)(with_point ? other : number);
        return 0;
    }
    if (with_point)
        return error_set(err, "say which mark is the decimal one: --decimal-mark point, or --decimal-mark comma",
                         "'%s' line %zu, column %zu: '%.60s' may have a separator of thousands", rows->path, rows->line,
                         column + 1, cell);
    error_set(err, NULL, "'%s' line %zu, column %zu: '%.60s' is not a finite number", rows->path, rows->line,
              column + 1, cell);
    return error_hint(err, "every %s must be a finite number, such as 1234.5: fill or remove the rest", what);
}

int rows_check_name(const struct rows *rows, size_t column, const char *what, struct error *err) {
    size_t length = strlen(rows->cells[column]);
    if (length && length <= LONGEST_NAME)
        return 0;
    error_set(err, NULL, "'%s' line %zu, column %zu: the %s is %s", rows->path, rows->line, column + 1, what,
              length ? "too long" : "empty");
    if (!length && rows->container && !rows->declares_header)
        return error_hint(err,
                          "if cells are merged over several rows, unmerge them and fill each row, or save the "
                          "table with pandas' to_excel(merge_cells=False); otherwise fill the cell, or delete its row");
    return error_hint(err, "it must have 1 to %d bytes; correct or delete that row", LONGEST_NAME);
}
