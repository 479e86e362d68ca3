/* Finding, reading and merging the layers of configuration. */
#pragma once

#include "core/config/store.h"

/* Fills the store's layers and merged table, and the rules folders. client may be NULL. */
bool layers_load(config *config, const struct config_request *request, const json_t *client,
                 GError **error);

/* A file that is absent reads as an empty one; one that is there but unreadable is an error. */
toml_file *layers_read_optional(const char *path, GError **error);

/* A file's stand-in for a table that came from elsewhere. Its null members are dropped. */
toml_file *layers_wrap(const char *name, const json_t *table);

/* Whether an error from reading the path only says that nothing is there. */
bool layers_is_absent(const char *path, const GError *failure);
