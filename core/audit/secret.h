/* Telling secrets in a command or a message, by their form or by the name that they follow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool secret_is_in(const char *text);

/* By form alone, for prose, in which "password: never" is no secret. */
bool secret_form_is_in(const char *text, size_t size);

/* A copy with each secret replaced by a mark. If the search fails, the whole text is. */
char *secret_redact(const char *text);
