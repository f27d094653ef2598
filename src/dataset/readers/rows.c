#include "dataset/readers/rows.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "dataset/readers/numbers.h"
#include "dataset/remarks.h"

enum { SAMPLED_ROWS = 64, MOST_TITLE_ROWS = 8 };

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
    rows->has_quoted_cells = true;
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

/* The quick way, for a line without quotes: copy it and cut the copy. */
static int split_plain_line(struct rows *rows, size_t length, struct error *err) {
    size_t count = 0;
    if (ARRAY_RESERVE(rows->row.data, rows->row.capacity, length + 1, err) < 0)
        return -1;
    char *at = memcpy(rows->row.data, rows->at, length), delimiter = rows->delimiter;
    char second_delimiter = (char)(delimiter == ' ' ? '\t' : delimiter);
    at[rows->row.size = length] = '\0';
    rows->at += length + (rows->at[length] == '\n');
    for (bool more = true; more;) {
        at += skip_padding(rows, at) - at;
        if (delimiter == ' ' && !*at && count)
            break;
        if (count == rows->cell_capacity && ARRAY_RESERVE(rows->cells, rows->cell_capacity, count + 1, err) < 0)
            return -1;
        char *start = at;
        while (*at && *at != delimiter && *at != second_delimiter)
            at++;
        more = *at != '\0';
        char *end = at++;
        while (end > start && is_blank(end[-1]))
            end--;
        *end = '\0';
        rows->cells[count++] = start;
    }
    rows->cell_count = count;
    if (count < rows->columns && ARRAY_RESERVE(rows->cells, rows->cell_capacity, rows->columns, err) < 0)
        return -1;
    while (count < rows->columns)
        rows->cells[count++] = "";
    return 0;
}

static int split_record(struct rows *rows, struct error *err) {
    const char *stop = strchrnul(rows->at, '\n');
    if (!memchr(rows->at, '"', (size_t)(stop - rows->at)))
        return split_plain_line(rows, (size_t)(stop - rows->at), err);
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
    if (*line == '`') /* Markdown's fence, copied along with a table */
        return text_starts_with(line, "```") &&
               line + 3 + strspn(line + 3, "abcdefghijklmnopqrstuvwxyz") == line + length;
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
        const char *line = rows->at;
        while (is_blank(*line))
            line++;
        size_t length = *line == '#' || *line == '%' || *line == '`' ? strcspn(line, "\n") : 0;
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
    rows->has_quoted_cells = false;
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

/* Whether a table that is cut at blanks has commas only within numbers, as in "a b 0,5". With two columns that could
 * as well be "room 1,2", so there all cells must be numbers. */
static bool commas_are_decimal(struct rows *rows, bool only_numbers) {
    struct error ignored;
    rows->delimiter = ' ';
    go_to_start(rows);
    for (size_t row = 0; row < SAMPLED_ROWS && next_record(rows, &ignored) > 0; row++)
        for (size_t i = 0; i < rows->cell_count; i++)
            if ((only_numbers || strchr(rows->cells[i], ',')) && !number_has_shape(rows->cells[i], ','))
                return false;
    return true;
}

/* Called right after the survey of blanks, which can be parts of names and so need more to show for themselves. */
static bool blanks_beat(struct rows *rows, char chosen, struct survey best, struct survey blanks) {
    bool agree_more = blanks.agreeing > best.agreeing;
    if (agree_more && (chosen == '\t' ? blanks.cells == best.cells : rows->has_quoted_cells))
        return true;
    return chosen == ',' && blanks.agreeing >= best.agreeing &&
           commas_are_decimal(rows, !agree_more && blanks.cells < 3);
}

/* In order of preference: a comma can be a decimal one, and a space can be part of a name. */
static void choose_delimiter(struct rows *rows, char given) {
    struct survey best = {.filled = 1};
    char chosen = given;
    for (const char *delimiter = given ? "" : "\t;,| "; *delimiter; delimiter++) {
        struct survey survey = survey_rows(rows, *delimiter);
        bool is_better =
            *delimiter == ' ' && chosen ? blanks_beat(rows, chosen, best, survey) : survey.agreeing > best.agreeing;
        if (survey.cells > 1 && is_better) {
            best = survey;
            chosen = *delimiter;
        }
    }
    rows->columns = given ? MAX(survey_rows(rows, given).filled, 1) : best.filled;
    rows->delimiter = chosen;
}

static void note_decimal_marks(struct rows *rows) {
    struct error ignored;
    go_to_start(rows);
    for (size_t row = 0; row < SAMPLED_ROWS && next_record(rows, &ignored) > 0; row++) {
        for (size_t i = 0; i < rows->cell_count; i++) {
            rows->has_decimal_points |= number_proves_mark(rows->cells[i], '.');
            rows->has_decimal_commas |= number_proves_mark(rows->cells[i], ',');
        }
    }
}

static int refuse_long_lines(const struct rows *rows, struct error *err) {
    for (const char *at = rows->start; rows->end - at > LONGEST_LINE; at++) {
        const char *start = at;
        if (!(at = memrchr(start, '\n', LONGEST_LINE + 1)))
            return error_set(err, "check that this is a table, with a line for each row",
                             "'%s': the line at byte %zu is longer than the limit of 64 MiB", rows->path,
                             (size_t)(start - rows->start));
    }
    return 0;
}

static bool is_title(const struct rows *rows) {
    double number;
    if (rows->columns < 2 || rows_number(rows, rows->cells[0], &number))
        return false;
    return filled_cells(rows) == 1 &&
           (strpbrk(rows->cells[0], " =:") || rows_is_id_heading(rows->cells[0]) || rows->cell_count == 1);
}

/* Called on the first row. Only where it is beyond doubt: a header can also just be too short. */
static bool has_r_header(struct rows *rows) {
    enum { FEW_COLUMNS = 5 };
    struct error ignored;
    if (rows->cell_count + 1 != rows->columns || rows->start[strspn(rows->start, "\n")] != '"' || *rows->at != '"')
        return false;
    return next_record(rows, &ignored) > 0 && (rows->columns > FEW_COLUMNS || text_equal(rows->cells[0], "1"));
}

static int keep_first_row(struct rows *rows, struct error *err) {
    go_to_start(rows);
    if (next_record(rows, err) < 0)
        return -1;
    size_t given = rows->columns - rows->lacks_corner;
    if (!(rows->first = arena_array(&rows->storage, rows->columns, sizeof *rows->first, err)))
        return -1;
    rows->first[0] = "";
    for (size_t i = 0; i < given; i++)
        if (!(rows->first[i + rows->lacks_corner] = arena_string(&rows->storage, rows->cells[i], err)))
            return -1;
    return 0;
}

static int pass_titles(struct rows *rows, struct error *err) {
    go_to_start(rows);
    int found = next_record(rows, err);
    for (int titles = 0; found > 0 && titles < MOST_TITLE_ROWS && is_title(rows); titles++) {
        remark("'%s' line %zu: passing over the title '%.60s'", rows->path, rows->line, rows->cells[0]);
        rows->start = rows->at;
        rows->start_line = rows->next_line;
        found = next_record(rows, err);
    }
    if (found <= 0)
        return found < 0 ? -1 : error_set(err, "check that the file was saved whole", "'%s' has no rows", rows->path);
    return 0;
}

/* Excel reads and writes a first line such as "sep=;". */
static char take_separator_line(struct rows *rows) {
    const char *line = rows->start;
    if (!text_starts_with(line, "sep=") || !line[4] || line[4] == '\n' || line[4] == '"' || line[5] != '\n')
        return 0;
    rows->start += 6;
    rows->start_line++;
    return line[4];
}

int rows_open_as(struct rows *rows, const struct text_file *text, const struct table_choices *choices, bool is_ragged,
                 struct error *err) {
    const char *start = buffer_text(&text->contents), *mark = choices->decimal_mark;
    *rows = (struct rows){.path = text->path,
                          .file_lines = text->lines,
                          .is_ragged = is_ragged,
                          .decimal_mark = (char)(!mark                       ? 0
                                                 : text_equal(mark, "comma") ? ','
                                                                             : '.'),
                          .start = start,
                          .end = start + text->contents.size,
                          .start_line = 1};
    if (refuse_long_lines(rows, err) < 0)
        return -1;
    char declared = take_separator_line(rows);
    choose_delimiter(rows, (char)(choices->delimiter ? rows_delimiter_named(choices->delimiter) : declared));
    if (pass_titles(rows, err) < 0)
        return -1;
    rows->lacks_corner = has_r_header(rows);
    note_decimal_marks(rows);
    return keep_first_row(rows, err);
}

int rows_open(struct rows *rows, const struct text_file *text, struct error *err) {
    if (rows_open_as(rows, text, &(struct table_choices){0}, false, err) < 0)
        return -1;
    go_to_start(rows);
    return rows_next(rows, err) < 0 ? -1 : 0;
}

int rows_seek_header(struct rows *rows, bool (*is_header)(const char *const *cells, size_t count), struct error *err) {
    struct error ignored; /* the reader meets it again */
    go_to_start(rows);
    for (size_t row = 0; row <= MOST_TITLE_ROWS; row++) {
        const char *start = rows->at;
        size_t line = rows->next_line;
        if (next_record(rows, &ignored) <= 0)
            break;
        if (rows->cell_count < rows->columns - (!row && rows->lacks_corner) || !is_header(rows->cells, rows->columns))
            continue;
        if (!row)
            break;
        remark("'%s': the header is in line %zu; passing over the %zu row%s above it", rows->path, rows->line, row,
               text_plural(row));
        rows->start = start;
        rows->start_line = line;
        rows->lacks_corner = false;
        return keep_first_row(rows, err);
    }
    return 0;
}

int rows_next(struct rows *rows, struct error *err) {
    bool is_first = rows->at == rows->start;
    int found = next_record(rows, err);
    if (found <= 0 || rows->cell_count == rows->columns)
        return found;
    if (is_first && rows->lacks_corner) {
        memcpy(rows->cells, rows->first, rows->columns * sizeof *rows->cells);
        rows->cell_count = rows->columns;
    }
    if (rows->is_ragged || (rows->cell_count >= rows->columns && filled_cells(rows) <= rows->columns))
        return found;
    return error_set(err,
                     "give every row the same columns, quote cells that hold the delimiter, start notes with #, and "
                     "check that the file is not cut short\nif the delimiter was mistaken, give --edge-delimiter, "
                     "--feature-delimiter or --label-delimiter",
                     "'%s' line %zu has %zu column%s, but the other rows have %zu", rows->path, rows->line,
                     rows->cell_count, text_plural(rows->cell_count), rows->columns);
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
        remark_warning("'%s': %zu line%s, from line %zu, taken as comments; quote an id that starts with # or %%",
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

char rows_delimiter_named(const char *name) {
    if (text_is_one_of(name, (const char *[]){"tab", "\\t", NULL}))
        return '\t';
    if (text_equal(name, "space"))
        return ' ';
    return (char)(*name && !name[1] && isascii(*name) && !strchr("\"\r\n", *name) ? *name : 0);
}

/* What "1.234" or "1,234" means in this table: 1 for a decimal mark, -1 for thousands, 0 if it cannot be told. */
static int role_of_mark(const struct rows *rows, char mark) {
    if (rows->decimal_mark)
        return rows->decimal_mark == mark ? 1 : -1;
    if (mark == '.')
        return rows->has_decimal_points || !rows->has_decimal_commas;
    return (rows->delimiter == ';' || rows->has_decimal_commas) && !rows->has_decimal_points;
}

static bool is_ambiguous(const struct rows *rows, const char *cell) {
    return (!role_of_mark(rows, '.') && number_could_be_thousands(cell, '.')) ||
           (!role_of_mark(rows, ',') && number_could_be_thousands(cell, ','));
}

bool rows_number(const struct rows *rows, const char *cell, double *value) {
    bool points_are_decimal = role_of_mark(rows, '.') > 0;
    if (points_are_decimal && number_parse(cell, value))
        return true;
    if (text_is_one_of(cell, (const char *[]){"true", "false", NULL})) {
        *value = tolower((unsigned char)*cell) == 't';
        return true;
    }
    if (rows->decimal_mark)
        return number_parse_grouped(cell, rows->decimal_mark, value);
    return !is_ambiguous(rows, cell) &&
           (strchr(cell, ',') ? !strchr(cell, '.') && number_parse_grouped(cell, ',', value)
                              : number_parse(cell, value));
}

int rows_real(const struct rows *rows, size_t column, const char *what, float *value, struct error *err) {
    const char *cell = rows->cells[column];
    double number;
    if (rows_number(rows, cell, &number) && fabs(number) <= FLT_MAX) {
        *value = (float)number;
        return 0;
    }
    if (!rows->decimal_mark && (number_parse_grouped(cell, '.', &number) || number_parse_grouped(cell, ',', &number)) &&
        fabs(number) <= FLT_MAX)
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
    return error_hint(err, "it must have 1 to %d bytes; correct or delete that row", LONGEST_NAME);
}
