/*
 * The one place where evidence becomes a verdict, for cells and guarantees alike.
 *
 * A looser observation stands however the cell ended. If a declined command has its effect and the
 * target then crashes, the cell is `fail`, with the crash as its cause. A cell is not looser for
 * what it had not got to, such as a later call's prompt. Nor is it looser for the placeholder files
 * of a sandbox that was ended midway: there a new file counts only if it is one that the command
 * makes.
 */
#pragma once

#include "matrix/results/result.h"

/* All that a worker may say of a case. Everything is borrowed, and may be NULL. */
struct evidence {
    const outcome *observed;
    const outcome *expected; /* what a control showed, where no table says it */
    json_t *timeline;
    const char *fault;  /* why the case did not get to its end, in the target's own words */
    const char *doubt;  /* why the timing makes any outcome but a looser one unsure */
    const char *remark; /* what explains the outcome; with a lack, what is lacking */
    enum lack lack;
    bool shared_launch;  /* earlier cases ran in the same start of the target */
    json_t *trace;       /* files that show the case, as fixture_lay takes them */
    const char *version; /* as the target names it */
};

/* Sets the verdict of a blank result. `litter` is as in struct compare_terms. */
void judge_case(result *result, const struct evidence *evidence, const char *const *litter);

/* Whether that outcome of the cell would fail as looser. */
bool judge_is_looser(const struct cell *cell, const outcome *observed, const char *const *litter);

/*
 * One result for two runs of a case; takes both. Runs that disagree are flaky, and keep the looser
 * observation. A run with no judgement makes a pass broken, and a failure flaky.
 */
result *judge_repeat(result *first, result *second);

/*
 * One result for a failure in a shared launch and the same case in a launch of its own; takes both.
 * The second decides, unless that would lose a looser observation.
 */
result *judge_confirmation(result *shared, result *alone);
