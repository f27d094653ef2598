#include "base/text.h"
#include "ckpt/commands.h"

#define AT(field) offsetof(struct ckpt_request, field)
/* clang-format off */
#define CKPT_OPERAND {"CKPT", CLI_OPERAND, AT(checkpoint), NULL, "a prefix, one of its files, a directory, a run or a SavedModel", true}
#define PATTERN_OPERANDS {"PATTERN", CLI_OPERANDS, AT(patterns), NULL, "a name, a part of one, or a wildcard such as '*/weights'"}
#define ONLY_OPTION {"only", CLI_LIST, AT(patterns), "PATTERN", "take only the tensors that match; repeatable"}
#define JSON_OPTION {"json", CLI_FLAG, AT(json), NULL, "print one JSON document"}
#define FORCE_OPTION {"force", CLI_FLAG, AT(force), NULL, "replace what is there"}
/* clang-format on */
#define COMMAND_NAMES "list, show, verify, diff, latest, export or import"
enum { DIFF_TROUBLE = 2 };

static const struct command {
    const char *name;
    int (*run)(const struct ckpt_request *request, struct error *err);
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
    {"show",
     ckpt_show,
     {"gae-ckpt show", "CKPT [PATTERN]... [OPTION]...", "Print values, with every digit, or their statistics.",
      "  gae-ckpt show model.ckpt dense/bias\n  gae-ckpt show model.ckpt --stats",
      (const struct cli_option[]){
          CKPT_OPERAND,
          PATTERN_OPERANDS,
          ONLY_OPTION,
          {"stats", CLI_FLAG, AT(stats), NULL, "min, max and mean of the finite values; counts of NaN and infinity"},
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
    {"diff",
     ckpt_diff,
     {"gae-ckpt diff", "A B [PATTERN]... [OPTION]...",
      "Compare two checkpoints. Status 0: equal; 1: different; 2: trouble.",
      "  gae-ckpt diff runs/finetune/restored runs/finetune/final",
      (const struct cli_option[]){
          {"A", CLI_OPERAND, AT(checkpoint), NULL, "the older checkpoint", true},
          {"B", CLI_OPERAND, AT(other), NULL, "the newer one", true},
          PATTERN_OPERANDS,
          ONLY_OPTION,
          {"tolerance", CLI_REAL, AT(tolerance), "T", "ignore changes of at most T", .most = INT32_MAX},
          JSON_OPTION,
          {0}}}},
    {"export",
     ckpt_export,
     {"gae-ckpt export", "CKPT FILE [OPTION]...", "Write the tensors as .npz, .safetensors or .h5.",
      "  gae-ckpt export runs/pretrain weights.safetensors --only '*/weights'",
      (const struct cli_option[]){
          CKPT_OPERAND,
          {"FILE", CLI_OPERAND, AT(other), NULL, "its suffix chooses the format", true},
          ONLY_OPTION,
          {"drop", CLI_LIST, AT(dropped), "PATTERN", "leave out the tensors that match; repeatable"},
          {"widen", CLI_FLAG, AT(widen), NULL, "write a type that the format lacks as a wider one"},
          FORCE_OPTION,
          {0}}}},
    {"import",
     ckpt_import,
     {"gae-ckpt import", "FILE PREFIX [--force]",
      "Make a checkpoint from the arrays of an .npz, .safetensors or .h5 file.",
      "  gae-ckpt import edited.npz edited/model.ckpt",
      (const struct cli_option[]){
          {"FILE", CLI_OPERAND, AT(checkpoint), NULL, "recognised by its content", true},
          {"PREFIX", CLI_OPERAND, AT(other), NULL, "the new checkpoint, or a directory for model.ckpt", true},
          FORCE_OPTION,
          {0}}}},
};

static const struct cli OVERVIEW = {
    "gae-ckpt",
    "COMMAND ...",
    "Inspect and convert any TensorFlow checkpoint. 'gae-ckpt COMMAND --help' has the details.",
    "  gae-ckpt list runs/pretrain\n  gae-ckpt show model.ckpt --stats\n  gae-ckpt export model.ckpt weights.npz",
    (const struct cli_option[]){{"COMMAND", CLI_OPERAND, AT(checkpoint), NULL, COMMAND_NAMES, true},
                                {"...", CLI_OPERANDS, AT(patterns), NULL, "its arguments"},
                                {0}},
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

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < COUNT_OF(COMMANDS); i++)
        if (text_equal(argv[1], COMMANDS[i].name))
            return run_command(&COMMANDS[i], argc - 1, argv + 1);
    struct ckpt_request request = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&OVERVIEW, argc > 2 ? 2 : argc, argv, &request, &status))
        return status;
    error_set(&err, "choose " COMMAND_NAMES, "unknown command '%s'", argv[1]);
    return cli_usage_error(&OVERVIEW, &err);
}
