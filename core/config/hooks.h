/*
 * Collecting hook definitions from every layer, and deciding which of them may run.
 *
 * `PreToolUse` and `PermissionRequest` hooks add up across layers. Those of the system, managed and
 * requirements files always run. Any other runs only once the user's or the session's layer has its
 * hash, which is the same as Codex's; the warning about an untrusted hook gives the lines to add. A
 * project cannot vouch for its own hooks. Hooks for other events, and `async` ones, are reported
 * and not run.
 */
#pragma once

#include "core/config/store.h"

bool config_hooks_load(config *config, const struct config_request *request, GError **error);
