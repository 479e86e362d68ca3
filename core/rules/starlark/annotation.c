#include "core/rules/starlark/annotation.h"

#include "core/rules/starlark/call.h"

enum form {
    FORM_KIND,  /* a value of the kind, whose items and dict values are of the parts, if any */
    FORM_UNION, /* any one of the parts */
    FORM_ROW,   /* a tuple with one item for each part */
};

struct sl_type {
    enum form form;
    enum sl_kind kind;
    size_t count;
    const struct sl_type *parts[];
};

/* The kind that a built-in such as str names, or SL_NONE. */
static enum sl_kind kind_named_by(const sl_value *value)
{
    if (value->kind != SL_BUILTIN || value->receiver)
        return SL_NONE;
    if (strcmp(value->builtin->name, "str") == 0)
        return SL_STRING;
    for (enum sl_kind kind = SL_BOOL; kind <= SL_TYPE; kind++)
        if (strcmp(value->builtin->name, sl_kind_name(kind)) == 0)
            return kind;
    return SL_NONE;
}

bool sl_is_type(const sl_value *value)
{
    return value->kind == SL_NONE || value->kind == SL_TYPE || kind_named_by(value) != SL_NONE;
}

static const struct sl_type *type_new(sl_vm *vm, enum form form, enum sl_kind kind,
                                      sl_value *const *parts, size_t count)
{
    struct sl_type *type = sl_allocate(vm, 1, sizeof *type + count * sizeof *type->parts);
    *type = (struct sl_type){ form, kind, count };
    sl_spend(vm, 10);
    sl_enter(vm);
    for (size_t i = 0; i < count; i++)
        type->parts[i] = sl_type_from(vm, parts[i]);
    sl_leave(vm);
    return type;
}

static sl_value *as_value(sl_vm *vm, const struct sl_type *type)
{
    sl_value *value = sl_value_new(vm, SL_TYPE);
    value->type = type;
    return value;
}

const struct sl_type *sl_type_from(sl_vm *vm, sl_value *annotation)
{
    if (annotation->kind == SL_TYPE)
        return annotation->type;
    if (annotation->kind == SL_TUPLE)
        return type_new(vm, FORM_ROW, SL_TUPLE, annotation->items, annotation->count);
    if (annotation->kind == SL_LIST && annotation->count > 1)
        return type_new(vm, FORM_UNION, SL_NONE, annotation->items, annotation->count);
    if (!sl_is_type(annotation))
        sl_fail(vm, "this %s is not a type; write one such as str or list[str]",
                sl_kind_name(annotation->kind));
    return type_new(vm, FORM_KIND, kind_named_by(annotation), NULL, 0);
}

sl_value *sl_type_union(sl_vm *vm, sl_value *left, sl_value *right)
{
    return as_value(vm, type_new(vm, FORM_UNION, SL_NONE, (sl_value *[]){ left, right }, 2));
}

sl_value *sl_type_of_container(sl_vm *vm, const sl_value *container, sl_value *first,
                               sl_value *second)
{
    enum sl_kind kind = kind_named_by(container);
    if ((kind == SL_LIST && !second) || (kind == SL_TUPLE && second == &sl_ellipsis))
        return as_value(vm, type_new(vm, FORM_KIND, kind, &first, 1));
    if (kind == SL_DICT && second)
        return as_value(vm, type_new(vm, FORM_KIND, kind, (sl_value *[]){ first, second }, 2));
    sl_fail(vm, "a function cannot be indexed, except as list[T], dict[K, V] or tuple[T, ...]");
}

static bool admits(sl_vm *vm, const struct sl_type *type, sl_value *value);

static bool admits_members(sl_vm *vm, const struct sl_type *type, sl_value *container)
{
    if (type->form == FORM_ROW && container->count != type->count)
        return false;
    struct sl_loop loop = sl_loop_begin(vm, container);
    bool fits = true;
    for (sl_value *item; fits && (item = sl_next(vm, &loop));) {
        fits = admits(vm, type->parts[type->form == FORM_ROW ? loop.position - 1 : 0], item);
        if (fits && type->kind == SL_DICT)
            fits = admits(vm, type->parts[1], sl_dict_find(vm, container, item)->value);
    }
    sl_loop_end(&loop);
    return fits;
}

static bool admits(sl_vm *vm, const struct sl_type *type, sl_value *value)
{
    bool fits = false;
    sl_spend(vm, 1);
    sl_enter(vm);
    if (type->form == FORM_UNION) {
        for (size_t i = 0; !fits && i < type->count; i++)
            fits = admits(vm, type->parts[i], value);
    } else if (type->kind == SL_TYPE) {
        fits = sl_is_type(value);
    } else if (type->kind == value->kind) {
        fits = (type->form == FORM_KIND && type->count == 0) || admits_members(vm, type, value);
    }
    sl_leave(vm);
    return fits;
}

void sl_check_type(sl_vm *vm, const struct sl_type *type, sl_value *value, const char *subject)
{
    if (type && !admits(vm, type, value))
        sl_fail(vm, "this %s does not fit the type annotation of '%.64s'",
                sl_kind_name(value->kind), subject);
}
