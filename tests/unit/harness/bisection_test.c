#include "tests/unit/support.h"

#include "harness/bisection.h"

/* A history is a string: '.' as before, 'x' changed, '?' cannot be judged. */
static enum bisection_answer read_history(size_t release, void *history)
{
    char mark = ((const char *)history)[release];
    return mark == '?' ? BISECTION_UNJUDGED : mark == 'x' ? BISECTION_CHANGED : BISECTION_SAME;
}

static void the_first_change_is_found_around_unjudged_releases(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *history;
        size_t last_same, first_changed;
    } rows[] = {
        { ".x", 0, 1 },        { ".xxxxxx", 0, 1 },   { "......x", 5, 6 },
        { "...?..xxx", 5, 6 }, { "..???xx?x", 1, 5 }, { ".???x", 0, 4 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct bisection range = { 0, strlen(rows[i].history) - 1 };
        assert_true(bisection_narrow(&range, read_history, (void *)rows[i].history));
        if (range.last_same != rows[i].last_same || range.first_changed != rows[i].first_changed)
            fail_msg("%s: got %zu to %zu", rows[i].history, range.last_same, range.first_changed);
    }
}

static void releases_are_in_numeric_order_without_previews(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) versions = json_pack("[s,s,s,s,s,s,s]", "0.100.0", "0.8.0", "0.99.1",
                                           "0.99.1-alpha.1", "0.10.0", "0.101.0", "1.0.0");
    g_autoptr(GPtrArray) releases = bisection_releases(versions, "0.9.0", "0.101.0");
    g_ptr_array_add(releases, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)releases->pdata);
    assert_string_equal(joined, "0.9.0 0.10.0 0.99.1 0.100.0 0.101.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_change_is_found_around_unjudged_releases),
        cmocka_unit_test(releases_are_in_numeric_order_without_previews),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
