/* Equality, order and hashing, which must agree with each other. */
#include <math.h>

#include "core/rules/starlark/number.h"

static bool items_equal(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    bool equal = left->count == right->count;
    sl_enter(vm);
    for (size_t i = 0; equal && i < left->count; i++)
        equal = sl_equal(vm, left->items[i], right->items[i]);
    sl_leave(vm);
    return equal;
}

static bool dicts_equal(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    bool equal = left->dict->live == right->dict->live;
    size_t position = 0;
    sl_enter(vm);
    for (const struct sl_entry *entry; equal && (entry = sl_dict_next(vm, left, &position));) {
        const struct sl_entry *other = sl_dict_find(vm, right, entry->key);
        equal = other && sl_equal(vm, entry->value, other->value);
    }
    sl_leave(vm);
    return equal;
}

static bool ranges_equal(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    size_t length = sl_length(vm, left);
    return length == sl_length(vm, right) && (length == 0 || left->start == right->start) &&
           (length <= 1 || left->step == right->step);
}

bool sl_equal(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    sl_spend(vm, 1);
    if (left == right)
        return true;
    if (sl_is_number(left) && sl_is_number(right))
        return sl_compare_numbers(vm, left, right) == 0;
    if (left->kind != right->kind)
        return false;
    switch (left->kind) {
    case SL_STRING:
    case SL_BYTES:
        if (left->size != right->size)
            return false;
        sl_spend(vm, left->size / 64);
        return memcmp(left->text, right->text, left->size) == 0;
    case SL_LIST:
    case SL_TUPLE:
        return items_equal(vm, left, right);
    case SL_DICT:
        return dicts_equal(vm, left, right);
    case SL_RANGE:
        return ranges_equal(vm, left, right);
    case SL_TYPE:
        sl_fail(vm, "comparing type expressions is not implemented");
    default:
        return false;
    }
}

static int compare_sizes(size_t left, size_t right)
{
    return (left > right) - (left < right);
}

static int compare_items(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    int order = 0;
    sl_enter(vm);
    for (size_t i = 0; order == 0 && i < MIN(left->count, right->count); i++)
        order = sl_compare(vm, left->items[i], right->items[i]);
    sl_leave(vm);
    return order != 0 ? order : compare_sizes(left->count, right->count);
}

int sl_compare(sl_vm *vm, const sl_value *left, const sl_value *right)
{
    sl_spend(vm, 1);
    if (sl_is_number(left) && sl_is_number(right))
        return sl_compare_numbers(vm, left, right);
    switch (left->kind == right->kind ? left->kind : SL_NONE) {
    case SL_BOOL:
        return left->truth - right->truth;
    case SL_STRING:
    case SL_BYTES: {
        size_t shared = MIN(left->size, right->size);
        sl_spend(vm, shared / 64);
        int order = memcmp(left->text, right->text, shared);
        return order != 0 ? order : compare_sizes(left->size, right->size);
    }
    case SL_LIST:
    case SL_TUPLE:
        return compare_items(vm, left, right);
    default:
        sl_fail(vm, "%s and %s cannot be put in order", sl_kind_name(left->kind),
                sl_kind_name(right->kind));
    }
}

static uint32_t mix(uint64_t bits)
{
    return ((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static uint32_t hash_number(sl_vm *vm, const sl_value *number)
{
    /* Through a double, because 1 and 1.0 are one key; so are both zeros, and all NaNs. */
    double real = sl_to_double(vm, number);
    uint64_t bits = 0;
    if (real != 0 && !isnan(real))
        memcpy(&bits, &real, sizeof bits);
    return mix(bits);
}

uint32_t sl_hash(sl_vm *vm, const sl_value *value)
{
    uint64_t hash = 0;
    switch (value->kind) {
    case SL_INT:
    case SL_FLOAT:
        return hash_number(vm, value);
    case SL_STRING:
    case SL_BYTES:
        sl_spend(vm, value->size / 8);
        for (size_t i = 0; i < value->size; i++)
            hash = hash * 131 + (unsigned char)value->text[i];
        return mix(hash);
    case SL_TUPLE:
        sl_spend(vm, value->count);
        sl_enter(vm);
        for (size_t i = 0; i < value->count; i++)
            hash = hash * 131 + sl_hash(vm, value->items[i]);
        sl_leave(vm);
        return mix(hash);
    case SL_NONE:
    case SL_BOOL:
    case SL_FUNCTION:
    case SL_BUILTIN:
    case SL_NATIVE:
        return mix((uintptr_t)value);
    default:
        sl_fail(vm, "a value of type %s cannot be a dict key; use a string or a tuple",
                sl_kind_name(value->kind));
    }
}
