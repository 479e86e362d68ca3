/* Rules files: the Starlark interpreter, the functions that define rules, and their index. */
#include "core/rules/load.h"
#include "tests/fuzz/support.h"

static void assert_matches_itself(const struct ruleset *rules, const struct prefix_rule *rule)
{
    g_autofree const char **argv = g_new0(const char *, rule->length + 1);
    for (size_t i = 0; i < rule->length; i++)
        argv[i] = rule->pattern[i][0];
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct rule_match));
    ruleset_match(rules, argv, &(struct match_options){ .cwd = "/", .exhaustive = true }, matches);
    g_assert(matches->len > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(ruleset) rules = ruleset_new();
    g_autoptr(GError) error = NULL;
    bool loaded = ruleset_load_text(rules, &(struct rule_origin){ .path = "fuzz.rules" },
                                    (const char *)data, size, NULL, &error);
    g_assert(loaded == !error);
    const GPtrArray *defined = ruleset_prefix_rules(rules);
    if (loaded && defined->len > 0)
        assert_matches_itself(rules, defined->pdata[defined->len - 1]);
    return 0;
}
