/* Values as text: str(), repr(), the % operator and .format(). */
#pragma once

#include "core/rules/starlark/call.h"

void sl_write_str(sl_vm *vm, struct sl_text *text, sl_value *value);
void sl_write_repr(sl_vm *vm, struct sl_text *text, sl_value *value);

/* style is one of e, E, f, F, g and G, as after a %. */
void sl_write_float(sl_vm *vm, struct sl_text *text, double real, char style);

sl_value *sl_format_percent(sl_vm *vm, const sl_value *format, sl_value *operand);
sl_value *sl_format_braces(sl_vm *vm, const struct sl_arguments *arguments);
