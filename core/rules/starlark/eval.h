/* Runs resolved syntax trees. */
#pragma once

#include "core/rules/starlark/call.h"
#include "core/rules/starlark/syntax.h"

sl_value *sl_evaluate(sl_vm *vm, const struct sl_node *expression, struct sl_frame *frame);

/* Runs statements, and gives what they return, or None. */
sl_value *sl_execute(sl_vm *vm, const struct sl_node *block, struct sl_frame *frame);

void sl_assign(sl_vm *vm, const struct sl_node *target, sl_value *value, struct sl_frame *frame);
