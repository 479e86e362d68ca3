/* Finding what deny globs match now, for backends that cannot match at the time of access. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    SCAN_MAX_MATCHES = 8192,
    SCAN_MAX_DEPTH = 256,
};

/* The globs that start from one folder, and what they found. */
struct scan {
    char *root;
    char *real_root; /* without symlinks; the survey fills it in */
    GPtrArray *patterns;
    unsigned max_depth; /* 1 is the root's own entries, and 0 is no limit */
    GPtrArray *matches; /* relative to the root */
};

struct scan *scan_new(const char *root, unsigned max_depth);
void scan_free(struct scan *scan);

/*
 * Symlinked folders and matching folders are not entered. A folder that cannot be listed might hold
 * a match, so it counts as one.
 */
bool scan_run(struct scan *scan, GError **error);

/* The path is relative to the root. */
bool scan_matches(const struct scan *scan, const char *path);
