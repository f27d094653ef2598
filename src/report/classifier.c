#include "report/classifier.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/version.h"
#include "report/html.h"
#include "report/metrics_text.h"
#include "report/report.h"

enum {
    LONGEST_LABEL = 80,
    LONGEST_TEXT = 1000,
    MOST_PRINTED_CLASSES = 12,
    MOST_LISTED_CLASSES = 200,
    WIDEST_CONFUSION = 40
};

struct score_column {
    const char *title, *path[JSON_DEEPEST_PATH];
};

static const struct score_column OVERALL[] = {
    {"accuracy", {"accuracy"}},
    {"micro F1", {"micro_f1"}},
    {"macro F1", {"macro_f1"}},
    {"AUC", {"auc"}},
    {"AP", {"ap"}},
    {"F1, count known", {"known_count", "micro_f1"}},
    {"RMSE", {"rmse"}},
    {"MAE", {"mae"}},
    {"R squared", {"r2"}},
    {0},
};

static const struct score_column PER_CLASS[] = {
    {"precision", {"precision"}},
    {"recall", {"recall"}},
    {"F1", {"f1"}},
    {"AUC", {"auc"}},
    {"AP", {"ap"}},
    {"examples", {"support"}},
    {0},
};

/* A table of scores, for a terminal or for the page. It has the columns that `model` has. */
struct score_table {
    const struct score_column *columns;
    const json_t *model;
    bool is_html;
    struct buffer *out;
};

static void append_label(const struct score_table *t, const char *label) {
    if (t->is_html) {
        buffer_append_string(t->out, "<tr><th>");
        html_text(t->out, label, LONGEST_LABEL);
        buffer_append_string(t->out, "</th>");
    } else {
        buffer_printf(t->out, "%-24s", label);
    }
}

/* Without `scores`, the headings. */
static void append_row(const struct score_table *t, const char *label, const json_t *scores) {
    append_label(t, label);
    for (const struct score_column *column = t->columns; column->title; column++) {
        const json_t *value = json_at_path(scores, column->path);
        int width = t->is_html ? 0 : MAX((int)strlen(column->title), 9);
        if (!json_at_path(t->model, column->path))
            continue;
        buffer_append_string(t->out, t->is_html ? "<td>" : " ");
        if (!value)
            buffer_printf(t->out, "%*s", width, scores ? "-" : column->title);
        else if (json_is_integer(value))
            buffer_printf(t->out, "%*.0f", width, json_number_value(value));
        else if (fabs(json_number_value(value)) < 1e-3 && json_number_value(value) != 0)
            buffer_printf(t->out, "%*.3g", width, json_number_value(value));
        else
            buffer_printf(t->out, "%*.4f", width, json_number_value(value));
        buffer_append_string(t->out, t->is_html ? "</td>" : "");
    }
    buffer_append_string(t->out, t->is_html ? "</tr>\n" : "\n");
}

static void append_overall(json_t *group, bool is_html, struct buffer *out) {
    static const char *const TITLES[][2] = {{"majority", "always the commonest"},
                                            {"mean", "always the mean"},
                                            {"features", "features alone"},
                                            {"degree", "degree alone"}};
    struct score_table table = {OVERALL, group, is_html, out};
    append_row(&table, "", NULL);
    append_row(&table, "classifier", group);
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        const json_t *scores = json_object_get(json_object_get(group, "baselines"), TITLES[i][0]);
        if (scores)
            append_row(&table, TITLES[i][1], scores);
    }
}

static void append_classes(json_t *per_class, bool is_html, struct buffer *out) {
    struct score_table table = {PER_CLASS, NULL, is_html, out};
    const char *name;
    json_t *scores;
    size_t listed = 0;
    json_object_foreach (per_class, name, scores) {
        table.model = json_object_size(scores) > json_object_size(table.model) ? scores : table.model;
    }
    append_row(&table, "class", NULL);
    json_object_foreach (per_class, name, scores) {
        if (listed++ < MOST_LISTED_CLASSES)
            append_row(&table, name, scores);
    }
}

static void append_choice(json_t *chosen, struct buffer *text) {
    const json_t *threshold = json_object_get(chosen, "threshold"), *steps = json_object_get(chosen, "encoder_steps");
    const char *name, *separator = "", *positive = json_string_value(json_object_get(chosen, "positive_class"));
    double smoothing = json_number_value(json_object_get(chosen, "smoothing"));
    json_t *input;
    json_object_foreach (json_object_get(chosen, "inputs"), name, input) {
        const json_t *penalty = json_object_get(input, "penalty");
        buffer_printf(text, "%s%s %.0f%%", separator, name, 100 * json_number_value(json_object_get(input, "share")));
        if (penalty)
            buffer_printf(text, " (penalty %g)", json_number_value(penalty));
        separator = ", ";
    }
    buffer_append_string(text, *separator ? "" : "no input");
    if (smoothing > 0)
        buffer_printf(text, "; smoothing %.0f%%", 100 * smoothing);
    if (threshold && positive)
        buffer_printf(text, "; '%s' from a probability of %g", positive, json_number_value(threshold));
    else if (threshold && json_object_get(chosen, "may_give_none"))
        buffer_printf(text, "; each label from a probability of %g", json_number_value(threshold));
    else if (threshold)
        buffer_printf(text, "; the likeliest label, and others from a probability of %g", json_number_value(threshold));
    if (json_number_value(steps) > 0)
        buffer_printf(text, "; the encoder after %.0f steps on the labels", json_number_value(steps));
    else if (steps)
        buffer_append_string(text, "; the encoder as it was, since steps on the labels gained nothing");
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

void classifier_append_text(json_t *metrics, struct buffer *text) {
    json_t *group = json_object_get(metrics, "classifier"), *per_class = json_object_get(group, "per_class");
    const json_t *scored = json_object_get(group, "scored"), *warnings = json_object_get(metrics, "warnings");
    buffer_append_string(text, "chosen: ");
    append_choice(json_object_get(group, "chosen"), text);
    buffer_append_char(text, '\n');
    if (scored) {
        buffer_printf(text, "scores on %.0f %s:\n", json_number_value(scored), text_at(group, "of"));
        append_overall(group, false, text);
    }
    if (per_class && json_object_size(per_class) <= MOST_PRINTED_CLASSES)
        append_classes(per_class, false, text);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        buffer_printf(text, "warning: %s\n", json_string_value(json_array_get(warnings, i)));
    for (size_t i = 0; scored && metrics_caveat(metrics, i); i++)
        buffer_printf(text, "%s\n", metrics_caveat(metrics, i));
    for (size_t i = 0; i < text->size; i++) /* a class's name must not drive the terminal */
        if (text->data[i] != '\n' && ((unsigned char)text->data[i] < ' ' || text->data[i] == '\x7f'))
            text->data[i] = '?';
}

static void append_paragraph(struct buffer *page, const char *opening, const char *text) {
    buffer_append_string(page, opening);
    html_text(page, text, LONGEST_TEXT);
    buffer_append_string(page, ".</p>\n");
}

/* A cell's shade is its share of the row. */
static void render_confusion(const json_t *matrix, const json_t *classes, struct buffer *page) {
    struct score_table table = {.is_html = true, .out = page};
    size_t count = json_array_size(matrix);
    buffer_append_string(
        page, "<div class=\"row\"><section class=\"wide\"><h2>Confusion matrix</h2>\n<table>\n<tr><th></th>");
    for (size_t c = 0; c < count; c++) {
        buffer_append_string(page, "<td>");
        html_text(page, json_string_value(json_array_get(classes, c)), LONGEST_LABEL);
        buffer_append_string(page, "</td>");
    }
    buffer_append_string(page, "</tr>\n");
    for (size_t row = 0; row < count; row++) {
        const json_t *cells = json_array_get(matrix, row);
        double total = 0;
        for (size_t c = 0; c < count; c++)
            total += json_number_value(json_array_get(cells, c));
        append_label(&table, json_string_value(json_array_get(classes, row)));
        for (size_t c = 0; c < count; c++) {
            double cell = json_number_value(json_array_get(cells, c));
            buffer_printf(page, "<td style=\"background:rgba(60,120,216,%.2f)\">%.0f</td>", 0.6 * cell / fmax(total, 1),
                          cell);
        }
        buffer_append_string(page, "</tr>\n");
    }
    buffer_append_string(page,
                         "</table>\n<p>A row is a true class, and a column a predicted one.</p></section></div>\n");
}

static void render_predicted(const json_t *counts, const json_t *classes, struct buffer *page) {
    struct score_table table = {.is_html = true, .out = page};
    buffer_append_string(page, "<div class=\"row\"><section><h2>How often each class is predicted</h2>\n<table>\n");
    for (size_t c = 0; c < MIN(json_array_size(counts), MOST_LISTED_CLASSES); c++) {
        append_label(&table, json_string_value(json_array_get(classes, c)));
        buffer_printf(page, "<td>%.0f</td></tr>\n", json_number_value(json_array_get(counts, c)));
    }
    buffer_append_string(page, "</table></section></div>\n");
}

static void render_scores(json_t *group, struct buffer *page) {
    json_t *per_class = json_object_get(group, "per_class"), *confusion = json_object_get(group, "confusion");
    buffer_append_string(page,
                         "<div class=\"row\"><section class=\"wide\"><h2>Scores beside baselines</h2>\n<table>\n");
    if (json_object_get(group, "scored"))
        append_overall(group, true, page);
    append_paragraph(page, "</table>\n<p>Protocol: ", text_at(group, "protocol"));
    buffer_append_string(page, "</section></div>\n");
    if (per_class) {
        buffer_append_string(page, "<div class=\"row\"><section class=\"wide\"><h2>Each class</h2>\n<table>\n");
        append_classes(per_class, true, page);
        buffer_append_string(page, "</table>\n");
        if (json_object_size(per_class) > MOST_LISTED_CLASSES)
            buffer_append_string(page, "<p>The other classes are in metrics.json.</p>");
        buffer_append_string(page, "</section></div>\n");
    }
    if (confusion && json_array_size(confusion) <= WIDEST_CONFUSION)
        render_confusion(confusion, json_object_get(group, "classes"), page);
}

int classifier_render_page(json_t *metrics, struct buffer *page, struct error *err) {
    json_t *group = json_object_get(metrics, "classifier");
    const json_t *warnings = json_object_get(metrics, "warnings"), *graphs = json_object_get(metrics, "graphs");
    struct buffer choice = {0};
    report_open_page(page);
    buffer_printf(page, "<header><h1>%s report</h1>\n<p>",
                  text_equal(text_at(group, "task"), "regression") ? "Regression" : "Classifier");
    if (graphs)
        buffer_printf(page, "%.0f graphs, ", json_number_value(graphs));
    buffer_printf(page, "%.0f nodes; %.0f %s scored</p></header>\n",
                  json_number_value(json_object_get(metrics, "nodes")),
                  json_number_value(json_object_get(group, "scored")), text_at(group, "of"));
    for (size_t i = 0; i < json_array_size(warnings); i++)
        append_paragraph(page, "<p class=\"caveat\"><strong>Warning:</strong> ",
                         json_string_value(json_array_get(warnings, i)));
    for (size_t i = 0; metrics_caveat(metrics, i); i++)
        buffer_printf(page, "<p class=\"caveat\">%s</p>\n", metrics_caveat(metrics, i));
    if (json_object_get(group, "predicted"))
        render_predicted(json_object_get(group, "predicted"), json_object_get(group, "classes"), page);
    render_scores(group, page);
    append_choice(json_object_get(group, "chosen"), &choice);
    append_paragraph(page, "<div class=\"row\"><section><h2>What cross-validation chose</h2>\n<p>",
                     buffer_text(&choice));
    buffer_append_string(page, "</section></div>\n<footer>gae " GAE_VERSION "</footer>\n</body>\n</html>\n");
    page->failed |= choice.failed;
    buffer_release(&choice);
    return buffer_check(page, err);
}
