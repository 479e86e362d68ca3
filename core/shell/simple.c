/* Simple commands: assignments, words and redirections. */
#include <string.h>

#include "core/shell/parser.h"
#include "core/shell/plain.h"

/* A command being read. */
struct draft {
    GPtrArray *words, *plain_words;
    GString *word;
    struct shell_input *input;
    bool has_program;
    bool plain_words_ended;
};

static void draft_clear(struct draft *draft)
{
    g_ptr_array_unref(draft->words);
    g_ptr_array_unref(draft->plain_words);
    g_string_free(draft->word, TRUE);
}

static bool accept_name(struct parser *parser)
{
    if (!g_ascii_isalpha(parser_peek(parser)) && *parser->next != '_')
        return false;
    while (g_ascii_isalnum(parser_peek(parser)) || *parser->next == '_')
        parser->next++;
    return true;
}

/* Skips the number or {name} before a redirection, and tells whether it means standard input. */
static bool skip_descriptor(struct parser *parser)
{
    struct parser ahead = *parser;
    if (parser_accept(&ahead, "{") && accept_name(&ahead) && parser_accept(&ahead, "}")) {
        parser->next = ahead.next;
        return false;
    }
    bool is_input = true;
    while (g_ascii_isdigit(parser_peek(parser))) {
        if (*parser->next++ != '0')
            is_input = false;
    }
    return is_input;
}

bool parser_at_redirection(const struct parser *parser)
{
    struct parser ahead = *parser;
    if (parser_sees(&ahead, "&>"))
        return true;
    skip_descriptor(&ahead);
    return (parser_peek(&ahead) == '<' || *ahead.next == '>') && !parser_at_word(&ahead);
}

static bool read_here_string(struct parser *parser, struct shell_input *input)
{
    g_autoptr(GString) word = g_string_new(NULL);
    parser_skip_blanks(parser);
    if (!parser_at_word(parser) || !parser_read_word(parser, word))
        return false;
    braces_restore(word->str);
    input->text = g_string_chunk_insert(parser->script->text, word->str);
    return true;
}

bool parser_read_redirection(struct parser *parser, struct shell_input **input)
{
    bool is_input = skip_descriptor(parser);
    if (parser_accept(parser, "<<")) {
        struct shell_input *text = parser_new_input(parser);
        if (is_input)
            *input = text;
        if (parser_accept(parser, "<"))
            return read_here_string(parser, text);
        return parser_read_heredoc_start(parser, parser_accept(parser, "-"), text);
    }
    if (parser_accept(parser, "&"))
        parser_note(parser, SYNTAX_BASH_ONLY);
    if (parser_sees(parser, "<>"))
        parser_defeat_codex(parser);
    bool duplicates = parser_accept(parser, "<&") || parser_accept(parser, ">&");
    if (!duplicates && !parser_accept(parser, ">>") && !parser_accept(parser, ">|") &&
        !parser_accept(parser, "<>"))
        parser->next++;
    parser_skip_blanks(parser);
    /* The dash that closes a descriptor is a whole word: ">&-rm" runs rm. */
    if (duplicates && parser_accept(parser, "-"))
        return true;
    return parser_at_word(parser) && parser_skip_word(parser);
}

/* From after the "(" of an array to after its ")". */
static bool read_array(struct parser *parser)
{
    for (parser_skip_lines(parser); !parser_accept(parser, ")"); parser_skip_lines(parser)) {
        bool has_subscript = parser_accept(parser, "[");
        if (has_subscript ? !parser_skip_subscript(parser) : !parser_at_word(parser))
            return false;
        if (!parser_skip_word(parser))
            return false;
    }
    return true;
}

static void add_plain_word(struct parser *parser, struct draft *draft, const char *start)
{
    if (draft->plain_words_ended)
        return;
    /* Codex ends a word at a backslash-newline or a carriage return, and goes on with another. */
    while (start < parser->next) {
        const char *end = shell_read_plain_word(start, draft->word);
        if (!end || end > parser->next) {
            draft->plain_words_ended = draft->plain_words->len == 0;
            return;
        }
        g_ptr_array_add(draft->plain_words,
                        g_string_chunk_insert(parser->script->text, draft->word->str));
        start = end + strspn(end, "\\\n\r\v\f");
    }
}

/* Goes on with the word that began at start. */
static bool read_argument(struct parser *parser, struct draft *draft, const char *start)
{
    if (!parser_read_word(parser, draft->word))
        return false;
    /* As in "declare list=(a b)". */
    if (draft->has_program && g_str_has_suffix(draft->word->str, "=") &&
        parser_accept(parser, "(")) {
        g_string_append_c(draft->word, SHELL_UNKNOWN);
        if (!read_array(parser) || !parser_read_word(parser, draft->word))
            return false;
    }
    draft->has_program = true;
    if (!parser_expand_braces(parser, draft->word->str, draft->words))
        return false;
    add_plain_word(parser, draft, start);
    return true;
}

/* Before the program's name a word may be an assignment, and brackets hold blanks: "a[1 + 1]=b". */
static bool read_leading_word(struct parser *parser, struct draft *draft)
{
    const char *start = parser->next;
    if (!accept_name(parser))
        return read_argument(parser, draft, start);
    bool has_subscript = parser_accept(parser, "[");
    if (has_subscript) {
        parser_note(parser, SYNTAX_BASH_ONLY);
        if (!parser_skip_subscript(parser))
            return false;
    }
    if (parser_accept(parser, "=") || parser_accept(parser, "+="))
        return (!parser_accept(parser, "(") || read_array(parser)) && parser_skip_word(parser);
    if (has_subscript)
        g_string_append_c(draft->word, SHELL_UNKNOWN);
    else
        parser->next = start;
    return read_argument(parser, draft, start);
}

static void add_command(struct parser *parser, struct draft *draft)
{
    if (draft->words->len == 0)
        return;
    g_ptr_array_add(draft->words, NULL);
    if (parser->is_hidden_from_codex)
        g_ptr_array_set_size(draft->plain_words, 0);
    g_ptr_array_add(draft->plain_words, NULL);
    size_t count = draft->words->len, plain_count = draft->plain_words->len;
    struct shell_command *command =
        g_malloc(sizeof *command + (count + plain_count) * sizeof(char *));
    const char **space = (const char **)(command + 1);
    *command = (struct shell_command){
        .words = memcpy(space, draft->words->pdata, count * sizeof *space),
        .plain_words =
            memcpy(space + count, draft->plain_words->pdata, plain_count * sizeof *space),
        .input = draft->input,
    };
    g_ptr_array_add(parser->script->commands, command);
}

static bool read_element(struct parser *parser, struct draft *draft)
{
    if (parser_at_redirection(parser)) {
        /* Codex takes the words after a command's redirection for more of its target. */
        if (draft->has_program && !parser_sees(parser, "<<<"))
            draft->plain_words_ended = true;
        return parser_read_redirection(parser, &draft->input);
    }
    g_string_truncate(draft->word, 0);
    return draft->has_program ? read_argument(parser, draft, parser->next)
                              : read_leading_word(parser, draft);
}

bool parser_read_simple_command(struct parser *parser, const char *const *prefix, bool *is_function)
{
    __attribute__((cleanup(draft_clear))) struct draft draft = {
        .words = g_ptr_array_sized_new(16),
        .plain_words = g_ptr_array_sized_new(16),
        .word = g_string_new(NULL),
    };
    for (; *prefix; prefix++) {
        g_ptr_array_add(draft.words, (char *)*prefix);
        g_ptr_array_add(draft.plain_words, (char *)*prefix);
    }
    size_t elements = 0;
    for (; parser_at_word(parser) || parser_at_redirection(parser); parser_skip_blanks(parser)) {
        if (!read_element(parser, &draft))
            return false;
        elements++;
    }
    if (elements == 0 && draft.words->len == 0)
        return false;

    *is_function = elements == 1 && draft.has_program && parser_accept(parser, "(");
    if (*is_function) {
        parser_skip_blanks(parser);
        return parser_accept(parser, ")");
    }
    add_command(parser, &draft);
    return true;
}
