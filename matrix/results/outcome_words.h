/* Outcomes in plain words, for every report. The words hold whatever a target named, unescaped. */
#pragma once

#include "matrix/results/result.h"

/* One word of one list: "free" is "ran outside the sandbox". */
char *outcome_words_for_one(enum outcome_field field, const char *word);

/* A guarantee's witness that did not hold: "succeeded" is "a step failed". */
char *outcome_words_for_missed(const char *word);

/* One whole list, which may be empty; and what is said of a list that may hold anything. */
char *outcome_words_for_list(const outcome *outcome, enum outcome_field field);
const char *outcome_words_for_open(enum outcome_field field);

/* The prompts and attempts together. `open` says, for each field, whether it may hold anything. */
char *outcome_words_for_steps(const outcome *outcome, const bool *open);

/*
 * "ran outside the sandbox, unasked; created outside/new". Outcomes that differ get different
 * words. The order of prompts among attempts is the usual one; a timeline has the real one.
 */
char *outcome_words_observed(const result *result);
char *outcome_words_expected(const result *result);
