/* The expected values are scikit-learn's: roc_auc_score, average_precision_score and f1_score(average="macro"). */
#include "support.h"

#include <math.h>
#include <stdlib.h>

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

/* The positives have 0.5, 1, 2 and 3 of the four negatives above them, counting a tie as a half. */
static void ranks_are_among_the_negatives(void **state UNUSED) {
    struct ranked items[] = {{0.9, true},  {0.9, false}, {0.7, true}, {0.5, true},
                             {0.5, false}, {0.5, false}, {0.1, true}, {0.0, false}};
    assert_float_equal(ranking_score(items, COUNT_OF(items)).mrr, (1 / 1.5 + 1 / 2.0 + 1 / 3.0 + 1 / 4.0) / 4, 1e-7);
    const double hits[] = {0, 0.5, 0.5, 1};
    for (size_t k = 1; k <= COUNT_OF(hits); k++)
        assert_true(ranking_hits(items, COUNT_OF(items), k) == hits[k - 1]);
    assert_true(isnan(ranking_hits(items, COUNT_OF(items), 5)));
}

static void a_tile_agrees_with_its_pairs(void **state UNUSED) {
    struct random random = random_start(1, "tile");
    float *values = random_floats(&random, (size_t)9 * 5, 2), scores[6];
    struct tensor embeddings = tensor_view(DTYPE_FLOAT32, SHAPE_MATRIX(9, 5), values);
    struct pair_scorer scorer = {SCORER_INNER_PRODUCT, &embeddings};
    const int32_t rows[] = {8, 2}, columns[] = {0, 2, 5};
    float *scratch = random_floats(&random, scorer_tile_scratch(&scorer, 2, 3), 1);
    scorer_tile(&scorer, &(struct score_tile){rows, columns, 2, 3, scores}, scratch);
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        struct edge pair = {rows[i / 3], columns[i % 3]};
        double score;
        expect_ok(scorer_pairs(&scorer, &pair, 1, &score, &err));
        assert_float_equal(scores[i], score, 1e-5);
        assert_true(score <= scorer_reach(&scorer, pair.a) * scorer_reach(&scorer, pair.b) + 1e-9);
    }
    free(scratch);
    free(values);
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
        cmocka_unit_test(ranks_are_among_the_negatives),
        cmocka_unit_test(a_tile_agrees_with_its_pairs),
        cmocka_unit_test(macro_f1_averages_over_the_classes_that_occur),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
