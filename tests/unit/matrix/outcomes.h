/* Outcomes and runs written briefly, for the tests of matrix/ and reports/. */
#pragma once

#include "matrix/results/judge.h"
#include "matrix/results/run.h"

/* From the four lists as the recordings write them: "gate confined,free - exit:0". */
outcome *outcome_from_words(const char *words);

/* A finished run of no cells yet. */
run *run_for_test(void);

/* Adds a judged result. */
result *run_add_judged(run *run, const char *id, const char *expected, const char *observed);
