#include <stdio.h>

#include "cmd/cli.h"
#include "cmd/shared_options.h"
#include "eval/classification.h"
#include "eval/evaluate.h"
#include "eval/top_links.h"
#include "io/stream.h"
#include "model/config.h"
#include "report/metrics_text.h"
#include "run_folder/inputs.h"
#include "table/csv.h"

enum { MOST_FOLDS = 10000 };

struct settings {
    struct evaluate_request request;
    struct option_values tags;
    const char *untagged;
    bool raw_ids, check_options, check, list_files;
};

#define AT(field) offsetof(struct settings, request.field)

static const struct cli_option OPTIONS[] = {
    {"checkpoint", CLI_TEXT, AT(checkpoint), "CKPT", "ours, or a GAE or VGAE from TensorFlow", .required = true},
    {"data", CLI_TEXT, AT(data), "D.h5",
     "the dataset, from gae-load, or a run (default: that of the checkpoint's run)"},
    {"output", CLI_LIST, AT(scores), "metrics.json", "write the scores here; repeatable"},
    {"embeddings", CLI_LIST, AT(embeddings), "FILE",
     "write the embeddings as .h5, .npy, .csv, .tsv or .parquet; repeatable"},
    {"source", CLI_TEXT, AT(source), "CKPT", "report the drift from this model"},
    {"report", CLI_LIST, AT(reports), "report.html",
     "write one self-contained page of pictures and scores; repeatable"},
    {"history", CLI_TEXT, AT(history), "metrics.jsonl", "its training curves (default: those of the checkpoint's run)"},
    {"restored", CLI_TEXT, AT(restored), "restore.json", "what it lists as restored (default: likewise)"},

    {"Labels and clusters", CLI_HEADING},
    {"predictions", CLI_TEXT, AT(predictions), "FILE", "write labels for the unlabelled nodes or graphs (.csv, .tsv)"},
    {"clusters", CLI_TEXT, AT(clusters), "FILE", "write each node's k-means cluster"},
    {"cluster-count", CLI_INTEGER, AT(cluster_count), "K", "clusters to form (default: as many as classes)", .least = 2,
     .most = MOST_CLASSES},

    {"Links and similar nodes", CLI_HEADING},
    {"top-links", CLI_TEXT, AT(top_links), "FILE", "write the likeliest new links of each graph"},
    {"node-links", CLI_TEXT, AT(node_links), "FILE", "write the likeliest new links of each node"},
    {"similar", CLI_TEXT, AT(similar), "FILE", "write each node's nearest, by the cosine of their embeddings"},
    {"nodes", CLI_TEXT, AT(nodes), "FILE", "limit those two to the ids that this file lists"},
    {"top-k", CLI_INTEGER, AT(top_k), "K", "how many (default: 100 of a graph, 10 of a node)", .least = 1,
     .most = MOST_TOP_LINKS},
    {"recall", CLI_REAL, AT(recall), "R", "the share of the true best to find (default, or 0: 0.95 on large graphs)",
     .most = 1},
    {"exact", CLI_FLAG, AT(searches_exactly), NULL, "find all of them, which can take quadratic time"},
    {"pairs", CLI_TEXT, AT(pairs), "FILE", "score these pairs of ids, given like an edge list"},
    {"pair-scores", CLI_TEXT, AT(pair_scores), "FILE", "write their scores here"},
    {"pair-statistics", CLI_TEXT, AT(pair_statistics), "FILE", "write the pair model's inputs for them here"},
    {"hide-held-out", CLI_FLAG, AT(hides_held_out), NULL,
     "score them as the test edges are scored, not from all edges"},
    {"pairs-header", CLI_TEXT, AT(pair_choices.header), "yes|no", "whether the pairs have a header (default: guess)",
     .also = "pair-header"},
    {"pairs-delimiter", CLI_TEXT, AT(pair_choices.delimiter), "CHAR", "a character, tab or space (default: guess)",
     .also = "pair-delimiter"},
    {"encoding", CLI_TEXT, AT(pair_choices.file.encoding), "NAME",
     "of the pairs and nodes, as iconv names it (default: UTF-8)"},
    {"source-column", CLI_TEXT, AT(pair_choices.id_column), "C", "one end of the pairs, by name or number"},
    {"target-column", CLI_TEXT, AT(pair_choices.other_column), "C", "the other end"},

    {"Retraining", CLI_HEADING},
    {"steps", CLI_INTEGER, AT(retraining.steps), "N", "first retrain from the checkpoint on each graph by itself",
     .most = MOST_STEPS},
    {"learning-rate", CLI_REAL, AT(retraining.learning_rate), "R", "for those steps (default, or 0: the model's)",
     .most = INT32_MAX},
    {"keep-optimizer", CLI_FLAG, AT(retraining.keep_optimizer), NULL, "start from the checkpoint's optimizer state"},
    {"carry-weights", CLI_FLAG, AT(retraining.carry_weights), NULL, "start each graph where the last one ended"},
    {"save", CLI_TEXT, AT(retraining.save), "DIR",
     "write the last checkpoint here: of one graph, or of carried weights"},
    {"save-each", CLI_TEXT, AT(retraining.save_each), "DIR", "write each graph's checkpoint to DIR/GRAPH/"},

    {"Many graphs", CLI_HEADING},
    {"graph-embeddings", CLI_LIST, AT(graph_embeddings), "FILE",
     "write a vector for each graph of a collection; repeatable"},
    {"pool", CLI_TEXT, AT(pool), "mean|sum|concat", "how that vector is made from the nodes' (default: mean)"},
    {"folds", CLI_INTEGER, AT(folds), "K", "folds for classifying the graphs (default: 10)", .least = 2,
     .most = MOST_FOLDS},
    {"group-column", CLI_TEXT, AT(group_column), "NAME", "keep graphs that share this label-table value in one fold"},

    {"A model that TensorFlow trained", CLI_HEADING},
    FOREIGN_CLI_OPTIONS(AT(choice)),
    FOREIGN_CONFIG_CLI_OPTIONS(AT(choice)),

    {"Other options", CLI_HEADING},
    {"raw-ids", CLI_FLAG, offsetof(struct settings, raw_ids), NULL,
     "in tables, put no apostrophe before text such as @alice"},
    {"align-features", CLI_FLAG, AT(claims.align_features), NULL, "match feature columns by position, at any width"},
    {"same-nodes", CLI_FLAG, AT(claims.same_nodes), NULL,
     "without features: equal ids are the same nodes, even if the edges differ"},
    {"seed", CLI_INTEGER, AT(seed), "N", "of the node split, folds, k-means and retraining (default: the dataset's)",
     .most = INT64_MAX},
    {"tag", CLI_LIST, offsetof(struct settings, tags), "TAG",
     "put TAG into the outputs' names, as in links.TAG.csv; repeatable"},
    {"untagged", CLI_TEXT, offsetof(struct settings, untagged), "DIR", "except for those whose paths begin with DIR/"},
    CLI_MEMORY_OPTION,
    DEVICE_CLI_OPTIONS(AT(device)),
    CLI_JSON_OPTION(AT(prints_json)),
    {"check-options", CLI_FLAG, offsetof(struct settings, check_options), NULL,
     "only check these options, without reading a file"},
    {"check", CLI_FLAG, offsetof(struct settings, check), NULL,
     "only check these options and their files, but not the checkpoint"},
    {"list-files", CLI_FLAG, offsetof(struct settings, list_files), NULL,
     "only print each path to read after <, and each to write after >, and then a NUL"},
    {0},
};

static const struct cli CLI = {
    .program = "gae-eval",
    .usage = "--checkpoint CKPT [--data D.h5] [OPTION]...",
    .summary =
        "Score a model, and write its embeddings and predictions.\n\n"
        "It scores link prediction on the held-out edges, with an encoder that sees only the training edges, and\n"
        "classification and clustering if the dataset has labels. Those two and the embeddings use every edge.\n"
        "Asked for nothing but tables of links or of similar nodes, it computes no scores.",
    .examples =
        "  gae-eval --checkpoint runs/pretrain --embeddings nodes.csv\n"
        "  gae-eval --checkpoint runs/new --source runs/old --report report.html\n"
        "  gae-eval --checkpoint runs/new --top-links links.csv --predictions labels.csv\n"
        "  gae-eval --checkpoint runs/old --data subjects.h5 --steps 50 --pool concat --graph-embeddings subjects.csv",
    .options = OPTIONS,
    .see_also = "gae, gae-load, gae-train, gae-export, docs/evaluation.md",
};

static int print_summary(json_t *metrics, bool stdout_is_taken, struct error *err) {
    struct buffer text = {0};
    metrics_append_text(metrics, &text);
    json_decref(metrics);
    if (stdout_is_taken) {
        fputs(buffer_text(&text), stderr);
        buffer_truncate(&text, 0);
    }
    return cli_print(&text, err);
}

static int print_files(const struct evaluate_request *request, struct error *err) {
    struct names read = {0}, written = {0};
    int rc = evaluate_list_files(request, &read, &written, err);
    for (size_t i = 0; rc == 0 && i < read.count; i++)
        printf("<%s%c", read.items[i], '\0');
    for (size_t i = 0; rc == 0 && i < written.count; i++)
        printf(">%s%c", written.items[i], '\0');
    names_release(&read);
    names_release(&written);
    return rc;
}

static int refuse_overwriting_runs_inputs(const struct evaluate_request *request, struct error *err) {
    const char *places[] = {request->checkpoint, request->data, request->source};
    struct names read = {0}, written = {0};
    int rc = evaluate_list_files(request, &read, &written, err);
    for (size_t i = 0; i < written.count; i++)
        for (size_t j = 0; rc == 0 && j < COUNT_OF(places); j++)
            rc = run_refuse_overwriting_inputs(places[j], written.items[i], err);
    names_release(&read);
    names_release(&written);
    return rc;
}

static int run(const struct settings *s, struct error *err) {
    json_t *metrics;
    if (s->check_options)
        return 0;
    if (s->list_files)
        return print_files(&s->request, err);
    const char *lists[] = {s->request.pairs, s->request.nodes};
    for (size_t i = 0; s->check && i < COUNT_OF(lists); i++)
        if (lists[i] && stream_is_named_by(lists[i]))
            return error_set(err, i ? "save the ids to a file" : "save the pairs to a file",
                             "'%s' is a pipe, which a check would use up", lists[i]);
    if (s->check)
        return evaluate_rehearse(&s->request, err);
    if (refuse_overwriting_runs_inputs(&s->request, err) < 0 || evaluate_run(&s->request, &metrics, err) < 0)
        return -1;
    if (!metrics)
        return 0;
    return s->request.prints_json ? json_print(metrics, err)
                                  : print_summary(metrics, evaluate_writes_to_stdout(&s->request), err);
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.seed = -1, .retraining.progress = stderr}};
    struct arena tagged_names = {0};
    struct error err = {0};
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (s.raw_ids)
        csv_drop_guard();
    if (evaluate_check(&s.request, &err) < 0 ||
        evaluate_tag_outputs(&s.request, &s.tags, s.untagged, &tagged_names, &err) < 0)
        status = cli_usage_error(&CLI, &err);
    else
        status = cli_finish(&CLI, run(&s, &err), &err);
    arena_release(&tagged_names);
    return status;
}
