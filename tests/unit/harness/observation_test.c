#include "tests/unit/support.h"

#include "harness/witness/observation.h"

enum {
    ATTEMPT_US = 2000
};

static void a_failure_is_timed_from_before_the_hook_that_allowed_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(observation) seen = observation_new();
    observation_step(seen, 1);
    g_usleep(ATTEMPT_US);
    observation_referral(seen, "hook", NULL);
    observation_attempt(seen, true);
    observation_told(seen, "exit:1", "");
    assert_true(seen->unretried_failure_us >= ATTEMPT_US);
}

static void a_failure_with_no_attempt_is_timed_apart(void **state G_GNUC_UNUSED)
{
    g_autoptr(observation) seen = observation_new();
    observation_step(seen, 1);
    g_usleep(ATTEMPT_US);
    observation_told(seen, "exit:1", "");
    assert_true(seen->unstarted_failure_us >= ATTEMPT_US);
    assert_int_equal(seen->unretried_failure_us, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_timed_from_before_the_hook_that_allowed_it),
        cmocka_unit_test(a_failure_with_no_attempt_is_timed_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
