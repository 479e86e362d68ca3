/*
 * The broker's decisions. Pure: real paths and facts about them go in, and a ruling comes out.
 * Restrictions match names in any case, since some file systems do.
 */
#pragma once

#include "sandbox/plan.h"

enum act {
    ACT_READ,
    ACT_CHANGE, /* the contents or the metadata */
    ACT_MAKE_FOLDER,
    ACT_MAKE, /* anything else comes to have this name */
    ACT_REMOVE,
};

enum ruling {
    RULING_DENIED,
    RULING_READ_ONLY,
    RULING_PINNED,
    RULING_GIT,
    RULING_NEW_REPOSITORY,
    RULING_SETTINGS,
    RULING_OTHER_NAME,
    RULING_UNSEEN,
    RULING_ALLOWED,
};

/* How firmly a path that git relies on is held. */
enum guard {
    GUARD_NONE,
    GUARD_REMOVABLE, /* with the rest of a repository that lies inside a root */
    GUARD_FIXED,
};

/* What the plan and the guards say of one path. */
struct place {
    enum path_access access;
    bool by_default;     /* no rule but that for "/" applies */
    bool protects;       /* what will be obeyed later is protected here */
    bool is_fixed;       /* its name cannot be made or removed: a pin, or a root */
    bool leads_to_guard; /* only a folder may have this name */
    bool in_workspace;
    enum guard guard;
    size_t root_length;     /* of the writable root's path */
    size_t settings_length; /* of the folder in which the path names an agent's settings, or 0 */
    size_t package_length;  /* of the innermost folder of installed packages around those, or 0 */
};

/* What only the file system can tell. */
struct facts {
    size_t repository_length; /* of the innermost checkout around the settings, or 0 */
    bool repository_is_own;   /* this command made it */
    bool converts_folder;     /* a folder that was already in use would become a repository */
    bool releases_settings;   /* a repository's settings would pass to the project around it */
    bool has_outside_name;
};

enum policy_view {
    VIEW_HOST,
    VIEW_MOUNTS, /* /dev is the sandbox's own, and what no rule grants is out of sight */
};

struct policy;

/* Borrows the plan. */
struct policy *policy_new(const struct plan *plan, enum policy_view view);
void policy_free(struct policy *policy);

void policy_guard_name(struct policy *policy, const char *path, enum guard guard);
void policy_guard_tree(struct policy *policy, const char *path, enum guard guard);

/* Makes the path read-only, unless a rule names it. */
void policy_hold(struct policy *policy, const char *path);

/* Whether agents load their settings from a file or folder of this name. */
bool policy_is_settings_name(const char *name);

struct place policy_place(const struct policy *policy, const char *path);

/* Whether a deny entry or glob names this symlink itself, so that it must not be followed. */
bool policy_denies_link(const struct policy *policy, const char *path);

enum ruling policy_rule(const struct place *place, enum act act, const struct facts *facts);

/* Why, as the end of a sentence about the path. */
const char *ruling_reason(enum ruling ruling);
