/* gae-ckpt: the options of each command, and the choice between the commands. */
#include "base/text.h"
#include "cmd/ckpt/commands.h"
#include "cmd/subcommands.h"

#define AT(field) offsetof(struct ckpt_request, field)
/* clang-format off */
#define CKPT_OPERAND {"CKPT", CLI_OPERAND, AT(checkpoint), NULL, "a prefix, one of its files, a directory, a run or a SavedModel", .required = true, .also = "checkpoint"}
#define PATTERN_OPERANDS {"PATTERN", CLI_OPERANDS, AT(patterns), NULL, "a name, a part of one, or a wildcard such as '*/weights'"}
#define ONLY_OPTION {"only", CLI_LIST, AT(patterns), "PATTERN", "take only the tensors that match; repeatable"}
#define JSON_OPTION CLI_JSON_OPTION(AT(json))
#define FORCE_OPTION {"force", CLI_FLAG, AT(force), NULL, "replace what is there"}
/* clang-format on */
enum { DIFF_TROUBLE = 2 };

static const struct command {
    int (*run)(const struct ckpt_request *request, struct error *err);
    struct cli cli;
} COMMANDS[] = {
    {ckpt_list,
     {.program = "gae-ckpt list",
      .usage = "CKPT [PATTERN]... [OPTION]...",
      .summary = "List the tensors with their types and shapes.",
      .examples = "  gae-ckpt list runs/pretrain '*/weights'",
      .options =
          (const struct cli_option[]){CKPT_OPERAND,
                                      PATTERN_OPERANDS,
                                      ONLY_OPTION,
                                      {"sha256", CLI_FLAG, AT(sha256), NULL, "add a hash of each tensor's values"},
                                      JSON_OPTION,
                                      {0}}}},
    {ckpt_show,
     {.program = "gae-ckpt show",
      .usage = "CKPT [PATTERN]... [OPTION]...",
      .summary = "Print values, with every digit, or their statistics.",
      .examples = "  gae-ckpt show model.ckpt dense/bias\n  gae-ckpt show model.ckpt --stats",
      .options = (const struct cli_option[]){CKPT_OPERAND,
                                             PATTERN_OPERANDS,
                                             ONLY_OPTION,
                                             {"stats", CLI_FLAG, AT(stats), NULL,
                                              "min, max and mean of the finite values; counts of NaN and infinity"},
                                             JSON_OPTION,
                                             {0}}}},
    {ckpt_verify,
     {.program = "gae-ckpt verify",
      .usage = "CKPT [--json]",
      .summary = "Check every checksum.",
      .examples = "  gae-ckpt verify model.ckpt-1000",
      .options = (const struct cli_option[]){CKPT_OPERAND, JSON_OPTION, {0}}}},
    {ckpt_latest,
     {.program = "gae-ckpt latest",
      .usage = "CKPT [--json]",
      .summary = "Print the prefix that CKPT stands for, such as a directory's latest.",
      .examples = "  gae-ckpt latest runs/pretrain/checkpoints",
      .options = (const struct cli_option[]){CKPT_OPERAND, JSON_OPTION, {0}}}},
    {ckpt_diff,
     {.program = "gae-ckpt diff",
      .usage = "A B [PATTERN]... [OPTION]...",
      .summary = "Compare two checkpoints.",
      .examples = "  gae-ckpt diff runs/finetune/restored runs/finetune/final",
      .options =
          (const struct cli_option[]){
              {"A", CLI_OPERAND, AT(checkpoint), NULL, "the older checkpoint", .required = true},
              {"B", CLI_OPERAND, AT(other), NULL, "the newer one", .required = true},
              PATTERN_OPERANDS,
              ONLY_OPTION,
              {"tolerance", CLI_REAL, AT(tolerance), "T", "ignore changes of at most T", .most = INT32_MAX},
              JSON_OPTION,
              {0}},
      .statuses = "  0   equal\n  1   different\n  2   trouble"}},
    {ckpt_export,
     {.program = "gae-ckpt export",
      .usage = "CKPT FILE [OPTION]...",
      .summary = "Write the tensors as .npz, .safetensors or .h5.",
      .examples = "  gae-ckpt export runs/pretrain weights.safetensors --only '*/weights'",
      .options =
          (const struct cli_option[]){
              CKPT_OPERAND,
              {"FILE", CLI_OPERAND, AT(other), NULL, "its suffix chooses the format", .required = true,
               .also = "output"},
              ONLY_OPTION,
              {"drop", CLI_LIST, AT(dropped), "PATTERN", "leave out the tensors that match; repeatable"},
              {"widen", CLI_FLAG, AT(widen), NULL, "write a type that the format lacks as a wider one"},
              FORCE_OPTION,
              JSON_OPTION,
              {0}}}},
    {ckpt_import,
     {.program = "gae-ckpt import",
      .usage = "FILE PREFIX [OPTION]...",
      .summary = "Make a checkpoint from the arrays of an .npz, .safetensors or .h5 file.",
      .examples = "  gae-ckpt import edited.npz edited/model.ckpt",
      .options =
          (const struct cli_option[]){
              {"FILE", CLI_OPERAND, AT(checkpoint), NULL, "recognised by its content", .required = true},
              {"PREFIX", CLI_OPERAND, AT(other), NULL, "the new checkpoint, or a directory for model.ckpt",
               .required = true, .also = "output"},
              FORCE_OPTION,
              JSON_OPTION,
              {0}}}},
};

static int run_command(const struct command *command, int argc, char **argv) {
    struct ckpt_request request = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&command->cli, argc, argv, &request, &status))
        return status;
    int rc = command->run(&request, &err);
    status = cli_finish(&command->cli, rc, &err);
    if (command->run != ckpt_diff)
        return status;
    return status == STATUS_DONE ? rc : DIFF_TROUBLE;
}

static const struct cli OVERVIEW = {
    .program = "gae-ckpt",
    .usage = "COMMAND [ARGUMENT]...",
    .summary =
        "Inspect and convert any TensorFlow checkpoint.\n\n"
        "It reads the formats V1 and V2, sharded or not, and the variables of a SavedModel, whatever the model.\n"
        "'gae-ckpt COMMAND --help' has a command's options.",
    .examples = "  gae-ckpt list runs/pretrain\n"
                "  gae-ckpt show model.ckpt --stats\n"
                "  gae-ckpt export model.ckpt weights.npz",
    .see_also = "gae, gae-rename, gae-run, docs/checkpoints.md",
};

int main(int argc, char **argv) {
    const struct cli *clis[COUNT_OF(COMMANDS)];
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        clis[i] = &COMMANDS[i].cli;
        if (argc > 1 && text_equal(argv[1], subcommand_name(clis[i])))
            return run_command(&COMMANDS[i], argc - 1, argv + 1);
    }
    return subcommands_overview(OVERVIEW, clis, COUNT_OF(clis), argc, argv);
}
