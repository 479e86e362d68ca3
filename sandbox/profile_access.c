/* What a profile decides about a path, and widening it without opening what it denies. */
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/glob.h"
#include "sandbox/profile.h"
#include "sandbox/settings.h"
#include "sandbox/spellings.h"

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

/* The part of path after a folder that holds it. */
static const char *relative_to(const char *path, const char *folder)
{
    path += strlen(folder);
    return path + (*path == '/');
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
    size_t literal = entry->is_glob ? glob_literal_length(entry->path) : strlen(entry->path);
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
        g_autofree char *normal = path_normalise(spellings[i]);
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
        const struct profile_entry *entry = profile_entry_at(profile, i);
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
    g_autofree char *normal = path_normalise(path);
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
    g_autofree char *normal = path_normalise(path);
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
        if (profile_entry_at(profile, i)->access != ACCESS_DENY)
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
        if (profile_entry_at(profile, i)->access == ACCESS_DENY)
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
