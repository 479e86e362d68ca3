#include "core/rules/starlark/value.h"

sl_value sl_none = { .kind = SL_NONE };
sl_value sl_ellipsis = { .kind = SL_ELLIPSIS };

const char *sl_kind_name(enum sl_kind kind)
{
    static const char *const names[] = {
        [SL_NONE] = "NoneType",     [SL_BOOL] = "bool",         [SL_INT] = "int",
        [SL_FLOAT] = "float",       [SL_STRING] = "string",     [SL_BYTES] = "bytes",
        [SL_LIST] = "list",         [SL_TUPLE] = "tuple",       [SL_DICT] = "dict",
        [SL_RANGE] = "range",       [SL_ITERATOR] = "iterator", [SL_FUNCTION] = "function",
        [SL_BUILTIN] = "function",  [SL_NATIVE] = "function",   [SL_TYPE] = "type",
        [SL_ELLIPSIS] = "ellipsis",
    };
    return names[kind];
}

sl_value *sl_value_new(sl_vm *vm, enum sl_kind kind)
{
    sl_value *value = sl_new(vm, sl_value);
    value->kind = kind;
    return value;
}

sl_value *sl_bool(bool truth)
{
    static sl_value both[] = { { .kind = SL_BOOL }, { .kind = SL_BOOL, .truth = true } };
    return &both[truth];
}

sl_value *sl_int(sl_vm *vm, int64_t integer)
{
    sl_value *value = sl_value_new(vm, SL_INT);
    value->integer = integer;
    return value;
}

sl_value *sl_float(sl_vm *vm, double real)
{
    sl_value *value = sl_value_new(vm, SL_FLOAT);
    value->real = real;
    return value;
}

sl_value *sl_string_or_bytes(sl_vm *vm, enum sl_kind kind, const char *bytes, size_t size)
{
    sl_spend_bytes(vm, size);
    sl_value *value = sl_allocate(vm, 1, sizeof *value + size + 1);
    char *text = (char *)(value + 1);
    size_t characters = 0;
    for (size_t i = 0; i < size; i++) {
        text[i] = bytes[i];
        characters += (bytes[i] & 0xc0) != 0x80;
    }
    text[size] = '\0';
    *value = (sl_value){
        .kind = kind, .text = text, .size = size, .length = kind == SL_STRING ? characters : size
    };
    return value;
}

sl_value *sl_string(sl_vm *vm, const char *bytes, size_t size)
{
    return sl_string_or_bytes(vm, SL_STRING, bytes, size);
}

sl_value *sl_string_from_text(sl_vm *vm, const struct sl_text *text)
{
    return sl_string(vm, text->bytes, text->size);
}

sl_value *sl_sequence(sl_vm *vm, enum sl_kind kind, size_t capacity)
{
    sl_value *sequence = sl_value_new(vm, kind);
    sequence->items = sl_allocate(vm, capacity, sizeof(sl_value *));
    sequence->capacity = capacity;
    return sequence;
}

sl_value *sl_pair(sl_vm *vm, sl_value *first, sl_value *second)
{
    sl_value *pair = sl_sequence(vm, SL_TUPLE, 2);
    sl_append(vm, pair, first);
    sl_append(vm, pair, second);
    return pair;
}

void sl_append(sl_vm *vm, sl_value *sequence, sl_value *item)
{
    sl_spend(vm, 1);
    if (sequence->count == sequence->capacity) {
        sequence->capacity = MAX(2 * sequence->capacity, 4);
        sl_value **grown = sl_allocate(vm, sequence->capacity, sizeof *grown);
        sequence->items = memcpy(grown, sequence->items, sequence->count * sizeof *grown);
    }
    sequence->items[sequence->count++] = item;
}

void sl_extend(sl_vm *vm, sl_value *sequence, sl_value *iterable)
{
    /* Counted first, because a list may be extended with itself. */
    struct sl_loop loop = sl_loop_begin(vm, iterable);
    size_t count = iterable->kind == SL_ITERATOR ? iterable->count : sl_length(vm, iterable);
    for (size_t i = 0; i < count; i++)
        sl_append(vm, sequence, sl_next(vm, &loop));
    sl_loop_end(&loop);
}

sl_value *sl_collect(sl_vm *vm, enum sl_kind kind, sl_value *iterable)
{
    sl_value *sequence = sl_sequence(vm, kind, iterable->kind == SL_LIST ? iterable->count : 0);
    sl_extend(vm, sequence, iterable);
    return sequence;
}

void sl_will_change(sl_vm *vm, const sl_value *container)
{
    if (container->loops > 0)
        sl_fail(vm, "a %s cannot be changed while a loop goes over it; loop over a copy",
                sl_kind_name(container->kind));
    vm->escaped = true;
}

sl_value *sl_expect(sl_vm *vm, sl_value *value, enum sl_kind kind)
{
    if (value->kind != kind)
        sl_fail(vm, "expected %s, not %s", sl_kind_name(kind), sl_kind_name(value->kind));
    return value;
}

int64_t sl_expect_index(sl_vm *vm, sl_value *value)
{
    if (sl_expect(vm, value, SL_INT)->big || value->integer != (int32_t)value->integer)
        sl_fail(vm, "the number must fit in 32 bits");
    return value->integer;
}

static size_t range_length(const sl_value *range)
{
    int64_t span = range->step > 0 ? range->stop - range->start : range->start - range->stop;
    return span > 0 ? (span - 1) / ABS(range->step) + 1 : 0;
}

bool sl_is_true(const sl_value *value)
{
    switch (value->kind) {
    case SL_NONE:
        return false;
    case SL_BOOL:
        return value->truth;
    case SL_INT:
        return value->big || value->integer != 0;
    case SL_FLOAT:
        return value->real != 0;
    case SL_STRING:
    case SL_BYTES:
        return value->size > 0;
    case SL_LIST:
    case SL_TUPLE:
        return value->count > 0;
    case SL_DICT:
        return value->dict->live > 0;
    case SL_RANGE:
        return range_length(value) > 0;
    default:
        return true;
    }
}

size_t sl_length(sl_vm *vm, const sl_value *value)
{
    switch (value->kind) {
    case SL_STRING:
    case SL_BYTES:
        return value->length;
    case SL_LIST:
    case SL_TUPLE:
        return value->count;
    case SL_DICT:
        return value->dict->live;
    case SL_RANGE:
        return range_length(value);
    default:
        sl_fail(vm, "a value of type %s has no length", sl_kind_name(value->kind));
    }
}

struct sl_loop sl_loop_begin(sl_vm *vm, sl_value *iterable)
{
    switch (iterable->kind) {
    case SL_LIST:
    case SL_TUPLE:
    case SL_DICT:
    case SL_RANGE:
    case SL_ITERATOR:
        iterable->loops++;
        return (struct sl_loop){ iterable, 0 };
    case SL_STRING:
        sl_fail(vm, "a string cannot be looped over; use .split() for words or .elems() for "
                    "characters");
    default:
        sl_fail(vm, "a value of type %s cannot be looped over", sl_kind_name(iterable->kind));
    }
}

sl_value *sl_next(sl_vm *vm, struct sl_loop *loop)
{
    const sl_value *over = loop->over;
    sl_spend(vm, 1);
    if (over->kind == SL_DICT) {
        const struct sl_entry *entry = sl_dict_next(vm, over, &loop->position);
        return entry ? entry->key : NULL;
    }
    if (over->kind != SL_RANGE)
        return loop->position < over->count ? over->items[loop->position++] : NULL;
    if (loop->position == range_length(over))
        return NULL;
    return sl_int(vm, over->start + (int64_t)loop->position++ * over->step);
}

void sl_loop_end(const struct sl_loop *loop)
{
    loop->over->loops--;
}
