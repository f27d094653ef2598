/* gae-export: its options, and what it prints. */
#include <stdio.h>

#include "base/json.h"
#include "cmd/shared_options.h"
#include "export/export.h"
#include "imported/freeze.h"

struct settings {
    struct export_request request;
    struct freeze_request freezing;
    bool frozen, json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"CKPT", CLI_OPERAND, AT(request.checkpoint), NULL, "ours, or a GAE or VGAE from TensorFlow", .required = true,
     .also = "checkpoint"},
    {"DIR", CLI_OPERAND, AT(request.directory), NULL, "the SavedModel to write", .required = true, .also = "output"},
    {"tags", CLI_TEXT, AT(request.tags), "A,B", "the graph's tags (default: serve)"},
    {"force", CLI_FLAG, AT(request.force), NULL, "replace an earlier export"},
    CLI_JSON_OPTION(AT(json)),

    {"For a model that TensorFlow trained", CLI_HEADING},
    FOREIGN_CLI_OPTIONS(AT(request.choice)),
    FOREIGN_CONFIG_CLI_OPTIONS(AT(request.choice)),

    {"Freezing any model", CLI_HEADING},
    {"frozen", CLI_FLAG, AT(frozen), NULL, "write one GraphDef to FILE.pb, with constants for its variables"},
    {"output-node", CLI_LIST, AT(freezing.outputs), "NAME", "an output to keep (default: those of the signature)"},
    {"signature", CLI_TEXT, AT(freezing.import.signature), "S", "of a SavedModel, whose graph --tags chooses"},
    {"values", CLI_TEXT, AT(freezing.import.checkpoint), "CKPT", "take the variables from this checkpoint"},
    {0},
};

static const struct cli CLI = {
    .program = "gae-export",
    .usage = "CKPT DIR|FILE.pb [OPTION]...",
    .summary = "Write a GAE as a SavedModel for inference, or freeze any graph.\n\n"
               "Its signatures embed, score and, with a classifier, predict take plain edges and feature columns, and "
               "prepare\n"
               "them as gae-load does. serving_default and score_pairs take the prepared matrices. The program says "
               "what each\n"
               "takes, and how many hops of the graph one node needs.\n\n"
               "With --frozen, CKPT is any model that gae-run takes, and the result is one file.",
    .examples = "  gae-export runs/pretrain exported\n"
                "  gae-export runs/classify models/classes/1\n"
                "  gae-run exported --data runs/pretrain/dataset.h5 --signature score_pairs --feed 'pairs=[[0, 1]]'\n"
                "  gae-export model.ckpt frozen.pb --frozen --output-node y",
    .options = OPTIONS,
    .see_also = "gae, gae-run, gae-ckpt, docs/serving.md",
};

static json_t *names_to_json(const struct names *names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names->count; i++)
        array = json_append(array, json_from_bytes(names->items[i]));
    return array;
}

static int freeze(struct settings *s, struct error *err) {
    struct names inputs = {0}, outputs = {0};
    s->freezing.import.model = s->request.checkpoint;
    s->freezing.import.tags = s->request.tags;
    s->freezing.path = s->request.directory;
    s->freezing.force = s->request.force;
    int rc = freeze_model(&s->freezing, &inputs, &outputs, err);
    if (rc == 0 && s->json)
        rc = json_print(json_pack("{s:o, s:o, s:o}", "file", json_from_bytes(s->freezing.path), "inputs",
                                  names_to_json(&inputs), "outputs", names_to_json(&outputs)),
                        err);
    else if (rc == 0)
        puts(s->freezing.path);
    names_release(&inputs);
    names_release(&outputs);
    return rc;
}

static int export(const struct settings *s, struct error *err) {
    json_t *summary;
    if (export_saved_model(&s->request, &summary, err) < 0)
        return -1;
    if (s->json)
        return json_print(json_put(summary, "directory", json_from_bytes(s->request.directory)), err);
    json_decref(summary);
    puts(s->request.directory);
    return 0;
}

static int check_usage(const struct settings *s, struct error *err) {
    const struct freeze_request *freezing = &s->freezing;
    if (!s->frozen && (freezing->outputs.count || freezing->import.signature || freezing->import.checkpoint))
        return error_set(err, NULL, "--output-node, --signature and --values go with --frozen");
    if (s->frozen && model_choice_is_given(&s->request.choice))
        return error_set(err, "choose the model by its outputs, with --output-node",
                         "--frozen takes no --scope, --embedding-tensor, --feed, --adjacency, --config or --map");
    return model_choice_check(&s->request.choice, err);
}

int main(int argc, char **argv) {
    struct settings s = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s, &err) < 0)
        return cli_usage_error(&CLI, &err);
    if (s.frozen)
        return cli_finish(&CLI, freeze(&s, &err), &err);
    return cli_finish(&CLI, export(&s, &err), &err);
}
