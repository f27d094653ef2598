#include "classify/predict.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "classify/products.h"
#include "classify/scores.h"
#include "dataset/dataset_file.h"
#include "eval/classification.h"
#include "eval/evaluate_internal.h"

char *predict_open_data(const struct predict_request *request, const struct source *source, struct dataset *dataset,
                        struct error *err) {
    char *path =
        request_find_data(&(struct evaluate_request){.checkpoint = request->checkpoint, .data = request->data}, err);
    if (path && results_check_places(&request->results, path, source, err) == 0 &&
        dataset_read(dataset, path, err) == 0 && csr_densify(&dataset->features, err) == 0)
        return path;
    free(path);
    return NULL;
}

bool public_split_applies(const struct dataset *dataset, const struct targets *targets) {
    const struct row_list *sets[] = {&dataset->public_split[NODES_TRAIN], &dataset->public_split[NODES_TEST]};
    if (targets->of_graphs || !targets->labelled.count || !sets[0]->count || !sets[1]->count)
        return false;
    for (size_t set = 0; set < COUNT_OF(sets); set++)
        for (size_t i = 0; i < sets[set]->count; i++)
            if (!bsearch(&sets[set]->items[i], targets->labelled.items, targets->labelled.count, sizeof(int32_t),
                         compare_int32))
                return false;
    return sets[0]->count <= targets->labelled.count && sets[1]->count <= targets->labelled.count;
}

static json_t *score_rows(const struct saved_classifier *c, struct row_list rows, struct error *err) {
    struct verdicts verdicts;
    json_t *scores = NULL;
    int rc = verdicts_open(&verdicts, &c->targets, err);
    for (enum head_role role = HEAD_CHOSEN; rc == 0 && role < HEAD_ROLES; role++) {
        if (!c->heads[role].exists)
            continue;
        float *predictions = verdicts_next(&verdicts, role, err);
        rc = predictions ? 0 : -1;
        if (predictions) {
            gather_rows(c->heads[role].predictions, rows, c->targets.outputs, predictions);
            verdicts_decide(&verdicts, role, &c->heads[role].decision, rows.count);
        }
    }
    if (rc == 0) {
        verdicts_add_rows(&verdicts, rows);
        scores = verdicts_score(&verdicts, c->heads[HEAD_CHOSEN].decision.rare, err);
    }
    verdicts_release(&verdicts);
    return scores;
}

static json_t *describe(const struct saved_classifier *c, const struct dataset *dataset, struct error *err) {
    const struct targets *t = &c->targets;
    bool is_public = public_split_applies(dataset, t);
    if (!t->labelled.count)
        return results_describe(c, dataset, NULL, json_string("no scores, since the data has no labels"), err);
    json_t *scores = score_rows(c, is_public ? dataset->public_split[NODES_TEST] : t->labelled, err);
    if (!scores)
        return NULL;
    json_t *protocol =
        json_sprintf("the saved classifier and its baselines, on %s %ss, whether or not they were fitted on them",
                     is_public ? "the public split's test" : "all labelled", targets_noun(t));
    json_t *metrics = results_describe(c, dataset, scores, protocol, err);
    bool may_be_seen = !is_public || !json_is_true(json_object_get(c->heads[HEAD_CHOSEN].chosen, "public_split"));
    if (metrics && may_be_seen && c->is_own_graph &&
        json_array_append_new(json_object_get(metrics, "warnings"),
                              json_sprintf("the classifier was fitted on %s, so these scores are too good if "
                                           "they include the labels that it learnt from",
                                           t->of_graphs ? "some of these graphs" : "this graph")) < 0) {
        json_decref(metrics);
        error_out_of_memory(err);
        return NULL;
    }
    return metrics;
}

static int add_counts(const struct saved_classifier *c, const struct dataset *dataset, json_t *metrics,
                      struct error *err) {
    if (c->targets.task == TASK_REGRESSION)
        return 0;
    json_t *group = json_object_get(metrics, "classifier");
    return json_object_set_new(group, "predicted", results_count_predictions(c, dataset)) < 0 ? error_out_of_memory(err)
                                                                                              : 0;
}

int predict_run(const struct predict_request *request, json_t **metrics, struct error *err) {
    struct saved_classifier classifier;
    struct dataset dataset = {0};
    struct staged_set outputs = {0};
    char *data = NULL;
    int rc = -1;
    *metrics = NULL;
    if (saved_classifier_open(&classifier, request->checkpoint, &request->device, err) < 0 ||
        (request->threshold > 0 && saved_classifier_set_threshold(&classifier, request->threshold, err) < 0) ||
        !(data = predict_open_data(request, &classifier.embedder.source, &dataset, err)))
        goto done;
    if (targets_for_scoring(&classifier.targets, &dataset, err) < 0 ||
        saved_classifier_suit(&classifier, &dataset, request->as_fitted, err) < 0 ||
        saved_classifier_run(&classifier, &dataset, request->claims, classifier.targets.labelled.count > 0, err) < 0) {
        error_wrap(err, "'%s' does not suit '%s'", classifier.embedder.source.checkpoint.prefix, data);
        goto done;
    }
    struct result_paths results = request->results;
    results.graph_name = results.graph_name ? results.graph_name : data;
    if ((*metrics = describe(&classifier, &dataset, err)) && add_counts(&classifier, &dataset, *metrics, err) == 0 &&
        results_stage(&results, &classifier, &dataset, *metrics, &outputs, err) == 0)
        rc = staged_set_commit(&outputs, err);
done:
    if (rc < 0)
        json_decref(*metrics);
    staged_set_release(&outputs);
    saved_classifier_release(&classifier);
    dataset_release(&dataset);
    free(data);
    return rc;
}
