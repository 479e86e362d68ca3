/* Programs that run another command: env, sudo, xargs, a shell and the like. */
#pragma once

#include <glib.h>

enum wrapped_kind {
    WRAPPED_COMMAND,    /* the words from start to end */
    WRAPPED_SUBCOMMAND, /* the same program, with only the words from start on */
    WRAPPED_SCRIPT,     /* script, which the words before end spell; the rest are its arguments */
    WRAPPED_INPUT,      /* a script on the standard input */
    WRAPPED_UNCLEAR,    /* somewhere from start on: the wrapper has an option that we do not know */
};

enum dialect {
    DIALECT_OTHER,
    DIALECT_BASH,
    DIALECT_INHERITED
};

struct wrapped {
    enum wrapped_kind kind;
    size_t start, end;
    char *script;
    enum dialect dialect;
};

/* What a NULL-terminated argv runs directly, as an array of struct wrapped; NULL if nothing. */
GArray *shell_unwrap(const char *const *argv);

/* The index of the first word after git's global options. That word is NULL if there is none. */
size_t shell_git_subcommand(const char *const *argv);
