/* Laying a scenario's files in a world, and filling in the placeholders that scenarios use. */
#pragma once

#include "base/json.h"

/* A copy in which each "{NAME}" in a string or key is replaced, for the names that `values` has. */
json_t *fixture_expand(json_t *value, const json_t *values);

/* Creates the files, an object from path (relative to the root) to content. */
bool fixture_lay(const char *root, const json_t *files, GError **error);

/* Removes all that a folder holds, except the names (NULL-terminated) to keep. */
bool fixture_clear(const char *folder, const char *const *kept, GError **error);
