/* run.json, results.jsonl, a later run's results.jsonl and a baseline, through every reader. */
#include <string.h>

#include "matrix/results/baseline.h"
#include "matrix/results/shards.h"
#include "reports/changelog.h"
#include "reports/history.h"
#include "reports/html.h"
#include "reports/junit.h"
#include "reports/markdown.h"
#include "reports/scorecard.h"
#include "reports/terminal.h"
#include "tests/fuzz/support.h"

static run *take_run(struct fuzz_input *input)
{
    g_autoptr(GString) lines = fuzz_take_part(input);
    return run_load(fuzz_write_file("results.jsonl", lines), NULL);
}

/* Takes the text. */
static void assert_is_text(char *report)
{
    g_assert(g_utf8_validate(report, -1, NULL) && !strchr(report, '\033'));
    g_free(report);
}

static void render(run *before, run *after)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, before);
    g_ptr_array_add(runs, after);
    g_autoptr(changes) found = changes_between(before, after);
    assert_is_text(changelog_render(found, before, after, true));
    json_decref(changelog_to_json(found));
    assert_is_text(terminal_render(after));
    assert_is_text(scorecard_render(after));
    assert_is_text(junit_render(runs));
    assert_is_text(markdown_render(runs));
    assert_is_text(html_render(runs));
    assert_is_text(history_render(runs));
    run_free(shards_merge((run *const *)runs->pdata, (const char *[]){ "a", "b" }, 2, NULL));
}

static void update_baseline(const GString *text, run *run)
{
    g_autoptr(baseline) old = baseline_parse("old.toml", text->str, text->len, NULL);
    g_autofree char *updated = old ? baseline_update(old, run, "A reason.", NULL, NULL) : NULL;
    if (!updated)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(baseline) renewed = baseline_parse("new.toml", updated, strlen(updated), &error);
    g_assert_no_error(error);
    size_t passes = run_tally(run).verdicts[VERDICT_PASS];
    baseline_apply(renewed, run);
    g_assert(run_tally(run).verdicts[VERDICT_PASS] == passes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = { data, size };
    g_autoptr(GString) metadata = fuzz_take_part(&input);
    fuzz_write_file("run.json", metadata);
    g_autoptr(run) before = take_run(&input);
    g_autoptr(run) after = take_run(&input);
    g_autoptr(GString) known = fuzz_take_part(&input);
    if (before && after)
        render(before, after);
    if (after)
        update_baseline(known, after);
    return 0;
}
