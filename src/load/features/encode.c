#include "load/features/encode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "dataset/dataset.h"
#include "dataset/recipe.h"
#include "load/features/words.h"
#include "sys/workers.h"
#include "table/id_index.h"

enum { NONE = -1, LOOK_AHEAD = 32 };

struct encoder {
    enum column_type type;
    const struct column *column;
    const struct column_entry *next, *end;
    int32_t first, gap_flag; /* feature columns */
    bool is_zero_if_lacking;
    double centre, spread; /* the latter is 0 unless it is scaled */
    int32_t *feature_of;   /* of a category: for each of the column's values */
    int32_t *last_row;     /* of tags: for each of their features, 1 more than the last row that had it */
    float *numbers;        /* of text, the weights of the buckets; of a vector, room for one */
    size_t width;
    struct word_counts words;
};

struct output {
    struct loose_matrix *features;
    size_t count, capacity; /* of the entries of its block */
    struct buffer name;
    struct error *err;
};

int32_t features_add_column(struct loose_matrix *features, const char *name, struct error *err) {
    if (features->columns == MOST_FEATURE_COLUMNS)
        return error_set(err, "leave some out", "there are more feature columns than the limit of %d",
                         MOST_FEATURE_COLUMNS);
    int32_t column = names_add(&features->column_names, name, err);
    for (int copy = 2; column >= 0 && column != features->columns; copy++) {
        char *other = alloc_format(err, "%s.%d", name, copy);
        column = other ? names_add(&features->column_names, other, err) : -1;
        free(other);
    }
    features->columns += column >= 0;
    return column;
}

static int32_t add_named(struct output *out, const char *heading, const char *joint, const char *rest) {
    buffer_truncate(&out->name, 0);
    buffer_printf(&out->name, "%s%s%.*s", heading, joint, LONGEST_NAME, rest);
    while (out->name.size && !text_is_utf8(out->name.data, out->name.size)) /* cut within a character */
        buffer_truncate(&out->name, out->name.size - 1);
    return buffer_check(&out->name, out->err) < 0
               ? -1
               : features_add_column(out->features, buffer_text(&out->name), out->err);
}

static int add_numbered_columns(struct output *out, const char *heading, bool in_brackets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char number[32];
        snprintf(number, sizeof number, in_brackets ? "[%zu]" : "#%zu", i);
        if (add_named(out, heading, "", number) < 0)
            return -1;
    }
    return 0;
}

static int open_categories(struct encoder *e, const json_t *step, struct output *out) {
    const json_t *list = json_object_get(step, "values");
    struct names known = {0};
    struct id_index index = {0};
    int32_t other = NONE;
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < json_array_size(list); i++) {
        const char *value = json_string_value(json_array_get(list, i));
        if (names_find(&known, value) < 0 && (rc = names_add(&known, value, out->err)) >= 0)
            rc = add_named(out, recipe_heading(step), "=", value);
    }
    if (rc >= 0 && json_is_true(json_object_get(step, "other")))
        rc = other = add_named(out, recipe_heading(step), ":", "other");
    size_t count = e->column ? column_categories(e->column)->values.count : 0;
    if (rc >= 0 && e->type == COLUMN_TAGS &&
        !(e->last_row = alloc_array(known.count + 1, sizeof *e->last_row, out->err)))
        rc = -1;
    if (rc >= 0)
        rc = (e->feature_of = alloc_array(count, sizeof *e->feature_of, out->err))
                 ? id_index_open(&index, &known, out->err)
                 : -1;
    for (size_t i = 0; rc >= 0 && i < count; i++) {
        int32_t found = id_index_find(&index, column_categories(e->column)->values.items[i]);
        e->feature_of[i] = found < 0 ? other : e->first + found;
    }
    rc = id_index_close(&index, rc, out->err);
    names_release(&known);
    return rc;
}

static int open_many(struct encoder *e, const json_t *step, struct output *out) {
    const json_t *weights = json_object_get(step, "idf");
    bool is_text = e->type == COLUMN_TEXT;
    e->width = is_text ? json_array_size(weights) : (size_t)json_integer_value(json_object_get(step, "width"));
    if (!(e->numbers = alloc_array(e->width, sizeof *e->numbers, out->err)) ||
        (is_text && word_counts_open(&e->words, e->width, out->err) < 0))
        return -1;
    for (size_t i = 0; is_text && i < e->width; i++)
        e->numbers[i] = (float)json_number_value(json_array_get(weights, i));
    return add_numbered_columns(out, recipe_heading(step), !is_text, e->width);
}

static int open_encoder(struct encoder *e, const struct planned_column *item, struct output *out) {
    const json_t *step = item->step;
    *e = (struct encoder){.type = column_type_named(recipe_type(step)),
                          .column = item->column,
                          .first = out->features->columns,
                          .gap_flag = NONE,
                          .is_zero_if_lacking = json_is_true(json_object_get(step, "binary")),
                          .centre = json_number_value(json_object_get(step, "centre")),
                          .spread = json_number_value(json_object_get(step, "spread"))};
    if (e->column && e->column->count) {
        e->next = e->column->entries;
        e->end = e->next + e->column->count;
    }
    int rc;
    if (e->type == COLUMN_CATEGORY || e->type == COLUMN_TAGS)
        rc = open_categories(e, step, out);
    else if (e->type == COLUMN_TEXT || e->type == COLUMN_VECTOR)
        rc = open_many(e, step, out);
    else
        rc = add_named(out, recipe_heading(step), "", "");
    if (rc >= 0 && json_is_true(json_object_get(step, "gaps")))
        rc = e->gap_flag = add_named(out, recipe_heading(step), ":", "missing");
    return rc < 0 ? -1 : 0;
}

static void release_encoder(struct encoder *e) {
    free(e->feature_of);
    free(e->last_row);
    free(e->numbers);
    word_counts_release(&e->words);
}

int features_add_columns_of_step(struct loose_matrix *features, const json_t *step, struct error *err) {
    struct output out = {.features = features, .err = err};
    struct encoder encoder;
    int rc = open_encoder(&encoder, &(struct planned_column){.step = (json_t *)step}, &out);
    release_encoder(&encoder);
    buffer_release(&out.name);
    return rc;
}

static int grow_block(struct output *out) {
    struct csr *block = &out->features->block;
    size_t capacity = out->capacity;
    if (ARRAY_RESERVE(block->column, capacity, out->count + 1, out->err) < 0)
        return -1;
    return ARRAY_RESERVE(block->value, out->capacity, out->count + 1, out->err);
}

static inline int put(struct output *out, int32_t column, double value) {
    struct csr *block = &out->features->block;
    if (column < 0 || (float)value == 0)
        return 0;
    if (out->count == out->capacity && grow_block(out) < 0)
        return -1;
    block->column[out->count] = column;
    block->value[out->count++] = (float)value;
    return 0;
}

static inline int put_number(const struct encoder *e, double value, struct output *out) {
    if (e->spread == 0)
        return put(out, e->first, value);
    value = (value - e->centre) / e->spread;
    if (fabs(value) > SCALED_TAIL_START)
        value = copysign(SCALED_TAIL_START + log1p(fabs(value) - SCALED_TAIL_START), value);
    return put(out, e->first, value);
}

static double weigh_bucket(const struct encoder *e, int32_t bucket) {
    uint32_t count = e->words.counts[bucket];
    return (count > 1 ? 1 + log(count) : 1) * e->numbers[bucket];
}

/* (1 + ln tf) idf, scaled to length 1. */
static int put_text(struct encoder *e, const char *text, struct output *out) {
    const struct word_counts *words = &e->words;
    double squares = 0;
    int rc = word_counts_take(&e->words, text, out->err);
    for (size_t i = 0; i < words->used_count; i++)
        squares += weigh_bucket(e, words->used[i]) * weigh_bucket(e, words->used[i]);
    for (size_t i = 0; rc == 0 && squares > 0 && i < words->used_count; i++)
        rc = put(out, e->first + words->used[i], weigh_bucket(e, words->used[i]) / sqrt(squares));
    return rc;
}

/* A tag counts once, and so do all the rare ones that share a feature. The cell is the one before `next`. */
static int put_tags(struct encoder *e, int32_t value, struct output *out) {
    const struct column_tags *tags = e->column->tags;
    int32_t mark = e->next[-1].row + 1;
    for (size_t i = tags->start[value]; i < tags->start[value + 1]; i++) {
        int32_t feature = e->feature_of[tags->numbers[i]];
        if (feature < 0 || e->last_row[feature - e->first] == mark)
            continue;
        e->last_row[feature - e->first] = mark;
        if (put(out, feature, 1) < 0)
            return -1;
    }
    return 0;
}

static int put_value(struct encoder *e, int32_t value, struct output *out) {
    if (e->type == COLUMN_CATEGORY)
        return put(out, e->feature_of[value], 1);
    if (e->type == COLUMN_TAGS)
        return put_tags(e, value, out);
    if (e->type == COLUMN_TEXT)
        return put_text(e, e->column->values.items[value], out);
    column_parse_vector(e->column->values.items[value], e->numbers, e->width);
    for (size_t i = 0; i < e->width; i++)
        if (put(out, e->first + (int32_t)i, e->numbers[i]) < 0)
            return -1;
    return 0;
}

static int put_gap(const struct encoder *e, struct output *out) {
    bool has_one_number = !e->feature_of && !e->numbers;
    if (has_one_number && put_number(e, e->centre, out) < 0)
        return -1;
    return put(out, e->gap_flag, 1);
}

static int encode_cell(struct encoder *e, int32_t row, struct output *out) {
    const struct column_entry *entry = e->next != e->end && e->next->row == row ? e->next++ : NULL;
    if (e->end - e->next > LOOK_AHEAD) /* the processor does not foresee so many streams */
        __builtin_prefetch(e->next + LOOK_AHEAD);
    if (!e->column)
        return e->is_zero_if_lacking ? 0 : put_gap(e, out);
    if (!entry)
        return e->spread == 0 ? 0 : put_number(e, 0, out);
    if (e->column->holds_text)
        return entry->value < 0 ? put_gap(e, out) : put_value(e, entry->value, out);
    return isnan(entry->number) ? put_gap(e, out) : put_number(e, entry->number, out);
}

/* A stretch of the table's rows, for one thread. */
struct stretch {
    struct encoder *encoders; /* copies, which begin and end with these rows */
    size_t count;
    int32_t first_row, end_row;
    size_t start; /* of its room in the block */
    struct output out;
    int rc;
};

/* The encoder's first entry from that row on. */
static const struct column_entry *seek_row(const struct encoder *e, int32_t row) {
    const struct column_entry *low = e->next, *high = e->end;
    while (low != high) {
        const struct column_entry *middle = low + (high - low) / 2;
        if (middle->row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Room for a cell from each entry and from each zero that scaling moves, and for the flags of gaps. Only text, tags
 * and vectors need more. */
static size_t count_room(const struct encoder *e, size_t rows) {
    if (!e->column)
        return e->is_zero_if_lacking ? 0 : 2 * rows;
    return MIN(e->column->gaps, rows) + (e->spread == 0 ? (size_t)(e->end - e->next) : rows);
}

/* Its room starts at `out->capacity`, which grows by as much. */
static int open_stretch(struct stretch *s, const struct encoder *encoders, struct output *out) {
    if (!(s->encoders = alloc_copy(encoders, s->count, sizeof *encoders, out->err)))
        return -1;
    s->start = out->capacity;
    for (struct encoder *e = s->encoders; e < s->encoders + s->count; e++) {
        e->end = seek_row(e, s->end_row);
        e->next = seek_row(e, s->first_row);
        out->capacity += count_room(e, (size_t)(s->end_row - s->first_row));
    }
    s->out = (struct output){out->features, s->start, out->capacity, .err = out->err};
    return 0;
}

static void encode_stretch(void *stretches, int part, int parts) {
    struct stretch *s = (struct stretch *)stretches + part;
    struct output out = s->out;
    int rc = 0;
    (void)parts;
    for (int32_t row = s->first_row; rc == 0 && row < s->end_row; row++) {
        for (size_t i = 0; rc == 0 && i < s->count; i++)
            rc = encode_cell(&s->encoders[i], row, &out);
        out.features->block.row_start[row + 1] = (int64_t)out.count;
    }
    s->out = out;
    s->rc = rc;
}

/* Move a stretch's cells up to those of the rows before it. */
static void close_gap(const struct stretch *s, struct csr *block) {
    size_t target = (size_t)block->row_start[s->first_row], count = s->out.count - s->start;
    memmove(block->column + target, block->column + s->start, count * sizeof *block->column);
    memmove(block->value + target, block->value + s->start, count * sizeof *block->value);
    for (int32_t row = s->first_row; row < s->end_row; row++)
        block->row_start[row + 1] -= (int64_t)(s->start - target);
}

/* Text, tags and vectors make the block grow, and have room of their own to work in, so they take one thread. */
static int count_stretches(const struct encoder *encoders, size_t count, size_t rows) {
    for (size_t i = 0; i < count; i++)
        if (encoders[i].numbers || encoders[i].last_row)
            return 1;
    return node_table_threads(rows);
}

static int fill_block(const struct encoder *encoders, size_t count, size_t rows, struct output *out) {
    struct csr *block = &out->features->block;
    struct stretch stretches[MOST_TABLE_THREADS] = {0};
    int parts = count_stretches(encoders, count, rows), rc = 0;
    for (int i = 0; rc == 0 && i < parts; i++) {
        stretches[i] = (struct stretch){.count = count,
                                        .first_row = (int32_t)((int64_t)rows * i / parts),
                                        .end_row = (int32_t)((int64_t)rows * (i + 1) / parts)};
        rc = open_stretch(&stretches[i], encoders, out);
    }
    if (rc == 0 && (rc = csr_allocate(block, (int32_t)rows, out->features->columns, out->capacity, out->err)) == 0) {
        workers_run(parts, encode_stretch, stretches);
        rc = stretches[0].rc; /* only a lone one can fail */
    }
    for (int i = 1; rc == 0 && i < parts; i++)
        close_gap(&stretches[i], block);
    for (int i = 0; i < parts; i++)
        free(stretches[i].encoders);
    return rc;
}

int feature_plan_encode(const struct feature_plan *plan, const struct node_table *table, const int32_t *node_of,
                        struct loose_matrix *features, struct error *err) {
    struct output out = {.features = features, .err = err};
    struct encoder *encoders = alloc_array(plan->count, sizeof *encoders, err);
    size_t count = 0;
    int rc = encoders ? loose_matrix_spill_block(features, err) : -1;
    for (size_t i = 0; rc == 0 && i < plan->count; i++)
        if (plan->items[i].table == table)
            rc = open_encoder(&encoders[count++], &plan->items[i], &out);
    if (rc == 0) {
        features->block_rows = alloc_copy(node_of, table->rows, sizeof *node_of, err);
        rc = features->block_rows ? fill_block(encoders, count, table->rows, &out) : -1;
    }
    for (size_t i = 0; i < count; i++)
        release_encoder(&encoders[i]);
    free(encoders);
    buffer_release(&out.name);
    return rc;
}
