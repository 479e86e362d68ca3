/* Operators, indexing and slicing on values of any type. */
#pragma once

#include "core/rules/starlark/value.h"

enum sl_operator {
    SL_OR,
    SL_AND,
    SL_NOT,
    SL_EQUAL,
    SL_UNEQUAL,
    SL_LESS,
    SL_LESS_OR_EQUAL,
    SL_GREATER,
    SL_GREATER_OR_EQUAL,
    SL_IN,
    SL_NOT_IN,
    SL_BIT_OR,
    SL_BIT_XOR,
    SL_BIT_AND,
    SL_SHIFT_LEFT,
    SL_SHIFT_RIGHT,
    SL_PLUS,
    SL_MINUS,
    SL_TIMES,
    SL_DIVIDE,
    SL_FLOOR_DIVIDE,
    SL_MODULO,
    SL_INVERT,
};

sl_value *sl_unary(sl_vm *vm, enum sl_operator operation, sl_value *operand);

/* Not for `and` and `or`, which decide whether their right side runs. */
sl_value *sl_binary(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right);

/* As in `left += right`, which changes a list in place; so does |= a dict. */
sl_value *sl_augment(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right);

sl_value *sl_index(sl_vm *vm, sl_value *container, sl_value *index);
void sl_set_index(sl_vm *vm, sl_value *container, sl_value *index, sl_value *item);

/* A bound that was left out is NULL or None. */
sl_value *sl_slice(sl_vm *vm, sl_value *sequence, sl_value *start, sl_value *stop, sl_value *step);

/* A bound as a position from 0 to length; negative ones count from the end. */
size_t sl_bound(sl_vm *vm, sl_value *bound, size_t length, size_t fallback);

/* Where a string's character of that position starts; the position may be its length. */
const char *sl_character_at(sl_vm *vm, const sl_value *string, size_t position);

/* The first occurrence of needle between start and end, or NULL. */
const char *sl_search(sl_vm *vm, const char *start, const char *end, const sl_value *needle);
