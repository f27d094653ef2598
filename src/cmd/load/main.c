/* gae-load: turns a graph's files into a dataset. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "cmd/cli.h"
#include "cmd/load/catalog.h"
#include "cmd/load/summary.h"
#include "dataset/dataset_file.h"
#include "load/fingerprint.h"
#include "load/formats/formats.h"
#include "load/inputs.h"
#include "load/load.h"
#include "load/stand_ins.h"
#include "model/load_settings.h"

struct settings {
    struct load_request request;
    struct option_values features;
    struct like_options like;
    const char *time_column, *repeats;
    const char *output, *digest_cache, *catalog;
    bool json, fingerprint, list_files;
};

#define AT(field) offsetof(struct settings, field)
#define STEP(field) AT(request.preprocessing.field)

static const struct cli_option OPTIONS[] = {
    {"INPUT", CLI_OPERAND, AT(request.input), NULL,
     "a graph's file; for several files, one of them, their prefix or folder", .required = true},
    {"output", CLI_TEXT, AT(output), "D.h5", "the dataset to write"},
    {"features", CLI_LIST, AT(features), "F", "node features: a table, .npy, .npz, MatrixMarket or JSON; repeatable"},
    {"labels", CLI_TEXT, AT(request.labels), "L", "labels of nodes, or of a collection's graphs, in those formats"},
    {"format", CLI_TEXT, AT(request.format), "NAME", "the format of INPUT (default: by its content)"},
    {"real-labels", CLI_FLAG, AT(request.real_labels), NULL, "accept labels that are real numbers, for a regression"},
    {"no-features", CLI_FLAG, AT(request.no_features), NULL, "ignore the input's features"},
    {"node-order", CLI_TEXT, AT(request.node_order), "sorted|first-seen|FILE",
     "without features: the rows of a model that has no ids"},
    {"val", CLI_REAL, AT(request.split.val), "P", "share of edges held out for validation (default 0.05)", .most = 1},
    {"test", CLI_REAL, AT(request.split.test), "P", "share of edges held out for testing (default 0.10)", .most = 1},
    {"seed", CLI_INTEGER, AT(request.split.seed), "N", "seed of the split (default 0)", .most = INT64_MAX},

    {"Two sides, direction and time", CLI_HEADING},
    {"bipartite", CLI_FLAG, AT(request.kind.has_sides), NULL,
     "the two columns are two sets of nodes, even where ids coincide"},
    {"no-bipartite", CLI_FLAG, AT(request.no_sides), NULL, "they are one set, whatever the file suggests"},
    {"target-features", CLI_LIST, AT(request.target_features), "F", "features of the second side; repeatable"},
    {"label-side", CLI_TEXT, AT(request.label_side), "source|target",
     "whose labels they are, where ids coincide (default: source)"},
    {"directed", CLI_FLAG, AT(request.kind.is_directed), NULL, "an edge from a to b is not one from b to a"},
    {"no-directed", CLI_FLAG, AT(request.no_direction), NULL, "with --like: do not take the checkpoint's direction"},
    {"time-column", CLI_TEXT, AT(time_column), "C", "the edges' times, as numbers or ISO 8601; or 'none'"},
    {"split", CLI_TEXT, AT(request.split_by), "time|hash",
     "hold out the latest new links (with times, the default) or random ones"},

    {"Your own split, as lists of pairs of the graph's ids", CLI_HEADING},
    {"val-edges", CLI_TEXT, AT(request.own_split[EDGES_VAL]), "F", "the validation edges, in place of --val"},
    {"test-edges", CLI_TEXT, AT(request.own_split[EDGES_TEST]), "F", "the test edges, in place of --test"},
    {"val-non-edges", CLI_TEXT, AT(request.own_split[EDGES_VAL_ABSENT]), "F",
     "what to score the validation edges against (default: drawn)"},
    {"test-non-edges", CLI_TEXT, AT(request.own_split[EDGES_TEST_ABSENT]), "F", "likewise for the test edges"},

    {"Weights and scaling", CLI_HEADING},
    {"weighted", CLI_FLAG, STEP(weighted), NULL, "propagate along the edges' weights"},
    {"min-weight", CLI_REAL, STEP(min_weight), "W", "keep the edges whose weight is at least W", .least = -INT64_MAX,
     .most = INT64_MAX},
    {"top-k", CLI_INTEGER, STEP(top_k), "K", "keep each node's K strongest edges", .least = 1, .most = MOST_NODES},
    {"repeats", CLI_TEXT, AT(repeats), "max|sum|count", "the weight of a pair with several records (default: max)"},
    {"absolute-weights", CLI_FLAG, STEP(absolute_weights), NULL, "drop the weights' signs first"},
    {"matrix-features", CLI_FLAG, STEP(matrix_features), NULL, "take the adjacency matrix's rows as the features"},
    {"normalize-rows", CLI_FLAG, STEP(normalize_rows), NULL, "scale each node's features to an absolute sum of 1"},
    {"standardize", CLI_FLAG, STEP(standardize), NULL, "scale each feature column to mean 0 and deviation 1"},
    {"no-scaling", CLI_FLAG, AT(request.no_scaling), NULL,
     "leave a table's numbers as they are, however their sizes differ"},
    {"like", CLI_TEXT, AT(like.checkpoint), "CKPT", "reuse a checkpoint's split, thresholds, columns and scaling"},
    {"fresh-preprocessing", CLI_FLAG, AT(like.fresh_preprocessing), NULL, "with --like: reuse only the split"},
    {"related", CLI_FLAG, AT(like.is_related), NULL, "with --like: reuse all, even if the graph looks unrelated"},

    {"Reading, where the guess is wrong", CLI_HEADING},
    {"source-column", CLI_TEXT, AT(request.edge_table.id_column), "C", "edges: one end, by name or by number from 1"},
    {"target-column", CLI_TEXT, AT(request.edge_table.other_column), "C", "edges: the other end"},
    {"weight-column", CLI_TEXT, AT(request.weight_column), "C", "edges: the weight"},
    {"feature-id-column", CLI_TEXT, AT(request.feature_table.id_column), "C", "features: the node ids, or 'none'"},
    {"feature-column", CLI_LIST, AT(request.chosen_features), "C",
     "features: take only this, or a range such as 3-7; repeatable"},
    {"skip-feature-column", CLI_LIST, AT(request.skipped_features), "C", "features: leave this out; likewise"},
    {"column-type", CLI_LIST, AT(request.column_types), "C=TYPE",
     "features: number, category, tags, yes-no, text, vector, date, date-dmy, date-mdy"},
    {"missing-value", CLI_LIST, AT(request.missing_values), "TEXT",
     "what marks a gap, in place of NA and its like; repeatable"},
    {"feature-columns", CLI_INTEGER, AT(request.feature_columns), "N",
     "features: their number, if the last columns are empty", .least = 1, .most = MOST_FEATURE_COLUMNS},
    {"label-id-column", CLI_TEXT, AT(request.label_table.id_column), "C", "labels: the node ids or the graphs' names"},
    {"label-column", CLI_TEXT, AT(request.label_table.other_column), "C", "labels: the classes"},
    {"label-separator", CLI_TEXT, AT(request.label_separator), "CHAR", "labels: what stands between several classes"},
    {"edge-header", CLI_TEXT, AT(request.edge_table.header), "yes|no", "whether the edges' first row is a header"},
    {"feature-header", CLI_TEXT, AT(request.feature_table.header), "yes|no", "likewise for the features"},
    {"label-header", CLI_TEXT, AT(request.label_table.header), "yes|no", "likewise for the labels"},
    {"edge-delimiter", CLI_TEXT, AT(request.edge_table.delimiter), "CHAR",
     "what separates the edges' columns: a character, tab or space"},
    {"feature-delimiter", CLI_TEXT, AT(request.feature_table.delimiter), "CHAR", "likewise for the features"},
    {"label-delimiter", CLI_TEXT, AT(request.label_table.delimiter), "CHAR", "likewise for the labels"},
    {"edge-sheet", CLI_TEXT, AT(request.edge_table.file.sheet), "NAME",
     "the edges' sheet of a workbook (default: the first)"},
    {"feature-sheet", CLI_TEXT, AT(request.feature_table.file.sheet), "NAME", "likewise for the features"},
    {"label-sheet", CLI_TEXT, AT(request.label_table.file.sheet), "NAME", "likewise for the labels"},
    {"encoding", CLI_TEXT, AT(request.edge_table.file.encoding), "NAME",
     "of text files, as iconv names it (default: UTF-8)"},
    {"decimal-mark", CLI_TEXT, AT(request.edge_table.decimal_mark), "point|comma",
     "in tables; the other then separates thousands"},
    {"comments", CLI_TEXT, AT(request.edge_table.comments), "yes|no",
     "whether lines that start with # or % are comments"},
    {"unknown-nodes", CLI_TEXT, AT(request.unknown_nodes), "keep|drop",
     "nodes that the features lack (default: keep; LINQS: drop)"},
    {"first-id", CLI_INTEGER, AT(request.first_id), "N", "the node id of a matrix's first row", .most = INT32_MAX},
    {"ignore-diagonal", CLI_FLAG, AT(request.ignore_diagonal), NULL, "do not read an adjacency matrix's diagonal"},
    {"matrix", CLI_TEXT, AT(request.matrix), "NAME", ".mat and .npz: the graph's variable"},
    {"id-attribute", CLI_TEXT, AT(request.id_attribute), "NAME", "GraphML and GML: the attribute that names the nodes"},

    {"Other options", CLI_HEADING},
    CLI_MEMORY_OPTION,
    CLI_JSON_OPTION(AT(json)),
    {"fingerprint", CLI_FLAG, AT(fingerprint), NULL, "only print a digest of the input files and these options"},
    {"digest-cache", CLI_TEXT, AT(digest_cache), "FILE",
     "with --fingerprint: remember it there while large files are untouched"},
    {"list-files", CLI_FLAG, AT(list_files), NULL, "only print the paths that it would read, each ended by a NUL"},
    {"catalog", CLI_TEXT, AT(catalog), "FILE", "only print this catalog's entry for the dataset named INPUT"},
    {0},
};

/* describe_program completes it with the formats. */
static char description[4096] =
    "Turn a graph's files into a dataset.\n\n"
    "It reads the graph with its features and labels, holds some edges out for validation and testing, writes\n"
    "an HDF5 file and prints what it found. An edge keeps its set when the graph grows or its file is reordered.\n\n"
    "A table may be text, Parquet or .xlsx. Inputs may be compressed, zip or tar archives, pipes, or - for\n"
    "standard input. The formats are:";

static const struct cli CLI = {
    .program = "gae-load",
    .usage = "INPUT --output D.h5 [OPTION]...",
    .summary = description,
    .examples = "  gae-load edges.csv --features features.csv --labels labels.csv --output dataset.h5\n"
                "  gae-load planetoid/ind.cora --val 0 --test 0 --output cora.h5\n"
                "  gae-load subjects/ --labels diagnoses.csv --top-k 10 --weighted --output subjects.h5",
    .options = OPTIONS,
    .see_also = "gae, gae-synth, gae-build, docs/data.md",
};

static void describe_program(void) {
    for (size_t i = 0; FILE_FORMATS[i]; i++) {
        size_t used = strlen(description);
        if (FILE_FORMATS[i]->name)
            snprintf(description + used, sizeof description - used, "\n  %-14s%s", FILE_FORMATS[i]->name,
                     FILE_FORMATS[i]->summary);
    }
}

static int refuse_overwriting(const struct settings *s, struct error *err) {
    struct names inputs = {0};
    int rc = dataset_list_inputs(&s->request, &inputs, err);
    for (size_t i = 0; rc == 0 && i < inputs.count; i++)
        rc = path_refuse_overwriting(s->output, inputs.items[i], err);
    names_release(&inputs);
    return rc;
}

/* What a load has to say once its temporary files are gone. */
struct outcome {
    json_t *counts;
    struct buffer text;
};

static int print_fingerprint(const struct settings *s, const struct digest_text *undecided, struct error *err) {
    struct digest_text fingerprint;
    if (dataset_fingerprint(&s->request, s->digest_cache, &fingerprint, err) < 0)
        return -1;
    if (*undecided->hex) {
        struct digest digest = digest_start();
        digest_add_string(&digest, fingerprint.hex);
        digest_add_string(&digest, undecided->hex);
        fingerprint = digest_finish(&digest);
    }
    puts(fingerprint.hex);
    return 0;
}

static int print_files(const struct load_request *request, struct error *err) {
    struct names paths = {0};
    int rc = dataset_list_inputs(request, &paths, err);
    for (size_t i = 0; rc == 0 && i < paths.count; i++)
        printf("%s%c", paths.items[i], '\0');
    names_release(&paths);
    return rc;
}

static int load(const struct settings *s, struct outcome *outcome, struct error *err) {
    struct dataset dataset = {0};
    struct load_tally tally;
    int rc = -1;
    if (refuse_overwriting(s, err) == 0 && dataset_load(&s->request, &dataset, &tally, err) == 0)
        rc = dataset_write(&dataset, s->output, err);
    if (rc == 0 && s->json)
        rc = (outcome->counts = summary_to_json(&dataset, &tally, err)) ? 0 : -1;
    else if (rc == 0)
        rc = summary_describe(&dataset, &tally, &outcome->text, err);
    dataset_release(&dataset);
    return rc;
}

/* Returns 1 for an error of usage. */
static int settle_request(struct settings *s, struct digest_text *undecided, struct error *err) {
    const struct split_rule *split = &s->request.split;
    if (inherit_load_settings(&s->request, &s->like, undecided, err) < 0)
        return -1;
    if (split->val + split->test < 1)
        return 0;
    error_set(err, NULL, "--val %g and --test %g leave no edges to train on", split->val, split->test);
    return 1;
}

static int load_and_print(struct settings *s, struct error *err) {
    struct stand_ins stand_ins;
    struct outcome outcome = {0};
    if (s->json && !(s->request.accounts = json_array()))
        return error_out_of_memory(err);
    int rc = stand_ins_open(&stand_ins, &s->request, err);
    for (size_t i = 0; rc == 0 && i < stand_ins.given.count; i++)
        rc = path_refuse_overwriting(s->output, stand_ins.given.items[i], err);
    if (rc == 0 && (rc = settle_request(s, NULL, err)) == 0)
        rc = load(s, &outcome, err);
    stand_ins_close(&stand_ins, &s->request, err);
    if (rc == 0 && s->json)
        return json_print(json_put(outcome.counts, "tables", s->request.accounts), err);
    json_decref(s->request.accounts);
    if (rc == 0)
        return cli_print(&outcome.text, err);
    buffer_release(&outcome.text);
    return rc;
}

/* The options that the request holds in another form. */
static int take_kind_options(struct settings *s, struct error *err) {
    struct load_request *request = &s->request;
    struct preprocessing *steps = &request->preprocessing;
    request->kind.has_sides |= request->target_features.count > 0 && !request->no_sides;
    request->no_times = s->time_column && text_equal(s->time_column, "none");
    if (s->time_column && (!*s->time_column || strlen(s->time_column) > LONGEST_TIME_COLUMN))
        return error_set(err, NULL, "--time-column takes a heading of 1 to %d bytes, or a number", LONGEST_TIME_COLUMN);
    if (s->time_column && !request->no_times)
        snprintf(request->kind.time_column, sizeof request->kind.time_column, "%s", s->time_column);
    steps->repeats = s->repeats ? repeats_rule_named(s->repeats) : REPEATS_MAX;
    /* Adding weights up would be idle if nothing used them. */
    steps->weighted |= steps->repeats != REPEATS_MAX && !steps->has_min_weight && !steps->top_k;
    return 0;
}

static int run(struct settings *s, struct error *err) {
    struct load_request *request = &s->request;
    if (s->catalog)
        return cli_finish(&CLI, catalog_print_entry(s->catalog, request->input, err), err);
    if (take_kind_options(s, err) < 0 || load_request_check(request, err) < 0)
        return cli_usage_error(&CLI, err);
    if (s->list_files)
        return cli_finish(&CLI, print_files(request, err), err);
    if (!s->output && !s->fingerprint) {
        error_set(err, NULL, "--output is required");
        return cli_usage_error(&CLI, err);
    }
    struct digest_text undecided = {0};
    int rc = s->fingerprint ? settle_request(s, &undecided, err) : load_and_print(s, err);
    if (rc == 0 && s->fingerprint)
        rc = print_fingerprint(s, &undecided, err);
    return rc > 0 ? cli_usage_error(&CLI, err) : cli_finish(&CLI, rc, err);
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.first_id = -1, .split = {-1, -1, -1}, .preprocessing = {.min_weight = NAN}}};
    struct preprocessing *steps = &s.request.preprocessing;
    struct error err = {0};
    int status;
    describe_program();
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    steps->has_min_weight = !isnan(steps->min_weight);
    if (!steps->has_min_weight)
        steps->min_weight = 0;
    for (size_t i = 1; i < s.features.count; i++)
        s.request.more_features.items[s.request.more_features.count++] = s.features.items[i];
    s.request.features = s.features.count ? s.features.items[0].value : NULL;
    load_request_share_choices(&s.request);
    status = run(&s, &err);
    load_request_release(&s.request);
    return status;
}
