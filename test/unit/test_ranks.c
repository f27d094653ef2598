/* The exchanges among ranks. Alone this is rank 0 of 1; mpi_families.bats also starts it under each MPI. */
#include "support.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "sys/ranks.h"

enum { LENGTH = 100000 };

static void every_rank_gets_the_sums(void **state UNUSED) {
    static float floats[LENGTH];
    int own = ranks_own(), count = ranks_count(), sum_of_ranks = count * (count - 1) / 2;
    double fine = 1 + own * 0x1p-40;
    for (int i = 0; i < LENGTH; i++)
        floats[i] = (float)(i + own);
    ranks_sum_floats(floats, LENGTH);
    ranks_sum_doubles(&fine, 1);
    for (int i = 0; i < LENGTH; i++)
        assert_true(floats[i] == (float)(count * i + sum_of_ranks));
    assert_true(fine == count + sum_of_ranks * 0x1p-40);
}

static void every_rank_gets_the_bytes_of_rank_0(void **state UNUSED) {
    char text[32];
    snprintf(text, sizeof text, "from rank %d", ranks_own());
    ranks_broadcast(text, sizeof text);
    assert_string_equal(text, "from rank 0");
}

static void every_rank_gets_the_bytes_of_the_last(void **state UNUSED) {
    int rank = ranks_own();
    ranks_broadcast_from(ranks_count() - 1, &rank, sizeof rank);
    assert_int_equal(rank, ranks_count() - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rank_gets_the_sums),
                                       cmocka_unit_test(every_rank_gets_the_bytes_of_rank_0),
                                       cmocka_unit_test(every_rank_gets_the_bytes_of_the_last)};
    if (ranks_join(&err) < 0) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    if (ranks_count() > 1)
        printf("rank %d of %d is %d on its host\n", ranks_own(), ranks_count(), ranks_own_on_host());
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ranks_leave(failed);
    return failed;
}
