/* Text on its way to people: made harmless, quoted for a shell, or offered as a correction. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Valid UTF-8 that cannot steer a terminal or break XML: control and direction-changing characters
 * become visible escapes. text_printable keeps newlines and tabs; text_one_line escapes those too.
 */
char *text_printable(const char *text);
char *text_one_line(const char *text);

/* The word as a shell must be given it; quoted only where needed. */
char *text_shell_word(const char *word);

/* The words of a NULL-terminated list as one shell command. */
char *text_shell_command(const char *const *words);

/* For a name that is not among the choices: "did you mean 'x'?", or else "use one of: x, y". */
char *text_suggest(const char *name, const char *const *choices);

/* strcmp for g_ptr_array_sort and qsort over strings. */
int text_compare_indirect(const void *left, const void *right);

/* The choice that the name looks like a slip for, or NULL. */
const char *text_nearest(const char *name, const char *const *choices);
