#include <stdio.h>

#include "eval/embeddings_file.h"
#include "eval/evaluate.h"

struct settings {
    struct evaluate_request request;
    bool json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"checkpoint", CLI_TEXT, AT(request.checkpoint), "CKPT", "ours, or a GAE or VGAE from TensorFlow", true},
    {"data", CLI_TEXT, AT(request.data), "D.h5", "the dataset, from gae-load", true},
    {"output", CLI_TEXT, AT(request.output), "metrics.json", "write the scores here"},
    {"embeddings", CLI_LIST, AT(request.embeddings), "FILE",
     "write the embeddings as .h5, .npy, .csv or .tsv; repeatable"},
    {"scope", CLI_TEXT, AT(request.scope), "S", "which model, if the checkpoint holds several"},
    {"align-features", CLI_FLAG, AT(request.align_features), NULL, "match feature columns by position, at any width"},
    {"seed", CLI_INTEGER, AT(request.seed), "N", "seed of the classification split (default: the dataset's)",
     .most = INT64_MAX},
    DEVICE_CLI_OPTIONS(AT(request.device)),
    {"json", CLI_FLAG, AT(json), NULL, "print the scores as JSON"},
    {0},
};

static const struct cli CLI = {
    "gae-eval",
    "--checkpoint CKPT --data D.h5 [OPTION]...",
    "Score link prediction and node classification, and export the embeddings.",
    "  gae-eval --checkpoint runs/pretrain --data runs/pretrain/dataset.h5 --embeddings nodes.csv",
    OPTIONS,
};

static int print_summary(json_t *metrics, struct error *err) {
    struct buffer text = {0};
    evaluate_summarise(metrics, &text);
    fputs(buffer_text(&text), stdout);
    int rc = buffer_check(&text, err);
    buffer_release(&text);
    json_decref(metrics);
    return rc;
}

int main(int argc, char **argv) {
    struct settings s = {.request.seed = -1};
    struct error err = {0};
    json_t *metrics;
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    for (size_t i = 0; i < s.request.embeddings.count; i++)
        if (embeddings_check_path(s.request.embeddings.items[i].value, &err) < 0)
            return cli_usage_error(&CLI, &err);
    int rc = evaluate_run(&s.request, &metrics, &err);
    if (rc == 0)
        rc = s.json ? json_print(metrics, &err) : print_summary(metrics, &err);
    return cli_finish(&CLI, rc, &err);
}
