#include "core/config/schema.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/proxy/policy.h"

struct key {
    const char *name; /* "*" is any other name; NULL ends a list */
    unsigned types;   /* 0: any value, not looked into */
    const struct key *children;
    const char *const *choices;
    const char *others;   /* in the last entry: Codex's other keys, which do not concern us */
    bool is_host_pattern; /* the key itself is one */
};

#define CHILDREN(...) .children = ((const struct key[]){ __VA_ARGS__, { 0 } })
#define CHOICES(...) .choices = KEYS(__VA_ARGS__)
#define REVIEWERS CHOICES("user", "auto_review", "guardian_subagent")

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* clang-format off */
static const struct key POLICY[] = {
    { "granular", TOML_TABLE, CHILDREN(
        { "sandbox_approval", TOML_BOOLEAN },
        { "rules", TOML_BOOLEAN },
        { "mcp_elicitations", TOML_BOOLEAN },
        { "skill_approval", TOML_BOOLEAN },
        { "request_permissions", TOML_BOOLEAN }) },
    { 0 },
};

static const struct key NETWORK[] = {
    { "enabled", TOML_BOOLEAN },
    { "mode", TOML_STRING, CHOICES("full", "limited") },
    { "domains", TOML_TABLE, CHILDREN(
        { "*", TOML_STRING, CHOICES("allow", "deny"), .is_host_pattern = true }) },
    { "unix_sockets", TOML_TABLE, CHILDREN({ "*", TOML_STRING, CHOICES("allow", "deny") }) },
    { "proxy_url", TOML_STRING },
    { "socks_url", TOML_STRING },
    { "enable_socks5", TOML_BOOLEAN },
    { "enable_socks5_udp", TOML_BOOLEAN },
    { "allow_upstream_proxy", TOML_BOOLEAN },
    { "allow_local_binding", TOML_BOOLEAN },
    { "dangerously_allow_non_loopback_proxy", TOML_BOOLEAN },
    { "dangerously_allow_all_unix_sockets", TOML_BOOLEAN },
    { 0 },
};

#define ACCESSES CHOICES("read", "write", "deny", "none")

static const struct key PROFILE[] = {
    { "description", TOML_STRING },
    { "extends", TOML_STRING },
    { "workspace_roots", TOML_TABLE, CHILDREN({ "*", TOML_BOOLEAN }) },
    { "filesystem", TOML_TABLE, CHILDREN(
        { "glob_scan_max_depth", TOML_INTEGER },
        { "*", TOML_STRING | TOML_TABLE, CHILDREN({ "*", TOML_STRING, ACCESSES }), ACCESSES }) },
    { "network", TOML_TABLE, NETWORK },
    { 0 },
};

/* Codex has hundreds of features and adds some with each release, so only near misses warn. */
static const struct key FEATURES[] = {
    { "hooks", TOML_BOOLEAN },
    { "codex_hooks", TOML_BOOLEAN },
    { "shell_tool", TOML_BOOLEAN },
    { "guardian_approval", TOML_BOOLEAN },
    { "write_stdin_approval", TOML_BOOLEAN },
    { "exec_permission_approvals", TOML_BOOLEAN },
    { "request_permissions", TOML_BOOLEAN },
    { "request_permissions_tool", TOML_BOOLEAN },
    { "network_proxy", TOML_BOOLEAN | TOML_TABLE, NETWORK },
    { .others = "*" },
};

static const struct key HOOK_GROUP[] = {
    { "matcher", TOML_STRING },
    { "hooks", TOML_TABLES, CHILDREN(
        { "type", TOML_STRING | TOML_REQUIRED },
        { "command", TOML_STRING },
        { "timeout", TOML_INTEGER },
        { "async", TOML_BOOLEAN },
        { "statusMessage", TOML_STRING },
        { "additionalContextLimit", TOML_INTEGER },
        { .others = "commandWindows command_windows server tool input prompt" }) },
    { 0 },
};

static const struct key HOOKS[] = {
    { "PreToolUse", TOML_TABLES, HOOK_GROUP },
    { "PermissionRequest", TOML_TABLES, HOOK_GROUP },
    { "state", TOML_TABLE, CHILDREN({ "*", TOML_TABLE, CHILDREN(
        { "trusted_hash", TOML_STRING },
        { "enabled", TOML_BOOLEAN }) }) },
    { .others = "managed_dir windows_managed_dir PreModelRequest PostModelRequest PostToolUse "
                "PreCompact PostCompact SessionStart SessionEnd UserPromptSubmit SubagentStart "
                "SubagentStop Stop Interrupt" },
};

static const struct key PROVIDERS[] = {
    { "*", TOML_TABLE, CHILDREN(
        { "name", TOML_STRING },
        { "base_url", TOML_STRING },
        { "env_key", TOML_STRING },
        { "experimental_bearer_token", TOML_STRING },
        { "wire_api", TOML_STRING, CHOICES("responses") },
        { "http_headers", TOML_TABLE, CHILDREN({ "*", TOML_STRING }) },
        { "env_http_headers", TOML_TABLE, CHILDREN({ "*", TOML_STRING }) },
        { "query_params", TOML_TABLE, CHILDREN({ "*", TOML_STRING }) },
        { "request_max_retries", TOML_INTEGER },
        { "stream_max_retries", TOML_INTEGER },
        { "stream_idle_timeout_ms", TOML_INTEGER },
        { .others = "*" }) },
    { 0 },
};

static const struct key CONFIG[] = {
    { "model", TOML_STRING },
    { "model_provider", TOML_STRING },
    { "model_providers", TOML_TABLE, PROVIDERS },
    { "approval_policy", TOML_STRING | TOML_TABLE, POLICY },
    { "approvals_reviewer", TOML_STRING, REVIEWERS },
    { "auto_review", TOML_TABLE, CHILDREN({ "policy", TOML_STRING }, { .others = "*" }) },
    { "sandbox_mode", TOML_STRING, CHOICES("read-only", "workspace-write", "danger-full-access") },
    { "sandbox_workspace_write", TOML_TABLE, CHILDREN(
        { "writable_roots", TOML_STRINGS },
        { "network_access", TOML_BOOLEAN },
        { "exclude_tmpdir_env_var", TOML_BOOLEAN },
        { "exclude_slash_tmp", TOML_BOOLEAN }) },
    { "default_permissions", TOML_STRING },
    { "permissions", TOML_TABLE, CHILDREN({ "*", TOML_TABLE, PROFILE }) },
    { "projects", TOML_TABLE, CHILDREN({ "*", TOML_TABLE, CHILDREN(
        { "trust_level", TOML_STRING, CHOICES("trusted", "untrusted") }) }) },
    { "project_root_markers", TOML_STRINGS },
    { "allow_login_shell", TOML_BOOLEAN },
    { "features", TOML_TABLE, FEATURES },
    { "hooks", TOML_TABLE, HOOKS },
    { "shell_environment_policy", TOML_TABLE, CHILDREN(
        { "inherit", TOML_STRING, CHOICES("all", "core", "none") },
        { "ignore_default_excludes", TOML_BOOLEAN },
        { "exclude", TOML_STRINGS },
        { "include_only", TOML_STRINGS },
        { "filters", TOML_TABLE, CHILDREN({ "*", TOML_STRING, CHOICES("include", "exclude") }) },
        { "set", TOML_TABLE, CHILDREN({ "*", TOML_STRING }) },
        { .others = "experimental_use_profile" }) },
    { .others =
        "agents allow_symlinked_codex_home analytics apps apps_mcp_product_sku audio "
        "background_terminal_max_timeout browser_use chatgpt_base_url check_for_update_on_startup "
        "cli_auth_credentials_store cloud code_mode compact_prompt computer_use daybreak desktop "
        "developer_instructions disable_paste_burst experimental_* feedback file_opener forced_* "
        "ghost_snapshot goals hide_agent_reasoning history include_* instructions js_repl_* "
        "log_dir marketplaces mcp_* memories model_auto_compact_* model_catalog_json "
        "model_context_window model_instructions_file model_post_turn_compact_threshold_percent "
        "model_reasoning_effort model_reasoning_summary model_verbosity notice notify "
        "openai_base_url orchestrator oss_provider otel personality plan_mode_reasoning_effort "
        "plugins profile profiles project_doc_* realtime responses responses_api_metadata "
        "review_model rollout_trace service_tier show_raw_agent_reasoning skills sqlite_home "
        "suppress_unstable_features_warning thread_unload_delay_secs tool_output_token_limit "
        "tool_suggest tools tui web_search windows" },
};

static const struct key REQUIRED_RULE[] = {
    { "pattern", TOML_TABLES | TOML_REQUIRED, CHILDREN(
        { "token", TOML_STRING },
        { "any_of", TOML_STRINGS }) },
    { "decision", TOML_STRING | TOML_REQUIRED, CHOICES("prompt", "prompt-user", "forbidden") },
    { "justification", TOML_STRING },
    { "canonical_matching", TOML_BOOLEAN },
    { 0 },
};

static const struct key REQUIREMENTS[] = {
    { "allowed_approval_policies", TOML_LIST, POLICY },
    { "allowed_approvals_reviewers", TOML_STRINGS, REVIEWERS },
    { "allowed_sandbox_modes", TOML_STRINGS,
      CHOICES("read-only", "workspace-write", "danger-full-access", "external-sandbox") },
    { "allowed_permission_profiles", TOML_TABLE, CHILDREN({ "*", TOML_BOOLEAN }) },
    { "default_permissions", TOML_STRING },
    { "permissions", TOML_TABLE, CHILDREN(
        { "filesystem", TOML_TABLE, CHILDREN({ "deny_read", TOML_STRINGS }) },
        { "*", TOML_TABLE, PROFILE }) },
    { "rules", TOML_TABLE, CHILDREN(
        { "prefix_rules", TOML_TABLES | TOML_REQUIRED, REQUIRED_RULE }) },
    { "auto_review", TOML_TABLE, CHILDREN(
        { "ignore_rules", TOML_STRINGS },
        { "required_on_models", TOML_STRINGS }) },
    { "guardian_policy_config", TOML_STRING },
    { "hooks", TOML_TABLE, HOOKS },
    { "allow_managed_hooks_only", TOML_BOOLEAN },
    { "features", TOML_TABLE, FEATURES },
    { "feature_requirements", TOML_TABLE, FEATURES },
    { "allow_login_shell", TOML_BOOLEAN },
    { "allowed_model_providers", TOML_STRINGS },
    { "experimental_network", TOML_TABLE, CHILDREN({ "enabled", TOML_BOOLEAN }) },
    { "model_provider", TOML_STRING },
    { "model_providers", TOML_TABLE, PROVIDERS },
    { .others =
        "additional_developer_instructions allow_appshots allow_browser_and_computer_use "
        "allow_remote_control allowed_login_methods allowed_web_search_modes apps browser_use "
        "chatgpt_base_url check_for_update_on_startup cli_auth_credentials_store computer_use "
        "enforce_residency feedback in_app_browser log_dir marketplaces mcp_servers "
        "model_catalog_json models otel plugins sqlite_home windows" },
};

static const struct key HOOKS_FILE[] = {
    { "hooks", TOML_TABLE, HOOKS },
    { .others = "description" },
};
/* clang-format on */

#define TOP_PERMISSION_KEYS                                                                        \
    "approval_policy approvals_reviewer sandbox_mode default_permissions allow_login_shell"
#define WORKSPACE_PERMISSION_KEYS                                                                  \
    "writable_roots network_access exclude_slash_tmp exclude_tmpdir_env_var"
/* Codex has keys of those names in these. */
#define TABLES_WITH_PERMISSIONS "profiles apps"

/* Whether a list of words, each of which may end with "*", has the name. */
static bool words_have(const char *words, const char *name)
{
    while (words && *words) {
        size_t length = strcspn(words, " ");
        bool is_prefix = words[length - 1] == '*';
        if (strncmp(words, name, length - is_prefix) == 0 && (is_prefix || !name[length]))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

/* The entry for a name, or else the list's last entry. */
static const struct key *find_key(const struct key *keys, const char *name)
{
    while (keys->name && !g_str_equal(keys->name, name) && !g_str_equal(keys->name, "*"))
        keys++;
    return keys;
}

/* A key that is added at the end of a file falls under whichever table comes last. */
static bool note_misplaced(config *config, const toml_file *file, const json_t *table,
                           const char *name, GError **error)
{
    const json_t *value = json_object_get(table, name);
    bool is_top = table == file->root;
    const char *place = NULL;
    if (!is_top && words_have(TOP_PERMISSION_KEYS, name))
        place = "above the file's first table";
    else if (words_have(WORKSPACE_PERMISSION_KEYS, name))
        place = "under [sandbox_workspace_write]";
    if (place && !json_is_object(value)) {
        struct config_origin origin = store_origin_in(file, table, name);
        if (config->store->strict)
            return store_fail(origin, error, "'%s' has no effect here; move it %s", name, place);
        store_warn(config, origin, "'%s' has no effect here; move it %s", name, place);
    }
    if (is_top && words_have(TABLES_WITH_PERMISSIONS, name))
        return true;
    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
        json_t *inner = json_is_array(value) ? json_array_get(value, i) : (json_t *)value, *member;
        const char *key;
        json_object_foreach (inner, key, member) {
            if (!note_misplaced(config, file, inner, key, error))
                return false;
        }
    }
    return true;
}

static bool note_unknown(config *config, const toml_file *file, const json_t *table,
                         const struct key *keys, const char *name, GError **error)
{
    const char *others = find_key(keys, name)->others;
    bool only_near_misses = g_strcmp0(others, "*") == 0;
    if (!only_near_misses && words_have(others, name))
        return note_misplaced(config, file, table, name, error);

    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; keys->name; keys++)
        g_ptr_array_add(known, (char *)keys->name);
    g_ptr_array_add(known, NULL);
    g_autofree char *hint = text_suggest(name, (const char *const *)known->pdata);
    bool is_near_miss = g_str_has_suffix(hint, "?");
    if (only_near_misses && !is_near_miss)
        return note_misplaced(config, file, table, name, error);
    struct config_origin origin = store_origin_in(file, table, name);
    const char *remedy = is_near_miss || !others ? hint : "check its spelling and its table";
    if (config->store->strict)
        return store_fail(origin, error, "unknown key '%s'; %s", name, remedy);
    store_warn(config, origin, "unknown key '%s' is ignored; %s", name, remedy);
    return true;
}

static bool check_table(config *config, const toml_file *file, const json_t *table,
                        const struct key *keys, GError **error);

static bool check_value(config *config, const toml_file *file, const json_t *table,
                        const char *name, const struct key *key, GError **error)
{
    const json_t *value = json_object_get(table, name);
    if (!toml_check_field(file, table, (struct toml_field){ name, key->types }, error) ||
        (key->choices && !toml_check_choice(file, table, name, key->choices, error)))
        return false;
    if (json_integer_value(value) < 0)
        return toml_fail(file, table, name, error, "'%s' cannot be negative", name);
    /* Only a warning here, where its line is known: the profile may never be used. */
    g_autoptr(GError) cause = NULL;
    if (key->is_host_pattern && !proxy_pattern_check(name, json_string_value(value), &cause))
        store_warn(config, store_origin_in(file, table, name), "%s", cause->message);
    if (!key->children)
        return true;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!check_table(config, file, json_array_get(value, i), key->children, error))
            return false;
    }
    return check_table(config, file, value, key->children, error);
}

static bool check_table(config *config, const toml_file *file, const json_t *table,
                        const struct key *keys, GError **error)
{
    if (!json_is_object(table))
        return true;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)table, name, value) {
        const struct key *key = find_key(keys, name);
        if (key->name ? !check_value(config, file, table, name, key, error)
                      : !note_unknown(config, file, table, keys, name, error))
            return false;
    }
    for (; keys->name; keys++) {
        if ((keys->types & TOML_REQUIRED) &&
            !toml_check_field(file, table, (struct toml_field){ keys->name, keys->types }, error))
            return false;
    }
    return true;
}

bool schema_check(config *config, const toml_file *file, enum schema schema, GError **error)
{
    static const struct key *const tops[] = {
        [SCHEMA_CONFIG] = CONFIG,
        [SCHEMA_REQUIREMENTS] = REQUIREMENTS,
        [SCHEMA_HOOKS_FILE] = HOOKS_FILE,
    };
    return check_table(config, file, file->root, tops[schema], error);
}
