/* Reading a target description file, and the ones that it extends. */
#pragma once

#include "matrix/suite/catalogue.h"

/*
 * Checked, merged, and with presets filled in. The keys of its "lineage" name the files that went
 * into it. `protocols` is NULL-terminated.
 */
json_t *target_file_load(const catalogue *catalogue, const char *name, const char *const *protocols,
                         GError **error);
