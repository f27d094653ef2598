#include "load/formats/feature_choice.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/remarks.h"
#include "base/text.h"
#include "dataset/recipe.h"
#include "load/named_columns.h"
#include "load/spelling.h"
#include "table/account.h"
#include "table/headings.h"

enum { LEAST_COUNTED_ROWS = 20 };

/* What is asked of one column. */
struct wish {
    const char *heading; /* as the checkpoint spells it, if it knows the column */
    bool is_chosen, is_skipped, is_known;
    bool was_left_out; /* for the checkpoint, so it is no feature now, though it may give the labels */
    enum column_type type;
};

struct choice {
    const struct reading *reading;
    const struct load_request *request;
    const struct rows *rows;
    const struct profile *profile;
    struct node_table *table;
    struct wish *wishes;
    bool is_named;
    struct error *err;
};

/* "3-7", or false. */
static bool parse_range(const char *text, size_t *first, size_t *last) {
    size_t digits = strspn(text, "0123456789");
    int64_t end;
    if (!digits || text[digits] != '-' || !text_to_integer(text + digits + 1, &end))
        return false;
    *first = strtoull(text, NULL, 10);
    *last = (size_t)MAX(end, 0);
    return true;
}

static bool is_heading(const struct rows *rows, const char *choice) {
    return rows_choice_is_name(choice) && rows_find_column(rows, (const char *[]){choice, NULL}) >= 0;
}

bool feature_choice_has_names(const struct load_request *request, const struct rows *rows) {
    bool has_names = is_heading(rows, request->feature_table.id_column);
    for (size_t i = 0; i < request->chosen_features.count; i++)
        has_names |= is_heading(rows, request->chosen_features.items[i].value);
    for (size_t i = 0; i < request->skipped_features.count; i++)
        has_names |= is_heading(rows, request->skipped_features.items[i].value);
    return has_names;
}

/* Mark the columns that a name, a number or a range stands for. With several files, a name need not be in each. */
static int apply_option(struct choice *c, const struct option_value *option, const char *columns, struct wish wish) {
    size_t first, last;
    if (!parse_range(columns, &first, &last) || first < 1 || first > last || last > c->rows->columns) {
        bool may_be_elsewhere = c->request->more_features.count || c->request->target_features.count;
        if (may_be_elsewhere && rows_choice_is_name(columns) && !is_heading(c->rows, columns))
            return 0;
        int column = rows_choose_column(c->rows, columns, option->option, c->err);
        if (column < 0)
            return -1;
        first = last = (size_t)column + 1;
    }
    for (struct wish *marked = c->wishes + first - 1; marked < c->wishes + last; marked++) {
        marked->is_chosen |= wish.is_chosen;
        marked->is_skipped |= wish.is_skipped;
        marked->type = wish.type ? wish.type : marked->type;
    }
    return names_add(c->reading->options_used, option->value, c->err) < 0 ? -1 : 0;
}

static int apply_options(struct choice *c) {
    const struct load_request *request = c->request;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < request->chosen_features.count; i++) {
        const char *value = request->chosen_features.items[i].value;
        rc =
            apply_option(c, &(struct option_value){"--feature-column", value}, value, (struct wish){.is_chosen = true});
    }
    for (size_t i = 0; rc == 0 && i < request->skipped_features.count; i++) {
        const char *value = request->skipped_features.items[i].value;
        rc = apply_option(c, &(struct option_value){"--skip-feature-column", value}, value,
                          (struct wish){.is_skipped = true});
    }
    for (size_t i = 0; rc == 0 && i < request->column_types.count; i++) {
        const char *value = request->column_types.items[i].value, *mark = strrchr(value, '=');
        const char *columns = arena_text(&c->table->storage, value, (size_t)(mark - value), c->err);
        rc = columns ? apply_option(c, &(struct option_value){"--column-type", value}, columns,
                                    (struct wish){.type = column_type_named(mark + 1)})
                     : -1;
    }
    return rc;
}

static bool holds_text(const struct choice *c, size_t column) {
    return profile_is_text(&c->profile->columns[column]);
}

/* A column without a heading is called by its number, and a repeated heading gets that number added. */
static int give_headings(struct choice *c) {
    const struct rows *rows = c->rows;
    struct names seen = {0};
    bool has_text = false;
    const char *repeated = NULL;
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < rows->columns; i++) {
        const char *name = rows->first[i];
        bool is_repeat = rows->has_header && names_find(&seen, name) >= 0, is_feature = (int)i != c->table->id_column;
        struct arena *storage = &c->table->storage;
        c->wishes[i].heading = !rows->has_header ? arena_format(storage, c->err, "%zu", i + 1)
                               : is_repeat       ? arena_format(storage, c->err, "%s.%zu", name, i + 1)
                                                 : arena_string(storage, name, c->err);
        rc = !c->wishes[i].heading ? -1 : is_feature && !c->wishes[i].is_skipped ? names_add(&seen, name, c->err) : 0;
        repeated = is_repeat && is_feature && !c->wishes[i].is_skipped ? name : repeated;
        has_text |= is_feature && holds_text(c, i);
    }
    names_release(&seen);
    if (repeated && !has_text)
        remark_warning("'%s': the column name '%s' is repeated, so columns count by position only", rows->path,
                       repeated);
    c->is_named =
        rows->has_header && (!repeated || has_text) && !roles_first_row_counts(rows, c->table->id_column == 0, 0);
    return rc < 0 ? -1 : 0;
}

/* Find the columns among the checkpoint's `known`: by their headings, or else by those in another letter case. */
static int match_known(struct choice *c, const struct names *known, size_t *matches) {
    struct names simple = {0}, own = {0};
    struct buffer text = {0};
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < known->count; i++) {
        spelling_simplify(known->items[i], &text);
        rc = names_add(&simple, buffer_text(&text), c->err);
    }
    for (size_t i = 0; rc >= 0 && i < c->rows->columns; i++)
        rc = names_add(&own, c->wishes[i].heading, c->err);
    for (size_t i = 0; rc >= 0 && i < c->rows->columns; i++) {
        struct wish *wish = &c->wishes[i];
        int32_t found = names_find(known, wish->heading);
        spelling_simplify(wish->heading, &text);
        if (found < 0 && simple.count == known->count && (found = names_find(&simple, buffer_text(&text))) >= 0 &&
            names_find(&own, known->items[found]) >= 0) /* another column has that very heading */
            found = -1;
        if (found < 0 || (int)i == c->table->id_column)
            continue;
        wish->is_known = true;
        ++*matches;
        if (!(wish->heading = arena_string(&c->table->storage, known->items[found], c->err)) ||
            names_add(&own, wish->heading, c->err) < 0)
            rc = -1;
    }
    rc = rc < 0 ? -1 : buffer_check(&text, c->err);
    names_release(&own);
    names_release(&simple);
    buffer_release(&text);
    return rc;
}

static int follow_recipe(struct choice *c, const json_t *recipe, size_t *matches) {
    struct names headings = {0};
    int rc = recipe_list_headings(recipe, &headings, c->err);
    if (rc == 0)
        rc = match_known(c, &headings, matches);
    for (struct wish *wish = c->wishes; rc == 0 && wish < c->wishes + c->rows->columns; wish++) {
        if (!wish->is_known || wish->type)
            continue;
        wish->type = column_type_named(recipe_type(recipe_step(recipe, (size_t)names_find(&headings, wish->heading))));
        wish->was_left_out = !wish->type && !wish->is_chosen;
    }
    names_release(&headings);
    return rc;
}

/* A checkpoint without a recipe took its numbers as they were, and no text. That holds for any table like its own. */
static int follow_checkpoint(struct choice *c) {
    const struct load_request *request = c->request;
    size_t matches = 0, numeric = 0;
    if (request->preprocessing.recipe) {
        int rc = follow_recipe(c, request->preprocessing.recipe, &matches);
        c->is_named |= matches > 0;
        return rc;
    }
    if (c->is_named && match_known(c, &request->model_columns, &matches) < 0)
        return -1;
    for (size_t i = 0; i < c->rows->columns; i++) {
        struct wish *wish = &c->wishes[i];
        wish->type = wish->is_known && !wish->type ? COLUMN_NUMBER : wish->type;
        numeric += (int)i != c->table->id_column && !holds_text(c, i) && !wish->is_skipped && *wish->heading;
    }
    /* One more column may be the labels. */
    c->table->stays_raw =
        matches || request->model_width == ANY_WIDTH || (request->model_width && numeric - request->model_width <= 1);
    return 0;
}

/* Without a file of labels, a column that is headed as such gives them. */
static int find_own_labels(const struct choice *c) {
    const struct rows *rows = c->rows;
    const char *choice = named_column_recall(c->request, ROLE_LABELS, rows, c->request->label_table.other_column);
    if (c->reading->has_other_labels || !rows->has_header)
        return NO_COLUMN;
    struct error ignored; /* the option may be meant for the graph's file */
    if (choice)
        return rows_choose_column(rows, choice, "--label-column", &ignored);
    int column =
        roles_find_labels(rows, c->profile, c->table->id_column, c->reading->is_node_table ? LABEL_GROUP : LABEL_CLASS);
    if (column < 0 || c->wishes[column].is_chosen || c->wishes[column].is_skipped || c->wishes[column].type)
        return NO_COLUMN;
    bool is_at_an_end = column <= 1 || (size_t)column + 1 == rows->columns;
    return rows->columns < WIDE_TABLE || (is_at_an_end && !c->profile->columns[column].is_binary) ? column : NO_COLUMN;
}

static bool copies_ids(const struct choice *c, size_t column) {
    int ids = c->table->id_column;
    const struct column_profile *cells = &c->profile->columns[column];
    return ids >= 0 && c->profile->rows >= LEAST_COUNTED_ROWS && cells->sequence == c->profile->columns[ids].sequence;
}

/* Why a column is no feature, or NULL if it is one. */
static const char *find_reason(const struct choice *c, size_t column) {
    const struct wish *wish = &c->wishes[column];
    const struct column_profile *cells = &c->profile->columns[column];
    if ((int)column == c->table->label_column)
        return "labels";
    if (wish->is_skipped || c->request->no_features || (c->request->chosen_features.count && !wish->is_chosen))
        return "left out";
    if (wish->was_left_out)
        return "left out, as for the checkpoint";
    if (wish->type || wish->is_chosen || !c->rows->has_header)
        return NULL;
    if (roles_is_row_numbers(c->rows, c->profile, column))
        return "left out, row numbers";
    if (c->table->stays_raw && holds_text(c, column))
        return "left out, as for the checkpoint";
    if (!c->is_named || (c->table->stays_raw && c->request->model_width))
        return NULL;
    if (cells->counts_rows && c->profile->rows >= LEAST_COUNTED_ROWS && c->rows->columns > 2)
        return "left out, row numbers";
    bool is_unique = cells->distinct == c->profile->rows && !cells->fractions && c->profile->rows > 1;
    return copies_ids(c, column) || (is_unique && heading_id_rank(wish->heading) >= ID_LIKELY) ? "left out, ids" : NULL;
}

static void add_column(struct choice *c, size_t position) {
    const struct wish *wish = &c->wishes[position];
    const struct column_profile *cells = &c->profile->columns[position];
    struct column column = {.heading = wish->heading, .position = position, .type = wish->type};
    bool may_be_codes = c->is_named && !c->table->stays_raw && !wish->type && !cells->fractions;
    if (may_be_codes && !wish->is_chosen && !cells->is_binary && c->rows->columns < WIDE_TABLE &&
        heading_ends_in_id(wish->heading) && cells->filled)
        column.type = COLUMN_CATEGORY; /* "store_id" is no quantity */
    if (wish->is_chosen && !column.type && holds_text(c, position))
        column.keeps_names = true;
    column.holds_text = (column.type && column.type != COLUMN_NUMBER) || cells->numbers < cells->filled ||
                        (may_be_codes && cells->has_codes);
    c->table->columns[c->table->count++] = column;
}

static int choose_columns(struct choice *c) {
    struct node_table *table = c->table;
    if (apply_options(c) < 0 || give_headings(c) < 0 || follow_checkpoint(c) < 0 ||
        !(table->columns = alloc_array(c->rows->columns, sizeof *table->columns, c->err)))
        return -1;
    table->label_column = find_own_labels(c);
    if (named_column_recall(c->request, ROLE_LABELS, c->rows, c->request->label_table.other_column) &&
        named_column_record(c->reading, ROLE_LABELS, c->rows, table->label_column) < 0)
        return -1;
    table->is_matrix = !c->is_named && !c->request->missing_values.count;
    for (size_t i = 0; i < c->rows->columns; i++) {
        if ((int)i == table->id_column)
            continue;
        const char *reason = find_reason(c, i);
        if (reason && *c->wishes[i].heading && names_add(&table->skipped, c->wishes[i].heading, c->err) < 0)
            return -1;
        if (reason) {
            account_set_role(&table->account, (int)i, reason);
            continue;
        }
        add_column(c, i);
        table->is_matrix &= !holds_text(c, i) && !c->wishes[i].type;
    }
    for (size_t i = 0; table->is_matrix && i < table->count; i++)
        table->columns[i].holds_text = false;
    return 0;
}

int feature_choice_make(const struct reading *reading, const struct rows *rows, const struct profile *profile,
                        struct node_table *table) {
    struct choice c = {reading, reading->request, rows, profile, table, .err = reading->err};
    c.wishes = alloc_array(rows->columns, sizeof *c.wishes, c.err);
    int rc = c.wishes ? choose_columns(&c) : -1;
    free(c.wishes);
    return rc;
}
