#include "core/gate/configured.h"

#include <string.h>

#include "core/config/store.h"
#include "core/rules/amend.h"
#include "core/rules/load.h"
#include "sandbox/settings.h"

static void add_required(struct ruleset *rules, const struct config_rule *required)
{
    g_autoptr(GPtrArray) pattern = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (size_t i = 0; i < json_array_size(required->pattern); i++)
        g_ptr_array_add(pattern, json_to_strv(json_array_get(required->pattern, i)));
    struct prefix_rule rule = {
        .pattern = (const char *const *const *)pattern->pdata,
        .length = pattern->len,
        .decision = DECISION_FORBIDDEN,
        .canonical_matching = required->canonical_matching,
        .justification = required->justification,
        .origin = { required->origin.path, required->origin.line },
    };
    for (enum decision decision = DECISION_FORBIDDEN; decision < DECISION_ALLOW; decision++) {
        if (strcmp(required->decision, decision_name(decision)) == 0)
            rule.decision = decision;
    }
    ruleset_add(rules, &rule);
}

/* At its first start in a home, Codex deletes the saved approvals of banned prefixes. */
static bool load_folder(struct ruleset *rules, config *config, const char *folder, GError **error)
{
    g_autofree char *own = g_build_filename(config->home, "rules", NULL);
    g_autofree char *mark = g_build_filename(config->home, SETTINGS_MIGRATION_MARK, NULL);
    bool is_pending = strcmp(folder, own) == 0 && !g_file_test(mark, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GArray) banned = g_array_new(false, false, sizeof(unsigned));
    if (!ruleset_load_folder(rules, folder, is_pending ? banned : NULL, error))
        return false;
    for (size_t i = 0; i < banned->len; i++) {
        const struct config_origin origin = { store_path(config, AMENDMENT_FILE, folder),
                                              g_array_index(banned, unsigned, i) };
        store_warn(config, origin,
                   "this saved rule allows nearly anything and does not count, as Codex deletes it "
                   "at its first start; move it to another rules file to keep it");
    }
    return true;
}

struct ruleset *gate_load_rules(config *config, const char *const *files, GError **error)
{
    g_autoptr(ruleset) rules = ruleset_new();
    for (size_t i = 0; files && files[i]; i++) {
        if (!ruleset_load_file(rules, files[i], error))
            return NULL;
    }
    for (size_t i = 0; !files && i < config->rules_folders->len; i++) {
        if (!load_folder(rules, config, config->rules_folders->pdata[i], error))
            return NULL;
    }
    for (size_t i = 0; i < config->required_rules->len; i++)
        add_required(rules, &g_array_index(config->required_rules, struct config_rule, i));
    return g_steal_pointer(&rules);
}

struct gate_context gate_context_for(const config *config, const struct ruleset *rules)
{
    return (struct gate_context){
        .policy = config->approval_policy,
        .rules = rules,
        .profile = config->profile,
        .allow_login_shell = config->allow_login_shell,
        .additional_permissions_enabled = config->features.exec_permission_approvals,
        .ignore_allow_rules = config->ignore_allow_rules,
    };
}
