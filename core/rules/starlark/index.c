/* Indexing and slicing. Strings count characters, not bytes. */
#include "core/rules/starlark/operator.h"

static bool is_sequence(const sl_value *value)
{
    return value->kind == SL_STRING || value->kind == SL_BYTES || value->kind == SL_LIST ||
           value->kind == SL_TUPLE || value->kind == SL_RANGE;
}

static size_t position_of(sl_vm *vm, const sl_value *sequence, sl_value *index)
{
    int64_t length = sl_length(vm, sequence);
    int64_t position = sl_expect_index(vm, index);
    if (position < -length || position >= length)
        sl_fail(vm, "index %d is outside a %s of length %lld", (int)position,
                sl_kind_name(sequence->kind), (long long)length);
    return position < 0 ? position + length : position;
}

const char *sl_character_at(sl_vm *vm, const sl_value *string, size_t position)
{
    if (string->length == string->size)
        return string->text + position;
    sl_spend(vm, position / 4);
    return g_utf8_offset_to_pointer(string->text, position);
}

sl_value *sl_index(sl_vm *vm, sl_value *container, sl_value *index)
{
    if (container->kind == SL_DICT) {
        const struct sl_entry *entry = sl_dict_find(vm, container, index);
        if (!entry)
            sl_fail(vm, "the dict has no such key; test with 'in', or use .get()");
        return entry->value;
    }

    if (!is_sequence(container))
        sl_fail(vm, "a value of type %s cannot be indexed", sl_kind_name(container->kind));
    size_t position = position_of(vm, container, index);
    if (container->kind == SL_RANGE)
        return sl_int(vm, container->start + (int64_t)position * container->step);
    if (container->kind == SL_BYTES)
        return sl_int(vm, (unsigned char)container->text[position]);
    if (container->kind != SL_STRING)
        return container->items[position];
    const char *character = sl_character_at(vm, container, position);
    return sl_string(vm, character, g_utf8_next_char(character) - character);
}

void sl_set_index(sl_vm *vm, sl_value *container, sl_value *index, sl_value *item)
{
    if (container->kind != SL_LIST && container->kind != SL_DICT)
        sl_fail(vm, "a value of type %s cannot be changed", sl_kind_name(container->kind));
    sl_will_change(vm, container);
    if (container->kind == SL_DICT)
        sl_dict_set(vm, container, index, item);
    else
        container->items[position_of(vm, container, index)] = item;
}

/* lowest is -1 for a slice that runs backwards, and 0 otherwise. */
static int64_t clamp_bound(sl_vm *vm, sl_value *bound, int64_t length, int64_t lowest,
                           int64_t fallback)
{
    if (!bound || bound->kind == SL_NONE)
        return fallback;
    int64_t position = sl_expect_index(vm, bound);
    if (position < 0)
        position += length;
    return CLAMP(position, lowest, length + lowest);
}

size_t sl_bound(sl_vm *vm, sl_value *bound, size_t length, size_t fallback)
{
    return clamp_bound(vm, bound, length, 0, fallback);
}

static sl_value *slice_text(sl_vm *vm, const sl_value *string, const sl_value *positions)
{
    size_t count = sl_length(vm, positions);
    if (count == 0)
        return sl_string_or_bytes(vm, string->kind, "", 0);
    const char *at = sl_character_at(vm, string, positions->start);
    if (positions->step == 1)
        return sl_string_or_bytes(vm, string->kind, at,
                                  sl_character_at(vm, string, positions->stop) - at);
    bool single_bytes = string->length == string->size;
    struct sl_text text = { 0 };
    sl_spend_bytes(vm, string->size);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            at =
                single_bytes ? at + positions->step : g_utf8_offset_to_pointer(at, positions->step);
        sl_text_add(vm, &text, at, single_bytes ? 1 : g_utf8_next_char(at) - at);
    }
    return sl_string_or_bytes(vm, string->kind, text.bytes, text.size);
}

static sl_value *slice_range(sl_vm *vm, const sl_value *range, const sl_value *positions)
{
    sl_value *slice = sl_value_new(vm, SL_RANGE);
    slice->start = sl_expect_index(vm, sl_int(vm, range->start + positions->start * range->step));
    slice->stop = sl_expect_index(vm, sl_int(vm, range->start + positions->stop * range->step));
    slice->step = sl_expect_index(vm, sl_int(vm, positions->step * range->step));
    return slice;
}

sl_value *sl_slice(sl_vm *vm, sl_value *sequence, sl_value *start, sl_value *stop, sl_value *step)
{
    if (!is_sequence(sequence))
        sl_fail(vm, "a value of type %s cannot be sliced", sl_kind_name(sequence->kind));
    int64_t length = sl_length(vm, sequence);
    sl_value positions = { .kind = SL_RANGE };
    positions.step = step && step->kind != SL_NONE ? sl_expect_index(vm, step) : 1;
    if (positions.step == 0)
        sl_fail(vm, "a slice's step cannot be 0");
    bool backwards = positions.step < 0;
    positions.start = clamp_bound(vm, start, length, -backwards, backwards ? length - 1 : 0);
    positions.stop = clamp_bound(vm, stop, length, -backwards, backwards ? -1 : length);
    if (sequence->kind == SL_RANGE)
        return slice_range(vm, sequence, &positions);
    if (sequence->kind == SL_STRING || sequence->kind == SL_BYTES)
        return slice_text(vm, sequence, &positions);
    sl_value *slice = sl_sequence(vm, sequence->kind, sl_length(vm, &positions));
    for (int64_t at = positions.start; slice->count < slice->capacity; at += positions.step)
        sl_append(vm, slice, sequence->items[at]);
    return slice;
}
