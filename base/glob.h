/*
 * Globs over cell ids and outcome words: '*' matches any bytes, '/' included, '?' one byte, and
 * "{a,b}" either alternative. Not for security decisions.
 */
#pragma once

#include <stdbool.h>

bool glob_match(const char *glob, const char *text);

/* The list is NULL-terminated; a NULL list matches nothing. */
bool glob_match_any(const char *const *globs, const char *text);

/* Whether the glob can match some text that starts with the prefix. */
bool glob_may_start_with(const char *glob, const char *prefix);

/* The opening brace of the first list of choices at or after `from`, or NULL. */
const char *glob_next_list(const char *from);

/* A glob for each choice of that list, in the list's place; free with g_strfreev. */
char **glob_split_list(const char *glob, const char *list);
