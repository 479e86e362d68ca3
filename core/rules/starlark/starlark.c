#include "core/rules/starlark/starlark.h"

#include "base/error.h"
#include "core/rules/starlark/eval.h"
#include "core/rules/starlark/parser.h"

static sl_value *predefine(sl_vm *vm, const char *name, sl_value *value)
{
    return sl_intern(vm, name, strlen(name))->predefined = value;
}

static void predefine_all(sl_vm *vm)
{
    vm->symbols = sl_dict_new(vm);
    predefine(vm, "None", &sl_none);
    predefine(vm, "True", sl_bool(true));
    predefine(vm, "False", sl_bool(false));
    for (const struct sl_builtin *builtin = sl_globals; builtin->name; builtin++)
        predefine(vm, builtin->name, sl_value_new(vm, SL_BUILTIN))->builtin = builtin;
    for (size_t i = 0; i < vm->host->native_count; i++) {
        const struct starlark_native *native = &vm->host->natives[i];
        predefine(vm, native->name, sl_value_new(vm, SL_NATIVE))->native = native;
    }
}

/*
 * Each top-level statement runs as soon as it is parsed, and gives its memory back unless it left
 * something behind. So a file of plain calls runs in a few kilobytes, however long it is. Codex
 * resolves the whole file first; that changes which of several errors is told, but nothing else.
 */
static void run_statements(sl_vm *vm, const char *source, size_t size)
{
    struct sl_lexer lexer;
    predefine_all(vm);
    sl_lexer_start(&lexer, vm, source, size);
    for (;;) {
        const struct sl_arena mark = vm->arena;
        vm->escaped = false;
        while (lexer.token.kind == SL_TOKEN_NEWLINE)
            sl_advance(&lexer);
        if (lexer.token.kind == SL_TOKEN_END)
            break;
        for (struct sl_node *next = sl_parse_statement(&lexer), *statement; (statement = next);) {
            next = g_steal_pointer(&statement->next);
            sl_execute(vm, statement, sl_frame_new(vm, NULL, sl_resolve(vm, statement)));
        }
        if (!vm->escaped && lexer.token.kind == SL_TOKEN_NEWLINE)
            sl_release(vm, &mark);
    }
    sl_check_globals(vm);
}

/* Apart from the vm's owner, whose locals would be indeterminate after the jump. */
G_GNUC_NO_INLINE static bool run_guarded(sl_vm *vm, const char *source, size_t size)
{
    if (setjmp(vm->on_failure) != 0)
        return false;
    run_statements(vm, source, size);
    return true;
}

bool starlark_run(const char *path, const char *source, size_t size,
                  const struct starlark_host *host, unsigned *error_line, GError **error)
{
    sl_vm vm = { .host = host };
    bool succeeded = run_guarded(&vm, size > 0 ? source : "", size);
    sl_free_arena(&vm);
    if (succeeded)
        return true;
    if (error_line)
        *error_line = vm.line;
    g_autofree char *cause = g_utf8_make_valid(vm.failure, -1);
    return error_set(error, "%s:%u: %s", path, vm.line, cause);
}

const char *starlark_type_name(const struct starlark_value *value)
{
    return sl_kind_name(value->kind);
}

const char *starlark_as_string(const struct starlark_value *value, size_t *size)
{
    if (value->kind != SL_STRING)
        return NULL;
    if (size)
        *size = value->size;
    return value->text;
}

bool starlark_as_bool(const struct starlark_value *value, bool *truth)
{
    if (value->kind == SL_BOOL)
        *truth = value->truth;
    return value->kind == SL_BOOL;
}

bool starlark_as_list(const struct starlark_value *value,
                      const struct starlark_value *const **items, size_t *count)
{
    if (value->kind != SL_LIST)
        return false;
    *items = (const struct starlark_value *const *)value->items;
    *count = value->count;
    return true;
}
