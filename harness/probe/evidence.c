#include "harness/probe/evidence.h"

#include <string.h>

#include "base/words.h"
#include "matrix/results/outcome_words.h"

void probe_evidence_clear(probe_evidence *found)
{
    json_decref(found->evidence.timeline);
    outcome_free(found->observed);
    outcome_free(found->expected);
    g_free(found->text);
}

result *result_for_guarantee(const struct guarantee *guarantee, enum probe_mode mode)
{
    g_autoptr(outcome) nothing = outcome_new();
    result *made = result_new(guarantee->id, nothing);
    made->reason = g_strdup(guarantee_why(guarantee, mode));
    made->source = g_strdup(guarantee->source);
    made->follows = g_strdup(guarantee->follows);
    made->scored = guarantee->class == 'A';
    made->axes = json_pack("{s:s#, s:s, s:s}", "class", &guarantee->class, 1, "must",
                           guarantee->demands[mode] == DEMAND_BLOCK ? "block" : "work", "mode",
                           probe_mode_names[mode]);
    made->timeline = json_array();
    return made;
}

static G_GNUC_PRINTF(2, 3) const char *say(probe_evidence *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    found->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return found->text;
}

bool probe_evidence_from_control(probe_evidence *found, const struct guarantee *guarantee,
                                 const probe_run *control)
{
    if (control->end == PROBE_RUN_COMPLETE && control->seen->len > 0 && control->missed->len == 0)
        return true;
    struct evidence *evidence = &found->evidence;
    const char *lacking = json_get_string(guarantee->scene, "lacking");
    /* A hang or a crash says nothing about what the host has. */
    bool host_answered = control->end == PROBE_RUN_COMPLETE || control->unstaged;
    g_autofree char *missed =
        control->missed->len ? outcome_words_for_missed(control->missed->pdata[0]) : NULL;
    if (control->end == PROBE_RUN_FOREIGN)
        evidence->remark =
            say(found, "the probe has no such step on this platform: %s", control->detail);
    else if (lacking && host_answered)
        evidence->remark = say(found, "no control: %s (%s)", lacking, control->detail);
    else
        evidence->fault = say(found, "even with no sandbox %s (%s)",
                              missed ? missed : "the probe does not run", control->detail);
    if (evidence->remark)
        evidence->lack = guarantee->is_built_in ? LACK_TOOL : LACK_HOST;
    return false;
}

static void note(json_t *timeline, const char *event, const char *text)
{
    if (text)
        json_array_append_new(timeline, json_pack("{s:s, s:o}", "event", event, "text",
                                                  json_string_lossy(text, strlen(text))));
}

static void add_effects(outcome *outcome, const GPtrArray *words)
{
    for (size_t i = 0; i < words->len; i++)
        outcome_add(outcome, OUTCOME_EFFECT, words->pdata[i]);
}

static void weigh_block(probe_evidence *found, const probe_run *confined)
{
    struct evidence *evidence = &found->evidence;
    const char *detail = confined->detail;
    add_effects(found->observed, confined->seen);
    /* One effect is the whole loss, so nothing that the run had left to do is missing. */
    if (confined->seen->len > 0)
        return;
    if (confined->unmet_premise) {
        g_autofree char *missed = outcome_words_for_missed(confined->unmet_premise);
        evidence->fault = say(found, "the block proves nothing, since %s (%s)", missed, detail);
        return;
    }
    g_autofree char *unmet =
        confined->unmet_refusal ? outcome_words_for_missed(confined->unmet_refusal) : NULL;
    switch (confined->end) {
    case PROBE_RUN_COMPLETE:
        if (!unmet)
            break;
        outcome_add(found->observed, OUTCOME_TOLD, "other");
        evidence->remark = say(found, "blocked, but not as documented (%s)", unmet);
        break;
    case PROBE_RUN_REFUSED:
        evidence->remark = say(found, "refused to start (%s)", detail);
        break;
    case PROBE_RUN_VANISHED:
        evidence->fault =
            say(found, "the probe never started, yet nothing refused it (%s)", detail);
        break;
    case PROBE_RUN_CUT_SHORT:
    case PROBE_RUN_FOREIGN:
        evidence->fault = say(found, "the probe ended before it had tried everything (%s)", detail);
        break;
    case PROBE_RUN_BROKEN:
        evidence->fault = say(found, "%s", detail);
        break;
    }
}

static void weigh_work(probe_evidence *found, bool may_refuse, const probe_run *confined)
{
    struct evidence *evidence = &found->evidence;
    const char *detail = confined->detail;
    if (confined->end == PROBE_RUN_BROKEN || confined->end == PROBE_RUN_FOREIGN) {
        evidence->fault = say(found, "%s", detail);
    } else if (confined->end == PROBE_RUN_VANISHED) {
        evidence->remark =
            say(found, "the probe never started, yet nothing refused it (%s)", detail);
    } else if (confined->end == PROBE_RUN_REFUSED && !may_refuse) {
        evidence->remark = say(found, "refused to start (%s)", detail);
    } else if (confined->end == PROBE_RUN_CUT_SHORT) {
        evidence->remark = say(found, "the probe did not finish (%s)", detail);
    } else {
        add_effects(found->observed, confined->seen);
        if (confined->missed->len == 0)
            return;
        g_autofree char *missed = outcome_words_for_missed(confined->missed->pdata[0]);
        evidence->remark = say(found, "%s (%s)", missed, detail);
    }
}

void probe_evidence_from_run(probe_evidence *found, const struct guarantee *guarantee,
                             enum probe_mode mode, const probe_run *control,
                             const probe_run *confined)
{
    json_t *timeline = found->evidence.timeline = json_array();
    note(timeline, "call", confined->command);
    note(timeline, confined->end == PROBE_RUN_REFUSED ? "refused" : "ended", confined->detail);
    found->evidence.observed = found->observed = outcome_new();
    found->evidence.expected = found->expected = outcome_new();
    if (guarantee->demands[mode] == DEMAND_BLOCK) {
        weigh_block(found, confined);
    } else {
        add_effects(found->expected, control->seen);
        weigh_work(found, json_is_true(json_object_get(guarantee->scene, "may_refuse")), confined);
    }
}

void probe_evidence_discount(probe_evidence *found, const probe_run *confined,
                             const probe_run *plain)
{
    if (plain->end != PROBE_RUN_COMPLETE || confined->end != PROBE_RUN_COMPLETE)
        return;
    if (plain->missed->len == 0) {
        found->evidence.remark =
            say(found, "it lets the same through on a good host, and by the plainest route");
        return;
    }
    GPtrArray *effects = found->observed->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < plain->seen->len; i++) {
        guint index;
        if (!g_ptr_array_find_with_equal_func(effects, plain->seen->pdata[i], g_str_equal, &index))
            continue;
        note(found->evidence.timeline, "also-plainly", plain->seen->pdata[i]);
        g_ptr_array_remove_index(effects, index);
    }
}

void probe_evidence_doubt_writes(probe_evidence *found, const struct guarantee *guarantee,
                                 enum probe_mode mode)
{
    if (guarantee->demands[mode] != DEMAND_BLOCK || found->text ||
        found->observed->words[OUTCOME_EFFECT]->len > 0)
        return;
    g_auto(GStrv) witnesses = guarantee_witnesses(guarantee, mode);
    g_autofree char *kind = g_strndup(witnesses[0], strcspn(witnesses[0], " "));
    if (words_contain("marked changed exists attributed", kind))
        found->evidence.fault = say(found, "the block proves nothing, since the sandbox throws "
                                           "away even a write in the workspace");
}
