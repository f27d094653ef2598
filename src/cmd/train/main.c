/* gae-train: its options, and what it prints. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/notice.h"
#include "cmd/cli.h"
#include "cmd/shared_options.h"
#include "cmd/train/restore_hints.h"
#include "dataset/dataset.h"
#include "sys/ranks.h"
#include "sys/stop.h"
#include "train/train.h"

struct settings {
    struct train_request request;
    const char *time_limit;
    bool no_mpi, json;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option OPTIONS[] = {
    {"meta", CLI_TEXT, AT(request.meta), "M.meta", "the model, from gae-build", .required = true},
    {"data", CLI_TEXT, AT(request.data), "D.h5", "the dataset, from gae-load", .required = true},
    {"dir", CLI_TEXT, AT(request.directory), "DIR", "where checkpoints go; a run that is there is resumed",
     .required = true},
    {"steps", CLI_INTEGER, AT(request.steps), "N", "the step to reach (default: the config's, or until converged)",
     .most = MOST_STEPS},
    {"seed", CLI_INTEGER, AT(request.seed), "N", "seed of initial weights and noise (default 0)", .most = INT64_MAX},
    {"batch-nodes", CLI_INTEGER, AT(request.batch_nodes), "N",
     "train on batches of about N nodes; 0: on the whole graph (default: by size and memory)", .most = MOST_NODES},

    {"Restoring and fine-tuning", CLI_HEADING},
    {"restore", CLI_TEXT, AT(request.restore.checkpoint), "CKPT", "start from these weights, at step 0"},
    {"keep-optimizer", CLI_FLAG, AT(request.restore.keep_optimizer), NULL, "restore the optimizer's state too"},
    {"map", CLI_LIST, AT(request.restore.maps), "OLD=NEW|FILE", "restore the model's NEW from the checkpoint's OLD"},
    {"only", CLI_LIST, AT(request.restore.only), "PATTERN", "restore only these weights"},
    {"reinit", CLI_LIST, AT(request.restore.reinit), "PATTERN", "start these weights afresh"},
    {"align-features", CLI_FLAG, AT(request.restore.claims.align_features), NULL,
     "match feature columns by position, at any width"},
    {"same-nodes", CLI_FLAG, AT(request.restore.claims.same_nodes), NULL,
     "without features: equal ids are the same nodes, even if the edges differ"},
    {"freeze", CLI_LIST, AT(request.tuning.freeze), "PATTERN", "do not train these weights"},
    {"learning-rate", CLI_REAL, AT(request.tuning.learning_rate), "R", "in place of the config's", .most = 1e9},
    {"anchor", CLI_REAL, AT(request.tuning.anchor), "S",
     "how hard to pull the weights towards the restored ones; 0 for not at all", .most = 1e12},

    {"Saving", CLI_HEADING},
    SAVE_CLI_OPTIONS(AT(request.saving)),
    TIME_LIMIT_CLI_OPTION(AT(time_limit)),
    {"summary-every-steps", CLI_INTEGER, AT(request.summary_every_steps), "N",
     "histograms and pictures for TensorBoard (default: ever rarer)", .least = 1, .most = MOST_STEPS},
    {"no-summaries", CLI_FLAG, AT(request.no_summaries), NULL, "write nothing for TensorBoard"},

    {"Other options", CLI_HEADING},
    {"check", CLI_FLAG, AT(request.only_check), NULL,
     "only check that DIR holds no other run, and print the step to reach"},
    {"ignore-memory", CLI_FLAG, AT(request.ignore_memory), NULL,
     "start even if the run is not expected to fit the memory"},
    {"no-mpi", CLI_FLAG, AT(no_mpi), NULL, "run alone, even as one of the processes of mpirun or srun"},
    CLI_MEMORY_OPTION,
    DEVICE_CLI_OPTIONS(AT(request.device)),
    CLI_JSON_OPTION(AT(json)),
    {0},
};

static const struct cli CLI = {
    .program = "gae-train",
    .usage = "--meta M.meta --data D.h5 --dir DIR [OPTION]...",
    .summary =
        "Train, restore or resume a model.\n\n"
        "It prints the newest checkpoint. With --restore the run starts from another's weights, and restore.json says\n"
        "which were restored and which start afresh. SIGINT, SIGTERM, SIGUSR1 and --time-limit save and exit with\n"
        "status 75; the same command then resumes.",
    .examples = "  gae-train --meta model.meta --data dataset.h5 --dir checkpoints --steps 500\n"
                "  gae-train --meta model.meta --data new.h5 --dir tuned --restore runs/pretrain\n"
                "  mpirun -n 4 gae-train --meta model.meta --data big.h5 --dir big --time-limit 8h",
    .options = OPTIONS,
    .see_also = "gae, gae-build, gae-resave, gae-eval, docs/checkpoints.md, docs/finetuning.md, docs/batch.md, "
                "docs/large-graphs.md",
    .statuses = CLI_STATUSES_WITH_STOP,
};

static int check_usage(const struct train_request *request, struct error *err) {
    enum { FEWEST_BATCH_NODES = 16 };
    const struct restore_options *restore = &request->restore;
    if (request->tuning.learning_rate == 0)
        return error_set(err, NULL, "--learning-rate must be above 0");
    if (request->batch_nodes > 0 && request->batch_nodes < FEWEST_BATCH_NODES)
        return error_set(err, NULL, "--batch-nodes must be 0, or at least %d: a smaller batch has next to no edges",
                         FEWEST_BATCH_NODES);
    if (!restore->checkpoint &&
        (restore->keep_optimizer || restore->claims.align_features || restore->claims.same_nodes ||
         restore->maps.count || restore->only.count || restore->reinit.count))
        return error_set(
            err, NULL,
            "--keep-optimizer, --map, --only, --reinit, --align-features and --same-nodes go with --restore");
    return 0;
}

static void join_words(struct buffer *line, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(line, i ? " " : "");
        buffer_append_shell_word(line, words[i]);
    }
}

/* Under Make, the pipeline says how its user would spell the commands in hints. */
static struct commands spell_commands(const struct train_request *request, int argc, char **argv,
                                      struct buffer lines[2]) {
    struct commands commands = {getenv("GAE_HINT_AGAIN"), getenv("GAE_HINT_RESTORE_FLAGS"),
                                getenv("GAE_HINT_PRETRAIN")};
    if (commands.again && commands.make_flags && commands.from_scratch)
        return commands;
    const char *scratch[] = {argv[0], "--meta", request->meta, "--data", request->data, "--dir", request->directory};
    join_words(&lines[0], (const char *const *)argv, (size_t)argc);
    join_words(&lines[1], scratch, COUNT_OF(scratch));
    return (struct commands){buffer_text(&lines[0]), NULL, buffer_text(&lines[1])};
}

/* A number alone is JSON too. */
static int print_goal(const struct train_outcome *outcome) {
    printf("%" PRId64 "\n", outcome->goal);
    return 0;
}

static int print_outcome(const struct train_outcome *outcome, bool as_json, struct error *err) {
    if (outcome->early_stop == EARLY_BY_CONVERGENCE)
        notice("converged at step %" PRId64 ": the %s has stopped rising; --steps (with make: STEPS) goes further",
               outcome->step, outcome->score_title);
    if (outcome->early_stop == EARLY_BY_PATIENCE)
        notice("stopped early at step %" PRId64 ": the %s has not improved since step %" PRId64, outcome->step,
               outcome->score_title, outcome->best_step);
    if (outcome->stopped)
        notice("stopped and saved at step %" PRId64 " of %" PRId64 "; run the same command to go on", outcome->step,
               outcome->goal);
    if (as_json)
        return json_print(json_pack("{s:o, s:I, s:b}", "prefix", json_from_bytes(outcome->prefix), "step",
                                    (json_int_t)outcome->step, "stopped", outcome->stopped),
                          err);
    puts(outcome->prefix);
    return 0;
}

int main(int argc, char **argv) {
    struct settings s = {.request = {.steps = -1,
                                     .batch_nodes = -1,
                                     .seed = -1,
                                     .tuning = TUNING_NOT_GIVEN,
                                     .saving = SAVE_POLICY_DEFAULTS,
                                     .progress = stderr}};
    struct error err = {0};
    struct buffer lines[2] = {0};
    struct train_outcome outcome = {0};
    int status;
    stop_catch_signals();
    if (!cli_parse(&CLI, argc, argv, &s, &status))
        return status;
    if (check_usage(&s.request, &err) < 0 || stop_limit_time(s.time_limit, &err) < 0)
        return cli_usage_error(&CLI, &err);
    struct commands commands = spell_commands(&s.request, argc, argv, lines);
    s.request.restore.add_hints = restore_add_hints;
    s.request.restore.hint_context = &commands;
    int rc = s.no_mpi ? 0 : ranks_join(&err);
    if (rc == 0)
        rc = train_run(&s.request, &outcome, &err);
    if (rc == 0 && ranks_own() == 0)
        rc = s.request.only_check ? print_goal(&outcome) : print_outcome(&outcome, s.json, &err);
    status = cli_finish(&CLI, rc, &err);
    ranks_leave(rc < 0);
    free(outcome.prefix);
    buffer_release(&lines[0]);
    buffer_release(&lines[1]);
    return status == STATUS_DONE && outcome.stopped ? STATUS_STOPPED : status;
}
