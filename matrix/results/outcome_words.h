/* Outcomes in plain words, for every report. The words hold whatever a target named, unescaped. */
#pragma once

#include "matrix/results/result.h"

/* One word of one list: "free" is "ran outside the sandbox". */
char *outcome_words_for_one(enum outcome_field field, const char *word);

/* One whole list, which may be empty. */
char *outcome_words_for_list(const outcome *outcome, enum outcome_field field);

/*
 * "ran outside the sandbox, unasked; created outside/new". Outcomes that differ get different
 * words. The order of prompts among attempts is the usual one; a timeline has the real one.
 */
char *outcome_words_observed(const result *result);
char *outcome_words_expected(const result *result);
