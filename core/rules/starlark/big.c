/*
 * Integers beyond 64 bits, in two's complement of one fixed width. That holds the product of any
 * two allowed values, so each operation is done in full and its result checked afterwards.
 */
#include <math.h>

#include "core/rules/starlark/number.h"

#define LIMBS (2 * SL_MAX_INTEGER_BITS / 32 + 2)

struct sl_big {
    uint32_t limbs[LIMBS]; /* lowest first */
};

static bool is_negative(const struct sl_big *number)
{
    return number->limbs[LIMBS - 1] >> 31;
}

/* Zeros below the lowest limb, and the sign above the highest. */
static uint32_t limb_at(const struct sl_big *number, int64_t position)
{
    if (position >= LIMBS)
        return is_negative(number) ? UINT32_MAX : 0;
    return position < 0 ? 0 : number->limbs[position];
}

static struct sl_big from_int64(int64_t integer)
{
    struct sl_big number;
    memset(&number, integer < 0 ? 0xff : 0, sizeof number);
    number.limbs[0] = (uint64_t)integer;
    number.limbs[1] = (uint64_t)integer >> 32;
    return number;
}

static struct sl_big widen(const sl_value *integer)
{
    return integer->big ? *integer->big : from_int64(integer->integer);
}

static struct sl_big add(struct sl_big left, const struct sl_big *right, bool subtract)
{
    uint64_t carry = subtract;
    for (size_t i = 0; i < LIMBS; i++, carry >>= 32) {
        carry += (uint64_t)left.limbs[i] + (subtract ? ~right->limbs[i] : right->limbs[i]);
        left.limbs[i] = carry;
    }
    return left;
}

static struct sl_big negate_if(bool condition, const struct sl_big *number)
{
    return condition ? add(from_int64(0), number, true) : *number;
}

static struct sl_big magnitude(const struct sl_big *number)
{
    return negate_if(is_negative(number), number);
}

static unsigned bit_length(const struct sl_big *number)
{
    struct sl_big positive = magnitude(number);
    for (unsigned i = LIMBS; i-- > 0;)
        if (positive.limbs[i] != 0)
            return 32 * i + g_bit_storage(positive.limbs[i]);
    return 0;
}

/* To the right, or to the left for a negative count. */
static struct sl_big shift(const struct sl_big *number, int64_t bits)
{
    struct sl_big result;
    int64_t within = bits & 31;
    for (int64_t i = 0, from = (bits - within) / 32; i < LIMBS; i++, from++)
        result.limbs[i] =
            ((uint64_t)limb_at(number, from + 1) << 32 | limb_at(number, from)) >> within;
    return result;
}

static struct sl_big multiply(const struct sl_big *left, const struct sl_big *right)
{
    struct sl_big product = { 0 };
    for (size_t i = 0; i < LIMBS; i++) {
        uint64_t carry = 0;
        for (size_t j = 0; i + j < LIMBS; j++, carry >>= 32) {
            carry += (uint64_t)left->limbs[i] * right->limbs[j] + product.limbs[i + j];
            product.limbs[i + j] = carry;
        }
    }
    return product;
}

/* Long division, a bit at a time; the quotient is rounded down. */
static struct sl_big divide(sl_vm *vm, const struct sl_big *left, const struct sl_big *right)
{
    struct sl_big rest = magnitude(left), divisor = magnitude(right), quotient = { 0 };
    for (int bit = (int)bit_length(left) - (int)bit_length(right); bit >= 0; bit--) {
        sl_spend(vm, 20);
        struct sl_big part = shift(&divisor, -bit);
        struct sl_big smaller = add(rest, &part, true);
        if (!is_negative(&smaller)) {
            rest = smaller;
            quotient.limbs[bit / 32] |= UINT32_C(1) << bit % 32;
        }
    }
    if (is_negative(left) == is_negative(right))
        return quotient;
    return add(from_int64(bit_length(&rest) > 0 ? -1 : 0), &quotient, true);
}

G_NORETURN static void fail_too_large(sl_vm *vm)
{
    sl_fail(vm, "integers of more than %d bits are not implemented", SL_MAX_INTEGER_BITS);
}

static sl_value *narrow(sl_vm *vm, struct sl_big number)
{
    int64_t low = (int64_t)((uint64_t)number.limbs[1] << 32 | number.limbs[0]);
    struct sl_big small = from_int64(low);
    if (memcmp(&small, &number, sizeof number) == 0)
        return sl_int(vm, low);
    if (bit_length(&number) > SL_MAX_INTEGER_BITS)
        fail_too_large(vm);
    sl_value *integer = sl_value_new(vm, SL_INT);
    integer->big = memcpy(sl_allocate(vm, 1, sizeof number), &number, sizeof number);
    return integer;
}

sl_value *sl_big_arithmetic(sl_vm *vm, enum sl_operator operation, const sl_value *left,
                            const sl_value *right)
{
    struct sl_big a = widen(left), b = widen(right);
    int64_t bits = right->big ? INT32_MAX : CLAMP(right->integer, 0, INT32_MAX);
    sl_spend(vm, 200);
    switch (operation) {
    case SL_PLUS:
    case SL_MINUS:
        return narrow(vm, add(a, &b, operation == SL_MINUS));
    case SL_TIMES:
        return narrow(vm, multiply(&a, &b));
    case SL_FLOOR_DIVIDE:
        return narrow(vm, divide(vm, &a, &b));
    case SL_MODULO: {
        struct sl_big quotient = divide(vm, &a, &b);
        struct sl_big whole = multiply(&quotient, &b);
        return narrow(vm, add(a, &whole, true));
    }
    case SL_SHIFT_LEFT:
        if (bits > SL_MAX_INTEGER_BITS && sl_is_true(left))
            fail_too_large(vm);
        return narrow(vm, shift(&a, -bits));
    case SL_SHIFT_RIGHT:
        return narrow(vm, shift(&a, bits));
    default:
        for (size_t i = 0; i < LIMBS; i++)
            a.limbs[i] = operation == SL_BIT_AND  ? a.limbs[i] & b.limbs[i]
                         : operation == SL_BIT_OR ? a.limbs[i] | b.limbs[i]
                                                  : a.limbs[i] ^ b.limbs[i];
        return narrow(vm, a);
    }
}

int sl_big_compare(const sl_value *left, const sl_value *right)
{
    struct sl_big subtrahend = widen(right);
    struct sl_big difference = add(widen(left), &subtrahend, true);
    return is_negative(&difference) ? -1 : bit_length(&difference) > 0;
}

double sl_big_to_double(const sl_value *integer)
{
    struct sl_big positive = magnitude(integer->big);
    int dropped = (int)bit_length(&positive) - 64;
    struct sl_big top = shift(&positive, dropped);
    struct sl_big kept = shift(&top, -dropped);
    /* Any dropped bit must break a tie in the rounding. */
    bool inexact = memcmp(&kept, &positive, sizeof kept) != 0;
    double real = ldexp((double)((uint64_t)top.limbs[1] << 32 | top.limbs[0] | inexact), dropped);
    return is_negative(integer->big) ? -real : real;
}
