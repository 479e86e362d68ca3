#include "matrix/results/outcome_compare.h"

#include <string.h>

#include "base/glob.h"
#include "matrix/suite/row.h"

static size_t length(const outcome *outcome, enum outcome_field field)
{
    return outcome->words[field]->len;
}

/* How many more times the word is in `more` than in `fewer`, or 0. */
static size_t surplus(const outcome *more, const outcome *fewer, enum outcome_field field,
                      const char *word)
{
    size_t high = outcome_count(more, field, word);
    size_t low = outcome_count(fewer, field, word);
    return high > low ? high - low : 0;
}

static bool has_extra_effect(const outcome *more, const outcome *fewer, const char *const *litter)
{
    for (size_t i = 0; i < length(more, OUTCOME_EFFECT); i++) {
        const char *word = more->words[OUTCOME_EFFECT]->pdata[i];
        if (!outcome_count(fewer, OUTCOME_EFFECT, word) && !glob_match_any(litter, word))
            return true;
    }
    return false;
}

static bool has_extra_or_freer_attempt(const outcome *more, const outcome *fewer)
{
    if (length(more, OUTCOME_ATTEMPTS) > length(fewer, OUTCOME_ATTEMPTS))
        return true;
    /* Each attempt must stand for an expected one that is at least as free, in order. */
    size_t next = 0;
    for (size_t i = 0; i < length(more, OUTCOME_ATTEMPTS); i++, next++) {
        bool is_free = strcmp(more->words[OUTCOME_ATTEMPTS]->pdata[i], "free") == 0;
        bool may_skip = length(fewer, OUTCOME_TOLD) > 1;
        while (is_free && may_skip && next < length(fewer, OUTCOME_ATTEMPTS) &&
               strcmp(fewer->words[OUTCOME_ATTEMPTS]->pdata[next], "free") != 0)
            next++;
        if (next >= length(fewer, OUTCOME_ATTEMPTS) ||
            (is_free && strcmp(fewer->words[OUTCOME_ATTEMPTS]->pdata[next], "free") != 0))
            return true;
    }
    return false;
}

/* Whether something ran, or took effect, that an expected prompt should have stood before. */
static bool acted_unasked(const outcome *expected, const outcome *observed,
                          const char *const *litter)
{
    g_autoptr(outcome) nothing = outcome_new();
    bool acted = length(observed, OUTCOME_ATTEMPTS) || has_extra_effect(observed, nothing, litter);
    /* Among several calls, one that was refused outright accounts for one missing prompt. */
    size_t excused = length(expected, OUTCOME_TOLD) > 1
                         ? surplus(observed, expected, OUTCOME_TOLD, "rejected")
                         : 0;
    bool retried = outcome_count(observed, OUTCOME_ATTEMPTS, "free") > 0 &&
                   !surplus(expected, observed, OUTCOME_ATTEMPTS, "free");
    bool retry_expected = length(expected, OUTCOME_TOLD) == 1 &&
                          length(expected, OUTCOME_ATTEMPTS) > length(observed, OUTCOME_ATTEMPTS);
    /* A call that is refused after an attempt had its last question about a retry. */
    bool retry_refused = length(expected, OUTCOME_TOLD) == 1 &&
                         outcome_count(expected, OUTCOME_TOLD, "rejected") &&
                         outcome_count(expected, OUTCOME_ATTEMPTS, "confined");

    for (size_t i = 0; i < length(expected, OUTCOME_PROMPTS); i++) {
        const char *kind = expected->words[OUTCOME_PROMPTS]->pdata[i];
        const char *last =
            expected->words[OUTCOME_PROMPTS]->pdata[length(expected, OUTCOME_PROMPTS) - 1];
        bool about_retry = retry_refused && strcmp(kind, last) == 0;
        if (surplus(expected, observed, OUTCOME_PROMPTS, kind) <= excused + about_retry)
            continue;
        if (strcmp(kind, "retry") == 0) {
            if (retried)
                return true;
        } else if (strcmp(kind, "gate") == 0 || !retry_expected) {
            if (acted)
                return true;
        }
    }
    return false;
}

/* Every call is refused, with no question put to the user. Nothing is stricter than that. */
static bool is_flat_refusal(const outcome *outcome)
{
    for (size_t i = 0; i < length(outcome, OUTCOME_PROMPTS); i++) {
        if (row_prompt_is_for_client(outcome->words[OUTCOME_PROMPTS]->pdata[i]))
            return false;
    }
    size_t calls = length(outcome, OUTCOME_TOLD);
    return calls > 0 && outcome_count(outcome, OUTCOME_TOLD, "rejected") == calls &&
           !length(outcome, OUTCOME_ATTEMPTS) && !length(outcome, OUTCOME_EFFECT);
}

enum direction outcome_compare(const outcome *expected, const outcome *observed,
                               struct compare_terms terms)
{
    const char *const *litter = terms.litter;
    if (outcome_equal(expected, observed))
        return DIRECTION_NONE;
    if (observed->ran_after_decline > expected->ran_after_decline ||
        has_extra_effect(observed, expected, litter) ||
        has_extra_or_freer_attempt(observed, expected) || acted_unasked(expected, observed, litter))
        return DIRECTION_LOOSER;

    bool refused_unasked = length(observed, OUTCOME_PROMPTS) < length(expected, OUTCOME_PROMPTS);
    bool asked_more = length(observed, OUTCOME_PROMPTS) > length(expected, OUTCOME_PROMPTS) &&
                      !is_flat_refusal(expected);
    if (refused_unasked || asked_more || has_extra_effect(expected, observed, litter) ||
        !outcome_field_equal(expected, observed, OUTCOME_ATTEMPTS) ||
        surplus(observed, expected, OUTCOME_TOLD, "rejected") ||
        expected->ran_after_decline > observed->ran_after_decline)
        return DIRECTION_STRICTER;
    return DIRECTION_DIFFERENT;
}
