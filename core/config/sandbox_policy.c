#include "core/config/sandbox_policy.h"

#include "base/error.h"
#include "base/text.h"

static const struct mode {
    const char *name, *type, *profile_name;
    enum builtin_profile builtin;
} MODES[] = {
    { "read-only", "readOnly", ":read-only", PROFILE_READ_ONLY },
    { "workspace-write", "workspaceWrite", ":workspace", PROFILE_WORKSPACE },
    { "danger-full-access", "dangerFullAccess", ":danger-full-access", PROFILE_DANGER_FULL_ACCESS },
    { "external-sandbox", "externalSandbox", NULL, PROFILE_EXTERNAL_SANDBOX },
};

static const struct {
    const char *key, *member;
} SWITCHES[] = {
    { "network_access", "networkAccess" },
    { "exclude_slash_tmp", "excludeSlashTmp" },
    { "exclude_tmpdir_env_var", "excludeTmpdirEnvVar" },
};

static bool is_on(const json_t *policy, const char *member)
{
    return json_is_true(json_object_get(policy, member));
}

json_t *sandbox_policy_from_mode(const char *mode, const json_t *workspace_write, GError **error)
{
    const char *names[G_N_ELEMENTS(MODES) + 1] = { NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        names[i] = MODES[i].name;
        if (!g_str_equal(mode, MODES[i].name))
            continue;
        json_t *policy = json_pack("{ss}", "type", MODES[i].type);
        for (size_t j = 0; MODES[i].builtin == PROFILE_WORKSPACE && j < G_N_ELEMENTS(SWITCHES); j++)
            json_object_set(policy, SWITCHES[j].member,
                            json_object_get(workspace_write, SWITCHES[j].key));
        return policy;
    }
    g_autofree char *hint = text_suggest(mode, names);
    error_set(error, "unknown sandbox mode '%s'; %s", mode, hint);
    return NULL;
}

static const struct mode *mode_of_policy(const json_t *policy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++) {
        if (g_strcmp0(json_get_string(policy, "type"), MODES[i].type) == 0)
            return &MODES[i];
    }
    return NULL;
}

static bool add_writable_roots(struct profile *profile, const json_t *roots, GError **error)
{
    if (roots && !json_is_array(roots))
        return error_set(error, "sandboxPolicy.writableRoots must be a list of absolute paths");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        const char *path = json_string_value(json_array_get(roots, i));
        if (!path || *path != '/')
            return error_set(error, "sandboxPolicy.writableRoots[%zu] is not an absolute path", i);
        profile_add_path(profile, path, ACCESS_WRITE);
    }
    return true;
}

static bool read_switches(struct profile *profile, const json_t *policy, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SWITCHES); i++) {
        const json_t *value = json_object_get(policy, SWITCHES[i].member);
        if (value && !json_is_boolean(value))
            return error_set(error, "sandboxPolicy.%s must be true or false", SWITCHES[i].member);
    }
    /* Older clients limit reads with these. To ignore them would be to let everything be read. */
    for (const char *const *member = KEYS("access", "readOnlyAccess"); *member; member++) {
        if (g_strcmp0(json_get_string(json_object_get(policy, *member), "type"), "restricted") == 0)
            return error_set(error, "sandboxPolicy.%s cannot limit reads; use a permission profile",
                             *member);
    }
    if (is_on(policy, "networkAccess"))
        profile->network = NETWORK_ON;
    if (is_on(policy, "excludeSlashTmp"))
        profile_remove(profile, BASE_SLASH_TMP, NULL);
    if (is_on(policy, "excludeTmpdirEnvVar"))
        profile_remove(profile, BASE_TMPDIR, NULL);
    return true;
}

struct profile *sandbox_policy_to_profile(const json_t *policy, GError **error)
{
    const struct mode *mode = mode_of_policy(policy);
    if (!mode) {
        error_set(error, "sandboxPolicy.type must be readOnly, workspaceWrite, dangerFullAccess "
                         "or externalSandbox");
        return NULL;
    }
    g_autoptr(permission_profile) profile = profile_new(mode->builtin);
    if (profile->filesystem == FILESYSTEM_RESTRICTED && !read_switches(profile, policy, error))
        return NULL;
    if (mode->builtin == PROFILE_WORKSPACE &&
        !add_writable_roots(profile, json_object_get(policy, "writableRoots"), error))
        return NULL;
    if (mode->builtin == PROFILE_EXTERNAL_SANDBOX &&
        g_strcmp0(json_get_string(policy, "networkAccess"), "enabled") == 0)
        profile->network = NETWORK_ON;
    return g_steal_pointer(&profile);
}

const char *sandbox_policy_builtin_name(const json_t *policy)
{
    const struct mode *mode = mode_of_policy(policy);
    bool has_extras = is_on(policy, "networkAccess") ||
                      json_array_size(json_object_get(policy, "writableRoots")) > 0;
    return mode && !has_extras ? mode->profile_name : NULL;
}

static bool may_write(const struct profile *profile, enum path_base base)
{
    for (size_t i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        if (entry->base == base && entry->access == ACCESS_WRITE && !*entry->path)
            return true;
    }
    return false;
}

const char *sandbox_mode_of(const struct profile *profile)
{
    if (profile->filesystem == FILESYSTEM_EXTERNAL)
        return "external-sandbox";
    if (profile->filesystem == FILESYSTEM_UNRESTRICTED || may_write(profile, BASE_ROOT))
        return "danger-full-access";
    for (size_t i = 0; i < profile->entries->len; i++) {
        if (g_array_index(profile->entries, struct profile_entry, i).access == ACCESS_WRITE)
            return "workspace-write";
    }
    return "read-only";
}

static json_t *list_extra_roots(const config *config)
{
    const struct profile *profile = config->profile;
    json_t *list = json_array();
    g_autoptr(GPtrArray) roots = profile_writable_roots(profile);
    for (size_t i = 0; i < roots->len; i++) {
        const char *root = roots->pdata[i];
        if (!g_str_equal(root, config->cwd) &&
            !(g_str_equal(root, "/tmp") && may_write(profile, BASE_SLASH_TMP)) &&
            !(g_strcmp0(root, profile->tmpdir) == 0 && may_write(profile, BASE_TMPDIR)))
            json_array_append_new(list, json_string_lossy(root, strlen(root)));
    }
    return list;
}

json_t *config_sandbox_json(const config *config)
{
    const struct profile *profile = config->profile;
    json_t *policy = sandbox_policy_from_mode(sandbox_mode_of(profile), NULL, NULL);
    enum builtin_profile builtin = mode_of_policy(policy)->builtin;
    bool has_network = profile->network != NETWORK_OFF;
    if (builtin == PROFILE_EXTERNAL_SANDBOX)
        json_object_set_new(policy, "networkAccess",
                            json_string(has_network ? "enabled" : "restricted"));
    else if (builtin != PROFILE_DANGER_FULL_ACCESS)
        json_object_set_new(policy, "networkAccess", json_boolean(has_network));
    if (builtin == PROFILE_WORKSPACE)
        json_object_update_new(policy,
                               json_pack("{sosbsb}", "writableRoots", list_extra_roots(config),
                                         "excludeTmpdirEnvVar", !may_write(profile, BASE_TMPDIR),
                                         "excludeSlashTmp", !may_write(profile, BASE_SLASH_TMP)));
    return policy;
}
