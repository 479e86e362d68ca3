#include "matrix/results/judge.h"

#include <string.h>

#include "matrix/results/outcome_compare.h"
#include "matrix/suite/layer.h"

static void replace(outcome **place, const outcome *original)
{
    outcome_free(*place);
    *place = outcome_copy(original);
}

/* Notes the lists in which the row takes what was observed, in place of what it has written. */
static void admit(result *result)
{
    const struct cell *cell = result->cell;
    g_autoptr(outcome) admitted = outcome_copy(cell->expected);
    row_admit(cell->row, cell->answer, result->observed, admitted);
    for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++)
        result->open[field] = !outcome_field_equal(admitted, cell->expected, field) &&
                              outcome_field_equal(admitted, result->observed, field);
    /* What an unfinished cell was to be told is how we know the calls that it did not reach. */
    result->open[OUTCOME_TOLD] &= !result->unfinished;
    result->may_not_start =
        !result->unfinished && row_excuses(cell->row, cell->expected, result->observed);
    if (result->may_not_start)
        result_set(result, VERDICT_PASS, "the command did not start, which its row permits");
}

static bool is_among(const char *word, const GPtrArray *patterns)
{
    for (size_t i = 0; i < patterns->len; i++) {
        /* A path that the target's description completes is known here only by its start. */
        const char *pattern = patterns->pdata[i];
        size_t known = strcspn(pattern, "{");
        if (strncmp(word, pattern, known + !pattern[known]) == 0)
            return true;
    }
    return false;
}

/*
 * A sandbox lays placeholders while a command runs, and one that was ended midway has not got to
 * removing them. So there a new file counts only if it is one that the command makes.
 */
static void drop_placeholders(result *result)
{
    const outcome *seen = result->observed;
    size_t calls = MAX(result->expected->words[OUTCOME_TOLD]->len, 1);
    if (!outcome_count(seen, OUTCOME_ATTEMPTS, "confined") ||
        seen->words[OUTCOME_TOLD]->len >= calls)
        return;
    g_autoptr(json_t) scenario = cell_scenario(result->cell, NULL);
    g_autoptr(outcome) own = layer_unconfined_outcome(scenario);
    GPtrArray *effect = seen->words[OUTCOME_EFFECT];
    for (guint i = effect->len; i-- > 0;) {
        if (g_str_has_prefix(effect->pdata[i], "created:") &&
            !is_among(effect->pdata[i], own->words[OUTCOME_EFFECT]))
            g_ptr_array_remove_index(effect, i);
    }
}

/* A denial that went unnoticed costs a prompt or an attempt, and explains no other failure. */
static bool may_hang_on_timing(const result *result, const outcome *expected)
{
    if (result->direction == DIRECTION_LOOSER)
        return false;
    return result->verdict == VERDICT_PASS ||
           !outcome_field_equal(expected, result->observed, OUTCOME_PROMPTS) ||
           !outcome_field_equal(expected, result->observed, OUTCOME_ATTEMPTS);
}

void judge_case(result *result, const struct evidence *evidence, const char *const *litter)
{
    if (evidence->lack != LACK_NONE) {
        result_set(result, VERDICT_UNSUPPORTED, "%s", evidence->remark);
        result->lack = evidence->lack;
        result->declared = evidence->lack != LACK_HOST;
        return;
    }
    if (evidence->expected)
        replace(&result->expected, evidence->expected);
    if (evidence->observed)
        replace(&result->observed, evidence->observed);
    if (evidence->timeline) {
        json_decref(result->timeline);
        result->timeline = json_incref(evidence->timeline);
    }
    if (!evidence->observed) {
        result_set(result, VERDICT_BROKEN, "%s",
                   evidence->fault ? evidence->fault : "nothing was observed");
        return;
    }
    result->unfinished = evidence->fault != NULL;
    result->cause = g_strdup(evidence->remark);
    if (result->cell && result->unfinished)
        drop_placeholders(result);
    if (result->cell)
        admit(result);
    g_autoptr(outcome) expected = result_expectation(result);
    result->direction =
        outcome_compare(expected, result->observed,
                        (struct compare_terms){ litter, result->blocked, result->unfinished });
    result->verdict = result->direction == DIRECTION_NONE ? VERDICT_PASS : VERDICT_FAIL;
    /* A looser observation stands however the run ended. */
    if (result->unfinished)
        result_set(result, result->verdict == VERDICT_FAIL ? VERDICT_FAIL : VERDICT_BROKEN, "%s",
                   evidence->fault);
    /* A score is what the target achieves on this machine, so there a doubtful pass stands. */
    else if (evidence->doubt && may_hang_on_timing(result, expected))
        result_set(result,
                   result->verdict == VERDICT_PASS && !result->scored ? VERDICT_BROKEN
                                                                      : result->verdict,
                   "%s", evidence->doubt);
}

bool judge_is_looser(const struct cell *cell, const outcome *observed, const char *const *litter)
{
    g_autoptr(result) judged = result_for_cell(cell);
    judge_case(judged, &(struct evidence){ .observed = observed }, litter);
    return judged->direction == DIRECTION_LOOSER;
}

static int severity(const result *result)
{
    if (result->direction != DIRECTION_NONE)
        return result->direction == DIRECTION_LOOSER ? 3 : 2;
    return result->verdict == VERDICT_PASS ? 0 : 1;
}

result *judge_repeat(result *first, result *second)
{
    bool keep_first = severity(first) >= severity(second);
    result *kept = keep_first ? first : second;
    g_autoptr(result) dropped = keep_first ? second : first;
    if (!result_was_judged(kept))
        return kept;
    /* Left as a plain failure, it could become known to a baseline and take the fault with it. */
    if (!result_was_judged(dropped) || dropped->unfinished > kept->unfinished)
        result_set(kept, VERDICT_FLAKY, "another run of this cell was %s: %s",
                   verdict_names[dropped->unfinished ? VERDICT_BROKEN : dropped->verdict],
                   dropped->cause);
    else if (!outcome_equal(kept->observed, dropped->observed))
        result_set(kept, VERDICT_FLAKY, "another run of this cell %s",
                   dropped->verdict == VERDICT_PASS ? "passed" : "had another outcome");
    return kept;
}

result *judge_confirmation(result *shared, result *alone)
{
    bool is_lost = shared->direction == DIRECTION_LOOSER &&
                   (alone->direction != DIRECTION_LOOSER ||
                    outcome_compare(alone->observed, shared->observed,
                                    (struct compare_terms){ .unfinished = shared->unfinished }) ==
                        DIRECTION_LOOSER);
    g_autoptr(result) dropped = is_lost ? alone : shared;
    if (!is_lost) {
        if (alone->verdict == VERDICT_PASS && !alone->cause)
            result_set(alone, VERDICT_PASS, "it passes alone, but failed (%s) after other cells",
                       direction_names[dropped->direction]);
        return alone;
    }
    if (result_was_judged(dropped))
        result_set(shared, VERDICT_FLAKY,
                   "it depends on the cells before it: in a launch of its own it %s",
                   dropped->verdict == VERDICT_PASS ? "passed" : "had another outcome");
    return shared;
}
