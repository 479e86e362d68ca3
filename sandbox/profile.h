/*
 * A permission profile: what a command may read, write and reach. Pure: nothing here looks at the
 * file system, so paths are compared as written, and a caller that cares resolves symlinks first.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum path_access {
    ACCESS_DENY,
    ACCESS_READ,
    ACCESS_WRITE
};

enum filesystem_policy {
    FILESYSTEM_RESTRICTED,   /* only what the entries grant */
    FILESYSTEM_UNRESTRICTED, /* danger-full-access */
    FILESYSTEM_EXTERNAL,     /* somebody else confines the process, its network included */
};

enum network_policy {
    NETWORK_OFF,
    NETWORK_PROXY,
    NETWORK_ON
};

/* What an entry's path is relative to. */
enum path_base {
    BASE_ROOT,            /* ":root", and every absolute path */
    BASE_WORKSPACE_ROOTS, /* ":workspace_roots" */
    BASE_SLASH_TMP,       /* ":slash_tmp" */
    BASE_TMPDIR,          /* ":tmpdir" */
    BASE_MINIMAL,         /* ":minimal" */
};

struct profile_entry {
    enum path_base base;
    char *path; /* normalised and relative to the base; "" is the base itself */
    enum path_access access;
    bool is_glob; /* only with ACCESS_DENY */
};

struct profile {
    enum filesystem_policy filesystem;
    enum network_policy network;
    GArray *entries;              /* of struct profile_entry; add with profile_add */
    GPtrArray *workspace_roots;   /* absolute paths; add with profile_add_workspace_root */
    char *tmpdir;                 /* what ":tmpdir" means, or NULL; set with profile_set_tmpdir */
    char *settings_home;          /* or NULL; set with profile_protect_settings */
    unsigned glob_scan_max_depth; /* 0: no limit */
};

enum builtin_profile {
    PROFILE_NO_ACCESS, /* what a named profile without "extends" starts from */
    PROFILE_READ_ONLY,
    PROFILE_WORKSPACE,
    PROFILE_DANGER_FULL_ACCESS,
    PROFILE_EXTERNAL_SANDBOX,
};

/* The names that stay read-only directly under every writable root. NULL-terminated. */
extern const char *const PROFILE_PROTECTED_NAMES[];

/* A new profile has no workspace root and no tmpdir: give it the working directory and $TMPDIR. */
struct profile *profile_new(enum builtin_profile builtin);
struct profile *profile_copy(const struct profile *profile);
void profile_free(struct profile *profile);
typedef struct profile permission_profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(permission_profile, profile_free)

static inline const struct profile_entry *profile_entry_at(const struct profile *profile,
                                                           size_t index)
{
    return &g_array_index(profile->entries, struct profile_entry, index);
}

/* Knows ":read-only", ":workspace" and ":danger-full-access". */
bool profile_builtin_named(const char *name, enum builtin_profile *builtin);

/* Knows ":root", ":workspace_roots", ":project_roots", ":slash_tmp", ":tmpdir" and ":minimal". */
bool profile_base_named(const char *name, enum path_base *base);

/* "deny", "read", "write"; "off", "proxy", "on". */
const char *path_access_name(enum path_access access);
const char *network_policy_name(enum network_policy network);

/*
 * Adds an entry as a configuration file writes it. Under BASE_ROOT the path is absolute, otherwise
 * relative; NULL and "." are the base itself. A path with any of * ? [ ] is a glob, which may only
 * deny; for read and write a final component of two stars is dropped. Of two entries for one path
 * deny beats write beats read, so a child profile that overrides calls profile_remove first.
 */
bool profile_add(struct profile *profile, enum path_base base, const char *path,
                 enum path_access access, GError **error);

/* Adds an absolute path that is never a glob: a writable_roots item, or an additional permission.
 */
void profile_add_path(struct profile *profile, const char *path, enum path_access access);

/* Removes the entries for exactly this base and path, as exclude_slash_tmp does. */
void profile_remove(struct profile *profile, enum path_base base, const char *path);

void profile_add_workspace_root(struct profile *profile, const char *absolute_path);

/* NULL, empty and relative values mean that there is none. */
void profile_set_tmpdir(struct profile *profile, const char *tmpdir);

/*
 * Makes the engine's home read-only wherever a grant from above would reach it. A write entry for
 * the home itself opens all but the settings in it; each of those needs an entry of its own.
 * NULL lifts the protection.
 */
void profile_protect_settings(struct profile *profile, const char *absolute_home);

/* Widens by an absolute path. Never narrows, and never opens what a deny entry covers. */
void profile_grant(struct profile *profile, const char *path, enum path_access access);

/* Widens for an approved escalation: everything becomes writable, except what is denied. */
void profile_open_writes(struct profile *profile);

/* Whether a command needs a sandbox of ours at all. */
bool profile_confines(const struct profile *profile);

bool profile_has_deny_entries(const struct profile *profile);

/* The access to an absolute path, after entries, protected names and deny globs. */
enum path_access profile_access(const struct profile *profile, const char *path);

/* The absolute paths that write entries name, sorted, each once. Empty unless restricted. */
GPtrArray *profile_writable_roots(const struct profile *profile);

/* An entry with its base filled in. */
struct profile_rule {
    char *path; /* for a glob, the folder that the pattern starts from */
    char *glob; /* relative to path, or NULL */
    enum path_access access;
};

/* Every entry once for each path that its base stands for, as an array of struct profile_rule. */
GArray *profile_rules(const struct profile *profile);
