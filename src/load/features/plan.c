#include "load/features/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/remarks.h"
#include "base/text.h"
#include "dataset/recipe.h"
#include "load/features/statistics.h"
#include "load/features/surprises.h"
#include "load/features/words.h"
#include "load/spelling.h"
#include "sys/workers.h"
#include "table/account.h"
#include "table/id_index.h"

enum { FEW_CATEGORIES = 100, MOST_CATEGORIES = 1000, FEWEST_BUCKETS = 64, MOST_BUCKETS = 1024 };
/* Columns are scaled if one is this many times as large as the smaller ones vary. */
enum { HARMFUL_RATIO = 10 };
/* In a bag of words, counts up to about this size stay as they are. */
enum { LARGEST_WORD_COUNT = 100 };

struct entry {
    struct node_table *table;
    struct column *column;
    struct column_scale scale;
    bool is_planned, is_scaled;
    double centre, spread;
};

struct planner {
    struct feature_plan *plan;
    const struct load_request *request;
    const struct node_table *tables;
    struct entry *entries; /* the columns of all tables */
    struct names headings; /* of those */
    json_t *steps;
    struct error *err;
};

static int list_entries(struct planner *p, struct node_table *tables, size_t table_count) {
    size_t most = 0;
    for (size_t i = 0; i < table_count; i++)
        most += tables[i].count;
    if (!(p->entries = alloc_array(most, sizeof *p->entries, p->err)))
        return -1;
    for (struct node_table *table = tables; table < tables + table_count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            struct column *column = &table->columns[i];
            size_t known = p->headings.count;
            if (column->type == COLUMN_EMPTY)
                continue;
            if (table->is_matrix && table_count > 1)
                column->heading = arena_format(&table->storage, p->err, "%td:%s", table - tables + 1, column->heading);
            else if (table->side == SECOND_SIDE && names_find(&p->headings, column->heading) >= 0)
                column->heading = arena_format(&table->storage, p->err, "target.%s", column->heading);
            int32_t number = column->heading ? names_add(&p->headings, column->heading, p->err) : -1;
            if (number < 0)
                return -1;
            if ((size_t)number < known)
                return error_set(p->err, "rename one of them, or remove it", "'%s' and '%s' both have a column '%s'",
                                 p->entries[number].table->path, table->path, column->heading);
            p->entries[number] = (struct entry){table, column, .spread = 1};
            if (!column->holds_text)
                p->entries[number].scale = column_measure(column, table->rows);
        }
    }
    return 0;
}

static bool is_number(const struct entry *entry) {
    return entry->column->type == COLUMN_NUMBER && !entry->table->is_matrix;
}

static bool is_bag_of_words(const struct planner *p) {
    size_t numeric = 0, sparse = 0;
    for (const struct entry *entry = p->entries; entry < p->entries + p->headings.count; entry++) {
        numeric += is_number(entry);
        sparse += is_number(entry) && entry->scale.is_sparse && !entry->scale.has_negatives;
    }
    return sparse >= WIDE_TABLE && 10 * sparse >= 9 * numeric;
}

/* A model sums its inputs, so a column that is far larger than the others vary, such as a year, drowns them. The
 * yardstick is the lower quartile of the columns' variations, and at most 1 beside columns of 0 and 1. */
static int choose_scaled(struct planner *p) {
    const struct load_request *request = p->request;
    bool is_bag = is_bag_of_words(p), has_unit_columns = is_bag;
    bool is_allowed =
        !request->no_scaling && !request->preprocessing.standardize && !request->preprocessing.normalize_rows;
    double *variations = alloc_array(p->headings.count, sizeof *variations, p->err), largest = 0;
    size_t count = 0;
    if (!variations)
        return -1;
    for (struct entry *entry = p->entries; entry < p->entries + p->headings.count; entry++) {
        const struct column_scale *scale = &entry->scale;
        bool is_word = is_bag && !scale->has_negatives && scale->has_zeros && scale->size <= LARGEST_WORD_COUNT;
        entry->is_scaled = is_number(entry) && !scale->is_binary && !is_word && !entry->table->stays_raw;
        has_unit_columns |= !is_number(entry) || scale->is_binary || entry->column->gaps;
        largest = entry->is_scaled ? fmax(largest, scale->size) : largest;
        if (entry->is_scaled && scale->variation > 1e-6 * scale->size)
            variations[count++] = scale->variation;
    }
    qsort(variations, count, sizeof *variations, compare_doubles);
    double yardstick = count ? variations[(count - 1) / 4] : 1;
    bool is_harmful = largest > HARMFUL_RATIO * (has_unit_columns ? fmin(yardstick, 1) : yardstick);
    for (struct entry *entry = p->entries; entry < p->entries + p->headings.count; entry++)
        entry->is_scaled = column_type_is_date(entry->column->type) ? !request->no_scaling
                                                                    : entry->is_scaled && is_harmful && is_allowed;
    free(variations);
    return 0;
}

struct centring {
    const struct planner *planner;
    struct error err;
    int rc;
};

static void centre_some(void *centrings, int part, int parts) {
    struct centring *c = (struct centring *)centrings + part;
    for (size_t i = (size_t)part; c->rc == 0 && i < c->planner->headings.count; i += (size_t)parts) {
        struct entry *entry = &c->planner->entries[i];
        if (!entry->is_planned && !entry->column->holds_text && !entry->scale.is_binary)
            c->rc = column_find_centre(entry->column, entry->table->rows, &entry->centre,
                                       entry->is_scaled ? &entry->spread : NULL, &c->err);
    }
}

/* Of the columns of numbers that are not yet planned. Threads share those of a long table. */
static int find_centres(const struct planner *p, size_t rows) {
    struct centring centrings[MOST_TABLE_THREADS];
    int parts = node_table_threads(rows);
    for (int i = 0; i < parts; i++)
        centrings[i] = (struct centring){p};
    workers_run(parts, centre_some, centrings);
    for (int i = 0; i < parts; i++) {
        if (centrings[i].rc < 0) {
            *p->err = centrings[i].err;
            return -1;
        }
    }
    return 0;
}

/* Each of these takes over `step`, and returns it or NULL. */

static json_t *plan_number(const struct entry *entry, json_t *step) {
    if (entry->scale.is_binary && entry->column->type == COLUMN_NUMBER)
        step = json_put(step, "binary", json_true());
    if (entry->centre != 0)
        step = json_put(step, "centre", json_real(entry->centre));
    return entry->is_scaled ? json_put(step, "spread", json_real(entry->spread)) : step;
}

/* The fewest rows that a value needs for a column of its own. */
static size_t find_least_rows(const struct column *column, size_t room) {
    for (size_t least = 1;; least += 1 + least / 8) {
        size_t kept = 0;
        for (size_t i = 0; i < column->values.count; i++)
            kept += column->uses[i].rows >= least;
        if (kept <= (least == 1 && !column->keeps_names ? MIN(room, FEW_CATEGORIES) : room))
            return least;
    }
}

/* Add the column's values that the step lacks, in natural order. Rare ones share one column, as all new ones do once a
 * step has that. */
static int add_categories(const struct planner *p, const struct column *column, json_t *step) {
    json_t *list = json_object_get(step, "values");
    struct names known = {0}, added = {0}, sorted = {0};
    struct id_index index = {0};
    size_t least = find_least_rows(column, MOST_CATEGORIES), before = json_array_size(list);
    bool has_rare = json_is_true(json_object_get(step, "other")), is_closed = has_rare;
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < before; i++)
        rc = names_add(&known, json_string_value(json_array_get(list, i)), p->err);
    rc = rc < 0 ? -1 : id_index_open(&index, &known, p->err);
    for (size_t i = 0; rc >= 0 && !is_closed && i < column->values.count; i++) {
        if (id_index_find(&index, column->values.items[i]) >= 0)
            continue;
        has_rare |= column->uses[i].rows < least;
        rc = column->uses[i].rows < least ? 0
                                          : names_add(&added, id_plain(column->values.items[i], &index.plain), p->err);
    }
    rc = rc < 0 ? -1 : spelling_warn_of_lookalikes(&added, "category", p->err);
    rc = rc < 0 ? -1 : names_add_sorted(&sorted, &added, p->err);
    for (size_t i = 0; rc == 0 && i < sorted.count; i++)
        rc = json_array_append_new(list, json_string(sorted.items[i])) < 0 ? error_out_of_memory(p->err) : 0;
    if (rc == 0 && has_rare && json_object_set_new(step, "other", json_true()) < 0)
        rc = error_out_of_memory(p->err);
    if (rc == 0 && before && sorted.count)
        remark("the column '%s' has %zu new categor%s, such as '%s'", column->heading, sorted.count,
               sorted.count == 1 ? "y" : "ies", sorted.items[0]);
    rc = id_index_close(&index, rc, p->err);
    names_release(&known);
    names_release(&added);
    names_release(&sorted);
    return rc;
}

/* The smoothed inverse document frequency, ln((1 + n) / (1 + df)) + 1. */
static json_t *plan_text(const struct planner *p, const struct entry *entry, json_t *step) {
    const struct column *column = entry->column;
    size_t buckets = FEWEST_BUCKETS, texts = entry->table->rows - column->gaps;
    while (buckets < MOST_BUCKETS && buckets < texts)
        buckets *= 2;
    struct word_counts words = {0};
    size_t *frequencies = alloc_array(buckets, sizeof *frequencies, p->err);
    int rc = frequencies ? word_counts_open(&words, buckets, p->err) : -1;
    for (size_t i = 0; rc == 0 && i < column->values.count; i++) {
        rc = word_counts_take(&words, column->values.items[i], p->err);
        for (size_t j = 0; j < words.used_count; j++)
            frequencies[words.used[j]] += column->uses[i].rows;
    }
    json_t *weights = rc == 0 ? json_array() : NULL;
    for (size_t i = 0; rc == 0 && i < buckets; i++)
        weights =
            json_append(weights, json_real((float)(log((1.0 + (double)texts) / (1.0 + (double)frequencies[i])) + 1)));
    word_counts_release(&words);
    free(frequencies);
    return json_put(step, "idf", weights);
}

static json_t *plan_afresh(const struct planner *p, const struct entry *entry) {
    const struct column *column = entry->column;
    json_t *step = json_pack("{s:s, s:s}", "name", column->heading, "type", column_type_name(column->type));
    if (column->type == COLUMN_CATEGORY || column->type == COLUMN_TAGS)
        return json_put(step, "values", json_array());
    if (column->type == COLUMN_VECTOR)
        return json_put(step, "width", json_integer((json_int_t)column->width));
    return column->type == COLUMN_TEXT ? plan_text(p, entry, step) : plan_number(entry, step);
}

static int add_step(struct planner *p, json_t *step, struct node_table *table, const struct column *column) {
    struct feature_plan *plan = p->plan;
    if (json_array_append_new(p->steps, step) < 0)
        return error_out_of_memory(p->err);
    if (!table)
        return 0;
    if (ARRAY_RESERVE(plan->items, plan->capacity, plan->count + 1, p->err) < 0)
        return -1;
    plan->items[plan->count++] = (struct planned_column){step, table, column};
    return 0;
}

static int add_entry(struct planner *p, struct entry *entry, json_t *step) {
    const struct column *column = entry->column;
    entry->is_planned = true;
    if (column->gaps == entry->table->rows)
        remark_warning("'%s': the column '%s' has only gaps", entry->table->path, column->heading);
    if (column->type == COLUMN_DATE_DAY_FIRST || column->type == COLUMN_DATE_MONTH_FIRST)
        step = json_put(step, "type", json_string(column_type_name(column->type)));
    json_object_del(step, "table");
    if (entry->table != p->tables)
        step = json_put(step, "table", json_integer(entry->table - p->tables + 1));
    if (column->gaps)
        step = json_put(step, "gaps", json_true());
    if (add_step(p, step, entry->table, column) < 0 ||
        ((column->type == COLUMN_CATEGORY || column->type == COLUMN_TAGS) &&
         add_categories(p, column_categories(column), step) < 0))
        return -1;
    if (column->type == COLUMN_VECTOR && column->values.count &&
        (json_int_t)column->width != json_integer_value(json_object_get(step, "width")))
        return error_set(p->err, "give lists of the length that the checkpoint had, or --fresh-preprocessing",
                         "'%s': the lists of '%s' now have %zu numbers", entry->table->path, column->heading,
                         column->width);
    bool is_scaled = column->type == COLUMN_NUMBER && json_object_get(step, "spread");
    account_set_role(&entry->table->account, (int)column->position,
                     is_scaled ? "scaled number" : column_type_name(column->type));
    return 0;
}

static int repeat_step(struct planner *p, struct entry *entry, const json_t *step) {
    if (warn_of_surprises(entry->table, entry->column, step, p->err) < 0)
        return -1;
    return add_entry(p, entry, json_deep_copy(step));
}

static bool is_skip(const json_t *step) {
    return column_type_named(recipe_type(step)) == COLUMN_UNKNOWN;
}

static bool has_type_of(const struct column *column, const json_t *step) {
    enum column_type type = column_type_named(recipe_type(step));
    return type == column->type || (column_type_is_date(type) && column_type_is_date(column->type));
}

static bool was_skipped(const struct node_table *tables, size_t table_count, const char *heading) {
    for (size_t i = 0; i < table_count; i++)
        if (names_find(&tables[i].skipped, heading) >= 0)
            return true;
    return false;
}

/* A table that has at least half of the checkpoint's columns is a later one of its kind, and gets the others as gaps.
 * Sets `lacking` to those. */
static int follow_recipe(struct planner *p, const json_t *earlier, struct node_table *tables, size_t table_count,
                         struct names *lacking) {
    size_t used = 0, present = 0;
    for (size_t i = 0; i < recipe_step_count(earlier); i++) {
        const json_t *step = recipe_step(earlier, i);
        used += !is_skip(step);
        present += !is_skip(step) && names_find(&p->headings, recipe_heading(step)) >= 0;
    }
    for (size_t i = 0; present && i < recipe_step_count(earlier); i++) {
        const json_t *step = recipe_step(earlier, i);
        int32_t number = names_find(&p->headings, recipe_heading(step));
        int rc = 0;
        if (number >= 0 && has_type_of(p->entries[number].column, step))
            rc = repeat_step(p, &p->entries[number], step);
        else if (number < 0 && !is_skip(step) && 2 * present >= used &&
                 !was_skipped(tables, table_count, recipe_heading(step)) &&
                 (rc = names_add(lacking, recipe_heading(step), p->err)) >= 0)
            rc = add_step(p, json_deep_copy(step), p->entries[0].table, NULL);
        if (rc < 0)
            return -1;
    }
    if (present)
        remark("preparing %zu of the %zu columns as for the checkpoint", present, p->headings.count);
    return 0;
}

static void report(const struct names *lacking, const struct names *scaled) {
    struct buffer list = {0};
    names_describe(lacking, 8, &list);
    if (lacking->count)
        remark_warning("the features lack columns that the checkpoint had, which count as empty: %s",
                       buffer_text(&list));
    buffer_truncate(&list, 0);
    names_describe(scaled, 8, &list);
    if (scaled->count)
        remark("the columns' scales differ enough to harm the model, so these are centred and scaled (--no-scaling "
               "leaves them): %s",
               buffer_text(&list));
    buffer_release(&list);
}

static bool is_plain(const struct planner *p) {
    for (const struct entry *entry = p->entries; entry < p->entries + p->headings.count; entry++)
        if (entry->column->type != COLUMN_NUMBER || entry->column->gaps || entry->is_scaled)
            return false;
    return !p->plan->count;
}

static int add_skips(struct planner *p, const struct node_table *tables, size_t table_count) {
    for (size_t t = 0; t < table_count; t++) {
        for (size_t i = 0; i < tables[t].skipped.count; i++) {
            const char *heading = tables[t].skipped.items[i];
            if (names_find(&p->headings, heading) < 0 && !was_skipped(tables, t, heading) &&
                add_step(p, json_pack("{s:s, s:s}", "name", heading, "type", "skip"), NULL, NULL) < 0)
                return -1;
        }
    }
    return 0;
}

static int make_steps(struct planner *p, struct node_table *tables, size_t table_count) {
    struct names lacking = {0}, scaled = {0};
    int rc = -1;
    if (list_entries(p, tables, table_count) == 0 && choose_scaled(p) == 0)
        rc = follow_recipe(p, p->request->preprocessing.recipe, tables, table_count, &lacking);
    p->plan->is_plain = rc == 0 && is_plain(p);
    if (rc == 0 && !p->plan->is_plain)
        rc = find_centres(p, tables[0].rows);
    for (size_t i = 0; rc >= 0 && i < p->headings.count; i++) {
        struct entry *entry = &p->entries[i];
        if (entry->is_planned)
            continue;
        rc = add_entry(p, entry, plan_afresh(p, entry));
        if (rc == 0 && entry->is_scaled && is_number(entry))
            rc = names_add(&scaled, entry->column->heading, p->err);
    }
    if (rc >= 0)
        report(&lacking, &scaled);
    names_release(&lacking);
    names_release(&scaled);
    return rc < 0 ? -1 : add_skips(p, tables, table_count);
}

int feature_plan_make(struct feature_plan *plan, const struct load_request *request, struct node_table *tables,
                      size_t table_count, struct error *err) {
    json_t *missing = json_array();
    for (size_t i = 0; i < request->missing_values.count; i++)
        missing = json_append(missing, json_from_bytes(request->missing_values.items[i].value));
    *plan = (struct feature_plan){.recipe = json_pack("{s:o, s:[]}", "missing", missing, "columns")};
    struct planner p = {plan, request, tables, .steps = json_object_get(plan->recipe, "columns"), .err = err};
    int rc = plan->recipe ? make_steps(&p, tables, table_count) : error_out_of_memory(err);
    free(p.entries);
    names_release(&p.headings);
    return rc;
}

void feature_plan_release(struct feature_plan *plan) {
    json_decref(plan->recipe);
    free(plan->items);
    *plan = (struct feature_plan){0};
}
