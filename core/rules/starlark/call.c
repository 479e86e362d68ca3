#include "core/rules/starlark/call.h"

#include "base/text.h"
#include "core/rules/starlark/annotation.h"
#include "core/rules/starlark/eval.h"

/* What the host is assumed to keep for each value that it is given, beside a string's text. */
#define HOST_BYTES_PER_VALUE 48
/* The host looks no deeper than a list of lists. */
#define HOST_LEVELS 2

struct sl_frame *sl_frame_new(sl_vm *vm, struct sl_frame *outer, size_t slot_count)
{
    struct sl_frame *frame =
        sl_allocate_zeroed(vm, 1, sizeof *frame + slot_count * sizeof *frame->slots);
    frame->outer = outer;
    return frame;
}

sl_value *sl_optional(const struct sl_arguments *arguments, size_t position)
{
    return position < arguments->count ? arguments->at[position] : NULL;
}

static bool is_named(const sl_value *string, const char *name)
{
    return name && name[0] == string->text[0] && strcmp(name, string->text) == 0 &&
           strlen(name) == string->size;
}

sl_value *sl_named(sl_vm *vm, const struct sl_arguments *arguments, const char *name)
{
    sl_spend(vm, arguments->named_count * (1 + strlen(name) / 64));
    for (size_t i = 0; i < arguments->named_count; i++)
        if (is_named(arguments->names[i], name))
            return arguments->named[i];
    return NULL;
}

const struct sl_builtin *sl_methods(sl_vm *vm, const sl_value *value)
{
    static const struct sl_builtin none[] = { { 0 } };
    if (value->kind != SL_NONE && sl_is_type(value))
        sl_fail(vm, "the attributes of types are not implemented; call the method on a value");
    switch (value->kind) {
    case SL_STRING:
        return sl_string_methods;
    case SL_BYTES:
        return sl_bytes_methods;
    case SL_LIST:
        return sl_list_methods;
    case SL_DICT:
        return sl_dict_methods;
    default:
        return none;
    }
}

sl_value *sl_attribute(sl_vm *vm, sl_value *receiver, const sl_value *name, sl_value *fallback)
{
    sl_spend(vm, 2);
    for (const struct sl_builtin *method = sl_methods(vm, receiver); method->name; method++) {
        if (!is_named(name, method->name))
            continue;
        sl_value *bound = sl_value_new(vm, SL_BUILTIN);
        bound->builtin = method;
        bound->receiver = receiver;
        return bound;
    }
    if (!fallback)
        sl_fail(vm, "type %s has no method '%.64s'", sl_kind_name(receiver->kind), name->text);
    return fallback;
}

static sl_value *call_builtin(sl_vm *vm, const sl_value *callee, struct sl_arguments *arguments)
{
    const struct sl_builtin *builtin = callee->builtin;
    vm->builtin = builtin->name;
    bool takes_any = builtin->named[0] && builtin->named[0][0] == '*';
    for (size_t i = 0; !takes_any && i < arguments->named_count; i++) {
        const sl_value *name = arguments->names[i];
        if (!is_named(name, builtin->named[0]) && !is_named(name, builtin->named[1]))
            sl_fail(vm, "no argument may be named '%.64s'; give it by position", name->text);
    }
    if (arguments->count < builtin->fewest)
        sl_fail(vm, "too few arguments: it needs %zu", builtin->fewest);
    if (arguments->count > builtin->most)
        sl_fail(vm, "too many arguments: it takes %zu by position", builtin->most);
    arguments->receiver = callee->receiver;
    return builtin->call(vm, arguments);
}

static void charge_for_host(sl_vm *vm, const sl_value *value, unsigned levels)
{
    sl_charge(vm, 1, HOST_BYTES_PER_VALUE + (value->kind == SL_STRING ? value->size : 0));
    for (size_t i = 0; levels > 0 && value->kind == SL_LIST && i < value->count; i++)
        charge_for_host(vm, value->items[i], levels - 1);
}

/* Fails with a message that GLib allocated. */
G_NORETURN static void fail_taking(sl_vm *vm, char *message)
{
    char copy[sizeof vm->failure];
    g_strlcpy(copy, message, sizeof copy);
    g_free(message);
    sl_fail(vm, "%s", copy);
}

static size_t native_position(sl_vm *vm, const struct starlark_native *native, const sl_value *name)
{
    for (size_t i = 0; i < STARLARK_MAX_PARAMETERS; i++)
        if (is_named(name, native->parameters[i]))
            return i;
    const char *choices[STARLARK_MAX_PARAMETERS + 1] = { 0 };
    memcpy(choices, native->parameters, sizeof native->parameters);
    char shown[65];
    g_strlcpy(shown, name->text, sizeof shown);
    char *advice = text_suggest(shown, choices);
    char *message = g_strdup_printf("there is no argument '%s'; %s", shown, advice);
    g_free(advice);
    fail_taking(vm, message);
}

static sl_value *call_native(sl_vm *vm, const struct starlark_native *native,
                             const struct sl_arguments *arguments)
{
    const sl_value *bound[STARLARK_MAX_PARAMETERS] = { 0 };
    vm->builtin = native->name;
    for (size_t i = 0; i < arguments->count; i++) {
        if (i == STARLARK_MAX_PARAMETERS || !native->parameters[i])
            sl_fail(vm, "too many arguments: it takes %zu", i);
        bound[i] = arguments->at[i];
    }
    for (size_t i = 0; i < arguments->named_count; i++) {
        size_t position = native_position(vm, native, arguments->names[i]);
        if (bound[position])
            sl_fail(vm, "argument '%s' is given twice", native->parameters[position]);
        bound[position] = arguments->named[i];
    }
    for (size_t i = 0; i < STARLARK_MAX_PARAMETERS; i++) {
        if (bound[i])
            charge_for_host(vm, bound[i], HOST_LEVELS);
        else if (i < native->required)
            sl_fail(vm, "argument '%s' is missing", native->parameters[i]);
    }
    GError *error = NULL;
    if (native->call(vm->host->context, bound, vm->line, &error))
        return &sl_none;
    char *message = g_strdup(error ? error->message : "the call failed");
    g_clear_error(&error);
    fail_taking(vm, message);
}

static const char *function_name(const struct sl_node *definition)
{
    return definition->symbol ? definition->symbol->name.text : "lambda";
}

/* A parameter's slot is its position. */
static void bind_positional(sl_vm *vm, const struct sl_node *definition,
                            const struct sl_arguments *arguments, sl_value **slots)
{
    size_t used = 0;
    for (const struct sl_node *parameter = definition->list; parameter;
         parameter = parameter->next) {
        sl_value **slot = &slots[parameter->slot];
        if (parameter->passing == SL_POSITIONAL && used < arguments->count) {
            *slot = arguments->at[used++];
        } else if (parameter->passing == SL_STARRED) {
            *slot = sl_sequence(vm, SL_TUPLE, arguments->count - used);
            while (used < arguments->count)
                sl_append(vm, *slot, arguments->at[used++]);
        } else if (parameter->passing == SL_DOUBLE_STARRED) {
            *slot = sl_dict_new(vm);
        }
    }
    if (used < arguments->count)
        sl_fail(vm, "too many arguments: it takes %zu by position", used);
}

static void bind_named(sl_vm *vm, const struct sl_node *definition, sl_value *name, sl_value *value,
                       sl_value **slots)
{
    for (const struct sl_node *parameter = definition->list; parameter;
         parameter = parameter->next) {
        if (parameter->passing == SL_DOUBLE_STARRED) {
            sl_dict_set(vm, slots[parameter->slot], name, value);
            return;
        }
        if (parameter->passing == SL_STARRED || !sl_equal(vm, name, &parameter->symbol->name))
            continue;
        if (slots[parameter->slot])
            sl_fail(vm, "argument '%.64s' is given twice", name->text);
        slots[parameter->slot] = value;
        return;
    }
    sl_fail(vm, "there is no argument '%.64s'", name->text);
}

static sl_value *call_function(sl_vm *vm, const struct sl_function *function,
                               const struct sl_arguments *arguments)
{
    const struct sl_node *definition = function->definition;
    struct sl_frame *frame = sl_frame_new(vm, function->outer, definition->slot_count);
    vm->builtin = function_name(definition);
    sl_spend(vm, definition->count);
    bind_positional(vm, definition, arguments, frame->slots);
    for (size_t i = 0; i < arguments->named_count; i++)
        bind_named(vm, definition, arguments->names[i], arguments->named[i], frame->slots);
    for (const struct sl_node *parameter = definition->list; parameter;
         parameter = parameter->next) {
        const char *name = parameter->symbol->name.text;
        sl_value **slot = &frame->slots[parameter->slot];
        if (!*slot)
            *slot = function->defaults[parameter->slot];
        if (!*slot)
            sl_fail(vm, "argument '%.64s' is missing", name);
        sl_check_type(vm, sl_annotated_type(parameter->second), *slot, name);
    }
    vm->builtin = NULL;
    sl_value *result = sl_execute(vm, definition->third, frame);
    sl_check_type(vm, sl_annotated_type(definition->second), result, function_name(definition));
    return result;
}

sl_value *sl_call(sl_vm *vm, const sl_value *callee, struct sl_arguments *arguments)
{
    const char *builtin = vm->builtin;
    unsigned line = vm->line;
    if (++vm->calls > SL_MAX_CALLS)
        sl_fail(vm, "more than %d calls are nested; end the recursion, or use a loop",
                SL_MAX_CALLS);
    sl_value *result;
    if (callee->kind == SL_NATIVE)
        result = call_native(vm, callee->native, arguments);
    else if (callee->kind == SL_BUILTIN)
        result = call_builtin(vm, callee, arguments);
    else if (callee->kind == SL_FUNCTION)
        result = call_function(vm, callee->function, arguments);
    else
        sl_fail(vm, "a value of type %s cannot be called", sl_kind_name(callee->kind));
    vm->calls--;
    vm->builtin = builtin;
    vm->line = line;
    return result;
}
