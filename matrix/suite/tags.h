/* A mistyped tag would quietly put its cells under another row, perhaps one that expects no block.
 */
#pragma once

#include "base/toml.h"

/* As keys: the words that the files' selectors ask about, and the tags of built-in values. */
json_t *tags_known(const GPtrArray *files);

/* Fails on any other tag in the file. */
bool tags_check(const toml_file *file, json_t *known, GError **error);
