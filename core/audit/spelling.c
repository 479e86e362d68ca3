#include "core/audit/spelling.h"

#include "base/secret.h"
#include "base/text.h"
#include "core/shell/plain.h"

/* People seldom write a longer prefix by hand. */
#define MAX_WRITTEN_WORDS 4
#define MIN_SECRET_BYTES 7

const char **spelling_first(const struct prefix_rule *rule)
{
    const char **words = g_new0(const char *, rule->length + 1);
    for (size_t i = 0; i < rule->length; i++)
        words[i] = rule->pattern[i][0];
    return words;
}

bool spelling_numbered(const struct prefix_rule *rule, size_t number, const char **words)
{
    for (size_t i = 0; i < rule->length; i++) {
        size_t count = g_strv_length((char **)rule->pattern[i]);
        words[i] = rule->pattern[i][number % count];
        number /= count;
    }
    return number == 0;
}

const char *spelling_command(audit *audit, const char *const *words, size_t count)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (size_t i = 0; i < count && words[i]; i++) {
        g_autofree char *quoted = text_shell_word(words[i]);
        g_string_append(g_string_append(command, i > 0 ? " " : ""), quoted);
    }
    return g_string_chunk_insert(audit->strings, command->str);
}

const char *spelling_pattern(audit *audit, const char *const *words, size_t count)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (size_t i = 0; i < count && words[i]; i++) {
        g_autoptr(json_t) word = json_string_lossy(words[i], strlen(words[i]));
        json_append(g_string_append(pattern, i > 0 ? ", " : ""), word);
    }
    return audit_printf(audit, "[%s]", pattern->str);
}

const char *rule_command(audit *audit, const struct prefix_rule *rule)
{
    g_autofree const char **words = spelling_first(rule);
    return spelling_command(audit, words, SIZE_MAX);
}

bool rule_is_one_off(const struct prefix_rule *rule)
{
    if (rule->decision != DECISION_ALLOW || rule->justification)
        return false;
    bool is_specific = rule->length > MAX_WRITTEN_WORDS;
    for (size_t i = 0; i < rule->length; i++) {
        const char *word = rule->pattern[i][0];
        if (rule->pattern[i][1])
            return false;
        is_specific |= strstr(word, "/home/") || strstr(word, "/Users/") ||
                       strstr(word, "\\Users\\") || strstr(word, "://") ||
                       (i > 1 && strpbrk(word, " \n")) ||
                       (i > 0 && strlen(word) >= MIN_SECRET_BYTES && strpbrk(word, G_CSET_DIGITS) &&
                        !is_flag(word));
    }
    return is_specific;
}

bool rule_holds_secret(const struct prefix_rule *rule)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < rule->length; i++)
        for (const char *const *word = rule->pattern[i]; *word; word++)
            g_string_append(g_string_append_c(text, word == rule->pattern[i] ? ' ' : ';'), *word);
    return secret_is_in(text->str);
}

const char *rule_abridged(audit *audit, const struct prefix_rule *rule)
{
    g_autofree const char **words = spelling_first(rule);
    const char *script = shell_script_of(words);
    if (script)
        return audit_printf(audit, "%s '%.*s ...'", spelling_command(audit, words, 2),
                            (int)strspn(script, G_CSET_a_2_z), script);
    if (strpbrk(words[0], " ="))
        return "...";
    bool shows_second = words[1] && strlen(words[1]) <= 12 &&
                        words[1][strspn(words[1], "abcdefghijklmnopqrstuvwxyz")] == '\0';
    return audit_printf(audit, "%s%s", spelling_command(audit, words, 1 + shows_second),
                        words[1 + shows_second] ? " ..." : "");
}
