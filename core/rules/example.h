/* The words of an example that is written as one string. */
#pragma once

#include <glib.h>

/*
 * Knows quotes, backslashes and comments, and no operators. NULL if there is no word, a quote is
 * left open or a backslash comes last. g_shell_parse_argv differs from Codex on comments.
 */
GStrv example_split(const char *line);
