/* Brace expansion, by which "{rm,-rf,x}" is a command of three words. */
#include <string.h>

#include "core/shell/parser.h"

/* Short words cost more than their bytes. */
enum {
    WORD_OVERHEAD_BYTES = 16
};

void braces_restore(char *word)
{
    for (; *word; word++) {
        if (*word == BRACE_OPEN)
            *word = '{';
        else if (*word == BRACE_COMMA)
            *word = ',';
        else if (*word == BRACE_CLOSE)
            *word = '}';
    }
}

/* The comma or closing brace that ends the alternative at text, or the end of the word. */
static const char *alternative_end(const char *text)
{
    for (size_t depth = 0; *text; text++) {
        if (depth == 0 && (*text == BRACE_COMMA || *text == BRACE_CLOSE))
            break;
        depth += (*text == BRACE_OPEN) - (*text == BRACE_CLOSE);
    }
    return text;
}

/* Adds what "a..e" or "1..9..2" stands for. Numbers name no program or option, so one mark does. */
static void add_sequence(const char *text, size_t length, GPtrArray *choices)
{
    if (length < strlen("a..b") || !memmem(text, length, "..", 2))
        return;
    const char *digits = G_CSET_DIGITS ".+-";
    if (strspn(text, digits) == length) {
        g_ptr_array_add(choices, g_strnfill(1, SHELL_UNKNOWN));
    } else if (g_ascii_isalpha(text[0]) && text[1] == '.' && g_ascii_isalpha(text[3]) &&
               (length == 4 || (text[4] == '.' && strspn(text + 4, digits) == length - 4))) {
        int step =
            length > 6 ? (int)MIN(g_ascii_strtoull(text + 6 + (text[6] == '-'), NULL, 10), 127) : 1;
        int direction = text[0] <= text[3] ? 1 : -1;
        for (int c = (int)text[0]; (text[3] - c) * direction >= 0; c += MAX(step, 1) * direction)
            g_ptr_array_add(choices, g_strnfill(1, (char)c));
    }
}

/* Fills choices if the brace at open starts an expansion, and returns where the search ended. */
static const char *read_choices(const char *open, GPtrArray *choices)
{
    const char *start = open + 1, *end = alternative_end(start);
    if (*end == BRACE_CLOSE)
        add_sequence(start, end - start, choices);
    if (choices->len > 0)
        return end;
    /* Before the first comma a closing brace is text: "{a},b}" is "a}" and "b". */
    while (*end == BRACE_CLOSE && end > open + 1)
        end = alternative_end(end + 1);
    for (; *end == BRACE_COMMA; end = alternative_end(start)) {
        g_ptr_array_add(choices, g_strndup(start, end - start));
        start = end + 1;
    }
    if (choices->len > 0 && *end)
        g_ptr_array_add(choices, g_strndup(start, end - start));
    else
        g_ptr_array_set_size(choices, 0);
    return end;
}

static void add_word(struct parser *parser, const char *word, GPtrArray *words)
{
    char *kept = g_string_chunk_insert(parser->script->text, word);
    braces_restore(kept);
    g_ptr_array_add(words, kept);
}

/* Pushes what the word's first expansion gives, last first. False if it has none. */
static bool expand_first(struct parser *parser, const char *word, GPtrArray *pending)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
    for (const char *open = word; (open = strchr(open, BRACE_OPEN)); open++) {
        const char *close = read_choices(open, choices);
        if (!parser_spend(parser, close - open))
            return true;
        for (size_t i = choices->len; i-- > 0;) {
            char *next = g_strdup_printf("%.*s%s%s", (int)(open - word), word,
                                         (char *)choices->pdata[i], close + 1);
            g_ptr_array_add(pending, next);
            if (!parser_spend(parser, strlen(next) + WORD_OVERHEAD_BYTES))
                break;
        }
        if (choices->len > 0)
            return true;
    }
    return false;
}

/* Braces are expanded first, so "$x{a,b}" and "{a,$}x" make expansions that were not written. */
static bool may_form_expansion(const char *word)
{
    for (; *word; word++) {
        if ((word[0] == SHELL_OPTIONAL && word[1] == BRACE_OPEN) ||
            (word[0] == '$' && (word[1] == BRACE_COMMA || word[1] == BRACE_CLOSE)))
            return true;
    }
    return false;
}

bool parser_expand_braces(struct parser *parser, const char *word, GPtrArray *words)
{
    if (!strchr(word, BRACE_OPEN)) {
        add_word(parser, word, words);
        return true;
    }
    if (may_form_expansion(word))
        parser_note(parser, SYNTAX_ERROR);
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(word));
    while (pending->len > 0 && parser->script->syntax != SYNTAX_TOO_COMPLEX) {
        g_autofree char *next = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!expand_first(parser, next, pending) && *next)
            add_word(parser, next, words);
    }
    return parser->script->syntax != SYNTAX_TOO_COMPLEX;
}
