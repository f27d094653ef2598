#include "base/cli.h"
#include "train/resave.h"

struct settings {
    const char *checkpoints, *target;
};

static const struct cli_option OPTIONS[] = {
    {"CHECKPOINTS", CLI_OPERAND, offsetof(struct settings, checkpoints), NULL, "the --dir of gae-train", true},
    {"DIR", CLI_OPERAND, offsetof(struct settings, target), NULL, "where model.ckpt and its state file go", true},
    {0},
};

static const struct cli CLI = {
    "gae-resave",
    "CHECKPOINTS DIR",
    "Copy a run's chosen checkpoint to a directory that stands alone: the step with the best validation\n"
    "AUC, or the last step if there is no validation set or the config says \"keep\": \"last\".",
    "  gae-resave runs/pretrain/checkpoints runs/pretrain/final",
    OPTIONS,
};

int main(int argc, char **argv) {
    struct settings s = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    int rc = resave_run(s.checkpoints, s.target, &err);
    return cli_finish(&CLI, rc, &err);
}
