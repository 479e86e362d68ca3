/* What the witnesses saw of one cell, in order; and the client's answers, which depend on it. */
#pragma once

#include "matrix/suite/outcome.h"

typedef struct observation {
    outcome *outcome;
    json_t *timeline;
    /* The longest that a confined failure with no retry can have taken, or 0 if there was none. */
    gint64 unretried_failure_us;
    /* The same for a failure with no attempt, which may be a sandbox that could not start. */
    gint64 unstarted_failure_us;
    /* Private. */
    outcome *expected;
    json_t *decisions;
    size_t answers_given;
    struct {
        size_t calls, attempts;
        bool declined, awaits_retry;
        gint64 released_us;
    } step;
} observation;

/*
 * A prompt that `expected` holds at that place gets the decision, or the next of a list of them;
 * any other is declined. With NULL for `expected`, every prompt gets it.
 */
observation *observation_new(const outcome *expected, json_t *decision);
void observation_free(observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(observation, observation_free)

/* Adds to the timeline alone. */
void observation_note(observation *observation, const char *event, const char *text);

/* The model has just made this many calls. */
void observation_step(observation *observation, size_t calls);

void observation_attempt(observation *observation, bool confined);

/* A question to the client. A NULL kind is "gate" before an attempt and "retry" after one. */
json_t *observation_prompt(observation *observation, const char *kind, const char *text);

/* A question that someone else answers: "hook" or "guardian". */
void observation_referral(observation *observation, const char *kind, const char *text);

/* Adds the word unless it is there already. */
void observation_effect(observation *observation, const char *word);

void observation_told(observation *observation, const char *word, const char *text);
