/* Command lines: GNU-style options from a table, help, and the exit statuses that all programs share. */
#ifndef GAE_BASE_CLI_H
#define GAE_BASE_CLI_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define GAE_VERSION "0.1.0"

enum exit_status { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_STOPPED = 75 };

enum { CLI_MOST_REPEATS = 256, CLI_MOST_OPTIONS = 64 };

/* The values of repeatable options, in the order given. Several options may share one list. */
struct cli_list {
    size_t count;
    struct cli_item {
        const char *option, *value;
    } items[CLI_MOST_REPEATS];
};

/* Each kind, with the type of the field that it fills. Strings are borrowed from argv. */
enum cli_kind {
    CLI_FLAG,     /* bool */
    CLI_TEXT,     /* const char * */
    CLI_INTEGER,  /* int64_t, from `least` to `most` */
    CLI_REAL,     /* double, from `least` to `most` */
    CLI_LIST,     /* struct cli_list */
    CLI_OPERAND,  /* const char *; given by position */
    CLI_OPERANDS, /* struct cli_list; all that are left */
};

struct cli_option {
    const char *name;
    enum cli_kind kind;
    size_t offset;
    const char *value_name;
    const char *help;
    bool required;
    int64_t least, most;
};

struct cli {
    const char *program, *usage, *summary, *examples;
    const struct cli_option *options; /* ends with a NULL name */
};

/* Set up a program's diagnostics and fill `settings` from the arguments. Returns false when the program should exit
 * with `*status`: after --help, --version or a usage error, all of which it has printed. */
bool cli_parse(const struct cli *cli, int argc, char **argv, void *settings, int *status);
/* Print `err` as wrong usage and return the status for that. */
int cli_usage_error(const struct cli *cli, const struct error *err);
/* The exit status for a library's result. Prints `err` if `rc` is negative, and notices a failed write to stdout. */
int cli_finish(const struct cli *cli, int rc, struct error *err);

#endif
