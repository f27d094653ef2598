/* The expected values are scikit-learn's: roc_auc_score, average_precision_score and f1_score(average="macro"). */
#include "support.h"

#include "eval/classification.h"
#include "model/links.h"

static void tied_scores_share_a_threshold(void **state UNUSED) {
    struct ranked items[] = {{0.9, true},  {0.9, false}, {0.7, true}, {0.5, true},
                             {0.5, false}, {0.5, false}, {0.1, true}, {0.0, false}};
    struct ranking_scores scores = ranking_score(items, COUNT_OF(items));
    assert_float_equal(scores.auc, 0.59375, 1e-7);
    assert_float_equal(scores.ap, 0.55952381, 1e-7);
}

static void equal_scores_are_chance(void **state UNUSED) {
    struct ranked items[] = {{1, true}, {1, false}, {1, false}, {1, false}};
    struct ranking_scores scores = ranking_score(items, COUNT_OF(items));
    assert_float_equal(scores.auc, 0.5, 1e-7);
    assert_float_equal(scores.ap, 0.25, 1e-7);
}

static void macro_f1_averages_over_the_classes_that_occur(void **state UNUSED) {
    int32_t truth[] = {0, 0, 1, 1, 1, 4, 4}, predicted[] = {0, 1, 1, 1, 3, 4, 0};
    size_t tallies[10] = {0};
    assert_float_equal(macro_f1(truth, predicted, COUNT_OF(truth), tallies, 5), 0.458333333, 1e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tied_scores_share_a_threshold),
        cmocka_unit_test(equal_scores_are_chance),
        cmocka_unit_test(macro_f1_averages_over_the_classes_that_occur),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
