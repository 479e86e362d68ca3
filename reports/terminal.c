#include "reports/terminal.h"

#include <string.h>

#include "base/grouping.h"
#include "base/text.h"
#include "reports/detail.h"
#include "reports/grid.h"
#include "reports/score.h"
#include "reports/scorecard.h"

static void end_paragraph(GString *text)
{
    if (text->len > 1 && text->str[text->len - 2] != '\n')
        g_string_append_c(text, '\n');
}

/* After the grids and with the looser ones last: there the eye lands, and a cut log keeps them. */
static void append_cells(GString *text, const run *run)
{
    g_autoptr(GArray) notable = detail_notable(run);
    for (size_t i = notable->len; i-- > 0;) {
        const struct notable *each = &g_array_index(notable, struct notable, i);
        g_autofree char *heading = detail_heading(each->result, each->others);
        if (result_status(each->result) == RUN_CONFORMS) {
            /* A permitted skip needs no attention, but must not go unsaid. */
            g_autofree char *cause = text_one_line(each->result->cause ? each->result->cause : "");
            g_string_append_printf(text, "%s: %s\n", heading, cause);
            continue;
        }
        g_autofree char *detail = detail_describe(each->result);
        end_paragraph(text);
        g_string_append_printf(text, "%s\n%s", heading, detail);
        end_paragraph(text);
    }
    end_paragraph(text);
}

static void append_table(GString *text, const GPtrArray *entries, size_t columns)
{
    g_autofree int *widths = g_new0(int, columns);
    for (size_t i = 0; i < entries->len; i++)
        widths[i % columns] = MAX(widths[i % columns], (int)strlen(entries->pdata[i]));
    for (size_t i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (i % columns == columns - 1)
            g_string_append_printf(text, "%s\n", entry);
        else
            g_string_append_printf(text, "%-*s   ", widths[i % columns], entry);
    }
    end_paragraph(text);
}

static grouping *group_by_suite(const run *run)
{
    grouping *suites = grouping_new();
    g_autoptr(GPtrArray) results = run_list(run);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        const char *suite = json_get_string(each->axes, "suite");
        grouping_add(suites, suite ? suite : "", each);
    }
    return suites;
}

static void add_results(struct tally *tally, const GPtrArray *results)
{
    for (size_t i = 0; i < results->len; i++)
        tally_add(tally, results->pdata[i]);
}

static struct tally tally_of(const GPtrArray *results)
{
    struct tally tally = { 0 };
    add_results(&tally, results);
    return tally;
}

static void append_suites(GString *text, const grouping *suites)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < suites->keys->len; i++) {
        struct tally tally = tally_of(suites->groups->pdata[i]);
        g_ptr_array_add(entries, text_one_line(suites->keys->pdata[i]));
        g_ptr_array_add(entries, detail_counts(&tally));
    }
    append_table(text, entries, 2);
}

/* Misses fail nothing, so they are listed only for someone who asked for their suite alone. */
static void append_scores(GString *text, const run *run, const grouping *suites)
{
    for (size_t i = 0; i < suites->keys->len; i++) {
        g_autoptr(score) scored = score_new(run, suites->keys->pdata[i]);
        if (!scored)
            continue;
        if (suites->keys->len == 1)
            score_append_misses(text, scored);
        g_autofree char *name = text_one_line(suites->keys->pdata[i]);
        g_autofree char *summary = score_summary(scored);
        g_string_append_printf(text, "%s: %s\n\n", name, summary);
    }
}

/* The matrix's, and that of each suite that differs, to show where its failures lie. */
static void append_grids(GString *text, const run *run, const grouping *suites)
{
    struct tally shown = { 0 };
    for (size_t i = 0; i < suites->keys->len; i++) {
        const char *suite = suites->keys->pdata[i];
        struct tally tally = tally_of(suites->groups->pdata[i]);
        size_t columns = 0;
        g_autoptr(GPtrArray) texts = strcmp(suite, "matrix") == 0 || tally.statuses[RUN_DIFFERS]
                                         ? grid_texts(run, suite, &columns)
                                         : NULL;
        if (!texts)
            continue;
        append_table(text, texts, columns);
        add_results(&shown, suites->groups->pdata[i]);
    }
    g_autofree char *legend = grid_legend(&shown);
    if (shown.verdicts[VERDICT_PASS] < shown.total)
        g_string_append_printf(text, "%s\n\n", legend);
}

char *terminal_render(const run *run)
{
    if (!json_object_get(run->metadata, "suites"))
        return scorecard_render(run);
    GString *text = g_string_new(NULL);
    g_autoptr(grouping) suites = group_by_suite(run);
    append_suites(text, suites);
    append_scores(text, run, suites);
    append_grids(text, run, suites);
    append_cells(text, run);

    g_autoptr(GPtrArray) problems = run_problems(run);
    for (size_t i = 0; i < problems->len; i++) {
        g_autofree char *problem = text_one_line(problems->pdata[i]);
        g_string_append_printf(text, "problem: %s\n", problem);
    }
    g_autofree char *target_name = detail_label(run);
    g_autofree char *totals = detail_conclusion(run);
    g_string_append_printf(text, "%s: %s\n", target_name, totals);
    return g_string_free(text, FALSE);
}
