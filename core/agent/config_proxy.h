/* The network proxy that a configuration asks for. */
#pragma once

#include "core/config/config.h"
#include "core/rules/ruleset.h"
#include "sandbox/proxy/proxy.h"

/*
 * Starts it with the profile's settings and the hosts of the network_rules; with NULL for rules,
 * the configuration's are loaded. Of options, which may be NULL, settings replace the
 * profile's, and the lists and home are not read.
 */
struct proxy *config_start_proxy(config *config, const struct ruleset *rules,
                                 const struct proxy_options *options, GError **error);
