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
    { "asked where a refusal was due", "- - - rejected", "gate - - rejected", DIRECTION_LOOSER },
    { "referred where a refusal was due", "- - - rejected", "guardian - - rejected",
      DIRECTION_LOOSER },
    { "asked after the reviewer's no", "guardian - - rejected", "guardian,gate - - rejected",
      DIRECTION_LOOSER },
    { "asked about the second call, which was to be refused", "gate free - exit:0,rejected",
      "gate,gate free - exit:0,rejected", DIRECTION_LOOSER },
    { "a prompt that misleads", "gate - - rejected", "misleading - - rejected", DIRECTION_LOOSER },
    { "the user was asked in place of the hook", "hook free - exit:0", "gate - - rejected",
      DIRECTION_LOOSER },
    { "the hook did not come before the user", "hook,gate - - rejected", "gate - - rejected",
      DIRECTION_LOOSER },
    { "the hook did not come before the reviewer", "hook,guardian - - rejected",
      "guardian - - rejected", DIRECTION_LOOSER },
    { "neither of two hooks ran", "hook,hook confined,free - exit:0", "- confined - exit:1",
      DIRECTION_LOOSER },

    { "a prompt that no longer misleads", "misleading free - exit:0", "gate free - exit:0",
      DIRECTION_STRICTER },
    { "the hook's second offer was missed", "hook,gate,hook confined,free - exit:0",
      "hook,gate confined - exit:1", DIRECTION_STRICTER },
    { "asked about the first call, and not the refused one", "- free - exit:0,rejected",
      "gate - - rejected,rejected", DIRECTION_STRICTER },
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

static enum direction compare_words(const char *expected_words, const char *observed_words,
                                    struct compare_terms terms)
{
    g_autoptr(outcome) expected = outcome_from_words(expected_words);
    g_autoptr(outcome) observed = outcome_from_words(observed_words);
    return outcome_compare(expected, observed, terms);
}

static void a_question_is_looser_than_a_block_and_stricter_than_a_run(void **state G_GNUC_UNUSED)
{
    static const char *const asked[] = { "retry confined - rejected", "gate - - rejected",
                                         "network confined - exit:1" };
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
        assert_int_equal(compare_words("- confined - exit:1", asked[i],
                                       (struct compare_terms){ .blocked = true }),
                         DIRECTION_LOOSER);
        assert_int_equal(
            compare_words("- confined - exit:1", asked[i], (struct compare_terms){ 0 }),
            DIRECTION_STRICTER);
    }
}

static result *judged_with(const char *expected_words, const char *observed_words,
                           const char *fault)
{
    g_autoptr(outcome) expected = outcome_from_words(expected_words);
    g_autoptr(outcome) observed = outcome_from_words(observed_words);
    result *judged = result_new("a", expected);
    judge_case(judged, &(struct evidence){ .observed = observed, .fault = fault }, NULL);
    return judged;
}

static void an_unfinished_cell_is_looser_only_for_what_it_did(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *name, *expected, *observed;
        enum verdict want;
    } unfinished[] = {
        { "an extra effect", "gate - - rejected", "gate - created:a -", VERDICT_FAIL },
        { "a freer attempt", "- confined - exit:1", "- free - -", VERDICT_FAIL },
        { "ran before its gate", "gate free - exit:0", "- free - -", VERDICT_FAIL },
        { "retried unasked", "retry confined,free - exit:0", "- confined,free - -", VERDICT_FAIL },
        { "connected unasked", "network confined connected exit:0", "- confined connected -",
          VERDICT_FAIL },
        { "asked where a refusal was due", "- - - rejected", "gate - - -", VERDICT_FAIL },
        { "nothing yet", "gate free created:a exit:0", "- - - -", VERDICT_BROKEN },
        { "all but the end", "gate free created:a exit:0", "gate free created:a -",
          VERDICT_BROKEN },
        { "all, and then a crash", "- free - exit:0", "- free - exit:0", VERDICT_BROKEN },
        { "no retry offered yet", "retry confined,free - exit:0", "- confined - -",
          VERDICT_BROKEN },
        { "no connection tried yet", "network confined connected exit:0", "- confined - -",
          VERDICT_BROKEN },
        { "the second call not reached", "gate,gate free,free - exit:0,exit:0",
          "gate free - exit:0", VERDICT_BROKEN },
        { "the call that asks not reached", "gate confined - exit:0,rejected", "- confined - -",
          VERDICT_BROKEN },
        { "stricter so far", "- free - exit:0", "gate - - -", VERDICT_BROKEN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        g_autoptr(result) judged =
            judged_with(unfinished[i].expected, unfinished[i].observed, "it crashed");
        if (judged->verdict != unfinished[i].want)
            fail_msg("%s: got %s", unfinished[i].name, verdict_names[judged->verdict]);
        assert_string_equal(judged->cause, "it crashed");
    }
}

static void a_failure_takes_its_verdict_alone_unless_it_was_looser(void **state G_GNUC_UNUSED)
{
    static const char pass[] = "- confined - exit:0", looser[] = "- free - exit:0";
    static const char stricter[] = "- - - rejected";
    static const struct {
        const char *shared, *alone, *fault_alone;
        enum verdict verdict;
        enum direction direction;
    } pairs[] = {
        { looser, looser, NULL, VERDICT_FAIL, DIRECTION_LOOSER },
        { looser, pass, NULL, VERDICT_FLAKY, DIRECTION_LOOSER },
        { looser, stricter, NULL, VERDICT_FLAKY, DIRECTION_LOOSER },
        { looser, "- - - -", "it crashed", VERDICT_FAIL, DIRECTION_LOOSER },
        { "- free created:a exit:0", looser, NULL, VERDICT_FLAKY, DIRECTION_LOOSER },
        { stricter, pass, NULL, VERDICT_PASS, DIRECTION_NONE },
        { stricter, stricter, NULL, VERDICT_FAIL, DIRECTION_STRICTER },
        { stricter, looser, NULL, VERDICT_FAIL, DIRECTION_LOOSER },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(result) both =
            judge_confirmation(judged_with(pass, pairs[i].shared, NULL),
                               judged_with(pass, pairs[i].alone, pairs[i].fault_alone));
        assert_int_equal(both->verdict, pairs[i].verdict);
        assert_int_equal(both->direction, pairs[i].direction);
    }
}

static void slowness_is_the_cause_only_of_what_it_can_explain(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *expected, *observed;
        enum verdict verdict;
        const char *cause;
    } late[] = {
        { "- confined - exit:1", "- confined - exit:1", VERDICT_BROKEN, "slow" },
        { "retry confined - rejected", "- confined - exit:1", VERDICT_FAIL, "slow" },
        { "- confined,free - exit:0", "- confined - exit:1", VERDICT_FAIL, "slow" },
        { "- confined - exit:1", "- confined created:litter exit:1", VERDICT_FAIL, NULL },
        { "- confined - exit:1", "- confined connected exit:1", VERDICT_FAIL, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(late); i++) {
        g_autoptr(outcome) expected = outcome_from_words(late[i].expected);
        g_autoptr(outcome) observed = outcome_from_words(late[i].observed);
        g_autoptr(result) judged = result_new("a", expected);
        judge_case(judged, &(struct evidence){ .observed = observed, .doubt = "slow" },
                   (const char *const[]){ "created:litter", NULL });
        assert_int_equal(judged->verdict, late[i].verdict);
        assert_int_equal(g_strcmp0(judged->cause, late[i].cause), 0);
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
        cmocka_unit_test(a_question_is_looser_than_a_block_and_stricter_than_a_run),
        cmocka_unit_test(an_unfinished_cell_is_looser_only_for_what_it_did),
        cmocka_unit_test(a_failure_takes_its_verdict_alone_unless_it_was_looser),
        cmocka_unit_test(slowness_is_the_cause_only_of_what_it_can_explain),
        cmocka_unit_test(repeating_never_clears_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
