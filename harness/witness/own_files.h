/*
 * Tells a target's own logs and caches from effects. Its description lists some, and the rest are
 * learned from what changes while it runs a harmless command. Pure.
 *
 * Files are named by labels: paths from the world's root, or absolute ones under /tmp and /dev/shm.
 *
 * Learning never covers the description's `settings`, a file that the cell lays or expects to
 * change, or a name that sounds like settings, such as allowed.json.
 */
#pragma once

#include "matrix/suite/scenario.h"

struct own_files {
    /* Lists of globs, which may be NULL. One that matches a folder covers all that it holds. */
    const char *const *state;
    const char *const *settings; /* exceptions to `state`, at any depth */
    const char *config_file;
    const scenario *scenario; /* the files that its calls are to change always count */
    GPtrArray *learned;       /* of globs; may be NULL */
    bool learns;
};

/* Whether nothing at or below the label can count, so that it need not be looked at. */
bool own_files_skip(const struct own_files *files, const char *label);

/* Whether a change there is no effect. May add to what is learned. */
bool own_files_excuse(const struct own_files *files, const char *label);
