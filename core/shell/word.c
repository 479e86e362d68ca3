/* Words: quotes, expansions and the commands inside them. */
#include <string.h>

#include "core/shell/parser.h"

enum quoting {
    UNQUOTED,
    DOUBLE_QUOTED
};

static bool read_expansion(struct parser *parser, enum quoting quoting, GString *word);

/* A byte that would pass for one of our marks is unknown, as a mark from an outer script is. */
static void append_literal(GString *word, char c)
{
    g_string_append_c(word, (unsigned char)c >= (unsigned char)BRACE_OPEN ? SHELL_UNKNOWN : c);
}

static bool read_single_quoted(struct parser *parser, GString *word)
{
    while (*parser->next && *parser->next != '\'')
        append_literal(word, *parser->next++);
    return *parser->next && parser->next++;
}

/* Reads up to max_digits digits. Returns false, having read nothing, if there is none. */
static bool read_number(const char **text, const char *end, int base, int max_digits,
                        gunichar *value)
{
    int digits = 0;
    for (*value = 0; digits < max_digits && *text < end; digits++, ++*text) {
        int digit = g_ascii_xdigit_value(**text);
        if (digit < 0 || digit >= base)
            break;
        *value = *value * base + digit;
    }
    return digits > 0;
}

/* Decodes what follows a backslash. Returns NULL for a NUL. */
static const char *append_escape(GString *out, const char *text, const char *end)
{
    static const char letters[] = "abeEfnrtv\\'\"?", meanings[] = "\a\b\033\033\f\n\r\t\v\\'\"?";
    const char *letter = strchr(letters, *text), *after = text + 1;
    gunichar value = 0;
    if (letter) {
        value = (guchar)meanings[letter - letters];
    } else if (*text == 'c' && after < end) {
        value = *after == '?' ? 0x7f : *after & 0x1f;
        after++;
    } else if (*text == 'x' && *after == '{') {
        after++;
        read_number(&after, end, 16, G_MAXINT, &value);
        after += after < end && *after == '}';
    } else if ((*text == 'u' || *text == 'U') &&
               read_number(&after, end, 16, *text == 'u' ? 4 : 8, &value)) {
        if (value > 0x7f) {
            g_string_append_unichar(out, g_unichar_validate(value) ? value : 0xfffd);
            return after;
        }
    } else if (*text != 'x' || !read_number(&after, end, 16, 2, &value)) {
        after = text;
        if (!read_number(&after, end, 8, 3, &value))
            value = '\\';
    }
    if ((char)value)
        append_literal(out, (char)value);
    return (char)value ? after : NULL;
}

void shell_append_unescaped(GString *out, const char *text, const char *end)
{
    while (text && text < end) {
        if (*text == '\\' && text + 1 < end)
            text = append_escape(out, text + 1, end);
        else
            append_literal(out, *text++);
    }
}

static bool read_ansi_quoted(struct parser *parser, GString *word)
{
    const char *end = parser->next;
    for (; *end != '\''; end += *end == '\\' && end[1] ? 2 : 1) {
        if (!*end)
            return false;
    }
    parser_note(parser, SYNTAX_BASH_ONLY);
    shell_append_unescaped(word, parser->next, end);
    parser->next = end + 1;
    return true;
}

bool parser_read_quoted(struct parser *parser, char end, GString *word)
{
    for (char c; (c = parser_peek(parser)) != end;) {
        if (!c)
            return false;
        if (c == '$' || c == '`') {
            if (!read_expansion(parser, DOUBLE_QUOTED, word))
                return false;
            continue;
        }
        char escaped = parser->next[1];
        if (c == '\\' && escaped && (escaped == end || strchr("$`\\", escaped)))
            parser->next++;
        append_literal(word, *parser->next++);
    }
    parser->next += end != '\0';
    return true;
}

/* An error between backquotes shows only when they are run, and the script goes on after it. */
static void read_nested_text(struct parser *inner, bool (*read)(struct parser *))
{
    if (!parser_spend(inner, strlen(inner->next)) || !parser_nest(inner, read))
        parser_note(inner, SYNTAX_ERROR);
}

static bool read_backquoted(struct parser *parser, enum quoting quoting)
{
    const char *escapable = quoting == DOUBLE_QUOTED ? "$`\\\"" : "$`\\";
    g_autoptr(GString) text = g_string_new(NULL);
    while (!parser_accept(parser, "`")) {
        if (!*parser->next)
            return false;
        if (*parser->next == '\\' && parser->next[1] && strchr(escapable, parser->next[1]))
            parser->next++;
        g_string_append_c(text, *parser->next++);
    }
    struct parser inner = parser_for(parser, text->str);
    inner.is_hidden_from_codex |= parser->in_backquotes || parser->in_heredoc;
    inner.in_backquotes = true;
    read_nested_text(&inner, parser_read_program);
    return true;
}

static bool skip_expansions(struct parser *parser)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    return parser_read_quoted(parser, '\0', ignored);
}

/*
 * In arithmetic, a subscript or ${...}, single quotes hide the closing bracket but need not stop a
 * substitution: "${x:-'$(date)'}" runs date.
 */
static bool skip_weak_quotes(struct parser *parser, bool (*read)(struct parser *, GString *))
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read(parser, text))
        return false;
    struct parser inner = parser_for(parser, text->str);
    inner.is_hidden_from_codex = true;
    if (strpbrk(text->str, "$`"))
        read_nested_text(&inner, skip_expansions);
    return true;
}

static bool accept_process_substitution(struct parser *parser)
{
    return parser_accept(parser, "<(") || parser_accept(parser, ">(");
}

/* From after an opening bracket to after the one that closes it. open is NUL if none nest. */
static bool skip_bracketed(struct parser *parser, char open, char close)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (size_t depth = 1; depth > 0;) {
        char c = parser_peek(parser);
        bool is_read = c != '\0';
        if (parser_accept(parser, "$'")) {
            is_read = skip_weak_quotes(parser, read_ansi_quoted);
        } else if (c == '$' || c == '`') {
            is_read = read_expansion(parser, UNQUOTED, ignored);
        } else if (parser_accept(parser, "'")) {
            parser_note(parser, SYNTAX_BASH_ONLY);
            is_read = skip_weak_quotes(parser, read_single_quoted);
        } else if (parser_accept(parser, "\"")) {
            is_read = parser_read_quoted(parser, '"', ignored);
        } else if (close == '}' && accept_process_substitution(parser)) {
            is_read = parser_read_substitution(parser);
        } else if (is_read) {
            depth += (c == open) - (c == close);
            parser->next += c == '\\' && parser->next[1] ? 2 : 1;
        }
        if (!is_read)
            return false;
    }
    return true;
}

static bool skip_parameter(struct parser *parser)
{
    /* From bash 5.3 on, "${ command; }" is a substitution. Older ones reject it. */
    if (strchr(" \t\n|", parser_peek(parser)))
        parser_note(parser, SYNTAX_ERROR);
    return skip_bracketed(parser, '\0', '}');
}

static bool skip_parentheses(struct parser *parser)
{
    return skip_bracketed(parser, '(', ')');
}

static bool skip_square_brackets(struct parser *parser)
{
    return skip_bracketed(parser, '[', ']');
}

bool parser_skip_subscript(struct parser *parser)
{
    return parser_nest(parser, skip_square_brackets);
}

/*
 * bash tells arithmetic from a subshell by counting parentheses, and miscounts those in a
 * substitution's comments, here-documents and case patterns. It then runs the text as commands.
 */
static bool may_mislead_bash(const char *text, size_t length)
{
    const char *inner = memmem(text, length, "$(", 2);
    size_t rest = inner ? length - (inner - text) : 0;
    return inner && (memchr(inner, '#', rest) || memmem(inner, rest, "<<", 2) ||
                     memmem(inner, rest, "case", 4));
}

bool parser_accept_arithmetic(struct parser *parser)
{
    struct parser ahead = *parser;
    if (!parser_accept(&ahead, "(("))
        return false;
    if (parser_nest(&ahead, skip_parentheses) && parser_accept(&ahead, ")")) {
        if (may_mislead_bash(parser->next, ahead.next - parser->next))
            parser_note(parser, SYNTAX_ERROR);
        parser->next = ahead.next;
        return true;
    }
    parser_defeat_codex(parser);
    parser_spend(parser, ahead.next - parser->next); /* it is read again, as a subshell */
    return false;
}

/* From after a "$". Leaves in *mark what stands for the expansion, or "$" if there is none. */
static bool read_dollar(struct parser *parser, char *mark)
{
    char c = parser_peek(parser);
    if (parser_accept_arithmetic(parser)) {
        *mark = SHELL_UNKNOWN;
    } else if (parser_accept(parser, "(")) {
        return parser_read_substitution(parser);
    } else if (parser_accept(parser, "{")) {
        return parser_nest(parser, skip_parameter);
    } else if (parser_accept(parser, "[")) {
        parser_note(parser, SYNTAX_BASH_ONLY);
        return parser_skip_subscript(parser);
    } else if (g_ascii_isalpha(c) || c == '_') {
        while (g_ascii_isalnum(parser_peek(parser)) || *parser->next == '_')
            parser->next++;
    } else if (c && strchr("@*#?-$!" G_CSET_DIGITS, c)) {
        parser->next++;
    } else {
        *mark = '$';
    }
    return true;
}

static bool read_expansion(struct parser *parser, enum quoting quoting, GString *word)
{
    const char *start = parser->next++;
    char mark = quoting == UNQUOTED ? SHELL_OPTIONAL : SHELL_UNKNOWN;
    if (*start == '`' ? !read_backquoted(parser, quoting) : !read_dollar(parser, &mark))
        return false;
    /* Even in quotes, "$@" and "${list[@]}" may be no word at all. */
    const char *end = parser->next;
    if (end[-1] == '@' ||
        (end - start > 3 && (!strncmp(end - 2, "@}", 2) || !strncmp(end - 3, "@]}", 3))))
        mark = SHELL_OPTIONAL;
    g_string_append_c(word, mark);
    return true;
}

static char unquoted_byte(char c)
{
    switch (c) {
    case '{':
        return BRACE_OPEN;
    case ',':
        return BRACE_COMMA;
    case '}':
        return BRACE_CLOSE;
    default:
        return (unsigned char)c >= (unsigned char)BRACE_OPEN ? SHELL_OPTIONAL : c;
    }
}

/* The brackets of an extended glob or a regular expression, in which blanks end no word. */
static bool read_pattern_group(struct parser *parser, GString *word)
{
    const char *start = parser->next;
    if (!parser_nest(parser, skip_parentheses))
        return false;
    size_t length = parser->next - start;
    if (!parser_spend(parser, length) || memmem(start, length, "<(", 2) ||
        memmem(start, length, ">(", 2))
        parser_note(parser, SYNTAX_ERROR);
    g_string_append_c(word, SHELL_UNKNOWN);
    return true;
}

static bool read_piece(struct parser *parser, GString *word)
{
    char c = *parser->next;
    switch (c) {
    case '\'':
        parser->next++;
        return read_single_quoted(parser, word);
    case '"':
        parser->next++;
        return parser_read_quoted(parser, '"', word);
    case '\\':
        if (*++parser->next) {
            append_literal(word, *parser->next++);
        } else { /* bash keeps a final backslash in some scripts and drops it in others */
            g_string_append_c(word, SHELL_OPTIONAL);
            parser_defeat_codex(parser);
        }
        return true;
    case '<':
    case '>':
        g_string_append_c(word, SHELL_OPTIONAL);
        return accept_process_substitution(parser) && parser_read_substitution(parser);
    case '$':
    case '`':
        if (parser_accept(parser, "$'"))
            return read_ansi_quoted(parser, word);
        if (parser_accept(parser, "$\""))
            return parser_read_quoted(parser, '"', word);
        return read_expansion(parser, UNQUOTED, word);
    default:
        parser->next++;
        if (parser_peek(parser) == '(' && strchr("?*+@!", c) && parser_accept(parser, "("))
            return parser_defeat_codex(parser) && read_pattern_group(parser, word);
        g_string_append_c(word, unquoted_byte(c));
        return true;
    }
}

bool parser_read_word(struct parser *parser, GString *word)
{
    while (parser_at_word(parser)) {
        if (!read_piece(parser, word))
            return false;
    }
    return true;
}

bool parser_skip_word(struct parser *parser)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    return parser_read_word(parser, ignored);
}

bool parser_skip_regex(struct parser *parser)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    parser_skip_blanks(parser);
    while (parser_read_word(parser, ignored)) {
        if (parser_accept(parser, "(")) {
            if (!read_pattern_group(parser, ignored))
                return false;
        } else if (!parser_accept(parser, "|")) {
            return true;
        }
    }
    return false;
}
