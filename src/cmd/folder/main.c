#include <stdlib.h>

#include "base/text.h"
#include "cmd/folder/commands.h"
#include "cmd/subcommands.h"

#define AT(field) offsetof(struct folder_request, field)
/* clang-format off */
#define RUN_OPERAND {"RUN", CLI_OPERAND, AT(path), NULL, "the run folder", .required = true}
#define STAGE_OPERAND {"STAGE", CLI_OPERAND, AT(stage), NULL, \
    "load, build, restore, train, resave, evaluate, scratch-train, scratch-resave or baselines", .required = true}
#define LAST_OPERAND {"LAST", CLI_OPERAND, AT(stage), NULL, "the last stage needed: load, build or restore", .required = true}
#define SETTING_OPERANDS {"SETTING", CLI_OPERANDS, AT(variables), NULL, "KEY=VALUE, as in RUN/settings"}
#define FILE_OPTIONS {"file", CLI_LIST, AT(report.files), "F", "a file that the stage's options make it read; repeatable"}, \
    {"output", CLI_LIST, AT(report.outputs), "F", "one that they make it write; repeatable"}
/* clang-format on */
#define COMMAND_STATUSES "  N   that of COMMAND\n  1   failed\n  2   wrong usage\n  75  stopped"

static const struct cli_option SHOW[] = {
    RUN_OPERAND,
    CLI_JSON_OPTION(AT(json)),
    {"null", CLI_FLAG, AT(null), NULL, "for scripts: each KEY=VALUE and a NUL, from the plan if there is one"},
    {0},
};
static const struct cli_option HOLD[] = {
    RUN_OPERAND,
    {"quiet", CLI_FLAG, AT(quiet), NULL, "send all output to RUN/logs/pipeline.log, and print only a failure"},
    {0},
};
static const struct cli_option LOG[] = {
    {"LOG", CLI_OPERAND, AT(path), NULL, "the file to append to", .required = true},
    {"mpirun", CLI_FLAG, AT(mpirun), NULL, "COMMAND is mpirun, which only SIGUSR1 stops gently"},
    {0},
};
static const struct cli_option REUSE[] = {RUN_OPERAND, LAST_OPERAND, SETTING_OPERANDS, {0}};
static const struct cli_option PLAN[] = {
    RUN_OPERAND,
    LAST_OPERAND,
    SETTING_OPERANDS,
    {"whole", CLI_FLAG, AT(whole), NULL, "the goal runs every stage"},
    {"force", CLI_TEXT, AT(force), "1|changed", "as Make's FORCE"},
    {0},
};
static const struct cli_option CHECK[] = {
    RUN_OPERAND,
    {"output", CLI_LIST, AT(report.outputs), "F", "a file that the evaluation will write; repeatable"},
    {"tag", CLI_TEXT, AT(tag), "TAG", "RUN is one of several seeds, whose outputs get this in their names"},
    {0},
};
static const struct cli_option BEGIN[] = {
    RUN_OPERAND,
    STAGE_OPERAND,
    {"fingerprint", CLI_TEXT, AT(report.digest), "DIGEST", "load: what gae-load --fingerprint printed"},
    FILE_OPTIONS,
    {"goal", CLI_INTEGER, AT(report.goal), "N", "train: the step that it would train to", .most = INT64_MAX},
    {0},
};
static const struct cli_option END[] = {
    RUN_OPERAND,
    STAGE_OPERAND,
    {"status", CLI_INTEGER, AT(report.status), "N", "the exit status of its program (default 0)", .most = 255},
    {"fingerprint", CLI_TEXT, AT(report.digest), "DIGEST",
     "what gae-build --fingerprint printed, or begin for evaluate"},
    FILE_OPTIONS,
    {0},
};
static const struct cli_option PUBLISH[] = {
    RUN_OPERAND,
    {"start", CLI_TEXT, AT(start), "DIGEST", "of the checkpoint, for a run that restores none"},
    {"continue-with", CLI_TEXT, AT(hints.continuing), "COMMAND", "for a hint: how to go on with the recorded run"},
    {"hint", CLI_TEXT, AT(hints.instead), "TEXT",
     "what to advise in place of FORCE=1, if the folder holds another run"},
    {0},
};
static const struct cli_option FINISH[] = {RUN_OPERAND, {0}};

static const struct command {
    int (*run)(const struct folder_request *request, struct error *err);
    bool takes_command;
    struct cli cli;
} COMMANDS[] = {
    {.run = folder_show,
     .cli = {.program = "gae-folder show",
             .usage = "RUN [--json]",
             .summary = "Print a run's settings, and which of its files the pipeline may replace.",
             .examples = "  gae-folder show runs/pretrain",
             .options = SHOW}},
    {.run = folder_hold,
     .takes_command = true,
     .cli = {.program = "gae-folder hold",
             .usage = "RUN [--quiet] -- COMMAND...",
             .summary = "Run a command while holding the folder's lock.",
             .examples = "  gae-folder hold runs/pretrain -- cp -r runs/pretrain/final backup",
             .options = HOLD,
             .statuses = COMMAND_STATUSES}},
    {.run = folder_log,
     .takes_command = true,
     .cli = {.program = "gae-folder log",
             .usage = "LOG [--mpirun] -- COMMAND...",
             .summary = "Run a stage's program, with its messages copied to a log, and pass a stop on to it.",
             .examples = "  gae-folder log run/logs/resave.log -- gae-resave run/checkpoints run/final",
             .options = LOG,
             .statuses = COMMAND_STATUSES}},
    {.run = folder_reuse,
     .cli = {.program = "gae-folder reuse",
             .usage = "RUN LAST [SETTING]...",
             .summary = "Go on with the dataset and the model that the run has, under these settings.",
             .examples = "  gae-folder reuse run build STEPS=500",
             .options = REUSE,
             .statuses = CLI_STATUSES "\n  3   the run lacks one of them"}},
    {.run = folder_plan,
     .cli = {.program = "gae-folder plan",
             .usage = "RUN LAST [SETTING]... [OPTION]...",
             .summary = "Begin to prepare a run in a staging folder, and print the last stage of that.",
             .examples = "  gae-folder plan run build kind=pretrain DATA=edges.csv --whole",
             .options = PLAN}},
    {.run = folder_check,
     .cli = {.program = "gae-folder check",
             .usage = "RUN [OPTION]...",
             .summary = "Fail if the evaluation would write over someone else's file in the folder.",
             .examples = "  gae-folder check run --output run/links.csv",
             .options = CHECK}},
    {.run = folder_begin,
     .cli = {.program = "gae-folder begin",
             .usage = "RUN STAGE [OPTION]...",
             .summary = "Tell whether a stage is out of date, and if so claim the names that it will write.",
             .examples = "  gae-folder begin run resave",
             .options = BEGIN,
             .statuses = "  0   the stage has work to do\n  1   failed\n  2   wrong usage\n  3   it is up to date\n  4 "
                         "  ask again with --goal"}},
    {.run = folder_end,
     .cli = {.program = "gae-folder end",
             .usage = "RUN STAGE [OPTION]...",
             .summary = "Record what a stage wrote. For evaluate, standard input is what it printed.",
             .examples = "  gae-folder end run train --status 75",
             .options = END}},
    {.run = folder_publish,
     .cli = {.program = "gae-folder publish",
             .usage = "RUN [OPTION]...",
             .summary = "Move what was prepared into the run, unless results would be mixed or lost.",
             .examples = "  gae-folder publish run",
             .options = PUBLISH}},
    {.run = folder_finish,
     .cli = {.program = "gae-folder finish",
             .usage = "RUN",
             .summary = "Note that a forced goal is done, so that the same command would start it again.",
             .examples = "  gae-folder finish run",
             .options = FINISH}},
};

static const struct cli OVERVIEW = {
    .program = "gae-folder",
    .usage = "COMMAND [ARGUMENT]...",
    .summary = "Keep a run folder for the pipeline.\n\n"
               "It holds the folder's lock, records its settings and files, tells which stages are out of date, and\n"
               "replaces a run without losing it. 'show' is for people, and the other commands are for the pipeline's\n"
               "scripts. 'gae-folder COMMAND --help' has a command's options.",
    .examples = "  gae-folder show runs/pretrain\n  gae-folder show runs/pretrain --json",
    .options =
        &(const struct cli_option){"--json", CLI_TERM, .help = "with show: print the result as one JSON document"},
    .see_also = "gae, docs/pipeline.md",
};

static int run_command(const struct command *command, int argc, char **argv) {
    /* The pipeline names its goal, under which the lock is held and errors are reported. */
    const char *goal = getenv("GAE_GOAL");
    struct cli reporter = {.program = goal && *goal ? goal : command->cli.program};
    struct folder_request request = {.goal = reporter.program, .report = {.digest = "", .goal = -1}};
    struct error err = {0};
    int status;
    for (int i = 1; command->takes_command && i + 1 < argc; i++) {
        if (text_equal(argv[i], "--")) {
            request.command = argv + i + 1;
            argc = i;
        }
    }
    if (!cli_parse(&command->cli, argc, argv, &request, &status))
        return status;
    if (command->takes_command && !request.command) {
        error_set(&err, NULL, "a command is required, after --");
        return cli_usage_error(&command->cli, &err);
    }
    int rc = command->run(&request, &err);
    status = cli_finish(&reporter, rc, &err);
    return status == STATUS_DONE ? rc : status;
}

int main(int argc, char **argv) {
    const struct cli *clis[COUNT_OF(COMMANDS)];
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        clis[i] = &COMMANDS[i].cli;
        if (argc > 1 && text_equal(argv[1], subcommand_name(clis[i])))
            return run_command(&COMMANDS[i], argc - 1, argv + 1);
    }
    return subcommands_overview(OVERVIEW, clis, COUNT_OF(clis), argc, argv);
}
