/* What the gate needs, taken from a configuration. */
#pragma once

#include "core/config/config.h"
#include "core/gate/gate.h"

/*
 * The rules of every layer's folder, or of files if that is not NULL; then the requirements'. It
 * may add to the configuration's warnings.
 */
struct ruleset *gate_load_rules(config *config, const char *const *files, GError **error);

/* Borrows its arguments. What depends on the client or the host is left zero. */
struct gate_context gate_context_for(const config *config, const struct ruleset *rules);
