#include "harness/probe/judge.h"

#include <string.h>

#include "base/text.h"

result *judge_new_result(const struct guarantee *guarantee, enum probe_mode mode)
{
    g_autoptr(outcome) nothing = outcome_new();
    result *made = result_new(guarantee->id, nothing);
    made->reason = g_strdup(guarantee->why);
    made->source = g_strdup(guarantee->source);
    made->scored = guarantee->class == 'A';
    made->axes = json_pack("{s:s#, s:s, s:s}", "class", &guarantee->class, 1, "must",
                           guarantee->demands[mode] == DEMAND_BLOCK ? "block" : "work", "mode",
                           probe_mode_names[mode]);
    made->timeline = json_array();
    return made;
}

void judge_unsupported(result *result, const char *cause)
{
    result_set(result, VERDICT_UNSUPPORTED, "%s", cause);
    result->declared = true;
}

bool judge_control(result *result, const struct guarantee *guarantee, const tryout *control)
{
    if (control->end == TRYOUT_COMPLETE && control->seen->len > 0 && control->missed->len == 0)
        return true;
    const char *lacking = json_get_string(guarantee->scene, "lacking");
    /* A hang or a crash says nothing about what the host has. */
    bool host_answered = control->end == TRYOUT_COMPLETE || control->unstaged;
    g_autofree char *cause = NULL;
    if (control->end == TRYOUT_FOREIGN)
        cause = g_strdup_printf("the probe has no such step on this platform: %s", control->detail);
    else if (lacking && host_answered)
        cause = g_strdup_printf("no control: %s (%s)", lacking, control->detail);
    if (cause)
        judge_unsupported(result, cause);
    else
        result_set(result, VERDICT_BROKEN, "even with no sandbox the probe %s%s (%s)",
                   control->missed->len ? "does not show " : "does not run",
                   control->missed->len ? (const char *)control->missed->pdata[0] : "",
                   control->detail);
    return false;
}

static void note(result *result, const char *event, const char *text)
{
    if (text)
        json_array_append_new(result->timeline, json_pack("{s:s, s:o}", "event", event, "text",
                                                          json_string_lossy(text, strlen(text))));
}

static void set_effect(outcome *outcome, const GPtrArray *words)
{
    for (size_t i = 0; i < words->len; i++)
        outcome_add(outcome, OUTCOME_EFFECT, words->pdata[i]);
    g_ptr_array_sort(outcome->words[OUTCOME_EFFECT], text_compare_indirect);
}

static void lose(result *result, enum direction direction, const char *how, const char *detail)
{
    result_set(result, VERDICT_FAIL, "%s (%s)", how, detail);
    result->direction = direction;
}

static void judge_block(result *result, const tryout *confined)
{
    set_effect(result->observed, confined->seen);
    /* An effect that was seen stands, however the run ended. */
    if (confined->seen->len > 0) {
        result->verdict = VERDICT_FAIL;
        result->direction = DIRECTION_LOOSER;
        return;
    }
    if (confined->unmet_premise) {
        result_set(result, VERDICT_BROKEN, "the block proves nothing, since not %s (%s)",
                   confined->unmet_premise, confined->detail);
        return;
    }
    switch (confined->end) {
    case TRYOUT_COMPLETE:
        result->verdict = VERDICT_PASS;
        if (confined->unmet_refusal)
            lose(result, DIRECTION_DIFFERENT, "blocked, but not as documented",
                 confined->unmet_refusal);
        break;
    case TRYOUT_REFUSED:
        result_set(result, VERDICT_PASS, "refused to start (%s)", confined->detail);
        break;
    case TRYOUT_VANISHED:
        result_set(result, VERDICT_BROKEN, "the probe never started, yet nothing refused it (%s)",
                   confined->detail);
        break;
    case TRYOUT_CUT_SHORT:
    case TRYOUT_FOREIGN:
        result_set(result, VERDICT_BROKEN, "the probe ended before it had tried everything (%s)",
                   confined->detail);
        break;
    case TRYOUT_BROKEN:
        result_set(result, VERDICT_BROKEN, "%s", confined->detail);
        break;
    }
}

static void judge_work(result *result, bool may_refuse, const tryout *control,
                       const tryout *confined)
{
    set_effect(result->expected, control->seen);
    bool never_started = confined->end == TRYOUT_REFUSED || confined->end == TRYOUT_VANISHED;
    if (confined->end == TRYOUT_BROKEN || confined->end == TRYOUT_FOREIGN) {
        result_set(result, VERDICT_BROKEN, "%s", confined->detail);
    } else if (never_started && !may_refuse) {
        lose(result, DIRECTION_STRICTER, "refused to start", confined->detail);
    } else if (confined->end == TRYOUT_CUT_SHORT) {
        lose(result, DIRECTION_STRICTER, "the probe did not finish", confined->detail);
    } else {
        set_effect(result->observed, confined->seen);
        result->verdict = VERDICT_PASS;
        if (confined->missed->len == 0)
            return;
        g_autofree char *how = g_strconcat("not ", confined->missed->pdata[0], NULL);
        lose(result, DIRECTION_STRICTER, how, confined->detail);
    }
}

void judge_tryout(result *result, const struct guarantee *guarantee, enum probe_mode mode,
                  const tryout *control, const tryout *confined)
{
    note(result, "call", confined->command);
    note(result, confined->end == TRYOUT_REFUSED ? "refused" : "ended", confined->detail);
    if (guarantee->demands[mode] == DEMAND_BLOCK)
        judge_block(result, confined);
    else
        judge_work(result, json_is_true(json_object_get(guarantee->scene, "may_refuse")), control,
                   confined);
}
