/* Rules that never decide anything, because others cover every command that they match. */

#include "core/audit/spelling.h"

/* A rule with more combinations of alternatives is taken to be needed. */
#define MAX_SPELLINGS 256

struct overlaps {
    audit *audit;
    GHashTable *uses;  /* a word -> how many patterns hold it */
    GHashTable *order; /* a rule -> its position */
    GArray *matches;
};

static size_t number_of(GHashTable *table, const void *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
}

static bool covers(const struct overlaps *overlaps, const struct prefix_rule *other,
                   const struct prefix_rule *rule)
{
    if (other->decision > rule->decision ||
        (rule->canonical_matching && !other->canonical_matching))
        return false;
    /* Of two equals, only the later is the needless one. */
    return other->decision < rule->decision || other->length < rule->length ||
           number_of(overlaps->order, other) < number_of(overlaps->order, rule);
}

/* The strictest other rule that covers the command, or NULL. */
static const struct prefix_rule *cover_of(struct overlaps *overlaps, const struct prefix_rule *rule,
                                          const char *const *words)
{
    const struct prefix_rule *strictest = NULL;
    g_array_set_size(overlaps->matches, 0);
    ruleset_match(overlaps->audit->rules, words, &(struct match_options){ 0 }, overlaps->matches);
    for (size_t i = 0; i < overlaps->matches->len; i++) {
        const struct prefix_rule *other =
            g_array_index(overlaps->matches, struct rule_match, i).rule;
        if (covers(overlaps, other, rule) && (!strictest || other->decision < strictest->decision))
            strictest = other;
    }
    return strictest;
}

/* Most rules are cleared by this spelling alone, which has the fewest others to compare with. */
static void spell_rarest(const struct overlaps *overlaps, const struct prefix_rule *rule,
                         const char **words)
{
    for (size_t i = 0; i < rule->length; i++)
        for (const char *const *word = rule->pattern[i] + 1; *word; word++)
            if (number_of(overlaps->uses, *word) < number_of(overlaps->uses, words[i]))
                words[i] = *word;
}

static void check_overlap(struct overlaps *overlaps, const struct prefix_rule *rule)
{
    audit *audit = overlaps->audit;
    g_autofree const char **words = spelling_first(rule);
    if (spelling_numbered(rule, MAX_SPELLINGS, words))
        return;
    spell_rarest(overlaps, rule, words);
    const struct prefix_rule *weakest = cover_of(overlaps, rule, words);
    for (size_t i = 0; weakest && spelling_numbered(rule, i, words); i++) {
        const struct prefix_rule *cover = cover_of(overlaps, rule, words);
        if (!cover || cover->decision > weakest->decision)
            weakest = cover;
    }
    if (!weakest || rule_holds_secret(rule))
        return;
    struct finding *finding = audit_report(
        audit, weakest->decision < rule->decision ? HAZARD_SHADOWED : HAZARD_REDUNDANT,
        &rule->origin, audit_try(audit, rule_command(audit, rule)),
        "this %s rule never decides: the %s rule at %s:%u covers it", decision_name(rule->decision),
        decision_name(weakest->decision), weakest->origin.path, weakest->origin.line);
    if (rule_is_one_off(rule))
        finding->example = rule_abridged(audit, rule);
}

void check_overlaps(audit *audit)
{
    const GPtrArray *rules = ruleset_prefix_rules(audit->rules);
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) order = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct rule_match));
    for (size_t i = 0; i < rules->len; i++) {
        const struct prefix_rule *rule = rules->pdata[i];
        g_hash_table_insert(order, (void *)rule, GSIZE_TO_POINTER(i));
        for (size_t position = 0; position < rule->length; position++)
            for (const char *const *word = rule->pattern[position]; *word; word++)
                g_hash_table_insert(uses, (char *)*word,
                                    GSIZE_TO_POINTER(number_of(uses, *word) + 1));
    }
    struct overlaps overlaps = { audit, uses, order, matches };
    for (size_t i = 0; i < rules->len; i++) {
        const struct prefix_rule *rule = rules->pdata[i];
        if (!rule->origin.through_symlink)
            check_overlap(&overlaps, rule);
    }
}
