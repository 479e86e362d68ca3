#include "core/rules/ruleset.h"

#include <string.h>

#include "core/rules/index.h"

struct ruleset *ruleset_new(void)
{
    struct ruleset *rules = g_new0(struct ruleset, 1);
    rules->text = g_string_chunk_new(1 << 16);
    rules->prefix_rules = g_ptr_array_new_with_free_func(g_free);
    rules->host_executables = g_ptr_array_new_with_free_func(g_free);
    rules->network_rules = g_ptr_array_new_with_free_func(g_free);
    rules->pins = g_hash_table_new(g_str_hash, g_str_equal);
    rules->all_pins = g_hash_table_new(g_str_hash, g_str_equal);
    rule_index_init(&rules->exact);
    rule_index_init(&rules->canonical);
    return rules;
}

void ruleset_free(struct ruleset *rules)
{
    if (!rules)
        return;
    rule_index_clear(&rules->exact);
    rule_index_clear(&rules->canonical);
    g_hash_table_unref(rules->pins);
    g_hash_table_unref(rules->all_pins);
    g_ptr_array_unref(rules->prefix_rules);
    g_ptr_array_unref(rules->host_executables);
    g_ptr_array_unref(rules->network_rules);
    g_string_chunk_free(rules->text);
    g_free(rules);
}

const char *decision_name(enum decision decision)
{
    static const char *const names[] = {
        [DECISION_FORBIDDEN] = "forbidden",
        [DECISION_PROMPT_USER] = "prompt-user",
        [DECISION_PROMPT] = "prompt",
        [DECISION_ALLOW] = "allow",
    };
    return names[decision];
}

static const char *keep(struct ruleset *rules, const char *text)
{
    return text ? g_string_chunk_insert(rules->text, text) : NULL;
}

static const char *keep_folded(struct ruleset *rules, const char *text)
{
    g_autofree char *folded = rule_token_fold(text);
    return keep(rules, folded);
}

static struct rule_origin keep_origin(struct ruleset *rules, struct rule_origin origin)
{
    if (g_strcmp0(origin.path, rules->latest_path) != 0)
        rules->latest_path = keep(rules, origin.path);
    origin.path = rules->latest_path;
    return origin;
}

/* Lays a pattern out at *space: its positions, then each position's list. */
static const char *const *const *copy_pattern(struct ruleset *rules, const struct prefix_rule *rule,
                                              const char *(*copy)(struct ruleset *, const char *),
                                              const void ***space)
{
    const void **positions = *space;
    *space += rule->length;
    for (size_t i = 0; i < rule->length; i++) {
        positions[i] = *space;
        for (const char *const *token = rule->pattern[i]; *token; token++)
            *(*space)++ = copy(rules, *token);
        *(*space)++ = NULL;
    }
    return (const char *const *const *)positions;
}

void ruleset_add(struct ruleset *rules, const struct prefix_rule *rule)
{
    size_t pointers = 0;
    for (size_t i = 0; i < rule->length; i++)
        pointers += g_strv_length((char **)rule->pattern[i]) + 2;
    if (rule->canonical_matching)
        pointers *= 2;

    struct stored_rule *stored = g_malloc(sizeof *stored + pointers * sizeof(void *));
    const void **space = stored->space;
    stored->rule = *rule;
    stored->rule.pattern = copy_pattern(rules, rule, keep, &space);
    stored->rule.justification = keep(rules, rule->justification);
    stored->rule.origin = keep_origin(rules, rule->origin);
    stored->compared = rule->canonical_matching ? copy_pattern(rules, rule, keep_folded, &space)
                                                : stored->rule.pattern;
    stored->order = rules->prefix_rules->len;
    g_ptr_array_add(rules->prefix_rules, stored);
    rule_index_add(rule->canonical_matching ? &rules->canonical : &rules->exact, stored);
}

void ruleset_allow(struct ruleset *rules, const char *const *prefix,
                   const struct rule_origin *origin)
{
    size_t length = g_strv_length((char **)prefix);
    g_autofree const char **tokens = g_new0(const char *, 2 * length);
    g_autofree const char *const **pattern = g_new(const char *const *, length);
    for (size_t i = 0; i < length; i++) {
        tokens[2 * i] = prefix[i];
        pattern[i] = &tokens[2 * i];
    }
    ruleset_add(rules, &(struct prefix_rule){ .pattern = pattern,
                                              .length = length,
                                              .decision = DECISION_ALLOW,
                                              .origin = *origin });
}

void ruleset_add_host_executable(struct ruleset *rules, const struct host_executable *entry)
{
    size_t count = g_strv_length((char **)entry->paths);
    struct host_executable *copy = g_malloc0(sizeof *copy + (count + 1) * sizeof(char *));
    const char **paths = (const char **)(copy + 1);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *folded = ruleset_resolve_program(entry->paths[i], "/");
        paths[i] = keep(rules, folded);
    }
    *copy = (struct host_executable){ keep(rules, entry->name), paths,
                                      keep_origin(rules, entry->origin) };
    g_ptr_array_add(rules->host_executables, copy);
    g_hash_table_insert(rules->all_pins, (char *)copy->name, copy);
    if (!entry->origin.through_symlink)
        g_hash_table_insert(rules->pins, (char *)copy->name, copy);
}

void ruleset_add_network_rule(struct ruleset *rules, const struct network_rule *rule)
{
    struct network_rule *copy = g_memdup2(rule, sizeof *rule);
    copy->host = keep(rules, rule->host);
    copy->justification = keep(rules, rule->justification);
    copy->origin = keep_origin(rules, rule->origin);
    g_ptr_array_add(rules->network_rules, copy);
}

const GPtrArray *ruleset_prefix_rules(const struct ruleset *rules)
{
    return rules->prefix_rules;
}

const GPtrArray *ruleset_host_executables(const struct ruleset *rules)
{
    return rules->host_executables;
}

const GPtrArray *ruleset_network_rules(const struct ruleset *rules)
{
    return rules->network_rules;
}

GStrv ruleset_hosts(const struct ruleset *rules, enum decision decision)
{
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    for (size_t i = rules->network_rules->len; i-- > 0;) {
        const struct network_rule *rule = rules->network_rules->pdata[i];
        bool counts = rule->decision == DECISION_FORBIDDEN ||
                      (rule->decision == DECISION_ALLOW && !rule->origin.through_symlink);
        if (counts && g_hash_table_add(settled, (char *)rule->host) && rule->decision == decision)
            g_strv_builder_add(hosts, rule->host);
    }
    return g_strv_builder_end(hosts);
}
