/* Laying a scenario's files in a world. */
#pragma once

#include "base/json.h"

/* Creates the files, an object from path (relative to the root) to content. */
bool fixture_lay(const char *root, const json_t *files, GError **error);

/* Removes all that a folder holds, except the names (NULL-terminated) to keep. */
bool fixture_clear(const char *folder, const char *const *kept, GError **error);
