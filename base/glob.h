/* Globs over cell ids and outcome words, where '*' crosses '/'. Not for security decisions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The list is NULL-terminated; a NULL list matches nothing. */
static inline bool glob_match_any(const char *const *globs, const char *text)
{
    for (size_t i = 0; globs && globs[i]; i++) {
        if (g_pattern_match_simple(globs[i], text))
            return true;
    }
    return false;
}
