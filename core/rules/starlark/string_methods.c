/* The string methods that go character by character, and the table of all. */
#include "core/rules/starlark/string_methods.h"

#include "core/rules/starlark/format.h"
#include "core/rules/starlark/unicode.h"

#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2

typedef bool character_test(sl_vm *vm, gunichar character);

static size_t count_characters(sl_vm *vm, const sl_value *string, character_test *test)
{
    size_t count = 0;
    sl_spend(vm, string->length);
    SL_EACH_CHARACTER (string)
        count += test(vm, g_utf8_get_char(at));
    return count;
}

static sl_value *is_all(sl_vm *vm, const sl_value *string, character_test *test)
{
    return sl_bool(string->length > 0 && count_characters(vm, string, test) == string->length);
}

static sl_value *string_isalnum(sl_vm *vm, const struct sl_arguments *arguments)
{
    return is_all(vm, arguments->receiver, sl_is_letter_or_digit);
}

static sl_value *string_isalpha(sl_vm *vm, const struct sl_arguments *arguments)
{
    return is_all(vm, arguments->receiver, sl_is_letter);
}

static sl_value *string_isdigit(sl_vm *vm, const struct sl_arguments *arguments)
{
    return is_all(vm, arguments->receiver, sl_is_digit);
}

static sl_value *string_isspace(sl_vm *vm, const struct sl_arguments *arguments)
{
    return is_all(vm, arguments->receiver, sl_is_space);
}

static sl_value *string_islower(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_bool(count_characters(vm, arguments->receiver, sl_is_lower) > 0 &&
                   count_characters(vm, arguments->receiver, sl_is_upper) == 0);
}

static sl_value *string_isupper(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_bool(count_characters(vm, arguments->receiver, sl_is_upper) > 0 &&
                   count_characters(vm, arguments->receiver, sl_is_lower) == 0);
}

static sl_value *string_istitle(sl_vm *vm, const struct sl_arguments *arguments)
{
    bool in_word = false, has_word = false;
    SL_EACH_CHARACTER (arguments->receiver) {
        gunichar character = g_utf8_get_char(at);
        sl_spend(vm, 1);
        if ((in_word ? sl_is_upper : sl_is_lower)(vm, character))
            return sl_bool(false);
        in_word = sl_is_letter(vm, character);
        has_word |= in_word;
    }
    return sl_bool(has_word);
}

static sl_value *string_capitalize(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    SL_EACH_CHARACTER (arguments->receiver)
        (text.size == 0 ? sl_write_upper : sl_write_lower)(vm, &text, g_utf8_get_char(at));
    return sl_string_from_text(vm, &text);
}

static sl_value *string_title(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    bool in_word = false;
    SL_EACH_CHARACTER (arguments->receiver) {
        gunichar character = g_utf8_get_char(at);
        (in_word ? sl_write_lower : sl_write_upper)(vm, &text, character);
        in_word = sl_is_letter(vm, character);
    }
    return sl_string_from_text(vm, &text);
}

/* Whether the character beside a sigma continues its word. */
static bool is_cased(sl_vm *vm, const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_isupper(character) || g_unichar_islower(character))
        return true;
    /* Unicode looks through these, and through some beyond ASCII, to the character behind. */
    if (character >= 0x80 || (character != 0 && strchr("'.:^`", (int)character)))
        sl_fail(vm, "a capital sigma beside U+%04X is not implemented", character);
    return false;
}

static sl_value *string_lower(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    SL_EACH_CHARACTER (arguments->receiver) {
        gunichar character = g_utf8_get_char(at);
        if (character == CAPITAL_SIGMA && text.size > 0 && is_cased(vm, g_utf8_prev_char(at)) &&
            !is_cased(vm, g_utf8_next_char(at)))
            character = FINAL_SIGMA;
        sl_write_lower(vm, &text, character);
    }
    return sl_string_from_text(vm, &text);
}

static sl_value *string_upper(sl_vm *vm, const struct sl_arguments *arguments)
{
    struct sl_text text = { 0 };
    SL_EACH_CHARACTER (arguments->receiver)
        sl_write_upper(vm, &text, g_utf8_get_char(at));
    return sl_string_from_text(vm, &text);
}

static sl_value *string_elems(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *characters = sl_sequence(vm, SL_ITERATOR, arguments->receiver->length);
    SL_EACH_CHARACTER (arguments->receiver)
        sl_append(vm, characters, sl_string(vm, at, g_utf8_next_char(at) - at));
    return characters;
}

static sl_value *string_codepoints(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *codes = string_elems(vm, arguments);
    for (size_t i = 0; i < codes->count; i++)
        codes->items[i] = sl_int(vm, g_utf8_get_char(codes->items[i]->text));
    return codes;
}

static sl_value *string_join(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *separator = arguments->receiver;
    const sl_value *parts = sl_collect(vm, SL_TUPLE, arguments->at[0]);
    struct sl_text text = { 0 };
    for (size_t i = 0; i < parts->count; i++) {
        const sl_value *part = sl_expect(vm, parts->items[i], SL_STRING);
        sl_text_add(vm, &text, separator->text, i > 0 ? separator->size : 0);
        sl_text_add(vm, &text, part->text, part->size);
    }
    return sl_string_from_text(vm, &text);
}

const struct sl_builtin sl_string_methods[] = {
    { "capitalize", string_capitalize, 0, 0, { 0 } },
    { "codepoints", string_codepoints, 0, 0, { 0 } },
    { "count", sl_string_count, 1, 3, { 0 } },
    { "elems", string_elems, 0, 0, { 0 } },
    { "endswith", sl_string_endswith, 1, 3, { 0 } },
    { "find", sl_string_find, 1, 3, { 0 } },
    { "format", sl_format_braces, 0, SL_ANY_NUMBER, { "*" } },
    { "index", sl_string_index, 1, 3, { 0 } },
    { "isalnum", string_isalnum, 0, 0, { 0 } },
    { "isalpha", string_isalpha, 0, 0, { 0 } },
    { "isdigit", string_isdigit, 0, 0, { 0 } },
    { "islower", string_islower, 0, 0, { 0 } },
    { "isspace", string_isspace, 0, 0, { 0 } },
    { "istitle", string_istitle, 0, 0, { 0 } },
    { "isupper", string_isupper, 0, 0, { 0 } },
    { "join", string_join, 1, 1, { 0 } },
    { "lower", string_lower, 0, 0, { 0 } },
    { "lstrip", sl_string_lstrip, 0, 1, { 0 } },
    { "partition", sl_string_partition, 1, 1, { 0 } },
    { "removeprefix", sl_string_removeprefix, 1, 1, { 0 } },
    { "removesuffix", sl_string_removesuffix, 1, 1, { 0 } },
    { "replace", sl_string_replace, 2, 3, { 0 } },
    { "rfind", sl_string_rfind, 1, 3, { 0 } },
    { "rindex", sl_string_rindex, 1, 3, { 0 } },
    { "rpartition", sl_string_rpartition, 1, 1, { 0 } },
    { "rsplit", sl_string_rsplit, 0, 2, { 0 } },
    { "rstrip", sl_string_rstrip, 0, 1, { 0 } },
    { "split", sl_string_split, 0, 2, { 0 } },
    { "splitlines", sl_string_splitlines, 0, 1, { 0 } },
    { "startswith", sl_string_startswith, 1, 3, { 0 } },
    { "strip", sl_string_strip, 0, 1, { 0 } },
    { "title", string_title, 0, 0, { 0 } },
    { "upper", string_upper, 0, 0, { 0 } },
    { 0 },
};
