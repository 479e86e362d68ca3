/* Releases of npm packages, kept in the user's cache. */
#pragma once

#include "base/json.h"

/* The highest version for a tag or range such as "latest"; an exact one needs no network. */
char *install_resolve(const char *package, const char *version, GError **error);

/* Every published version, oldest first, as a JSON list. */
json_t *install_list_versions(const char *package, GError **error);

/*
 * Installs that exact version unless it is there, running none of the package's scripts. Returns
 * the first file that matches one of the globs, which are relative to the installation. Fails
 * if npm left out its package for this platform, or if it needs a newer Node than PATH has.
 */
char *install_release(const char *package, const char *version, const char *const *binaries,
                      GError **error);

bool install_is_cached(const char *package, const char *version);
void install_remove(const char *package, const char *version);

/* Cuts "@VERSION" off a name and returns the version; NULL if there is none, as in a path. */
char *install_cut_version(char *name);
