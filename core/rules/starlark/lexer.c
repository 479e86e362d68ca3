#include "core/rules/starlark/lexer.h"

#include "core/rules/starlark/number.h"

struct sl_keyword {
    const char *word;
    enum sl_token_kind kind;
    enum sl_operator operation;
    const char *remedy; /* set for a word that may not be used at all */
};

#define RESERVED(name, advice)                                                                     \
    {                                                                                              \
        .word = (name), .remedy = (advice)                                                         \
    }
#define RENAME "choose another name"

static const struct sl_keyword keywords[] = {
    { .word = "and", .kind = SL_TOKEN_OPERATOR, .operation = SL_AND },
    { .word = "or", .kind = SL_TOKEN_OPERATOR, .operation = SL_OR },
    { .word = "not", .kind = SL_TOKEN_OPERATOR, .operation = SL_NOT },
    { .word = "in", .kind = SL_TOKEN_OPERATOR, .operation = SL_IN },
    { .word = "break", .kind = SL_TOKEN_BREAK },
    { .word = "continue", .kind = SL_TOKEN_CONTINUE },
    { .word = "def", .kind = SL_TOKEN_DEF },
    { .word = "elif", .kind = SL_TOKEN_ELIF },
    { .word = "else", .kind = SL_TOKEN_ELSE },
    { .word = "for", .kind = SL_TOKEN_FOR },
    { .word = "if", .kind = SL_TOKEN_IF },
    { .word = "lambda", .kind = SL_TOKEN_LAMBDA },
    { .word = "pass", .kind = SL_TOKEN_PASS },
    { .word = "return", .kind = SL_TOKEN_RETURN },
    RESERVED("load", "files share nothing, so copy the definitions in"),
    RESERVED("import", "files share nothing, so copy the definitions in"),
    RESERVED("from", "files share nothing, so copy the definitions in"),
    RESERVED("while", "use 'for' over a list or range()"),
    RESERVED("is", "use == or !="),
    RESERVED("del", "use .pop()"),
    RESERVED("assert", "use 'if' and fail()"),
    RESERVED("raise", "use fail()"),
    RESERVED("global", "keep shared state in a list or dict"),
    RESERVED("nonlocal", "keep shared state in a list or dict"),
    RESERVED("try", "errors cannot be caught"),
    RESERVED("except", "errors cannot be caught"),
    RESERVED("finally", "errors cannot be caught"),
    RESERVED("as", RENAME),
    RESERVED("async", RENAME),
    RESERVED("await", RENAME),
    RESERVED("class", RENAME),
    RESERVED("with", RENAME),
    RESERVED("yield", RENAME),
};

/* Longer spellings come before their prefixes. */
static const struct {
    char spelling[3];
    enum sl_operator operation;
} operators[] = {
    { "==", SL_EQUAL },         { "!=", SL_UNEQUAL },
    { "<=", SL_LESS_OR_EQUAL }, { ">=", SL_GREATER_OR_EQUAL },
    { "<<", SL_SHIFT_LEFT },    { ">>", SL_SHIFT_RIGHT },
    { "//", SL_FLOOR_DIVIDE },  { "<", SL_LESS },
    { ">", SL_GREATER },        { "|", SL_BIT_OR },
    { "^", SL_BIT_XOR },        { "&", SL_BIT_AND },
    { "+", SL_PLUS },           { "-", SL_MINUS },
    { "*", SL_TIMES },          { "/", SL_DIVIDE },
    { "%", SL_MODULO },         { "~", SL_INVERT },
};

struct sl_symbol *sl_intern(sl_vm *vm, const char *name, size_t size)
{
    const sl_value key = { .kind = SL_STRING, .text = name, .size = size };
    const struct sl_entry *entry = sl_dict_find(vm, vm->symbols, &key);
    if (entry)
        return (struct sl_symbol *)entry->key;
    struct sl_symbol *symbol = sl_new(vm, struct sl_symbol);
    symbol->name = *sl_string(vm, name, size);
    sl_will_change(vm, vm->symbols);
    sl_dict_set(vm, vm->symbols, &symbol->name, &sl_none);
    return symbol;
}

static void check_encoding(sl_vm *vm, const char *source, size_t size)
{
    const char *end = source + size, *stop = source;
    if (size >= 3 && memcmp(source, "\xef\xbb\xbf", 3) == 0)
        sl_fail(vm, "the file starts with a byte order mark (BOM), which Codex rejects; save it as "
                    "UTF-8 without one");
    /* GLib also stops at a NUL, which a string or a comment may hold. */
    while (!g_utf8_validate_len(stop, end - stop, &stop) && *stop == '\0')
        stop++;
    if (stop == end)
        return;
    for (const char *at = source; at < stop; at++)
        vm->line += *at == '\n';
    sl_fail(vm, "the text is not UTF-8; save the file as UTF-8");
}

void sl_lexer_start(struct sl_lexer *lexer, sl_vm *vm, const char *source, size_t size)
{
    *lexer = (struct sl_lexer){
        .vm = vm,
        .at = source,
        .end = source + size,
        .line = 1,
        .at_line_start = true,
        .indent_count = 1,
        .token.kind = SL_TOKEN_NEWLINE,
    };
    vm->line = 1;
    check_encoding(vm, source, size);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        sl_intern(vm, keywords[i].word, strlen(keywords[i].word))->keyword = &keywords[i];
}

G_NORETURN static void fail_character(const struct sl_lexer *lexer)
{
    sl_vm *vm = lexer->vm;
    gunichar character = g_utf8_get_char(lexer->at);
    vm->line = lexer->line;
    if (character == '\t')
        sl_fail(vm, "a tab outside a string or comment, which Codex rejects; use spaces");
    if (character == '\r')
        sl_fail(vm, "a carriage return without a line feed; save the file with LF or CRLF endings");
    if (character == '\\')
        sl_fail(vm, "a backslash outside a string must end its line");
    if (character >= 0x2018 && character <= 0x201f)
        sl_fail(vm, "a typographic quote (U+%04X); use \" or '", character);
    if (character > ' ' && character < 0x7f)
        sl_fail(vm, "unexpected character '%c'; quote text, or make it a comment with #",
                character);
    sl_fail(vm, "unexpected character U+%04X; outside strings and comments, use only ASCII",
            character);
}

/* The size of the line ending that far ahead, or 0. */
static size_t line_ending(const struct sl_lexer *lexer, size_t ahead)
{
    if (sl_peek(lexer, ahead) == '\n')
        return 1;
    return sl_peek(lexer, ahead) == '\r' && sl_peek(lexer, ahead + 1) == '\n' ? 2 : 0;
}

/* A lone carriage return is part of a comment only if that is alone on its line. */
static void skip_comment(struct sl_lexer *lexer, bool is_alone)
{
    const char *newline = memchr(lexer->at, '\n', lexer->end - lexer->at);
    const char *end = newline ? newline : lexer->end;
    const char *early = is_alone ? NULL : memchr(lexer->at, '\r', end - lexer->at);
    lexer->at = early ? early : end;
}

/* Skips blank lines, where even tabs are allowed, and measures the next line's indentation. */
static void measure_indent(struct sl_lexer *lexer)
{
    const char *tab = NULL;
    bool has_comment = false;
    lexer->at_line_start = lexer->skipped_blank_line = false;
    for (lexer->indent = 0; lexer->at < lexer->end;) {
        if (*lexer->at == '#') {
            skip_comment(lexer, true);
            has_comment = true;
            continue;
        }
        if (*lexer->at == '\n') {
            lexer->line++;
            lexer->indent = 0;
            lexer->skipped_blank_line |= !has_comment;
            has_comment = false;
            tab = NULL;
        } else if (*lexer->at == '\t') {
            tab = lexer->at;
        } else if (*lexer->at == ' ') {
            lexer->indent++;
        } else if (*lexer->at != '\r') {
            lexer->at = tab ? tab : lexer->at;
            if (tab)
                fail_character(lexer);
            return;
        }
        lexer->at++;
    }
    lexer->indent = 0;
}

static int change_indent(struct sl_lexer *lexer)
{
    if (lexer->indent > lexer->indents[lexer->indent_count - 1]) {
        if (lexer->indent_count == SL_MAX_INDENTS)
            sl_fail(lexer->vm, "blocks are nested more than %d deep; flatten them", SL_MAX_INDENTS);
        lexer->indents[lexer->indent_count++] = lexer->indent;
        return SL_TOKEN_INDENT;
    }
    if (lexer->indent > lexer->indents[--lexer->indent_count - 1])
        sl_fail(lexer->vm, "the indentation matches no enclosing block; line it up with one");
    return SL_TOKEN_DEDENT;
}

static void skip_blanks(struct sl_lexer *lexer)
{
    for (size_t size;;) {
        char next = sl_peek(lexer, 0);
        if (next == ' ') {
            lexer->at++;
        } else if (next == '#') {
            skip_comment(lexer, false);
        } else if (next == '\\' && (size = line_ending(lexer, 1)) > 0) {
            lexer->at += 1 + size;
            lexer->line++;
        } else if (next < ' ' && lexer->brackets > 0 && (size = line_ending(lexer, 0)) > 0) {
            lexer->at += size;
            lexer->line++;
        } else {
            return;
        }
    }
}

static int read_string(struct sl_lexer *lexer, struct sl_quote quote)
{
    quote.mark = *lexer->at;
    quote.line = lexer->line;
    quote.is_triple = sl_peek(lexer, 1) == quote.mark && sl_peek(lexer, 2) == quote.mark;
    lexer->at += quote.is_triple ? 3 : 1;
    if (quote.is_format) {
        lexer->token.quote = quote;
        return SL_TOKEN_FSTRING;
    }
    bool closed;
    lexer->token.value = sl_read_quoted(lexer, &quote, &closed);
    return SL_TOKEN_CONSTANT;
}

static bool is_string_prefix(const char *word, size_t size)
{
    static const char *const prefixes[] = { "r", "b", "f", "br", "rb", "fr" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strlen(prefixes[i]) == size && memcmp(prefixes[i], word, size) == 0)
            return true;
    return false;
}

static int read_word(struct sl_lexer *lexer)
{
    const char *word = lexer->at, *at = word;
    while (at < lexer->end && (g_ascii_isalnum(*at) || *at == '_'))
        at++;
    lexer->at = at;
    size_t size = at - word;
    if ((sl_peek(lexer, 0) == '"' || sl_peek(lexer, 0) == '\'') && is_string_prefix(word, size))
        return read_string(lexer, (struct sl_quote){ .is_raw = memchr(word, 'r', size),
                                                     .is_bytes = memchr(word, 'b', size),
                                                     .is_format = memchr(word, 'f', size) });
    lexer->token.symbol = sl_intern(lexer->vm, word, size);
    const struct sl_keyword *keyword = lexer->token.symbol->keyword;
    if (!keyword)
        return SL_TOKEN_NAME;
    if (keyword->remedy)
        sl_fail(lexer->vm, "'%s' is not allowed in a rules file; %s", keyword->word,
                keyword->remedy);
    lexer->token.operation = keyword->operation;
    return keyword->kind;
}

static size_t skip_digits(const struct sl_lexer *lexer, size_t ahead, unsigned base)
{
    while ((unsigned)g_ascii_xdigit_value(sl_peek(lexer, ahead)) < base)
        ahead++;
    return ahead;
}

static sl_value *read_number(struct sl_lexer *lexer)
{
    const char *start = lexer->at;
    unsigned base = sl_base_prefix(start, lexer->end - start);
    size_t size = skip_digits(lexer, 2, base);
    if (size > 2) {
        lexer->at += size;
        return sl_parse_digits(lexer->vm, start + 2, size - 2, base);
    }
    size_t whole = skip_digits(lexer, 0, 10);
    size = sl_peek(lexer, whole) == '.' ? skip_digits(lexer, whole + 1, 10) : whole;
    if (g_ascii_tolower(sl_peek(lexer, size)) == 'e') {
        size_t digits =
            size + 1 + (sl_peek(lexer, size + 1) == '+' || sl_peek(lexer, size + 1) == '-');
        if (g_ascii_isdigit(sl_peek(lexer, digits)))
            size = skip_digits(lexer, digits, 10);
    }
    lexer->at += size;
    if (size > whole)
        return sl_float(lexer->vm, g_ascii_strtod(sl_string(lexer->vm, start, size)->text, NULL));
    if (size > 1 && *start == '0')
        sl_fail(lexer->vm, "an integer cannot start with 0; write 0o for octal");
    return sl_parse_digits(lexer->vm, start, size, 10);
}

static bool take(struct sl_lexer *lexer, const char *spelling)
{
    size_t size = 0;
    for (; spelling[size]; size++)
        if (sl_peek(lexer, size) != spelling[size])
            return false;
    lexer->at += size;
    return true;
}

static int read_operator(struct sl_lexer *lexer)
{
    if (take(lexer, "**"))
        return SL_TOKEN_STAR_STAR;
    if (take(lexer, "->"))
        return SL_TOKEN_ARROW;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!take(lexer, operators[i].spelling))
            continue;
        enum sl_operator operation = lexer->token.operation = operators[i].operation;
        bool augments = operation >= SL_BIT_OR && operation <= SL_MODULO && take(lexer, "=");
        return augments ? SL_TOKEN_AUGMENT : SL_TOKEN_OPERATOR;
    }
    if (!take(lexer, "!"))
        fail_character(lexer);
    return '!';
}

static int read_token(struct sl_lexer *lexer)
{
    char next = *lexer->at;
    switch (next) {
    case '"':
    case '\'':
        return read_string(lexer, (struct sl_quote){ 0 });
    case '(':
    case '[':
    case '{':
        if (lexer->brackets++ == 0)
            lexer->bracket_line = lexer->line;
        return *lexer->at++;
    case ')':
    case ']':
    case '}':
        lexer->brackets -= lexer->brackets > 0;
        return *lexer->at++;
    case ',':
    case ':':
    case ';':
        return *lexer->at++;
    case '=':
        return sl_peek(lexer, 1) == '=' ? read_operator(lexer) : *lexer->at++;
    default:
        break;
    }
    if (g_ascii_isalpha(next) || next == '_')
        return read_word(lexer);
    if (take(lexer, "\n") || take(lexer, "\r\n")) {
        lexer->line++;
        lexer->at_line_start = true;
        return SL_TOKEN_NEWLINE;
    }
    if (g_ascii_isdigit(next) || (next == '.' && g_ascii_isdigit(sl_peek(lexer, 1)))) {
        lexer->token.value = read_number(lexer);
        return SL_TOKEN_CONSTANT;
    }
    if (take(lexer, "...")) {
        lexer->token.value = &sl_ellipsis;
        return SL_TOKEN_CONSTANT;
    }
    return next == '.' ? *lexer->at++ : read_operator(lexer);
}

/* The last line needs no line ending. */
static int read_end(struct sl_lexer *lexer)
{
    if (lexer->brackets > 0) {
        lexer->vm->line = lexer->bracket_line;
        sl_fail(lexer->vm, "a bracket that opens here is never closed");
    }
    if (lexer->token.kind == SL_TOKEN_NEWLINE || lexer->token.kind == SL_TOKEN_DEDENT)
        return SL_TOKEN_END;
    lexer->indent = 0;
    return SL_TOKEN_NEWLINE;
}

void sl_advance(struct sl_lexer *lexer)
{
    if (lexer->at_line_start)
        measure_indent(lexer);
    bool indent_changes = lexer->indent != lexer->indents[lexer->indent_count - 1];
    if (!indent_changes)
        skip_blanks(lexer);
    lexer->vm->line = lexer->token.line = lexer->line;
    lexer->token.start = lexer->at;
    if (indent_changes)
        lexer->token.kind = change_indent(lexer);
    else
        lexer->token.kind = lexer->at < lexer->end ? read_token(lexer) : read_end(lexer);
}
