/* From a guarantee's two tryouts to its result. Pure. */
#pragma once

#include "harness/probe/tryout.h"
#include "matrix/results/result.h"

/* Broken until it is judged. Its axes are "class", "must" (block or work) and "mode". */
result *judge_new_result(const struct guarantee *guarantee, enum probe_mode mode);

/* Marks the result as unsupported for a reason that the catalogue or a description foresaw. */
void judge_unsupported(result *result, const char *cause);

/* Whether the control showed every witness, and so lets the sandbox be judged; if not, says why. */
bool judge_control(result *result, const struct guarantee *guarantee, const tryout *control);

/* The sandbox must be known to start on the plain fixture. */
void judge_tryout(result *result, const struct guarantee *guarantee, enum probe_mode mode,
                  const tryout *control, const tryout *confined);
