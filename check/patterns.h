/* Regular expressions that the data files and this folder use, each compiled once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A NULL pattern or text, and a pattern that does not compile, match nothing. */
bool pattern_finds(const char *pattern, const char *text);

/* The group of that name in the first match; NULL if there is none, or it is empty. */
char *pattern_group(const char *pattern, const char *name, const char *text);

/* The text of the last group that took part, for each match. */
GPtrArray *pattern_find_all(const char *pattern, const char *text);

/* The replacement may refer to groups, as \1. */
char *pattern_replace(const char *pattern, const char *text, const char *replacement);

/* Texts that a user's regular expression is likely to match: one for each top-level alternative. */
GPtrArray *pattern_samples(const char *pattern);
