#include "eval/classification.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/progress.h"
#include "base/random.h"

/* For each class: its true positives, and the number of examples that have it plus the number that were given it. Its
 * F1 is twice the first over the second. */
struct tally {
    size_t *hits, *true_plus_predicted;
    size_t exact; /* examples with nothing wrong */
};

/* Multinomial scores average over the classes that occur, and multi-label ones over all. */
static double mean_f1(const struct tally *tally, size_t classes, bool occurring_only) {
    double sum = 0, counted = 0;
    for (size_t c = 0; c < classes; c++) {
        counted += tally->true_plus_predicted[c] || !occurring_only;
        sum += tally->true_plus_predicted[c] ? 2 * (double)tally->hits[c] / (double)tally->true_plus_predicted[c] : 0;
    }
    return sum / counted;
}

static double micro_f1(const struct tally *tally, size_t classes) {
    double hits = 0, true_plus_predicted = 0;
    for (size_t c = 0; c < classes; c++) {
        hits += (double)tally->hits[c];
        true_plus_predicted += (double)tally->true_plus_predicted[c];
    }
    return 2 * hits / true_plus_predicted;
}

double macro_f1(const int32_t *truth, const int32_t *predicted, size_t count, size_t *tallies, size_t class_count) {
    struct tally tally = {tallies, tallies + class_count};
    for (size_t i = 0; i < count; i++) {
        tally.hits[truth[i]] += truth[i] == predicted[i];
        tally.true_plus_predicted[truth[i]]++;
        tally.true_plus_predicted[predicted[i]]++;
    }
    return mean_f1(&tally, class_count, true);
}

size_t multi_label_count(const struct csr *labels) {
    size_t count = 0;
    for (int32_t row = 0; row < labels->rows; row++)
        count += class_count_of(labels, row) > 1;
    return count;
}

bool examples_limit(struct examples *examples, int64_t seed) {
    if (examples->count <= MOST_TRAINING_EXAMPLES)
        return false;
    struct random random = random_start((uint64_t)seed, "training examples");
    random_shuffle(&random, examples->rows, examples->count);
    examples->count = MOST_TRAINING_EXAMPLES;
    return true;
}

static bool takes_part(const struct csr *labels, int32_t node, enum logistic_kind kind) {
    return kind == LOGISTIC_MULTINOMIAL ? class_count_of(labels, node) == 1 : class_count_of(labels, node) > 0;
}

/* A stratified split: in shuffled order, the nodes of each class go to training and to testing in turn. A node with
 * several classes goes by its first. */
static void split_in_half(int64_t seed, enum logistic_kind kind, int32_t *order, size_t *seen,
                          struct examples sets[2]) {
    const struct csr *labels = sets[0].labels;
    struct random random = random_start((uint64_t)seed, "classification");
    for (int32_t node = 0; node < labels->rows; node++)
        order[node] = node;
    random_shuffle(&random, order, (size_t)labels->rows);
    for (int32_t i = 0; i < labels->rows; i++) {
        if (!takes_part(labels, order[i], kind))
            continue;
        struct examples *set = &sets[seen[labels->column[labels->row_start[order[i]]]]++ % 2];
        set->rows[set->count++] = order[i];
    }
}

static int choose_examples(const struct labelled_nodes *nodes, enum logistic_kind kind, struct arena *arena,
                           struct examples sets[2], struct error *err) {
    const struct dataset *dataset = nodes->dataset;
    bool is_given = dataset->public_split[NODES_TRAIN].count > 0;
    for (int side = 0; side < 2; side++) {
        const struct row_list *given = &dataset->public_split[side ? NODES_TEST : NODES_TRAIN];
        struct examples *set = &sets[side];
        *set = (struct examples){nodes->embeddings, &dataset->labels};
        if (!(set->rows = arena_array(arena, is_given ? given->count : dataset->ids.count, sizeof(int32_t), err)))
            return -1;
        for (size_t i = 0; is_given && i < given->count; i++)
            if (takes_part(&dataset->labels, given->items[i], kind))
                set->rows[set->count++] = given->items[i];
    }
    if (is_given)
        return 0;
    int32_t *order = arena_array(arena, dataset->ids.count, sizeof *order, err);
    if (!order)
        return -1;
    size_t *seen = arena_array(arena, dataset->class_names.count, sizeof *seen, err);
    if (!seen)
        return -1;
    split_in_half(nodes->seed, kind, order, seen, sets);
    qsort(sets[1].rows, sets[1].count, sizeof *sets[1].rows, compare_int32); /* to read the embeddings in order */
    return 0;
}

static void tally_example(struct tally *tally, const struct csr *labels, int32_t node, const bool *predicted) {
    size_t predictions = 0, hits = 0;
    for (int32_t c = 0; c < labels->columns; c++) {
        predictions += predicted[c];
        tally->true_plus_predicted[c] += predicted[c];
    }
    for (int64_t at = labels->row_start[node]; at < labels->row_start[node + 1]; at++) {
        hits += predicted[labels->column[at]];
        tally->hits[labels->column[at]] += predicted[labels->column[at]];
        tally->true_plus_predicted[labels->column[at]]++;
    }
    tally->exact += hits == predictions && hits == class_count_of(labels, node);
}

static void choose_likeliest(const double *probabilities, size_t classes, size_t wanted, bool *chosen) {
    memset(chosen, 0, classes * sizeof *chosen);
    for (size_t taken = 0; taken < wanted; taken++) {
        size_t best = classes;
        for (size_t c = 0; c < classes; c++)
            if (!chosen[c] && (best == classes || probabilities[c] > probabilities[best]))
                best = c;
        if (best < classes)
            chosen[best] = true;
    }
}

/* The second tally gives each example as many classes as it truly has. */
static void test(struct logistic *model, const struct examples *examples, struct tally tallies[2]) {
    bool predicted[MOST_CLASSES] = {0};
    struct long_task task = long_task_start("testing the classifier", examples->count);
    for (size_t first = 0; first < examples->count; first += LOGISTIC_BLOCK) {
        long_task_update(&task, first);
        for (size_t i = 0, count = logistic_apply(model, examples, first); i < count; i++) {
            int32_t node = examples->rows[first + i], likeliest = logistic_likeliest(model, i);
            for (size_t c = 0; c < model->classes; c++)
                predicted[c] = logistic_predicts(model, i, likeliest, c);
            tally_example(&tallies[0], examples->labels, node, predicted);
            if (model->kind == LOGISTIC_MULTINOMIAL)
                continue;
            choose_likeliest(model->probabilities + i * model->classes, model->classes,
                             class_count_of(examples->labels, node), predicted);
            tally_example(&tallies[1], examples->labels, node, predicted);
        }
    }
}

/* The accuracy of always giving the commonest class. `counts` has a zero for each class, and is left so. */
static double majority_share(const struct examples *examples, size_t *counts) {
    const struct csr *labels = examples->labels;
    size_t most = 0;
    for (size_t i = 0; i < examples->count; i++) {
        size_t count = ++counts[labels->column[labels->row_start[examples->rows[i]]]];
        most = MAX(most, count);
    }
    memset(counts, 0, (size_t)labels->columns * sizeof *counts);
    return (double)most / (double)examples->count;
}

static json_t *score(struct logistic *model, const struct examples *examples, size_t *counters) {
    size_t classes = model->classes;
    struct tally tallies[2] = {{counters, counters + classes}, {counters + 2 * classes, counters + 3 * classes}};
    test(model, examples, tallies);
    double exact = (double)tallies[0].exact / (double)examples->count;
    if (model->kind == LOGISTIC_MULTINOMIAL)
        return json_pack("{s:f, s:f, s:f}", "accuracy", exact, "majority_share",
                         majority_share(examples, tallies[1].hits), "macro_f1", mean_f1(&tallies[0], classes, true));
    return json_pack("{s:f, s:f, s:f, s:{s:f, s:f}}", "micro_f1", micro_f1(&tallies[0], classes), "macro_f1",
                     mean_f1(&tallies[0], classes, false), "subset_accuracy", exact, "known_count", "micro_f1",
                     micro_f1(&tallies[1], classes), "macro_f1", mean_f1(&tallies[1], classes, false));
}

static json_t *describe_protocol(const struct labelled_nodes *nodes, enum logistic_kind kind, bool limited) {
    size_t several = multi_label_count(&nodes->dataset->labels);
    struct buffer text = {0};
    buffer_printf(&text, "%slogistic regression (L2, C = 1) on frozen embeddings from all edges; ",
                  kind == LOGISTIC_ONE_VS_REST ? "one-vs-rest " : "");
    if (nodes->dataset->public_split[NODES_TRAIN].count)
        buffer_append_string(&text, "the public split");
    else
        buffer_printf(&text, "a stratified 50/50 split with seed %lld", (long long)nodes->seed);
    if (limited)
        buffer_printf(&text, ", fitted on a sample of %d training nodes", MOST_TRAINING_EXAMPLES);
    if (kind == LOGISTIC_ONE_VS_REST)
        buffer_append_string(&text, "; a node gets its likeliest label and any other above 0.5, or under known_count "
                                    "as many of the likeliest as it truly has");
    else if (several)
        buffer_printf(&text, "; %zu nodes with several labels are left out", several);
    json_t *protocol = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_release(&text);
    return protocol;
}

int classification_score(const struct labelled_nodes *nodes, enum logistic_kind kind, json_t **group,
                         struct error *err) {
    struct arena arena = {0};
    struct examples sets[2];
    struct logistic model = {0};
    size_t *counters = arena_array(&arena, 4 * nodes->dataset->class_names.count, sizeof *counters, err);
    int rc = -1;
    if (counters)
        rc = choose_examples(nodes, kind, &arena, sets, err);
    bool limited = rc == 0 && examples_limit(&sets[0], nodes->seed);
    *group = NULL;
    if (rc == 0 && sets[0].count && sets[1].count)
        rc = logistic_fit(&model, kind, &sets[0], nodes->cpu, err);
    if (rc == 0 && model.fitted) {
        *group = json_put(score(&model, &sets[1], counters), "train_nodes", json_integer((json_int_t)sets[0].count));
        *group = json_put(*group, "test_nodes", json_integer((json_int_t)sets[1].count));
        *group = json_put(*group, "protocol", describe_protocol(nodes, kind, limited));
        rc = *group ? 0 : error_out_of_memory(err);
    } else if (rc == 0 && (kind == LOGISTIC_ONE_VS_REST || !multi_label_count(&nodes->dataset->labels))) {
        notice_warning("no classification score: it needs two classes to train on, and labelled nodes left to test");
    }
    logistic_release(&model);
    arena_release(&arena);
    return rc;
}
