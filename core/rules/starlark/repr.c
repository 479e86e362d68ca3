#include <math.h>
#include <stdio.h>

#include "core/rules/starlark/format.h"
#include "core/rules/starlark/number.h"
#include "core/rules/starlark/unicode.h"

#define FLOAT_DIGITS 6
#define FLOAT_BYTES 400

/* The containers being written, so that one which holds itself ends. */
struct ancestor {
    const sl_value *value;
    const struct ancestor *parent;
};

static void write_value(sl_vm *vm, struct sl_text *text, sl_value *value,
                        const struct ancestor *parent);

/* Codex's arithmetic, faults included: it never carries into the first digit. */
static void format_scientific(sl_vm *vm, char *buffer, double real, char letter, bool trim)
{
    if (fpclassify(real) == FP_SUBNORMAL)
        sl_fail(vm, "writing a subnormal float as text is not implemented");
    int exponent = real == 0 ? 0 : (int)floor(log10(fabs(real)));
    double digit, fraction = modf(fabs(real) / pow(10, exponent), &digit);
    int size = snprintf(buffer, FLOAT_BYTES, "%s%d.%06ld", signbit(real) ? "-" : "", (int)digit,
                        lround(fraction * 1e6) % 1000000);
    while (trim && buffer[size - 1] == '0')
        size--;
    size -= buffer[size - 1] == '.';
    snprintf(buffer + size, FLOAT_BYTES - size, "%c%+03d", letter, exponent);
}

static void format_shortest(char *buffer, double real)
{
    for (int decimals = 1; decimals <= DBL_DECIMAL_DIG + FLOAT_DIGITS; decimals++) {
        char format[16];
        snprintf(format, sizeof format, "%%.%df", decimals);
        if (g_ascii_strtod(g_ascii_formatd(buffer, FLOAT_BYTES, format, real), NULL) == real)
            return;
    }
}

void sl_write_float(sl_vm *vm, struct sl_text *text, double real, char style)
{
    char buffer[FLOAT_BYTES];
    char family = g_ascii_tolower(style);
    sl_spend(vm, 400);
    if (!isfinite(real))
        g_strlcpy(buffer, isnan(real) ? "nan" : real > 0 ? "+inf" : "-inf", sizeof buffer);
    else if (family == 'f')
        g_ascii_formatd(buffer, sizeof buffer, "%.6f", real);
    else if (family == 'e' || (real != 0 && fabs(floor(log10(fabs(real)))) >= FLOAT_DIGITS))
        format_scientific(vm, buffer, real, family == style ? 'e' : 'E', family == 'g');
    else
        format_shortest(buffer, real);
    sl_text_add_literal(vm, text, buffer);
}

static void write_escaped(sl_vm *vm, struct sl_text *text, gunichar character)
{
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *known = character < 0x80 ? memchr(special, character, sizeof special - 1) : NULL;
    char escape[16];
    if (known)
        snprintf(escape, sizeof escape, "\\%c", letters[known - special]);
    else if (character < ' ' || (character >= 0x7f && character <= 0xff))
        snprintf(escape, sizeof escape, "\\x%02x", character);
    else if (character > 0xff && !sl_is_letter_or_digit(vm, character))
        snprintf(escape, sizeof escape, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    else
        escape[g_unichar_to_utf8(character, escape)] = '\0';
    sl_spend(vm, 4);
    sl_text_add_literal(vm, text, escape);
}

static void write_quoted(sl_vm *vm, struct sl_text *text, const sl_value *string)
{
    for (size_t i = 0; string->kind == SL_BYTES && i < string->size; i++)
        if (string->text[i] & 0x80)
            sl_fail(vm, "repr of bytes beyond ASCII is not implemented");
    sl_text_add_literal(vm, text, string->kind == SL_BYTES ? "b\"" : "\"");
    SL_EACH_CHARACTER (string)
        write_escaped(vm, text, g_utf8_get_char(at));
    sl_text_add_literal(vm, text, "\"");
}

static void write_members(sl_vm *vm, struct sl_text *text, const struct ancestor *self)
{
    const sl_value *container = self->value;
    if (container->kind != SL_DICT) {
        for (size_t i = 0; i < container->count; i++) {
            sl_text_add_literal(vm, text, i > 0 ? ", " : "");
            write_value(vm, text, container->items[i], self);
        }
        if (container->kind == SL_TUPLE && container->count == 1)
            sl_text_add_literal(vm, text, ",");
        return;
    }
    size_t position = 0;
    const char *separator = "";
    for (const struct sl_entry *entry; (entry = sl_dict_next(vm, container, &position));) {
        sl_text_add_literal(vm, text, separator);
        write_value(vm, text, entry->key, self);
        sl_text_add_literal(vm, text, ": ");
        write_value(vm, text, entry->value, self);
        separator = ", ";
    }
}

static void write_container(sl_vm *vm, struct sl_text *text, const char *brackets,
                            const struct ancestor *self)
{
    const struct ancestor *same = self->parent;
    for (; same && same->value != self->value; same = same->parent)
        sl_spend(vm, 1);
    sl_enter(vm);
    sl_text_add(vm, text, &brackets[0], 1);
    if (same)
        sl_text_add_literal(vm, text, "...");
    else
        write_members(vm, text, self);
    sl_text_add(vm, text, &brackets[1], 1);
    sl_leave(vm);
}

static void write_range(sl_vm *vm, struct sl_text *text, const sl_value *range)
{
    char buffer[64];
    int start = range->start, stop = range->stop, step = range->step;
    if (step != 1)
        snprintf(buffer, sizeof buffer, "range(%d, %d, %d)", start, stop, step);
    else if (start != 0)
        snprintf(buffer, sizeof buffer, "range(%d, %d)", start, stop);
    else
        snprintf(buffer, sizeof buffer, "range(%d)", stop);
    sl_text_add_literal(vm, text, buffer);
}

static void write_value(sl_vm *vm, struct sl_text *text, sl_value *value,
                        const struct ancestor *parent)
{
    const struct ancestor self = { value, parent };
    switch (value->kind) {
    case SL_NONE:
        return sl_text_add_literal(vm, text, "None");
    case SL_BOOL:
        return sl_text_add_literal(vm, text, value->truth ? "True" : "False");
    case SL_INT:
        return sl_write_integer(vm, text, value, 10);
    case SL_FLOAT:
        return sl_write_float(vm, text, value->real, 'g');
    case SL_STRING:
    case SL_BYTES:
        return write_quoted(vm, text, value);
    case SL_LIST:
        return write_container(vm, text, "[]", &self);
    case SL_TUPLE:
        return write_container(vm, text, "()", &self);
    case SL_DICT:
        return write_container(vm, text, "{}", &self);
    case SL_RANGE:
        return write_range(vm, text, value);
    case SL_ITERATOR:
        return sl_text_add_literal(vm, text, "iterator");
    case SL_BUILTIN:
        return sl_text_add_literal(vm, text, value->builtin->name);
    case SL_NATIVE:
        return sl_text_add_literal(vm, text, value->native->name);
    case SL_ELLIPSIS:
        return sl_text_add_literal(vm, text, "Ellipsis");
    case SL_FUNCTION:
    case SL_TYPE:
        sl_fail(vm, "writing a %s as text is not implemented", sl_kind_name(value->kind));
    }
}

void sl_write_repr(sl_vm *vm, struct sl_text *text, sl_value *value)
{
    write_value(vm, text, value, NULL);
}

void sl_write_str(sl_vm *vm, struct sl_text *text, sl_value *value)
{
    if (value->kind == SL_BYTES && !g_utf8_validate_len(value->text, value->size, NULL))
        sl_fail(vm, "str of bytes that are not UTF-8 text is not implemented");
    if (value->kind == SL_STRING || value->kind == SL_BYTES)
        sl_text_add(vm, text, value->text, value->size);
    else
        sl_write_repr(vm, text, value);
}
