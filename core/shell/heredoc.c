/* Here-documents. */
#include <string.h>

#include "core/shell/parser.h"

bool parser_read_heredoc_start(struct parser *parser, bool strips_tabs, struct shell_input *input)
{
    parser_skip_blanks(parser);
    const char *start = parser->next;
    g_autoptr(GString) word = g_string_new(NULL);
    if (!parser_at_word(parser) || !parser_read_word(parser, word))
        return false;
    braces_restore(word->str);
    /* A delimiter is not expanded, so with a mark in it the body's end cannot be found. */
    if (strchr(word->str, SHELL_UNKNOWN) || strchr(word->str, SHELL_OPTIONAL))
        return false;
    struct heredoc heredoc = {
        .delimiter = g_string_chunk_insert(parser->script->text, word->str),
        .strips_tabs = strips_tabs,
        .input = input,
    };
    for (const char *c = start; c < parser->next; c++)
        heredoc.is_quoted |= *c == '\'' || *c == '"' || (*c == '\\' && c[1] != '\n');
    if (parser->heredocs || parser->next[strspn(parser->next, " ")] == ';')
        parser_defeat_codex(parser);
    if (!parser->heredocs)
        parser->heredocs = g_array_new(FALSE, FALSE, sizeof heredoc);
    g_array_append_val(parser->heredocs, heredoc);
    return true;
}

/* Appends a line without its newline. An unquoted body's continued lines count as one. */
static void read_line(struct parser *parser, const struct heredoc *heredoc, GString *body)
{
    for (char c; (c = heredoc->is_quoted ? *parser->next : parser_peek(parser)) && c != '\n';) {
        size_t length = !heredoc->is_quoted && c == '\\' && parser->next[1] ? 2 : 1;
        g_string_append_len(body, parser->next, (gssize)length);
        parser->next += length;
    }
    parser->next += *parser->next == '\n';
}

/* False if the script ends before the delimiter. */
static bool read_body(struct parser *parser, const struct heredoc *heredoc, GString *body)
{
    g_autoptr(GString) line = g_string_new(NULL);
    while (*parser->next) {
        read_line(parser, heredoc, g_string_truncate(line, 0));
        const char *text = line->str + (heredoc->strips_tabs ? strspn(line->str, "\t") : 0);
        if (strcmp(text, heredoc->delimiter) == 0 || strcmp(line->str, heredoc->delimiter) == 0)
            return true;
        /* Releases of bash differ on whether "EOF)" ends a body inside $(...). */
        if (parser->in_substitution && strchr(text, ')') &&
            strncmp(text, heredoc->delimiter, strlen(heredoc->delimiter)) == 0)
            parser_note(parser, SYNTAX_ERROR);
        g_string_append(body, text);
        g_string_append_c(body, '\n');
    }
    return false;
}

static void read_heredoc(struct parser *parser, const struct heredoc *heredoc)
{
    g_autoptr(GString) body = g_string_new(NULL);
    if (!read_body(parser, heredoc, body)) {
        parser_note(parser, SYNTAX_ERROR);
        parser_defeat_codex(parser);
    }
    g_autoptr(GString) expanded = heredoc->is_quoted ? NULL : g_string_new(NULL);
    struct parser inner = parser_for(parser, body->str);
    inner.in_heredoc = true;
    if (expanded &&
        !(parser_spend(parser, body->len) && parser_read_quoted(&inner, '\0', expanded)))
        parser_note(parser, SYNTAX_ERROR);
    heredoc->input->text =
        g_string_chunk_insert(parser->script->text, expanded ? expanded->str : body->str);
}

void parser_read_heredoc_bodies(struct parser *parser)
{
    g_autoptr(GArray) heredocs = g_steal_pointer(&parser->heredocs);
    for (size_t i = 0; heredocs && i < heredocs->len; i++)
        read_heredoc(parser, &g_array_index(heredocs, struct heredoc, i));
}

void parser_close_heredocs(struct parser *parser)
{
    if (parser->heredocs) {
        parser_note(parser, SYNTAX_ERROR);
        parser_defeat_codex(parser);
    }
    g_clear_pointer(&parser->heredocs, g_array_unref);
}
