/* Decides what each name refers to, and checks that statements stand where they may. */
#include "core/rules/starlark/annotation.h"
#include "core/rules/starlark/eval.h"

struct sl_binding {
    struct sl_symbol *symbol;
    const struct scope *scope;
    unsigned slot;
    struct sl_binding *shadowed, *sibling;
};

/* A function's variables, or a comprehension's, which borrow slots from the enclosing frame. */
struct scope {
    unsigned level; /* how many functions enclose it */
    unsigned *slot_count;
    struct sl_binding *bindings;
    unsigned loops;
    bool in_annotation;
};

static void resolve_all(sl_vm *vm, struct scope *scope, struct sl_node *nodes);

G_NORETURN static void fail_early_use(sl_vm *vm, const struct sl_symbol *symbol)
{
    sl_fail(vm, "'%.64s' is used before it is assigned; assign it first", symbol->name.text);
}

void sl_fail_undefined(sl_vm *vm, const struct sl_symbol *symbol)
{
    if (symbol->is_assigned)
        fail_early_use(vm, symbol);
    sl_fail(vm, "'%.64s' is not defined; assign it first, or put it in quotes if it is text",
            symbol->name.text);
}

/* With no scope, the name is a global. */
static void declare(sl_vm *vm, struct scope *scope, struct sl_symbol *symbol)
{
    if (!scope) {
        /* An assignment anywhere hides a predefined name in the whole file, even above it. */
        if (symbol->predefined_line > 0) {
            vm->line = symbol->predefined_line;
            fail_early_use(vm, symbol);
        }
        symbol->is_assigned = true;
    } else if (!symbol->binding || symbol->binding->scope != scope) {
        struct sl_binding *binding = sl_new(vm, struct sl_binding);
        *binding = (struct sl_binding){ symbol, scope, (*scope->slot_count)++, symbol->binding,
                                        scope->bindings };
        symbol->binding = scope->bindings = binding;
    }
}

static void declare_target(sl_vm *vm, struct scope *scope, const struct sl_node *target)
{
    if (target->kind == SL_NODE_NAME)
        declare(vm, scope, target->symbol);
    else if (target->kind == SL_NODE_LIST || target->kind == SL_NODE_TUPLE)
        for (const struct sl_node *item = target->list; item; item = item->next)
            declare_target(vm, scope, item);
}

static void declare_block(sl_vm *vm, struct scope *scope, const struct sl_node *block)
{
    for (const struct sl_node *node = block; node; node = node->next) {
        if (node->kind == SL_NODE_ASSIGN || node->kind == SL_NODE_AUGMENT ||
            node->kind == SL_NODE_FOR)
            declare_target(vm, scope, node->first);
        if (node->kind == SL_NODE_IF)
            declare_block(vm, scope, node->second);
        if (node->kind == SL_NODE_IF || node->kind == SL_NODE_FOR)
            declare_block(vm, scope, node->third);
    }
}

static void close_scope(const struct scope *scope)
{
    for (const struct sl_binding *binding = scope->bindings; binding; binding = binding->sibling)
        binding->symbol->binding = binding->shadowed;
}

static void resolve_name(sl_vm *vm, const struct scope *scope, struct sl_node *name)
{
    const struct sl_binding *binding = name->symbol->binding;
    if (!binding) {
        if (name->symbol->mention_line == 0)
            name->symbol->mention_line = name->line;
        return;
    }
    if (scope->in_annotation)
        sl_fail(vm, "a type annotation cannot use a local variable");
    name->is_local = true;
    name->slot = binding->slot;
    name->hops = scope->level - binding->scope->level;
}

/* As in Codex, a type is fixed before its top-level statement runs, even in dead code. */
static void resolve_annotation(sl_vm *vm, struct scope *scope, struct sl_node *annotation)
{
    if (!annotation)
        return;
    scope->in_annotation = true;
    resolve_all(vm, scope, annotation);
    scope->in_annotation = false;
    annotation->type = sl_type_from(vm, sl_evaluate(vm, annotation, NULL));
}

static void resolve_function(sl_vm *vm, struct scope *outer, struct sl_node *function)
{
    struct scope scope = { .level = outer->level + 1, .slot_count = &function->slot_count };
    resolve_annotation(vm, outer, function->second);
    for (struct sl_node *parameter = function->list; parameter; parameter = parameter->next) {
        resolve_all(vm, outer, parameter->first);
        resolve_annotation(vm, outer, parameter->second);
    }
    for (struct sl_node *parameter = function->list; parameter; parameter = parameter->next) {
        parameter->slot = function->slot_count;
        declare(vm, &scope, parameter->symbol);
    }
    declare_block(vm, &scope, function->third);
    resolve_all(vm, &scope, function->third);
    close_scope(&scope);
}

/* Only the first iterable is outside the comprehension's scope. */
static void resolve_comprehension(sl_vm *vm, struct scope *outer, struct sl_node *node)
{
    struct scope scope = { .level = outer->level, .slot_count = outer->slot_count };
    resolve_all(vm, outer, node->list->second);
    declare_block(vm, &scope, node->list);
    resolve_all(vm, &scope, node->list->first);
    resolve_all(vm, &scope, node->list->next);
    resolve_all(vm, &scope, node->first);
    close_scope(&scope);
}

static void resolve_children(sl_vm *vm, struct scope *scope, struct sl_node *node)
{
    resolve_all(vm, scope, node->first);
    resolve_all(vm, scope, node->second);
    resolve_all(vm, scope, node->list);
    scope->loops += node->kind == SL_NODE_FOR;
    if (node->kind == SL_NODE_ASSIGN)
        resolve_annotation(vm, scope, node->third);
    else
        resolve_all(vm, scope, node->third);
    scope->loops -= node->kind == SL_NODE_FOR;
}

/* Kept out of resolve_all, so that the many empty lists cost no call. */
G_GNUC_NO_INLINE static void resolve(sl_vm *vm, struct scope *scope, struct sl_node *node)
{
    vm->line = node->line;
    if ((node->kind == SL_NODE_BREAK || node->kind == SL_NODE_CONTINUE) && scope->loops == 0)
        sl_fail(vm, "'break' and 'continue' belong inside a 'for' loop");
    if (node->kind == SL_NODE_RETURN && scope->level == 0)
        sl_fail(vm, "'return' belongs inside a function");
    sl_enter(vm);
    if (node->kind == SL_NODE_NAME)
        resolve_name(vm, scope, node);
    else if (node->kind == SL_NODE_FUNCTION)
        resolve_function(vm, scope, node);
    else if (node->kind == SL_NODE_COMPREHENSION)
        resolve_comprehension(vm, scope, node);
    else
        resolve_children(vm, scope, node);
    sl_leave(vm);
}

static inline void resolve_all(sl_vm *vm, struct scope *scope, struct sl_node *nodes)
{
    for (struct sl_node *node = nodes; node; node = node->next)
        if (node->kind != SL_NODE_CONSTANT)
            resolve(vm, scope, node);
}

size_t sl_resolve(sl_vm *vm, struct sl_node *statement)
{
    unsigned slot_count = 0;
    struct scope scope = { .slot_count = &slot_count };
    declare_block(vm, NULL, statement);
    resolve_all(vm, &scope, statement);
    return slot_count;
}

void sl_check_globals(sl_vm *vm)
{
    size_t position = 0;
    for (const struct sl_entry *entry; (entry = sl_dict_next(vm, vm->symbols, &position));) {
        const struct sl_symbol *symbol = (const struct sl_symbol *)entry->key;
        if (symbol->mention_line > 0 && !symbol->is_assigned && !symbol->predefined) {
            vm->line = symbol->mention_line;
            sl_fail_undefined(vm, symbol);
        }
    }
}
