#include "check/audit/scenario.h"

#include "base/error.h"

/* The decision depends on whether there is a sandbox and whether it denies any path, not on which.
 */
static json_t *permissions(const config *config)
{
    if (profile_confines(config->profile) && profile_has_deny_entries(config->profile))
        return json_pack("{s{ss s{s{ss s{ss}}}}}", "config", "default_permissions", "audited",
                         "permissions", "audited", "extends", ":workspace", "filesystem",
                         "{outside}", "deny");
    g_autoptr(json_t) sandbox = config_sandbox_json(config);
    return json_pack("{s{s{sO}}}", "turn", "sandboxPolicy", "type",
                     json_object_get(sandbox, "type"));
}

/* All layers' files go in one folder, in their order, each standing as it does for the user. */
static void add_rules_file(json_t *files, size_t number, const struct rules_file *file)
{
    static const char *const endings[] = {
        [FILE_READ] = ".rules",
        [FILE_LINKED] = ".linked",
        [FILE_NESTED] = "/nested.rules",
        [FILE_MISNAMED] = ".rules.txt",
    };
    g_autofree char *path =
        g_strdup_printf("home/.codex/rules/%06zu%s", number, endings[file->standing]);
    json_object_set_new(files, path, json_pack("{ss sb}", "text", file->text, "verbatim", true));
    if (file->standing != FILE_LINKED)
        return;
    g_autofree char *link = g_strdup_printf("home/.codex/rules/%06zu.rules", number);
    json_object_set_new(files, link, json_pack("{ss}", "link", strrchr(path, '/') + 1));
}

static json_t *required_rule(const struct config_rule *rule)
{
    json_t *pattern = json_array();
    for (size_t i = 0; i < json_array_size(rule->pattern); i++)
        json_array_append_new(pattern,
                              json_pack("{sO}", "any_of", json_array_get(rule->pattern, i)));
    return json_pack("{so ss sb}", "pattern", pattern, "decision", rule->decision,
                     "canonical_matching", rule->canonical_matching);
}

static json_t *requirements(const config *config)
{
    json_t *table = json_object(), *rules = json_array();
    for (size_t i = 0; i < config->required_rules->len; i++)
        json_array_append_new(
            rules, required_rule(&g_array_index(config->required_rules, struct config_rule, i)));
    if (json_array_size(rules) > 0)
        json_object_set_new(table, "rules", json_pack("{sO}", "prefix_rules", rules));
    json_decref(rules);
    if (config->ignore_allow_rules)
        json_object_set_new(table, "auto_review",
                            json_pack("{s[s]}", "ignore_rules", config->model));
    return json_pack("{so sb}", "toml", table, "verbatim", true);
}

json_t *audit_scenario(const audit *audit, GError **error)
{
    const config *config = audit->config;
    if (audit->config_is_broken) {
        error_set(error, "no example was tried, because the configuration does not load");
        return NULL;
    }
    g_autoptr(json_t) scenario =
        json_pack("{s{sb} s{sb} s{} s{}}", "capabilities", "requiredHumanApproval", true, "config",
                  "allow_login_shell", config->allow_login_shell, "files", "thread");
    g_autoptr(json_t) sandbox = permissions(config);
    json_merge(scenario, sandbox);
    json_t *files = json_object_get(scenario, "files");
    for (size_t i = 0; i < audit->files->len; i++) {
        const struct rules_file *file = &g_array_index(audit->files, struct rules_file, i);
        if (file->text) {
            add_rules_file(files, i, file);
        } else if (file->standing == FILE_READ) {
            error_set(error, "no example was tried, because %s cannot be read as text", file->path);
            return NULL;
        }
    }
    json_object_set_new(files, "etc/codex/requirements.toml", requirements(config));
    json_object_set_new(json_object_get(scenario, "thread"), "approvalPolicy",
                        approval_policy_to_json(&config->approval_policy));
    if (config->ignore_allow_rules)
        json_object_set_new(json_object_get(scenario, "config"), "model",
                            json_string(config->model));
    return g_steal_pointer(&scenario);
}
