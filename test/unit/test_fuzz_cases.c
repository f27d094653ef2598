/* Replays the fuzzers' seeds and past findings, without libFuzzer. Run from the repository's root. */
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../fuzz/fuzz.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

static char replaying[512];

static void name_the_input(int signal_number UNUSED) {
    _exit(write(STDERR_FILENO, replaying, strlen(replaying)) < 0 ? 2 : 1);
}

static bool replay(const struct fuzz_target *target, const char *path, struct bytes input) {
    enum { HANG_SECONDS = 120 };
    snprintf(replaying, sizeof replaying, "while replaying %s for the target '%s'\n", path, target->name);
    fuzz_error = (struct error){0};
    alarm(HANG_SECONDS);
    bool accepted = target->run(input);
    alarm(0);
    return accepted;
}

/* A seed that is refused would leave the fuzzer at the parser's door. */
static void replay_seed(const struct fuzz_target *target, const char *path, struct bytes input, void *count) {
    if (!replay(target, path, input))
        fail_msg("the target '%s' refuses its seed %s: %s", target->name, path, fuzz_error.message);
    ++*(size_t *)count;
}

static void every_target_has_seeds_and_takes_them(void **state UNUSED) {
    for (size_t i = 0; fuzz_target_at(i); i++) {
        size_t count = 0;
        fuzz_visit_seeds(fuzz_target_at(i), replay_seed, &count);
        assert_true(count > 0);
    }
}

static void replay_case(const struct fuzz_target *target, const char *path, struct bytes input, void *count) {
    bool must_be_refused = text_starts_with(path_base(path), "refuse_");
    if (replay(target, path, input) == must_be_refused)
        fail_msg("%s is %s: %s", path, must_be_refused ? "taken" : "refused", fuzz_error.message);
    ++*(size_t *)count;
}

static void past_findings_stay_fixed(void **state UNUSED) {
    size_t count = 0;
    for (size_t i = 0; fuzz_target_at(i); i++)
        fuzz_visit_cases(fuzz_target_at(i), replay_case, &count);
    assert_true(count > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_has_seeds_and_takes_them),
        cmocka_unit_test(past_findings_stay_fixed),
    };
    signal(SIGABRT, name_the_input);
    signal(SIGALRM, name_the_input);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
