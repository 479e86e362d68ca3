#include "core/audit/private.h"

#include <stdbool.h>
#include <string.h>

#include "core/audit/programs.h"

#define MARK "[value]"
/* Quoting a word for a shell or a pattern adds only some of these, so its parts stay whole. */
#define SEPARATORS " \t\r\n\"'\\/=:,;|*()[]"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.:"

enum {
    MIN_VALUE_BYTES = 7,
    MIN_UNBROKEN_BYTES = 20,
    MAX_NAME_BYTES = 48,
    MAX_OPERATOR_BYTES = 3,
};

/* By a digit, a sign, changes of case or sheer length, which names of commands seldom have. */
static bool looks_like_value(const char *word, size_t length)
{
    if (length < MIN_VALUE_BYTES || g_str_has_prefix(word, "--"))
        return false;
    size_t humps = 0, unbroken = 0;
    for (size_t i = 0; i < length; i++) {
        humps += i > 0 && g_ascii_isupper(word[i]) && g_ascii_islower(word[i - 1]);
        unbroken = g_ascii_isalpha(word[i]) ? unbroken + 1 : 0;
        if (g_ascii_isdigit(word[i]) || strchr("!#%&+?@^", word[i]) || humps > 1 ||
            unbroken == MIN_UNBROKEN_BYTES)
            return true;
    }
    return false;
}

static bool is_versioned_program(const char *word)
{
    g_autofree char *family = program_family(word);
    return strlen(word) - strlen(family) <= strlen("3.12") && program_is_known(family);
}

GHashTable *private_words_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void private_words_collect(GHashTable *words, const char *text)
{
    while (*(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        g_autofree char *word = looks_like_value(text, length) ? g_strndup(text, length) : NULL;
        if (word && !is_versioned_program(word))
            g_hash_table_add(words, g_steal_pointer(&word));
        text += length;
    }
}

char *private_words_hide(GHashTable *words, const char *text)
{
    GString *shown = g_string_sized_new(strlen(text));
    while (*text) {
        size_t gap = strspn(text, SEPARATORS), length = strcspn(text + gap, SEPARATORS);
        size_t start = shown->len + gap;
        g_string_append_len(shown, text, (gssize)(gap + length));
        if (length >= MIN_VALUE_BYTES && g_hash_table_contains(words, shown->str + start))
            g_string_append(g_string_truncate(shown, start), MARK);
        text += gap + length;
    }
    return g_string_free(shown, false);
}

/* The length of the name or operator that a quotation starts with; 0 if it is neither. */
static size_t harmless_length(const char *quoted)
{
    size_t length = strspn(quoted, NAME_CHARACTERS);
    if (length == 0)
        length = strcspn(quoted, "'") <= MAX_OPERATOR_BYTES ? strcspn(quoted, "'") : 0;
    return length > MAX_NAME_BYTES || looks_like_value(quoted, length) ? 0 : length;
}

char *private_quotations_hide(const char *message)
{
    for (const char *open = message; (open = strchr(open, '\'')); open++) {
        if (open > message && open[-1] != ' ')
            continue;
        const char *rest = open + 1 + harmless_length(open + 1);
        if (*rest == '\'' && strchr(" ;,:.?)", rest[1])) {
            open = rest;
            continue;
        }
        /* The user's text may hold quotes itself, or be cut off, so only the last one ends it. */
        const char *close = strrchr(rest, '\'');
        return g_strdup_printf("%.*s%s...%s", (int)(rest - message), message,
                               *rest == ' ' ? " " : "", close ? close : "'");
    }
    return g_strdup(message);
}
