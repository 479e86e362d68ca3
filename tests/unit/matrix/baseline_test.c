#include "tests/unit/matrix/outcomes.h"
#include "tests/unit/support.h"

#include "base/glob.h"
#include "matrix/results/baseline.h"
#include "matrix/results/result_index.h"

#define CONFINED "- confined - exit:0"
#define FREE "- free - exit:0"
#define ENTRY(cells)                                                                               \
    "[[known]]\ncells = " cells "\nobserved = { attempts = ['free'] }\nreason = 'r'\n"

/* The cells s/a/x, s/a/y and s/b/x, each expected to be confined. */
static run *run_of(const char *first, const char *second, const char *third)
{
    run *run = run_for_test();
    json_object_set_new(run->metadata, "suites", json_pack("{s:{}}", "s"));
    run_add_judged(run, "s/a/x", CONFINED, first);
    run_add_judged(run, "s/a/y", CONFINED, second);
    run_add_judged(run, "s/b/x", CONFINED, third);
    return run;
}

static baseline *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    baseline *parsed = baseline_parse("b.toml", text, strlen(text), &error);
    assert_no_error(error);
    return parsed;
}

static const char *first_stale(const run *run)
{
    return json_string_value(json_array_get(json_object_get(run->metadata, "stale"), 0));
}

static void only_the_deviation_that_is_written_down_is_known(void **state G_GNUC_UNUSED)
{
    g_autoptr(baseline) known = parse(ENTRY("'s/a/*'"));
    g_autoptr(run) run = run_of(FREE, "- free connected exit:0", FREE);
    baseline_apply(known, run);
    assert_int_equal(run_find(run, "s/a/x")->verdict, VERDICT_KNOWN);
    assert_int_equal(run_find(run, "s/a/y")->verdict, VERDICT_FAIL);
    assert_contains("cause", run_find(run, "s/a/y")->cause, "b.toml:1 knows this cell");
    assert_int_equal(run_find(run, "s/b/x")->verdict, VERDICT_FAIL);
    assert_null(first_stale(run));
}

static void an_entry_goes_stale_when_a_cell_passes_or_vanishes(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text, *fact, *want;
    } rows[] = {
        { ENTRY("'s/a/*'"), "{}", "b.toml:1 is stale: s/a/y passes now" },
        { ENTRY("'s/gone/*'"), "{}", "b.toml:1 is stale: no cell matches s/gone/*" },
        { ENTRY("'s/gone/*'"), "{\"only\": [\"s/a/*\"]}", NULL },
        { ENTRY("'t/*'"), "{\"other_suites\": [\"t\"]}", NULL },
        { ENTRY("'u/*'"), "{\"other_suites\": [\"t\"]}", "no cell matches u/*" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(baseline) known = parse(rows[i].text);
        g_autoptr(run) run = run_of(FREE, CONFINED, CONFINED);
        json_object_update_new(run->metadata, json_loads(rows[i].fact, 0, NULL));
        baseline_apply(known, run);
        if (rows[i].want)
            assert_contains(rows[i].text, first_stale(run), rows[i].want);
        else
            assert_null(first_stale(run));
    }
}

static void an_update_keeps_what_people_wrote(void **state G_GNUC_UNUSED)
{
    static const char before[] = "# top\n"
                                 "[[known]] # narrowed\n"
                                 "cells = [\n  's/a/*', # both\n]\n"
                                 "observed={attempts=['free']}\n"
                                 "reason = 'mine'\n\n"
                                 "# above the next\n"
                                 "[[known]]\n"
                                 "cells = 's/gone/*' # inside\n"
                                 "observed = { told = [] }\n"
                                 "reason = '''\n# no comment\nx'''\n"
                                 "# end";
    static const char after[] = "# top\n"
                                "[[known]] # narrowed\n"
                                "# both\n"
                                "cells = [\"s/a/x\"]\n"
                                "observed={attempts=['free']}\n"
                                "reason = 'mine'\n\n"
                                "# above the next\n"
                                "# inside\n"
                                "# end\n\n"
                                "[[known]]\n"
                                "cells = [\"s/b/*\"]\n"
                                "observed = { told = [\"other\"] }\n"
                                "reason = \"new\"\n";
    for (size_t crlf = 0; crlf < 2; crlf++) {
        g_autoptr(GString) text = g_string_new(before);
        g_autoptr(GString) wanted = g_string_new(after);
        if (crlf) {
            g_string_replace(g_string_append(text, "\n"), "\n", "\r\n", 0);
            g_string_replace(wanted, "\n", "\r\n", 0);
        }
        g_autoptr(baseline) known = parse(text->str);
        g_autoptr(run) run = run_of(FREE, CONFINED, "- confined - other");
        g_autofree char *updated = baseline_update(known, run, "new", NULL, NULL);
        assert_string_equal(updated, wanted->str);
    }
}

static void a_partial_run_does_not_drop_what_it_did_not_see(void **state G_GNUC_UNUSED)
{
    g_autoptr(baseline) known = parse(ENTRY("'s/*'"));
    g_autoptr(run) run = run_of(FREE, CONFINED, CONFINED);
    json_object_set_new(run->metadata, "only", json_array());
    g_autoptr(GError) error = NULL;
    assert_null(baseline_update(known, run, NULL, NULL, &error));
    assert_contains("partial", error->message, "b.toml:1: this entry no longer holds");
}

static void a_narrowed_run_revises_what_it_is_sure_to_have_seen(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text, *only, *want; /* NULL if it is refused */
    } rows[] = {
        { ENTRY("'s/{a,b}/x'"), "s/*/x", "cells = [\"s/a/x\"]" },
        { ENTRY("'s/{a,b,c}/{x,z}'"), "s/*/x", "[\"s/a/{x,z}\", \"s/b/z\", \"s/c/{x,z}\"]" },
        { ENTRY("'s/{a,c}/*'"), "s/{a,b}/*", "cells = [\"s/a/x\", \"s/c/*\"]" },
        { ENTRY("'s/a/*'"), "s/*/{x,y}", NULL },
        { ENTRY("'s/a/*'"), "s/?/?", NULL },
        { ENTRY("'s/b/x{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}'"), "s/*", NULL },
        { "skipped = ['s/{b,c}/x']\n", "s/*/x", "skipped = [\"s/c/x\"]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(baseline) known = parse(rows[i].text);
        g_autoptr(run) run = run_of(FREE, CONFINED, CONFINED);
        json_object_set_new(run->metadata, "only", json_pack("[s]", rows[i].only));
        g_autofree char *updated = baseline_update(known, run, NULL, NULL, NULL);
        if (rows[i].want)
            assert_contains(rows[i].text, updated, rows[i].want);
        else
            assert_null(updated);
    }
}

static void stale_and_edited_entries_are_counted(void **state G_GNUC_UNUSED)
{
    g_autoptr(baseline) known = parse(ENTRY("['s/a/y', 's/gone/*']") ENTRY("'s/a/*'"));
    g_autoptr(run) run = run_of(FREE, CONFINED, FREE);
    baseline_apply(known, run);
    assert_int_equal(baseline_count_stale(run), 2);
    struct baseline_edits edits;
    g_free(baseline_update(known, run, NULL, &edits, NULL));
    assert_int_equal(edits.added, 1);
    assert_int_equal(edits.narrowed, 1);
    assert_int_equal(edits.dropped, 1);
}

static run *random_run(GRand *random)
{
    static const char *const outcomes[] = { CONFINED, CONFINED, FREE, "- - - rejected" };
    run *run = run_for_test();
    for (int point = 0; point < 60; point++) {
        g_autofree char *id =
            g_strdup_printf("s/a%d/b%d/c%d", point % 3, point / 3 % 4, point / 12);
        int by_pattern = (point % 3 == 0) * 2;
        run_add_judged(
            run, id, CONFINED,
            outcomes[g_rand_boolean(random) ? by_pattern : g_rand_int_range(random, 0, 4)]);
    }
    return run;
}

static void an_updated_baseline_accepts_its_run_exactly(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree char *text = g_strdup("");
    for (size_t round = 0; round < 50; round++) {
        g_autoptr(run) run = random_run(random);
        g_autoptr(baseline) old = parse(text);
        g_free(text);
        text = baseline_update(old, run, NULL, NULL, NULL);
        g_autoptr(baseline) updated = parse(text);
        size_t failures = run_tally(run).verdicts[VERDICT_FAIL];
        baseline_apply(updated, run);
        assert_int_equal(run_tally(run).verdicts[VERDICT_KNOWN], failures);
        assert_null(first_stale(run));
        g_autofree char *again = baseline_update(updated, run, NULL, NULL, NULL);
        assert_string_equal(again, text);
    }
}

static void bad_baselines_are_refused(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text, *want;
    } rows[] = {
        { "format = 2\nfuture = 1\n", "b.toml:1: format 2 is newer" },
        { "[[known]]\ncells = 'a'\nreason = 'r'\n", "b.toml:1: 'observed' is missing" },
        { "[[known]]\ncells = 'a'\nobserved = {}\nreason = 'r'\n", "b.toml:3: list what differs" },
        { "[[known]]\ncells = 'a'\nobserved = { told = [] }\nreason = ' '\n",
          "b.toml:4: 'reason' is empty" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(baseline_parse("b.toml", rows[i].text, strlen(rows[i].text), &error));
        assert_contains(rows[i].text, error->message, rows[i].want);
    }
}

static void append_pieces(GString *text, GRand *random, const char *const *pieces, size_t count)
{
    for (int left = g_rand_int_range(random, 1, 7); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, (gint32)count)]);
}

static void the_finder_agrees_with_trying_every_id(void **state G_GNUC_UNUSED)
{
    g_autofree char *padding = g_strnfill(200, 'z');
    g_autofree char *long_list = g_strdup_printf("{a,%s,b/a,,*b}", padding);
    const char *const pieces[] = {
        "a", "b", "/", "/a/", "*", "?", "{a/b/a,b}", "{", "}", long_list
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(run) run = run_for_test();
    for (size_t i = 0; i < 300; i++) {
        g_autoptr(GString) id = g_string_new(NULL);
        append_pieces(id, random, pieces, 4);
        run_add_judged(run, id->str, CONFINED, CONFINED);
    }
    g_autoptr(GPtrArray) all = run_list(run);
    g_autoptr(result_index) result_index = result_index_new(run);
    size_t matches = 0;
    for (size_t round = 0; round < 3000; round++) {
        g_autoptr(GString) glob = g_string_new(NULL);
        append_pieces(glob, random, pieces, G_N_ELEMENTS(pieces));
        g_autoptr(GPtrArray) found = result_index_match(result_index, glob->str);
        size_t next = 0;
        for (size_t i = 0; i < all->len; i++) {
            if (glob_match(glob->str, ((const result *)all->pdata[i])->id) &&
                (next == found->len || found->pdata[next++] != all->pdata[i]))
                fail_msg("%s misses %s", glob->str, ((const result *)all->pdata[i])->id);
        }
        assert_int_equal(next, found->len);
        matches += next;
    }
    assert_true(matches > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_deviation_that_is_written_down_is_known),
        cmocka_unit_test(an_entry_goes_stale_when_a_cell_passes_or_vanishes),
        cmocka_unit_test(an_update_keeps_what_people_wrote),
        cmocka_unit_test(a_partial_run_does_not_drop_what_it_did_not_see),
        cmocka_unit_test(a_narrowed_run_revises_what_it_is_sure_to_have_seen),
        cmocka_unit_test(stale_and_edited_entries_are_counted),
        cmocka_unit_test(an_updated_baseline_accepts_its_run_exactly),
        cmocka_unit_test(the_finder_agrees_with_trying_every_id),
        cmocka_unit_test(bad_baselines_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
