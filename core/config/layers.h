/*
 * Finding, reading and merging the layers of configuration.
 *
 * A project cannot set `model_provider`, `model_providers`, `profile`, `profiles`, `notify`, `otel`
 * or a base URL. The value of `-c` is TOML, or else a string; for a key that holds a dot, write the
 * table inline. Options may stand before or after the subcommand.
 *
 * Where Codex 0.177.4 differs:
 *
 *   Case                                                  Codex                     permatrix
 *   ---------------------------------------------------   -----------------------   ---------------
 *   A writable mode in a project that is undecided        thread/start records      The project
 *                                                         the project as trusted    stays undecided
 *                                                         and loads its .codex/,
 *                                                         which may ask for full
 *                                                         access and never
 *   Managed full access, and -c sandbox_mode=read-only    Full access               Read-only
 *   A list of allowed profiles, and a request for         The list's default,       Read-only
 *    read-only at start                                   which may write
 *   A subfolder of an untrusted worktree of a trusted     Trusted defaults          Untrusted
 *    repository
 *   A hook with a broken matcher or an empty command      Skipped                   The load fails
 *   A wrong value that a higher layer replaces            Loads                     The load fails
 *   codex -s MODE app-server, and likewise -a             Accepted and ignored      Applied
 */
#pragma once

#include "core/config/store.h"

/* Fills the store's layers and merged table, and the rules folders. client may be NULL. */
bool layers_load(config *config, const struct config_request *request, const json_t *client,
                 GError **error);

/* A file that is absent reads as an empty one; one that is there but unreadable is an error. */
toml_file *layers_read_optional(const char *path, GError **error);

/* A file's stand-in for a table that came from elsewhere. Its null members are dropped. */
toml_file *layers_wrap(const char *name, const json_t *table);

/* Whether an error from reading the path only says that nothing is there. */
bool layers_is_absent(const char *path, const GError *failure);
