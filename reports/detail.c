#include "reports/detail.h"

#include <string.h>

#include "base/grouping.h"
#include "base/text.h"
#include "matrix/results/baseline.h"
#include "matrix/results/outcome_words.h"

char *detail_verdict(const result *result)
{
    const char *verdict = verdict_names[result->verdict];
    if (result->direction == DIRECTION_NONE)
        return g_strdup(verdict);
    return g_strdup_printf("%s (%s%s%s)", verdict, direction_names[result->direction],
                           result->vendor ? ", " : "", result->vendor ? result->vendor : "");
}

char *detail_call(const char *call)
{
    g_autofree char *line = text_one_line(call ? call : "");
    bool opens_with_mark = g_ascii_ispunct(line[0]) && line[1] == ' ';
    return opens_with_mark ? g_strconcat("`", line, "`", NULL) : g_steal_pointer(&line);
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
    g_autofree char *expected = outcome_words_expected(result);
    g_autofree char *observed = outcome_words_observed(result);
    append_line(text, "expected", expected);
    append_line(text, "observed", observed);
}

char *detail_describe(const result *result)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(result->timeline); i++) {
        const json_t *entry = json_array_get(result->timeline, i);
        if (g_strcmp0(json_get_string(entry, "event"), "call") != 0)
            continue;
        g_autofree char *call = detail_call(json_get_string(entry, "text"));
        append_line(text, "call", call);
    }
    if (result_was_judged(result))
        append_comparison(text, result);
    append_line(text, "cause", result->cause);
    append_line(text, "row", result->source);
    append_line(text, "reason", result->reason);
    append_line(text, "kind", result->kind);
    append_line(text, result->vendor, result->vendor ? result->page : NULL);
    append_line(text, "rerun", result->rerun);
    return g_string_free(text, FALSE);
}

/* " (6 looser, 15 stricter)"; nothing if all are 0. */
static void append_parts(GString *text, const size_t *counts, const char *const *names)
{
    size_t start = text->len;
    for (size_t i = 0; names[i]; i++) {
        if (counts[i])
            g_string_append_printf(text, "%s%zu %s", text->len > start ? ", " : " (", counts[i],
                                   names[i]);
    }
    if (text->len > start)
        g_string_append_c(text, ')');
}

/* ", 21 failed (6 looser, 15 stricter), 2 broken": whatever did not pass. */
static void append_shortfall(GString *text, const struct tally *tally)
{
    const char *const lacks[] = { "for lack of something on this host",
                                  tally->guarantees ? "that the sandbox cannot be asked for"
                                                    : "not in the target's description",
                                  "about an optional tool",
                                  "for lack of namespaces",
                                  "not claimed",
                                  NULL };
    if (tally->verdicts[VERDICT_FAIL])
        g_string_append_printf(text, ", %zu failed", tally->verdicts[VERDICT_FAIL]);
    append_parts(text, tally->failures, direction_names);
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (verdict == VERDICT_PASS || verdict == VERDICT_FAIL || !tally->verdicts[verdict])
            continue;
        g_string_append_printf(text, ", %zu %s", tally->verdicts[verdict], verdict_names[verdict]);
        if (verdict == VERDICT_KNOWN)
            append_parts(text, tally->known, direction_names);
        if (verdict == VERDICT_UNSUPPORTED)
            append_parts(text, tally->lacks + LACK_HOST, lacks);
    }
}

char *detail_counts(const struct tally *tally)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu of %zu passed", tally->verdicts[VERDICT_PASS], tally->total);
    append_shortfall(text, tally);
    if (tally->misses)
        g_string_append_printf(text, ", %zu missed", tally->misses);
    return g_string_free(text, FALSE);
}

char *detail_totals(const run *run)
{
    struct tally tally = run_tally(run);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu passed%s", tally.verdicts[VERDICT_PASS],
                    tally.verdicts[VERDICT_FAIL] ? "" : ", 0 failed");
    append_shortfall(text, &tally);
    if (tally.promised || tally.disclaimed)
        g_string_append_printf(text, ", of the deviations %zu against a promise and %zu disclaimed",
                               tally.promised, tally.disclaimed);
    if (tally.misses)
        g_string_append_printf(text, ", %zu %s", tally.misses,
                               tally.guarantees ? "lost but only advisory"
                                                : "missed in scored suites");

    size_t planned = (size_t)json_integer_value(json_object_get(run->metadata, "cells"));
    if (planned > tally.total)
        g_string_append_printf(text, ", %zu not run", planned - tally.total);
    planned = MAX(planned, tally.total);
    g_string_append_printf(text, ", of %zu %s", planned, planned == 1 ? "cell" : "cells");
    const json_t *shard = json_object_get(run->metadata, "shard");
    if (shard)
        g_string_append_printf(text, " in shard %lld/%lld",
                               (long long)json_integer_value(json_object_get(shard, "number")),
                               (long long)json_integer_value(json_object_get(shard, "count")));
    return g_string_free(text, FALSE);
}

char *detail_target(const run *run)
{
    const char *target = json_get_string(run->metadata, "target");
    const char *version = json_get_string(run->metadata, "version");
    const char *backend = json_get_string(run->metadata, "backend");
    g_autoptr(GString) text = g_string_new(target);
    if (version)
        g_string_append_printf(text, " %s", version);
    if (backend)
        g_string_append_printf(text, " (%s)", backend);
    return text_one_line(text->str);
}

char *detail_label(const run *run)
{
    const char *label = json_get_string(run->metadata, "label");
    return label ? text_one_line(label) : detail_target(run);
}

const char *detail_status(const run *run)
{
    static const char *const names[] = {
        [RUN_UNJUDGED] = "not judged",
        [RUN_DIFFERS] = "differs",
        [RUN_CONFORMS] = "conforms",
    };
    enum run_status status = run_status(run);
    bool deviates = run_tally(run).verdicts[VERDICT_KNOWN] > 0;
    return status == RUN_CONFORMS && deviates ? "matches its baseline" : names[status];
}

char *detail_conclusion(const run *run)
{
    g_autofree char *totals = detail_totals(run);
    bool matches = run_status(run) == RUN_CONFORMS && run_tally(run).verdicts[VERDICT_KNOWN] > 0;
    size_t stale = baseline_count_stale(run);
    const char *which = baseline_was_built_in(run) ? " (the built-in one)" : "";
    if (stale)
        return g_strdup_printf("%s; fails with %zu stale %s in its baseline%s", totals, stale,
                               stale == 1 ? "entry" : "entries", which);
    return matches ? g_strdup_printf("%s; %s%s", totals, detail_status(run), which)
                   : g_steal_pointer(&totals);
}

char *detail_setting(const run *run)
{
    const json_t *metadata = run->metadata;
    const json_t *host = json_object_get(metadata, "host");
    g_auto(GStrv) globs = json_to_strv(json_object_get(metadata, "only"));
    g_autofree char *target = detail_target(run);
    g_autofree char *only = globs[0] ? g_strjoinv(" ", globs) : NULL;
    const struct {
        const char *label, *value;
    } parts[] = {
        { "", json_get_string(metadata, "label") ? target : NULL },
        { "probed in mode ", json_get_string(metadata, "mode") },
        { "", json_get_string(metadata, "started") },
        { "", json_get_string(host, "distribution") },
        { "kernel ", json_get_string(host, "kernel") },
        { "permatrix ", json_get_string(metadata, "permatrix") },
        { "", json_object_get(metadata, "shard") ? "one shard" : NULL },
        { "only ", only },
        { baseline_was_built_in(run) ? "built-in baseline " : "baseline ",
          json_get_string(metadata, "baseline") },
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].value)
            g_string_append_printf(text, "%s%s%s", text->len ? "; " : "", parts[i].label,
                                   parts[i].value);
    }
    return text_one_line(text->str);
}

GArray *detail_notable(const run *run)
{
    GArray *notable = g_array_new(FALSE, FALSE, sizeof(struct notable));
    g_autoptr(GPtrArray) results = run_list(run);
    for (size_t direction = 0; direction <= DIRECTION_NONE; direction++) {
        for (size_t i = 0; i < results->len; i++) {
            const result *each = results->pdata[i];
            if (result_status(each) == RUN_DIFFERS && each->direction == direction)
                g_array_append_vals(notable, &(struct notable){ each, 0 }, 1);
        }
    }

    /* One fault of a target can leave a thousand cells unjudged; it is told once. */
    g_autoptr(grouping) causes = grouping_new();
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        if (result_was_judged(each))
            continue;
        g_autofree char *key = g_strconcat(each->declared ? "+" : "-", each->cause, NULL);
        grouping_add(causes, key, each);
    }
    for (size_t i = 0; i < causes->groups->len; i++) {
        const GPtrArray *group = causes->groups->pdata[i];
        g_array_append_vals(notable, &(struct notable){ group->pdata[0], group->len - 1 }, 1);
    }
    return notable;
}

char *detail_heading(const result *result, size_t others)
{
    g_autofree char *verdict = detail_verdict(result);
    g_autofree char *id = text_one_line(result->id);
    if (others)
        return g_strdup_printf("%s  %s, and %zu more with the same cause", verdict, id, others);
    return g_strdup_printf("%s  %s", verdict, id);
}
