/* Deny globs. "*" and "?" stay inside a component, "**" crosses them, and "[...]" is a class. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define GLOB_SPECIALS "*?[]"

/* Whether the pattern matches the whole of a relative path, in time bounded by their product. */
bool path_glob_match(const char *pattern, const char *path);

/* Whether anything under this relative folder could match, so that a scan has to enter it. */
bool glob_may_match_under(const char *pattern, const char *folder);

/* The bracket that closes the class opened here, or NULL if this "[" is a literal. */
const char *glob_class_end(const char *open);

/* The length of the folders that precede a pattern's first special character. */
size_t glob_literal_length(const char *pattern);
