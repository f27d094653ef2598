/* What gae-classify and gae-predict write: the predictions, the scores and the report. */
#ifndef GAE_CLASSIFY_RESULTS_H
#define GAE_CLASSIFY_RESULTS_H

#include "base/staged_set.h"
#include "classify/saved.h"

/* Each may be NULL. */
struct result_paths {
    const char *predictions, *scores, *report, *statistics;
    const char *graph_name; /* the file after which the graph is called, if it is not of a collection */
};

/* Fail on wrong usage, without opening a file. */
int results_check_names(const struct result_paths *paths, struct error *err);
/* Fail unless each can be written, and is none of the inputs. */
int results_check_places(const struct result_paths *paths, const char *data, const struct source *source,
                         struct error *err);
/* The contents of metrics.json, for a classifier that has run. `scores` is NULL without labels, and like `protocol` it
 * is taken over. */
json_t *results_describe(const struct saved_classifier *classifier, const struct dataset *dataset, json_t *scores,
                         json_t *protocol, struct error *err);
/* A list of how often each class is given, or NULL without memory. Not for a regression. */
json_t *results_count_predictions(const struct saved_classifier *classifier, const struct dataset *dataset);
/* Stage the files, with the scores last, and put them on disk. */
int results_stage(const struct result_paths *paths, const struct saved_classifier *classifier,
                  const struct dataset *dataset, json_t *metrics, struct staged_set *outputs, struct error *err);

#endif
