#include "export/raw_table.h"

#include <math.h>

#include "base/memory.h"
#include "dataset/recipe.h"
#include "export/raw_cells.h"
#include "load/features/encode.h"

enum { NO_COLUMN = -1 };

/* One of the recipe's columns, or a column of the model that no step makes. */
struct source_column {
    const char *heading;
    const json_t *step;    /* NULL if it has none */
    enum column_type type; /* a number if it has no step */
    size_t table;          /* from 1; 0 without a step */
    size_t width;          /* of what it becomes, without `other` and `gap` */
    /* Columns of the model, or NO_COLUMN. */
    int32_t *values, other, gap;
};

struct table_reader {
    struct raw_request *r;
    struct builder *b;
    const struct feature_space *space;
    struct source_column *columns;
    size_t count;
    struct port *has_row; /* by table; zeroed for one that no column is from, such as table 0 */
    size_t tables;

    /* The matrices that have been made. Counting through all of their columns, `order` has the number of the one that
     * is each of the model's, and then those of the ones that the model lacks. */
    struct port *blocks;
    size_t block_count, made, spare;
    int32_t *order;
};

const char *recipe_find_text(const json_t *recipe) {
    for (size_t i = 0; i < recipe_step_count(recipe); i++)
        if (column_type_named(recipe_type(recipe_step(recipe, i))) == COLUMN_TEXT)
            return recipe_heading(recipe_step(recipe, i));
    return NULL;
}

static bool has_key(const struct source_column *column, const char *key) {
    return json_is_true(json_object_get(column->step, key));
}

static double number_at(const struct source_column *column, const char *key) {
    return json_number_value(json_object_get(column->step, key));
}

static bool is_one_number(const struct source_column *column) {
    return column->type == COLUMN_NUMBER || column->type == COLUMN_YES_NO || column_type_is_date(column->type);
}

/* The loader names a step's features, and the model's are matched to them by name, as in `make embed`. `named` has
 * those of the steps before. */
static void list_step(struct table_reader *t, const json_t *step, struct loose_matrix *named, bool *is_made) {
    struct source_column column = {recipe_heading(step), step, column_type_named(recipe_type(step)),
                                   recipe_table(step)};
    size_t first = (size_t)named->columns;
    t->b->failed = t->b->failed || features_add_columns_of_step(named, step, t->b->err) < 0;
    column.width = (size_t)named->columns - first;
    if (!(column.values = build_array(t->b, column.width, sizeof *column.values)))
        return;
    for (size_t i = 0; i < column.width; i++) {
        column.values[i] = names_find(t->space->names, named->column_names.items[first + i]);
        if (column.values[i] != NO_COLUMN)
            is_made[column.values[i]] = true;
    }
    bool has_other = (column.type == COLUMN_CATEGORY || column.type == COLUMN_TAGS) && has_key(&column, "other");
    column.gap = has_key(&column, "gaps") ? column.values[--column.width] : NO_COLUMN;
    column.other = has_other ? column.values[--column.width] : NO_COLUMN;
    t->columns[t->count++] = column;
}

static void list_columns(struct table_reader *t) {
    const json_t *recipe = t->space->names ? request_steps(t->r)->recipe : NULL;
    size_t steps = recipe_step_count(recipe), width = t->space->width;
    struct loose_matrix named = {0};
    bool *is_made = build_array(t->b, width, sizeof *is_made);
    int32_t *numbers = build_array(t->b, width, sizeof *numbers);
    t->columns = build_array(t->b, steps + width, sizeof *t->columns);
    for (size_t i = 0; i < steps; i++)
        t->tables = MAX(t->tables, recipe_table(recipe_step(recipe, i)));
    for (size_t table = 1; table <= t->tables; table++) {
        for (size_t i = 0; i < steps; i++) {
            const json_t *step = recipe_step(recipe, i);
            if (recipe_table(step) == table && column_type_named(recipe_type(step)) != COLUMN_UNKNOWN)
                list_step(t, step, &named, is_made);
        }
    }
    loose_matrix_release(&named);
    for (size_t i = 0; !t->b->failed && i < width; i++) {
        numbers[i] = (int32_t)i;
        struct source_column column = {
            .type = COLUMN_NUMBER, .width = 1, .values = &numbers[i], .other = NO_COLUMN, .gap = NO_COLUMN};
        column.heading = t->space->names ? t->space->names->items[i] : NULL;
        if (!is_made[i])
            t->columns[t->count++] = column;
    }
}

/* A node without a row in a table has zeros for its features, and that is not what gaps become. */
static void read_has_row(struct table_reader *t) {
    struct builder *b = t->b;
    t->has_row = build_array(b, t->tables + 1, sizeof *t->has_row);
    for (size_t i = 0, last = 0; !b->failed && i < t->count; i++) {
        size_t table = t->columns[i].table;
        if (table > last)
            t->has_row[last = table] =
                request_node_input(t->r, table > 1 ? build_name(b, "has_row_%zu", table) : "has_row", DTYPE_BOOL, 0);
    }
}

static void add_block(struct table_reader *t, struct port block) {
    t->blocks[t->block_count++] = block;
}

/* Say which of the model's columns the next one of the blocks is. */
static void assign(struct table_reader *t, int32_t column) {
    t->order[column == NO_COLUMN ? t->space->width + t->spare++ : (size_t)column] = (int32_t)t->made++;
}

static void add_gap_flag(struct table_reader *t, const struct source_column *column, struct port is_gap) {
    struct port flags = term_as_float(t->b, formula_and(t->b, is_gap, t->has_row[column->table]));
    add_block(t, formula_expand(t->b, flags, 1));
    assign(t, column->gap);
}

static void read_categories(struct table_reader *t, const struct source_column *column) {
    const json_t *listed = json_object_get(column->step, "values");
    struct builder *b = t->b;
    struct names values = {0};
    for (size_t i = 0; i < json_array_size(listed); i++)
        request_add_name(t->r, &values, json_string_value(json_array_get(listed, i)));
    struct cells cells = cells_read(t->r, column->heading, t->has_row[column->table]);
    struct port marks = (column->type == COLUMN_TAGS ? cells_as_tags : cells_as_categories)(t->r, cells, &values);
    names_release(&values);
    /* The loader would give new tags a column each, or one for all the rare ones, and a row's sum depends on which. */
    if (column->type == COLUMN_TAGS && request_steps(t->r)->normalize_rows && !has_key(column, "other"))
        marks = request_require_each(
            t->r, marks, APPLY(b, "Equal", formula_column(b, marks, (int32_t)column->width), build_float(b, 0)),
            build_name(b, "`%s` must have only known tags, since the model normalises its rows", cells.alias));
    add_block(t, marks);
    for (size_t i = 0; i < column->width; i++)
        assign(t, column->values[i]);
    assign(t, column->other);
    add_gap_flag(t, column, cells.is_gap);
}

static struct port zero_unless(struct builder *b, struct port truths, struct port x) {
    return APPLY(b, "Select", truths, x, APPLY(b, "ZerosLike", x));
}

/* A row of only NaN is a gap. */
static void read_vectors(struct table_reader *t, const struct source_column *column) {
    struct builder *b = t->b;
    if (!column->width) { /* it had nothing but gaps */
        add_gap_flag(t, column, t->has_row[column->table]);
        return;
    }
    const char *alias = request_column_alias(t->r, column->heading, column->type == COLUMN_TEXT ? HASHED_SUFFIX : "");
    struct port x = request_node_input(t->r, alias, DTYPE_FLOAT32, column->width);
    struct port is_gap = term_reduce(b, "All", APPLY(b, "IsNan", x), 1);
    x = zero_unless(b, formula_and(b, t->has_row[column->table], APPLY(b, "LogicalNot", is_gap)), x);
    add_block(t, request_require_each(t->r, x, APPLY(b, "IsFinite", x),
                                      build_name(b, "a row of `%s` must be finite, or all NaN for a gap", alias)));
    for (size_t i = 0; i < column->width; i++)
        assign(t, column->values[i]);
    add_gap_flag(t, column, is_gap);
}

/* Columns that each become one number. They are treated together, so that a wide table does not make a large graph. */
struct number_columns {
    const struct source_column **items;
    size_t count;
};

/* The columns of the input `features`, put into the order of `numbers` by the input `feature_names`. */
static struct port order_by_name(struct table_reader *t, struct number_columns numbers, struct port x) {
    struct builder *b = t->b;
    struct names headings = {0};
    for (size_t i = 0; i < numbers.count; i++)
        request_add_name(t->r, &headings, numbers.items[i]->heading);
    struct port given = request_input(t->r, "feature_names", DTYPE_STRING, SHAPE_VECTOR(numbers.count));
    struct port places = request_look_up(t->r, &headings, NULL, given);
    names_release(&headings);
    places = request_require_each(t->r, places, term_not_negative(b, places),
                                  "`feature_names` must be names of columns of numbers that the model has");
    struct port distinct = formula_size(b, APPLY(b, "Unique", places));
    places = request_require(t->r, places, APPLY(b, "Equal", distinct, build_int64(b, (int64_t)numbers.count)),
                             "`feature_names` must name each column once");
    return formula_columns(b, x, APPLY(b, "InvertPermutation", places));
}

static struct port read_numbers(struct table_reader *t, struct number_columns numbers) {
    if (!t->space->names || numbers.count > MOST_NUMBER_INPUTS) {
        struct port x = request_node_input(t->r, "features", DTYPE_FLOAT32, numbers.count);
        return t->space->names ? order_by_name(t, numbers, x) : x;
    }
    struct port inputs[MOST_NUMBER_INPUTS];
    for (size_t i = 0; i < numbers.count; i++)
        inputs[i] =
            request_node_input(t->r, request_column_alias(t->r, numbers.items[i]->heading, ""), DTYPE_FLOAT32, 0);
    return term_stack(t->b, inputs, numbers.count);
}

/* A matrix of the numbers, and after them the dates and the columns of yes and no. `numbers` gets that order. */
static struct port gather_numbers(struct table_reader *t, struct number_columns *numbers) {
    struct port *parts = build_array(t->b, t->count, sizeof *parts);
    size_t part_count = 0;
    if (!(numbers->items = build_array(t->b, t->count, sizeof(struct source_column *))))
        return NO_PORT;
    for (const struct source_column *column = t->columns; column < t->columns + t->count; column++)
        if (column->type == COLUMN_NUMBER)
            numbers->items[numbers->count++] = column;
    if (numbers->count)
        parts[part_count++] = read_numbers(t, *numbers);
    for (const struct source_column *column = t->columns; column < t->columns + t->count; column++) {
        if (column->type == COLUMN_NUMBER || !is_one_number(column))
            continue;
        struct cells cells = cells_read(t->r, column->heading, t->has_row[column->table]);
        struct port values =
            column->type == COLUMN_YES_NO ? cells_as_yes_or_no(t->r, cells) : cells_as_dates(t->r, cells, column->type);
        parts[part_count++] = formula_expand(t->b, values, 1);
        numbers->items[numbers->count++] = column;
    }
    return part_count ? term_join(t->b, parts, part_count) : NO_PORT;
}

/* Fill the gaps with the centres, and scale the columns that have a spread. */
static struct port fill_and_scale(struct builder *b, struct number_columns numbers, struct port x) {
    size_t count = numbers.count;
    double *fillings = build_array(b, 4 * count, sizeof *fillings);
    if (!fillings)
        return NO_PORT;
    double *centres = fillings + count, *spreads = centres + count, *tails = spreads + count;
    for (size_t i = 0; i < count; i++) {
        double spread = number_at(numbers.items[i], "spread");
        fillings[i] = number_at(numbers.items[i], "centre");
        centres[i] = spread != 0 ? fillings[i] : 0;
        spreads[i] = spread != 0 ? spread : 1;
        tails[i] = spread != 0 ? SCALED_TAIL_START : INFINITY;
    }
    x = term_as_double(b, x);
    struct port filled = formula_add(b, APPLY(b, "ZerosLike", x), term_vector(b, DTYPE_FLOAT64, fillings, count));
    x = APPLY(b, "Select", APPLY(b, "IsNan", x), filled, x);
    x = formula_subtract(b, x, term_vector(b, DTYPE_FLOAT64, centres, count));
    x = formula_divide(b, x, term_vector(b, DTYPE_FLOAT64, spreads, count));
    struct port size = APPLY(b, "Abs", x),
                body = APPLY(b, "Minimum", size, term_vector(b, DTYPE_FLOAT64, tails, count));
    size = formula_add(b, body, APPLY(b, "Log1p", formula_subtract(b, size, body)));
    return term_as_float(b, formula_multiply(b, APPLY(b, "Sign", x), size));
}

/* For each node and each of those columns, whether the node has a row in that column's table. */
static struct port find_present(struct table_reader *t, struct number_columns numbers) {
    struct builder *b = t->b;
    int32_t *tables = build_array(b, numbers.count, sizeof *tables);
    struct port always = term_not_negative(b, formula_count_to(b, t->r->nodes));
    for (size_t i = 0; i <= t->tables; i++)
        if (!t->has_row[i].node)
            t->has_row[i] = always;
    for (size_t i = 0; tables && i < numbers.count; i++)
        tables[i] = (int32_t)numbers.items[i]->table;
    return formula_columns(b, term_stack(b, t->has_row, t->tables + 1), build_int32_vector(b, tables, numbers.count));
}

static void add_numbers(struct table_reader *t) {
    struct builder *b = t->b;
    struct number_columns numbers = {0};
    struct port x = gather_numbers(t, &numbers);
    bool *may_have_gaps = build_array(b, numbers.count, sizeof *may_have_gaps);
    if (b->failed || !numbers.count)
        return;
    for (size_t i = 0; i < numbers.count; i++) {
        assign(t, numbers.items[i]->values[0]);
        may_have_gaps[i] = numbers.items[i]->step != NULL;
    }
    if (!t->tables) {
        add_block(t, request_require_each(t->r, x, APPLY(b, "IsFinite", x),
                                          "the features must be finite, since the model has no filling for gaps"));
        return;
    }
    struct port is_present = find_present(t, numbers);
    x = zero_unless(b, is_present, x);
    struct port is_gap = formula_and(b, APPLY(b, "IsNan", x), term_vector(b, DTYPE_BOOL, may_have_gaps, numbers.count));
    x = request_require_each(t->r, x, APPLY(b, "LogicalOr", APPLY(b, "IsFinite", x), is_gap),
                             "the features must be finite, or NaN for a gap in a column of a table");
    add_block(t, zero_unless(b, is_present, fill_and_scale(b, numbers, x)));
    add_block(t, term_as_float(b, is_gap));
    for (size_t i = 0; i < numbers.count; i++)
        assign(t, numbers.items[i]->gap);
}

struct port raw_table_read(struct raw_request *r) {
    struct builder *b = r->b;
    struct table_reader t = {r, b, &r->description->features};
    list_columns(&t);
    read_has_row(&t);
    size_t most_made = 0;
    for (size_t i = 0; i < t.count; i++)
        most_made += t.columns[i].width + 2;
    t.blocks = build_array(b, 2 * t.count, sizeof *t.blocks);
    t.order = build_array(b, t.space->width + most_made, sizeof *t.order);
    if (b->failed)
        return NO_PORT;
    add_numbers(&t);
    for (const struct source_column *column = t.columns; column < t.columns + t.count; column++) {
        if (column->type == COLUMN_CATEGORY || column->type == COLUMN_TAGS)
            read_categories(&t, column);
        else if (!is_one_number(column))
            read_vectors(&t, column);
    }
    if (b->failed)
        return NO_PORT;
    struct port made = term_join(b, t.blocks, t.block_count);
    return t.tables ? formula_columns(b, made, build_int32_vector(b, t.order, t.space->width + t.spare)) : made;
}
