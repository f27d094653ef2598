#include <stdio.h>

#include "base/text.h"
#include "ckpt/inspect.h"

#define AT(field) offsetof(struct inspect_request, field)
/* clang-format off */
#define CKPT_OPERAND {"CKPT", CLI_OPERAND, AT(checkpoint), NULL, "a prefix, one of its files, a directory, a run or a SavedModel", true}
#define PATTERN_OPERANDS {"PATTERN", CLI_OPERANDS, AT(patterns), NULL, "a name, a part of one, or a wildcard such as '*/weights'"}
#define ONLY_OPTION {"only", CLI_LIST, AT(patterns), "PATTERN", "take only the tensors that match; repeatable"}
#define JSON_OPTION {"json", CLI_FLAG, AT(json), NULL, "print one JSON document"}
/* clang-format on */

static const struct command {
    const char *name;
    int (*run)(const struct inspect_request *request, struct error *err);
    struct cli cli;
} COMMANDS[] = {
    {"list",
     ckpt_list,
     {"gae-ckpt list", "CKPT [PATTERN]... [OPTION]...", "List the tensors with their types and shapes.",
      "  gae-ckpt list runs/pretrain '*/weights'",
      (const struct cli_option[]){CKPT_OPERAND,
                                  PATTERN_OPERANDS,
                                  ONLY_OPTION,
                                  {"sha256", CLI_FLAG, AT(sha256), NULL, "add a hash of each tensor's values"},
                                  JSON_OPTION,
                                  {0}}}},
    {"verify",
     ckpt_verify,
     {"gae-ckpt verify", "CKPT", "Check every checksum.", "  gae-ckpt verify model.ckpt-1000",
      (const struct cli_option[]){CKPT_OPERAND, JSON_OPTION, {0}}}},
    {"latest",
     ckpt_latest,
     {"gae-ckpt latest", "DIR", "Print the prefix of a directory's latest checkpoint.",
      "  gae-ckpt latest runs/pretrain/checkpoints", (const struct cli_option[]){CKPT_OPERAND, JSON_OPTION, {0}}}},
};

static int run_command(const struct command *command, int argc, char **argv) {
    struct inspect_request request = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&command->cli, argc, argv, &request, &status))
        return status;
    return cli_finish(&command->cli, command->run(&request, &err), &err);
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < COUNT_OF(COMMANDS); i++)
        if (text_equal(argv[1], COMMANDS[i].name))
            return run_command(&COMMANDS[i], argc - 1, argv + 1);
    return 2;
}
