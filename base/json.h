/* jansson, with a cleanup type and the few operations that it lacks. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The member's string, or NULL if it is absent or of another type. */
const char *json_get_string(const json_t *object, const char *key);

/* A string of bytes that may not be UTF-8, which json_string would refuse. */
json_t *json_string_lossy(const char *bytes, size_t size);

/* An array from a NULL-terminated list, which may itself be NULL. */
json_t *json_from_strv(const char *const *strings);

/* A NULL-terminated copy of an array's strings; one string counts as a list, NULL as none. */
GStrv json_to_strv(const json_t *strings);

/* An object's keys, borrowed from it. Free the list with g_free. */
const char **json_keys(const json_t *object);

/* Merges a copy of upper into lower: objects key by key, anything else by replacement. */
void json_merge(json_t *lower, const json_t *upper);

/* Appends the value as compact JSON. */
void json_append(GString *text, const json_t *value);

/* Writes the value and a newline with one call. Sets errno on failure. */
bool json_write_line(int fd, const json_t *value);
