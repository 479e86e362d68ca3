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
