/* gae-build: its options, and what it prints. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/notice.h"
#include "base/path.h"
#include "cmd/shared_options.h"
#include "kernels/cpu.h"
#include "model/build/dense.h"
#include "model/build/encoder_def.h"
#include "train/node_rows_trial.h"

struct settings {
    struct build_request request;
    bool fingerprint, json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"config", CLI_TEXT, AT(request.config), "C.json", "the model and its training recipe"},
    {"like", CLI_TEXT, AT(request.like), "CKPT", "the model of a checkpoint: ours, or a GAE or VGAE from TensorFlow"},
    {"set", CLI_LIST, AT(request.settings), "KEY=VALUE", "change a key of the config, or of the checkpoint's"},
    {"data", CLI_TEXT, AT(request.data), "D.h5",
     "the dataset whose feature columns the model takes; not for a dense network"},
    {"keep-nodes", CLI_TEXT, AT(request.keep_nodes), "CKPT",
     "keep rows for its nodes that the data lacks (default: those of --like)"},
    {"same-nodes", CLI_FLAG, AT(request.same_nodes), NULL,
     "keep them even if the edges say that equal ids are other nodes"},
    {"drop-absent-nodes", CLI_FLAG, AT(request.drop_absent_nodes), NULL, "keep none"},
    {"output", CLI_TEXT, AT(request.output), "M.meta", "the MetaGraphDef to write"},
    {"fingerprint", CLI_FLAG, AT(fingerprint), NULL, "print a digest of the model, which ignores its number of steps"},
    {"threads", CLI_INTEGER, AT(request.threads), "N",
     "threads for the trial of node_rows (default: one per usable core)", .least = 1, .most = CPU_MOST_THREADS},
    CLI_MEMORY_OPTION,
    CLI_JSON_OPTION(AT(json)),

    {"With --like, for a model that TensorFlow trained", CLI_HEADING},
    FOREIGN_CLI_OPTIONS(AT(request.choice)),
    {"map", CLI_LIST, AT(request.choice.maps), "OLD=NEW|FILE",
     "with --config too: that model, under the checkpoint's names; repeatable"},
    {0},
};

static const struct cli CLI = {
    .program = "gae-build",
    .usage = "(--config C.json | --like CKPT) --data D.h5 --output M.meta",
    .summary =
        "Write a model as a TensorFlow graph.\n\n"
        "The file has the forward pass, gradients, optimizer, initializers and saver, and gae-train and TensorFlow\n"
        "can both train it. Only the width of the features is fixed, so it serves any graph with the same columns,\n"
        "unless the config's node_rows gives it a row for each node.",
    .examples = "  gae-build --config configs/vgae.json --data dataset.h5 --output model.meta\n"
                "  gae-build --like runs/pretrain --set loss=sampled --data new.h5 --output model.meta\n"
                "  gae-build --config configs/regression.json --output dense.meta",
    .options = OPTIONS,
    .see_also = "gae, gae-load, gae-train, docs/configs.md",
};

static int check_usage(const struct settings *s, struct error *err) {
    if (s->request.choice.maps.count && !(s->request.config && s->request.like))
        return error_set(err,
                         "to restore under the config's names instead, give it to gae-train (with make: RESTORE_FLAGS)",
                         "--map goes with both --config and --like");
    if (!s->request.choice.maps.count && !s->request.config == !s->request.like)
        return error_set(err, NULL, "give either --config or --like");
    const char *option = s->request.choice.scope ? "--scope" : model_choice_graph_option(&s->request.choice);
    if (option && !s->request.like)
        return error_set(err, NULL, "%s goes with --like", option);
    if (!s->request.output && !s->fingerprint)
        return error_set(err, NULL, "--output is required");
    return model_choice_check(&s->request.choice, err);
}

/* A dense network has no fingerprint. */
static int print_result(const struct settings *s, const char *fingerprint, struct error *err) {
    if (s->json) {
        json_t *output = s->request.output ? json_from_bytes(s->request.output) : json_null();
        return json_print(json_pack("{s:o, s:s?}", "output", output, "fingerprint", fingerprint), err);
    }
    if (s->fingerprint && fingerprint)
        puts(fingerprint);
    return 0;
}

static int finish_dense_network(const struct settings *s, const struct built_dense_network *built, struct error *err) {
    notice("%s: a dense network of %zu layers, from %" PRId64 " inputs to %" PRId64 "; gae-run describes and trains it",
           path_base(s->request.output), built->layer_count, built->inputs, built->outputs);
    return print_result(s, NULL, err);
}

static void print_summary(const struct built_model *built, const char *path) {
    const struct config *config = &built->config;
    const struct objective *objective = &built->objective;
    struct buffer widths = {0};
    for (size_t i = 0; i < config->hidden.count; i++)
        buffer_printf(&widths, "%" PRId64 " -> ", config->hidden.items[i]);
    config_warn_of_idle_keys(config);
    notice("%s: a %s%s of widths %zu -> %s%" PRId64 ", with the %s loss%s%s%s", path_base(path),
           encoder_of(config)->summary, config->variational ? "VGAE" : "GAE", built->feature_width,
           buffer_text(&widths), config->latent, objective->loss->choice.name,
           objective->many_graphs ? " within each graph" : "", objective->reason ? ", since " : "",
           objective->reason ? objective->reason : "");
    buffer_release(&widths);
}

static int build_autoencoder(const struct settings *s, struct error *err) {
    struct built_model built;
    int rc = model_build(&s->request, &built, err);
    if (rc == 0 && s->request.output)
        print_summary(&built, s->request.output);
    if (rc == 0)
        rc = print_result(s, built.fingerprint.hex, err);
    config_release(&built.config);
    return rc;
}

int main(int argc, char **argv) {
    struct settings s = {.request.judge = node_rows_trial};
    struct error err = {0};
    struct built_dense_network dense;
    int status;
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    s.request.choice.config = s.request.like ? s.request.config : NULL;
    if (check_usage(&s, &err) < 0)
        return cli_usage_error(&CLI, &err);
    int is_dense = dense_build(&s.request, &dense, &err);
    if (is_dense < 0)
        return cli_finish(&CLI, -1, &err);
    if (is_dense)
        return cli_finish(&CLI, finish_dense_network(&s, &dense, &err), &err);
    if (!s.request.data) {
        error_set(&err, NULL, "--data is required");
        return cli_usage_error(&CLI, &err);
    }
    return cli_finish(&CLI, build_autoencoder(&s, &err), &err);
}
