#include "reports/scorecard.h"

#include <string.h>

#include "base/grouping.h"
#include "base/text.h"
#include "matrix/results/outcome_words.h"
#include "reports/detail.h"

enum {
    ID_COLUMNS = 24,
    LISTED_IDS = 12,
};

const char scorecard_legend[] =
    "D: Codex documents it. I: implied by what it documents. H: more than Codex promises.\n"
    "A: advisory; its loss fails a run only if something got through.\n";

enum loss {
    LOSS_GOT_THROUGH,
    LOSS_BLOCKED_OTHERWISE,
    LOSS_FAILED,
    LOSSES,
};

static const char *const loss_headings[LOSSES] = {
    [LOSS_GOT_THROUGH] = "Must be blocked, but got through",
    [LOSS_BLOCKED_OTHERWISE] = "Blocked, but not in the way that Codex documents",
    [LOSS_FAILED] = "Must work, but failed",
};

static const char *const classes[] = { "D", "I", "H", "A" };

static const char *axis_of(const result *result, const char *name)
{
    const char *value = json_get_string(result->axes, name);
    return value ? value : "";
}

static bool is_lost(const result *result)
{
    return result->verdict == VERDICT_FAIL || result->verdict == VERDICT_KNOWN ||
           result->verdict == VERDICT_FLAKY;
}

static enum loss loss_of(const result *lost)
{
    if (result_must_work(lost))
        return LOSS_FAILED;
    return lost->direction == DIRECTION_LOOSER ? LOSS_GOT_THROUGH : LOSS_BLOCKED_OTHERWISE;
}

/* Kept of those that were tried; what is broken counts against. NULL admits any value. */
static void append_score(GString *text, const GPtrArray *results, const char *demand,
                         const char *class)
{
    size_t kept = 0, tried = 0;
    for (size_t i = 0; i < results->len; i++) {
        const result *result = results->pdata[i];
        if (result->verdict == VERDICT_UNSUPPORTED ||
            (demand && strcmp(axis_of(result, "must"), demand) != 0) ||
            (class && strcmp(axis_of(result, "class"), class) != 0))
            continue;
        tried++;
        kept += result->verdict == VERDICT_PASS;
    }
    g_autofree char *score = tried ? g_strdup_printf("%zu/%zu", kept, tried) : g_strdup("-");
    g_string_append_printf(text, " %9s", score);
}

static void append_row(GString *text, const GPtrArray *results, const char *label,
                       const char *demand)
{
    g_string_append_printf(text, "%-12s", label);
    append_score(text, results, demand, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        append_score(text, results, demand, classes[i]);
    g_string_append_c(text, '\n');
}

static void append_loss(GString *text, const result *result)
{
    g_autofree char *head =
        g_strdup_printf("  %-*s %s  %s", ID_COLUMNS, result->id, axis_of(result, "class"),
                        result->reason ? result->reason : "");
    g_autofree char *effect = outcome_words_observed(result);
    g_autofree char *evidence =
        result->cause ? g_strdup(result->cause) : g_strconcat("seen: ", effect, NULL);
    g_autofree char *first = text_one_line(head);
    g_autofree char *second = text_one_line(evidence);
    g_string_append_printf(text, "%s\n  %*s    %s%s\n", first, ID_COLUMNS, "",
                           result->verdict == VERDICT_KNOWN ? "known: " : "", second);
}

static char *list_ids(const GPtrArray *ids)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(ids->len, LISTED_IDS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)ids->pdata[i]);
    if (ids->len > LISTED_IDS)
        g_string_append_printf(list, " and %u more", ids->len - LISTED_IDS);
    return text_one_line(list->str);
}

/* Whether `cause` is lost in the same way, and so explains this loss. */
static bool explains(const result *cause, const result *lost)
{
    return g_strcmp0(lost->follows, cause->id) == 0 && is_lost(lost) &&
           cause->verdict == lost->verdict && loss_of(cause) == loss_of(lost);
}

static bool is_explained(const GPtrArray *results, const result *lost)
{
    for (size_t i = 0; i < results->len; i++) {
        if (explains(results->pdata[i], lost))
            return true;
    }
    return false;
}

static void append_consequences(GString *text, const GPtrArray *results, const result *cause)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (size_t i = 0; i < results->len; i++) {
        const result *lost = results->pdata[i];
        if (explains(cause, lost))
            g_ptr_array_add(ids, lost->id);
    }
    g_autofree char *list = list_ids(ids);
    if (ids->len > 0)
        g_string_append_printf(text, "  %*s    lost with it: %s\n", ID_COLUMNS, "", list);
}

static void append_losses(GString *text, const GPtrArray *results, enum loss loss)
{
    bool has_heading = false;
    for (size_t i = 0; i < results->len; i++) {
        const result *result = results->pdata[i];
        if (!is_lost(result) || loss_of(result) != loss || is_explained(results, result))
            continue;
        if (!has_heading)
            g_string_append_printf(text, "\n%s:\n", loss_headings[loss]);
        has_heading = true;
        append_loss(text, result);
        append_consequences(text, results, result);
    }
}

static void append_group(GString *text, const GPtrArray *ids, const char *cause)
{
    g_autofree char *first = list_ids(ids);
    g_autofree char *second = text_one_line(cause);
    g_string_append_printf(text, "  %s\n      %s\n", first, second);
}

/* The results of one verdict that have a cause, each cause once. */
static void append_by_cause(GString *text, const GPtrArray *results, enum verdict verdict,
                            const char *heading)
{
    g_autoptr(grouping) causes = grouping_new();
    for (size_t i = 0; i < results->len; i++) {
        const result *result = results->pdata[i];
        if (result->verdict == verdict && result->cause)
            grouping_add(causes, result->cause, result->id);
    }
    if (causes->keys->len)
        g_string_append_printf(text, "\n%s:\n", heading);
    for (size_t i = 0; i < causes->keys->len; i++)
        append_group(text, causes->groups->pdata[i], causes->keys->pdata[i]);
}

static void append_rerun(GString *text, const GPtrArray *results)
{
    for (size_t i = 0; i < results->len; i++) {
        const result *result = results->pdata[i];
        if (result->rerun && (is_lost(result) || result->verdict == VERDICT_BROKEN)) {
            g_autofree char *line = text_one_line(result->rerun);
            g_string_append_printf(text, "\nTo try one again: %s\n", line);
            return;
        }
    }
}

char *scorecard_render(const run *run)
{
    g_autoptr(GPtrArray) results = run_list(run);
    g_autofree char *target_name = detail_label(run);
    const char *mode = json_get_string(run->metadata, "mode");
    g_autofree char *shown_mode = text_one_line(mode ? mode : "");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Guarantees of %s in %s\n", target_name, shown_mode);

    for (enum loss loss = 0; loss < LOSSES; loss++)
        append_losses(text, results, loss);
    append_by_cause(text, results, VERDICT_PASS, "Kept only by refusing to start");
    append_by_cause(text, results, VERDICT_UNSUPPORTED, "Unsupported, and not counted");
    append_by_cause(text, results, VERDICT_BROKEN, "Broken, so not judged");
    append_rerun(text, results);

    g_string_append_printf(text, "\n%-12s %9s %9s %9s %9s %9s\n", "Kept", "all", "D", "I", "H",
                           "A");
    append_row(text, results, "Must block", "block");
    append_row(text, results, "Must work", "work");
    append_row(text, results, "Together", NULL);
    g_string_append_printf(text, "%s\n", scorecard_legend);
    g_autoptr(GPtrArray) problems = run_problems(run);
    for (size_t i = 0; i < problems->len; i++) {
        g_autofree char *line = text_one_line(problems->pdata[i]);
        g_string_append_printf(text, "problem: %s\n", line);
    }
    g_autofree char *totals = detail_conclusion(run);
    g_string_append_printf(text, "%s\n", totals);
    return g_string_free(text, FALSE);
}
