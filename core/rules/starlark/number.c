#include "core/rules/starlark/number.h"

#include <math.h>

/* False if the result needs the slow path. */
static bool small_arithmetic(enum sl_operator operation, int64_t a, int64_t b, int64_t *result)
{
    switch (operation) {
    case SL_PLUS:
        return !__builtin_add_overflow(a, b, result);
    case SL_MINUS:
        return !__builtin_sub_overflow(a, b, result);
    case SL_TIMES:
        return !__builtin_mul_overflow(a, b, result);
    case SL_FLOOR_DIVIDE:
    case SL_MODULO: {
        if (a == INT64_MIN)
            return false;
        bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
        *result = operation == SL_MODULO ? a % b + rounds_down * b : a / b - rounds_down;
        return true;
    }
    case SL_SHIFT_LEFT:
        return b < 63 && !__builtin_mul_overflow(a, INT64_C(1) << b, result);
    case SL_SHIFT_RIGHT:
        *result = a >> MIN(b, 63);
        return true;
    default:
        *result = operation == SL_BIT_AND ? a & b : operation == SL_BIT_OR ? a | b : a ^ b;
        return true;
    }
}

static sl_value *float_arithmetic(sl_vm *vm, enum sl_operator operation, double a, double b)
{
    switch (operation) {
    case SL_PLUS:
        return sl_float(vm, a + b);
    case SL_MINUS:
        return sl_float(vm, a - b);
    case SL_TIMES:
        return sl_float(vm, a * b);
    case SL_DIVIDE:
        return sl_float(vm, a / b);
    case SL_FLOOR_DIVIDE:
        return sl_float(vm, floor(a / b));
    case SL_MODULO: {
        sl_spend(vm, 50);
        double rest = fmod(a, b);
        return sl_float(vm, rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
    }
    default:
        return NULL;
    }
}

sl_value *sl_arithmetic(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right)
{
    bool divides = operation == SL_DIVIDE || operation == SL_FLOOR_DIVIDE || operation == SL_MODULO;
    if (divides && !sl_is_true(right))
        sl_fail(vm, "division by zero");
    if (left->kind == SL_FLOAT || right->kind == SL_FLOAT || operation == SL_DIVIDE)
        return float_arithmetic(vm, operation, sl_to_double(vm, left), sl_to_double(vm, right));
    if ((operation == SL_SHIFT_LEFT || operation == SL_SHIFT_RIGHT) && sl_to_double(vm, right) < 0)
        sl_fail(vm, "a shift count cannot be negative");
    int64_t result;
    if (!left->big && !right->big &&
        small_arithmetic(operation, left->integer, right->integer, &result))
        return sl_int(vm, result);
    return sl_big_arithmetic(vm, operation, left, right);
}

int sl_compare_numbers(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    if (left->kind == SL_INT && right->kind == SL_INT) {
        if (!left->big && !right->big)
            return (left->integer > right->integer) - (left->integer < right->integer);
        sl_spend(vm, 30);
        return sl_big_compare(left, right);
    }
    double a = sl_to_double(vm, left), b = sl_to_double(vm, right);
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

double sl_to_double(sl_vm *vm, const sl_value *number)
{
    if (number->kind == SL_FLOAT)
        return number->real;
    if (!number->big)
        return (double)number->integer;
    sl_spend(vm, 40);
    return sl_big_to_double(number);
}

sl_value *sl_truncate(sl_vm *vm, sl_value *number)
{
    if (number->kind == SL_INT)
        return number;
    if (!isfinite(number->real))
        sl_fail(vm, "infinity and NaN have no integer value");
    if (fabs(number->real) < 0x1p62)
        return sl_int(vm, (int64_t)number->real);
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(number->real, &exponent), 53);
    return sl_arithmetic(vm, SL_SHIFT_LEFT, sl_int(vm, mantissa), sl_int(vm, exponent - 53));
}

static const char digit_names[] = "0123456789abcdefghijklmnopqrstuvwxyz";

sl_value *sl_parse_digits(sl_vm *vm, const char *digits, size_t size, unsigned base)
{
    if (size == 0 || digits[0] == '_')
        return NULL;
    sl_value *number = sl_int(vm, 0);
    sl_value radix = { .kind = SL_INT, .integer = base };
    sl_spend(vm, size);
    for (size_t i = 0; i < size; i++) {
        if (digits[i] == '_')
            continue;
        const char *name = memchr(digit_names, g_ascii_tolower(digits[i]), base);
        if (!name)
            return NULL;
        sl_value digit = { .kind = SL_INT, .integer = name - digit_names };
        number = sl_arithmetic(vm, SL_PLUS, sl_arithmetic(vm, SL_TIMES, number, &radix), &digit);
    }
    return number;
}

unsigned sl_base_prefix(const char *text, size_t size)
{
    char letter = size >= 2 && text[0] == '0' ? g_ascii_tolower(text[1]) : '\0';
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

void sl_write_integer(sl_vm *vm, struct sl_text *text, sl_value *integer, unsigned base)
{
    if (sl_to_double(vm, integer) < 0) {
        sl_text_add_literal(vm, text, "-");
        integer = sl_unary(vm, SL_MINUS, integer);
    }
    char digits[SL_MAX_INTEGER_BITS];
    size_t start = sizeof digits;
    sl_value radix = { .kind = SL_INT, .integer = base };
    for (; integer->big; integer = sl_arithmetic(vm, SL_FLOOR_DIVIDE, integer, &radix))
        digits[--start] = digit_names[sl_arithmetic(vm, SL_MODULO, integer, &radix)->integer];
    int64_t rest = integer->integer;
    do
        digits[--start] = digit_names[rest % base];
    while ((rest /= base) > 0);
    sl_text_add(vm, text, digits + start, sizeof digits - start);
}
