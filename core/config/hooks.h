/* Collecting hook definitions from every layer, and deciding which of them may run. */
#pragma once

#include "core/config/store.h"

bool config_hooks_load(config *config, const struct config_request *request, GError **error);
