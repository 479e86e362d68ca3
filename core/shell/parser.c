#include "core/shell/parser.h"

#include <string.h>

enum {
    BUDGET_FLOOR_BYTES = 1 << 20,
    BUDGET_PER_BYTE = 16
};

size_t shell_budget(const char *text)
{
    return BUDGET_FLOOR_BYTES + BUDGET_PER_BYTE * strlen(text);
}

bool shell_budget_spend(size_t *budget, size_t bytes)
{
    *budget -= MIN(*budget, bytes);
    return *budget > 0;
}

void parser_note(struct parser *parser, enum shell_syntax syntax)
{
    parser->script->syntax = MAX(parser->script->syntax, syntax);
}

bool parser_defeat_codex(struct parser *parser)
{
    parser->script->defeats_codex |= !parser->is_hidden_from_codex;
    return true;
}

bool parser_spend(struct parser *parser, size_t bytes)
{
    if (shell_budget_spend(parser->budget, bytes))
        return true;
    parser_note(parser, SYNTAX_TOO_COMPLEX);
    return false;
}

bool parser_nest(struct parser *parser, bool (*read)(struct parser *))
{
    if (parser->depth >= SHELL_MAX_NESTING)
        parser_note(parser, SYNTAX_TOO_COMPLEX);
    if (parser->script->syntax == SYNTAX_TOO_COMPLEX)
        return false;
    parser->depth++;
    bool is_read = read(parser);
    parser->depth--;
    return is_read;
}

struct parser parser_for(const struct parser *parser, const char *text)
{
    return (struct parser){
        .next = text,
        .script = parser->script,
        .budget = parser->budget,
        .depth = parser->depth,
        .is_hidden_from_codex = parser->is_hidden_from_codex,
        .in_backquotes = parser->in_backquotes,
    };
}

struct shell_input *parser_new_input(struct parser *parser)
{
    if (!parser->script->inputs)
        parser->script->inputs = g_ptr_array_new_with_free_func(g_free);
    struct shell_input *input = g_new0(struct shell_input, 1);
    g_ptr_array_add(parser->script->inputs, input);
    return input;
}

bool parser_accept(struct parser *parser, const char *text)
{
    if (parser_peek(parser) != *text)
        return false;
    struct parser ahead = *parser;
    for (; *text; text++, ahead.next++) {
        if (parser_peek(&ahead) != *text)
            return false;
    }
    parser->next = ahead.next;
    return true;
}

bool parser_sees(const struct parser *parser, const char *text)
{
    struct parser ahead = *parser;
    return parser_accept(&ahead, text);
}

bool parser_at_word(struct parser *parser)
{
    switch (parser_peek(parser)) {
    case '<':
        return parser_sees(parser, "<(");
    case '>':
        return parser_sees(parser, ">(");
    case '\0':
    case ' ':
    case '\t':
    case '\n':
    case ';':
    case '&':
    case '|':
    case '(':
    case ')':
        return false;
    default:
        return true;
    }
}

void parser_skip_blanks(struct parser *parser)
{
    while (parser_peek(parser) == ' ' || *parser->next == '\t')
        parser->next++;
    if (*parser->next == '#')
        parser->next = strchrnul(parser->next, '\n');
}

void parser_skip_lines(struct parser *parser)
{
    for (parser_skip_blanks(parser); parser_accept(parser, "\n"); parser_skip_blanks(parser))
        parser_read_heredoc_bodies(parser);
}

struct shell_script *shell_script_parse(const char *text, size_t *budget)
{
    struct shell_script *script = g_new0(struct shell_script, 1);
    script->commands = g_ptr_array_new_with_free_func(g_free);
    script->text = g_string_chunk_new(512);
    struct parser parser = { .next = text, .script = script, .budget = budget };
    if (parser_spend(&parser, strlen(text)) && !parser_read_program(&parser))
        parser_note(&parser, SYNTAX_ERROR);
    return script;
}

void shell_script_free(struct shell_script *script)
{
    if (!script)
        return;
    g_ptr_array_unref(script->commands);
    g_string_chunk_free(script->text);
    g_clear_pointer(&script->inputs, g_ptr_array_unref);
    g_free(script);
}

char *shell_word_display(const char *word)
{
    GString *shown = g_string_new(NULL);
    for (; *word; word++) {
        if (*word == SHELL_UNKNOWN || *word == SHELL_OPTIONAL)
            g_string_append(shown, "$...");
        else
            g_string_append_c(shown, *word);
    }
    return g_string_free(shown, FALSE);
}
