/* gae-rename: copies a checkpoint under new names. */
#include <stdio.h>

#include "base/file_move.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/cli.h"
#include "model/run_record.h"
#include "tfio/rename/rename.h"

struct settings {
    struct rename_request request;
    bool json;
};

#define AT(field) offsetof(struct settings, request.field)

static const struct cli_option OPTIONS[] = {
    {"SRC", CLI_OPERAND, AT(source), NULL, "any checkpoint; it is never changed", .required = true,
     .also = "checkpoint"},
    {"DST", CLI_OPERAND, AT(destination), NULL, "the new prefix; a directory or a trailing / keeps the base name",
     .also = "output"},
    {"add-prefix", CLI_LIST, AT(rules.rules), "P", "put P before every name"},
    {"strip-prefix", CLI_LIST, AT(rules.rules), "P", "take P from the names that start with it"},
    {"replace", CLI_LIST, AT(rules.rules), "OLD=NEW", "replace text wherever it occurs"},
    {"regex", CLI_LIST, AT(rules.rules), "PATTERN=NEW", "likewise by regular expression; \\1 or $1 is a group"},
    {"map", CLI_LIST, AT(rules.rules), "OLD=NEW|FILE", "whole names; a file has one OLD NEW on each line"},
    {"only", CLI_LIST, AT(rules.only), "PATTERN", "keep only these: a name, a part of one, or a wildcard"},
    {"drop", CLI_LIST, AT(rules.drop), "PATTERN", "leave these out, with their optimizer slots"},
    {"drop-optimizer", CLI_FLAG, AT(rules.drop_optimizer), NULL, "leave out all optimizer state"},
    {"dry-run", CLI_FLAG, AT(dry_run), NULL, "print old and new names, and write nothing"},
    {"force", CLI_FLAG, AT(force), NULL, "replace a checkpoint at DST"},
    CLI_JSON_OPTION(offsetof(struct settings, json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-rename",
    .usage = "SRC DST [OPTION]...",
    .summary =
        "Copy a checkpoint under new names.\n\n"
        "It takes any TensorFlow checkpoint and writes it as V2, with its .meta rewritten to match. Patterns choose\n"
        "among the source's names; the rules then apply in the order given. Optimizer slots follow their variable.",
    .examples = "  gae-rename old/model.ckpt new/ --add-prefix encoder/\n"
                "  gae-rename old new/model --regex 'layer_(\\d+)=block\\1' --drop-optimizer --dry-run",
    .options = OPTIONS,
    .see_also = "gae, gae-ckpt, gae-train, docs/checkpoints.md",
};

static int print_json(const struct rename_result *result, struct error *err) {
    const struct names *old = &result->source.names;
    json_t *names = json_object();
    for (size_t i = 0; i < old->count; i++) {
        const char *new = result->renaming.names[i];
        names = json_put_by_name(names, old->items[i], new ? json_from_bytes(new) : json_null());
    }
    json_t *prefix = result->prefix ? json_from_bytes(result->prefix) : json_null();
    return json_print(json_pack("{s:o, s:b, s:o}", "prefix", prefix, "meta", result->has_meta, "names", names), err);
}

static void print_names(const struct rename_result *result) {
    const struct names *old = &result->source.names;
    for (size_t i = 0; i < old->count; i++) {
        const char *new = result->renaming.names[i];
        text_print_safely(old->items[i]);
        fputs(new ? " -> " : " ", stdout);
        text_print_safely(new ? new : "(dropped)");
        putchar('\n');
    }
}

/* A fine-tuning that is to go on under the new names needs its anchors. */
static int copy_anchors(const struct rename_result *result, struct error *err) {
    char *source = path_directory(result->source.prefix, err), *target = path_directory(result->prefix, err);
    char *from = source ? path_join(source, ANCHOR_FILE, err) : NULL,
         *to = target ? path_join(target, ANCHOR_FILE, err) : NULL;
    int rc = from && to ? 0 : -1;
    if (rc == 0 && path_exists(from) && !path_exists(to))
        rc = file_copy(from, to, err);
    free(source);
    free(target);
    free(from);
    free(to);
    return rc;
}

static int run(const struct settings *s, struct error *err) {
    struct rename_result result;
    int rc = checkpoint_rename(&s->request, &result, err);
    if (rc == 0 && result.has_meta && !s->request.dry_run)
        rc = copy_anchors(&result, err);
    if (rc == 0 && s->json)
        rc = print_json(&result, err);
    else if (rc == 0 && s->request.dry_run)
        print_names(&result);
    else if (rc == 0)
        puts(result.prefix);
    rename_result_release(&result);
    return rc;
}

static int check_usage(const struct rename_request *request, struct error *err) {
    if (!request->destination && !request->dry_run)
        return error_set(err, NULL, "DST is required");
    return renaming_check_rules(&request->rules, err);
}

int main(int argc, char **argv) {
    struct settings s = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s.request, &err) < 0)
        return cli_usage_error(&CLI, &err);
    return cli_finish(&CLI, run(&s, &err), &err);
}
