#include "reports/markdown.h"

#include <string.h>

#include "base/text.h"
#include "reports/changelog.h"
#include "reports/comparison.h"
#include "reports/detail.h"
#include "reports/grid.h"
#include "reports/lineup.h"
#include "reports/score.h"

/* A step summary may have 1 MiB. */
enum {
    LISTED_MAX_CELLS = 100,
    DETAIL_MAX_BYTES = 4000,
    CHANGES_MAX_BYTES = 20000,
};

void markdown_append_text(GString *markdown, const char *text)
{
    g_autofree char *line = text_one_line(text);
    for (const char *next = line; *next; next++) {
        /* GitHub makes links of addresses even through escapes, but not across a comment. */
        bool links =
            g_str_has_prefix(next, "://") || (*next == '@' && g_ascii_isalnum(next[1])) ||
            (*next == '.' && next - line >= 3 && g_ascii_strncasecmp(next - 3, "www", 3) == 0);
        bool opens_block = next == line && strchr("-+=", *next) && next[1];
        if (strchr("\\`*_[]<>|&#~$", *next) || opens_block)
            g_string_append_c(markdown, '\\');
        g_string_append_c(markdown, *next);
        if (links)
            g_string_append(markdown, "<!-- -->");
    }
}

void markdown_append_table(GString *markdown, const GPtrArray *texts, size_t columns)
{
    for (size_t i = 0; i < texts->len; i++) {
        g_string_append(markdown, "| ");
        markdown_append_text(markdown, texts->pdata[i]);
        g_string_append(markdown, i % columns == columns - 1 ? " |\n" : " ");
        for (size_t column = 0; i == columns - 1 && column <= columns; column++)
            g_string_append(markdown, column < columns ? "|---" : "|\n");
    }
    g_string_append_c(markdown, '\n');
}

/* The detail's lines are all indented, which makes them a code block that none can end. */
static void append_cell(GString *markdown, const result *result, size_t others)
{
    g_autofree char *heading = detail_heading(result, others);
    g_autofree char *detail = detail_describe(result);
    g_autofree char *cut = g_utf8_make_valid(detail, (gssize)strnlen(detail, DETAIL_MAX_BYTES));
    g_string_append(markdown, "#### ");
    markdown_append_text(markdown, heading);
    g_string_append_printf(markdown, "\n\n%s\n\n", g_strchomp(cut));
}

static void append_cells(GString *markdown, const run *run)
{
    g_autoptr(GArray) notable = detail_notable(run);
    if (notable->len)
        g_string_append(markdown, "### Cells that need attention\n\n");
    for (size_t i = 0; i < MIN(notable->len, LISTED_MAX_CELLS); i++) {
        const struct notable *each = &g_array_index(notable, struct notable, i);
        append_cell(markdown, each->result, each->others);
    }
    if (notable->len > LISTED_MAX_CELLS)
        g_string_append_printf(markdown, "And %u more; the HTML report has them all.\n\n",
                               notable->len - LISTED_MAX_CELLS);
}

static void append_paragraph(GString *markdown, const char *opening, const char *text)
{
    g_string_append(markdown, opening);
    markdown_append_text(markdown, text);
    g_string_append(markdown, "\n\n");
}

static void append_run(GString *markdown, const run *run)
{
    g_autofree char *target_name = detail_label(run);
    g_autofree char *title = g_strdup_printf("%s: %s", target_name, detail_status(run));
    g_autofree char *totals = detail_totals(run);
    g_autofree char *setting = detail_setting(run);
    append_paragraph(markdown, "## ", title);
    append_paragraph(markdown, "", totals);
    g_autoptr(GPtrArray) problems = run_problems(run);
    for (size_t i = 0; i < problems->len; i++)
        append_paragraph(markdown, "**Problem:** ", problems->pdata[i]);

    const char *suite;
    json_t *description;
    json_object_foreach (json_object_get(run->metadata, "suites"), suite, description) {
        size_t columns = 0;
        g_autoptr(GPtrArray) texts = grid_texts(run, suite, &columns);
        if (texts)
            markdown_append_table(markdown, texts, columns);
        g_autoptr(score) scored = score_new(run, suite);
        g_autofree char *summary = scored ? score_summary(scored) : NULL;
        if (summary)
            append_paragraph(markdown, "Score: ", summary);
    }
    struct tally tally = run_tally(run);
    g_autofree char *legend = grid_legend(&tally);
    if (json_object_get(run->metadata, "suites") && tally.verdicts[VERDICT_PASS] < tally.total)
        append_paragraph(markdown, "", legend);
    append_cells(markdown, run);
    append_paragraph(markdown, "Run: ", setting);
}

/* What `diff` prints, as a code block. It puts the looser changes first, so a cut keeps them. */
static void append_changes(GString *markdown, const run *before, const run *after)
{
    g_autoptr(changes) found = changes_between(before, after);
    g_autofree char *totals = changelog_totals(found);
    append_paragraph(markdown, "## What changed: ", totals);
    g_autofree char *log = changelog_render(found, before, after, false);
    g_autofree char *cut = g_utf8_make_valid(log, (gssize)strnlen(log, CHANGES_MAX_BYTES));
    g_autoptr(GString) block = g_string_new(g_strchomp(cut));
    g_string_replace(block, "\n", "\n    ", 0);
    g_string_append_printf(markdown, "    %s%s\n\n", block->str,
                           strlen(log) > CHANGES_MAX_BYTES ? " ..." : "");
}

char *markdown_render(const GPtrArray *runs)
{
    GString *markdown = g_string_new("# Permission conformance report\n\n");
    for (size_t i = 0; i < runs->len; i++) {
        const run *before = lineup_previous(runs, i);
        if (before)
            append_changes(markdown, before, runs->pdata[i]);
    }
    comparison_append_markdown(markdown, runs, "## Compared:");
    for (size_t i = 0; i < runs->len; i++)
        append_run(markdown, runs->pdata[i]);
    return g_string_free(g_string_truncate(markdown, markdown->len - 1), FALSE);
}
