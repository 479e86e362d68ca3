/* Findings about config.toml, and about rules that its settings undo. */
#include "base/file.h"
#include "core/approval/guardian.h"
#include "core/audit/spelling.h"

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
        audit_report_message(audit,
                             warning->skips_hook ? HAZARD_HOOK_SKIPPED : HAZARD_SETTING_IGNORED,
                             &origin, NO_TRIAL, warning->message);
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
                audit_report(audit, HAZARD_NETWORK_RULE_IGNORED, &rule->origin, NO_TRIAL,
                             "the whole network is open, and only the proxy applies network rules");
            finding->fix = "use a permission profile with [features] network_proxy = true";
        } else if (winner && winner->decision == DECISION_ALLOW) {
            finding = audit_report(audit, HAZARD_NETWORK_RULE_IGNORED, &rule->origin, NO_TRIAL,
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
    check_sandbox(audit);
    check_rules_folder(audit);
    check_answers(audit);
    check_network_rules(audit);
}
