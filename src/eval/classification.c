#include "eval/classification.h"

#include "base/notice.h"
#include "base/random.h"
#include "eval/logistic.h"

/* More than this are measurements or ids rather than classes. */
enum { MOST_CLASSES = 2000 };

double macro_f1(const int32_t *truth, const int32_t *predicted, size_t count, size_t *tallies, size_t class_count) {
    size_t *hits = tallies, *mentions = tallies + class_count, occurring = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        hits[truth[i]] += truth[i] == predicted[i];
        mentions[truth[i]]++;
        mentions[predicted[i]]++;
    }
    for (size_t c = 0; c < class_count; c++) {
        occurring += mentions[c] > 0;
        sum += mentions[c] ? 2 * (double)hits[c] / (double)mentions[c] : 0;
    }
    return sum / (double)occurring;
}

static int64_t classes_of(const struct csr *labels, int32_t node) {
    return labels->row_start[node + 1] - labels->row_start[node];
}

static void add_example(struct examples *examples, const struct csr *labels, int32_t node) {
    if (classes_of(labels, node) != 1)
        return;
    examples->rows[examples->count] = node;
    examples->classes[examples->count++] = labels->column[labels->row_start[node]];
}

/* In shuffled order, each class's nodes go to training and to testing in turn. */
static void split_in_half(const struct csr *labels, int64_t seed, int32_t *order, size_t *seen,
                          struct examples sets[2]) {
    struct random random = random_start((uint64_t)seed, "classification");
    for (int32_t node = 0; node < labels->rows; node++)
        order[node] = node;
    random_shuffle(&random, order, (size_t)labels->rows);
    for (int32_t i = 0; i < labels->rows; i++)
        if (classes_of(labels, order[i]) == 1)
            add_example(&sets[seen[labels->column[labels->row_start[order[i]]]]++ % 2], labels, order[i]);
}

static int choose_examples(const struct dataset *dataset, int64_t seed, struct arena *arena, struct examples sets[2],
                           struct error *err) {
    const struct row_list *public[2] = {&dataset->public_split[NODES_TRAIN], &dataset->public_split[NODES_TEST]};
    size_t nodes = dataset->ids.count;
    for (int side = 0; side < 2; side++) {
        size_t room = public[0] -> count ? public[side] -> count : nodes;
        if (!(sets[side].rows = arena_array(arena, room, sizeof(int32_t), err)) ||
            !(sets[side].classes = arena_array(arena, room, sizeof(int32_t), err)))
            return -1;
        for (size_t i = 0; public[0] -> count &&i < public[side] -> count; i++)
            add_example(&sets[side], &dataset->labels, public[side] -> items[i]);
    }
    if (public[0] -> count)
        return 0;
    int32_t *order = arena_array(arena, nodes, sizeof *order, err);
    size_t *seen = order ? arena_array(arena, dataset->class_names.count, sizeof *seen, err) : NULL;
    if (seen)
        split_in_half(&dataset->labels, seed, order, seen, sets);
    return seen ? 0 : -1;
}

static bool has_two_classes(const struct examples *examples) {
    for (size_t i = 1; i < examples->count; i++)
        if (examples->classes[i] != examples->classes[0])
            return true;
    return false;
}

static int score(const struct examples sets[2], size_t classes, struct arena *arena, struct classification *result,
                 struct error *err) {
    const struct examples *test = &sets[1];
    int32_t *predicted = arena_array(arena, test->count, sizeof *predicted, err);
    size_t *tallies = predicted ? arena_array(arena, 2 * classes, sizeof *tallies, err) : NULL, correct = 0;
    if (!tallies || logistic_classify(&sets[0], test, classes, predicted, err) < 0)
        return -1;
    for (size_t i = 0; i < test->count; i++)
        correct += predicted[i] == test->classes[i];
    result->scored = true;
    result->accuracy = (double)correct / (double)test->count;
    result->macro_f1 = macro_f1(test->classes, predicted, test->count, tallies, classes);
    return 0;
}

int classification_score(const struct dataset *dataset, const struct tensor *embeddings, int64_t seed,
                         struct classification *result, struct error *err) {
    size_t classes = dataset->class_names.count;
    *result = (struct classification){.used_public_split = dataset->public_split[NODES_TRAIN].count > 0};
    if (classes > MOST_CLASSES)
        notice_warning("no classification score: the labels have %zu classes, and the limit is %d", classes,
                       MOST_CLASSES);
    if (!classes || classes > MOST_CLASSES)
        return 0;
    for (int32_t node = 0; node < dataset->labels.rows; node++)
        result->multi_label_nodes += classes_of(&dataset->labels, node) > 1;
    struct arena arena = {0};
    struct examples sets[2] = {{embeddings}, {embeddings}};
    int rc = choose_examples(dataset, seed, &arena, sets, err);
    result->train_nodes = sets[0].count;
    result->test_nodes = sets[1].count;
    if (rc == 0 && has_two_classes(&sets[0]) && sets[1].count)
        rc = score(sets, classes, &arena, result, err);
    else if (rc == 0)
        notice_warning("no classification score: it needs two classes to train on, and labelled nodes left to test");
    arena_release(&arena);
    return rc;
}
