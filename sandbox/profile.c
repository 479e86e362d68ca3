#include "sandbox/profile.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/glob.h"
#include "sandbox/protected_names.h"
#include "sandbox/settings.h"
#include "sandbox/spellings.h"

const char *const PROFILE_PROTECTED_NAMES[] = { PROTECTED_NAMES, NULL };

#ifdef __APPLE__
/* Not all of /System, because /System/Volumes/Data holds the user's files. */
static const char *const MINIMAL_PATHS[] = {
    "/bin",
    "/sbin",
    "/usr",
    "/etc",
    "/System/Library",
    "/System/Cryptexes",
    "/Library/Apple",
    "/var/db/dyld",
    "/var/db/timezone",
    "/var/select",
    "/System/Volumes/Preboot/Cryptexes",
};
#else
static const char *const MINIMAL_PATHS[] = {
    "/bin", "/sbin", "/usr", "/etc", "/lib", "/lib64", "/nix/store", "/run/current-system/sw",
};
#endif

static void entry_clear(void *entry)
{
    g_free(((struct profile_entry *)entry)->path);
}

static void append_entry(struct profile *profile, enum path_base base, const char *path,
                         enum path_access access, bool is_glob)
{
    struct profile_entry entry = { base, g_strdup(path), access, is_glob };
    g_array_append_val(profile->entries, entry);
}

static const struct profile_entry *entry_at(const struct profile *profile, size_t index)
{
    return &g_array_index(profile->entries, struct profile_entry, index);
}

struct profile *profile_new(enum builtin_profile builtin)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->entries = g_array_new(false, false, sizeof(struct profile_entry));
    g_array_set_clear_func(profile->entries, entry_clear);
    profile->workspace_roots = g_ptr_array_new_with_free_func(g_free);
    switch (builtin) {
    case PROFILE_NO_ACCESS:
        break;
    case PROFILE_READ_ONLY:
        append_entry(profile, BASE_ROOT, "", ACCESS_READ, false);
        break;
    case PROFILE_WORKSPACE:
        append_entry(profile, BASE_ROOT, "", ACCESS_READ, false);
        append_entry(profile, BASE_WORKSPACE_ROOTS, "", ACCESS_WRITE, false);
        append_entry(profile, BASE_SLASH_TMP, "", ACCESS_WRITE, false);
        append_entry(profile, BASE_TMPDIR, "", ACCESS_WRITE, false);
        break;
    case PROFILE_DANGER_FULL_ACCESS:
        profile->filesystem = FILESYSTEM_UNRESTRICTED;
        profile->network = NETWORK_ON;
        break;
    case PROFILE_EXTERNAL_SANDBOX:
        profile->filesystem = FILESYSTEM_EXTERNAL;
        break;
    }
    return profile;
}

struct profile *profile_copy(const struct profile *profile)
{
    struct profile *copy = profile_new(PROFILE_NO_ACCESS);
    copy->filesystem = profile->filesystem;
    copy->network = profile->network;
    copy->tmpdir = g_strdup(profile->tmpdir);
    copy->settings_home = g_strdup(profile->settings_home);
    copy->glob_scan_max_depth = profile->glob_scan_max_depth;
    for (size_t i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry = entry_at(profile, i);
        append_entry(copy, entry->base, entry->path, entry->access, entry->is_glob);
    }
    for (size_t i = 0; i < profile->workspace_roots->len; i++)
        g_ptr_array_add(copy->workspace_roots, g_strdup(profile->workspace_roots->pdata[i]));
    return copy;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->entries);
    g_ptr_array_unref(profile->workspace_roots);
    g_free(profile->tmpdir);
    g_free(profile->settings_home);
    g_free(profile);
}

bool profile_builtin_named(const char *name, enum builtin_profile *builtin)
{
    static const struct {
        const char *name;
        enum builtin_profile builtin;
    } known[] = {
        { ":read-only", PROFILE_READ_ONLY },
        { ":workspace", PROFILE_WORKSPACE },
        { ":danger-full-access", PROFILE_DANGER_FULL_ACCESS },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(name, known[i].name)) {
            *builtin = known[i].builtin;
            return true;
        }
    }
    return false;
}

bool profile_base_named(const char *name, enum path_base *base)
{
    static const struct {
        const char *name;
        enum path_base base;
    } known[] = {
        { ":root", BASE_ROOT },
        { ":workspace_roots", BASE_WORKSPACE_ROOTS },
        { ":project_roots", BASE_WORKSPACE_ROOTS },
        { ":slash_tmp", BASE_SLASH_TMP },
        { ":tmpdir", BASE_TMPDIR },
        { ":minimal", BASE_MINIMAL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(name, known[i].name)) {
            *base = known[i].base;
            return true;
        }
    }
    return false;
}

const char *path_access_name(enum path_access access)
{
    static const char *const names[] = {
        [ACCESS_DENY] = "deny", [ACCESS_READ] = "read", [ACCESS_WRITE] = "write"
    };
    return names[access];
}

const char *network_policy_name(enum network_policy network)
{
    static const char *const names[] = {
        [NETWORK_OFF] = "off", [NETWORK_PROXY] = "proxy", [NETWORK_ON] = "on"
    };
    return names[network];
}

/* Absolute, with no ".", ".." or repeated slash. GLib would keep two slashes at the start. */
static char *normalise(const char *path)
{
    return g_canonicalize_filename(path + strspn(path, "/"), "/");
}

/* The part of path after a folder that holds it. */
static const char *relative_to(const char *path, const char *folder)
{
    path += strlen(folder);
    return path + (*path == '/');
}

static bool climbs(const char *path)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    return g_strv_contains((const char *const *)components, "..");
}

/* The length of the folders that precede a pattern's first special character. */
static size_t literal_prefix_length(const char *pattern)
{
    const char *slash = g_strrstr_len(pattern, (gssize)strcspn(pattern, GLOB_SPECIALS), "/");
    return slash ? (size_t)(slash - pattern) : 0;
}

bool profile_add(struct profile *profile, enum path_base base, const char *path,
                 enum path_access access, GError **error)
{
    if (!path || g_str_equal(path, "."))
        path = "";
    if (base == BASE_ROOT && *path && *path != '/')
        return error_set(error, "'%s' is not an absolute path", path);
    if (base != BASE_ROOT && (*path == '/' || climbs(path)))
        return error_set(error, "'%s' must be a relative path without '..'", path);

    g_autofree char *normal = normalise(path);
    if (access != ACCESS_DENY && g_str_has_suffix(normal, "/**"))
        normal[MAX(strlen(normal) - strlen("/**"), 1)] = '\0';
    const char *relative = normal + 1;
    bool is_glob = strpbrk(relative, GLOB_SPECIALS);
    if (is_glob && access != ACCESS_DENY)
        return error_set(error, "the glob '%s' can only be 'deny'; name a file or folder for '%s'",
                         path, path_access_name(access));
    if (is_glob && base == BASE_ROOT && literal_prefix_length(relative) == 0)
        return error_set(error, "the glob '%s' would search all of '/'; start it with a folder",
                         path);
    g_auto(GStrv) spellings = access == ACCESS_DENY ? spellings_of(relative) : NULL;
    if (access == ACCESS_DENY && !spellings)
        return error_set(error, "the braces in '%s' give more than %d choices; use '*' for some",
                         path, SPELLINGS_MAX);
    append_entry(profile, base, relative, access, is_glob);
    return true;
}

void profile_add_path(struct profile *profile, const char *path, enum path_access access)
{
    g_autofree char *normal = normalise(path);
    append_entry(profile, BASE_ROOT, normal + 1, access, false);
}

void profile_remove(struct profile *profile, enum path_base base, const char *path)
{
    g_autofree char *normal = normalise(path ? path : "");
    for (size_t i = profile->entries->len; i-- > 0;) {
        const struct profile_entry *entry = entry_at(profile, i);
        if (entry->base == base && g_str_equal(entry->path, normal + 1))
            g_array_remove_index(profile->entries, i);
    }
}

void profile_add_workspace_root(struct profile *profile, const char *absolute_path)
{
    g_ptr_array_add(profile->workspace_roots, normalise(absolute_path));
}

void profile_set_tmpdir(struct profile *profile, const char *tmpdir)
{
    g_free(profile->tmpdir);
    profile->tmpdir = tmpdir && *tmpdir == '/' ? normalise(tmpdir) : NULL;
}

void profile_protect_settings(struct profile *profile, const char *absolute_home)
{
    g_free(profile->settings_home);
    profile->settings_home = absolute_home ? normalise(absolute_home) : NULL;
}

static void rule_clear(void *data)
{
    struct profile_rule *rule = data;
    g_free(rule->path);
    g_free(rule->glob);
}

/* The base is never read as a pattern, so a workspace may have brackets in its name. */
static void append_spelling(GArray *rules, const char *base, const struct profile_entry *entry)
{
    size_t literal = entry->is_glob ? literal_prefix_length(entry->path) : strlen(entry->path);
    g_autofree char *prefix = g_strndup(entry->path, literal);
    struct profile_rule rule = {
        .path = g_build_path("/", base, prefix, NULL),
        .glob = entry->is_glob ? g_strdup(relative_to(entry->path, prefix)) : NULL,
        .access = entry->access,
    };
    g_array_append_val(rules, rule);
}

/* A denial holds under every reading of its path, or a mistaken one would leak in silence. */
static void append_rule(GArray *rules, const char *base, const struct profile_entry *entry)
{
    append_spelling(rules, base, entry);
    if (entry->access != ACCESS_DENY || !strpbrk(entry->path, "{\\"))
        return;
    g_auto(GStrv) spellings = spellings_of(entry->path);
    for (size_t i = 1; spellings && spellings[i]; i++) {
        g_autofree char *normal = normalise(spellings[i]);
        bool is_glob = entry->is_glob && strpbrk(normal, GLOB_SPECIALS);
        append_spelling(rules, base,
                        &(struct profile_entry){ entry->base, normal + 1, ACCESS_DENY, is_glob });
    }
}

GArray *profile_rules(const struct profile *profile)
{
    GArray *rules = g_array_new(false, false, sizeof(struct profile_rule));
    g_array_set_clear_func(rules, rule_clear);
    for (size_t i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry = entry_at(profile, i);
        switch (entry->base) {
        case BASE_ROOT:
            append_rule(rules, "/", entry);
            break;
        case BASE_WORKSPACE_ROOTS:
            for (size_t root = 0; root < profile->workspace_roots->len; root++)
                append_rule(rules, profile->workspace_roots->pdata[root], entry);
            break;
        case BASE_SLASH_TMP:
            append_rule(rules, "/tmp", entry);
            break;
        case BASE_TMPDIR:
            if (profile->tmpdir)
                append_rule(rules, profile->tmpdir, entry);
            break;
        case BASE_MINIMAL:
            for (size_t path = 0; path < G_N_ELEMENTS(MINIMAL_PATHS); path++)
                append_rule(rules, MINIMAL_PATHS[path], entry);
            break;
        }
    }
    return rules;
}

/* A match denies what lies under it too. */
static bool glob_covers(const struct profile_rule *rule, const char *path)
{
    g_autofree char *relative = g_strdup(relative_to(path, rule->path));
    while (!path_glob_match(rule->glob, relative)) {
        char *slash = strrchr(relative, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

/* The rule that decides a normalised path, or NULL. */
static const struct profile_rule *deciding_rule(const GArray *rules, const char *path)
{
    static const int tie_rank[] = { [ACCESS_READ] = 0, [ACCESS_WRITE] = 1, [ACCESS_DENY] = 2 };
    const struct profile_rule *best = NULL;
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (!path_is_within(path, rule->path))
            continue;
        if (rule->glob) {
            if (glob_covers(rule, path))
                return rule;
        } else if (!best || strlen(rule->path) > strlen(best->path) ||
                   (g_str_equal(rule->path, best->path) &&
                    tie_rank[rule->access] > tie_rank[best->access])) {
            best = rule;
        }
    }
    return best;
}

static bool starts_with_protected_name(const char *relative)
{
    for (const char *const *name = PROFILE_PROTECTED_NAMES; *name; name++) {
        if (path_is_within(relative, *name))
            return true;
    }
    return false;
}

/* Whether a grant of the folder root, which holds path, stops short of it. */
static bool is_kept_for_settings(const char *home, const char *root, const char *path)
{
    static const char *const names[] = { SETTINGS_NAMES, SETTINGS_SCRIPTS, NULL };
    if (!home || !path_is_within(path, home) || !path_is_within(home, root))
        return false;
    if (!g_str_equal(root, home))
        return true;
    const char *relative = relative_to(path, home);
    g_autofree char *name = g_strndup(relative, strcspn(relative, "/"));
    return g_strv_contains(names, name) || g_str_has_suffix(name, SETTINGS_PROFILE_SUFFIX);
}

enum path_access profile_access(const struct profile *profile, const char *path)
{
    if (profile->filesystem != FILESYSTEM_RESTRICTED)
        return ACCESS_WRITE;
    g_autofree char *normal = normalise(path);
    g_autoptr(GArray) rules = profile_rules(profile);
    const struct profile_rule *rule = deciding_rule(rules, normal);
    if (!rule)
        return ACCESS_DENY;
    bool protects = rule->access == ACCESS_WRITE && !g_str_equal(rule->path, "/");
    if (protects && starts_with_protected_name(relative_to(normal, rule->path)))
        return ACCESS_READ;
    if (is_kept_for_settings(profile->settings_home, rule->path, normal))
        return MIN(rule->access, ACCESS_READ);
    return rule->access;
}

void profile_grant(struct profile *profile, const char *path, enum path_access access)
{
    g_autofree char *normal = normalise(path);
    g_autoptr(GArray) rules = profile_rules(profile);
    const struct profile_rule *rule = deciding_rule(rules, normal);
    if ((rule && rule->access == ACCESS_DENY) || profile_access(profile, normal) >= access)
        return;
    profile_add_path(profile, normal, access);
}

void profile_open_writes(struct profile *profile)
{
    g_autoptr(GArray) rules = profile_rules(profile);
    g_autoptr(GArray) denials = g_array_new(false, false, sizeof(struct profile_rule));
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (rule->access == ACCESS_DENY && !rule->glob)
            g_array_append_val(denials, *rule);
    }
    for (size_t i = profile->entries->len; i-- > 0;) {
        if (entry_at(profile, i)->access != ACCESS_DENY)
            g_array_remove_index(profile->entries, i);
    }
    profile_add_path(profile, "/", ACCESS_WRITE);
    profile_protect_settings(profile, NULL);
    /* What was reopened inside a denied folder has to stay open. */
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (rule->access != ACCESS_DENY && deciding_rule(denials, rule->path))
            profile_add_path(profile, rule->path, rule->access);
    }
}

bool profile_has_deny_entries(const struct profile *profile)
{
    for (size_t i = 0; i < profile->entries->len; i++) {
        if (entry_at(profile, i)->access == ACCESS_DENY)
            return profile->filesystem == FILESYSTEM_RESTRICTED;
    }
    return false;
}

bool profile_confines(const struct profile *profile)
{
    return profile->filesystem == FILESYSTEM_RESTRICTED ||
           (profile->filesystem == FILESYSTEM_UNRESTRICTED && profile->network != NETWORK_ON);
}

GPtrArray *profile_writable_roots(const struct profile *profile)
{
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
    if (profile->filesystem != FILESYSTEM_RESTRICTED)
        return roots;
    g_autoptr(GArray) rules = profile_rules(profile);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (rule->access == ACCESS_WRITE && deciding_rule(rules, rule->path) == rule)
            g_ptr_array_add(roots, g_strdup(rule->path));
    }
    g_ptr_array_sort(roots, text_compare_indirect);
    return roots;
}
