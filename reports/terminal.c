#include "reports/terminal.h"

#include <string.h>

#include "base/text.h"
#include "reports/detail.h"
#include "reports/grid.h"
#include "reports/score.h"
#include "reports/scorecard.h"

/* After the grids and with the looser ones last: there the eye lands, and a cut log keeps them. */
static void append_cells(GString *text, const run *run)
{
    g_autoptr(GArray) notable = detail_notable(run);
    for (size_t i = notable->len; i-- > 0;) {
        const struct notable *each = &g_array_index(notable, struct notable, i);
        g_autofree char *heading = detail_heading(each->result, each->others);
        g_autofree char *detail = detail_describe(each->result);
        g_string_append_printf(text, "%s\n%s\n", heading, detail);
    }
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
    g_string_append_c(text, '\n');
}

char *terminal_render(const run *run)
{
    if (!json_object_get(run->metadata, "suites"))
        return scorecard_render(run);
    GString *text = g_string_new(NULL);
    const char *suite;
    json_t *description;
    json_object_foreach (json_object_get(run->metadata, "suites"), suite, description) {
        size_t columns = 0;
        g_autoptr(GPtrArray) texts = grid_texts(run, suite, &columns);
        g_autoptr(score) scored = score_new(run, suite);
        if (scored)
            score_append(text, scored, suite);
        else if (texts)
            append_table(text, texts, columns);
    }
    struct tally tally = run_tally(run);
    if (tally.verdicts[VERDICT_PASS] < tally.total)
        g_string_append_printf(text, "%s\n\n", grid_legend);
    append_cells(text, run);

    g_autoptr(GPtrArray) problems = run_problems(run);
    for (size_t i = 0; i < problems->len; i++) {
        g_autofree char *problem = text_one_line(problems->pdata[i]);
        g_string_append_printf(text, "problem: %s\n", problem);
    }
    g_autofree char *target_name = detail_target(run);
    g_autofree char *totals = detail_conclusion(run);
    g_string_append_printf(text, "%s: %s\n", target_name, totals);
    return g_string_free(text, FALSE);
}
