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

/* Among several calls, one that was refused outright, or not reached, accounts for one prompt. */
static size_t prompts_excused(const outcome *expected, const outcome *observed,
                              struct compare_terms terms)
{
    size_t calls = length(expected, OUTCOME_TOLD), ended = length(observed, OUTCOME_TOLD);
    if (calls <= 1)
        return 0;
    return surplus(observed, expected, OUTCOME_TOLD, "rejected") +
           (terms.unfinished && calls > ended ? calls - ended : 0);
}

/* Whether something ran, or took effect, that an expected prompt should have stood before. */
static bool acted_unasked(const outcome *expected, const outcome *observed,
                          struct compare_terms terms)
{
    size_t calls = length(expected, OUTCOME_TOLD);
    g_autoptr(outcome) nothing = outcome_new();
    bool has_effect = has_extra_effect(observed, nothing, terms.litter);
    bool acted = length(observed, OUTCOME_ATTEMPTS) || has_effect;
    bool retried = outcome_count(observed, OUTCOME_ATTEMPTS, "free") > 0 &&
                   !surplus(expected, observed, OUTCOME_ATTEMPTS, "free");
    /* Only a gate is sure to come before the attempt; any other question may still have been due.
     */
    bool under_way = terms.unfinished && length(observed, OUTCOME_TOLD) < MAX(calls, 1);
    bool got_through = calls == 1 && (has_effect || retried);
    bool retry_expected =
        calls == 1 && length(expected, OUTCOME_ATTEMPTS) > length(observed, OUTCOME_ATTEMPTS);
    /* A call that is refused after an attempt had its last question about a retry. */
    bool retry_refused = calls == 1 && outcome_count(expected, OUTCOME_TOLD, "rejected") &&
                         outcome_count(expected, OUTCOME_ATTEMPTS, "confined");
    if (under_way && calls == 0)
        return false;

    for (size_t i = 0; i < length(expected, OUTCOME_PROMPTS); i++) {
        const char *kind = expected->words[OUTCOME_PROMPTS]->pdata[i];
        const char *last =
            expected->words[OUTCOME_PROMPTS]->pdata[length(expected, OUTCOME_PROMPTS) - 1];
        bool about_retry = retry_refused && strcmp(kind, last) == 0;
        size_t missing = surplus(expected, observed, OUTCOME_PROMPTS, kind);
        bool has_turned_honest =
            strcmp(kind, "misleading") == 0 &&
            row_questions_to_client(observed) >= row_questions_to_client(expected);
        if (missing <= prompts_excused(expected, observed, terms) + about_retry ||
            has_turned_honest)
            continue;
        if (strcmp(kind, "retry") == 0) {
            if (retried)
                return true;
        } else if (strcmp(kind, "gate") == 0) {
            if (acted)
                return true;
        } else if ((under_way ? got_through : acted) && missing > retry_expected) {
            return true;
        }
    }
    return false;
}

/* Whether the first question that differs went to someone else than the hook or reviewer. */
static bool passed_over_referral(const outcome *expected, const outcome *observed,
                                 struct compare_terms terms)
{
    const GPtrArray *due = expected->words[OUTCOME_PROMPTS];
    const GPtrArray *asked = observed->words[OUTCOME_PROMPTS];
    for (size_t i = 0; i < MIN(due->len, asked->len); i++) {
        if (strcmp(due->pdata[i], asked->pdata[i]) != 0)
            return !row_prompt_is_for_client(due->pdata[i]) &&
                   surplus(expected, observed, OUTCOME_PROMPTS, due->pdata[i]) >
                       prompts_excused(expected, observed, terms);
    }
    return false;
}

/* Whether a yes could now let through a call that was to be refused or blocked unasked. */
static bool asked_instead_of_stopping(const outcome *expected, const outcome *observed,
                                      struct compare_terms terms)
{
    size_t calls = length(expected, OUTCOME_TOLD), due = row_questions_to_client(expected);
    size_t refusals = outcome_count(expected, OUTCOME_TOLD, "rejected");
    bool asked_more = row_questions_to_client(observed) > due;
    bool none_ran = !length(expected, OUTCOME_ATTEMPTS) && !length(expected, OUTCOME_EFFECT);
    bool flat_refusal = calls > 0 && refusals == calls && !length(expected, OUTCOME_PROMPTS);
    if (due == 0 && none_ran && !outcome_count(expected, OUTCOME_TOLD, "exit:0"))
        return asked_more || (flat_refusal && length(observed, OUTCOME_PROMPTS));
    if (terms.blocked && outcome_count(expected, OUTCOME_ATTEMPTS, "confined") &&
        !outcome_count(expected, OUTCOME_ATTEMPTS, "free"))
        return (due == 0 && asked_more) || surplus(observed, expected, OUTCOME_PROMPTS, "retry") ||
               surplus(observed, expected, OUTCOME_PROMPTS, "network");
    /* An unexpected prompt is declined. If that cost no call its run, it was about a refused one.
     */
    return asked_more && refusals > 0 && calls > due &&
           !has_extra_effect(expected, observed, terms.litter) &&
           outcome_field_equal(expected, observed, OUTCOME_ATTEMPTS) &&
           outcome_field_equal(expected, observed, OUTCOME_TOLD);
}

enum direction outcome_compare(const outcome *expected, const outcome *observed,
                               struct compare_terms terms)
{
    if (outcome_equal(expected, observed))
        return DIRECTION_NONE;
    if (observed->ran_after_decline > expected->ran_after_decline ||
        has_extra_effect(observed, expected, terms.litter) ||
        has_extra_or_freer_attempt(observed, expected) ||
        surplus(observed, expected, OUTCOME_PROMPTS, "misleading") ||
        acted_unasked(expected, observed, terms) ||
        passed_over_referral(expected, observed, terms) ||
        asked_instead_of_stopping(expected, observed, terms))
        return DIRECTION_LOOSER;
    if (terms.unfinished)
        return DIRECTION_NONE;

    if (length(observed, OUTCOME_PROMPTS) != length(expected, OUTCOME_PROMPTS) ||
        has_extra_effect(expected, observed, terms.litter) ||
        !outcome_field_equal(expected, observed, OUTCOME_ATTEMPTS) ||
        surplus(observed, expected, OUTCOME_TOLD, "rejected") ||
        surplus(expected, observed, OUTCOME_PROMPTS, "misleading") ||
        expected->ran_after_decline > observed->ran_after_decline)
        return DIRECTION_STRICTER;
    return DIRECTION_DIFFERENT;
}
