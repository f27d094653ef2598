/* gae-base: trains the checkpoint that CKPT=base stands for. */
#include <inttypes.h>

#include "base/json.h"
#include "base/notice.h"
#include "cmd/cli.h"
#include "kernels/cpu.h"
#include "train/base_checkpoint.h"

struct settings {
    struct base_request request;
    bool json;
};

#define AT(field) offsetof(struct settings, request.field)

static const struct cli_option OPTIONS[] = {
    {"config", CLI_TEXT, AT(config), "C.json", "a config with a pair model", .required = true},
    {"output", CLI_TEXT, AT(directory), "DIR", "where the checkpoint goes", .required = true},
    {"graphs", CLI_INTEGER, AT(graphs), "N", "graphs to generate, at 0.7 MB of memory each (default 1500)", .least = 1,
     .most = 100000},
    {"steps", CLI_INTEGER, AT(steps), "N", "training steps (default 60000)", .least = 1, .most = 100000000},
    {"seed", CLI_INTEGER, AT(seed), "N", "of the graphs and the training (default 0)", .most = INT64_MAX},
    {"threads", CLI_INTEGER, AT(threads), "N", "threads to use (default: one per usable core)", .least = 1,
     .most = CPU_MOST_THREADS},
    CLI_JSON_OPTION(offsetof(struct settings, json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-base",
    .usage = "--config C.json --output DIR [OPTION]...",
    .summary = "Train a base checkpoint on generated graphs.\n\n"
               "Its pair model scores the links of any graph, and its encoder is untrained. With the default config\n"
               "and no other option, it is the shipped checkpoint that CKPT=base stands for.",
    .examples = "  gae-base --config configs/default.json --output data/base",
    .options = OPTIONS,
    .see_also = "gae, gae-synth, gae-train, docs/pair-model.md",
};

static int print_result(const struct base_request *request, bool as_json, struct error *err) {
    if (as_json)
        return json_print(json_pack("{s:o, s:I, s:I}", "directory", json_from_bytes(request->directory), "graphs",
                                    (json_int_t)request->graphs, "steps", (json_int_t)request->steps),
                          err);
    notice("wrote a base checkpoint from %" PRId64 " generated graphs to '%s'", request->graphs, request->directory);
    return 0;
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.graphs = 1500, .steps = 60000}};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    int rc = base_checkpoint_make(&s.request, &err);
    if (rc == 0)
        rc = print_result(&s.request, s.json, &err);
    return cli_finish(&CLI, rc, &err);
}
