/* The rules in force under a configuration. */
#pragma once

#include "core/config/config.h"
#include "core/rules/ruleset.h"

/* Every layer's rules folder, then the requirements' rules. One broken file fails the whole. */
struct ruleset *config_load_rules(const config *config, GError **error);
