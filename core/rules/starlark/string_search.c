#include "core/rules/starlark/operator.h"
#include "core/rules/starlark/string_methods.h"
#include "core/rules/starlark/unicode.h"

/* Part of a string, on character boundaries. */
struct span {
    const char *start, *end;
};

enum side {
    LEFT,
    RIGHT
};

static struct span whole(const sl_value *string)
{
    return (struct span){ string->text, string->text + string->size };
}

static sl_value *between(sl_vm *vm, const char *start, const char *end)
{
    return sl_string(vm, start, end - start);
}

static sl_value *string_argument(sl_vm *vm, const struct sl_arguments *arguments, size_t position)
{
    return sl_expect(vm, arguments->at[position], SL_STRING);
}

/* The receiver between the optional second and third arguments; false if they cross. */
static bool window(sl_vm *vm, const struct sl_arguments *arguments, struct span *span)
{
    const sl_value *string = arguments->receiver;
    sl_value *from = sl_optional(arguments, 1), *to = sl_optional(arguments, 2);
    size_t start = sl_bound(vm, from, string->length, 0);
    size_t end = sl_bound(vm, to, string->length, string->length);
    *span = (struct span){ sl_character_at(vm, string, start), sl_character_at(vm, string, end) };
    /* Bounds of one sign are compared as written, before they are cut to the string's length. */
    int64_t first = from && from != &sl_none ? from->integer : 0;
    int64_t last =
        to && to != &sl_none ? MIN(to->integer, (int64_t)string->length) : (int64_t)string->length;
    return (first < 0) == (last < 0) ? first <= last : start <= end;
}

static bool has_affix(sl_vm *vm, struct span span, const sl_value *affix, enum side side)
{
    sl_spend(vm, 1 + affix->size / 64);
    return affix->size <= (size_t)(span.end - span.start) &&
           memcmp(side == LEFT ? span.start : span.end - affix->size, affix->text, affix->size) ==
               0;
}

static const char *search(sl_vm *vm, struct span span, const sl_value *needle, enum side side)
{
    if (side == LEFT)
        return sl_search(vm, span.start, span.end, needle);
    for (; !has_affix(vm, span, needle, RIGHT); span.end--)
        if (span.end == span.start)
            return NULL;
    return span.end - needle->size;
}

/* Cuts the span at up to `limit` separators from that side. An empty one is found at every gap. */
static sl_value *cut(sl_vm *vm, struct span span, const sl_value *separator, size_t limit,
                     enum side side)
{
    sl_value *pieces = sl_sequence(vm, SL_LIST, 0);
    while (pieces->count < limit) {
        const char *found = search(vm, span, separator, side);
        if (separator->size == 0 && pieces->count > 0) {
            if (span.start == span.end)
                break;
            found = side == LEFT ? g_utf8_next_char(span.start) : g_utf8_prev_char(span.end);
        }
        if (!found)
            break;
        struct span before = { span.start, found }, after = { found + separator->size, span.end };
        struct span piece = side == LEFT ? before : after;
        sl_append(vm, pieces, between(vm, piece.start, piece.end));
        span = side == LEFT ? after : before;
    }
    sl_append(vm, pieces, between(vm, span.start, span.end));
    return pieces;
}

sl_value *sl_string_count(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *needle = string_argument(vm, arguments, 0);
    struct span span;
    if (!window(vm, arguments, &span))
        return sl_int(vm, 0);
    return sl_int(vm, cut(vm, span, needle, SIZE_MAX, LEFT)->count - 1);
}

static sl_value *find(sl_vm *vm, const struct sl_arguments *arguments, enum side side)
{
    const sl_value *needle = string_argument(vm, arguments, 0);
    struct span span;
    const char *found = window(vm, arguments, &span) ? search(vm, span, needle, side) : NULL;
    if (!found)
        return sl_int(vm, -1);
    sl_spend(vm, (found - arguments->receiver->text) / 4);
    return sl_int(vm, g_utf8_pointer_to_offset(arguments->receiver->text, found));
}

sl_value *sl_string_find(sl_vm *vm, const struct sl_arguments *arguments)
{
    return find(vm, arguments, LEFT);
}

sl_value *sl_string_rfind(sl_vm *vm, const struct sl_arguments *arguments)
{
    return find(vm, arguments, RIGHT);
}

static sl_value *require_found(sl_vm *vm, sl_value *position)
{
    if (position->integer < 0)
        sl_fail(vm, "the substring is not there; use find() if it may be absent");
    return position;
}

sl_value *sl_string_index(sl_vm *vm, const struct sl_arguments *arguments)
{
    return require_found(vm, find(vm, arguments, LEFT));
}

sl_value *sl_string_rindex(sl_vm *vm, const struct sl_arguments *arguments)
{
    return require_found(vm, find(vm, arguments, RIGHT));
}

static sl_value *has_any_affix(sl_vm *vm, const struct sl_arguments *arguments, enum side side)
{
    bool is_tuple = arguments->at[0]->kind == SL_TUPLE;
    sl_value **affixes = is_tuple ? arguments->at[0]->items : arguments->at;
    struct span span;
    bool is_open = window(vm, arguments, &span), found = false;
    for (size_t i = 0; i < (is_tuple ? arguments->at[0]->count : 1); i++) {
        const sl_value *affix = sl_expect(vm, affixes[i], SL_STRING);
        sl_spend(vm, 1);
        found |= is_open && has_affix(vm, span, affix, side);
    }
    return sl_bool(found);
}

sl_value *sl_string_startswith(sl_vm *vm, const struct sl_arguments *arguments)
{
    return has_any_affix(vm, arguments, LEFT);
}

sl_value *sl_string_endswith(sl_vm *vm, const struct sl_arguments *arguments)
{
    return has_any_affix(vm, arguments, RIGHT);
}

static sl_value *remove_affix(sl_vm *vm, const struct sl_arguments *arguments, enum side side)
{
    const sl_value *affix = string_argument(vm, arguments, 0), *string = arguments->receiver;
    if (!has_affix(vm, whole(string), affix, side))
        return arguments->receiver;
    return sl_string(vm, string->text + (side == LEFT ? affix->size : 0),
                     string->size - affix->size);
}

sl_value *sl_string_removeprefix(sl_vm *vm, const struct sl_arguments *arguments)
{
    return remove_affix(vm, arguments, LEFT);
}

sl_value *sl_string_removesuffix(sl_vm *vm, const struct sl_arguments *arguments)
{
    return remove_affix(vm, arguments, RIGHT);
}

static sl_value *partition(sl_vm *vm, const struct sl_arguments *arguments, enum side side)
{
    const sl_value *separator = string_argument(vm, arguments, 0);
    if (separator->size == 0)
        sl_fail(vm, "the separator cannot be empty");
    struct span span = whole(arguments->receiver);
    const char *found = search(vm, span, separator, side);
    const char *start = found ? found : side == LEFT ? span.end : span.start;
    const char *end = found ? found + separator->size : start;
    sl_value *parts = sl_pair(vm, between(vm, span.start, start), between(vm, start, end));
    sl_append(vm, parts, between(vm, end, span.end));
    return parts;
}

sl_value *sl_string_partition(sl_vm *vm, const struct sl_arguments *arguments)
{
    return partition(vm, arguments, LEFT);
}

sl_value *sl_string_rpartition(sl_vm *vm, const struct sl_arguments *arguments)
{
    return partition(vm, arguments, RIGHT);
}

sl_value *sl_string_replace(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *old = string_argument(vm, arguments, 0);
    const sl_value *replacement = string_argument(vm, arguments, 1);
    int64_t limit = arguments->count > 2 ? sl_expect_index(vm, arguments->at[2]) : INT32_MAX;
    if (limit < 0)
        sl_fail(vm, "the count cannot be negative; leave it out to replace all");
    const sl_value *pieces = cut(vm, whole(arguments->receiver), old, limit, LEFT);
    struct sl_text text = { 0 };
    for (size_t i = 0; i < pieces->count; i++) {
        sl_text_add(vm, &text, replacement->text, i > 0 ? replacement->size : 0);
        sl_text_add(vm, &text, pieces->items[i]->text, pieces->items[i]->size);
    }
    return sl_string_from_text(vm, &text);
}

/*
 * Drops characters from one side while their being in the set is as wanted. Without a set, that is
 * white space.
 */
static struct span drop(sl_vm *vm, struct span span, const sl_value *set, bool wanted,
                        enum side side)
{
    while (span.start < span.end) {
        const char *at = side == LEFT ? span.start : g_utf8_prev_char(span.end);
        const sl_value character = { .kind = SL_STRING,
                                     .text = at,
                                     .size = g_utf8_next_char(at) - at };
        bool is_member = set ? search(vm, whole(set), &character, LEFT) != NULL
                             : sl_is_space(vm, g_utf8_get_char(at));
        if (is_member != wanted)
            break;
        if (side == LEFT)
            span.start += character.size;
        else
            span.end = at;
    }
    return span;
}

static sl_value *cut_words(sl_vm *vm, struct span span, size_t limit, enum side side)
{
    sl_value *words = sl_sequence(vm, SL_LIST, 0);
    for (;;) {
        span = drop(vm, span, NULL, true, side);
        if (span.start == span.end)
            return words;
        if (words->count == limit) {
            sl_append(vm, words, between(vm, span.start, span.end));
            return words;
        }
        struct span rest = drop(vm, span, NULL, false, side);
        sl_append(vm, words,
                  side == LEFT ? between(vm, span.start, rest.start)
                               : between(vm, rest.end, span.end));
        span = rest;
    }
}

static sl_value *split(sl_vm *vm, const struct sl_arguments *arguments, enum side side)
{
    sl_value *separator = sl_optional(arguments, 0), *count = sl_optional(arguments, 1);
    int64_t asked = count && count != &sl_none ? sl_expect_index(vm, count) : -1;
    size_t limit = asked < 0 ? SIZE_MAX : (size_t)asked;
    struct span span = whole(arguments->receiver);
    if (!separator || separator == &sl_none)
        return cut_words(vm, span, limit, side);
    return cut(vm, span, sl_expect(vm, separator, SL_STRING), limit, side);
}

sl_value *sl_string_split(sl_vm *vm, const struct sl_arguments *arguments)
{
    return split(vm, arguments, LEFT);
}

sl_value *sl_string_rsplit(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_slice(vm, split(vm, arguments, RIGHT), NULL, NULL, sl_int(vm, -1));
}

sl_value *sl_string_splitlines(sl_vm *vm, const struct sl_arguments *arguments)
{
    bool keeps_ends = arguments->count > 0 && sl_expect(vm, arguments->at[0], SL_BOOL)->truth;
    sl_value *lines = sl_sequence(vm, SL_LIST, 0);
    for (struct span rest = whole(arguments->receiver); rest.start < rest.end;) {
        const char *end = rest.start;
        while (end < rest.end && *end != '\n' && *end != '\r')
            end++;
        const char *next = end == rest.end ? end : end + 1 + (end[0] == '\r' && end[1] == '\n');
        sl_append(vm, lines, between(vm, rest.start, keeps_ends ? next : end));
        rest.start = next;
    }
    return lines;
}

static sl_value *strip(sl_vm *vm, const struct sl_arguments *arguments, enum side first,
                       enum side last)
{
    const sl_value *set = arguments->count > 0 ? string_argument(vm, arguments, 0) : NULL;
    struct span span =
        drop(vm, drop(vm, whole(arguments->receiver), set, true, first), set, true, last);
    return between(vm, span.start, span.end);
}

sl_value *sl_string_strip(sl_vm *vm, const struct sl_arguments *arguments)
{
    return strip(vm, arguments, LEFT, RIGHT);
}

sl_value *sl_string_lstrip(sl_vm *vm, const struct sl_arguments *arguments)
{
    return strip(vm, arguments, LEFT, LEFT);
}

sl_value *sl_string_rstrip(sl_vm *vm, const struct sl_arguments *arguments)
{
    return strip(vm, arguments, RIGHT, RIGHT);
}
