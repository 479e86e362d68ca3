/* What the user has accepted for the session: a set of keys that lasts as long as its thread. */
#pragma once

#include "base/json.h"

GHashTable *approval_cache_new(void);

/* keys is NULL-terminated. No keys at all, or NULL, are never covered. */
void approval_cache_add(GHashTable *cache, const char *const *keys);
bool approval_cache_covers(GHashTable *cache, const char *const *keys);

/*
 * The key of [shell, flag, script] under terms: whatever else the approval depends on. The spacing,
 * quoting and flag of a single plain command do not count; any other script counts to the letter.
 */
char *approval_cache_command_key(const char *const *argv, const json_t *terms);
