#include "core/shell/plain.h"

#include <string.h>

#include "base/words.h"

const char *shell_base_name(const char *program)
{
    const char *slash = strrchr(program, '/');
    return slash ? slash + 1 : program;
}

bool shell_is_named(const char *program, const char *names)
{
    const char *name = shell_base_name(program);
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    return words_contain(names, stem);
}

const char *shell_script_of(const char *const *argv)
{
    if (!argv[0] || !argv[1] || !argv[2] || argv[3] || !words_contain("-c -lc", argv[1]))
        return NULL;
    return shell_is_named(argv[0], "bash zsh sh") ? argv[2] : NULL;
}

#define BLANKS " \t\r\v\f"
#define ENDS_WORD BLANKS "\n;&|<>()"

static bool at_continuation(const char *text)
{
    return text[0] == '\\' && (text[1] == '\n' || (text[1] == '\r' && text[2] == '\n'));
}

static const char *read_double_quoted(const char *text, GString *word)
{
    const char *end = text + strcspn(text, "\"$`\\");
    while (*end == '\\' && !strchr("$`\"\\\n", end[1]))
        end += 1 + strcspn(end + 1, "\"$`\\");
    if (*end != '"')
        return NULL;
    g_string_append_len(word, text, end - text);
    return end + 1;
}

static const char *read_piece(const char *text, GString *word)
{
    if (*text == '"')
        return read_double_quoted(text + 1, word);
    if (*text == '\'') {
        const char *end = strchr(text + 1, '\'');
        if (end)
            g_string_append_len(word, text + 1, end - text - 1);
        return end ? end + 1 : NULL;
    }
    size_t length = strcspn(text, ENDS_WORD "'\"*?[]{}~#^\\$`");
    if (length == 0 || *text == '=')
        return NULL;
    g_string_append_len(word, text, (gssize)length);
    return text + length;
}

const char *shell_read_plain_word(const char *text, GString *word)
{
    g_string_truncate(word, 0);
    do
        text = read_piece(text, word);
    while (text && !strchr(ENDS_WORD, *text) && !at_continuation(text));
    return text;
}

static bool is_number(const char *word)
{
    word += *word == '-';
    const char *digits = G_CSET_DIGITS;
    if (g_str_has_prefix(word, "0x"))
        word += 2;
    return *word && !word[strspn(word, digits)];
}

/* Codex's grammar takes a name before one of these for a variable, and then wants an assignment. */
static bool starts_with_variable(const char *word)
{
    const char *end = word;
    for (gunichar c; g_unichar_validate(c = g_utf8_get_char_validated(end, -1)) &&
                     (c == '_' || g_unichar_isalnum(c));)
        end = g_utf8_next_char(end);
    if (end == word || (end == word + 1 && *word == '_'))
        return false;
    return *end == '+' ? end[1] == '=' || end[1] == ':' : *end && strchr("=%@", *end);
}

static bool is_command_name(const char *word)
{
    static const char keywords[] = "! case declare export for function if local readonly select "
                                   "typeset unset unsetenv until while";
    return !is_number(word) && !starts_with_variable(word) && !words_contain(keywords, word);
}

/*
 * NULL if the script ends on a continuation. Codex loses the newlines just before one, so that it
 * reads "a", newline, backslash-newline, "b" as one command.
 */
static const char *skip_blanks(const char *text, const char *blanks)
{
    for (bool is_continued = false;; is_continued = true) {
        text += strspn(text, blanks);
        const char *ahead = text + strspn(text, "\r\n");
        if (!at_continuation(ahead))
            return is_continued && !*text ? NULL : text;
        text = strchr(ahead, '\n') + 1;
    }
}

static const char *read_command(const char *text, GString *word, GPtrArray *commands)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_full(8, g_free);
    do {
        const char *end = shell_read_plain_word(text, word);
        if (!end)
            return NULL;
        bool is_bare = (size_t)(end - text) == word->len;
        if (words->len == 0 && !(is_bare && is_command_name(word->str)))
            return NULL;
        g_ptr_array_add(words, g_strndup(word->str, word->len));
        text = skip_blanks(end, BLANKS);
    } while (text && !strchr("\n;&|", *text));
    g_ptr_array_add(words, NULL);
    g_ptr_array_add(commands, g_ptr_array_free(g_steal_pointer(&words), FALSE));
    return text;
}

GPtrArray *shell_split_plain(const char *script)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GString) word = g_string_new(NULL);
    bool needs_command = true;
    for (const char *text = script;;) {
        text = skip_blanks(text, BLANKS "\n");
        if (text && !*text && !needs_command)
            return g_steal_pointer(&commands);
        text = text ? read_command(text, word, commands) : NULL;
        if (!text)
            return NULL;
        needs_command = *text == '|' || *text == '&';
        if (needs_command && text[1] == text[0])
            text += 2;
        else if (*text == '&')
            return NULL;
        else if (*text)
            text++;
    }
}
