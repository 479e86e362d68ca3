#include "core/rules/starlark/unicode.h"

G_NORETURN static void fail_unknown(sl_vm *vm, gunichar character)
{
    sl_fail(vm, "the class and case of U+%04X are not implemented; write the result out",
            character);
}

static GUnicodeType category(sl_vm *vm, gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    if (type == G_UNICODE_UNASSIGNED)
        fail_unknown(vm, character);
    return type;
}

static bool is_enclosed_letter(gunichar character)
{
    return (character >= 0x24b6 && character <= 0x24e9) ||
           (character >= 0x1f130 && character <= 0x1f189);
}

bool sl_is_letter(sl_vm *vm, gunichar character)
{
    /* Unicode counts some marks as letters, but not accents or variation selectors. */
    bool is_accent =
        (character >= 0x300 && character < 0x345) || (character >= 0xfe00 && character <= 0xfe0f);
    if (is_enclosed_letter(character) || (g_unichar_ismark(character) && !is_accent))
        fail_unknown(vm, character);
    return category(vm, character) == G_UNICODE_LETTER_NUMBER || g_unichar_isalpha(character);
}

static bool has_case(sl_vm *vm, gunichar character, GUnicodeType wanted)
{
    GUnicodeType type = category(vm, character);
    /* Some of these have a case, though their category has none. */
    if (type == G_UNICODE_LETTER_NUMBER || character == 0xaa || character == 0xba ||
        character == 0x345 || is_enclosed_letter(character) ||
        (type == G_UNICODE_MODIFIER_LETTER && (character < 0x3000 || character > 0x30ff)))
        fail_unknown(vm, character);
    return type == wanted;
}

bool sl_is_lower(sl_vm *vm, gunichar character)
{
    return has_case(vm, character, G_UNICODE_LOWERCASE_LETTER);
}

bool sl_is_upper(sl_vm *vm, gunichar character)
{
    return has_case(vm, character, G_UNICODE_UPPERCASE_LETTER);
}

bool sl_is_digit(sl_vm *vm, gunichar character)
{
    GUnicodeType type = category(vm, character);
    return type == G_UNICODE_DECIMAL_NUMBER || type == G_UNICODE_LETTER_NUMBER ||
           type == G_UNICODE_OTHER_NUMBER;
}

bool sl_is_letter_or_digit(sl_vm *vm, gunichar character)
{
    return sl_is_digit(vm, character) || sl_is_letter(vm, character);
}

bool sl_is_space(sl_vm *vm, gunichar character)
{
    sl_spend(vm, 1);
    return character == '\v' || character == 0x85 || g_unichar_isspace(character);
}

static void write_converted(sl_vm *vm, struct sl_text *text, gunichar character,
                            char *(*convert)(const char *, gssize))
{
    /* GLib leaves these as they are, and Codex does not. */
    if (category(vm, character) == G_UNICODE_LETTER_NUMBER || is_enclosed_letter(character) ||
        character == 0x345)
        fail_unknown(vm, character);
    char bytes[16];
    char *converted = convert(bytes, g_unichar_to_utf8(character, bytes));
    g_strlcpy(bytes, converted, sizeof bytes);
    g_free(converted);
    sl_spend(vm, 10);
    sl_text_add_literal(vm, text, bytes);
}

void sl_write_lower(sl_vm *vm, struct sl_text *text, gunichar character)
{
    if (character < 0x80)
        sl_text_add_character(vm, text, g_ascii_tolower(character));
    else if (character == 0x3a3) /* alone, GLib would take it for a word's final sigma */
        sl_text_add_character(vm, text, 0x3c3);
    else
        write_converted(vm, text, character, g_utf8_strdown);
}

void sl_write_upper(sl_vm *vm, struct sl_text *text, gunichar character)
{
    if (character < 0x80)
        sl_text_add_character(vm, text, g_ascii_toupper(character));
    else
        write_converted(vm, text, character, g_utf8_strup);
}
