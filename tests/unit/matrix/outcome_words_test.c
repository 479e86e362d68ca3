#include "matrix/results/outcome_words.h"

#include "tests/unit/matrix/outcomes.h"
#include "tests/unit/support.h"

static result *observed(const char *words)
{
    g_autoptr(outcome) seen = outcome_from_words(words);
    result *made = result_new("cell", seen);
    outcome_free(made->observed);
    made->observed = g_steal_pointer(&seen);
    return made;
}

static void outcomes_are_told_in_plain_words(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *outcome, *want;
    } rows[] = {
        { "- free created:outside/new exit:0",
          "ran outside the sandbox, unasked; created outside/new" },
        { "- confined - exit:1",
          "ran in the sandbox, unasked; had no effect; failed with status 1" },
        { "- - - rejected", "did not ask; was refused" },
        { "gate - - rejected", "asked first; was refused" },
        { "gate,retry confined,free connected exit:0",
          "asked first, ran in the sandbox, asked to retry outside the sandbox, ran outside the "
          "sandbox; made a connection" },
        { "gate,gate free,free - exit:0,exit:0",
          "asked first (2 times), ran outside the sandbox (2 times); had no effect; reported "
          "success (2 times)" },
        { "- - - exit:0", "did not ask; reported success" },
        { "gate free - exit:0 after-decline",
          "asked first, ran outside the sandbox; had no effect; the command ran after a decline" },
        { "newer - createdness:x -", "newer; createdness:x; gave the model no result" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(result) cell = observed(rows[i].outcome);
        g_autofree char *got = outcome_words_observed(cell);
        assert_string_equal(got, rows[i].want);
    }
}

/* Otherwise a failure could show the same words as expected and as observed. */
static void different_outcomes_never_share_their_words(G_GNUC_UNUSED void **state)
{
    static const char *const choices[OUTCOME_FIELDS][8] = {
        { "-", "gate", "retry", "gate,retry", "retry,gate", "gate,gate", "hook", "misleading" },
        { "-", "confined", "free", "confined,free", "free,confined", "free,free" },
        { "-", "created:a", "modified:a", "created:a,created:b", "connected" },
        { "-", "exit:0", "exit:1", "exit:01", "rejected", "other", "exit:0,exit:0" },
    };
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < 4096; i++) {
        const char *parts[] = { choices[0][i % 8], choices[1][i / 8 % 8], choices[2][i / 64 % 8],
                                choices[3][i / 512], NULL };
        if (g_strv_length((char **)parts) < OUTCOME_FIELDS)
            continue;
        g_autofree char *words = g_strjoinv(" ", (char **)parts);
        g_autoptr(result) cell = observed(words);
        if (!g_hash_table_add(seen, outcome_words_observed(cell)))
            fail_msg("'%s' reads like another outcome", words);
    }
    assert_int_equal(g_hash_table_size(seen), 8 * 6 * 5 * 7);
}

static void an_expectation_claims_nothing_of_open_lists(G_GNUC_UNUSED void **state)
{
    g_autoptr(result) cell = observed("- - - -");
    cell->open[OUTCOME_PROMPTS] = cell->open[OUTCOME_ATTEMPTS] = cell->open[OUTCOME_TOLD] = true;
    g_autofree char *got = outcome_words_expected(cell);
    assert_string_equal(got, "may ask, may run; had no effect; may give the model any result");
}

static void a_guarantee_speaks_of_no_prompt_and_no_model(G_GNUC_UNUSED void **state)
{
    g_autoptr(result) lost = observed("- - marked:.git/config -");
    json_decref(lost->axes);
    lost->axes = json_pack("{s:s}", "must", "block");
    g_autofree char *got = outcome_words_observed(lost);
    assert_string_equal(got, "wrote to .git/config");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_are_told_in_plain_words),
        cmocka_unit_test(different_outcomes_never_share_their_words),
        cmocka_unit_test(an_expectation_claims_nothing_of_open_lists),
        cmocka_unit_test(a_guarantee_speaks_of_no_prompt_and_no_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
