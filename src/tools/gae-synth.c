#include <inttypes.h>

#include "base/cli.h"
#include "base/notice.h"
#include "dataset/dataset.h"
#include "dataset/synth.h"

#define AT(field) offsetof(struct synth_request, field)

static const struct cli_option OPTIONS[] = {
    {"nodes", CLI_INTEGER, AT(nodes), "N", "number of nodes", true, 2, MOST_NODES},
    {"edges", CLI_INTEGER, AT(edges), "M", "number of distinct edges", true, 1, INT32_MAX},
    {"features", CLI_INTEGER, AT(features), "F", "feature columns (default 128); a node has at most 16 set", false, 1,
     MOST_FEATURE_COLUMNS},
    {"classes", CLI_INTEGER, AT(classes), "C", "communities, which are also the labels (default 2)", false, 1,
     MOST_NODES},
    {"seed", CLI_INTEGER, AT(seed), "N", "default 0", false, 0, INT64_MAX},
    {"output", CLI_TEXT, AT(directory), "DIR", "where edges.csv, features.mtx and labels.csv go", true},
    {0},
};

static const struct cli CLI = {
    "gae-synth",
    "--nodes N --edges M --output DIR [OPTION]...",
    "Generate a synthetic graph with communities, features and labels.\n"
    "Graphs with the same --features and --classes share one feature space.",
    "  gae-synth --nodes 2000 --edges 8000 --features 256 --classes 6 --seed 1 --output graph",
    OPTIONS,
};

int main(int argc, char **argv) {
    struct synth_request request = {.features = 128, .classes = 2};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &request, &status))
        return status;
    if (synth_check(&request, &err) < 0)
        return cli_usage_error(&CLI, &err);
    int rc = synth_write(&request, &err);
    if (rc == 0)
        notice("wrote a synthetic graph of %" PRId64 " nodes and %" PRId64 " edges to '%s'", request.nodes,
               request.edges, request.directory);
    return cli_finish(&CLI, rc, &err);
}
