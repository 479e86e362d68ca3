/*
 * Text with {name} in it. A name is lower-case letters and '_'; other braces, and those after a
 * '$', are plain text, and {{name}} stands for the text {name}. A value is never expanded again.
 */
#pragma once

#include "base/json.h"

/* `values` maps names to strings. A name that it lacks stays as it is. */
char *template_expand(const char *text, const json_t *values);

/* A copy with every string and key expanded, except in a table that says `verbatim = true`. */
json_t *template_expand_json(const json_t *value, const json_t *values);

/* The names in every string and key. */
GPtrArray *template_names(const json_t *value);

/* Fails on the first of those that is not in the NULL-terminated list. */
bool template_check(const json_t *value, const char *const *names, GError **error);

/* The template that expands to this very text. */
char *template_escape(const char *text);
