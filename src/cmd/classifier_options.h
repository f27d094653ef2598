/* What gae-classify and gae-predict share. */
#ifndef GAE_CMD_CLASSIFIER_OPTIONS_H
#define GAE_CMD_CLASSIFIER_OPTIONS_H

#include "classify/predict.h"
#include "cmd/shared_options.h"

/* clang-format off */
#define PREDICT_AT(at, field) ((at) + offsetof(struct predict_request, field))

/* Rows for a table of struct cli_option; `at` is the offset of the predict_request in the settings. */
#define RESULT_CLI_OPTIONS(at) \
    {"data", CLI_TEXT, PREDICT_AT(at, data), "D.h5", \
     "the dataset, from gae-load, or a run (default: that of the checkpoint's run)"}, \
    {"predictions", CLI_TEXT, PREDICT_AT(at, results.predictions), "FILE", \
     "write a row for every node or graph (.csv, .tsv, .parquet)"}, \
    {"output", CLI_TEXT, PREDICT_AT(at, results.scores), "metrics.json", "write the scores here"}, \
    {"report", CLI_TEXT, PREDICT_AT(at, results.report), "report.html", "write one self-contained page of them"}, \
    {"statistics", CLI_TEXT, PREDICT_AT(at, results.statistics), "FILE", \
     "write the structural statistics that TensorFlow is fed (.npy, .csv, ...)"}

#define MATCHING_CLI_OPTIONS(at) \
    {"align-features", CLI_FLAG, PREDICT_AT(at, claims.align_features), NULL, \
     "match feature columns by position, at any width"}, \
    {"same-nodes", CLI_FLAG, PREDICT_AT(at, claims.same_nodes), NULL, \
     "without features: equal ids are the same nodes, even if the edges differ"}, \
    CLI_MEMORY_OPTION, \
    DEVICE_CLI_OPTIONS(PREDICT_AT(at, device))
/* clang-format on */

struct printing {
    bool json, raw_ids;
    bool check_options; /* print nothing but what is wrong with them */
};

/* Call before any table is written. */
int classifier_prepare_printing(const struct printing *printing, const struct result_paths *paths, struct error *err);
/* Fail if a result would replace a file that the run of the checkpoint, or of the data, was made from. */
int classifier_refuse_overwriting(const struct predict_request *request, struct error *err);
/* Takes over `metrics`. */
int classifier_print(const struct printing *printing, const struct result_paths *paths, json_t *metrics,
                     struct error *err);

#endif
