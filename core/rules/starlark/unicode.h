/* Classes and cases of characters, as Codex's Rust library defines them. */
#pragma once

#include "core/rules/starlark/value.h"

/* Where GLib's tables cannot tell what Codex would answer, these fail rather than guess. */
bool sl_is_letter(sl_vm *vm, gunichar character);
bool sl_is_lower(sl_vm *vm, gunichar character);
bool sl_is_upper(sl_vm *vm, gunichar character);
bool sl_is_digit(sl_vm *vm, gunichar character);
bool sl_is_letter_or_digit(sl_vm *vm, gunichar character);
bool sl_is_space(sl_vm *vm, gunichar character);

/* One character may become several. */
void sl_write_lower(sl_vm *vm, struct sl_text *text, gunichar character);
void sl_write_upper(sl_vm *vm, struct sl_text *text, gunichar character);

/* The string's characters in turn, with a variable `at` that points at the current one. */
#define SL_EACH_CHARACTER(string)                                                                  \
    for (const char *at = (string)->text; at < (string)->text + (string)->size;                    \
         at = g_utf8_next_char(at))
