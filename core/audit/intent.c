/* Rules that were never meant to stand as they do: a saved secret, a forgotten decision. */
#include "core/audit/spelling.h"

bool check_secret(audit *audit, const struct prefix_rule *rule)
{
    if (!rule_holds_secret(rule))
        return false;
    audit_report(
        audit, HAZARD_SAVED_SECRET, &rule->origin, NO_EXAMPLE,
        "this rule holds what looks like a secret, in a file that sandboxed commands can read")
        ->example = rule_abridged(audit, rule);
    return true;
}

static bool reads_as_restriction(const char *justification)
{
    /* clang-format off */
    static const char restricts[] =
        "\\b(approv|confirm|ask\\b|prompt|forbid|prohibit|disallow|den(y|ied)|block(ed|s)?\\b"
        "|never|not allowed|must not|do not|don't|danger|destructive|permission"
        "|(needs?|requires?) (\\w+ )?review)";
    static const char relaxes[] =
        "\\b(no need|(no|without) (\\w+ )?(approval|confirm|prompt|asking)|(pre|auto)-?approv"
        "|(not|n't|never) (need|require|ask|prompt|write|modif|change|dangerous|destructive)"
        "|non-?destructive|(?<!not )safe|harmless|read-only)";
    static const char forbids[] = "\\b(never|not|don't)\\b.{0,200}\\bwithout\\b";
    /* clang-format on */
    static GRegex *regexes[3];
    const char *const patterns[] = { restricts, relaxes, forbids };
    bool found[G_N_ELEMENTS(patterns)];
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (!regexes[i])
            regexes[i] = g_regex_new(patterns[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        found[i] = g_regex_match(regexes[i], justification, 0, NULL);
    }
    return (found[0] && !found[1]) || found[2];
}

bool check_decision(audit *audit, const struct prefix_rule *rule)
{
    if (!rule->decision_omitted || !rule->justification ||
        !reads_as_restriction(rule->justification))
        return false;
    audit_report(
        audit, HAZARD_DECISION_FORGOTTEN, &rule->origin,
        audit_try(audit, rule_command(audit, rule)),
        "the justification reads like a restriction, but a rule without a decision allows");
    return true;
}
