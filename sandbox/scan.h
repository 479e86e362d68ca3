/* Finding what deny globs match now, for backends that cannot match at the time of access. */
#pragma once

#include <glib.h>

enum {
    SCAN_MAX_MATCHES = 8192,
    SCAN_MAX_DEPTH = 256
};

/*
 * The paths under folder, relative to it, that match any of the patterns. Symlinked folders and
 * matching folders are not entered. A folder that cannot be listed might hold a match, so it counts
 * as one. A max_depth of 1 is the folder's own entries, and 0 is no limit.
 */
GPtrArray *scan_folder(const char *folder, const GPtrArray *patterns, unsigned max_depth,
                       GError **error);
