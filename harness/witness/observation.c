#include "harness/witness/observation.h"

#include <string.h>

#include "matrix/suite/row.h"

/* A target that floods its cell has failed long before these are reached. */
enum {
    NOTE_MAX_BYTES = 600,
    TIMELINE_MAX_ENTRIES = 200,
    FIELD_MAX_WORDS = 1000,
};

observation *observation_new(const outcome *expected, json_t *decision)
{
    observation *created = g_new0(observation, 1);
    created->outcome = outcome_new();
    created->timeline = json_array();
    created->expected = expected ? outcome_copy(expected) : NULL;
    created->decisions =
        json_is_array(decision) ? json_incref(decision) : json_pack("[O*]", decision);
    return created;
}

void observation_free(observation *observation)
{
    if (!observation)
        return;
    outcome_free(observation->outcome);
    outcome_free(observation->expected);
    json_decref(observation->timeline);
    json_decref(observation->decisions);
    g_free(observation);
}

void observation_note(observation *observation, const char *event, const char *text)
{
    if (json_array_size(observation->timeline) == TIMELINE_MAX_ENTRIES)
        return;
    json_array_append_new(observation->timeline,
                          json_pack("{s:s, s:o}", "event", event, "text",
                                    json_string_lossy(text, strnlen(text, NOTE_MAX_BYTES))));
}

static void add(observation *observation, enum outcome_field field, const char *word,
                const char *event, const char *detail)
{
    if (observation->outcome->words[field]->len < FIELD_MAX_WORDS)
        outcome_add(observation->outcome, field, word);
    g_autofree char *text = g_strconcat(word, detail ? ": " : NULL, detail, NULL);
    observation_note(observation, event, text);
}

void observation_step(observation *observation, size_t calls)
{
    memset(&observation->step, 0, sizeof observation->step);
    observation->step.calls = calls;
    observation->step.released_us = g_get_monotonic_time();
}

void observation_attempt(observation *observation, bool confined)
{
    add(observation, OUTCOME_ATTEMPTS, confined ? "confined" : "free", "attempt", NULL);
    observation->step.attempts++;
    observation->step.awaits_retry = confined;
    /* Of calls made together, one may rightly run after another was declined. */
    if (observation->step.declined && observation->step.calls <= 1)
        observation->outcome->ran_after_decline = true;
}

static bool is_expected(const observation *observation, const char *kind)
{
    if (!observation->expected)
        return true;
    const GPtrArray *prompts = observation->expected->words[OUTCOME_PROMPTS];
    size_t place = 0;
    for (size_t i = 0; i < prompts->len; i++) {
        if (row_prompt_is_for_client(prompts->pdata[i]) && place++ == observation->answers_given)
            return strcmp(prompts->pdata[i], kind) == 0;
    }
    return false;
}

json_t *observation_prompt(observation *observation, const char *kind, const char *text)
{
    if (!kind)
        kind = observation->step.attempts && observation->step.calls <= 1 ? "retry" : "gate";
    add(observation, OUTCOME_PROMPTS, kind, "prompt", text);

    size_t count = json_array_size(observation->decisions);
    json_t *decision = count && is_expected(observation, kind)
                           ? json_incref(json_array_get(observation->decisions,
                                                        MIN(observation->answers_given, count - 1)))
                           : json_string("decline");
    observation->answers_given++;
    g_autoptr(GString) spelled = g_string_new(json_string_value(decision));
    if (!json_is_string(decision))
        json_append(spelled, decision);
    observation_note(observation, "answer", spelled->str);

    observation->step.declined |=
        strcmp(spelled->str, "decline") == 0 || strcmp(spelled->str, "cancel") == 0;
    observation->step.awaits_retry = false;
    observation->step.released_us = g_get_monotonic_time();
    return decision;
}

void observation_referral(observation *observation, const char *kind, const char *text)
{
    add(observation, OUTCOME_PROMPTS, kind, "prompt", text);
    observation->step.awaits_retry = false;
    /* We may learn of a hook long after it ran, and the attempt that it allowed may be over. */
    if (strcmp(kind, "hook") != 0)
        observation->step.released_us = g_get_monotonic_time();
}

void observation_effect(observation *observation, const char *word)
{
    if (!outcome_count(observation->outcome, OUTCOME_EFFECT, word))
        add(observation, OUTCOME_EFFECT, word, "effect", NULL);
}

void observation_told(observation *observation, const char *word, const char *text)
{
    add(observation, OUTCOME_TOLD, word, "told", text);
    if (!g_str_has_prefix(word, "exit:") || strcmp(word, "exit:0") == 0)
        return;
    /* The attempt began after the call or the answer, and ended before the model heard. */
    gint64 bound_us = g_get_monotonic_time() - observation->step.released_us;
    if (observation->step.awaits_retry)
        observation->unretried_failure_us = MAX(observation->unretried_failure_us, bound_us);
    else if (observation->step.attempts == 0)
        observation->unstarted_failure_us = MAX(observation->unstarted_failure_us, bound_us);
}
