/* Source text to tokens, one at a time. */
#pragma once

#include "core/rules/starlark/syntax.h"

#define SL_MAX_INDENTS 100

enum sl_token_kind {
    SL_TOKEN_END,
    SL_TOKEN_NEWLINE,
    SL_TOKEN_INDENT,
    SL_TOKEN_DEDENT,
    SL_TOKEN_NAME,     /* symbol */
    SL_TOKEN_CONSTANT, /* value */
    SL_TOKEN_FSTRING,  /* its opening quote; the parser asks for the rest */
    SL_TOKEN_OPERATOR, /* operation */
    SL_TOKEN_AUGMENT,  /* operation, then = */
    SL_TOKEN_STAR_STAR,
    SL_TOKEN_ARROW,
    SL_TOKEN_BREAK,
    SL_TOKEN_CONTINUE,
    SL_TOKEN_DEF,
    SL_TOKEN_ELIF,
    SL_TOKEN_ELSE,
    SL_TOKEN_FOR,
    SL_TOKEN_IF,
    SL_TOKEN_LAMBDA,
    SL_TOKEN_PASS,
    SL_TOKEN_RETURN,
    /* Any other punctuation is its own character. */
};

struct sl_quote {
    char mark;
    bool is_triple, is_raw, is_bytes, is_format;
    unsigned line;
};

struct sl_token {
    int kind; /* an sl_token_kind or a character */
    unsigned line;
    const char *start;
    union {
        struct sl_symbol *symbol;
        sl_value *value;
        enum sl_operator operation;
        struct sl_quote quote;
    };
};

struct sl_lexer {
    sl_vm *vm;
    const char *at, *end;
    unsigned line;
    unsigned brackets, bracket_line; /* how many are open, and where the outermost opened */
    bool at_line_start;
    bool skipped_blank_line; /* on the way to the current line */
    size_t indent, indents[SL_MAX_INDENTS], indent_count;
    struct sl_token token;
};

/* Refuses text that is not UTF-8. The first token comes from the first sl_advance. */
void sl_lexer_start(struct sl_lexer *lexer, sl_vm *vm, const char *source, size_t size);
void sl_advance(struct sl_lexer *lexer);

/* The byte that far ahead, or NUL past the end. */
static inline char sl_peek(const struct sl_lexer *lexer, size_t ahead)
{
    return ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : '\0';
}

/*
 * Reads a literal's text, up to and including its closing quote or the brace that opens a field of
 * an f-string. *closed tells which.
 */
sl_value *sl_read_quoted(struct sl_lexer *lexer, const struct sl_quote *quote, bool *closed);
