#include "core/agent/config_rules.h"

#include "core/rules/load.h"

static enum decision decision_of(const struct config_rule *required)
{
    if (strcmp(required->decision, decision_name(DECISION_PROMPT)) == 0)
        return DECISION_PROMPT;
    if (strcmp(required->decision, decision_name(DECISION_PROMPT_USER)) == 0)
        return DECISION_PROMPT_USER;
    return DECISION_FORBIDDEN;
}

static void add_required(struct ruleset *rules, const struct config_rule *required)
{
    g_autoptr(GPtrArray) pattern = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (size_t i = 0; i < json_array_size(required->pattern); i++)
        g_ptr_array_add(pattern, json_to_strv(json_array_get(required->pattern, i)));
    const struct prefix_rule rule = {
        .pattern = (const char *const *const *)pattern->pdata,
        .length = pattern->len,
        .decision = decision_of(required),
        .canonical_matching = required->canonical_matching,
        .justification = required->justification,
        .origin = { .path = required->origin.path, .line = required->origin.line },
    };
    ruleset_add(rules, &rule);
}

struct ruleset *config_load_rules(const config *config, GError **error)
{
    g_autoptr(ruleset) rules = ruleset_new();
    for (guint i = 0; i < config->rules_folders->len; i++) {
        if (!ruleset_load_folder(rules, config->rules_folders->pdata[i], error))
            return NULL;
    }
    for (guint i = 0; i < config->required_rules->len; i++)
        add_required(rules, &g_array_index(config->required_rules, struct config_rule, i));
    return g_steal_pointer(&rules);
}
