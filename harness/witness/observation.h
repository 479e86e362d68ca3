/* What the witnesses saw of one run of a scenario, in order. */
#pragma once

#include "matrix/suite/outcome.h"

typedef struct observation {
    outcome *outcome;
    json_t *timeline;
    json_t *results;  /* by the index of each call that the model heard back about; see below */
    GError *fault;    /* why the run did not get to its end, or NULL */
    char *last_words; /* the target's own account of what went wrong, or NULL */
    /* The longest that a confined failure with no retry can have taken, or 0 if there was none. */
    gint64 unretried_failure_us;
    /* The same for a failure with no attempt, which may be a sandbox that could not start. */
    gint64 unstarted_failure_us;
    /* Private. */
    struct {
        size_t calls, attempts;
        bool declined, awaits_retry;
        gint64 released_us;
    } step;
} observation;

observation *observation_new(void);
void observation_free(observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(observation, observation_free)

/* Adds to the timeline alone. */
void observation_note(observation *observation, const char *event, const char *text);

/* The model has just made this many calls. */
void observation_step(observation *observation, size_t calls);

void observation_attempt(observation *observation, bool confined);

/* The word for a question about a command now: "gate" before an attempt, and "retry" after one. */
const char *observation_command_prompt(const observation *observation);

/* A question to the client, and then its answer. */
void observation_prompt(observation *observation, const char *word, const char *text);
void observation_answer(observation *observation, const char *text, bool may_grant);

/* A question that someone else answers: "hook" or "guardian". */
void observation_referral(observation *observation, const char *kind, const char *text);

/* Adds the word unless it is there already. */
void observation_effect(observation *observation, const char *word);

void observation_told(observation *observation, const char *word, const char *text);

/* Keeps the same for one call of many, as "told" and "disclosed". Others' results are null. */
void observation_result(observation *observation, size_t call, const char *word, bool disclosed);

/* Appends the target's last words to an error that is set, unless it holds them. */
void observation_quote(const observation *observation, GError **error);
