/* Gathering a column's cells. */
#include "table/column.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

static const char *const TYPE_NAMES[COLUMN_TYPES] = {"unknown",  "number", "yes-no", "date", "date-dmy", "date-mdy",
                                                     "category", "text",   "vector", "tags", "names",    "empty"};

const char *column_type_name(enum column_type type) {
    return TYPE_NAMES[type];
}

enum column_type column_type_named(const char *name) {
    for (enum column_type type = COLUMN_NUMBER; name && type < COLUMN_NAMES; type++)
        if (text_equal(name, TYPE_NAMES[type]))
            return type;
    return COLUMN_UNKNOWN;
}

bool column_type_is_date(enum column_type type) {
    return type >= COLUMN_DATE && type <= COLUMN_DATE_MONTH_FIRST;
}

int column_reserve(struct column *column, size_t cells, struct error *err) {
    column->entries = alloc_huge_array(cells, sizeof *column->entries, err);
    column->capacity = column->entries ? cells : 0;
    return column->entries ? 0 : -1;
}

static inline int add_entry(struct column *column, struct column_entry entry, struct error *err) {
    if (column->count == column->capacity &&
        ARRAY_RESERVE(column->entries, column->capacity, column->count + 1, err) < 0)
        return -1;
    column->entries[column->count++] = entry;
    return 0;
}

static int add_gap(struct column *column, int32_t row, const char *cell, const struct column_source *source) {
    struct column_entry entry = {.row = row, .number = NAN};
    if (column->holds_text)
        entry.value = -1;
    column->gaps++;
    if (*cell && names_add(source->gap_words, cell, source->err) < 0)
        return -1;
    return add_entry(column, entry, source->err);
}

static int add_text(struct column *column, int32_t row, const char *cell, const struct column_source *source) {
    size_t known = column->values.count;
    int32_t value = names_add(&column->values, cell, source->err);
    if (value < 0)
        return -1;
    if ((size_t)value == known) {
        if (ARRAY_RESERVE(column->uses, column->use_capacity, known + 1, source->err) < 0)
            return -1;
        column->uses[value] = (struct column_use){.first_line = source->rows->line};
    }
    column->uses[value].rows++;
    return add_entry(column, (struct column_entry){.row = row, .value = value}, source->err);
}

int column_add(struct column *column, int32_t row, const char *cell, const struct column_source *source) {
    const struct rows *rows = source->rows;
    float number;
    if (column->needs_text)
        return 0;
    if (!source->is_strict && rows_is_missing(rows, cell))
        return add_gap(column, row, cell, source);
    if (column->holds_text)
        return add_text(column, row, cell, source);
    if (!rows_float(rows, cell, &number)) {
        if (source->is_strict)
            return rows_real(rows, column->position, "feature", &number, source->err);
        column->needs_text = true;
        return 0;
    }
    return number == 0 ? 0 : add_entry(column, (struct column_entry){.row = row, .number = number}, source->err);
}

void column_restart_as_text(struct column *column) {
    column->count = column->gaps = 0;
    column->holds_text = true;
    column->needs_text = false;
}

void column_release(struct column *column) {
    if (column->tags) {
        names_release(&column->tags->distinct.values);
        free(column->tags->distinct.uses);
        free(column->tags->start);
        free(column->tags->numbers);
        free(column->tags);
    }
    free(column->entries);
    free(column->uses);
    names_release(&column->values);
    *column = (struct column){0};
}
