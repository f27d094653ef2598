#include "load/request.h"

#include <string.h>

#include "base/text.h"
#include "dataset/dataset_file.h"
#include "load/formats/formats.h"
#include "table/column.h"

static int check_either(const char *value, const char *option, const char *one, const char *other, struct error *err) {
    if (!value || text_equal(value, one) || text_equal(value, other))
        return 0;
    return error_set(err, NULL, "%s takes %s or %s, not '%s'", option, one, other, value);
}

static int check_table(const struct table_choices *choices, struct error *err) {
    if (choices->delimiter && !rows_delimiter_named(choices->delimiter))
        return error_set(err, NULL, "a delimiter is tab, space or one ASCII character other than a quote; not '%s'",
                         choices->delimiter);
    if (check_either(choices->header, "a header option", "yes", "no", err) < 0 ||
        check_either(choices->comments, "--comments", "yes", "no", err) < 0)
        return -1;
    return check_either(choices->decimal_mark, "--decimal-mark", "point", "comma", err);
}

void load_request_share_choices(struct load_request *request) {
    struct table_choices *others[] = {&request->feature_table, &request->label_table};
    request->feature_table.decimal_mark = request->edge_table.decimal_mark;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        others[i]->comments = request->edge_table.comments;
        others[i]->file.encoding = request->edge_table.file.encoding;
        others[i]->missing = &request->missing_values;
    }
}

static int check_kind(const struct load_request *request, struct error *err) {
    const struct graph_kind *kind = &request->kind;
    if (check_either(request->split_by, "--split", "hash", "time", err) < 0 ||
        check_either(request->label_side, "--label-side", "source", "target", err) < 0)
        return -1;
    if (request->no_sides && (kind->has_sides || request->target_features.count))
        return error_set(err, NULL, "--no-bipartite contradicts --bipartite and --target-features");
    if (request->no_direction && kind->is_directed)
        return error_set(err, NULL, "--directed and --no-directed contradict each other");
    if (request->no_features && request->target_features.count)
        return error_set(err, NULL, "--target-features and --no-features contradict each other");
    if (request->preprocessing.repeats == REPEATS_RULES)
        return error_set(err, NULL, "--repeats takes max, sum or count");
    if (request->preprocessing.repeats == REPEATS_COUNT && request->weight_column)
        return error_set(err, NULL, "--repeats count reads no weights; to add those of --weight-column up, give sum");
    return 0;
}

int load_request_check(const struct load_request *request, struct error *err) {
    const struct file_format *format;
    if (check_table(&request->edge_table, err) < 0 || check_table(&request->feature_table, err) < 0 ||
        check_table(&request->label_table, err) < 0 || format_named(request->format, &format, err) < 0 ||
        text_check_encoding(request->edge_table.file.encoding, err) < 0 ||
        check_either(request->unknown_nodes, "--unknown-nodes", "keep", "drop", err) < 0)
        return -1;
    if (check_kind(request, err) < 0)
        return -1;
    if (request->label_separator &&
        (!rows_delimiter_named(request->label_separator) || text_equal(request->label_separator, "::")))
        return error_set(err, NULL, "--label-separator takes one character, tab or space, not '%s'",
                         request->label_separator);
    for (size_t i = 0; i < request->column_types.count; i++) {
        const char *value = request->column_types.items[i].value, *mark = strrchr(value, '=');
        if (!mark || !column_type_named(mark + 1))
            return error_set(err, NULL,
                             "--column-type takes COLUMN=TYPE, with the type number, yes-no, date, date-dmy, date-mdy, "
                             "category, tags, text or vector; not '%s'",
                             value);
    }
    if (request->own_split[EDGES_VAL] && request->split.val >= 0)
        return error_set(err, NULL, "--val and --val-edges contradict each other");
    if (request->own_split[EDGES_TEST] && request->split.test >= 0)
        return error_set(err, NULL, "--test and --test-edges contradict each other");
    if (request->no_features && request->features)
        return error_set(err, NULL, "--features and --no-features contradict each other");
    if (request->preprocessing.matrix_features && (request->features || request->no_features))
        return error_set(err, NULL, "--matrix-features contradicts --features and --no-features");
    return 0;
}

struct split_rule load_request_default_split(const struct load_request *request) {
    struct split_rule rule;
    struct error ignored; /* the load reports what is wrong with the input */
    enum file_kind kind;
    if (file_kind_of_head(request->input, &kind, &ignored) == 0 && kind == FILE_HDF5 &&
        dataset_read_split(request->input, &rule, &ignored) == 0)
        return rule;
    rule = DEFAULT_SPLIT;
    rule.by_time = true; /* if the edges turn out to have times */
    return rule;
}

const char *node_order_file(const struct load_request *request) {
    const char *order = request->node_order;
    return order && !text_equal(order, "sorted") && !text_equal(order, "first-seen") ? order : NULL;
}

void load_request_release(struct load_request *request) {
    preprocessing_release(&request->preprocessing);
    names_release(&request->scaled_columns);
    names_release(&request->model_columns);
}
