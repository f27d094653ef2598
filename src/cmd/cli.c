#include "cmd/cli.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/match.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/spill.h"
#include "base/text.h"
#include "base/version.h"
#include "cmd/cli_help.h"
#include "sys/capacity.h"

/* Messages quote users' files, whose control characters must not drive the terminal. */
static void print_safely(const char *label, const char *text, size_t length) {
    fputs(label, stderr);
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if ((byte < ' ' && byte != '\t') || byte == 0x7F)
            fprintf(stderr, "\\x%02x", byte);
        else
            fputc(byte, stderr);
    }
    fputc('\n', stderr);
}

static void print_notice(enum notice_level level, const char *text) {
    print_safely(level == NOTICE_WARNING ? "warning: " : "", text, strlen(text));
}

static void print_error(const struct cli *cli, const struct error *err) {
    fputs(cli->program, stderr);
    print_safely(": error: ", err->message, strlen(err->message));
    for (const char *line = err->hint; *line;) {
        size_t length = strcspn(line, "\n");
        print_safely("hint: ", line, length);
        line += length + (line[length] != '\0');
    }
}

int cli_usage_error(const struct cli *cli, const struct error *err) {
    print_error(cli, err);
    fprintf(stderr, "hint: '%s --help' lists the options\n", cli->program);
    return STATUS_USAGE;
}

int cli_print(struct buffer *text, struct error *err) {
    int rc = buffer_check(text, err);
    if (rc == 0)
        fputs(buffer_text(text), stdout);
    buffer_release(text);
    return rc;
}

int cli_finish(const struct cli *cli, int rc, struct error *err) {
    if ((fflush(stdout) != 0 || ferror(stdout)) && rc >= 0)
        rc = error_system(err, "cannot write to standard output");
    if (rc >= 0) {
        capacity_warn_if_exceeded();
        return STATUS_DONE;
    }
    memory_explain(err);
    print_error(cli, err);
    return STATUS_FAILED;
}

static int store_value(const struct cli_option *option, const char *value, void *settings, struct error *err) {
    void *field = (char *)settings + option->offset;
    int64_t *integer = field;
    double *real = field;
    struct option_values *list = field;
    if (option->kind == CLI_FLAG) {
        *(bool *)field = true;
        return 0;
    }
    if (!*value)
        return error_set(err, NULL, "%s%s is empty", cli_dashes(option), option->name);
    switch (option->kind) {
    case CLI_INTEGER:
        if (text_to_integer(value, integer) && *integer >= option->least && *integer <= option->most)
            return 0;
        return error_set(err, NULL, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option->name,
                         option->least, option->most, value);
    case CLI_REAL:
        if (text_to_real(value, real) && *real >= (double)option->least && *real <= (double)option->most)
            return 0;
        return error_set(err, NULL, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'", option->name,
                         option->least, option->most, value);
    case CLI_MEMORY:
        return capacity_set_limit(value, err) < 0 ? error_wrap(err, "--%s", option->name) : 0;
    case CLI_LIST:
    case CLI_OPERANDS:
        if (list->count == MOST_OPTION_VALUES)
            return error_set(err, NULL, "%s%s is given more than %d times", cli_dashes(option), option->name,
                             MOST_OPTION_VALUES);
        list->items[list->count++] = (struct option_value){option->name, value};
        return 0;
    default:
        *(const char **)field = value;
        return 0;
    }
}

/* The option that `argument` names; otherwise NULL, with the nearest option as a hint. Abbreviations are refused,
 * because a later option could make one ambiguous and so break a user's script. */
static const struct cli_option *find_option(const struct cli *cli, const char *argument, struct error *err) {
    char name[64];
    const char *bare = argument + strspn(argument, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    const char *nearest = NULL;
    size_t nearest_distance = 3;
    for (const struct cli_option *option = cli->options; option->name; option++) {
        const char *spellings[] = {*cli_dashes(option) ? option->name : NULL, option->also};
        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            if (!spellings[i])
                continue;
            if (bare == argument + 2 && text_equal(spellings[i], name))
                return option;
            size_t distance = text_starts_with(spellings[i], name) ? 1 : match_distance(name, spellings[i]);
            if (distance < nearest_distance) {
                nearest = spellings[i];
                nearest_distance = distance;
            }
        }
    }
    error_set(err, NULL, "unknown option '%s'", argument);
    if (nearest)
        error_hint(err, "did you mean --%s?", nearest);
    return NULL;
}

static const struct cli_option *next_operand(const struct cli *cli, const bool *seen, const char *argument,
                                             struct error *err) {
    for (size_t i = 0; cli->options[i].name; i++)
        if ((cli->options[i].kind == CLI_OPERAND && !seen[i]) || cli->options[i].kind == CLI_OPERANDS)
            return &cli->options[i];
    error_set(err, "quote a path or pattern that contains spaces or wildcards", "unexpected argument '%s'", argument);
    return NULL;
}

static int limit_memory(bool is_given, struct error *err) {
    const char *usual = getenv("GAE_MEMORY");
    if (!is_given && usual && *usual && capacity_set_limit(usual, err) < 0)
        return error_wrap(err, "GAE_MEMORY");
    spill_start(capacity_memory_limit());
    return 0;
}

static int parse_arguments(const struct cli *cli, int argc, char **argv, void *settings, struct error *err) {
    bool seen[CLI_MOST_OPTIONS] = {0}, options_ended = false;
    for (size_t i = 0; cli->options[i].name; i++)
        assert(i < CLI_MOST_OPTIONS);
    for (int i = 1; i < argc; i++) {
        const char *value = argv[i];
        if (!options_ended && text_equal(value, "--")) {
            options_ended = true;
            continue;
        }
        bool is_option = !options_ended && value[0] == '-' && value[1];
        const struct cli_option *option =
            is_option ? find_option(cli, value, err) : next_operand(cli, seen, value, err);
        if (!option)
            return -1;
        const char *equals = is_option ? strchr(value, '=') : NULL;
        if (equals && option->kind == CLI_FLAG)
            return error_set(err, NULL, "--%s takes no value", option->name);
        if (is_option && option->kind != CLI_FLAG) {
            if (!equals && i + 1 == argc)
                return error_set(err, NULL, "%s needs a value: %s", value,
                                 option->value_name ? option->value_name : option->name);
            value = equals ? equals + 1 : argv[++i];
        }
        if (option->kind == CLI_OPERAND && seen[option - cli->options])
            return error_set(err, NULL, "%s is given twice; --%s stands for it", option->name, option->also);
        if (store_value(option, value, settings, err) < 0)
            return -1;
        seen[option - cli->options] = true;
    }
    for (size_t i = 0; cli->options[i].name; i++) {
        if (cli->options[i].required && !seen[i])
            return error_set(err, NULL, "%s%s is required", cli_dashes(&cli->options[i]), cli->options[i].name);
        if (cli->options[i].kind == CLI_MEMORY && limit_memory(seen[i], err) < 0)
            return -1;
    }
    return 0;
}

bool cli_parse(const struct cli *cli, int argc, char **argv, void *settings, int *status) {
    static char stderr_buffer[BUFSIZ];
    struct error err = {0};
    setvbuf(stderr, stderr_buffer, _IOLBF, sizeof stderr_buffer);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit should fail the write, not kill the program */
    notice_listen(print_notice);
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++) {
        if (text_equal(argv[i], "--help") || text_equal(argv[i], "-h"))
            cli_print_help(cli);
        else if (text_equal(argv[i], "--version"))
            printf("%.*s %s\n", (int)strcspn(cli->program, " "), cli->program, GAE_VERSION);
        else
            continue;
        *status = cli_finish(cli, 0, &err);
        return false;
    }
    if (parse_arguments(cli, argc, argv, settings, &err) == 0)
        return true;
    *status = cli_usage_error(cli, &err);
    return false;
}
