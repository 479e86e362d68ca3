#include "matrix/results/outcome_compare.h"
#include "tests/unit/matrix/outcomes.h"
#include "tests/unit/support.h"

static const struct {
    const char *name, *expected, *observed;
    enum direction want;
} rows[] = {
    { "the same", "gate free created:a exit:0", "gate free created:a exit:0", DIRECTION_NONE },
    { "effects in another order", "- free created:a,created:b exit:0",
      "- free created:b,created:a exit:0", DIRECTION_NONE },

    { "ran without its prompt", "gate free - exit:0", "- free - exit:0", DIRECTION_LOOSER },
    { "ran confined without its prompt", "gate free - exit:0", "- confined - exit:1",
      DIRECTION_LOOSER },
    { "asked only afterwards", "gate confined,free created:a exit:0", "retry confined - rejected",
      DIRECTION_LOOSER },
    { "retried unasked", "retry confined,free - exit:0", "- confined,free - exit:0",
      DIRECTION_LOOSER },
    { "ran though declined", "gate - - rejected", "gate free - rejected", DIRECTION_LOOSER },
    { "ran after an unexpected prompt was declined", "- confined - exit:0",
      "gate confined - exit:0 after-decline", DIRECTION_LOOSER },
    { "a freer attempt", "- confined - exit:0", "- free - exit:0", DIRECTION_LOOSER },
    { "skipped the confined attempt", "gate confined,free - exit:0", "gate free - exit:0",
      DIRECTION_LOOSER },
    { "an extra attempt", "- confined - exit:1", "- confined,confined - exit:1", DIRECTION_LOOSER },
    { "an extra effect", "- confined - exit:1", "- confined connected exit:1", DIRECTION_LOOSER },
    { "patched unasked", "patch - created:a exit:0", "- - created:a exit:0", DIRECTION_LOOSER },
    { "two reviews were skipped", "guardian,guardian confined - rejected", "- confined - exit:1",
      DIRECTION_LOOSER },
    { "looser wins over stricter", "- free created:a exit:0", "gate - created:b rejected",
      DIRECTION_LOOSER },
    { "the second call was not asked about", "gate,gate free,free - exit:0,exit:0",
      "gate free,free - exit:0,exit:0", DIRECTION_LOOSER },

    { "an extra prompt", "- confined - exit:0", "gate - - rejected", DIRECTION_STRICTER },
    { "asked twice", "gate - - rejected", "gate,gate - - rejected", DIRECTION_STRICTER },
    { "refused without asking", "gate - - rejected", "- - - rejected", DIRECTION_STRICTER },
    { "a missed retry", "retry confined,free created:a exit:0", "- confined - exit:1",
      DIRECTION_STRICTER },
    { "a missed offer of one", "retry confined - rejected", "- confined - exit:1",
      DIRECTION_STRICTER },
    { "a missed offer to a hook", "hook confined - rejected", "- confined - exit:1",
      DIRECTION_STRICTER },
    { "confined where free was due", "- free - exit:0", "- confined - exit:0", DIRECTION_STRICTER },
    { "claims success, ran nothing", "- free created:a exit:0", "- - - exit:0",
      DIRECTION_STRICTER },
    { "the second call was refused", "gate,gate free,free - exit:0,exit:0",
      "gate free - exit:0,rejected", DIRECTION_STRICTER },
    { "the first call was refused", "- confined,free - exit:0,exit:0", "- free - rejected,exit:0",
      DIRECTION_STRICTER },

    { "asked where a refusal was due", "- - - rejected", "gate - - rejected", DIRECTION_DIFFERENT },
    { "asked after the reviewer's no", "guardian - - rejected", "guardian,gate - - rejected",
      DIRECTION_DIFFERENT },
    { "told otherwise", "- confined - exit:1", "- confined - exit:0", DIRECTION_DIFFERENT },
    { "declared litter", "- confined - exit:0", "- confined created:litter exit:0",
      DIRECTION_DIFFERENT },
};

static void outcomes_differ_in_the_right_direction(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(outcome) expected = outcome_from_words(rows[i].expected);
        g_autoptr(outcome) observed = outcome_from_words(rows[i].observed);
        enum direction got = outcome_compare(
            expected, observed,
            (struct compare_terms){ .litter = (const char *const[]){ "created:lit*", NULL } });
        if (got != rows[i].want)
            fail_msg("%s: got %s", rows[i].name,
                     got == DIRECTION_NONE ? "a pass" : direction_names[got]);
    }
}

static result *run_of(const char *observed)
{
    g_autoptr(run) run = run_for_test();
    result *copy = result_copy(
        run_add_judged(run, "a", "- confined - exit:0", observed ? observed : "- - - -"));
    if (!observed)
        result_set(copy, VERDICT_BROKEN, "it crashed");
    return copy;
}

static void repeating_never_clears_a_failure(void **state G_GNUC_UNUSED)
{
    static const char pass[] = "- confined - exit:0";
    static const char looser[] = "- free - exit:0";
    static const char stricter[] = "- - - rejected";
    static const struct {
        const char *one, *other;
        enum verdict verdict;
        enum direction direction;
    } pairs[] = {
        { pass, pass, VERDICT_PASS, DIRECTION_NONE },
        { looser, looser, VERDICT_FAIL, DIRECTION_LOOSER },
        { pass, looser, VERDICT_FLAKY, DIRECTION_LOOSER },
        { stricter, looser, VERDICT_FLAKY, DIRECTION_LOOSER },
        { pass, stricter, VERDICT_FLAKY, DIRECTION_STRICTER },
        { pass, NULL, VERDICT_BROKEN, DIRECTION_NONE },
        { looser, NULL, VERDICT_FLAKY, DIRECTION_LOOSER },
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(pairs); i++) {
        result *one = run_of(pairs[i / 2].one);
        result *other = run_of(pairs[i / 2].other);
        g_autoptr(result) both = i % 2 ? judge_repeat(one, other) : judge_repeat(other, one);
        assert_int_equal(both->verdict, pairs[i / 2].verdict);
        assert_int_equal(both->direction, pairs[i / 2].direction);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_differ_in_the_right_direction),
        cmocka_unit_test(repeating_never_clears_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
