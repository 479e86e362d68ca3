/* Splitting a script that is nothing but literal words and separators, as Codex does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The script of a NULL-terminated argv that is exactly bash, zsh or sh; -c or -lc; a script. */
const char *shell_script_of(const char *const *argv);

/*
 * The commands of a plain script in order, each a GStrv with its quotes removed, or NULL if the
 * script is anything else: a redirection, expansion, glob, comment, assignment or control flow.
 */
GPtrArray *shell_split_plain(const char *script);

/* Replaces word with the plain word that text starts with, and returns its end; or NULL. */
const char *shell_read_plain_word(const char *text, GString *word);

/* What follows a program's last slash. */
const char *shell_base_name(const char *program);

/* Whether that, less its extensions, is among names, which are separated by spaces. */
bool shell_is_named(const char *program, const char *names);
