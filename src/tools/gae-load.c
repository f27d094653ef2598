#include <stdio.h>

#include "base/cli.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "dataset/dataset_file.h"
#include "model/inherit.h"

struct settings {
    struct load_request request;
    const char *output, *like;
    bool json, fingerprint;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"INPUT", CLI_OPERAND, AT(request.input), NULL,
     "edge list, MatrixMarket, Planetoid set, .mat file or gae-synth folder", true},
    {"output", CLI_TEXT, AT(output), "D.h5", "the dataset to write"},
    {"features", CLI_TEXT, AT(request.features), "F", "node features: a table or MatrixMarket"},
    {"labels", CLI_TEXT, AT(request.labels), "L", "node labels: a table"},
    {"no-features", CLI_FLAG, AT(request.no_features), NULL, "ignore the input's features"},
    {"val", CLI_REAL, AT(request.split.val), "P", "share of edges held out for validation (default 0.05)", .most = 1},
    {"test", CLI_REAL, AT(request.split.test), "P", "share of edges held out for testing (default 0.10)", .most = 1},
    {"seed", CLI_INTEGER, AT(request.split.seed), "N", "seed of the split (default 0)", .most = INT64_MAX},
    {"like", CLI_TEXT, AT(like), "CKPT", "take the defaults of the last four options from a checkpoint"},
    {"first-id", CLI_INTEGER, AT(request.first_id), "N", "the node id of a matrix's first row", .most = INT32_MAX},
    {"source-column", CLI_TEXT, AT(request.edge_table.id_column), "C", "edges: one end, by name or by number from 1"},
    {"target-column", CLI_TEXT, AT(request.edge_table.other_column), "C", "edges: the other end"},
    {"feature-id-column", CLI_TEXT, AT(request.feature_table.id_column), "C", "features: the node ids, or 'none'"},
    {"label-id-column", CLI_TEXT, AT(request.label_table.id_column), "C", "labels: the node ids"},
    {"label-column", CLI_TEXT, AT(request.label_table.other_column), "C", "labels: the classes"},
    {"edge-header", CLI_TEXT, AT(request.edge_table.header), "yes|no", "whether the edges' first row is a header"},
    {"feature-header", CLI_TEXT, AT(request.feature_table.header), "yes|no", "likewise for the features"},
    {"label-header", CLI_TEXT, AT(request.label_table.header), "yes|no", "likewise for the labels"},
    {"json", CLI_FLAG, AT(json), NULL, "print the counts as JSON"},
    {"fingerprint", CLI_FLAG, AT(fingerprint), NULL, "only print a digest of the input files and these options"},
    {0},
};

static const struct cli CLI = {
    "gae-load",
    "INPUT --output D.h5 [OPTION]...",
    "Read a graph with its features and labels, hold some edges out, and write an HDF5 dataset.",
    "  gae-load edges.csv --features features.csv --labels labels.csv --output dataset.h5\n"
    "  gae-load planetoid/ind.cora --val 0 --test 0 --output cora.h5",
    OPTIONS,
};

static int check_usage(const struct settings *s, struct error *err) {
    const struct load_request *request = &s->request;
    const char *headers[] = {request->edge_table.header, request->feature_table.header, request->label_table.header};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i] && !text_equal(headers[i], "yes") && !text_equal(headers[i], "no"))
            return error_set(err, NULL, "a header option takes yes or no, not '%s'", headers[i]);
    if (request->no_features && request->features)
        return error_set(err, NULL, "--features and --no-features contradict each other");
    return s->output || s->fingerprint ? 0 : error_set(err, NULL, "--output is required");
}

static int refuse_overwriting(const struct settings *s, struct error *err) {
    struct names inputs = {0};
    int rc = dataset_list_inputs(&s->request, &inputs, err);
    for (size_t i = 0; rc == 0 && i < inputs.count; i++)
        rc = path_refuse_overwriting(s->output, inputs.items[i], err);
    names_release(&inputs);
    return rc;
}

static int print_counts(const struct dataset *dataset, bool as_json, struct error *err) {
    struct dataset_counts n;
    size_t val = dataset->edges[EDGES_VAL].count, test = dataset->edges[EDGES_TEST].count;
    if (dataset_count(dataset, &n, err) < 0)
        return -1;
    if (as_json)
        return json_print(json_pack("{sI sI sI sI sI sI sI sI sI sI sb}", "nodes", (json_int_t)n.nodes, "edges",
                                    (json_int_t)n.edges, "self_loops", (json_int_t)n.self_loops, "feature_columns",
                                    (json_int_t)n.feature_columns, "feature_nonzeros", (json_int_t)n.feature_nonzeros,
                                    "classes", (json_int_t)n.classes, "isolated_nodes", (json_int_t)n.isolated_nodes,
                                    "train_edges", (json_int_t)(n.edges - val - test), "val_edges", (json_int_t)val,
                                    "test_edges", (json_int_t)test, "synthetic", dataset->synthetic),
                          err);
    printf("%s%zu nodes (%zu isolated), %zu edges (%zu train, %zu val, %zu test), %zu self-loops\n"
           "%zu feature columns with %zu non-zeros, %zu classes\n",
           dataset->synthetic ? "synthetic graph: " : "", n.nodes, n.isolated_nodes, n.edges, n.edges - val - test, val,
           test, n.self_loops, n.feature_columns, n.feature_nonzeros, n.classes);
    return 0;
}

static int print_fingerprint(const struct settings *s, struct error *err) {
    struct digest_text fingerprint;
    if (dataset_fingerprint(&s->request, &fingerprint, err) < 0)
        return -1;
    puts(fingerprint.hex);
    return 0;
}

static int load(const struct settings *s, struct error *err) {
    struct dataset dataset = {0};
    int rc = -1;
    if (refuse_overwriting(s, err) == 0 && dataset_load(&s->request, &dataset, err) == 0 &&
        dataset_write(&dataset, s->output, err) == 0)
        rc = print_counts(&dataset, s->json, err);
    dataset_release(&dataset);
    return rc;
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.first_id = -1, .split = {-1, -1, -1}}};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s, &err) < 0)
        return cli_usage_error(&CLI, &err);
    if (inherit_load_settings(&s.request, s.like, &err) < 0)
        return cli_finish(&CLI, -1, &err);
    if (s.request.split.val + s.request.split.test >= 1) {
        error_set(&err, NULL, "--val %g and --test %g leave no edges to train on", s.request.split.val,
                  s.request.split.test);
        return cli_usage_error(&CLI, &err);
    }
    return cli_finish(&CLI, s.fingerprint ? print_fingerprint(&s, &err) : load(&s, &err), &err);
}
