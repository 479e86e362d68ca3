#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "core/rules/load.h"

/* Codex's status for rules that do not load, which scripts written for it test. */
enum {
    STATUS_RULES_REJECTED = 1
};

static json_t *string_json(const char *text)
{
    g_autoptr(GString) bytes = g_string_new(text);
    for (const char *nul; (nul = strstr(bytes->str, RULES_NUL));)
        g_string_erase(g_string_overwrite_len(bytes, nul - bytes->str, "", 1), nul - bytes->str + 1,
                       1);
    json_t *string = json_stringn(bytes->str, bytes->len);
    return string ? string : json_string_lossy(bytes->str, bytes->len);
}

static json_t *match_json(const struct rule_match *match, char **argv, const char *cwd)
{
    const struct prefix_rule *rule = match->rule;
    g_autofree char *resolved = match->by_base_name ? ruleset_resolve_program(argv[0], cwd) : NULL;
    json_t *prefix = json_array();
    for (size_t i = 0; i < rule->length; i++)
        json_array_append_new(
            prefix, string_json(i == 0 && resolved ? strrchr(resolved, '/') + 1 : argv[i]));
    return json_pack("{s{so ss so* so*}}", "prefixRuleMatch", "matchedPrefix", prefix, "decision",
                     decision_name(rule->decision), "resolvedProgram",
                     resolved ? string_json(resolved) : NULL, "justification",
                     rule->justification ? string_json(rule->justification) : NULL);
}

static json_t *check(const struct ruleset *rules, char **argv, const char *cwd)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct rule_match));
    ruleset_match(rules, (const char *const *)argv, &(struct match_options){ .cwd = cwd }, matches);
    json_t *matched = json_array();
    enum decision strictest = DECISION_ALLOW;
    for (size_t i = 0; i < matches->len; i++) {
        const struct rule_match *match = &g_array_index(matches, struct rule_match, i);
        json_array_append_new(matched, match_json(match, argv, cwd));
        strictest = MIN(strictest, match->rule->decision);
    }
    return json_pack("{so ss*}", "matchedRules", matched, "decision",
                     matches->len > 0 ? decision_name(strictest) : NULL);
}

int command_execpolicy(int argc, char **argv)
{
    g_auto(GStrv) paths = NULL;
    gboolean pretty = FALSE, resolves = FALSE;
    const GOptionEntry options[] = {
        { "rules", 'r', 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, "A rules file; may be repeated",
          "FILE" },
        { "pretty", 0, 0, G_OPTION_ARG_NONE, &pretty, "Indent the JSON", NULL },
        { "resolve-host-executables", 0, 0, G_OPTION_ARG_NONE, &resolves,
          "Also match a program's path by its base name, as the agent does", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const struct cli_usage usage = {
        .operands = "-- COMMAND...",
        .summary =
            "Print, as JSON, the rules that match one command's words. It splits no script and\n"
            "applies no policy; 'permatrix explain' does.",
        .example = "permatrix execpolicy check --rules ~/.codex/rules/default.rules -- git push",
        .options = options,
        .options_first = true,
    };
    bool has_verb = argc > 1 && strcmp(argv[1], "check") == 0;
    argc -= has_verb;
    argv += has_verb;
    g_set_prgname("permatrix execpolicy check");
    cli_parse(&usage, &argc, &argv);
    if (!has_verb || !paths || argc < 2)
        return cli_fail(STATUS_BAD_INPUT,
                        "%s is missing; write: execpolicy check --rules FILE -- COMMAND...",
                        !has_verb ? "'check'"
                        : !paths  ? "--rules"
                                  : "the command");

    g_autoptr(GError) error = NULL;
    g_autoptr(ruleset) rules = ruleset_new();
    for (size_t i = 0; paths[i]; i++) {
        if (!ruleset_load_file(rules, paths[i], &error))
            return cli_fail(STATUS_RULES_REJECTED, "%s", error->message);
    }
    g_autofree char *cwd = resolves ? g_get_current_dir() : NULL;
    g_autoptr(json_t) result = check(rules, argv + 1, cwd);
    json_dumpf(result, stdout, pretty ? JSON_INDENT(2) : JSON_COMPACT);
    putchar('\n');
    return 0;
}
