#include "model/operations.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/config.h"

#define MEAN_NAME "mean"
#define LOG_STD_NAME "log_std"
#define SYNTAX_HINT "write lines such as \"h = project 32\" and \"mean = propagate h\"; docs/configs.md lists them all"

/* Columns are picked and joined by a product with a constant matrix, whose size this limits. */
enum { WIDEST_SELECTION = 4096 };

static const struct {
    const char *name;
    size_t inputs, least_numbers, most_numbers;
} KINDS[OPERATION_KINDS] = {
    [OPERATION_PROJECT] = {"project", 0, 1, 1},
    [OPERATION_FIXED_PROJECT] = {"fixed_project", 0, 1, 1},
    [OPERATION_WEIGHT] = {"weight", 0, 0, 2},
    [OPERATION_FIXED] = {"fixed", 0, 0, 2},
    [OPERATION_NUMBER] = {"number", 0, 1, 1},
    [OPERATION_MATMUL] = {"matmul", 2},
    [OPERATION_PROPAGATE] = {"propagate", 1},
    [OPERATION_DROPOUT] = {"dropout", 1, 0, 1},
    [OPERATION_ROW_SUM] = {"row_sum", 1},
    [OPERATION_ROW_MAX] = {"row_max", 1},
    [OPERATION_COLUMNS] = {"columns", 1, 2, 2},
    [OPERATION_CONCAT] = {"concat", 2},
    [OPERATION_LEAKY_RELU] = {"leaky_relu", 1, 1, 1},
    [OPERATION_ADD] = {"add", 2},
    [OPERATION_SUBTRACT] = {"subtract", 2},
    [OPERATION_MULTIPLY] = {"multiply", 2},
    [OPERATION_DIVIDE] = {"divide", 2},
    [OPERATION_MINIMUM] = {"minimum", 2},
    [OPERATION_RELU] = {"relu", 1},
    [OPERATION_ELU] = {"elu", 1},
    [OPERATION_SELU] = {"selu", 1},
    [OPERATION_TANH] = {"tanh", 1},
    [OPERATION_SIGMOID] = {"sigmoid", 1},
    [OPERATION_SOFTPLUS] = {"softplus", 1},
    [OPERATION_EXP] = {"exp", 1},
    [OPERATION_LOG] = {"log", 1},
    [OPERATION_SQRT] = {"sqrt", 1},
    [OPERATION_SQUARE] = {"square", 1},
    [OPERATION_ERF] = {"erf", 1},
    [OPERATION_STEP] = {"step", 1},
};

size_t operation_input_count(enum operation_kind kind) {
    return KINDS[kind].inputs;
}

static bool is_whole(double number, double least, double most) {
    return number >= least && number <= most && number == floor(number);
}

static int shape_variable(struct operation *o, struct error *err) {
    for (size_t i = 0; i < o->number_count; i++)
        if (!is_whole(o->numbers[i], 1, WIDEST_LAYER))
            return error_set(err, NULL, "a weight's sides must be whole numbers from 1 to %d", WIDEST_LAYER);
    o->per_node = operation_takes_features(o->kind);
    o->rows = o->number_count == 2 ? (int64_t)o->numbers[0] : 1;
    o->columns = o->number_count ? (int64_t)o->numbers[o->number_count - 1] : 1;
    return 0;
}

static int shape_elementwise(struct operation *o, const struct operation *a, const struct operation *b,
                             struct error *err) {
    o->per_node = a->per_node || b->per_node;
    o->rows = MAX(a->rows, b->rows);
    o->columns = MAX(a->columns, b->columns);
    if (o->per_node ? o->rows > 1 : a->rows != b->rows && MIN(a->rows, b->rows) > 1)
        return error_set(err, NULL, "its inputs have different numbers of rows");
    if (a->columns != b->columns && MIN(a->columns, b->columns) > 1)
        return error_set(err, NULL, "its inputs have %" PRId64 " and %" PRId64 " columns", a->columns, b->columns);
    return 0;
}

/* Of an operation whose first input has a row for each node. */
static int shape_rows(struct operation *o, const struct operation *a, const struct operation *b, struct error *err) {
    switch (o->kind) {
    case OPERATION_MATMUL:
        o->columns = b->columns;
        if (b->per_node || b->rows != a->columns)
            return error_set(err, NULL, "its second input must be a weight of %" PRId64 " rows", a->columns);
        if (!KINDS[b->kind].inputs && b->number_count != 2)
            return error_set(err, NULL, "its second input must be a matrix, such as \"weight 1 %" PRId64 "\"",
                             b->columns);
        return 0;
    case OPERATION_DROPOUT:
        return o->numbers[0] >= 0 && o->numbers[0] < 1 ? 0 : error_set(err, NULL, "its rate must be from 0 to below 1");
    case OPERATION_ROW_SUM:
    case OPERATION_ROW_MAX:
        o->columns = 1;
        return 0;
    case OPERATION_COLUMNS:
        if (!is_whole(o->numbers[0], 0, WIDEST_LAYER) ||
            !is_whole(o->numbers[1], 1, (double)a->columns - o->numbers[0]))
            return error_set(err, NULL, "it must take some of its input's %" PRId64 " columns", a->columns);
        o->columns = (int64_t)o->numbers[1];
        break;
    case OPERATION_CONCAT:
        if (!b->per_node)
            return error_set(err, NULL, "its inputs must have a row for each node");
        o->columns += b->columns;
        break;
    default:
        return 0;
    }
    if (MAX(a->columns, o->columns) > WIDEST_SELECTION)
        return error_set(err, NULL, "it is wider than the limit of %d columns", WIDEST_SELECTION);
    return 0;
}

static int work_out_shape(const struct operations *list, struct operation *o, struct error *err) {
    size_t inputs = KINDS[o->kind].inputs;
    o->per_node = false;
    o->rows = o->columns = 1;
    if (!(fabs(o->numbers[0]) <= FLT_MAX))
        return error_set(err, NULL, "its number is not finite");
    if (!inputs)
        return operation_has_variable(o->kind) ? shape_variable(o, err) : 0;
    const struct operation *a = &list->items[o->inputs[0]], *b = &list->items[o->inputs[inputs - 1]];
    if (o->kind >= OPERATION_LEAKY_RELU) /* the kinds from here on work on each element */
        return shape_elementwise(o, a, b, err);
    if (!a->per_node)
        return error_set(err, NULL, "its input must have a row for each node");
    o->per_node = true;
    o->columns = a->columns;
    return shape_rows(o, a, b, err);
}

int32_t operations_add(struct operations *list, struct operation operation, struct error *err) {
    if (list->count == MOST_OPERATIONS)
        return error_set(err, NULL, "the encoder has more than the limit of %d operations", MOST_OPERATIONS);
    if (work_out_shape(list, &operation, err) < 0 ||
        ARRAY_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count] = operation;
    return (int32_t)list->count++;
}

size_t operations_weight_count(const struct operations *list) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += operation_has_variable(list->items[i].kind);
    return count;
}

bool operations_have(const struct operations *list, enum operation_kind kind) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind == kind)
            return true;
    return false;
}

/* `words` is the state of strtok_r, just after the operation's name. */
static int read_arguments(struct operation *o, char **words, const struct names *earlier, struct error *err) {
    const char *word = NULL;
    for (size_t i = 0; i < KINDS[o->kind].inputs; i++) {
        word = strtok_r(NULL, " ", words);
        o->inputs[i] = word ? names_find(earlier, word) : -1;
        if (o->inputs[i] < 0)
            return error_set(err, SYNTAX_HINT, "its input %zu is not the name of an earlier line", i + 1);
    }
    while ((word = strtok_r(NULL, " ", words)))
        if (o->number_count == KINDS[o->kind].most_numbers || !text_to_real(word, &o->numbers[o->number_count++]))
            return error_set(err, SYNTAX_HINT, "it has no use for '%s'", word);
    if (o->number_count < KINDS[o->kind].least_numbers)
        return error_set(err, SYNTAX_HINT, "it lacks a number");
    return 0;
}

static int read_line(struct operations *list, char *line, struct names *earlier, struct error *err) {
    char *words;
    const char *name = strtok_r(line, " ", &words), *equals = name ? strtok_r(NULL, " ", &words) : NULL;
    const char *kind = equals && text_equal(equals, "=") ? strtok_r(NULL, " ", &words) : NULL;
    struct operation operation = {0};
    if (!kind)
        return error_set(err, SYNTAX_HINT, "it is not NAME = OPERATION");
    while (operation.kind < OPERATION_KINDS && !text_equal(kind, KINDS[operation.kind].name))
        operation.kind++;
    if (operation.kind == OPERATION_KINDS)
        return error_set(err, SYNTAX_HINT, "there is no operation '%s'", kind);
    if (names_find(earlier, name) >= 0)
        return error_set(err, "give each line a name of its own", "an earlier line has that name");
    if (read_arguments(&operation, &words, earlier, err) < 0 || operations_add(list, operation, err) < 0)
        return -1;
    return names_add(earlier, name, err) < 0 ? -1 : 0;
}

int operations_from_json(struct operations *list, const json_t *lines, struct error *err) {
    struct names earlier = {0};
    int rc = json_is_array(lines) ? 0 : error_set(err, SYNTAX_HINT, "key 'operations' is not a list");
    operations_release(list);
    for (size_t i = 0; rc == 0 && i < json_array_size(lines); i++) {
        const char *text = json_string_value(json_array_get(lines, i));
        char *line = alloc_string(text ? text : "", err);
        if (!line || read_line(list, line, &earlier, err) < 0)
            rc = error_wrap(err, "operation %zu, \"%.80s\"", i + 1, text ? text : "");
        free(line);
    }
    list->mean = names_find(&earlier, MEAN_NAME);
    list->log_std = names_find(&earlier, LOG_STD_NAME);
    names_release(&earlier);
    if (rc == 0 && list->count && list->mean < 0)
        return error_set(err, SYNTAX_HINT, "no operation is named '" MEAN_NAME "', as the embeddings must be");
    return rc;
}

static void append_name(const struct operations *list, int32_t number, struct buffer *line) {
    if (number == list->mean || number == list->log_std)
        buffer_append_string(line, number == list->mean ? MEAN_NAME : LOG_STD_NAME);
    else
        buffer_printf(line, "h%d", number + 1);
}

json_t *operations_to_json(const struct operations *list) {
    json_t *lines = json_array();
    struct buffer line = {0};
    for (const struct operation *o = list->items; o && o < list->items + list->count; o++) {
        buffer_truncate(&line, 0);
        append_name(list, (int32_t)(o - list->items), &line);
        buffer_printf(&line, " = %s", KINDS[o->kind].name);
        for (size_t i = 0; i < KINDS[o->kind].inputs; i++) {
            buffer_append_char(&line, ' ');
            append_name(list, o->inputs[i], &line);
        }
        for (size_t i = 0; i < o->number_count; i++)
            buffer_printf(&line, " %.9g", o->numbers[i]);
        lines = json_append(lines, line.failed ? NULL : json_string(buffer_text(&line)));
    }
    buffer_release(&line);
    return lines;
}

int operations_copy(struct operations *copy, const struct operations *list, struct error *err) {
    *copy = *list;
    copy->capacity = list->count;
    copy->items = alloc_copy(list->items, list->count, sizeof *list->items, err);
    return copy->items ? 0 : -1;
}

void operations_release(struct operations *list) {
    free(list->items);
    *list = (struct operations){0};
}
