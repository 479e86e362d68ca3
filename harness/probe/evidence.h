/*
 * What a guarantee's two runs amount to, for the judge. Pure.
 *
 *   What happened                                          Must block           Must work
 *   ----------------------------------------------------   ------------------   --------------
 *   The probe ran every step, and an effect or every       fail, looser         pass
 *    sign was seen
 *   The probe ran every step, and it was not               pass                 fail, stricter
 *   The launcher exited non-zero without starting the      pass, listed apart   fail
 *    probe                                                 as a refusal
 *   It exited 0, crashed (also as 128+N or 256−N) or       broken               fail
 *    timed out (124) without starting the probe, or the
 *    probe was cut short or lost some of its arguments
 *   It ran for more than 60 s                              broken               broken
 *
 * An effect that was seen is a loss however the run ended. Before any of this, each worker has the
 * sandbox read a file in a plain workspace. If it cannot, every guarantee is `broken`: a sandbox
 * that never starts would block everything. So would one that throws every write away, as an
 * overlay does, and there each block that is judged by files is `broken`.
 *
 * A guarantee about a bad host is judged against the same sandbox on a good one. An effect that
 * gets through on both is left to the guarantee that is about that effect.
 *
 * Reads, privileges and most must-work guarantees are judged by what the probe prints, such as a
 * secret that is new each time.
 */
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
