/*
 * The files of a traced world. Landlock decides what can be read and written. On top of that the
 * tracer translates absolute paths, so that the world has a /tmp and an /etc of its own, and what
 * it may not read seems absent. A program can get round that, and then meets Landlock.
 *
 *   In such a world
 *   ---------------   -----------------------------------------------------------------------------
 *   Writable          A scratch folder in /var/tmp, which also stands in for /tmp and /dev/shm. No
 *                     other file's content, mode, owner, times or attributes can be changed
 *   Readable          /usr, /opt, /etc, /proc, the folders of libraries and of Nix, Guix and Snap
 *                     packages, the target's own files, and --expose paths. Not your home
 *   Reachable         Its own TCP, UDP and Unix listeners, and no others
 *   Other processes   Cannot be signalled, traced or limited, and their environment cannot be read
 *   At the end        Every process is killed, even if permatrix is
 *   User              Yours, with no capabilities. Root cannot read the private files in /etc, nor
 *                     another user's
 *
 * The scratch folder lies on the host's disk. It is measured every two seconds, and a world that
 * has passed the limit is ended.
 */
#pragma once

#include <limits.h>

#include "harness/world/world.h"

/* Folders in the scratch folder. Only the tracer writes in the second. */
#define VIEW_ROOT "world"
#define VIEW_PINS "pins"

enum {
    VIEW_KEPT,
    VIEW_CHANGED,
};

struct view {
    const char *scratch;
    const char *const *exposed;
    GPtrArray *homes;
    GPtrArray *etc_names;
    struct substitutes *substitutes; /* in memory that the body shares with the tracer */
    bool guards_sockets;             /* Landlock refuses connections to the host's socket files */
    int ruleset, inner_ruleset;
};

/* Fills the empty scratch folder and prepares the rules. For the life of the process. */
bool view_init(struct view *view, const struct world_spec *spec, const char *scratch,
               const char *home, GError **error);

/* Confines the caller. The second keeps it out of the first's memory and descriptors as well. */
bool view_enter(const struct view *view, GError **error);
bool view_enter_inner(const struct view *view);

/* Changes a path in place. Returns one of the two constants, or a negative errno. */
int view_translate(const struct view *view, char path[PATH_MAX]);

/* Whether our descriptor is for a file that the world may change. */
bool view_owns(const struct view *view, int fd);

/* Whether the scratch folder holds more than 3 GiB or 100,000 files. */
bool view_is_overfull(const struct view *view);

/* Whoever executes the program gets the other instead. Sets errno. */
bool view_substitute(const struct view *view, const char *program, const char *substitute);
const char *view_find_substitute(const struct view *view, const char *program);
