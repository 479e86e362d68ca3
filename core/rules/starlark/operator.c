#include "core/rules/starlark/operator.h"

#include "core/rules/starlark/annotation.h"
#include "core/rules/starlark/format.h"
#include "core/rules/starlark/number.h"

static const char *const spellings[] = {
    [SL_IN] = "in",         [SL_BIT_OR] = "|",       [SL_BIT_XOR] = "^",       [SL_BIT_AND] = "&",
    [SL_SHIFT_LEFT] = "<<", [SL_SHIFT_RIGHT] = ">>", [SL_PLUS] = "+",          [SL_MINUS] = "-",
    [SL_TIMES] = "*",       [SL_DIVIDE] = "/",       [SL_FLOOR_DIVIDE] = "//", [SL_MODULO] = "%",
    [SL_INVERT] = "~",
};

static bool has_text(const sl_value *value)
{
    return value->kind == SL_STRING || value->kind == SL_BYTES;
}

static bool has_items(const sl_value *value)
{
    return value->kind == SL_LIST || value->kind == SL_TUPLE;
}

G_NORETURN static void fail_operands(sl_vm *vm, enum sl_operator operation, const sl_value *left,
                                     const sl_value *right)
{
    sl_fail(vm, "'%s' does not apply to %s and %s", spellings[operation], sl_kind_name(left->kind),
            sl_kind_name(right->kind));
}

sl_value *sl_unary(sl_vm *vm, enum sl_operator operation, sl_value *operand)
{
    if (operation == SL_NOT)
        return sl_bool(!sl_is_true(operand));
    if (operand->kind == SL_FLOAT && operation != SL_INVERT)
        return operation == SL_MINUS ? sl_float(vm, -operand->real) : operand;
    if (operand->kind != SL_INT)
        sl_fail(vm, "'%s' does not apply to %s", spellings[operation], sl_kind_name(operand->kind));
    if (operation == SL_PLUS)
        return operand;
    return sl_arithmetic(vm, SL_MINUS, sl_int(vm, operation == SL_INVERT ? -1 : 0), operand);
}

const char *sl_search(sl_vm *vm, const char *start, const char *end, const sl_value *needle)
{
    const char *found = memmem(start, end - start, needle->text, needle->size);
    sl_spend_bytes(vm, (found ? found : end) - start + needle->size);
    return found;
}

static bool range_contains(sl_vm *vm, const sl_value *range, const sl_value *item)
{
    double number = sl_is_number(item) ? sl_to_double(vm, item) : 0.5;
    if (!(ABS(number) <= G_MAXUINT32) || number != (double)(int64_t)number)
        return false;
    int64_t offset = (int64_t)number - range->start;
    return offset % range->step == 0 && (size_t)(offset / range->step) < sl_length(vm, range);
}

static bool contains(sl_vm *vm, const sl_value *container, const sl_value *item)
{
    if (container->kind == SL_DICT)
        return sl_dict_find(vm, container, item) != NULL;
    if (container->kind == SL_RANGE)
        return range_contains(vm, container, item);
    if (has_text(container) && item->kind == container->kind)
        return sl_search(vm, container->text, container->text + container->size, item) != NULL;
    if (container->kind == SL_BYTES && item->kind == SL_INT && !item->big &&
        (uint64_t)item->integer <= 0xff) {
        sl_spend_bytes(vm, container->size);
        return memchr(container->text, item->integer, container->size) != NULL;
    }
    if (!has_items(container))
        fail_operands(vm, SL_IN, item, container);
    for (size_t i = 0; i < container->count; i++)
        if (sl_equal(vm, container->items[i], item))
            return true;
    return false;
}

static sl_value *concatenate(sl_vm *vm, sl_value *left, sl_value *right)
{
    if (has_items(left)) {
        sl_value *sum = sl_sequence(vm, left->kind, left->count + right->count);
        sum->count = sum->capacity;
        sl_spend_bytes(vm, sum->count);
        memcpy(mempcpy(sum->items, left->items, left->count * sizeof *sum->items), right->items,
               right->count * sizeof *sum->items);
        return sum;
    }
    sl_value *sum = sl_value_new(vm, left->kind);
    sum->size = left->size + right->size;
    sum->length = left->length + right->length;
    char *text = sl_allocate(vm, sum->size + 1, 1);
    sl_spend(vm, sum->size / 64);
    memcpy(mempcpy(text, left->text, left->size), right->text, right->size + 1);
    sum->text = text;
    return sum;
}

static sl_value *repeat(sl_vm *vm, sl_value *sequence, sl_value *count)
{
    int64_t asked = sl_expect_index(vm, count);
    size_t times = asked > 0 && sl_is_true(sequence) ? asked : 0;
    if (has_items(sequence)) {
        sl_value *result = sl_sequence(vm, sequence->kind, times * sequence->count);
        for (size_t i = 0; i < result->capacity; i++)
            sl_append(vm, result, sequence->items[i % sequence->count]);
        return result;
    }
    char *text = sl_allocate(vm, times, sequence->size);
    sl_spend(vm, times / 2);
    for (size_t i = 0; i < times; i++)
        memcpy(text + i * sequence->size, sequence->text, sequence->size);
    return sl_string_or_bytes(vm, sequence->kind, text, times * sequence->size);
}

/* The operators that compute rather than test; NULL if the operands do not suit. */
static sl_value *combine(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right)
{
    if (sl_is_number(left) && sl_is_number(right))
        return sl_arithmetic(vm, operation, left, right);
    if (operation == SL_PLUS && left->kind == right->kind && (has_text(left) || has_items(left)))
        return concatenate(vm, left, right);
    if (operation == SL_TIMES && right->kind == SL_INT && (has_text(left) || has_items(left)))
        return repeat(vm, left, right);
    if (operation == SL_TIMES && left->kind == SL_INT && (has_text(right) || has_items(right)))
        return repeat(vm, right, left);
    if (operation == SL_MODULO && left->kind == SL_STRING)
        return sl_format_percent(vm, left, right);
    if (operation == SL_BIT_OR && left->kind == SL_DICT && right->kind == SL_DICT) {
        sl_value *merged = sl_dict_new(vm);
        sl_dict_update(vm, merged, left);
        sl_dict_update(vm, merged, right);
        return merged;
    }
    if (operation == SL_BIT_OR && sl_is_type(left) && sl_is_type(right))
        return sl_type_union(vm, left, right);
    return NULL;
}

sl_value *sl_binary(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right)
{
    switch (operation) {
    case SL_EQUAL:
        return sl_bool(sl_equal(vm, left, right));
    case SL_UNEQUAL:
        return sl_bool(!sl_equal(vm, left, right));
    case SL_LESS:
        return sl_bool(sl_compare(vm, left, right) < 0);
    case SL_LESS_OR_EQUAL:
        return sl_bool(sl_compare(vm, left, right) <= 0);
    case SL_GREATER:
        return sl_bool(sl_compare(vm, left, right) > 0);
    case SL_GREATER_OR_EQUAL:
        return sl_bool(sl_compare(vm, left, right) >= 0);
    case SL_IN:
        return sl_bool(contains(vm, right, left));
    case SL_NOT_IN:
        return sl_bool(!contains(vm, right, left));
    default: {
        sl_value *result = combine(vm, operation, left, right);
        if (!result)
            fail_operands(vm, operation, left, right);
        return result;
    }
    }
}

sl_value *sl_augment(sl_vm *vm, enum sl_operator operation, sl_value *left, sl_value *right)
{
    if (operation == SL_PLUS && left->kind == SL_LIST) {
        sl_will_change(vm, left);
        sl_extend(vm, left, right);
        return left;
    }
    if (operation == SL_BIT_OR && left->kind == SL_DICT && right->kind == SL_DICT) {
        sl_will_change(vm, left);
        sl_dict_update(vm, left, right);
        return left;
    }
    return sl_binary(vm, operation, left, right);
}
