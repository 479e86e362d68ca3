#include "base/text.h"

#include <stdint.h>
#include <string.h>

enum {
    SUGGEST_MAX_BYTES = 64,
    SUGGEST_MAX_LISTED = 24,
};

static bool is_hidden(gunichar c)
{
    bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_iscntrl(c) || reorders || c == 0x2028 || c == 0x2029 || c == 0xfffe ||
           c == 0xffff;
}

static char *escape_hidden(const char *text, const char *kept)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (!is_hidden(c) || (c < 0x80 && strchr(kept, (int)c)))
            g_string_append_unichar(out, c);
        else if (c == '\n')
            g_string_append(out, "\\n");
        else if (c < 0x100)
            g_string_append_printf(out, "\\x%02x", c);
        else
            g_string_append_printf(out, "\\u%04x", c);
    }
    return g_string_free(out, FALSE);
}

char *text_printable(const char *text)
{
    return escape_hidden(text, "\n\t");
}

char *text_one_line(const char *text)
{
    return escape_hidden(text, "");
}

char *text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+@%:,./";
    return *word && word[strspn(word, plain)] == '\0' ? g_strdup(word) : g_shell_quote(word);
}

char *text_shell_command(const char *const *words)
{
    GString *command = g_string_new(NULL);
    for (size_t i = 0; words[i]; i++) {
        g_autofree char *word = text_shell_word(words[i]);
        if (i > 0)
            g_string_append_c(command, ' ');
        g_string_append(command, word);
    }
    return g_string_free(command, FALSE);
}

static bool same_letter(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Two letters in each other's place are one slip. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strlen(from), columns = strlen(to);
    if (rows > SUGGEST_MAX_BYTES || columns > SUGGEST_MAX_BYTES)
        return SIZE_MAX;
    unsigned char cost[SUGGEST_MAX_BYTES + 1][SUGGEST_MAX_BYTES + 1] = { { 0 } };
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0)
                least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                            cost[i - 1][j - 1] + !same_letter(from[i - 1], to[j - 1]));
            if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
                same_letter(from[i - 2], to[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)least;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *name, const char *const *choices)
{
    const char *nearest = NULL;
    size_t least = strlen(name) / 4 + 2;
    for (size_t i = 0; choices[i]; i++) {
        size_t distance = edit_distance(name, choices[i]);
        if (distance < least) {
            least = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

char *text_suggest(const char *name, const char *const *choices)
{
    const char *nearest = text_nearest(name, choices);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);

    GString *list = g_string_new(choices[0] ? "use one of: " : "none is defined");
    for (size_t i = 0; choices[i]; i++) {
        if (i == SUGGEST_MAX_LISTED) {
            g_string_append(list, ", ...");
            break;
        }
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", choices[i]);
    }
    return g_string_free(list, FALSE);
}

int text_compare_indirect(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
