#include "core/rules/starlark/format.h"

#include "core/rules/starlark/number.h"

static void write_conversion(sl_vm *vm, struct sl_text *text, char letter, sl_value *value)
{
    if (letter == 's')
        return sl_write_str(vm, text, value);
    if (letter == 'r')
        return sl_write_repr(vm, text, value);
    if (!sl_is_number(value))
        sl_fail(vm, "%%%c needs a number, not %s; use %%s", letter, sl_kind_name(value->kind));
    if (letter == 'd' && value->kind == SL_FLOAT)
        sl_expect_index(vm, sl_truncate(vm, value));
    if (letter == 'd')
        return sl_write_integer(vm, text, sl_truncate(vm, value), 10);
    if (!strchr("oxX", letter))
        return sl_write_float(vm, text, sl_to_double(vm, value), letter);
    size_t start = text->size;
    sl_write_integer(vm, text, sl_expect(vm, value, SL_INT), letter == 'o' ? 8 : 16);
    for (size_t i = start; letter == 'X' && i < text->size; i++)
        text->bytes[i] = g_ascii_toupper(text->bytes[i]);
}

sl_value *sl_format_percent(sl_vm *vm, const sl_value *format, sl_value *operand)
{
    sl_value **values = operand->kind == SL_TUPLE ? operand->items : &operand;
    size_t count = operand->kind == SL_TUPLE ? operand->count : 1, used = 0;
    struct sl_text text = { 0 };
    for (const char *at = format->text; at < format->text + format->size; at++) {
        if (*at != '%' || *++at == '%') {
            sl_text_add(vm, &text, at, 1);
            continue;
        }
        if (*at == '\0' || !strchr("srdoxXeEfFgG", *at))
            sl_fail(vm, "%% must be followed by one of s r d o x X e E f F g G %%; there are no "
                        "widths or flags");
        if (used == count)
            sl_fail(vm, "the format has more %% fields than values");
        sl_value *value = values[used++];
        write_conversion(vm, &text, *at == 's' && value->kind == SL_BYTES ? 'r' : *at, value);
    }
    if (used < count)
        sl_fail(vm, "the format has fewer %% fields than values");
    return sl_string_from_text(vm, &text);
}

struct numbering {
    size_t next;
    bool manual;
};

static sl_value *field_value(sl_vm *vm, const struct sl_arguments *arguments,
                             struct numbering *numbering, const sl_value *name)
{
    if (strspn(name->text, "0123456789") < name->size) {
        sl_value *value = strpbrk(name->text, ".,[]") ? NULL : sl_named(vm, arguments, name->text);
        if (!value || strlen(name->text) < name->size)
            sl_fail(vm,
                    "no argument is named '%.40s'; a field is {}, {0} or {name}, with no "
                    "format spec",
                    name->text);
        return value;
    }
    numbering->manual |= name->size > 0;
    uint64_t index = name->size > 0 ? g_ascii_strtoull(name->text, NULL, 10) : numbering->next++;
    if (numbering->manual && numbering->next > 0)
        sl_fail(vm, "{} and {0} cannot be mixed; number all fields or none");
    if (index >= arguments->count)
        sl_fail(vm, "the format has more fields than there are arguments");
    return arguments->at[index];
}

sl_value *sl_format_braces(sl_vm *vm, const struct sl_arguments *arguments)
{
    const char *end = arguments->receiver->text + arguments->receiver->size;
    struct numbering numbering = { 0 };
    struct sl_text text = { 0 };
    for (const char *at = arguments->receiver->text; at < end; at++) {
        bool is_brace = *at == '{' || *at == '}';
        if (!is_brace || at[1] == at[0]) {
            sl_text_add(vm, &text, at, 1);
            at += is_brace;
            continue;
        }
        const char *close = *at == '{' ? memchr(at, '}', end - at) : NULL;
        if (!close || memchr(at + 1, '{', close - at))
            sl_fail(vm, "a brace has no partner; double it to keep it as text");
        const char *bang = memchr(at, '!', close - at);
        if (bang && (close != bang + 2 || (bang[1] != 'r' && bang[1] != 's')))
            sl_fail(vm, "the conversion after ! must be r or s");
        const sl_value *name = sl_string(vm, at + 1, (bang ? bang : close) - at - 1);
        write_conversion(vm, &text, bang ? bang[1] : 's',
                         field_value(vm, arguments, &numbering, name));
        at = close;
    }
    return sl_string_from_text(vm, &text);
}
