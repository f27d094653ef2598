/* The rows of delimited text. It finds the delimiter, unquotes and trims cells, and passes over comments, empty rows
 * and titles above the table. Whether the first row is a header is for the caller to say. */
#ifndef GAE_DATASET_READERS_ROWS_H
#define GAE_DATASET_READERS_ROWS_H

#include "base/arena.h"
#include "dataset/readers/text_file.h"

struct rows {
    const char *path;
    size_t columns;     /* that every row has */
    const char **first; /* the first row, kept */
    bool has_header;
    const char **cells; /* the current row */
    size_t line;        /* where it starts */

    char delimiter; /* ' ' stands for any run of blanks, and 0 for none */
    const char *start, *at;
    size_t start_line, next_line, cell_count, cell_capacity, suspect_comments, suspect_line;
    struct buffer row;
    struct arena storage;
};

/* Borrows `text`. Release `rows` after a failure too. */
int rows_open(struct rows *rows, const struct text_file *text, struct error *err);
/* Returns 1 with `cells` set, 0 at the end, or -1. */
int rows_next(struct rows *rows, struct error *err);
/* Go back to the first row, or to the second if `has_header`. */
int rows_rewind(struct rows *rows, struct error *err);
/* Set `has_header` by the user's `choice` ("yes", "no") or else by `guess`, and rewind. */
int rows_settle_header(struct rows *rows, const char *choice, bool guess, struct error *err);
/* After the last pass: warn about comment lines that could have been data. */
void rows_report(const struct rows *rows);
void rows_release(struct rows *rows);

/* The column that the user named with `option`, by header name or by number from 1; or -1. */
int rows_choose_column(const struct rows *rows, const char *choice, const char *option, struct error *err);
/* Whether the user's choice of a column is a name, which implies a header. */
bool rows_choice_is_name(const char *choice);
/* The first column whose cell in the first row is one of the NULL-terminated `words`, or -1. */
int rows_find_column(const struct rows *rows, const char *const *words);
bool rows_is_id_heading(const char *heading);

/* Read a cell as a number. Takes true and false, and a decimal comma where it cannot mean thousands. */
bool rows_number(const struct rows *rows, const char *cell, double *value);
/* Fail unless the current row's cell can be a node's id or a name. */
int rows_check_name(const struct rows *rows, size_t column, const char *what, struct error *err);

#endif
