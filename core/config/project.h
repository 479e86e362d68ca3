/* The project around the working directory, and how far the user trusts it. */
#pragma once

#include "core/config/store.h"

/* The .codex folders that count, from the project's root down. Warns of those that do not. */
GPtrArray *project_trusted_folders(config *config);

/* Sets config->trust, which chooses the defaults, and its origin. */
void project_settle_trust(config *config);
