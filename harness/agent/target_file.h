/* Reading a target description file, and the ones that it extends. */
#pragma once

#include "matrix/suite/catalogue.h"

/* As struct target has them. */
json_t *target_file_known_setups(const catalogue *catalogue, GError **error);

/*
 * Checked, merged over its protocol's defaults, and with presets filled in. The keys of its
 * "lineage" name the files that went into it. `protocols` is NULL-terminated. With no version, no
 * [[release]] applies.
 */
json_t *target_file_load(const catalogue *catalogue, const char *name, const char *version,
                         const char *const *protocols, GError **error);
