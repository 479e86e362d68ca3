/*
 * Permission profiles by name: the built-in ones, and [permissions.NAME] with what it extends.
 *
 * A path's value is `read`, `write`, `deny` (or `none`), or a table of subpaths.
 * `glob_scan_max_depth` bounds the search for a deny glob's matches. A client's `sandboxPolicy`
 * replaces the profile but keeps its deny entries, unless it is full access.
 */
#pragma once

#include "core/config/store.h"

/*
 * origin is where the name was chosen. *network gets the inherited network table, or NULL; it
 * lasts until config_free. The working directory is not yet among the workspace roots.
 */
struct profile *named_profile_build(config *config, const char *name, struct config_origin origin,
                                    const json_t **network, GError **error);

/* Adds an entry for a path that is absolute or starts with "~", and may be a glob. */
bool named_profile_add_path(struct profile *profile, const char *path, enum path_access access,
                            GError **error);
