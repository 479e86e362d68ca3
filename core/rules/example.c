#include "core/rules/example.h"

#include <string.h>

#define BLANKS " \t\n"

static const char *read_word(const char *text, GString *word)
{
    for (char quote = '\0'; quote || !strchr(BLANKS, *text); text++) {
        if (!*text || (*text == '\\' && !text[1]))
            return NULL;
        if (quote ? *text == quote : *text == '\'' || *text == '"') {
            quote = (char)(quote ? '\0' : *text);
        } else if (*text == '\\' && (!quote || (quote == '"' && strchr("$`\"\\\n", text[1])))) {
            if (*++text != '\n')
                g_string_append_c(word, *text);
        } else {
            g_string_append_c(word, *text);
        }
    }
    return text;
}

GStrv example_split(const char *line)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) word = g_string_new(NULL);
    while (*(line += strspn(line, BLANKS))) {
        if (*line == '#') {
            line = strchrnul(line, '\n');
            continue;
        }
        line = read_word(line, g_string_truncate(word, 0));
        if (!line)
            return NULL;
        g_strv_builder_add(builder, word->str);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return words[0] ? g_steal_pointer(&words) : NULL;
}
