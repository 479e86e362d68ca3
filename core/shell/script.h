/*
 * A parser for the whole of bash's grammar. It lists a script's simple commands, wherever they
 * are nested, with their words as far as they can be known without running anything.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In a word, these stand for an expansion. Neither byte occurs in UTF-8. */
#define SHELL_UNKNOWN '\xff'  /* a quoted one */
#define SHELL_OPTIONAL '\xfe' /* one that leaves no word behind if it is empty */

/* What a command reads on its standard input, where the script says. */
struct shell_input {
    const char *text;                     /* a here-document or here-string; or NULL */
    const struct shell_command *producer; /* the command before it in a pipeline; or NULL */
};

struct shell_command {
    /* Without assignments and redirections; quotes removed, braces expanded. NULL-terminated. */
    const char *const *words;
    /* The words that Codex takes for literal; none if the program's name is not one of them. */
    const char *const *plain_words;
    const struct shell_input *input; /* or NULL */
};

/* Worst last. */
enum shell_syntax {
    SYNTAX_PORTABLE,
    SYNTAX_BASH_ONLY,   /* another shell would divide it into commands differently */
    SYNTAX_ERROR,       /* or a construct that bash reads unpredictably: the list may have gaps */
    SYNTAX_TOO_COMPLEX, /* likewise: it nests too deeply, or used up the budget */
};

#define SHELL_MAX_NESTING 200

struct shell_script {
    enum shell_syntax syntax;
    bool defeats_codex;  /* its grammar, which is not quite bash's, fails on the script */
    GPtrArray *commands; /* of struct shell_command, each after those in its substitutions */
    GStringChunk *text;
    GPtrArray *inputs;
};

/*
 * Brace expansion and second readings could take exponential time, so work is paid for from a
 * budget of bytes, which a script shares with the scripts nested in it.
 */
size_t shell_budget(const char *text);
bool shell_budget_spend(size_t *budget, size_t bytes);

struct shell_script *shell_script_parse(const char *text, size_t *budget);
void shell_script_free(struct shell_script *script);
typedef struct shell_script shell_script;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shell_script, shell_script_free)

/* The word for people, with "$..." for what is unknown. */
char *shell_word_display(const char *word);

/* Appends text with the backslash escapes of $'...' and printf decoded, up to a decoded NUL. */
void shell_append_unescaped(GString *out, const char *text, const char *end);
