/* Command lines: GNU-style options from a table, help, and the exit statuses that all programs share. */
#ifndef GAE_CMD_CLI_H
#define GAE_CMD_CLI_H

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/option_values.h"

enum exit_status { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_STOPPED = 75 };

enum { CLI_MOST_OPTIONS = 96 };

/* The kinds of row in a table of options, each with the type of the field that it fills. Strings are borrowed from
 * argv. */
enum cli_kind {
    CLI_FLAG,    /* bool */
    CLI_TEXT,    /* const char * */
    CLI_INTEGER, /* int64_t, from `least` to `most` */
    CLI_REAL,    /* double, from `least` to `most` */
    CLI_MEMORY, /* none; the program then keeps within a limit (base/spill.h), which is GAE_MEMORY unless it is given */
    CLI_LIST,   /* struct option_values */
    CLI_OPERAND,  /* const char *; given by position */
    CLI_OPERANDS, /* struct option_values; all that are left */
    CLI_HEADING,  /* none; --help puts `name` over the rows that follow */
    CLI_TERM,     /* none; a row that only --help shows */
};

/* A row in a program's table of options. `offset` is that of the field that it fills in the program's settings. */
struct cli_option {
    const char *name;
    enum cli_kind kind;
    size_t offset;
    const char *value_name;
    const char *help;
    bool required;
    int64_t least, most;
    const char *also; /* another spelling; for an operand, the option that may stand for it */
};

/* clang-format off */
#define CLI_JSON_OPTION(at) {"json", CLI_FLAG, (at), NULL, "print the result as one JSON document"}
#define CLI_MEMORY_OPTION \
    {"memory", CLI_MEMORY, 0, "SIZE", "the most memory to use, such as 4G (default: the machine's, or the job's)"}
/* clang-format on */
#define CLI_STATUSES "  0   done\n  1   failed\n  2   wrong usage"
#define CLI_STATUSES_WITH_STOP CLI_STATUSES "\n  75  stopped early and saved; the same command goes on"

struct cli {
    const char *program, *usage;
    const char *summary; /* one line that names the job, and then any paragraphs */
    const char *examples;
    const struct cli_option *options; /* ends with a NULL name */
    const char *see_also;             /* programs and pages of docs/, with commas between; or NULL */
    const char *statuses;             /* NULL for CLI_STATUSES */
};

/* Set up a program's diagnostics and fill `settings` from the arguments. Returns false when the program should exit
 * with `*status`: after --help, --version or a usage error, all of which it has printed. */
bool cli_parse(const struct cli *cli, int argc, char **argv, void *settings, int *status);
/* Print `err` as wrong usage and return the status for that. */
int cli_usage_error(const struct cli *cli, const struct error *err);
/* Write `text` to stdout, unless an append to it failed, and release it. */
int cli_print(struct buffer *text, struct error *err);
/* The exit status for a library's result. Prints `err` if `rc` is negative, and notices a failed write to stdout. */
int cli_finish(const struct cli *cli, int rc, struct error *err);

#endif
