/*
 * What a backend has to enforce, in real paths. Planning is pure, and the same for all backends.
 *
 * A path under no entry is denied. `:minimal` is /bin, /sbin, /usr, /etc, /lib, /lib64 and Nix's
 * two folders.
 *
 * - Symlinks. Entries apply at their real paths. A grant that leads through a symlink in a writable
 *   folder is refused if it would add any access, since an earlier command could have made that
 *   link. Name the real path instead.
 * - Pins. The folders and symlinks on the way to a read-only or denied path cannot be renamed or
 *   removed. Files still move in and out of them.
 * - Devices. A command gets the standard devices, new ptys, and its own files in `/dev/shm`, which
 *   go when it ends. Any other device needs a `write` entry.
 * - Missing paths. A missing writable root is skipped. A missing read-only or denied path in a
 *   writable folder cannot be created, and neither can its first missing folder.
 *
 * Protected names:
 *
 * `.git`, `.agents`, `.codex` and `.aws` are read-only directly under every writable root except
 * `/`, unless a `write` entry names them.
 *
 *   The name is        What is protected
 *   ----------------   ----------------------------------------------------------------------------
 *   A file or folder   That
 *   A symlink          The link and its target
 *   A gitdir: file     The file, the folder that it names, and a linked worktree's main repository.
 *                      A write entry for the main .git opens both folders, so git add works
 *   Missing            The name, which cannot be made
 *
 * Deny globs:
 *
 * `*` and `?` stay inside a component, `**` as a whole component crosses any number, and `[...]` is
 * a class. The search starts from the folders before the first of these, does not enter symlinked
 * folders, and goes `glob_scan_max_depth` levels down. More than 8,192 matches, or folders nested
 * 256 deep, stop the launch, and so does Ctrl-C. A matching symlink denies its target. Unlike in
 * Codex, a matching folder is denied with all that it holds, and so is a folder that cannot be
 * listed. Except under `bwrap`, a glob also holds for names that are made later, and the command
 * cannot make one.
 *
 * In any denied path `{a,b}` gives up to 256 choices, and `\` makes the next character plain. A
 * file whose name really holds those characters is denied too.
 */
#pragma once

#include "sandbox/survey.h"

/* A place where the access changes. */
struct plan_rule {
    char *path;
    enum file_kind kind;
    enum path_access access;
    enum path_access outer; /* the access to its folder */
    enum rule_origin origin;
};

/* A folder or symlink in a writable place that must not move, because a restriction lies beyond. */
struct plan_pin {
    char *path;
    bool is_symlink;
};

/* A restriction that holds for whatever comes to have this name while the command runs. */
struct plan_name {
    char *path;
    enum path_access access;
};

/* The first three lists are sorted so that a folder is followed at once by all that it holds. */
struct plan {
    enum network_policy network;
    GArray *rules;         /* of struct plan_rule; the first is for "/" */
    GArray *pins;          /* of struct plan_pin */
    GArray *links;         /* of struct waypoint: symlinks in denied places that lead to a grant */
    GArray *names;         /* of struct plan_name */
    struct survey *survey; /* has the deny globs themselves */
};

/* Takes the survey over. Fails if a grant depends on a symlink that a command could have made. */
struct plan *plan_new(struct survey *survey, enum network_policy network, GError **error);
void plan_free(struct plan *plan);
typedef struct plan sandbox_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sandbox_plan, plan_free)

static inline const struct plan_rule *plan_rule_at(const struct plan *plan, size_t index)
{
    return &g_array_index(plan->rules, struct plan_rule, index);
}

/* The rule that decides a real path. */
const struct plan_rule *plan_rule_for(const struct plan *plan, const char *path);

/* Whether the rule at index has other rules inside it. */
bool plan_rule_has_inner(const struct plan *plan, size_t index);

/* Appends one line for each rule, pin, link and glob, and one for the network. */
void plan_describe(const struct plan *plan, GString *text);
