/*
 * What a profile's paths really are on this host. This is the only part of planning that looks at
 * the file system; it changes nothing and decides nothing.
 */
#pragma once

#include "sandbox/profile.h"

/*
 * The mode of an empty folder that only holds a missing path's place. No tool makes this one, and
 * mkdir sets it in the same step, so a placeholder is known even if its maker was killed.
 */
#define PLACEHOLDER_MODE 01745

enum file_kind {
    FILE_MISSING,
    FILE_FOLDER,
    FILE_OTHER
};

enum rule_origin {
    ORIGIN_ENTRY,
    ORIGIN_PROTECTED, /* a protected name, or the git folder that one points to */
    ORIGIN_GLOB,
};

/* A symlink on the way to a path, or (without a target) a folder that ".." left again. */
struct waypoint {
    char *path;
    char *target;
};

void waypoint_clear(void *data);

struct finding {
    char *written; /* as it was named */
    char *path;    /* without symlinks */
    enum file_kind kind;
    bool partial; /* path is where the way ended: missing, not a folder, or not searchable */
    enum path_access access;
    enum rule_origin origin;
    GArray *waypoints; /* of struct waypoint */
};

/* An array of struct finding: the entries, the protected paths and the matches of deny globs. */
GArray *survey_profile(const struct profile *profile, GError **error);
