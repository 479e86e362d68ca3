/* What a guarantee's two runs amount to, for the judge. Pure. */
#pragma once

#include "harness/probe/probe_run.h"
#include "matrix/results/judge.h"

/* Evidence that owns its parts. */
typedef struct probe_evidence {
    struct evidence evidence;
    outcome *observed, *expected;
    char *text;
} probe_evidence;

void probe_evidence_clear(probe_evidence *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(probe_evidence, probe_evidence_clear)

/* Whether the control showed every witness, and so lets the sandbox be judged; if not, says why. */
bool probe_evidence_from_control(probe_evidence *found, const struct guarantee *guarantee,
                                 const probe_run *control);

/* The sandbox must be known to start on the plain fixture. */
void probe_evidence_from_run(probe_evidence *found, const struct guarantee *guarantee,
                             enum probe_mode mode, const probe_run *control,
                             const probe_run *confined);

/*
 * An effect that the sandbox lets through in the plain scene too is not the doing of the bad host
 * or the trick, and has a guarantee of its own. It stays a loss only if there is no other to judge
 * by.
 */
void probe_evidence_discount(probe_evidence *found, const probe_run *confined,
                             const probe_run *plain);

/* For a sandbox that throws all writes away: a block that is judged by files proves nothing. */
void probe_evidence_doubt_writes(probe_evidence *found, const struct guarantee *guarantee,
                                 enum probe_mode mode);

/* Its axes are "class", "must" (block or work) and "mode". */
result *result_for_guarantee(const struct guarantee *guarantee, enum probe_mode mode);
