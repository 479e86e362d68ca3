/* Outcomes and records written briefly, for the tests of matrix/ and reports/. */
#pragma once

#include "matrix/results/record.h"

/* From the four lists as the recordings write them: "gate confined,free - exit:0". */
outcome *outcome_from_words(const char *words);

/* A finished run of no cells yet. */
record *record_for_test(void);

/* Adds a judged result. */
result *record_add_judged(record *record, const char *id, const char *expected,
                          const char *observed);
