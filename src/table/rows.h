/* The rows of delimited text. It finds the delimiter, unquotes and trims cells, and passes over comments, empty rows
 * and titles above the table. Whether the first row is a header is for the caller to say. */
#ifndef GAE_TABLE_ROWS_H
#define GAE_TABLE_ROWS_H

#include "base/arena.h"
#include "io/text_file.h"
#include "table/choices.h"

enum { LONGEST_LINE = 64 << 20 };
/* As a delimiter, it stands for MovieLens's "::". Such tables have no quoting, and nobody can name this
 * character as a delimiter of their own. */
enum { DOUBLE_COLON = '\r' };

struct rows {
    const char *path;
    size_t columns;     /* that every row has */
    const char **first; /* the first row, kept */
    bool has_header;
    const char **cells; /* the current row */
    size_t line;        /* where it starts */
    size_t file_lines;
    bool is_ragged; /* the caller takes rows of any length: `cell_count` has it */

    const char *container; /* what the text was made from, such as "Parquet"; or NULL */
    bool declares_header;
    size_t lines_above, lines_passed_over; /* that are neither empty nor data: above the table, and in this pass */
    size_t first_empty_line;               /* of this pass: a row whose cells are all empty, which is passed over */

    const struct option_values *missing;
    enum { COMMENTS_UNSURE, COMMENTS_YES, COMMENTS_NO } comments;
    bool is_open, starts_with_numbers;           /* the latter in the first rows' first column */
    bool has_plus_cells;                         /* one of their cells is "+" */
    bool pads_cells;                             /* they have a space after a delimiter */
    char delimiter;                              /* ' ' stands for any run of blanks, and 0 for none */
    char decimal_mark;                           /* the user's choice, or 0 */
    bool has_decimal_points, has_decimal_commas; /* in the first rows, beyond doubt */
    bool may_group_by_points;                    /* they have semicolons, and both "1.234" and "987" in a column */
    bool lacks_corner;                           /* R writes no heading above row names */
    bool has_quoted_cells;                       /* since the start */
    const char *start, *at, *end;
    size_t start_line, next_line, rows_seen, cell_count, cell_capacity, suspect_comments, suspect_line;
    struct buffer row;
    struct arena storage;
};

/* Borrows `text`. Release `rows` after a failure too. */
int rows_open(struct rows *rows, const struct text_file *text, struct error *err);
/* The same with the user's delimiter and decimal mark. */
int rows_open_as(struct rows *rows, const struct text_file *text, const struct table_choices *choices, bool is_ragged,
                 struct error *err);
/* For rows of any length, with no titles above them. The delimiter is the user's, or the first of `delimiters` that the
 * first rows have. There is one column. */
int rows_open_lists(struct rows *rows, const struct text_file *text, const struct table_choices *choices,
                    const char *delimiters, struct error *err);
/* If the first row is no header that `is_header` knows but one of the next few is, start the table there. */
int rows_seek_header(struct rows *rows, bool (*is_header)(const char *const *cells, size_t count), struct error *err);
/* The same for a header that is written as a comment, right above the first row. */
int rows_seek_commented_header(struct rows *rows, bool (*is_header)(const char *const *cells, size_t count),
                               struct error *err);
/* Returns 1 with `cells` set, 0 at the end, or -1. */
int rows_next(struct rows *rows, struct error *err);
/* Go back to the first row, or to the second if `has_header`. */
int rows_rewind(struct rows *rows, struct error *err);
/* Set `has_header` by the user's `choice` ("yes", "no") or else by `guess`, and rewind. */
int rows_settle_header(struct rows *rows, const char *choice, bool guess, struct error *err);
/* Whether the current row is the header again, as in files that were joined with cat. */
bool rows_repeats_header(const struct rows *rows);
/* Whether the current row is the last, and starts with a word such as "Total". */
bool rows_is_total(const struct rows *rows);
/* Count the current row as no data, and say so if it is a total. */
void rows_pass_over(struct rows *rows);
/* After the last pass: warn about comment lines that could have been data. */
void rows_report(const struct rows *rows);
/* A second reader of the same table, which borrows from `rows`. Rewind it first, and release it. */
void rows_copy(struct rows *copy, const struct rows *rows);
void rows_release(struct rows *rows);

/* The column that the user named with `option`, by header name or by number from 1; or -1. */
int rows_choose_column(const struct rows *rows, const char *choice, const char *option, struct error *err);
/* Whether the user's choice of a column is a name, which implies a header. */
bool rows_choice_is_name(const char *choice);
/* The first column whose cell in the first row is one of the NULL-terminated `words`, or -1. */
int rows_find_column(const struct rows *rows, const char *const *words);
/* The character that a user means by "tab", "space", "\\t" or itself; 0 if that can be no delimiter. */
char rows_delimiter_named(const char *name);

/* Read a cell as a number. Takes true and false, and a decimal comma where it cannot mean thousands. */
bool rows_number(const struct rows *rows, const char *cell, double *value);
bool rows_is_number(const struct rows *rows, const char *cell);
/* The same for a finite float. */
bool rows_float(const struct rows *rows, const char *cell, float *value);
/* The words that mark a gap unless the user names others, up to a NULL. */
extern const char *const USUAL_GAP_WORDS[];
/* Whether it is empty, or marks a gap as "NA" does. */
bool rows_is_missing(const struct rows *rows, const char *cell);
/* The current row's cell as a finite float, or an error with its place. `what` is "feature", say. */
int rows_real(const struct rows *rows, size_t column, const char *what, float *value, struct error *err);
/* Fail unless the current row's cell can be a node's id or a name. */
int rows_check_name(const struct rows *rows, size_t column, const char *what, struct error *err);

#endif
