#include "core/config/permissions.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "core/config/named_profile.h"
#include "core/config/requirements.h"
#include "core/config/sandbox_policy.h"

#define DENY_READ KEYS("permissions", "filesystem", "deny_read")

static const json_t *workspace_write_table(const config *config)
{
    return json_object_get(config->store->merged, "sandbox_workspace_write");
}

static void copy_denials(struct profile *to, const struct profile *from)
{
    to->glob_scan_max_depth = from->glob_scan_max_depth;
    for (size_t i = 0; i < from->entries->len; i++) {
        struct profile_entry entry = g_array_index(from->entries, struct profile_entry, i);
        if (entry.access == ACCESS_DENY) {
            entry.path = g_strdup(entry.path);
            g_array_append_val(to->entries, entry);
        }
    }
}

/* The paths of the rules that deny, or of the others: each as written, and with links resolved. */
static GPtrArray *list_paths(const struct profile *profile, bool denied)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(free);
    g_autoptr(GArray) rules = profile_rules(profile);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        if (rule->glob || (rule->access == ACCESS_DENY) != denied)
            continue;
        g_ptr_array_add(paths, g_strdup(rule->path));
        char *real = realpath(rule->path, NULL);
        if (real)
            g_ptr_array_add(paths, real);
    }
    return paths;
}

/* A longer entry beats a deny, so a grant inside a denied folder would undo the requirement. */
static bool check_not_reopened(const struct profile *profile, const struct profile *denials,
                               GError **error)
{
    g_autoptr(GPtrArray) grants = list_paths(profile, false);
    g_autoptr(GPtrArray) denied = list_paths(denials, true);
    for (size_t i = 0; i < denied->len; i++) {
        for (size_t j = 0; j < grants->len; j++) {
            const char *denial = denied->pdata[i], *grant = grants->pdata[j];
            if (!g_str_equal(grant, denial) && path_is_within(grant, denial))
                return error_set(error, "%s is denied, so %s cannot be granted; remove that grant",
                                 denial, grant);
        }
    }
    return true;
}

static bool add_required_denials(config *config, struct profile *profile, GError **error)
{
    const json_t *paths = requirements_lookup(config, DENY_READ);
    if (json_array_size(paths) == 0)
        return true;
    struct config_origin origin = store_origin(config, DENY_READ);
    g_autofree char *folder = g_path_get_dirname(origin.path);
    g_autoptr(permission_profile) denials = profile_new(PROFILE_NO_ACCESS);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (!named_profile_add_path(denials, *path == '~' ? path : store_path(config, path, folder),
                                    ACCESS_DENY, error))
            return store_blame(origin, error);
        /* The user's limit on the scan must not hide files from the administrator's globs. */
        if (g_array_index(denials->entries, struct profile_entry, i).is_glob)
            profile->glob_scan_max_depth = 0;
    }
    if (!check_not_reopened(profile, denials, error))
        return store_blame(origin, error);
    denials->glob_scan_max_depth = profile->glob_scan_max_depth;
    copy_denials(profile, denials);
    return true;
}

static void route_network(config *config, struct profile *profile, const json_t *network)
{
    config->proxy_settings = NULL;
    if (profile->filesystem != FILESYSTEM_RESTRICTED || profile->network != NETWORK_ON)
        return;
    json_t *settings = store_keep(config, json_object());
    json_merge(settings, store_lookup(config->store->merged, KEYS("features", "network_proxy")));
    json_merge(settings, network);
    json_merge(settings, requirements_lookup(config, KEYS("features", "network_proxy")));
    if (config->features.network_proxy) {
        profile->network = NETWORK_PROXY;
        config->proxy_settings = settings;
    } else if (json_object_size(json_object_get(settings, "domains")) > 0 ||
               g_strcmp0(json_get_string(settings, "mode"), "limited") == 0) {
        store_warn(config, config->origins.profile,
                   "the whole network is open: the profile's domains and mode apply only with "
                   "[features] network_proxy = true");
    }
}

static struct profile *build_base(config *config, const struct selection *selection,
                                  const json_t **network, GError **error)
{
    g_autoptr(permission_profile) named = NULL;
    if (selection->name) {
        named = named_profile_build(config, selection->name, selection->origin, network, error);
        if (!named || !selection->policy)
            return g_steal_pointer(&named);
    }
    struct profile *profile = sandbox_policy_to_profile(selection->policy, error);
    if (profile && named && profile->filesystem == FILESYSTEM_RESTRICTED)
        copy_denials(profile, named);
    return profile;
}

static void take_writes_away(struct profile *profile)
{
    profile->network = NETWORK_OFF;
    for (size_t i = 0; i < profile->entries->len; i++) {
        struct profile_entry *entry = &g_array_index(profile->entries, struct profile_entry, i);
        entry->access = MIN(entry->access, ACCESS_READ);
    }
}

/* Sets the configuration's profile without freeing the earlier one. */
static bool build(config *config, const struct selection *selection, GError **error)
{
    const json_t *network = NULL;
    g_autoptr(permission_profile) profile = build_base(config, selection, &network, error);
    if (!profile)
        return false;
    if (selection->reads_only)
        take_writes_away(profile);
    profile_add_workspace_root(profile, config->cwd);
    for (size_t i = 0; i < config->store->extra_roots->len; i++)
        profile_add_workspace_root(profile, config->store->extra_roots->pdata[i]);
    profile_set_tmpdir(profile, g_getenv("TMPDIR"));
    profile_protect_settings(profile, config->home);
    if (!add_required_denials(config, profile, error))
        return false;

    config->origins.profile = selection->origin;
    bool is_altered = selection->reads_only || (selection->policy && !selection->is_default);
    config->profile_name = is_altered ? NULL : selection->name;
    route_network(config, profile, network);
    config->profile = g_steal_pointer(&profile);
    return true;
}

static bool may_leave_guardian(const config *config, const char *mode, GError **error)
{
    return !config->auto_review_required || g_str_equal(mode, "read-only") ||
           g_str_equal(mode, "workspace-write") ||
           error_set(error, "the model '%s' requires automatic review, which '%s' would bypass",
                     config->model, mode);
}

bool permissions_check_name(const config *config, const struct selection *selection, GError **error)
{
    const char *name =
        selection->policy ? sandbox_policy_builtin_name(selection->policy) : selection->name;
    return requirements_allow_profile(config, name ? name : "custom sandboxPolicy", error);
}

bool permissions_select(config *config, const struct selection *selection, GError **error)
{
    if (!build(config, selection, error))
        return false;
    const char *mode = sandbox_mode_of(config->profile);
    if (!requirements_allow_mode(config, mode, error) || !may_leave_guardian(config, mode, error)) {
        g_clear_pointer(&config->profile, profile_free);
        return false;
    }
    config->store->selection = *selection;
    return true;
}

enum width {
    WIDTH_READ_ONLY,
    WIDTH_WORKSPACE, /* also a profile of the user's own */
    WIDTH_FULL,
};

static enum width width_of(struct permissions_choice choice)
{
    if (g_strcmp0(choice.mode, "read-only") == 0 ||
        g_strcmp0(choice.profile_name, ":read-only") == 0)
        return WIDTH_READ_ONLY;
    bool is_full = g_strcmp0(choice.profile_name, ":danger-full-access") == 0 ||
                   (choice.mode && !g_str_equal(choice.mode, "workspace-write"));
    return is_full ? WIDTH_FULL : WIDTH_WORKSPACE;
}

static bool is_made(struct permissions_choice choice)
{
    return choice.mode || choice.profile_name;
}

static struct permissions_choice choice_of_layer(config *config, const toml_file *file)
{
    const char *name = json_get_string(file->root, "default_permissions");
    const char *mode = json_get_string(file->root, "sandbox_mode");
    if (name && mode)
        store_warn(config, store_origin_in(file, file->root, "sandbox_mode"),
                   "'sandbox_mode' is ignored beside 'default_permissions'; remove one of them");
    return (struct permissions_choice){
        name ? NULL : mode, name,
        store_origin_in(file, file->root, name ? "default_permissions" : "sandbox_mode")
    };
}

/* The highest layer chooses, except that the managed one never widens what a session asks for. */
static struct permissions_choice choice_of_layers(config *config)
{
    struct permissions_choice chosen = { 0 };
    bool by_session = false;
    for (size_t i = 0; i < config->store->layers->len; i++) {
        const struct layer *layer = store_layer(config, i);
        struct permissions_choice choice = choice_of_layer(config, layer->file);
        if (!is_made(choice) ||
            (layer->kind == LAYER_MANAGED && by_session && width_of(chosen) < width_of(choice)))
            continue;
        chosen = choice;
        by_session = layer->kind == LAYER_SESSION;
    }
    return chosen;
}

/* With a list of allowed profiles, a mode counts only as a request for less. */
static struct permissions_choice limit_to_allowed(config *config, struct permissions_choice choice)
{
    const struct requirements *limits = &config->store->requirements;
    struct permissions_choice fallback = {
        .profile_name = limits->default_profile,
        .origin = store_origin(config, KEYS("allowed_permission_profiles")),
    };
    if (!is_made(choice))
        return fallback;
    if (choice.mode && width_of(choice) < width_of(fallback))
        choice.profile_name = width_of(choice) == WIDTH_READ_ONLY ? ":read-only" : ":workspace";
    g_autoptr(GError) refusal = NULL;
    if (!choice.profile_name)
        error_set(&refusal, "the sandbox mode '%s' is not one of the allowed permission profiles",
                  choice.mode);
    else if (requirements_allow_profile(config, choice.profile_name, &refusal))
        return (struct permissions_choice){ NULL, choice.profile_name, choice.origin };
    store_warn(config, choice.origin, "%s; using '%s'", refusal->message, fallback.profile_name);
    return fallback;
}

static bool check_profile_names(config *config, struct permissions_choice choice, GError **error)
{
    const char *name;
    json_t *table;
    json_object_foreach (json_object_get(config->store->merged, "permissions"), name, table) {
        struct config_origin origin = store_origin(config, KEYS("permissions", name));
        if (*name == ':')
            return store_fail(origin, error, "names that start with ':' are built in; rename '%s'",
                              name);
        if (!is_made(choice) && !requirements_lookup(config, KEYS("permissions", name)))
            return store_fail(origin, error,
                              "no profile is chosen; add default_permissions = \"%s\" above the "
                              "first table",
                              name);
    }
    return true;
}

static void collect_extra_roots(config *config, const struct config_request *request,
                                struct permissions_choice choice)
{
    GPtrArray *roots = config->store->extra_roots;
    for (char **folder = request->add_dirs; folder && *folder; folder++)
        g_ptr_array_add(roots, (char *)store_path(config, *folder, config->cwd));
    const json_t *table = workspace_write_table(config);
    if (choice.profile_name) {
        if (json_object_size(table) > 0)
            store_warn(config, store_origin(config, KEYS("sandbox_workspace_write")),
                       "[sandbox_workspace_write] is ignored under the permission profile '%s'",
                       choice.profile_name);
        return;
    }
    const json_t *listed = json_object_get(table, "writable_roots");
    for (size_t i = 0; i < json_array_size(listed); i++)
        g_ptr_array_add(roots, (char *)json_string_value(json_array_get(listed, i)));
}

/* Replaces the profile, if there is one already. */
static bool use_choice(config *config, struct permissions_choice choice, GError **error)
{
    struct selection selection = { .name = store_string(config, choice.profile_name),
                                   .origin = choice.origin };
    if (!selection.name) {
        json_t *policy =
            sandbox_policy_from_mode(choice.mode, workspace_write_table(config), error);
        if (!policy)
            return store_blame(choice.origin, error);
        selection.policy = store_keep(config, policy);
        selection.is_default = g_str_equal(choice.origin.path, ORIGIN_DEFAULT.path);
        selection.name = selection.is_default ? sandbox_policy_builtin_name(policy) : NULL;
    }
    g_clear_pointer(&config->profile, profile_free);
    config->store->selection = selection;
    return build(config, &selection, error);
}

/* What could not be read stays so when the mode has to give way. */
static bool fall_back(config *config, const char *mode, const GError *refusal, GError **error)
{
    struct selection *selection = &config->store->selection;
    store_warn(config, selection->origin, "%s; using '%s'", refusal->message, mode);
    selection->reads_only = g_str_equal(mode, "read-only");
    selection->is_default = false;
    if (!selection->reads_only || config->profile->filesystem != FILESYSTEM_RESTRICTED)
        selection->policy = store_keep(config, sandbox_policy_from_mode(mode, NULL, NULL));
    g_clear_pointer(&config->profile, profile_free);
    return build(config, selection, error);
}

static bool hold_to_requirements(config *config, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!may_leave_guardian(config, sandbox_mode_of(config->profile), &refusal) &&
        !fall_back(config, "workspace-write", refusal, error))
        return false;
    g_clear_error(&refusal);
    const char *mode = sandbox_mode_of(config->profile);
    if (requirements_allow_mode(config, mode, &refusal))
        return true;
    if (g_str_equal(mode, "danger-full-access") && config->approval_policy.kind == APPROVAL_NEVER)
        return store_fail(config->origins.profile, error,
                          "%s, and read-only with the policy 'never' could do nothing; choose an "
                          "allowed mode, or a policy that asks",
                          refusal->message);
    return fall_back(config, "read-only", refusal, error);
}

bool permissions_settle(config *config, const struct config_request *request,
                        struct permissions_choice choice, GError **error)
{
    if (choice.mode && choice.profile_name)
        return store_fail(choice.origin, error,
                          "give either a sandbox mode or a permission profile, not both");
    if (!is_made(choice))
        choice = choice_of_layers(config);
    if (config->store->requirements.profiles && (is_made(choice) || !request->read_only_by_default))
        choice = limit_to_allowed(config, choice);
    if (!check_profile_names(config, choice, error))
        return false;
    collect_extra_roots(config, request, choice);
    if (!is_made(choice)) {
        bool read_only = request->read_only_by_default || config->trust == TRUST_UNDECIDED;
        choice.mode = read_only ? "read-only" : "workspace-write";
        choice.origin = ORIGIN_DEFAULT;
    }
    return use_choice(config, choice, error) && hold_to_requirements(config, error);
}
