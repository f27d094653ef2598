#include "dataset/readers/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/dataset.h"

enum { SAMPLED_ROWS = 64, MOST_TITLE_ROWS = 8, LONGEST_NUMBER = 64 };

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static const char *skip_padding(const struct rows *rows, const char *at) {
    while (*at == ' ' || (*at == '\t' && rows->delimiter != '\t'))
        at++;
    return at;
}

static bool ends_cell(const struct rows *rows, char c) {
    return !c || c == '\n' || c == rows->delimiter || (rows->delimiter == ' ' && c == '\t');
}

/* Append the cell at `at`, which starts with a quote. Returns what follows it, or NULL if the quoting is broken. */
static const char *take_quoted(struct rows *rows, const char *at) {
    for (at++; *at && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"')) {
        rows->next_line += *at == '\n';
        buffer_append_char(&rows->row, *at);
    }
    if (!*at++)
        return NULL;
    if (rows->delimiter != ' ')
        at = skip_padding(rows, at);
    return ends_cell(rows, *at) ? at : NULL;
}

static const char *take_plain(struct rows *rows, const char *at) {
    const char *start = at;
    while (!ends_cell(rows, *at))
        at++;
    const char *end = at;
    while (end > start && is_blank(end[-1]))
        end--;
    buffer_append(&rows->row, start, (size_t)(end - start));
    return at;
}

static int point_at_cells(struct rows *rows, struct error *err) {
    size_t count = MAX(rows->cell_count, rows->columns);
    if (buffer_check(&rows->row, err) < 0 || ARRAY_RESERVE(rows->cells, rows->cell_capacity, count, err) < 0)
        return -1;
    const char *cell = rows->row.data;
    for (size_t i = 0; i < count; i++) {
        rows->cells[i] = i < rows->cell_count ? cell : "";
        cell += i < rows->cell_count ? strlen(cell) + 1 : 0;
    }
    return 0;
}

static int split_record(struct rows *rows, struct error *err) {
    const char *at = skip_padding(rows, rows->at);
    buffer_truncate(&rows->row, 0);
    rows->cell_count = 0;
    for (bool more = true; more;) {
        if (!(at = *at == '"' ? take_quoted(rows, at) : take_plain(rows, at)))
            return error_set(err, "close the quote, and write a quote inside a quoted cell twice",
                             "'%s' line %zu, column %zu: a quoted cell does not end properly", rows->path, rows->line,
                             rows->cell_count + 1);
        buffer_append_char(&rows->row, '\0');
        rows->cell_count++;
        more = *at && *at != '\n';
        at = more ? skip_padding(rows, at + 1) : at;
        more = more && (rows->delimiter != ' ' || (*at && *at != '\n'));
    }
    rows->at = at + (*at == '\n');
    return point_at_cells(rows, err);
}

/* Ids can be hashtags: "#cats,#dogs" is data. */
static bool is_comment(struct rows *rows, const char *line, size_t length) {
    if (*line != '#' && *line != '%')
        return false;
    const char *split = rows->delimiter ? memchr(line, rows->delimiter, length) : NULL;
    if (!split || line[1] == *line || is_blank(line[1]))
        return true;
    if (*line == '#' && split[1] == '#')
        return false;
    if (!rows->suspect_comments++)
        rows->suspect_line = rows->line;
    return true;
}

static size_t filled_cells(const struct rows *rows) {
    size_t count = rows->cell_count;
    while (count && !*rows->cells[count - 1])
        count--;
    return count;
}

/* The next row that is neither empty nor a comment, with however many cells. */
static int next_record(struct rows *rows, struct error *err) {
    while (*rows->at) {
        const char *line = rows->at + strspn(rows->at, " \t");
        size_t length = *line == '#' || *line == '%' ? strcspn(line, "\n") : 0;
        rows->line = rows->next_line++;
        if (length && is_comment(rows, line, length))
            rows->at = line + length + (line[length] == '\n');
        else if (split_record(rows, err) < 0)
            return -1;
        else if (filled_cells(rows))
            return 1;
    }
    return 0;
}

static void go_to_start(struct rows *rows) {
    rows->at = rows->start;
    rows->next_line = rows->start_line;
    rows->suspect_comments = 0;
}

struct survey {
    size_t cells, agreeing; /* the commonest number of cells, and how many rows have it */
    size_t filled;          /* the most that one of those rows has, without empty cells at its end */
    size_t rows;
};

static struct survey survey_rows(struct rows *rows, char delimiter) {
    struct error ignored; /* a delimiter that breaks the quoting just gets no further */
    size_t cells[SAMPLED_ROWS], filled[SAMPLED_ROWS];
    struct survey survey = {0};
    rows->delimiter = delimiter;
    go_to_start(rows);
    for (; survey.rows < SAMPLED_ROWS && next_record(rows, &ignored) > 0; survey.rows++) {
        cells[survey.rows] = rows->cell_count;
        filled[survey.rows] = filled_cells(rows);
    }
    for (size_t i = 0; i < survey.rows; i++) {
        struct survey candidate = {.cells = cells[i], .rows = survey.rows};
        for (size_t j = 0; j < survey.rows; j++) {
            candidate.agreeing += cells[j] == cells[i];
            candidate.filled = MAX(candidate.filled, cells[j] == cells[i] ? filled[j] : 0);
        }
        if (candidate.agreeing > survey.agreeing || (candidate.agreeing == survey.agreeing && survey.cells == 1))
            survey = candidate;
    }
    return survey;
}

/* In order of preference: a comma can be a decimal one, and a space can be part of a name. */
static void choose_delimiter(struct rows *rows) {
    struct survey best = {.filled = 1};
    char chosen = 0;
    for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) {
        struct survey survey = survey_rows(rows, *delimiter);
        bool mixes_blanks = *delimiter == ' ' && chosen == '\t' && survey.cells == best.cells;
        if (survey.cells > 1 && survey.agreeing > best.agreeing && (*delimiter != ' ' || !chosen || mixes_blanks)) {
            best = survey;
            chosen = *delimiter;
        }
    }
    rows->delimiter = chosen;
    rows->columns = best.filled;
}

static bool is_title(const struct rows *rows) {
    double number;
    if (rows->columns < 2 || rows_number(rows, rows->cells[0], &number))
        return false;
    return filled_cells(rows) == 1 &&
           (strpbrk(rows->cells[0], " =:") || rows_is_id_heading(rows->cells[0]) || rows->cell_count == 1);
}

int rows_open(struct rows *rows, const struct text_file *text, struct error *err) {
    *rows = (struct rows){.path = text->path, .start = buffer_text(&text->contents), .start_line = 1};
    choose_delimiter(rows);
    go_to_start(rows);
    int found = next_record(rows, err);
    for (int titles = 0; found > 0 && titles < MOST_TITLE_ROWS && is_title(rows); titles++) {
        notice("'%s' line %zu: passing over the title '%.60s'", rows->path, rows->line, rows->cells[0]);
        rows->start = rows->at;
        rows->start_line = rows->next_line;
        found = next_record(rows, err);
    }
    if (found <= 0)
        return found < 0 ? -1 : error_set(err, "check that the file was saved whole", "'%s' has no rows", rows->path);
    go_to_start(rows);
    if (rows_next(rows, err) < 0 ||
        !(rows->first = arena_array(&rows->storage, rows->columns, sizeof *rows->first, err)))
        return -1;
    for (size_t i = 0; i < rows->columns; i++)
        if (!(rows->first[i] = arena_string(&rows->storage, rows->cells[i], err)))
            return -1;
    return 0;
}

int rows_next(struct rows *rows, struct error *err) {
    int found = next_record(rows, err);
    if (found > 0 && (rows->cell_count < rows->columns || filled_cells(rows) > rows->columns))
        return error_set(err,
                         "give every row the same columns, quote cells that hold the delimiter, and check that "
                         "the file is not cut short",
                         "'%s' line %zu has %zu column%s, but the other rows have %zu", rows->path, rows->line,
                         rows->cell_count, text_plural(rows->cell_count), rows->columns);
    return found;
}

int rows_rewind(struct rows *rows, struct error *err) {
    go_to_start(rows);
    return rows->has_header && rows_next(rows, err) < 0 ? -1 : 0;
}

int rows_settle_header(struct rows *rows, const char *choice, bool guess, struct error *err) {
    rows->has_header = choice ? text_equal(choice, "yes") : guess;
    return rows_rewind(rows, err);
}

void rows_report(const struct rows *rows) {
    if (rows->suspect_comments)
        notice_warning("'%s': %zu line%s, from line %zu, taken as comments; quote an id that starts with # or %%",
                       rows->path, rows->suspect_comments, text_plural(rows->suspect_comments), rows->suspect_line);
}

void rows_release(struct rows *rows) {
    free(rows->cells);
    buffer_release(&rows->row);
    arena_release(&rows->storage);
    *rows = (struct rows){0};
}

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

int rows_choose_column(const struct rows *rows, const char *choice, const char *option, struct error *err) {
    int64_t number;
    int found = text_to_integer(choice, &number)
                    ? (number >= 1 && (size_t)number <= rows->columns ? (int)number - 1 : -1)
                    : rows_find_column(rows, (const char *[]){choice, NULL});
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

bool rows_is_id_heading(const char *heading) {
    static const char *const WORDS[] = {"",     "id",    "ids", "node",   "nodes",      "nodeid",
                                        "name", "index", "idx", "vertex", "Unnamed: 0", NULL};
    size_t length = strlen(heading);
    return text_is_one_of(heading, WORDS) ||
           (length > 3 && strchr("_ -.", heading[length - 3]) && strcasecmp(heading + length - 2, "id") == 0);
}

bool rows_number(const struct rows *rows, const char *cell, double *value) {
    if (text_to_real(cell, value))
        return true;
    if (text_is_one_of(cell, (const char *[]){"true", "false", NULL})) {
        *value = tolower((unsigned char)*cell) == 't';
        return true;
    }
    const char *comma = strchr(cell, ',');
    size_t length = strlen(cell);
    if (!comma || length >= LONGEST_NUMBER)
        return false;
    bool could_be_thousands = strlen(comma + 1) == 3 && comma - cell <= 4 && cell[*cell == '-'] != '0';
    char dotted[LONGEST_NUMBER];
    memcpy(dotted, cell, length + 1);
    dotted[comma - cell] = '.';
    return (rows->delimiter == ';' || !could_be_thousands) && text_to_real(dotted, value);
}

int rows_check_name(const struct rows *rows, size_t column, const char *what, struct error *err) {
    size_t length = strlen(rows->cells[column]);
    if (length && length <= LONGEST_NAME)
        return 0;
    error_set(err, NULL, "'%s' line %zu, column %zu: the %s is %s", rows->path, rows->line, column + 1, what,
              length ? "too long" : "empty");
    return error_hint(err, "it must have 1 to %d bytes; correct or delete that row", LONGEST_NAME);
}
