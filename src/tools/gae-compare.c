#include <stdio.h>

#include "eval/comparison.h"

struct settings {
    struct cli_list runs;
    const char *output;
    bool json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"RUN", CLI_OPERANDS, AT(runs), NULL, "the folder of one seed of 'make compare'", true},
    {"output", CLI_TEXT, AT(output), "compare.json", "also write the figures here"},
    {"json", CLI_FLAG, AT(json), NULL, "print them as JSON"},
    {0},
};

static const struct cli CLI = {
    "gae-compare",
    "RUN... [OPTION]...",
    "Tabulate the scores of training from scratch, of restoring only and of fine-tuning, over seeds.",
    "  gae-compare runs/compare/seed-* --json",
    OPTIONS,
};

static int show(json_t *comparison, bool as_json, struct error *err) {
    struct buffer text = {0};
    if (as_json)
        return json_print(json_incref(comparison), err);
    comparison_tabulate(comparison, &text);
    int rc = buffer_check(&text, err);
    if (rc == 0)
        fputs(buffer_text(&text), stdout);
    buffer_release(&text);
    return rc;
}

int main(int argc, char **argv) {
    struct settings s = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    json_t *comparison = comparison_make(&s.runs, &err);
    int rc = !comparison || (s.output && json_publish(json_incref(comparison), s.output, &err) < 0)
                 ? -1
                 : show(comparison, s.json, &err);
    json_decref(comparison);
    return cli_finish(&CLI, rc, &err);
}
