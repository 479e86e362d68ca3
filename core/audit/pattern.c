/* Patterns that do not say what their author meant. */
#include "base/words.h"
#include "core/audit/private.h"
#include "core/audit/programs.h"
#include "core/audit/spelling.h"
#include "core/shell/plain.h"

/* Their arguments are patterns or text, and so are quoted. */
#define TEXT_TOOLS "rg grep egrep find fd sed awk jq yq echo printf curl psql sqlite3 ssh"

/* A fix spells out no more rules than this. */
#define MAX_ADVISED 8

/* Why the word at that position will not match the command as people write it; or NULL. */
static const char *flaw_of(const char *const *words, size_t position, enum decision decision)
{
    const char *program = words[0], *word = words[position];
    /* An option's value, a pattern or a program's text, which is quoted and does match. */
    bool is_quoted =
        position > 0 &&
        (words_contain(TEXT_TOOLS, program) ||
         (is_flag(words[position - 1]) && (decision == DECISION_ALLOW || strchr(word, ' '))));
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
    if (!words[position + 1] && size > 1 && !words_contain("-- :/ ./ ../", word) &&
        (g_str_has_suffix(word, "://") || (strchr(":=", word[size - 1]) && !is_quoted) ||
         (word[size - 1] == '-' && !is_quoted) ||
         (word[size - 1] == '/' && decision != DECISION_ALLOW)))
        return "is the start of a word, but only whole words match";
    return NULL;
}

/* The pattern for a command in one text, up to its first flawed word. NULL if none is left. */
static const char *pattern_for(audit *audit, const char *command, enum decision decision)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return NULL;
    size_t sound = 0;
    while (words[sound] && !flaw_of((const char *const *)words, sound, decision))
        sound++;
    return sound > 0 ? spelling_pattern(audit, (const char *const *)words, sound) : NULL;
}

/* The fix that gives each of the commands a rule, or NULL if one can have none. */
static const char *advise(audit *audit, const GPtrArray *commands, enum decision decision)
{
    g_autoptr(GString) fix =
        g_string_new(commands->len > 1 ? "write a rule for each command:" : "write");
    for (size_t i = 0; i < MIN(commands->len, MAX_ADVISED); i++) {
        const char *pattern = pattern_for(audit, commands->pdata[i], decision);
        if (!pattern)
            return NULL;
        g_string_append_printf(fix, "%s pattern = %s", i > 0 ? "," : "", pattern);
    }
    return audit_printf(audit, "%s%s", fix->str, commands->len > MAX_ADVISED ? ", and so on" : "");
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
        /* Codex saved it so, and nobody counts on it. */
        if (hazard == HAZARD_NEVER_MATCHES)
            finding->severity = SEVERITY_NOTE;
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

/* Whether the text's first word is a well-known program. mkfs.ext4 counts as mkfs. */
static bool starts_with_program(const char *text)
{
    g_autofree char *name = g_strndup(text, strcspn(text, " "));
    return program_is_known(name) || g_str_has_prefix(name, "mkfs.");
}

/* ["curl", "wget"]. After two programs in a row the others need not be known ones. */
static bool lists_programs(const char *const *words)
{
    if (!words[1] || !starts_with_program(words[0]) || !starts_with_program(words[1]))
        return false;
    for (const char *const *word = words; *word; word++)
        if (is_flag(*word) || (*word)[strcspn(*word, " /")] == '/')
            return false;
    /* Some take a program's name as their argument, or have a subcommand of that name. */
    if (words_contain(PROGRAMS_LAUNCHERS " su pkill killall uv rg grep echo", words[0]) ||
        g_str_has_suffix(words[0], " run") || g_str_has_suffix(words[0], " exec"))
        return false;
    return !words_contain(PROGRAMS_WITH_SUBCOMMANDS, words[0]) ||
           words_contain(PROGRAMS_WITH_SUBCOMMANDS, words[1]);
}

/* ["git", "status", "diff"] */
static bool lists_subcommands(const char *const *words)
{
    return strcmp(words[0], "git") == 0 && words[1] && words[2] &&
           all_are(words + 1, subcommand_is_known) &&
           words_contain("status diff log show push pull fetch commit reset clean", words[1]) &&
           !words_contain("test build release deploy", words[2]);
}

/* Whether the word at a later position is the start of another command, not an argument. */
static bool starts_command(const char *const *words, size_t position)
{
    const char *word = words[position], *next = words[position + 1];
    /* ["helm", "uninstall", "helm", "rollback"]; but some subcommands take a program's name. */
    if (!strchr(words[0], ' '))
        return position > 1 && strcmp(word, words[0]) == 0 && next && !is_flag(next) &&
               words_contain(PROGRAMS_WITH_SUBCOMMANDS, word) &&
               !words_contain("run exec x dlx install i add update upgrade", words[1]);
    /* ["helm uninstall", "helm rollback"], but not ["git push", "origin main"]. */
    return !is_flag(words[position - 1]) && strchr(word, ' ') &&
           (strncmp(word, words[0], strcspn(words[0], " ") + 1) == 0 || starts_with_program(word));
}

/* Appends the commands that a list of words was meant to be, each as one text. */
static void add_meant_commands(GPtrArray *commands, const char *const *words)
{
    bool each_is_one = lists_programs(words);
    for (size_t i = 0; words[i];) {
        GString *command = g_string_new(words[i++]);
        while (words[i] && !each_is_one && !starts_command(words, i))
            g_string_append(g_string_append_c(command, ' '), words[i++]);
        g_ptr_array_add(commands, g_string_free(command, false));
    }
}

/* Of all the rule's spellings, as far as a fix lists them. */
static GPtrArray *meant_commands(const struct prefix_rule *rule)
{
    GPtrArray *commands = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **words = spelling_first(rule);
    for (size_t i = 0; commands->len <= MAX_ADVISED && spelling_numbered(rule, i, words); i++)
        add_meant_commands(commands, words);
    return commands;
}

static bool report_flat(audit *audit, const struct prefix_rule *rule, const char *example,
                        const char *fix)
{
    return report_mistake(audit, HAZARD_MISPLACED_BRACKETS, rule, example,
                          audit_printf(audit,
                                       "a flat list is one command, so the rule matches only '%s'",
                                       rule_command(audit, rule)),
                          fix);
}

static bool is_one_word(const char *text)
{
    return !strchr(text, ' ');
}

/* Several commands, written as the words of one. */
static bool check_flat(audit *audit, const struct prefix_rule *rule, const char **words)
{
    const char *last = words[rule->length - 1];
    if (lists_subcommands(words))
        return report_flat(audit, rule, audit_printf(audit, "git %s", last),
                           audit_printf(audit, "write pattern = [\"git\", %s]",
                                        spelling_pattern(audit, words + 1, SIZE_MAX)));
    if (lists_programs(words) && all_are(words, is_one_word))
        return report_flat(
            audit, rule, spelling_command(audit, &last, 1),
            audit_printf(audit, "write pattern = [%s]", spelling_pattern(audit, words, SIZE_MAX)));
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    add_meant_commands(commands, words);
    /* check_words has the better message for a first word that is itself a command. */
    if (commands->len == 1 || !is_one_word(words[0]) || rule_is_one_off(rule))
        return false;
    return report_flat(audit, rule, audit_printf(audit, "%s", (char *)commands->pdata[0]),
                       advise(audit, commands, rule->decision));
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

/* The command that the author would expect to match: unquoted, with wildcards and stubs filled. */
static const char *intended_command(audit *audit, const char **words)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
    add_meant_commands(commands, words);
    g_autoptr(GString) command = g_string_new(commands->pdata[0]);
    g_string_replace(command, "*", "example", 0);
    if (strchr(":=/-", command->str[command->len - 1]))
        g_string_append(command, "example");
    /* The filling has made new words of the rule's. */
    private_words_collect(audit->private_words, strchrnul(command->str, ' '));
    return g_string_chunk_insert(audit->strings, command->str);
}

static bool report_word(audit *audit, const struct prefix_rule *rule, const char **words,
                        size_t position, const char *flaw)
{
    g_autoptr(GPtrArray) commands = meant_commands(rule);
    const char *fix = is_one_word(words[position]) ? NULL : advise(audit, commands, rule->decision);
    if (!fix && position == 0)
        fix = "start the pattern with the program's own name";
    const char *shown = rule_is_one_off(rule) ? audit_printf(audit, "word %zu", position + 1)
                                              : audit_printf(audit, "'%s'", words[position]);
    return report_mistake(audit, HAZARD_NEVER_MATCHES, rule, intended_command(audit, words),
                          audit_printf(audit, "%s %s", shown, flaw), fix);
}

static bool check_words(audit *audit, const struct prefix_rule *rule, const char **words)
{
    for (size_t i = 0; i < rule->length; i++) {
        for (const char *const *word = rule->pattern[i]; *word; word++) {
            words[i] = *word;
            const char *flaw = flaw_of(words, i, rule->decision);
            if (flaw)
                return report_word(audit, rule, words, i, flaw);
        }
        words[i] = rule->pattern[i][0];
    }
    return false;
}

bool check_pattern(audit *audit, const struct prefix_rule *rule)
{
    g_autofree const char **words = spelling_first(rule);
    if (check_nested(audit, rule) || check_nested_flag(audit, rule, words))
        return true;
    const char *script = shell_script_of(words);
    if (script)
        return check_whole_script(audit, rule, script);
    return check_flat(audit, rule, words) || check_words(audit, rule, words);
}
