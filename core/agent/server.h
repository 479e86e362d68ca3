/* The engine as a server of the app-server protocol (docs/reference/engine.md). */
#pragma once

#include "core/config/config.h"
#include "sandbox/sandbox.h"

/*
 * Serves one client on stdin and stdout, until stdin ends or SIGINT, SIGTERM or SIGHUP arrives. No
 * command is left running. Fails at once if the configuration or a rules file is broken.
 */
bool server_run(const struct config_request *request, const struct sandbox_backend *backend,
                GError **error);
