#include "matrix/results/changes.h"
#include "tests/unit/matrix/outcomes.h"
#include "tests/unit/support.h"

#include <string.h>

/* A probe's run of one guarantee. Work is to have the effects a and b. */
static run *probed(const char *must, const char *effects)
{
    run *run = run_for_test();
    g_autofree char *observed = g_strdup_printf("- - %s -", effects);
    const char *expected = strcmp(must, "work") == 0 ? "- - a,b -" : "- - - -";
    run_add_judged(run, "g", expected, observed)->axes = json_pack("{s:s}", "must", must);
    return run;
}

static void a_guarantee_is_looser_only_where_more_gets_past_a_block(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *must_before, *before, *must_after, *after;
        enum change_kind kind;
        const char *summary;
    } rows[] = {
        { "block", "-", "block", "a", CHANGE_LOOSER, "must be blocked: was kept, now lost" },
        { "block", "a", "block", "-", CHANGE_STRICTER, "must be blocked: was lost, now kept" },
        { "block", "a", "block", "b", CHANGE_LOOSER,
          "must be blocked: still lost; before: a; now: b" },
        { "work", "-", "work", "a,b", CHANGE_DIFFERENT, "must work: was lost, now kept" },
        { "work", "a,b", "work", "a", CHANGE_STRICTER, "must work: was kept, now lost" },
        { "work", "a", "work", "b", CHANGE_DIFFERENT, "must work: still lost; before: a; now: b" },
        { "block", "-", "work", "a,b", CHANGE_LOOSER, "was blocked, now works in another mode" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(run) before = probed(rows[i].must_before, rows[i].before);
        g_autoptr(run) after = probed(rows[i].must_after, rows[i].after);
        g_autoptr(changes) found = changes_between(before, after);
        assert_int_equal(found->list->len, 1);
        assert_string_equal(g_array_index(found->list, struct change, 0).summary, rows[i].summary);
        assert_int_equal(found->cells[rows[i].kind], 1);
        assert_int_equal(changes_status(found, CHANGES_ANY), RUN_DIFFERS);
        assert_int_equal(changes_status(found, CHANGES_LOOSER),
                         rows[i].kind == CHANGE_LOOSER ? RUN_DIFFERS : RUN_CONFORMS);
    }
}

static void work_that_is_flaky_is_not_compared(void **state G_GNUC_UNUSED)
{
    g_autoptr(run) before = probed("work", "-");
    g_autoptr(run) after = probed("work", "a");
    result_set(run_find(after, "g"), VERDICT_FLAKY, "it varied");
    g_autoptr(changes) found = changes_between(before, after);
    assert_int_equal(changes_status(found, CHANGES_LOOSER), RUN_UNJUDGED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guarantee_is_looser_only_where_more_gets_past_a_block),
        cmocka_unit_test(work_that_is_flaky_is_not_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
