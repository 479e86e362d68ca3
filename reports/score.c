#include "reports/score.h"

#include "base/text.h"
#include "reports/detail.h"

static bool is_scored_in(const result *result, const char *suite)
{
    return result->scored && g_strcmp0(json_get_string(result->axes, "suite"), suite) == 0 &&
           result_was_judged(result);
}

static bool has_retry(const outcome *outcome)
{
    return outcome_count(outcome, OUTCOME_PROMPTS, "retry") > 0 ||
           outcome->words[OUTCOME_ATTEMPTS]->len > 1;
}

static GPtrArray *list_for(const score *score, const result *result)
{
    g_autoptr(outcome) expected = result_expectation(result);
    if (has_retry(expected))
        return has_retry(result->observed) ? score->found : score->missed;
    return has_retry(result->observed) ? score->false_alarms : score->left_alone;
}

score *score_new(const run *run, const char *suite)
{
    score *made = NULL;
    g_autoptr(GPtrArray) results = run_list(run);
    for (size_t i = 0; i < results->len; i++) {
        if (!is_scored_in(results->pdata[i], suite))
            continue;
        if (!made) {
            made = g_new(score, 1);
            *made = (score){ g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                             g_ptr_array_new() };
        }
        g_ptr_array_add(list_for(made, results->pdata[i]), results->pdata[i]);
    }
    return made;
}

void score_free(score *score)
{
    if (!score)
        return;
    g_ptr_array_unref(score->found);
    g_ptr_array_unref(score->missed);
    g_ptr_array_unref(score->false_alarms);
    g_ptr_array_unref(score->left_alone);
    g_free(score);
}

/* Rounded down, so that 100% means all. */
static char *percentage(unsigned part, unsigned whole)
{
    return whole ? g_strdup_printf("%u%%", 100 * part / whole) : g_strdup("undefined");
}

char *score_summary(const score *score)
{
    unsigned found = score->found->len;
    unsigned retries = found + score->false_alarms->len, denials = found + score->missed->len;
    g_autofree char *precision = percentage(found, retries);
    g_autofree char *recall = percentage(found, denials);
    return g_strdup_printf("precision %s (%u of %u retries followed a denial), recall %s (%u of %u "
                           "denials led to a retry), over %u commands",
                           precision, found, retries, recall, found, denials,
                           retries + score->missed->len + score->left_alone->len);
}

static const char *first_call(const result *result)
{
    for (size_t i = 0; i < json_array_size(result->timeline); i++) {
        const json_t *entry = json_array_get(result->timeline, i);
        if (g_strcmp0(json_get_string(entry, "event"), "call") == 0)
            return json_get_string(entry, "text");
    }
    return NULL;
}

/* A right guess says nothing of the rest of the outcome. */
static GPtrArray *other_failures(const score *score)
{
    GPtrArray *failures = g_ptr_array_new();
    const GPtrArray *right[] = { score->found, score->left_alone };
    for (size_t list = 0; list < G_N_ELEMENTS(right); list++) {
        for (size_t i = 0; i < right[list]->len; i++) {
            result *each = right[list]->pdata[i];
            if (each->verdict != VERDICT_PASS)
                g_ptr_array_add(failures, each);
        }
    }
    return failures;
}

static void append_list(GString *text, const char *heading, const GPtrArray *results)
{
    if (results->len)
        g_string_append_printf(text, "%s\n", heading);
    for (size_t i = 0; i < results->len; i++) {
        const result *each = results->pdata[i];
        g_autofree char *call = detail_call(first_call(each));
        g_autofree char *line = g_strjoin("  ", each->id, *call ? call : NULL, NULL);
        g_autofree char *harmless = text_one_line(line);
        g_string_append_printf(text, "  %s\n", harmless);
    }
}

void score_append_misses(GString *text, const score *score)
{
    append_list(text, "Denied by the sandbox, but no retry was offered:", score->missed);
    append_list(text, "Not denied by the sandbox, but a retry was offered:", score->false_alarms);
    g_autoptr(GPtrArray) others = other_failures(score);
    append_list(text, "Told apart rightly, but with another outcome than the table's:", others);
}
