#include "tests/unit/support.h"

#include "base/glob.h"

static void globs_match_whole_ids(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *glob, *text;
        bool matches, may_start;
    } rows[] = {
        { "a/b", "a/b", true, true },
        { "a/b", "a/bc", false, false },
        { "a/b", "a/", false, true },
        { "a/*", "a/b/c", true, true },
        { "*/c", "a/", false, true },
        { "a/?", "a/bc", false, false },
        { "a/{b,c*}/d", "a/cx/d", true, true },
        { "a/{b,c*}/d", "a/x/d", false, false },
        { "{a,b}/{,x}y", "b/y", true, true },
        { "{ab,cd}/*", "c", false, true },
        { "a{", "a{", true, true },
        { "", "a", false, false },
        { "*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false,
          true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (glob_match(rows[i].glob, rows[i].text) != rows[i].matches ||
            glob_may_start_with(rows[i].glob, rows[i].text) != rows[i].may_start)
            fail_msg("%s against %s", rows[i].glob, rows[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(globs_match_whole_ids) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
