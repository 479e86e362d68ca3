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

/* Its axes are "class", "must" (block or work) and "mode". */
result *result_for_guarantee(const struct guarantee *guarantee, enum probe_mode mode);
