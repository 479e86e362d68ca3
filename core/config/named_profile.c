#include "core/config/named_profile.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sandbox/glob.h"

enum {
    MAX_ANCESTORS = 64
};

/* A profile with everything that it extends. */
struct lineage {
    const char *names[MAX_ANCESTORS + 1]; /* child first; NULL-terminated */
    enum builtin_profile base;
    json_t *table; /* their tables, each merged over its parent's */
};

static bool fail_undefined(const config *config, const char *name, struct config_origin origin,
                           GError **error)
{
    g_autoptr(json_t) known =
        json_pack("{snsnsn}", ":read-only", ":workspace", ":danger-full-access");
    json_object_update(known, json_object_get(config->store->merged, "permissions"));
    g_autofree const char **names = json_keys(known);
    g_autofree char *hint = text_suggest(name, names);
    return store_fail(origin, error, "there is no permission profile '%s'; %s", name, hint);
}

static bool trace_lineage(config *config, const char *name, struct config_origin origin,
                          struct lineage *lineage, GError **error)
{
    const json_t *defined = json_object_get(config->store->merged, "permissions");
    size_t count = 0;
    while (name && !profile_builtin_named(name, &lineage->base)) {
        if (!json_object_get(defined, name))
            return fail_undefined(config, name, origin, error);
        if (g_strv_contains(lineage->names, name))
            return store_fail(origin, error, "'%s' ends up extending itself; break the cycle",
                              name);
        if (count == MAX_ANCESTORS)
            return store_fail(origin, error, "more than %d profiles extend one another",
                              MAX_ANCESTORS);
        lineage->names[count++] = name;
        origin = store_origin(config, KEYS("permissions", name, "extends"));
        name = json_get_string(json_object_get(defined, name), "extends");
    }
    if (count > 0 && lineage->base == PROFILE_DANGER_FULL_ACCESS)
        return store_fail(origin, error,
                          "':danger-full-access' cannot be extended; extend ':workspace', or give "
                          "\":root\" = \"write\"");
    lineage->table = store_keep(config, json_object());
    while (count-- > 0)
        json_merge(lineage->table, json_object_get(defined, lineage->names[count]));
    return true;
}

/* subpath may be NULL. */
static struct config_origin entry_origin(const config *config, const struct lineage *lineage,
                                         const char *path, const char *subpath)
{
    for (const char *const *name = lineage->names; *name; name++) {
        const char *const *keys = KEYS("permissions", *name, "filesystem", path, subpath);
        if (store_lookup(config->store->merged, keys))
            return store_origin(config, keys);
    }
    return ORIGIN_DEFAULT;
}

bool named_profile_add_path(struct profile *profile, const char *path, enum path_access access,
                            GError **error)
{
    if (path[0] != '~' || (path[1] != '/' && path[1] != '\0'))
        return *path ? profile_add(profile, BASE_ROOT, path, access, error)
                     : error_set(error, "the path is empty");
    const char *home = g_get_home_dir();
    g_autofree char *expanded = g_strconcat(home, path + 1, NULL);
    if (!strpbrk(path, GLOB_SPECIALS)) {
        profile_add_path(profile, expanded, access);
        return true;
    }
    if (strpbrk(home, GLOB_SPECIALS))
        return error_set(error, "'%s' cannot be a glob, because %s would be read as one too", path,
                         home);
    return profile_add(profile, BASE_ROOT, expanded, access, error);
}

static bool add_entry(struct profile *profile, const char *path, const char *subpath,
                      const json_t *value, GError **error)
{
    const char *word = json_string_value(value);
    enum path_access access = g_str_equal(word, "write")  ? ACCESS_WRITE
                              : g_str_equal(word, "read") ? ACCESS_READ
                                                          : ACCESS_DENY;
    enum path_base base;
    if (profile_base_named(path, &base)) {
        if (subpath && base != BASE_WORKSPACE_ROOTS)
            return error_set(error, "'%s' takes no subpaths; write the absolute path", path);
        return profile_add(profile, base, subpath, access, error);
    }
    g_autofree char *fenced = g_strconcat("/", subpath, "/", NULL);
    if (subpath && (*subpath == '/' || strstr(fenced, "/../")))
        return error_set(error, "'%s' must be a relative path without '..'", subpath);
    g_autofree char *joined = g_build_path("/", path, subpath, NULL);
    return named_profile_add_path(profile, joined, access, error);
}

/* An entry for a special path itself replaces the built-in profile's, even with less access. */
static void drop_overridden(struct profile *profile, json_t *filesystem)
{
    const char *path;
    json_t *value;
    json_object_foreach (filesystem, path, value) {
        enum path_base base;
        if (profile_base_named(path, &base) &&
            (json_is_string(value) || json_object_get(value, ".")))
            profile_remove(profile, base, NULL);
    }
}

static bool add_entries(config *config, const struct lineage *lineage, struct profile *profile,
                        const char *path, json_t *value, GError **error)
{
    enum path_base base;
    if (path[0] == ':' && !profile_base_named(path, &base)) {
        store_warn(config, entry_origin(config, lineage, path, NULL),
                   "the unknown special path '%s' is ignored; use :root, :minimal, "
                   ":workspace_roots, :tmpdir or :slash_tmp",
                   path);
        return true;
    }
    if (json_is_string(value) && !add_entry(profile, path, NULL, value, error))
        return store_blame(entry_origin(config, lineage, path, NULL), error);
    const char *subpath;
    json_t *access;
    json_object_foreach (value, subpath, access) {
        if (!add_entry(profile, path, subpath, access, error))
            return store_blame(entry_origin(config, lineage, path, subpath), error);
    }
    return true;
}

static bool add_filesystem(config *config, const struct lineage *lineage, struct profile *profile,
                           GError **error)
{
    json_t *filesystem = json_object_get(lineage->table, "filesystem");
    drop_overridden(profile, filesystem);
    const char *key;
    json_t *value;
    json_object_foreach (filesystem, key, value) {
        if (!json_is_integer(value)) {
            if (!add_entries(config, lineage, profile, key, value, error))
                return false;
        } else if (json_integer_value(value) == 0) {
            return store_fail(entry_origin(config, lineage, key, NULL), error,
                              "'%s' must be 1 or more; remove it for no limit", key);
        } else {
            profile->glob_scan_max_depth = MIN(json_integer_value(value), G_MAXUINT);
        }
    }
    return true;
}

struct profile *named_profile_build(config *config, const char *name, struct config_origin origin,
                                    const json_t **network, GError **error)
{
    struct lineage lineage = { .base = PROFILE_NO_ACCESS };
    if (!trace_lineage(config, name, origin, &lineage, error))
        return NULL;
    g_autoptr(permission_profile) profile = profile_new(lineage.base);
    if (!add_filesystem(config, &lineage, profile, error))
        return NULL;

    const char *path;
    json_t *wanted;
    json_object_foreach (json_object_get(lineage.table, "workspace_roots"), path, wanted) {
        if (json_is_true(wanted))
            profile_add_workspace_root(profile, store_path(config, path, config->cwd));
    }
    *network = json_object_get(lineage.table, "network");
    if (json_is_true(json_object_get(*network, "enabled")))
        profile->network = NETWORK_ON;
    return g_steal_pointer(&profile);
}
