/*
 * The files of a traced world. Landlock decides what can be read and written. On top of that the
 * tracer translates absolute paths, so that the world has a /tmp and an /etc of its own, and what
 * it may not read seems absent. A program can get round that, and then meets Landlock.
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
