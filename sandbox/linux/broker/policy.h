/*
 * The broker's decisions. Pure: real paths and facts about them go in, and a ruling comes out.
 * Restrictions match names in any case, since some file systems do.
 *
 * A command that can write a file which git or an agent obeys gets out of the sandbox the next time
 * that you run one of those. So under a writable root `native` and `landlock` also protect these:
 *
 *   What                             A command cannot
 *   ------------------------------   --------------------------------------------------------------
 *   A repository or submodule that   Change its .git, config or hooks, or put a repository in the
 *    is already there, at any        place of a submodule that is not checked out. A submodule's
 *    depth                           whole git folder is read-only
 *   A repository that holds a        Change anything in its git folder
 *    writable root, such as a
 *    project in /tmp with the
 *    workspace in a subfolder
 *   Your own git config, and what    Change core.hooksPath, init.templateDir, an included file, the
 *    it or a repository's points     target of a hook that is a symlink, or a script that a setting
 *    to                              such as core.fsmonitor, filter.NAME.clean or
 *                                    submodule.NAME.update names
 *   A folder that holds something    Give it a .git, or the files that make it a bare repository
 *   Agents' settings in any folder   Make or change .agents, .claude, .codex, .gemini, .opencode,
 *    of a workspace or repository    .qwen, .mcp.json, opencode.json or opencode.jsonc
 *   A file with a hard link that     Change it in place. It can replace or remove the name
 *    is not writable, as in pnpm's
 *    and uv's stores
 *
 * Ordinary work still goes. A command can clone or create a repository in a new or empty folder,
 * and do anything in it, agents' settings included. Later commands can commit in that repository,
 * move it or remove it, but not change its settings. Packages under `node_modules`, `site-packages`
 * or a cache (`.cache`, `_cacache`) may hold any name. A `write` entry for a path lifts its
 * protection, and so does a grant of `/`.
 *
 * Nothing is searched at the start. Just before the first change in a folder, the broker looks at
 * that folder and those above it. A repository that it finds there is not of this command's making,
 * so it reads that repository's config and index, and guards each path that git would obey. The
 * gate uses the same code, in `sandbox/git/`, to decide whether an allow rule may free git.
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
