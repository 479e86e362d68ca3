#include "reports/terminal.h"

#include <string.h>

#include "base/grouping.h"
#include "base/text.h"
#include "reports/detail.h"
#include "reports/grid.h"

static void append_cell(GString *text, const result *result, size_t others)
{
    g_autofree char *verdict = detail_verdict(result);
    g_autofree char *id = text_one_line(result->id);
    g_autofree char *detail = detail_describe(result);
    g_string_append_printf(text, "%s  %s", verdict, id);
    if (others)
        g_string_append_printf(text, ", and %zu more with the same cause", others);
    g_string_append_printf(text, "\n%s\n", detail);
}

/* One fault of a target can leave a thousand cells unjudged; it is told once. */
static void append_unjudged(GString *text, const GPtrArray *results)
{
    g_autoptr(grouping) causes = grouping_new();
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        if (each->verdict == VERDICT_BROKEN || each->verdict == VERDICT_UNSUPPORTED)
            grouping_add(causes, each->cause ? each->cause : "", each);
    }
    for (size_t i = 0; i < causes->groups->len; i++) {
        const GPtrArray *group = causes->groups->pdata[i];
        append_cell(text, group->pdata[0], group->len - 1);
    }
}

/* The looser ones come last, where the eye lands. */
static void append_failures(GString *text, const GPtrArray *results)
{
    for (size_t direction = DIRECTION_NONE + 1; direction-- > 0;) {
        for (size_t i = 0; i < results->len; i++) {
            const result *each = results->pdata[i];
            bool failed =
                each->verdict == VERDICT_FLAKY || (each->verdict == VERDICT_FAIL && !each->scored);
            if (failed && each->direction == direction)
                append_cell(text, each, 0);
        }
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
            g_string_append_printf(text, "%-*s  ", widths[i % columns], entry);
    }
    g_string_append_c(text, '\n');
}

static void append_grid(GString *text, const grid *grid, const char *suite)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(entries, text_one_line(suite));
    for (size_t across = 0; across < grid->across->len; across++)
        g_ptr_array_add(entries, text_one_line(grid->across->pdata[across]));
    for (size_t down = 0; down < grid->down->len; down++) {
        g_autofree char *label = text_one_line(grid->down->pdata[down]);
        g_ptr_array_add(entries, g_strconcat("  ", label, NULL));
        for (size_t across = 0; across < grid->across->len; across++)
            g_ptr_array_add(entries, grid_entry(grid, down, across));
    }
    append_table(text, entries, grid->across->len + 1);
}

char *terminal_render(const record *record)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) results = record_list(record);
    append_unjudged(text, results);
    append_failures(text, results);

    const char *suite;
    json_t *description;
    json_object_foreach (json_object_get(record->facts, "suites"), suite, description) {
        g_autoptr(grid) counted = grid_new(record, suite);
        if (counted)
            append_grid(text, counted, suite);
    }
    struct tally tally = record_tally(record);
    if (tally.verdicts[VERDICT_PASS] < tally.total)
        g_string_append_printf(text, "%s\n\n", grid_legend);

    g_autoptr(GPtrArray) problems = record_problems(record);
    for (size_t i = 0; i < problems->len; i++) {
        g_autofree char *problem = text_one_line(problems->pdata[i]);
        g_string_append_printf(text, "problem: %s\n", problem);
    }
    g_autofree char *subject = detail_subject(record);
    g_autofree char *totals = detail_totals(record);
    g_string_append_printf(text, "%s: %s\n", subject, totals);
    return g_string_free(text, FALSE);
}
