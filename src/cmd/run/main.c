/* gae-run: its options, and what it prints. */
#include <inttypes.h>
#include <string.h>

#include "base/notice.h"
#include "base/path.h"
#include "cmd/cli.h"
#include "cmd/run/describe_text.h"
#include "cmd/run/results_text.h"
#include "cmd/shared_options.h"
#include "imported/describe.h"
#include "imported/graph_run.h"
#include "sys/stop.h"

struct settings {
    struct run_request request;
    const char *time_limit;
    bool list_ops, json;
};

#define AT(field) offsetof(struct settings, request.field)

static const struct cli_option OPTIONS[] = {
    {"MODEL", CLI_OPERAND, AT(import.model), NULL,
     "a .meta file, a checkpoint that has one, a SavedModel, or a .pb or .pbtxt graph", .also = "meta"},
    {"checkpoint", CLI_TEXT, AT(import.checkpoint), "CKPT", "restore from this, not from MODEL's own"},
    {"tags", CLI_TEXT, AT(import.tags), "A,B", "which graph of a SavedModel (default: the only one, or serve)"},
    {"signature", CLI_TEXT, AT(import.signature), "S", "let feeds and fetches go by this signature's aliases"},
    {"feed", CLI_LIST, AT(inputs.feeds), "NAME=JSON|NAME=@FILE",
     "a file is .npy, .npz, .csv, .json or HDF5; @FILE:PART picks from it"},
    {"data", CLI_TEXT, AT(inputs.data), "D.h5", "fill a GAE's feeds from a dataset, with its training edges"},
    {"all-edges", CLI_FLAG, AT(inputs.all_edges), NULL, "with the held-out edges too"},
    ADJACENCY_CLI_OPTION(AT(inputs.adjacency)),
    {"fetch", CLI_LIST, AT(fetches), "NAME", "a tensor to print; beside a target, from before the last update"},
    {"output", CLI_LIST, AT(outputs), "FILE.{npy,csv}", "write the first fetch here instead; the next for the second"},

    {"Training", CLI_HEADING},
    {"target", CLI_LIST, AT(targets), "OP", "an op to run at each step"},
    {"steps", CLI_INTEGER, AT(steps), "N", "steps to take (default: one epoch); with --dir, the step to reach",
     .most = INT64_MAX},
    {"batch-size", CLI_INTEGER, AT(inputs.batch_size), "N", "rows of the feeds in each step", .least = 1,
     .most = INT32_MAX},
    {"shuffle", CLI_FLAG, AT(inputs.shuffle), NULL, "take the rows in a new order in each epoch"},
    {"epochs", CLI_INTEGER, AT(epochs), "N", "passes over the rows", .least = 1, .most = INT32_MAX},
    {"all-steps", CLI_FLAG, AT(all_steps), NULL, "give each fetch as a list, with its value at every step"},
    {"seed", CLI_INTEGER, AT(seed), "N", "seed of the shuffle and of unseeded random ops (default 0)",
     .most = INT64_MAX},
    {"init", CLI_FLAG, AT(init), NULL, "run the initializers instead of restoring"},
    {"init-missing", CLI_FLAG, AT(init_missing), NULL, "run the initializers of what the checkpoint lacks"},

    {"Saving", CLI_HEADING},
    {"save", CLI_TEXT, AT(save), "PREFIX", "write a checkpoint and its .meta at the end"},
    {"force", CLI_FLAG, AT(force), NULL, "let --save replace an earlier checkpoint"},
    {"dir", CLI_TEXT, AT(directory), "DIR", "save here while training; a run that is there is resumed"},
    SAVE_CLI_OPTIONS(AT(saving)),
    TIME_LIMIT_CLI_OPTION(offsetof(struct settings, time_limit)),

    {"Other options", CLI_HEADING},
    DEVICE_CLI_OPTIONS(AT(device)),
    {"nodes", CLI_FLAG, AT(nodes), NULL, "list every node in the description", .also = "list-nodes"},
    {"list-ops", CLI_FLAG, offsetof(struct settings, list_ops), NULL, "list the ops that can be run; takes no MODEL"},
    CLI_JSON_OPTION(offsetof(struct settings, json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-run",
    .usage = "MODEL [--feed NAME=VALUE]... [--fetch NAME]... [--target OP]... [OPTION]...",
    .summary =
        "Restore a TensorFlow graph and run it.\n\n"
        "It feeds tensors, fetches others and runs targets such as a training op, as a session would, for any graph\n"
        "whose ops it has. With nothing to fetch or to run, it describes the graph.",
    .examples = "  gae-run model.ckpt.meta\n"
                "  gae-run model.ckpt --feed v1=12 --feed v2=3.3 --fetch v4\n"
                "  gae-run saved/ --signature serving_default --feed 'x=[[1], [2]]' --json\n"
                "  gae-run model.ckpt --feed x=@train.csv:1-4 --feed y=@train.csv:label --batch-size 32 --shuffle \\\n"
                "      --epochs 10 --target train_op --fetch loss --save tuned/model.ckpt",
    .options = OPTIONS,
    .see_also = "gae, gae-ckpt, gae-export, docs/running.md",
    .statuses = CLI_STATUSES_WITH_STOP,
};

static bool is_given(const struct save_policy *p) {
    return p->every_steps || p->every_seconds >= 0 || p->max_to_keep >= 0 || p->keep_every_hours >= 0 || p->no_meta ||
           p->only.count;
}

static int check_outputs(const struct option_values *outputs, struct error *err) {
    for (size_t i = 0; i < outputs->count; i++) {
        const char *path = outputs->items[i].value;
        if (result_check_path(path, err) < 0)
            return -1;
        for (size_t j = 0; j < i; j++)
            if (path_same_place(path, outputs->items[j].value))
                return error_set(err, "give each output a file of its own", "'%s' is named for two outputs", path);
    }
    return 0;
}

static int check_request(const struct run_request *request, struct error *err) {
    for (size_t i = 0; i < request->inputs.feeds.count; i++)
        if (!strchr(request->inputs.feeds.items[i].value, '='))
            return error_set(err, NULL, "--feed takes NAME=JSON or NAME=@FILE, not '%s'",
                             request->inputs.feeds.items[i].value);
    if (request->init && (request->import.checkpoint || request->init_missing))
        return error_set(err, "--init-missing alone restores what it can and initialises the rest",
                         "--init restores nothing, so it does not go with --checkpoint or --init-missing");
    if (request->directory && !request->targets.count)
        return error_set(err, NULL, "--dir keeps a training run, so it needs a --target");
    if (request->inputs.all_edges && !request->inputs.data)
        return error_set(err, NULL, "--all-edges goes with --data");
    if (request->inputs.adjacency && !request->inputs.data)
        return error_set(err, NULL, "--adjacency goes with --data");
    if (adjacency_form_named(request->inputs.adjacency, &(int){0}, err) < 0)
        return -1;
    return check_outputs(&request->outputs, err);
}

static int check_usage(const struct settings *s, struct error *err) {
    if (s->list_ops == (s->request.import.model != NULL))
        return error_set(err, NULL, s->list_ops ? "--list-ops takes no MODEL" : "MODEL is required");
    if (!s->request.directory && (s->time_limit || is_given(&s->request.saving)))
        return error_set(err, NULL, "--time-limit and the options for periodic saves go with --dir");
    if (check_request(&s->request, err) < 0)
        return -1;
    return stop_limit_time(s->time_limit, err);
}

static int list_ops(bool as_json, struct error *err) {
    const char *name;
    json_t *ops = describe_ops(err), *op;
    if (!ops)
        return -1;
    if (as_json)
        return json_print(ops, err);
    json_object_foreach (ops, name, op)
        puts(name);
    json_decref(ops);
    return 0;
}

/* The first results go to the --output files, and the rest are printed. */
static int deliver_results(const struct settings *s, const struct run_outcome *outcome, struct error *err) {
    const struct option_values *outputs = &s->request.outputs;
    for (size_t i = 0; i < outcome->result_count; i++) {
        const struct result *result = &outcome->results[i];
        if (result->weight > 0)
            notice("'%s' is the mean over the batches, weighted by their rows", result->name);
        if (i < outputs->count && result_write(result, outputs->items[i].value, err) < 0)
            return -1;
    }
    return results_print(outcome->results + outputs->count, outcome->result_count - outputs->count, s->json, err);
}

static int report(const struct settings *s, const struct run_outcome *outcome, struct error *err) {
    if (outcome->stopped) {
        notice("stopped and saved at step %" PRId64 " of %" PRId64 "; run the same command to go on", outcome->step,
               outcome->goal);
        return 0;
    }
    if (!outcome->description)
        return deliver_results(s, outcome, err);
    if (s->json)
        return json_print(json_incref(outcome->description), err);
    describe_as_text(outcome->description);
    return 0;
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.steps = -1, .saving = SAVE_POLICY_DEFAULTS, .progress = stderr}};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s, &err) < 0)
        return cli_usage_error(&CLI, &err);
    if (s.list_ops)
        return cli_finish(&CLI, list_ops(s.json, &err), &err);
    if (s.request.directory)
        stop_catch_signals();
    struct run_outcome outcome;
    int rc = run_model(&s.request, &outcome, &err);
    if (rc == 0)
        rc = report(&s, &outcome, &err);
    bool stopped = outcome.stopped;
    run_outcome_release(&outcome);
    status = cli_finish(&CLI, rc, &err);
    return status == STATUS_DONE && stopped ? STATUS_STOPPED : status;
}
