/* Lists, pipelines and compound commands. */
#include <string.h>

#include "base/words.h"
#include "core/shell/parser.h"

enum {
    KEYWORD_SIZE = sizeof "function"
};

static bool read_list(struct parser *parser);
static bool read_command(struct parser *parser);

/* The next word as written if it is short enough for a keyword, and otherwise "". */
static const char *peek_keyword(const struct parser *parser, char keyword[KEYWORD_SIZE])
{
    struct parser ahead = *parser;
    size_t length = 0;
    while (length < KEYWORD_SIZE && parser_at_word(&ahead))
        keyword[length++] = *ahead.next++;
    keyword[length < KEYWORD_SIZE ? length : 0] = '\0';
    return keyword;
}

static bool sees_keyword(const struct parser *parser, const char *keywords)
{
    char keyword[KEYWORD_SIZE];
    return words_contain(keywords, peek_keyword(parser, keyword));
}

static bool accept_keyword(struct parser *parser, const char *keyword)
{
    parser_skip_blanks(parser);
    struct parser ahead = *parser;
    if (!parser_accept(&ahead, keyword) || parser_at_word(&ahead))
        return false;
    parser->next = ahead.next;
    return true;
}

static bool accept_operator(struct parser *parser, const char *text)
{
    parser_skip_blanks(parser);
    return parser_accept(parser, text);
}

static bool skip_next_word(struct parser *parser)
{
    parser_skip_blanks(parser);
    return parser_at_word(parser) && parser_skip_word(parser);
}

/* A list that may not be empty. */
static bool read_body(struct parser *parser)
{
    parser_skip_lines(parser);
    return *parser->next != ')' && read_list(parser);
}

static bool read_list_until(struct parser *parser, const char *keyword)
{
    return read_list(parser) && accept_keyword(parser, keyword);
}

static bool read_group(struct parser *parser)
{
    return read_list_until(parser, "}");
}

static bool read_if(struct parser *parser)
{
    do {
        if (!read_list_until(parser, "then") || !read_list(parser))
            return false;
    } while (accept_keyword(parser, "elif"));
    return accept_keyword(parser, "else") ? read_list_until(parser, "fi")
                                          : accept_keyword(parser, "fi");
}

static bool read_while(struct parser *parser)
{
    return read_list_until(parser, "do") && read_list_until(parser, "done");
}

static bool read_for(struct parser *parser)
{
    parser_skip_blanks(parser);
    const char *start = parser->next;
    bool is_arithmetic = parser_accept_arithmetic(parser);
    if (!is_arithmetic) {
        if (!skip_next_word(parser))
            return false;
        parser_skip_lines(parser);
        bool has_words = accept_keyword(parser, "in");
        for (parser_skip_blanks(parser); has_words && parser_at_word(parser);
             parser_skip_blanks(parser)) {
            if (!parser_skip_word(parser))
                return false;
        }
    }
    bool is_ended = accept_operator(parser, ";") || memchr(start, '\n', parser->next + 1 - start);
    parser_skip_lines(parser);
    if (!is_arithmetic && (!is_ended || sees_keyword(parser, "{")))
        parser_defeat_codex(parser);
    if (accept_keyword(parser, "{"))
        return read_group(parser);
    return accept_keyword(parser, "do") && read_list_until(parser, "done");
}

static bool read_case(struct parser *parser)
{
    if (!skip_next_word(parser))
        return false;
    parser_skip_lines(parser);
    if (!accept_keyword(parser, "in"))
        return false;
    bool falls_through = false;
    do {
        parser_skip_lines(parser);
        if (sees_keyword(parser, "esac"))
            break;
        parser_accept(parser, "(");
        do {
            if (!skip_next_word(parser))
                return false;
        } while (accept_operator(parser, "|"));
        if (!parser_accept(parser, ")") || !read_list(parser))
            return false;
        falls_through = parser_accept(parser, ";;&") || parser_accept(parser, ";&");
    } while (falls_through || parser_accept(parser, ";;"));
    if (falls_through)
        parser_defeat_codex(parser);
    return accept_keyword(parser, "esac");
}

static bool read_test(struct parser *parser)
{
    parser_note(parser, SYNTAX_BASH_ONLY);
    for (parser_skip_lines(parser); !accept_keyword(parser, "]]"); parser_skip_lines(parser)) {
        bool is_read = true;
        if (accept_keyword(parser, "=~"))
            is_read = parser_skip_regex(parser);
        else if (parser_at_word(parser))
            is_read = parser_skip_word(parser);
        else if (*parser->next && *parser->next != ';')
            parser->next++;
        else
            is_read = false;
        if (!is_read)
            return false;
    }
    return true;
}

static bool read_function_body(struct parser *parser)
{
    parser_skip_lines(parser);
    return parser_nest(parser, read_command);
}

static bool read_function(struct parser *parser)
{
    if (!skip_next_word(parser))
        return false;
    struct parser ahead = *parser;
    if (accept_operator(&ahead, "(") && accept_operator(&ahead, ")"))
        parser->next = ahead.next;
    return read_function_body(parser);
}

static bool read_subshell(struct parser *parser)
{
    if (parser_accept_arithmetic(parser)) {
        parser_note(parser, SYNTAX_BASH_ONLY);
        return true;
    }
    return parser_accept(parser, "(") && read_body(parser) && parser_accept(parser, ")");
}

typedef bool reader(struct parser *parser);

/* What reads the compound command that comes next, and the keyword to consume first; or NULL. */
static reader *find_compound(struct parser *parser, char keyword[KEYWORD_SIZE])
{
    static const struct {
        const char *keyword;
        reader *read;
    } compounds[] = {
        { "{", read_group },     { "[[", read_test },     { "if", read_if },
        { "while", read_while }, { "until", read_while }, { "for", read_for },
        { "select", read_for },  { "case", read_case },   { "function", read_function },
    };
    parser_skip_blanks(parser);
    peek_keyword(parser, keyword);
    for (size_t i = 0; i < G_N_ELEMENTS(compounds); i++) {
        if (*keyword == *compounds[i].keyword && strcmp(keyword, compounds[i].keyword) == 0)
            return compounds[i].read;
    }
    return *parser->next == '(' ? read_subshell : NULL;
}

/* Gives the input to the commands from first on that have none of their own. */
static void feed(struct parser *parser, size_t first, const struct shell_input *input)
{
    const GPtrArray *commands = parser->script->commands;
    for (size_t i = first; input && i < commands->len; i++) {
        struct shell_command *command = commands->pdata[i];
        if (!command->input)
            command->input = input;
    }
}

static bool read_compound(struct parser *parser, reader *read)
{
    size_t first = parser->script->commands->len;
    if (!parser_nest(parser, read))
        return false;
    struct shell_input *input = NULL;
    for (parser_skip_blanks(parser); parser_at_redirection(parser); parser_skip_blanks(parser)) {
        if (!parser_read_redirection(parser, &input))
            return false;
    }
    feed(parser, first, input);
    return true;
}

/* In "coproc NAME { ...; }" the name is no command. */
static void skip_coprocess_name(struct parser *parser)
{
    char keyword[KEYWORD_SIZE];
    struct parser ahead = *parser;
    if (find_compound(&ahead, keyword))
        return;
    ahead.next += strspn(ahead.next, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    if (!parser_at_word(&ahead) && find_compound(&ahead, keyword))
        parser->next = ahead.next;
}

static bool at_list_end(struct parser *parser)
{
    return strchr(");", parser_peek(parser)) ||
           sees_keyword(parser, "} then elif else fi do done esac");
}

static bool read_command(struct parser *parser)
{
    /* "time" and "coproc" stay in front of a simple command's words, so that rules can name them.
     */
    const char *prefix[3] = { NULL };
    bool is_prefixed = false;
    for (;; is_prefixed = true) {
        if (accept_keyword(parser, "time")) {
            prefix[0] = "time";
            prefix[1] = accept_keyword(parser, "-p") ? "-p" : NULL;
            accept_keyword(parser, "--");
        } else if (accept_keyword(parser, "coproc")) {
            prefix[0] = "coproc";
            prefix[1] = NULL;
            skip_coprocess_name(parser);
        } else if (!accept_keyword(parser, "!")) {
            break;
        } else if (is_prefixed) {
            parser_defeat_codex(parser);
        }
    }
    char keyword[KEYWORD_SIZE];
    reader *read = find_compound(parser, keyword);
    if (read) {
        if (*keyword && prefix[0])
            parser_defeat_codex(parser);
        if (*keyword)
            parser_accept(parser, keyword);
        return read_compound(parser, read);
    }
    if (!prefix[0] && (at_list_end(parser) || *parser->next == '\n'))
        return is_prefixed;
    bool is_function = false;
    return parser_read_simple_command(parser, prefix, &is_function) &&
           (!is_function || read_function_body(parser));
}

static bool read_pipeline(struct parser *parser)
{
    const GPtrArray *commands = parser->script->commands;
    for (struct shell_input *input = NULL;; parser_skip_lines(parser)) {
        size_t first = commands->len;
        if (!read_command(parser))
            return false;
        feed(parser, first, input);
        parser_skip_blanks(parser);
        if (parser_sees(parser, "||") ||
            !(parser_accept(parser, "|&") || parser_accept(parser, "|")))
            return true;
        input = parser_new_input(parser);
        input->producer = commands->len > first ? commands->pdata[commands->len - 1] : NULL;
    }
}

/* Stops before whatever cannot go on with the list, for the caller to judge. */
static bool read_list(struct parser *parser)
{
    for (parser_skip_lines(parser); !at_list_end(parser); parser_skip_lines(parser)) {
        if (!read_pipeline(parser))
            return false;
        while (parser_accept(parser, "&&") || parser_accept(parser, "||")) {
            parser_skip_lines(parser);
            if (!read_pipeline(parser))
                return false;
        }
        if (parser_sees(parser, ";;") || parser_sees(parser, ";&"))
            break;
        if (!parser_accept(parser, ";") && !parser_accept(parser, "&") && *parser->next != '\n')
            break;
    }
    return true;
}

bool parser_read_program(struct parser *parser)
{
    bool is_read = read_list(parser);
    /* bash stops at a stray "fi" or ";;", but Codex reads on. */
    for (char keyword[KEYWORD_SIZE]; is_read && parser_peek(parser);) {
        parser_note(parser, SYNTAX_ERROR);
        peek_keyword(parser, keyword);
        is_read = (parser_accept(parser, ";;") ||
                   (at_list_end(parser) && *keyword && parser_accept(parser, keyword)));
        if (is_read && accept_operator(parser, ";"))
            parser_skip_lines(parser);
        is_read = is_read && read_list(parser);
    }
    if (!is_read)
        parser_defeat_codex(parser);
    parser_close_heredocs(parser);
    return is_read;
}

bool parser_read_substitution(struct parser *parser)
{
    /* A newline in here does not start the body of a here-document from outside. */
    struct parser inner = parser_for(parser, parser->next);
    inner.in_substitution = true;
    bool is_read = parser_nest(&inner, read_list) && parser_accept(&inner, ")");
    parser_close_heredocs(&inner);
    parser->next = inner.next;
    return is_read;
}
