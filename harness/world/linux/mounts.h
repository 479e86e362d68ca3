/* Mounting things into the tree being built. The host's own tree is then under HOST. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HOST "/.host"

/* Each creates the mount point, with the folders on the way, if it is missing. */
bool mounts_add(const char *type, const char *target, const char *options, GError **error);
bool mounts_bind(const char *source, const char *target, GError **error);

/* Mounts a fresh /proc. `known` is one that is mounted already. */
bool mounts_add_proc(const char *known, GError **error);

/* Makes a host path visible at the same place, to a stranger too if asked. */
bool mounts_expose(const char *path, bool for_stranger, GError **error);
