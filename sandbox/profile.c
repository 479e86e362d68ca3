#include "sandbox/profile.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/glob.h"
#include "sandbox/protected_names.h"
#include "sandbox/spellings.h"

const char *const PROFILE_PROTECTED_NAMES[] = { PROTECTED_NAMES, NULL };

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
        const struct profile_entry *entry = profile_entry_at(profile, i);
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

static bool climbs(const char *path)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    return g_strv_contains((const char *const *)components, "..");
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

    g_autofree char *normal = path_normalise(path);
    if (access != ACCESS_DENY && g_str_has_suffix(normal, "/**"))
        normal[MAX(strlen(normal) - strlen("/**"), 1)] = '\0';
    const char *relative = normal + 1;
    bool is_glob = strpbrk(relative, GLOB_SPECIALS);
    if (is_glob && access != ACCESS_DENY)
        return error_set(error, "the glob '%s' can only be 'deny'; name a file or folder for '%s'",
                         path, path_access_name(access));
    if (is_glob && base == BASE_ROOT && glob_literal_length(relative) == 0)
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
    g_autofree char *normal = path_normalise(path);
    append_entry(profile, BASE_ROOT, normal + 1, access, false);
}

void profile_remove(struct profile *profile, enum path_base base, const char *path)
{
    g_autofree char *normal = path_normalise(path ? path : "");
    for (size_t i = profile->entries->len; i-- > 0;) {
        const struct profile_entry *entry = profile_entry_at(profile, i);
        if (entry->base == base && g_str_equal(entry->path, normal + 1))
            g_array_remove_index(profile->entries, i);
    }
}

void profile_add_workspace_root(struct profile *profile, const char *absolute_path)
{
    g_ptr_array_add(profile->workspace_roots, path_normalise(absolute_path));
}

void profile_set_tmpdir(struct profile *profile, const char *tmpdir)
{
    g_free(profile->tmpdir);
    profile->tmpdir = tmpdir && *tmpdir == '/' ? path_normalise(tmpdir) : NULL;
}

void profile_protect_settings(struct profile *profile, const char *absolute_home)
{
    g_free(profile->settings_home);
    profile->settings_home = absolute_home ? path_normalise(absolute_home) : NULL;
}
