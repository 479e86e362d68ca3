/* What the parts of the bash parser share. A reading function returns false on a syntax error. */
#pragma once

#include "core/shell/script.h"

/* In a word being read, these stand for unquoted braces and commas. None occurs in UTF-8. */
#define BRACE_OPEN '\xfb'
#define BRACE_COMMA '\xfc'
#define BRACE_CLOSE '\xfd'

/* A here-document whose body starts after the next newline. */
struct heredoc {
    const char *delimiter;
    bool is_quoted, strips_tabs;
    struct shell_input *input;
};

struct parser {
    const char *next;
    struct shell_script *script;
    size_t *budget;
    unsigned depth;
    bool in_substitution;
    bool is_hidden_from_codex; /* which takes this text for data */
    bool in_backquotes, in_heredoc;
    GArray *heredocs; /* of struct heredoc; NULL while there is none */
};

/* The next byte. Like bash, this drops backslash-newline pairs, even within an operator. */
static inline char parser_peek(struct parser *parser)
{
    while (parser->next[0] == '\\' && parser->next[1] == '\n')
        parser->next += 2;
    return *parser->next;
}

/* parser.c */
bool parser_accept(struct parser *parser, const char *text);
bool parser_sees(const struct parser *parser, const char *text);
bool parser_at_word(struct parser *parser);
/* Blanks and a comment, but no newline. */
void parser_skip_blanks(struct parser *parser);
/* Also newlines, and the here-documents that follow them. */
void parser_skip_lines(struct parser *parser);
void parser_note(struct parser *parser, enum shell_syntax syntax);
/* Notes that Codex's grammar fails here, whatever bash makes of it. Returns true. */
bool parser_defeat_codex(struct parser *parser);
bool parser_spend(struct parser *parser, size_t bytes);
/* Calls read one level deeper, unless that is too deep. */
bool parser_nest(struct parser *parser, bool (*read)(struct parser *));
/* A parser of other text whose commands go to the same script. */
struct parser parser_for(const struct parser *parser, const char *text);
struct shell_input *parser_new_input(struct parser *parser);

/* grammar.c */
bool parser_read_program(struct parser *parser);
/* From after the "(" of a substitution to after its ")". */
bool parser_read_substitution(struct parser *parser);

/* simple.c */
bool parser_read_simple_command(struct parser *parser, const char *const *prefix,
                                bool *is_function);
bool parser_at_redirection(const struct parser *parser);
/* Sets *input if the redirection puts text on the standard input. */
bool parser_read_redirection(struct parser *parser, struct shell_input **input);

/* word.c. Each appends to word, in which braces are left as the BRACE_ bytes. */
bool parser_read_word(struct parser *parser, GString *word);
bool parser_skip_word(struct parser *parser);
bool parser_skip_regex(struct parser *parser);
/* The text of double quotes up to end, which is '"' or, for a here-document's body, NUL. */
bool parser_read_quoted(struct parser *parser, char end, GString *word);
/* From after the "[" of a subscript to after its "]". */
bool parser_skip_subscript(struct parser *parser);
/* Consumes "((...))" if that is what follows, and nothing otherwise. */
bool parser_accept_arithmetic(struct parser *parser);

/* heredoc.c */
bool parser_read_heredoc_start(struct parser *parser, bool strips_tabs, struct shell_input *input);
void parser_read_heredoc_bodies(struct parser *parser);
/* Ends a program or substitution, in which no here-document may be left open. */
void parser_close_heredocs(struct parser *parser);

/* brace.c. Adds the words that one word expands to. */
bool parser_expand_braces(struct parser *parser, const char *word, GPtrArray *words);
/* Turns the BRACE_ bytes back into what was written. */
void braces_restore(char *word);
