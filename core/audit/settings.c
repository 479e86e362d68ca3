/* Findings about config.toml, and about rules that its settings undo. */
#include "base/file.h"
#include "base/glob.h"
#include "base/words.h"
#include "core/approval/guardian.h"
#include "core/audit/spelling.h"
#include "core/config/store.h"

/* What `codex features list` calls removed. The first kind was about permissions. The two switches
 * of the Windows sandbox are left out, since whether they still count cannot be seen on Linux. */
#define REMOVED_GUARDS                                                                             \
    "use_linux_sandbox_bwrap request_rule plugin_hooks guardian_ext shell_zsh_fork "               \
    "unified_exec_zsh_fork guardian_native_action_framing"
#define REMOVED_OTHERS                                                                             \
    "apply_patch_freeform apply_patch_preserve_line_endings apps_mcp_path_override "               \
    "code_mode_buffered_exec code_mode_host_grpc code_mode_tool_description_first "                \
    "codex_git_commit collaboration_modes enable_fanout external_migration "                       \
    "image_detail_original item_ids js_repl js_repl_tools_only "                                   \
    "local_thread_store_shared_compression multi_agent_mode personality "                          \
    "plugin_discovery_prefetch realtime_conversation remote_compaction_v2 remote_control "         \
    "remote_models resize_all_images responses_websockets responses_websockets_v2 search_tool "    \
    "send_async_message skill_env_var_dependency_prompt skill_search sqlite "                      \
    "stable_environment_tools steer terminal_resize_reflow tool_search "                           \
    "tool_search_always_defer_mcp_tools transcript_v2 tui_app_server unavailable_dummy_tools "     \
    "undo workspace_owner_usage_nudge worktrees"

#define ALL_SOCKETS "dangerously_allow_all_unix_sockets"

static struct rule_origin origin_of(struct config_origin origin)
{
    return (struct rule_origin){ .path = origin.path, .line = origin.line };
}

static void check_warnings(audit *audit)
{
    const GArray *warnings = audit->config->warnings;
    for (size_t i = 0; i < warnings->len; i++) {
        const struct config_warning *warning = &g_array_index(warnings, struct config_warning, i);
        const struct rule_origin origin = origin_of(warning->origin);
        if (warning->kind != WARNING_ENGINE_LIMIT)
            audit_report_message(audit,
                                 warning->kind == WARNING_HOOK_SKIPPED ? HAZARD_HOOK_SKIPPED
                                                                       : HAZARD_SETTING_IGNORED,
                                 &origin, NO_EXAMPLE, warning->message);
    }
}

static void check_features(audit *audit)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(audit->config->store->merged, "features"), name, value) {
        bool was_guard = words_contain(REMOVED_GUARDS, name);
        if (!was_guard && !words_contain(REMOVED_OTHERS, name))
            continue;
        const struct rule_origin origin =
            origin_of(store_origin(audit->config, KEYS("features", name)));
        struct finding *finding =
            audit_report(audit, HAZARD_SETTING_IGNORED, &origin, NO_EXAMPLE,
                         "Codex has removed the feature '%s', so this setting is ignored", name);
        finding->severity = was_guard ? SEVERITY_WARNING : SEVERITY_NOTE;
        finding->fix = "remove the setting";
    }
}

/* Whether the path is, or is a folder with, the socket of a service that starts any program. */
static bool leads_outside(const char *path)
{
    static const char *const names[] = {
        "*docker*", "*podman*", "*containerd*", "crio*",    "buildkit*",
        "libvirt*", "*lxd*",    "incus",        "*colima*", "*orbstack*",
        "systemd",  "dbus",     "bus",          "tmux*",    NULL,
    };
    static const char *const folders[] = {
        "/", "/run", "/var", "/var/run", "/private/var/run", "/run/user", NULL
    };
    g_autofree char *normal = path_normalise(path);
    g_autofree char *name = g_path_get_basename(normal), *parent = g_path_get_dirname(normal);
    g_autofree char *parent_name = g_path_get_basename(parent);
    return glob_match_any(names, name) || glob_match_any(names, parent_name) ||
           g_strv_contains(folders, normal) || strcmp(parent, "/run/user") == 0;
}

/* The line of a proxy setting; that of the choice of profile if the setting is inherited. */
static struct rule_origin proxy_origin(const config *config, const char *key, const char *entry)
{
    struct config_origin origin =
        store_origin(config, KEYS("permissions", config->profile_name ? config->profile_name : "",
                                  "network", key, entry));
    if (origin.line == 0)
        origin = store_origin(config, KEYS("features", "network_proxy", key, entry));
    return origin_of(origin.line > 0 ? origin : config->origins.profile);
}

static void check_sockets(audit *audit)
{
    const config *config = audit->config;
    if (json_is_true(json_object_get(config->proxy_settings, ALL_SOCKETS))) {
        const struct rule_origin origin = proxy_origin(config, ALL_SOCKETS, NULL);
        audit_report(audit, HAZARD_SOCKET_ESCAPE, &origin, NO_EXAMPLE,
                     "this opens every Unix socket, and Docker's or the session bus is a way out "
                     "of the sandbox");
        return;
    }
    const char *path;
    json_t *decision;
    json_object_foreach (json_object_get(config->proxy_settings, "unix_sockets"), path, decision) {
        if (g_strcmp0(json_string_value(decision), "allow") != 0 || !leads_outside(path))
            continue;
        const struct rule_origin origin = proxy_origin(config, "unix_sockets", path);
        audit_report(audit, HAZARD_SOCKET_ESCAPE, &origin, NO_EXAMPLE,
                     "%s is a way out of the sandbox: the service there starts any program", path);
    }
}

static void check_sandbox(audit *audit)
{
    const config *config = audit->config;
    const struct rule_origin origin = origin_of(config->origins.profile);
    struct example tried = audit_try(audit, "touch /etc/example");
    if (config->profile->filesystem == FILESYSTEM_UNRESTRICTED &&
        tried.predicted == FATE_UNSANDBOXED)
        audit_report(audit, HAZARD_NO_PROTECTION, &origin, tried,
                     "with full access under the policy %s, nothing stands behind the rules",
                     approval_policy_name(&config->approval_policy));
}

/* The writable root that holds the path. A home kept in a temporary folder is a throwaway one. */
static char *granting_root(const struct profile *profile, const char *path)
{
    g_autoptr(GPtrArray) roots = profile_writable_roots(profile);
    for (size_t i = 0; i < roots->len && profile_access(profile, path) == ACCESS_WRITE; i++) {
        const char *root = roots->pdata[i];
        if (path_is_within(path, root) && strcmp(root, "/tmp") != 0 &&
            g_strcmp0(root, profile->tmpdir) != 0)
            return g_strdup(root);
    }
    return NULL;
}

static void check_rules_folder(audit *audit)
{
    const config *config = audit->config;
    const char *folder = audit_printf(audit, "%s/rules", config->home);
    /* Our engine keeps its settings from commands, but Codex does not. */
    g_autoptr(permission_profile) in_codex = profile_copy(config->profile);
    profile_protect_settings(in_codex, NULL);
    g_autofree char *root = config->rules_folders->len > 0 ? granting_root(in_codex, folder) : NULL;
    if (!root)
        return;
    const struct rule_origin origin = origin_of(config->origins.profile);
    const char *const words[] = { "cp", "mine.rules", folder, NULL };
    struct finding *finding = audit_report(
        audit, HAZARD_RULES_WRITABLE, &origin,
        audit_try(audit, spelling_command(audit, words, SIZE_MAX)),
        "the writable root %s holds the rules, so the model can allow itself anything", root);
    if (strcmp(root, config->cwd) == 0) {
        finding->severity = SEVERITY_NOTE;
        finding->fix = "do not start Codex in this folder";
    }
}

/* Both hold for every prompt rule alike, so they are told once, at the setting. */
static void check_answers(audit *audit)
{
    const config *config = audit->config;
    const GPtrArray *rules = ruleset_prefix_rules(audit->rules);
    for (size_t i = 0; i < rules->len; i++) {
        const struct prefix_rule *rule = rules->pdata[i];
        if (rule->decision != DECISION_PROMPT || rule_holds_secret(rule))
            continue;
        struct example tried = audit_try(audit, rule_command(audit, rule));
        if (tried.predicted != FATE_ASKED)
            continue;
        g_autoptr(gate_verdict) verdict = audit_decide(audit, audit->rules, tried.script);
        struct rule_origin origin =
            origin_of(guardian_is_routed(config) ? config->origins.reviewer
                                                 : config->origins.approval_policy);
        if (origin.line == 0)
            origin = rule->origin;
        if (guardian_is_routed(config))
            audit_report(
                audit, HAZARD_GUARDIAN_ANSWERS, &origin, tried,
                "Guardian answers the prompt rules, and Codex picks its verdict out of any prose");
        else if (verdict->codex.retries)
            audit_report(audit, HAZARD_APPROVAL_COVERS_RETRY, &origin, tried,
                         "if the sandbox stops an approved command, Codex repeats it outside "
                         "without asking again");
        return;
    }
}

static void check_network_rules(audit *audit)
{
    const GPtrArray *rules = ruleset_network_rules(audit->rules);
    g_autoptr(GHashTable) later = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = rules->len; i-- > 0;) {
        const struct network_rule *rule = rules->pdata[i];
        if (rule->origin.through_symlink)
            continue;
        const struct network_rule *winner = g_hash_table_lookup(later, rule->host);
        if (!winner && rule->decision != DECISION_PROMPT)
            g_hash_table_insert(later, (char *)rule->host, (void *)rule);
        struct finding *finding = NULL;
        if (rule->decision == DECISION_ALLOW)
            continue;
        if (audit->config->profile->network == NETWORK_ON) {
            finding =
                audit_report(audit, HAZARD_NETWORK_RULE_IGNORED, &rule->origin, NO_EXAMPLE,
                             "the whole network is open, and only the proxy applies network rules");
            finding->fix = "use a permission profile with [features] network_proxy = true";
        } else if (winner && winner->decision == DECISION_ALLOW) {
            finding = audit_report(audit, HAZARD_NETWORK_RULE_IGNORED, &rule->origin, NO_EXAMPLE,
                                   "for a host the last rule wins, and %s:%u allows this one",
                                   winner->origin.path, winner->origin.line);
        }
        if (finding)
            finding->example = audit_printf(audit, "curl https://%s/", rule->host);
    }
}

void check_settings(audit *audit)
{
    check_warnings(audit);
    check_features(audit);
    check_sandbox(audit);
    check_sockets(audit);
    check_rules_folder(audit);
    check_answers(audit);
    check_network_rules(audit);
}
