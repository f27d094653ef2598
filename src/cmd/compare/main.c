/* gae-compare: tabulates the scores of several seeds. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "cmd/cli.h"
#include "cmd/compare/tables.h"
#include "cmd/compare/unlike_runs.h"
#include "eval/comparison.h"
#include "eval/decline.h"
#include "eval/headline.h"

struct settings {
    struct option_values runs;
    const char *output, *seeds, *against;
    double edge_loss;
    bool breaks, json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"RUN", CLI_OPERANDS, AT(runs), NULL, "the folder of one seed of 'gae compare'", .required = true},
    {"seeds", CLI_TEXT, AT(seeds), "N,N...", "instead, give the mean and spread of the runs RUN/seed-N of any goal"},
    {"against", CLI_TEXT, AT(against), "EARLIER", "instead, list the ways in which RUN is clearly worse than that run"},
    {"edge-loss", CLI_REAL, AT(edge_loss), "SHARE",
     "with --against: the share of its edges that may be gone (default 0.2)", .least = 0, .most = 1},
    {"breaks", CLI_FLAG, AT(breaks), NULL, "list only a fresh encoder and, with --against, lost feature columns"},
    {"output", CLI_TEXT, AT(output), "compare.json", "also write the figures here"},
    CLI_JSON_OPTION(AT(json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-compare",
    .usage = "RUN... [OPTION]...",
    .summary = "Tabulate whether pretraining helped.\n\n"
               "For each score it gives the mean and deviation over the seeds of training from scratch, of restoring "
               "only and\n"
               "of fine-tuning, and in how many seeds fine-tuning won. 'gae compare' makes the runs that it reads.",
    .examples = "  gae-compare runs/compare/seed-* --json\n  gae-compare runs/pretrain --seeds 0,1,2",
    .options = OPTIONS,
    .see_also = "gae, gae-eval, docs/finetuning.md",
};

static bool lists_declines(const struct settings *s) {
    return s->against || s->breaks;
}

static int list_runs(const struct settings *s, struct names *runs, struct error *err) {
    for (size_t i = 0; !s->seeds && i < s->runs.count; i++)
        if (names_add(runs, s->runs.items[i].value, err) < 0)
            return -1;
    for (const char *seed = s->seeds; seed;) {
        const char *comma = strchr(seed, ',');
        char *folder = alloc_format(err, "%s/seed-%.*s", s->runs.items[0].value, (int)strcspn(seed, ","), seed);
        bool is_added = folder && names_add(runs, folder, err) >= 0;
        free(folder);
        if (!is_added)
            return -1;
        seed = comma ? comma + 1 : NULL;
    }
    return 0;
}

/* A mean hides what gae-eval had to say of each run, so the warnings of the first that has any are repeated. */
static void repeat_warnings(const struct names *runs) {
    struct error unreadable;
    size_t warned = 0;
    for (size_t i = 0; i < runs->count; i++) {
        json_t *metrics = headline_read_metrics(runs->items[i], "metrics.json", &unreadable);
        const json_t *warnings = json_object_get(metrics, "warnings");
        for (size_t j = 0; !warned && json_is_string(json_array_get(warnings, j)); j++)
            notice_warning("'%s': %s", runs->items[i], json_string_value(json_array_get(warnings, j)));
        warned += json_array_size(warnings) > 0;
        json_decref(metrics);
    }
    if (warned > 1)
        notice_warning("%zu of the %zu runs have warnings in their metrics.json", warned, runs->count);
}

static json_t *make_figures(const struct settings *s, struct error *err) {
    struct names runs = {0};
    json_t *figures = NULL;
    if (s->breaks)
        return declines_find_breaks(s->runs.items[0].value, s->against, err);
    if (s->against)
        return declines_find(s->runs.items[0].value, s->against, s->edge_loss, err);
    if (list_runs(s, &runs, err) == 0)
        figures = s->seeds ? headline_over_runs(&runs, err) : comparison_make(&s->runs, err);
    if (figures) {
        warn_of_unlike_runs(&runs);
        repeat_warnings(&runs);
    }
    names_release(&runs);
    return figures;
}

static int publish_and_show(const struct settings *s, json_t *figures, struct error *err) {
    struct buffer text = {0};
    if (s->output && json_publish(json_incref(figures), s->output, err) < 0)
        return -1;
    if (s->json)
        return json_print(json_incref(figures), err);
    for (size_t i = 0; lists_declines(s) && i < json_array_size(figures); i++)
        buffer_printf(&text, "%s\n", json_string_value(json_array_get(figures, i)));
    if (s->seeds)
        tabulate_seeds(figures, &text);
    else if (!lists_declines(s))
        tabulate_comparison(figures, &text);
    return cli_print(&text, err);
}

static int check_usage(const struct settings *s, struct error *err) {
    if (s->seeds && s->runs.count > 1)
        return error_set(err, NULL, "--seeds takes one RUN, the folder that holds the seeds");
    if (lists_declines(s) && (s->seeds || s->runs.count > 1))
        return error_set(err, NULL, "%s takes one RUN, and no --seeds", s->against ? "--against" : "--breaks");
    if (s->edge_loss >= 0 && (!s->against || s->breaks))
        return error_set(err, NULL, "--edge-loss goes with --against, and not with --breaks");
    for (size_t i = 0; i < s->runs.count; i++)
        for (size_t j = 0; j < i; j++)
            if (path_same_file(s->runs.items[j].value, s->runs.items[i].value))
                return error_set(err, "give each run once", "'%s' and '%s' are one run, which would count as two seeds",
                                 s->runs.items[j].value, s->runs.items[i].value);
    return 0;
}

int main(int argc, char **argv) {
    struct settings s = {.edge_loss = -1};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s, &err) < 0)
        return cli_usage_error(&CLI, &err);
    if (s.edge_loss < 0)
        s.edge_loss = SHARP_SHRINKAGE;
    json_t *figures = make_figures(&s, &err);
    int rc = figures ? publish_and_show(&s, figures, &err) : -1;
    json_decref(figures);
    return cli_finish(&CLI, rc, &err);
}
