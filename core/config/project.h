/*
 * The project around the working directory, and how far the user trusts it.
 *
 * A folder is looked up by its real path and then as spelled; after it come its project's root and
 * the main checkout of its git repository. For the defaults, the root counts only if it is that
 * checkout or is `untrusted`. A linked worktree inherits from a repository only if that
 * repository's records point back at it. `permatrix sandbox` is read-only by default, whatever the
 * trust.
 */
#pragma once

#include "core/config/store.h"

/* The .codex folders that count, from the project's root down. Warns of those that do not. */
GPtrArray *project_trusted_folders(config *config);

/* Sets config->trust, which chooses the defaults, and its origin. */
void project_settle_trust(config *config);
