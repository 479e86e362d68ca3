/*
 * What a profile's paths really are on this host. This is the only part of planning that looks at
 * the file system; it changes nothing and decides nothing.
 */
#pragma once

#include "sandbox/profile.h"
#include "sandbox/scan.h"

/*
 * The mode of an empty folder that only holds a missing path's place. No tool makes this one, and
 * mkdir sets it in the same step, so a placeholder is known even if its maker was killed.
 */
#define PLACEHOLDER_MODE 01745

/* A default ACL may have taken away what others get. */
static inline bool is_placeholder_mode(unsigned mode)
{
    return ((mode & 01777) | 0005) == PLACEHOLDER_MODE;
}

/* Whether the path only seems to exist, because some sandbox holds its place. */
bool survey_is_placeholder(const char *path);

/* Never denied: a link to it is a common way to switch a file off, and hides nothing. */
#define NULL_DEVICE "/dev/null"

enum file_kind {
    FILE_MISSING,
    FILE_FOLDER,
    FILE_OTHER
};

enum rule_origin {
    ORIGIN_ENTRY,
    ORIGIN_PROTECTED, /* a protected name, the git folder that one points to, or a setting */
    ORIGIN_GLOB,
};

/* A symlink on the way to a path, or (without a target) a folder that ".." left again. */
struct waypoint {
    char *path;
    char *target;
};

void waypoint_clear(void *data);

struct surveyed_path {
    char *written;     /* as it was named */
    char *path;        /* without symlinks */
    char *destination; /* path, and then whatever was left of the way */
    enum file_kind kind;
    bool partial; /* path is where the way ended: missing, not a folder, or not searchable */
    enum path_access access;
    enum rule_origin origin;
    GArray *waypoints; /* of struct waypoint */
};

/* Where an absolute path leads, even if that is missing. Adds the symlinks on the way, if asked. */
char *survey_follow(const char *path, GPtrArray *symlinks);

struct survey {
    GArray *paths;         /* the entries, the protected paths and the matches of deny globs */
    GPtrArray *scans;      /* of struct scan */
    GPtrArray *workspaces; /* the real paths of the workspace roots */
};

struct survey *survey_new(const struct profile *profile, GError **error);
void survey_free(struct survey *survey);
typedef struct survey survey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(survey, survey_free)
