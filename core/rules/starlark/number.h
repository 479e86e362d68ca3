/* Integers and floats. An integer is exact, up to SL_MAX_INTEGER_BITS. */
#pragma once

#include "core/rules/starlark/operator.h"

#define SL_MAX_INTEGER_BITS 1024

static inline bool sl_is_number(const sl_value *value)
{
    return value->kind == SL_INT || value->kind == SL_FLOAT;
}

/* For the operators from | to %; NULL if a float is given to one that needs integers. */
sl_value *sl_arithmetic(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right);

/* NaN equals itself and is above every other number. */
int sl_compare_numbers(sl_vm *vm, const sl_value *left, const sl_value *right);

double sl_to_double(sl_vm *vm, const sl_value *number);
sl_value *sl_truncate(sl_vm *vm, sl_value *number);

/* NULL unless there are digits, and all are of the base. Underscores between them are skipped. */
sl_value *sl_parse_digits(sl_vm *vm, const char *digits, size_t size, unsigned base);

/* The base that a leading 0x, 0o or 0b announces, or 0. */
unsigned sl_base_prefix(const char *text, size_t size);

void sl_write_integer(sl_vm *vm, struct sl_text *text, sl_value *integer, unsigned base);

/* The slow path of sl_arithmetic, for integers of any size. The divisor is not 0. */
sl_value *sl_big_arithmetic(sl_vm *vm, enum sl_operator operation, const sl_value *left,
                            const sl_value *right);
int sl_big_compare(const sl_value *left, const sl_value *right);
double sl_big_to_double(const sl_value *integer);
