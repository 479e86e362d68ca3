/*
 * A script. docs/reference/fake-model.md gives its keys. In memory it is that table with an "id"
 * for every call; the harness makes its own.
 */
#pragma once

#include "base/toml.h"

/* The conversations that are no side's. */
#define MODEL_MAIN "main"
#define MODEL_ASIDE "aside"

json_t *model_script_load(const char *path, GError **error);
