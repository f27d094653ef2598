#include "classify/results.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/path.h"
#include "classify/cautions.h"
#include "eval/classification.h"
#include "eval/embeddings_file.h"
#include "eval/node_table.h"
#include "io/stream.h"
#include "load/formats/search.h"
#include "report/classifier.h"

/* Beyond this, a column for each class would dwarf the rest of the file. */
enum { MOST_PROBABILITY_COLUMNS = 100, RESULT_FILES = 4 };

static void list_paths(const struct result_paths *paths, const char *list[RESULT_FILES]) {
    list[0] = paths->predictions;
    list[1] = paths->scores;
    list[2] = paths->report;
    list[3] = paths->statistics;
}

int results_check_names(const struct result_paths *paths, struct error *err) {
    const char *list[RESULT_FILES];
    list_paths(paths, list);
    for (size_t i = 0; i < RESULT_FILES; i++)
        for (size_t j = 0; list[i] && j < i; j++)
            if (list[j] && path_same_place(list[i], list[j]))
                return error_set(err, "give each output a file of its own", "'%s' is named for two outputs", list[i]);
    if (paths->statistics && embeddings_check_path(paths->statistics, err) < 0)
        return -1;
    return paths->predictions ? csv_check_path(paths->predictions, err) : 0;
}

int results_check_places(const struct result_paths *paths, const char *data, const struct source *source,
                         struct error *err) {
    const char *list[RESULT_FILES];
    list_paths(paths, list);
    for (size_t i = 0; i < RESULT_FILES; i++) {
        if (!list[i] || (list[i] == paths->predictions && stream_is_named_by(list[i])))
            continue;
        if (path_refuse_overwriting(list[i], data, err) < 0 || source_refuse_overwriting(source, list[i], err) < 0 ||
            staged_check_writable(list[i], err) < 0)
            return -1;
    }
    return 0;
}

json_t *results_describe(const struct saved_classifier *c, const struct dataset *dataset, json_t *scores,
                         json_t *protocol, struct error *err) {
    const struct targets *t = &c->targets;
    json_t *group = json_pack("{s:s, s:s}", "task", task_name(t->task), "of", t->of_graphs ? "graphs" : "nodes");
    json_t *classes = json_array();
    for (size_t i = 0; i < t->classes.count; i++)
        classes = json_append(classes, json_from_bytes(t->classes.items[i]));
    group = json_put(json_put(group, "classes", classes), "chosen", json_incref(c->heads[HEAD_CHOSEN].chosen));
    group = json_put(group, "head", json_string(head_role_name(c->heads[HEAD_CHOSEN].role, t->task)));
    bool is_whole = !scores || json_object_update(group, scores) == 0;
    json_decref(scores);
    group = json_put(group, "protocol", protocol);
    json_t *metrics = json_pack("{s:I, s:b}", "nodes", (json_int_t)dataset->ids.count, "synthetic", dataset->synthetic);
    if (dataset->collection.names.count)
        metrics = json_put(metrics, "graphs", json_integer((json_int_t)dataset->collection.names.count));
    json_t *warnings = is_whole ? cautions_find(c, dataset, group) : NULL;
    metrics = json_put(json_put(metrics, "classifier", group), "warnings", warnings);
    if (!metrics)
        error_out_of_memory(err);
    return metrics;
}

json_t *results_count_predictions(const struct saved_classifier *c, const struct dataset *dataset) {
    const struct targets *t = &c->targets;
    const struct saved_head *head = &c->heads[HEAD_CHOSEN];
    json_int_t counts[MOST_CLASSES] = {0};
    bool given[MOST_CLASSES];
    for (size_t row = 0; row < t->rows; row++) {
        if (!dataset_is_on_side(dataset, (int32_t)row, c->side))
            continue;
        decide(&head->decision, head->predictions + row * t->outputs, given);
        for (size_t k = 0; k < t->outputs; k++)
            counts[k] += given[k];
    }
    json_t *list = json_array();
    for (size_t k = 0; k < t->outputs; k++)
        list = json_append(list, json_integer(counts[k]));
    return list;
}

static size_t probability_columns(const struct targets *t) {
    return t->task != TASK_REGRESSION && t->outputs <= MOST_PROBABILITY_COLUMNS ? t->outputs : 0;
}

static void write_header(struct csv *table, const struct targets *t, const struct dataset *dataset,
                         struct buffer *text) {
    if (t->of_graphs)
        csv_text(table, "id");
    else
        csv_headings(table, dataset, (const char *[]){"id", NULL});
    csv_text(table, "label");
    if (t->task != TASK_REGRESSION)
        csv_text(table, "probability");
    for (size_t c = 0; c < probability_columns(t); c++) {
        buffer_truncate(text, 0);
        buffer_printf(text, "p_%s", t->classes.items[c]);
        csv_text(table, buffer_text(text));
    }
    csv_end_row(table);
}

static void write_labels(struct csv *table, const struct saved_classifier *c, const float *probabilities,
                         struct buffer *text) {
    const struct targets *t = &c->targets;
    bool given[MOST_CLASSES];
    size_t first = decide(&c->heads[HEAD_CHOSEN].decision, probabilities, given);
    buffer_truncate(text, 0);
    for (size_t k = 0; k < t->outputs; k++)
        if (given[k])
            buffer_printf(text, "%s%s", text->size ? "|" : "", t->classes.items[k]);
    csv_text(table, buffer_text(text));
    csv_number(table, probabilities[first]);
    for (size_t k = 0; k < probability_columns(t); k++)
        csv_number(table, probabilities[k]);
}

static int write_predictions(const struct result_paths *paths, const struct saved_classifier *c,
                             const struct dataset *dataset, struct staged_set *outputs, struct error *err) {
    const struct targets *t = &c->targets;
    const struct names *graphs = &dataset->collection.names;
    struct csv table = {0};
    struct buffer text = {0};
    char lone_graph[LONGEST_NAME];
    const char *file = paths->graph_name ? path_base(paths->graph_name) : "";
    snprintf(lone_graph, sizeof lone_graph, "%.*s", (int)file_stem_length(file), file);
    int rc = csv_open(&table, outputs, paths->predictions, err);
    if (rc == 0)
        write_header(&table, t, dataset, &text);
    for (size_t row = 0; rc == 0 && row < t->rows; row++) {
        const float *predictions = c->heads[HEAD_CHOSEN].predictions + row * t->outputs;
        if (!dataset_is_on_side(dataset, (int32_t)row, c->side))
            continue;
        if (t->of_graphs)
            csv_text(&table, graphs->count ? graphs->items[row] : lone_graph);
        else
            csv_node(&table, dataset, (int32_t)row);
        if (t->task == TASK_REGRESSION)
            csv_number(&table, *predictions);
        else
            write_labels(&table, c, predictions, &text);
        csv_end_row(&table);
    }
    table.failed |= rc < 0 || buffer_check(&text, err) < 0;
    buffer_release(&text);
    return csv_finish(&table);
}

int results_stage(const struct result_paths *paths, const struct saved_classifier *c, const struct dataset *dataset,
                  json_t *metrics, struct staged_set *outputs, struct error *err) {
    struct buffer page = {0}, scores = {0};
    struct embedded statistics = {dataset, &c->statistics};
    int rc = paths->predictions ? write_predictions(paths, c, dataset, outputs, err) : 0;
    if (rc == 0 && paths->statistics)
        rc = embeddings_write(paths->statistics, &statistics, ROW_PER_NODE, outputs, err);
    if (rc == 0 && paths->report && (rc = classifier_render_page(metrics, &page, err)) == 0)
        rc = staged_set_add_text(outputs, paths->report, &page, err);
    if (rc == 0 && paths->scores && (rc = json_format(metrics, &scores, err)) == 0)
        rc = staged_set_add_text(outputs, paths->scores, &scores, err);
    buffer_release(&page);
    buffer_release(&scores);
    return rc < 0 ? -1 : staged_set_sync(outputs, err);
}
