/* The text of string, bytes and f-string literals. */
#include "core/rules/starlark/lexer.h"

/* Up to `most` digits; fewer than `fewest` is an error. */
static gunichar read_code(struct sl_lexer *lexer, unsigned base, size_t fewest, size_t most)
{
    gunichar code = 0;
    size_t count = 0;
    for (; count < most && (unsigned)g_ascii_xdigit_value(sl_peek(lexer, 0)) < base; count++)
        code = code * base + g_ascii_xdigit_value(*lexer->at++);
    if (count < fewest || !g_unichar_validate(code))
        sl_fail(lexer->vm,
                "a malformed \\x, \\u or \\U escape; for a backslash itself, write \\\\");
    return code;
}

static void read_numeric_escape(struct sl_lexer *lexer, const struct sl_quote *quote,
                                struct sl_text *text)
{
    char letter = *lexer->at;
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    lexer->at += digits > 0;
    gunichar code = digits > 0 ? read_code(lexer, 16, digits, digits) : read_code(lexer, 8, 1, 3);
    if (!quote->is_bytes || digits > 2)
        return sl_text_add_character(lexer->vm, text, code);
    if (code > 0xff)
        sl_fail(lexer->vm, "an escape in bytes cannot be above \\377");
    sl_text_add(lexer->vm, text, &(char){ (char)code }, 1);
}

/* After a backslash. */
static void read_escape(struct sl_lexer *lexer, const struct sl_quote *quote, struct sl_text *text)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    sl_vm *vm = lexer->vm;
    char letter = *lexer->at;
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    vm->line = lexer->line;
    if (quote->is_raw && letter != '"' && letter != '\'') {
        sl_text_add(vm, text, lexer->at++ - 1, 2);
        lexer->line += letter == '\n';
    } else if (simple) {
        sl_text_add(vm, text, &meanings[simple - letters], 1);
        lexer->at++;
    } else if (letter == '\n' || letter == '\r') {
        if (letter == '\r' && sl_peek(lexer, 1) != '\n')
            sl_fail(vm, "a backslash before a lone carriage return; remove both");
        lexer->at += letter == '\r' ? 2 : 1;
        lexer->line++;
    } else if (letter == 'x' || letter == 'u' || letter == 'U' ||
               (letter >= '0' && letter <= '7')) {
        read_numeric_escape(lexer, quote, text);
    } else {
        sl_text_add(vm, text, lexer->at++ - 1, 2);
    }
}

static const char *skip_ordinary(const char *at, const char *end)
{
    static const bool special[256] = {
        ['"'] = true,  ['\''] = true, ['\\'] = true, ['\n'] = true,
        ['\r'] = true, ['{'] = true,  ['}'] = true,
    };
    while (at < end && !special[(unsigned char)*at])
        at++;
    return at;
}

sl_value *sl_read_quoted(struct sl_lexer *lexer, const struct sl_quote *quote, bool *closed)
{
    sl_vm *vm = lexer->vm;
    enum sl_kind kind = quote->is_bytes ? SL_BYTES : SL_STRING;
    struct sl_text text = { 0 };
    for (;;) {
        const char *run = lexer->at;
        lexer->at = skip_ordinary(run, lexer->end);
        size_t size = lexer->at - run;
        if (lexer->at == lexer->end || (*lexer->at == '\n' && !quote->is_triple)) {
            vm->line = quote->line;
            sl_fail(vm, "a string is never closed; add the closing quote");
        }
        char next = *lexer->at++;
        bool is_brace = quote->is_format && (next == '{' || next == '}');
        bool is_doubled = sl_peek(lexer, 0) == next;
        *closed =
            next == quote->mark && (!quote->is_triple || (is_doubled && sl_peek(lexer, 1) == next));
        if (*closed || (is_brace && !is_doubled)) {
            if (next == '}')
                sl_fail(vm, "a lone } in an f-string; write }}");
            lexer->at += *closed && quote->is_triple ? 2 : 0;
            if (text.size == 0)
                return sl_string_or_bytes(vm, kind, run, size);
            sl_text_add(vm, &text, run, size);
            return sl_string_or_bytes(vm, kind, text.bytes, text.size);
        }
        /* Codex drops carriage returns, so a file means the same with either line ending. */
        sl_text_add(vm, &text, run, size + (next != '\\' && next != '\r'));
        if (next == '\\' && lexer->at < lexer->end)
            read_escape(lexer, quote, &text);
        lexer->at += is_brace;
        lexer->line += next == '\n';
    }
}
