/* The functions that every program can call. */
#include <math.h>

#include "core/rules/starlark/format.h"
#include "core/rules/starlark/number.h"
#include "core/rules/starlark/unicode.h"

/* For a result that Codex keeps in 32 bits. */
static sl_value *small_int(sl_vm *vm, int64_t integer)
{
    sl_value *value = sl_int(vm, integer);
    sl_expect_index(vm, value);
    return value;
}

static sl_value *global_abs(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *number = arguments->at[0];
    if (number->kind == SL_FLOAT)
        return sl_float(vm, fabs(number->real));
    return sl_to_double(vm, sl_expect(vm, number, SL_INT)) < 0 ? sl_unary(vm, SL_MINUS, number)
                                                               : number;
}

static bool has_item(sl_vm *vm, sl_value *iterable, bool truth)
{
    struct sl_loop loop = sl_loop_begin(vm, iterable);
    const sl_value *item;
    do
        item = sl_next(vm, &loop);
    while (item && sl_is_true(item) != truth);
    sl_loop_end(&loop);
    return item != NULL;
}

static sl_value *global_all(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_bool(!has_item(vm, arguments->at[0], false));
}

static sl_value *global_any(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_bool(has_item(vm, arguments->at[0], true));
}

static sl_value *global_bool(G_GNUC_UNUSED sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_bool(arguments->count > 0 && sl_is_true(arguments->at[0]));
}

static sl_value *global_bytes(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *source = arguments->at[0];
    if (source->kind == SL_STRING || source->kind == SL_BYTES)
        return sl_string_or_bytes(vm, SL_BYTES, source->text, source->size);
    const sl_value *codes = sl_collect(vm, SL_TUPLE, source);
    char *bytes = sl_allocate(vm, codes->count, 1);
    for (size_t i = 0; i < codes->count; i++) {
        int64_t code = sl_expect_index(vm, codes->items[i]);
        if (code < 0 || code > 0xff)
            sl_fail(vm, "a byte must be from 0 to 255");
        bytes[i] = (char)code;
    }
    return sl_string_or_bytes(vm, SL_BYTES, bytes, codes->count);
}

static sl_value *global_chr(sl_vm *vm, const struct sl_arguments *arguments)
{
    gunichar character = sl_expect_index(vm, arguments->at[0]);
    if (!g_unichar_validate(character))
        sl_fail(vm, "no character has that number");
    char bytes[6];
    return sl_string(vm, bytes, g_unichar_to_utf8(character, bytes));
}

static sl_value *global_dict(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *dict = sl_dict_new(vm);
    sl_dict_fill(vm, dict, arguments);
    return dict;
}

static sl_value *global_dir(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *names = sl_sequence(vm, SL_LIST, 0);
    for (const struct sl_builtin *method = sl_methods(vm, arguments->at[0]); method->name; method++)
        sl_append(vm, names, sl_string(vm, method->name, strlen(method->name)));
    return names;
}

static sl_value *global_enumerate(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *start = sl_named(vm, arguments, "start");
    if (start && arguments->count > 1)
        sl_fail(vm, "argument 'start' is given twice");
    start = start ? start : sl_optional(arguments, 1);
    int64_t number = start ? sl_expect_index(vm, start) : 0;
    sl_value *list = sl_collect(vm, SL_LIST, arguments->at[0]);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = sl_pair(vm, small_int(vm, number++), list->items[i]);
    return list;
}

static sl_value *global_fail(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    for (size_t i = 0; i < arguments->count; i++) {
        sl_text_add_literal(vm, &text, i > 0 ? " " : "");
        sl_write_str(vm, &text, arguments->at[i]);
    }
    sl_fail(vm, "%s", sl_string_from_text(vm, &text)->text);
}

static sl_value *global_float(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *source = arguments->count > 0 ? arguments->at[0] : sl_bool(false);
    if (source->kind == SL_BOOL)
        return sl_float(vm, source->truth);
    if (sl_is_number(source))
        return sl_float(vm, sl_to_double(vm, source));
    char *end;
    sl_spend(vm, sl_expect(vm, source, SL_STRING)->size);
    double real = g_ascii_strtod(source->text, &end);
    /* strtod also takes leading space, hexadecimal and nan(...). */
    if (source->size == 0 || end != source->text + source->size ||
        strpbrk(source->text, " \t\n\v\f\rxX(") || (isinf(real) && !strpbrk(source->text, "iI")))
        sl_fail(vm, "the string is not a number that a float can hold");
    return sl_float(vm, real);
}

static sl_value *global_getattr(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_attribute(vm, arguments->at[0], sl_expect(vm, arguments->at[1], SL_STRING),
                        sl_optional(arguments, 2));
}

static sl_value *global_hasattr(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *name = sl_expect(vm, arguments->at[1], SL_STRING);
    return sl_bool(sl_attribute(vm, arguments->at[0], name, &sl_none) != &sl_none);
}

/* The language defines it as Java's String.hashCode, which goes over UTF-16. */
static sl_value *global_hash(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *string = sl_expect(vm, arguments->at[0], SL_STRING);
    uint32_t hash = 0;
    sl_spend(vm, string->length);
    SL_EACH_CHARACTER (string) {
        gunichar unit = g_utf8_get_char(at);
        if (unit > 0xffff) {
            hash = hash * 31 + 0xd800 + ((unit - 0x10000) >> 10);
            unit = 0xdc00 + (unit & 0x3ff);
        }
        hash = hash * 31 + unit;
    }
    return sl_int(vm, (int32_t)hash);
}

static sl_value *parse_int(sl_vm *vm, const sl_value *string, int64_t base)
{
    if (base < 0 || base == 1 || base > 36)
        sl_fail(vm, "the base must be 0, or from 2 to 36");
    size_t skipped = string->text[0] == '-' || string->text[0] == '+';
    unsigned announced = sl_base_prefix(string->text + skipped, string->size - skipped);
    if (base == 0)
        base = announced > 0 ? announced : 10;
    if (base == announced)
        skipped += 2;
    sl_value *number = sl_parse_digits(vm, string->text + skipped, string->size - skipped, base);
    if (!number)
        sl_fail(vm, "the string is not an integer of base %d", (int)base);
    return string->text[0] == '-' ? sl_unary(vm, SL_MINUS, number) : number;
}

static sl_value *global_int(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *source = arguments->count > 0 ? arguments->at[0] : sl_bool(false);
    sl_value *base = sl_named(vm, arguments, "base");
    if (base && arguments->count > 1)
        sl_fail(vm, "argument 'base' is given twice");
    base = base ? base : sl_optional(arguments, 1);
    if (!base && source->kind == SL_BOOL)
        return sl_int(vm, source->truth);
    if (!base && sl_is_number(source))
        return sl_truncate(vm, source);
    return parse_int(vm, sl_expect(vm, source, SL_STRING), base ? sl_expect_index(vm, base) : 0);
}

static sl_value *global_len(sl_vm *vm, const struct sl_arguments *arguments)
{
    return small_int(vm, sl_length(vm, arguments->at[0]));
}

static sl_value *global_list(sl_vm *vm, const struct sl_arguments *arguments)
{
    return arguments->count > 0 ? sl_collect(vm, SL_LIST, arguments->at[0])
                                : sl_sequence(vm, SL_LIST, 0);
}

static sl_value *global_tuple(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *items = global_list(vm, arguments);
    items->kind = SL_TUPLE;
    return items;
}

/* Pairs of what is compared and the item itself. The key function may not change the iterable. */
static sl_value *with_keys(sl_vm *vm, sl_value *iterable, const sl_value *key)
{
    sl_value *pairs = sl_sequence(vm, SL_LIST, 0);
    struct sl_loop loop = sl_loop_begin(vm, iterable);
    for (sl_value *item; (item = sl_next(vm, &loop));) {
        struct sl_arguments one = { .at = &item, .count = 1 };
        sl_append(vm, pairs, sl_pair(vm, key ? sl_call(vm, key, &one) : item, item));
    }
    sl_loop_end(&loop);
    return pairs;
}

static bool precedes(sl_vm *vm, const sl_value *pair, const sl_value *other, bool descending)
{
    int order = sl_compare(vm, pair->items[0], other->items[0]);
    return descending ? order > 0 : order < 0;
}

static sl_value *extreme(sl_vm *vm, const struct sl_arguments *arguments, bool greatest)
{
    sl_value all = { .kind = SL_TUPLE, .items = arguments->at, .count = arguments->count };
    const sl_value *pairs = with_keys(vm, arguments->count == 1 ? arguments->at[0] : &all,
                                      sl_named(vm, arguments, "key"));
    if (pairs->count == 0)
        sl_fail(vm, "there is nothing to choose from");
    const sl_value *best = pairs->items[0];
    for (size_t i = 1; i < pairs->count; i++)
        if (precedes(vm, pairs->items[i], best, greatest))
            best = pairs->items[i];
    return best->items[1];
}

static sl_value *global_max(sl_vm *vm, const struct sl_arguments *arguments)
{
    return extreme(vm, arguments, true);
}

static sl_value *global_min(sl_vm *vm, const struct sl_arguments *arguments)
{
    return extreme(vm, arguments, false);
}

/* Stable. A library's sort would leak its buffer when a comparison fails and jumps out. */
static void merge_sort(sl_vm *vm, sl_value **pairs, sl_value **spare, size_t count, bool descending)
{
    size_t half = count / 2;
    if (half == 0)
        return;
    merge_sort(vm, pairs, spare, half, descending);
    merge_sort(vm, pairs + half, spare, count - half, descending);
    memcpy(spare, pairs, half * sizeof *pairs);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool takes_right = right < count && precedes(vm, pairs[right], spare[left], descending);
        pairs[out] = takes_right ? pairs[right++] : spare[left++];
    }
}

static sl_value *global_sorted(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *reverse = sl_named(vm, arguments, "reverse");
    bool descending = reverse && sl_expect(vm, reverse, SL_BOOL)->truth;
    sl_value *list = with_keys(vm, arguments->at[0], sl_named(vm, arguments, "key"));
    merge_sort(vm, list->items, sl_allocate(vm, list->count, sizeof *list->items), list->count,
               descending);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = list->items[i]->items[1];
    return list;
}

static sl_value *global_ord(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *string = arguments->at[0];
    if (string->kind == SL_BYTES && string->size == 1)
        return sl_int(vm, (unsigned char)string->text[0]);
    if (sl_expect(vm, string, SL_STRING)->length != 1)
        sl_fail(vm, "the string must be one character");
    return sl_int(vm, g_utf8_get_char(string->text));
}

static sl_value *global_range(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *range = sl_value_new(vm, SL_RANGE);
    bool has_start = arguments->count > 1;
    range->start = has_start ? sl_expect_index(vm, arguments->at[0]) : 0;
    range->stop = sl_expect_index(vm, arguments->at[has_start]);
    range->step = arguments->count > 2 ? sl_expect_index(vm, arguments->at[2]) : 1;
    if (range->step == 0)
        sl_fail(vm, "the step cannot be 0");
    return range;
}

static sl_value *global_repr(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    sl_write_repr(vm, &text, arguments->at[0]);
    return sl_string_from_text(vm, &text);
}

static sl_value *global_reversed(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_slice(vm, sl_collect(vm, SL_LIST, arguments->at[0]), NULL, NULL, sl_int(vm, -1));
}

static sl_value *global_str(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    sl_write_str(vm, &text, arguments->at[0]);
    return sl_string_from_text(vm, &text);
}

static sl_value *global_type(sl_vm *vm, const struct sl_arguments *arguments)
{
    const char *name = sl_kind_name(arguments->at[0]->kind);
    return sl_string(vm, name, strlen(name));
}

static sl_value *global_zip(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_loop *loops = sl_allocate(vm, arguments->count, sizeof *loops);
    for (size_t i = 0; i < arguments->count; i++)
        loops[i] = sl_loop_begin(vm, arguments->at[i]);
    sl_value *rows = sl_sequence(vm, SL_LIST, 0);
    while (arguments->count > 0) {
        sl_value *row = sl_sequence(vm, SL_TUPLE, arguments->count);
        for (sl_value *item;
             row->count < arguments->count && (item = sl_next(vm, &loops[row->count]));)
            sl_append(vm, row, item);
        if (row->count < arguments->count)
            break;
        sl_append(vm, rows, row);
    }
    for (size_t i = 0; i < arguments->count; i++)
        sl_loop_end(&loops[i]);
    return rows;
}

const struct sl_builtin sl_globals[] = {
    { "abs", global_abs, 1, 1, { 0 } },
    { "all", global_all, 1, 1, { 0 } },
    { "any", global_any, 1, 1, { 0 } },
    { "bool", global_bool, 0, 1, { 0 } },
    { "bytes", global_bytes, 1, 1, { 0 } },
    { "chr", global_chr, 1, 1, { 0 } },
    { "dict", global_dict, 0, 1, { "*" } },
    { "dir", global_dir, 1, 1, { 0 } },
    { "enumerate", global_enumerate, 1, 2, { "start" } },
    { "fail", global_fail, 0, SL_ANY_NUMBER, { 0 } },
    { "float", global_float, 0, 1, { 0 } },
    { "getattr", global_getattr, 2, 3, { 0 } },
    { "hasattr", global_hasattr, 2, 2, { 0 } },
    { "hash", global_hash, 1, 1, { 0 } },
    { "int", global_int, 0, 2, { "base" } },
    { "len", global_len, 1, 1, { 0 } },
    { "list", global_list, 0, 1, { 0 } },
    { "max", global_max, 1, SL_ANY_NUMBER, { "key" } },
    { "min", global_min, 1, SL_ANY_NUMBER, { "key" } },
    { "ord", global_ord, 1, 1, { 0 } },
    { "range", global_range, 1, 3, { 0 } },
    { "repr", global_repr, 1, 1, { 0 } },
    { "reversed", global_reversed, 1, 1, { 0 } },
    { "sorted", global_sorted, 1, 1, { "key", "reverse" } },
    { "str", global_str, 1, 1, { 0 } },
    { "tuple", global_tuple, 0, 1, { 0 } },
    { "type", global_type, 1, 1, { 0 } },
    { "zip", global_zip, 0, SL_ANY_NUMBER, { 0 } },
    { 0 },
};
