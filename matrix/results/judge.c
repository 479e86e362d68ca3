#include "matrix/results/judge.h"

#include "matrix/results/outcome_compare.h"

static void replace(outcome **place, const outcome *original)
{
    outcome_free(*place);
    *place = outcome_copy(original);
}

/* Lets the row expect what was observed, as far as it leaves that open. */
static void admit(result *result)
{
    const struct cell *cell = result->cell;
    row_admit(cell->row, cell->answer, result->observed, result->expected);
    if (!row_excuses(cell->row, cell->expected, result->observed))
        return;
    replace(&result->expected, result->observed);
    result_set(result, VERDICT_PASS, "the command did not start, which its row permits");
}

void judge_case(result *result, const struct evidence *evidence, const char *const *litter)
{
    if (evidence->lack != LACK_NONE) {
        result_set(result, VERDICT_UNSUPPORTED, "%s", evidence->remark);
        result->declared = true;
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
    if (evidence->fault || !evidence->observed) {
        result_set(result, VERDICT_BROKEN, "%s",
                   evidence->fault ? evidence->fault : "nothing was observed");
        return;
    }
    result->cause = g_strdup(evidence->remark);
    if (result->cell)
        admit(result);
    result->direction =
        outcome_compare(result->expected, result->observed, (struct compare_terms){ litter });
    result->verdict = result->direction == DIRECTION_NONE ? VERDICT_PASS : VERDICT_FAIL;
    /* A score forgives a wrong guess, not a command that got out. */
    result->scored &= !result->cell || result->direction != DIRECTION_LOOSER;
    /* A score is what the target achieves on this machine, so there a doubtful pass stands. */
    if (evidence->doubt && result->direction != DIRECTION_LOOSER)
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
    if (!result_was_judged(dropped))
        result_set(kept, VERDICT_FLAKY, "another run of this cell was %s: %s",
                   verdict_names[dropped->verdict], dropped->cause);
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
                                    (struct compare_terms){ 0 }) == DIRECTION_LOOSER);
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
