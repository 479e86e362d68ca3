/*
 * Telling secrets in a command or a message, by their form or by the name that they follow.
 *
 * No format prints a rule that holds a secret, only its program and subcommand. The same goes for
 * the words of a saved command, in case they hold a secret that has no known form. Every other text
 * has what looks like a secret replaced by `[secret]`. An argument in any other rule or expectation
 * is shown as `[value]` if it has seven characters or more and a digit, a sign or mixed case, and
 * the error of a file that does not load quotes names but no other text. A password that is an
 * ordinary word, in a rule written by hand, cannot be told from a subcommand and may be shown.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool secret_is_in(const char *text);

/* By form alone, for prose, in which "password: never" is no secret. */
bool secret_form_is_in(const char *text, size_t size);

/* A copy with each secret replaced by a mark. If the search fails, the whole text is. */
char *secret_redact(const char *text);
