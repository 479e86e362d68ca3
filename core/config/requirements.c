#include "core/config/requirements.h"

#include <string.h>

#include "base/error.h"
#include "core/config/layers.h"
#include "core/config/schema.h"

/* Limits that the engine has no means to keep. Running without them would be running weaker. */
static const char *const UNENFORCEABLE[] = { "experimental_network", "remote_sandbox_config",
                                             NULL };

/* Pinned features are looked up where they are read, since they have aliases. */
static const char *const PINNED[] = { "allow_login_shell", "model_provider", "model_providers",
                                      NULL };

static const char *const LISTS[] = { "allowed_approval_policies", "allowed_approvals_reviewers",
                                     "allowed_sandbox_modes", NULL };

json_t *requirements_lookup(const config *config, const char *const *keys)
{
    return store_lookup(config->store->requirements.file->root, keys);
}

bool requirements_read_policy(const json_t *value, struct approval_policy *policy, GError **error)
{
    if (g_strcmp0(json_string_value(value), "on-failure") == 0)
        return approval_policy_from_name("on-request", policy, error);
    return approval_policy_from_json(value, policy, error);
}

static bool limit_policies(struct requirements *limits, const json_t *list,
                           struct config_origin origin, GError **error)
{
    g_clear_pointer(&limits->policies, g_array_unref);
    limits->policies = g_array_new(false, false, sizeof(struct approval_policy));
    limits->policies_origin = origin;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct approval_policy policy;
        if (!requirements_read_policy(json_array_get(list, i), &policy, error))
            return store_blame(origin, error);
        g_array_append_val(limits->policies, policy);
    }
    return true;
}

static void limit_reviewers(struct requirements *limits, const json_t *list,
                            struct config_origin origin)
{
    g_strfreev(limits->reviewers);
    limits->reviewers = json_to_strv(list);
    limits->reviewers_origin = origin;
    for (char **name = limits->reviewers; *name; name++) {
        if (g_str_equal(*name, "guardian_subagent")) {
            g_free(*name);
            *name = g_strdup("auto_review");
        }
    }
}

static bool limit_modes(struct requirements *limits, const json_t *list,
                        struct config_origin origin, GError **error)
{
    g_strfreev(limits->sandbox_modes);
    limits->sandbox_modes = json_to_strv(list);
    limits->modes_origin = origin;
    return g_strv_contains((const char *const *)limits->sandbox_modes, "read-only") ||
           store_fail(origin, error,
                      "add \"read-only\" to allowed_sandbox_modes: a disallowed mode becomes that");
}

/* The lists are those of requirements.toml; keys[i] is the line to blame for LISTS[i]. */
static bool read_lists(struct requirements *limits, const json_t *lists, const toml_file *file,
                       const char *const *keys, GError **error)
{
    const json_t *list[3];
    struct config_origin origin[3];
    for (size_t i = 0; LISTS[i]; i++) {
        list[i] = json_object_get(lists, LISTS[i]);
        origin[i] = store_origin_in(file, file->root, keys[i]);
        if (list[i] && json_array_size(list[i]) == 0)
            return store_fail(origin[i], error, "'%s' allows nothing; list a value or remove it",
                              keys[i]);
    }
    if (list[1])
        limit_reviewers(limits, list[1], origin[1]);
    return (!list[0] || limit_policies(limits, list[0], origin[0], error)) &&
           (!list[2] || limit_modes(limits, list[2], origin[2], error));
}

/* A managed choice is also a limit: it allows itself, and whatever is always the safe choice. */
static bool read_managed_limits(config *config, GError **error)
{
    const toml_file *file = store_layer(config, config->store->layers->len - 1)->file;
    const char *const *keys = KEYS("approval_policy", "approvals_reviewer", "sandbox_mode");
    const char *also_allowed[] = { NULL, "user", "read-only" };
    g_autoptr(json_t) lists = json_object();
    for (size_t i = 0; keys[i]; i++) {
        json_t *value = json_object_get(file->root, keys[i]);
        if (value)
            json_object_set_new(lists, LISTS[i], json_pack("[Os*]", value, also_allowed[i]));
    }
    return read_lists(&config->store->requirements, lists, file, keys, error);
}

static bool read_allowed_profiles(struct requirements *limits, GError **error)
{
    const toml_file *file = limits->file;
    const char *fallback = json_get_string(file->root, "default_permissions");
    limits->profiles = json_object_get(file->root, "allowed_permission_profiles");
    if (!limits->profiles)
        return !fallback || toml_fail(file, file->root, "default_permissions", error,
                                      "'default_permissions' needs [allowed_permission_profiles]");
    if (!fallback && !(json_is_true(json_object_get(limits->profiles, ":workspace")) &&
                       json_is_true(json_object_get(limits->profiles, ":read-only"))))
        return toml_fail(file, file->root, "allowed_permission_profiles", error,
                         "set 'default_permissions', or allow both :workspace and :read-only");
    limits->default_profile = fallback ? fallback : ":workspace";
    return json_is_true(json_object_get(limits->profiles, limits->default_profile)) ||
           toml_fail(file, file->root, "default_permissions", error,
                     "the default '%s' is not allowed; add it to [allowed_permission_profiles]",
                     fallback);
}

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0';
}

/* One element of a pattern as an array of alternatives, or NULL if it is malformed. */
static json_t *read_alternatives(const json_t *element)
{
    json_t *token = json_object_get(element, "token");
    json_t *any_of = json_object_get(element, "any_of");
    if (token ? any_of != NULL : json_array_size(any_of) == 0)
        return NULL;
    g_autoptr(json_t) tokens = token ? json_pack("[O]", token) : json_incref(any_of);
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        if (is_blank(json_string_value(json_array_get(tokens, i))))
            return NULL;
    }
    return g_steal_pointer(&tokens);
}

static bool read_rule(config *config, const toml_file *file, const json_t *table, GError **error)
{
    const json_t *elements = json_object_get(table, "pattern");
    json_t *pattern = store_keep(config, json_array());
    for (size_t i = 0; i < json_array_size(elements); i++) {
        if (json_array_append_new(pattern, read_alternatives(json_array_get(elements, i))) != 0)
            return toml_fail(file, json_array_get(elements, i), NULL, error,
                             "each part of a pattern has either 'token' or a list 'any_of', and "
                             "no blank word");
    }
    struct config_rule rule = {
        .pattern = pattern,
        .decision = json_get_string(table, "decision"),
        .justification = json_get_string(table, "justification"),
        .canonical_matching = json_is_true(json_object_get(table, "canonical_matching")),
        .origin = store_origin_in(file, table, "pattern"),
    };
    if (json_array_size(pattern) == 0)
        return store_fail(rule.origin, error, "the pattern is empty; name a command");
    if (rule.justification && is_blank(rule.justification))
        return toml_fail(file, table, "justification", error,
                         "the justification is blank; write one or remove it");
    g_array_append_val(config->required_rules, rule);
    return true;
}

static bool read_rules(config *config, const toml_file *file, GError **error)
{
    const json_t *rules = store_lookup(file->root, KEYS("rules", "prefix_rules"));
    if (rules && json_array_size(rules) == 0)
        return toml_fail(file, rules, NULL, error, "'prefix_rules' is empty; remove [rules]");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        if (!read_rule(config, file, json_array_get(rules, i), error))
            return false;
    }
    return true;
}

/* Adds the administrator's profiles to the user's, which may neither replace nor extend them. */
static bool add_profiles(config *config, GError **error)
{
    const char *name;
    json_t *profile;
    json_object_foreach (requirements_lookup(config, KEYS("permissions")), name, profile) {
        if (g_str_equal(name, "filesystem"))
            continue;
        if (store_lookup(config->store->merged, KEYS("permissions", name)))
            return store_fail(store_origin(config, KEYS("permissions", name)), error,
                              "a config.toml also defines the profile '%s'; rename that one", name);
        g_autoptr(json_t) addition = json_pack("{s{sO}}", "permissions", name, profile);
        json_merge(config->store->merged, addition);
    }
    return true;
}

static void pin_values(config *config, const json_t *root)
{
    g_autoptr(json_t) pins = json_object();
    for (const char *const *key = PINNED; *key; key++)
        json_object_set(pins, *key, json_object_get(root, *key));
    json_merge(config->store->merged, pins);
}

/* Of experimental_network, the engine keeps the switch that puts the network behind the proxy. */
static bool is_only_proxy_switch(const char *key, const json_t *value)
{
    return g_str_equal(key, "experimental_network") && json_object_size(value) == 1 &&
           json_is_true(json_object_get(value, "enabled"));
}

bool requirements_load(config *config, GError **error)
{
    struct requirements *limits = &config->store->requirements;
    toml_file *file = layers_read_optional(
        store_path(config, "requirements.toml", config->store->system_folder), error);
    limits->file = file;
    if (!file)
        return false;
    for (const char *const *key = UNENFORCEABLE; *key; key++) {
        const json_t *value = json_object_get(file->root, *key);
        if (value && !is_only_proxy_switch(*key, value))
            return toml_fail(file, file->root, *key, error,
                             "permatrix cannot enforce '%s', and does not run without it", *key);
    }
    if (!schema_check(config, file, SCHEMA_REQUIREMENTS, error))
        return false;
    pin_values(config, file->root);
    return read_lists(limits, file->root, file, LISTS, error) &&
           read_managed_limits(config, error) && read_allowed_profiles(limits, error) &&
           read_rules(config, file, error) && add_profiles(config, error);
}

static bool disallow(const char *what, const char *name, struct config_origin origin,
                     GError **error)
{
    g_autofree char *place = config_origin_text(origin);
    return error_set(error, "the %s '%s' is not allowed by %s", what, name, place);
}

bool requirements_allow_policy(const config *config, const struct approval_policy *policy,
                               GError **error)
{
    const struct requirements *limits = &config->store->requirements;
    if (!limits->policies)
        return true;
    g_autoptr(json_t) wanted = approval_policy_to_json(policy);
    for (size_t i = 0; i < limits->policies->len; i++) {
        g_autoptr(json_t) allowed =
            approval_policy_to_json(&g_array_index(limits->policies, struct approval_policy, i));
        if (json_equal(wanted, allowed))
            return true;
    }
    return disallow("approval policy", approval_policy_name(policy), limits->policies_origin,
                    error);
}

bool requirements_allow_reviewer(const config *config, bool auto_review, GError **error)
{
    const struct requirements *limits = &config->store->requirements;
    const char *name = auto_review ? "auto_review" : "user";
    return !limits->reviewers || g_strv_contains((const char *const *)limits->reviewers, name) ||
           disallow("reviewer", name, limits->reviewers_origin, error);
}

bool requirements_allow_mode(const config *config, const char *mode, GError **error)
{
    const struct requirements *limits = &config->store->requirements;
    if (limits->sandbox_modes && !g_strv_contains((const char *const *)limits->sandbox_modes, mode))
        return disallow("sandbox mode", mode, limits->modes_origin, error);
    const char *const *deny_read = KEYS("permissions", "filesystem", "deny_read");
    bool is_sandboxed = g_str_equal(mode, "read-only") || g_str_equal(mode, "workspace-write");
    return is_sandboxed || json_array_size(requirements_lookup(config, deny_read)) == 0 ||
           disallow("sandbox mode", mode, store_origin(config, deny_read), error);
}

bool requirements_allow_profile(const config *config, const char *name, GError **error)
{
    const json_t *allowed = config->store->requirements.profiles;
    return !allowed || json_is_true(json_object_get(allowed, name)) ||
           disallow("permission profile", name,
                    store_origin(config, KEYS("allowed_permission_profiles")), error);
}

bool requirements_name_model(const config *config, const char *list, const char *model)
{
    if (!model)
        return false;
    g_auto(GStrv) names = json_to_strv(requirements_lookup(config, KEYS("auto_review", list)));
    /* Gateways put a namespace before the model's name. */
    const char *slash = strrchr(model, '/');
    return g_strv_contains((const char *const *)names, model) ||
           (slash && g_strv_contains((const char *const *)names, slash + 1));
}
