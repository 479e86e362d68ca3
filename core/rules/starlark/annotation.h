/* Type annotations, such as `list[str] | None`, which are checked as the program runs. */
#pragma once

#include "core/rules/starlark/value.h"

/* Whether the value can stand beside a | as a type. */
bool sl_is_type(const sl_value *value);

sl_value *sl_type_union(sl_vm *vm, sl_value *left, sl_value *right);

/* As in list[str], dict[str, int] and tuple[str, ...]. second may be NULL. */
sl_value *sl_type_of_container(sl_vm *vm, const sl_value *container, sl_value *first,
                               sl_value *second);

/* What an annotation's value means; fails if it is no type. */
const struct sl_type *sl_type_from(sl_vm *vm, sl_value *annotation);

/* Fails, naming the subject, unless the value is of the type. A NULL type admits all. */
void sl_check_type(sl_vm *vm, const struct sl_type *type, sl_value *value, const char *subject);
