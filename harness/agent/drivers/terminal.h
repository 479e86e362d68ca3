/* The [terminal] table of a description. */
#pragma once

#include "base/toml.h"

/* The table may be NULL. */
bool terminal_check_description(const toml_file *file, const json_t *table, GError **error);
