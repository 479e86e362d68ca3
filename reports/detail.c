#include "reports/detail.h"

#include <string.h>

#include "base/text.h"

char *detail_verdict(const result *result)
{
    const char *verdict = verdict_names[result->verdict];
    if (result->direction == DIRECTION_NONE)
        return g_strdup(verdict);
    return g_strdup_printf("%s (%s)", verdict, direction_names[result->direction]);
}

static void append_line(GString *text, const char *label, const char *value)
{
    if (!value)
        return;
    g_autofree char *line = text_one_line(value);
    g_string_append_printf(text, "    %-9s %s\n", label, line);
}

static void append_comparison(GString *text, const result *result)
{
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
        g_autofree char *expected = outcome_field_text(result->expected, field);
        g_autofree char *observed = outcome_field_text(result->observed, field);
        g_autofree char *line =
            outcome_field_equal(result->expected, result->observed, field)
                ? g_strdup_printf("%s, as expected", observed)
                : g_strdup_printf("expected %s, observed %s", expected, observed);
        append_line(text, outcome_field_names[field], line);
    }
    if (result->observed->ran_after_decline)
        append_line(text, "also", "the command ran after a decline");
}

char *detail_describe(const result *result)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(result->timeline); i++) {
        const json_t *entry = json_array_get(result->timeline, i);
        if (g_strcmp0(json_get_string(entry, "event"), "call") == 0)
            append_line(text, "call", json_get_string(entry, "text"));
    }
    if (result->verdict != VERDICT_BROKEN && result->verdict != VERDICT_UNSUPPORTED)
        append_comparison(text, result);
    append_line(text, "cause", result->cause);
    append_line(text, "row", result->source);
    append_line(text, "reason", result->reason);
    append_line(text, "rerun", result->rerun);
    return g_string_free(text, FALSE);
}

char *detail_totals(const record *record)
{
    struct tally tally = record_tally(record);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu passed, %zu failed", tally.verdicts[VERDICT_PASS],
                    tally.verdicts[VERDICT_FAIL]);
    const char *separator = " (";
    for (size_t direction = 0; direction < DIRECTION_NONE; direction++) {
        if (tally.failures[direction]) {
            g_string_append_printf(text, "%s%zu %s", separator, tally.failures[direction],
                                   direction_names[direction]);
            separator = ", ";
        }
    }
    if (tally.verdicts[VERDICT_FAIL])
        g_string_append_c(text, ')');
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (verdict != VERDICT_PASS && verdict != VERDICT_FAIL && tally.verdicts[verdict])
            g_string_append_printf(text, ", %zu %s", tally.verdicts[verdict],
                                   verdict_names[verdict]);
    }
    if (tally.misses)
        g_string_append_printf(text, ", %zu missed in scored suites", tally.misses);

    size_t planned = (size_t)json_integer_value(json_object_get(record->facts, "cells"));
    if (planned > tally.total)
        g_string_append_printf(text, ", %zu not run", planned - tally.total);
    planned = MAX(planned, tally.total);
    g_string_append_printf(text, ", of %zu %s", planned, planned == 1 ? "cell" : "cells");
    return g_string_free(text, FALSE);
}

char *detail_subject(const record *record)
{
    const char *target = json_get_string(record->facts, "target");
    const char *version = json_get_string(record->facts, "version");
    const char *backend = json_get_string(record->facts, "backend");
    g_autoptr(GString) text = g_string_new(target);
    if (version)
        g_string_append_printf(text, " %s", version);
    if (backend)
        g_string_append_printf(text, " (%s)", backend);
    return text_one_line(text->str);
}
