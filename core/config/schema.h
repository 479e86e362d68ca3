/* The keys that each kind of file may hold, and the types of their values. */
#pragma once

#include "core/config/store.h"

enum schema {
    SCHEMA_CONFIG,
    SCHEMA_REQUIREMENTS,
    SCHEMA_HOOKS_FILE,
};

/* A wrong value is an error. An unknown key is a warning, or under --strict-config an error. */
bool schema_check(config *config, const toml_file *file, enum schema schema, GError **error);
