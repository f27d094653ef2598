/* gae-resave: its options, and what it prints. */
#include <inttypes.h>

#include "base/json.h"
#include "base/notice.h"
#include "cmd/cli.h"
#include "train/resave.h"

struct settings {
    const char *checkpoints, *target;
    bool json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"CHECKPOINTS", CLI_OPERAND, AT(checkpoints), NULL, "the --dir of gae-train", .required = true, .also = "dir"},
    {"DIR", CLI_OPERAND, AT(target), NULL, "where model.ckpt and its state file go", .required = true,
     .also = "output"},
    CLI_MEMORY_OPTION,
    CLI_JSON_OPTION(AT(json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-resave",
    .usage = "CHECKPOINTS DIR [--json]",
    .summary =
        "Copy a run's chosen checkpoint to a directory that stands alone.\n\n"
        "That is the step with the best validation AUC, or the last step if there is no validation set or the config\n"
        "says \"keep\": \"last\". The directory can be moved, restored from, and read by TensorFlow.",
    .examples = "  gae-resave runs/pretrain/checkpoints runs/pretrain/final",
    .options = OPTIONS,
    .see_also = "gae, gae-train, gae-eval, docs/pipeline.md",
};

static int print_outcome(const struct settings *s, const struct resave_outcome *outcome, struct error *err) {
    notice("'%s' %s holds step %" PRId64 ", %s%s", s->target, outcome->unchanged ? "already" : "now", outcome->step,
           outcome->best_by ? "which has the best " : "the last", outcome->best_by ? outcome->best_by : "");
    return s->json ? json_print(json_pack("{s:o}", "directory", json_from_bytes(s->target)), err) : 0;
}

int main(int argc, char **argv) {
    struct settings s = {0};
    struct error err = {0};
    struct resave_outcome outcome;
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    int rc = resave_run(s.checkpoints, s.target, &outcome, &err);
    if (rc == 0)
        rc = print_outcome(&s, &outcome, &err);
    return cli_finish(&CLI, rc, &err);
}
