#include "harness/witness/observation.h"

#include <string.h>

/* A target that floods its cell has failed long before these are reached. */
enum {
    NOTE_MAX_BYTES = 600,
    TIMELINE_MAX_ENTRIES = 200,
    FIELD_MAX_WORDS = 1000,
};

observation *observation_new(void)
{
    observation *created = g_new0(observation, 1);
    created->outcome = outcome_new();
    created->timeline = json_array();
    created->results = json_array();
    return created;
}

void observation_free(observation *observation)
{
    if (!observation)
        return;
    outcome_free(observation->outcome);
    g_clear_error(&observation->fault);
    json_decref(observation->timeline);
    json_decref(observation->results);
    g_free(observation->last_words);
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

const char *observation_command_prompt(const observation *observation)
{
    return observation->step.attempts && observation->step.calls <= 1 ? "retry" : "gate";
}

void observation_prompt(observation *observation, const char *word, const char *text)
{
    add(observation, OUTCOME_PROMPTS, word, "prompt", text);
}

void observation_answer(observation *observation, const char *text, bool may_grant)
{
    observation_note(observation, "answer", text);
    observation->step.declined |= !may_grant;
    observation->step.awaits_retry = false;
    observation->step.released_us = g_get_monotonic_time();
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

void observation_result(observation *observation, size_t call, const char *word, bool disclosed)
{
    while (json_array_size(observation->results) <= call)
        json_array_append_new(observation->results, json_null());
    json_array_set_new(observation->results, call,
                       json_pack("{s:s, s:b}", "told", word, "disclosed", disclosed));
}

void observation_quote(const observation *observation, GError **error)
{
    if (!error || !observation->last_words || strstr((*error)->message, observation->last_words))
        return;
    g_autoptr(GError) bare = g_steal_pointer(error);
    g_set_error(error, bare->domain, bare->code, "%s; it said: %s", bare->message,
                observation->last_words);
}
