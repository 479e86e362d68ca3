/* Rules that do not say what their author meant. */
#include "base/words.h"
#include "core/audit/private.h"
#include "core/audit/programs.h"
#include "core/audit/spelling.h"
#include "core/shell/plain.h"

/* Their arguments are patterns or text, and so are quoted. */
#define TEXT_TOOLS "rg grep egrep find fd sed awk jq yq echo printf curl psql sqlite3 ssh"

bool check_secret(audit *audit, const struct prefix_rule *rule)
{
    if (!rule_holds_secret(rule))
        return false;
    audit_report(
        audit, HAZARD_SAVED_SECRET, &rule->origin, NO_TRIAL,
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

/* A mistaken allow that matches nothing only fails to loosen. */
static bool report_mistake(audit *audit, enum hazard hazard, const struct prefix_rule *rule,
                           const char *example, const char *message, const char *fix)
{
    struct example tried = audit_try(audit, example);
    struct finding *finding = audit_report(audit, hazard, &rule->origin, tried, "%s", message);
    if (fix)
        finding->fix = fix;
    if (rule->decision == DECISION_ALLOW
            ? tried.predicted != FATE_UNSANDBOXED || hazard == HAZARD_NEVER_MATCHES
            : !fate_escapes(tried.predicted, rule))
        finding->severity = SEVERITY_WARNING;
    if (rule_is_one_off(rule)) {
        finding->example = rule_abridged(audit, rule);
        finding->fix = "delete the rule";
    }
    return true;
}

static bool looks_like_command(const char *const *alternatives)
{
    if (!alternatives[1] || is_flag(alternatives[0]))
        return false;
    for (const char *const *word = alternatives + 1; *word; word++)
        if (is_flag(*word))
            return true;
    return words_contain(PROGRAMS_WITH_SUBCOMMANDS, alternatives[0]) &&
           subcommand_is_known(alternatives[1]);
}

static bool check_nested(audit *audit, const struct prefix_rule *rule)
{
    const char *const *first = rule->pattern[0];
    if (!looks_like_command(first))
        return false;
    for (const char *const *word = first + 1; *word; word++)
        private_words_collect(audit->private_words, *word);
    const char *fix =
        audit_printf(audit, "write pattern = %s%s", spelling_pattern(audit, first, SIZE_MAX),
                     rule->length > 1 ? ", with a rule of its own for each command" : "");
    if (rule->length > 1)
        return report_mistake(
            audit, HAZARD_MISPLACED_BRACKETS, rule, spelling_command(audit, first, SIZE_MAX),
            "each inner list is read as the alternatives for one word, not as a command", fix);
    return report_mistake(
        audit, HAZARD_MISPLACED_BRACKETS, rule,
        audit_printf(audit, "%s anything", spelling_command(audit, first, 1)),
        audit_printf(audit, "the inner list is read as alternatives, so the rule covers all of %s",
                     first[0]),
        fix);
}

/* ["git", ["push", "--force"]] */
static bool check_nested_flag(audit *audit, const struct prefix_rule *rule, const char **words)
{
    const char *const *second = rule->length == 2 ? rule->pattern[1] : NULL;
    if (!second || !second[1] || !subcommand_is_known(second[0]) || !is_flag(second[1]) ||
        words_contain("--version --help -v -V -h -c -C", second[1]))
        return false;
    const char *const meant[] = { words[0], second[0], second[1], NULL };
    return report_mistake(
        audit, HAZARD_MISPLACED_BRACKETS, rule, spelling_command(audit, words, SIZE_MAX),
        audit_printf(audit,
                     "the inner list is read as alternatives, so the rule matches without %s",
                     second[1]),
        audit_printf(audit, "write pattern = %s", spelling_pattern(audit, meant, SIZE_MAX)));
}

static bool all_are(const char *const *words, bool (*is_known)(const char *))
{
    while (*words && is_known(*words))
        words++;
    return !*words;
}

static bool lists_programs(const char *const *words)
{
    if (!words[1] || !all_are(words, program_is_known))
        return false;
    /* Some take a program's name as their argument, or have a subcommand of that name. */
    if (words_contain(PROGRAMS_LAUNCHERS " su kill pkill killall uv rg grep echo", words[0]))
        return false;
    return !words_contain(PROGRAMS_WITH_SUBCOMMANDS, words[0]) ||
           words_contain(PROGRAMS_WITH_SUBCOMMANDS, words[1]);
}

static bool check_flat(audit *audit, const struct prefix_rule *rule, const char **words)
{
    bool is_programs = lists_programs(words);
    bool is_subcommands =
        rule->length > 2 && strcmp(words[0], "git") == 0 &&
        all_are(words + 1, subcommand_is_known) &&
        words_contain("status diff log show push pull fetch commit reset clean", words[1]) &&
        !words_contain("test build release deploy", words[2]);
    if (!is_programs && !is_subcommands)
        return false;
    const char *fix = audit_printf(audit, "write pattern = [%s%s]", is_programs ? "" : "\"git\", ",
                                   spelling_pattern(audit, words + !is_programs, SIZE_MAX));
    const char *example =
        audit_printf(audit, "%s%s", is_programs ? "" : "git ", words[rule->length - 1]);
    return report_mistake(audit, HAZARD_MISPLACED_BRACKETS, rule, example,
                          audit_printf(audit,
                                       "a flat list is one command, so the rule matches only '%s'",
                                       spelling_command(audit, words, SIZE_MAX)),
                          fix);
}

static bool check_whole_script(audit *audit, const struct prefix_rule *rule, const char *script)
{
    g_autoptr(GPtrArray) commands = shell_split_plain(script);
    return commands &&
           report_mistake(
               audit, HAZARD_NEVER_MATCHES, rule, g_string_chunk_insert(audit->strings, script),
               "Codex splits this script into its commands, so a rule for the whole never matches",
               audit_printf(audit, "write a rule for each command, such as pattern = %s",
                            spelling_pattern(audit, commands->pdata[0], SIZE_MAX)));
}

/* Why the word at that position will not match the command as people write it; or NULL. */
static const char *flaw_of(const struct prefix_rule *rule, size_t position, const char *word)
{
    const char *program = rule->pattern[0][0];
    /* An option's value, a pattern or a program's text, which is quoted and does match. */
    bool is_quoted = position > 0 && (words_contain(TEXT_TOOLS, program) ||
                                      (is_flag(rule->pattern[position - 1][0]) &&
                                       (rule->decision == DECISION_ALLOW || strchr(word, ' '))));
    if (strchr(word, '\\') || (position == 0 && word[0] == '/' && strchr(word, ' ')))
        return NULL;
    if (words_contain("| || && > >> < 2>&1 &", word) ||
        (position == 0 && strchr(word, '=') && !strchr(word, ' ')))
        return "is shell syntax, which is never a word of a command";
    if (word[0] == '~' || (!is_quoted && !strchr(word, ' ') && strpbrk(word, "~$")))
        return "is expanded by the shell, and Codex applies no rule to a script that expands "
               "anything";
    if (strcmp(word, "*") == 0 || (!is_quoted && !strchr(word, ' ') && strchr(word, '*')))
        return "is compared as it stands: there are no wildcards";
    if (strchr(word, ' ') &&
        (position == 0 ||
         (!is_quoted &&
          (is_flag(word) || (position == 1 && words_contain(PROGRAMS_WITH_SUBCOMMANDS, program))))))
        return "is several words in one, and a command is compared word by word";
    size_t size = strlen(word);
    if (position + 1 == rule->length && size > 1 && strcmp(word, "--") != 0 &&
        (g_str_has_suffix(word, "://") || (strchr(":=", word[size - 1]) && !is_quoted) ||
         (word[size - 1] == '-' && !is_quoted) ||
         (word[size - 1] == '/' && rule->decision != DECISION_ALLOW)))
        return "is the start of a word, but only whole words match";
    return NULL;
}

/* The command that the author would expect to match: unquoted, with wildcards and stubs filled. */
static const char *intended_command(audit *audit, const char **words)
{
    g_autofree char *joined = g_strjoinv(" ", (char **)words);
    g_autoptr(GString) command = g_string_new(joined);
    g_string_replace(command, "*", "example", 0);
    if (strchr(":=/-", command->str[command->len - 1]))
        g_string_append(command, "example");
    /* The filling has made new words of the rule's. */
    private_words_collect(audit->private_words, strchrnul(command->str, ' '));
    return g_string_chunk_insert(audit->strings, command->str);
}

static bool check_words(audit *audit, const struct prefix_rule *rule, const char **words)
{
    for (size_t i = 0; i < rule->length; i++) {
        for (const char *const *word = rule->pattern[i]; *word; word++) {
            const char *flaw = flaw_of(rule, i, *word);
            if (!flaw)
                continue;
            words[i] = *word;
            const char *example = intended_command(audit, words);
            g_autoptr(GPtrArray) split = strchr(*word, ' ') ? shell_split_plain(example) : NULL;
            const char *fix = split && split->len == 1
                                  ? audit_printf(audit, "write pattern = %s",
                                                 spelling_pattern(audit, split->pdata[0], SIZE_MAX))
                              : i == 0 ? "start the pattern with the program's own name"
                                       : NULL;
            const char *shown = rule_is_one_off(rule) ? audit_printf(audit, "word %zu", i + 1)
                                                      : audit_printf(audit, "'%s'", *word);
            return report_mistake(audit, HAZARD_NEVER_MATCHES, rule, example,
                                  audit_printf(audit, "%s %s", shown, flaw), fix);
        }
    }
    return false;
}

bool check_pattern(audit *audit, const struct prefix_rule *rule)
{
    g_autofree const char **words = spelling_first(rule);
    if (check_decision(audit, rule) || check_nested(audit, rule) ||
        check_nested_flag(audit, rule, words))
        return true;
    const char *script = shell_script_of(words);
    if (script)
        return check_whole_script(audit, rule, script);
    return check_flat(audit, rule, words) || check_words(audit, rule, words);
}
