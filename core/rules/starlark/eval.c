#include "core/rules/starlark/eval.h"

#include "core/rules/starlark/annotation.h"
#include "core/rules/starlark/format.h"

static sl_value *evaluate_optional(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    return node ? sl_evaluate(vm, node, frame) : NULL;
}

static sl_value *look_up(sl_vm *vm, const struct sl_node *name, const struct sl_frame *frame)
{
    struct sl_symbol *symbol = name->symbol;
    if (name->is_local) {
        sl_spend(vm, name->hops / 4);
        for (unsigned hop = 0; hop < name->hops; hop++)
            frame = frame->outer;
        if (!frame->slots[name->slot])
            sl_fail(vm, "local variable '%.64s' is used before it is assigned", symbol->name.text);
        return frame->slots[name->slot];
    }
    if (symbol->global)
        return symbol->global;
    if (symbol->is_assigned || !symbol->predefined)
        sl_fail_undefined(vm, symbol);
    if (symbol->predefined_line == 0)
        symbol->predefined_line = name->line;
    return symbol->predefined;
}

static sl_value *evaluate_sequence(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    sl_value *sequence =
        sl_sequence(vm, node->kind == SL_NODE_LIST ? SL_LIST : SL_TUPLE, node->count);
    for (const struct sl_node *item = node->list; item; item = item->next)
        sequence->items[sequence->count++] = sl_evaluate(vm, item, frame);
    return sequence;
}

static bool add_pair(sl_vm *vm, sl_value *dict, const struct sl_node *pair, struct sl_frame *frame)
{
    sl_value *key = sl_evaluate(vm, pair->first, frame);
    return sl_dict_set(vm, dict, key, sl_evaluate(vm, pair->second, frame));
}

static sl_value *evaluate_dict(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    sl_value *dict = sl_dict_new(vm);
    for (const struct sl_node *pair = node->list; pair; pair = pair->next) {
        vm->line = pair->line;
        if (!add_pair(vm, dict, pair, frame))
            sl_fail(vm, "a key is repeated in a dict literal; remove one");
    }
    return dict;
}

static sl_value *evaluate_format(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    /* A field may change a list that an earlier one shows, so all run before any is written. */
    sl_value *values = sl_sequence(vm, SL_TUPLE, node->count);
    for (const struct sl_node *piece = node->list; piece; piece = piece->next)
        sl_append(vm, values, sl_evaluate(vm, piece, frame));
    struct sl_text text = { 0 };
    sl_value **value = values->items;
    for (const struct sl_node *piece = node->list; piece; piece = piece->next)
        (piece->kind == SL_NODE_REPR ? sl_write_repr : sl_write_str)(vm, &text, *value++);
    return sl_string_from_text(vm, &text);
}

static void run_clauses(sl_vm *vm, const struct sl_node *clause, const struct sl_node *element,
                        sl_value *result, struct sl_frame *frame)
{
    sl_enter(vm);
    if (!clause && result->kind == SL_DICT) {
        add_pair(vm, result, element, frame);
    } else if (!clause) {
        sl_append(vm, result, sl_evaluate(vm, element, frame));
    } else if (clause->kind == SL_NODE_IF) {
        if (sl_is_true(sl_evaluate(vm, clause->first, frame)))
            run_clauses(vm, clause->next, element, result, frame);
    } else {
        struct sl_loop loop = sl_loop_begin(vm, sl_evaluate(vm, clause->second, frame));
        for (sl_value *item; (item = sl_next(vm, &loop));) {
            sl_assign(vm, clause->first, item, frame);
            run_clauses(vm, clause->next, element, result, frame);
        }
        sl_loop_end(&loop);
    }
    sl_leave(vm);
}

static sl_value *evaluate_comprehension(sl_vm *vm, const struct sl_node *node,
                                        struct sl_frame *frame)
{
    sl_value *result =
        node->first->kind == SL_NODE_PAIR ? sl_dict_new(vm) : sl_sequence(vm, SL_LIST, 0);
    run_clauses(vm, node->list, node->first, result, frame);
    return result;
}

static sl_value *evaluate_binary(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    sl_value *left = sl_evaluate(vm, node->first, frame);
    if (node->operation != SL_AND && node->operation != SL_OR)
        return sl_binary(vm, node->operation, left, sl_evaluate(vm, node->second, frame));
    return sl_is_true(left) == (node->operation == SL_OR) ? left
                                                          : sl_evaluate(vm, node->second, frame);
}

static sl_value *evaluate_subscript(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    sl_value *container = sl_evaluate(vm, node->first, frame);
    sl_value *index = evaluate_optional(vm, node->second, frame);
    sl_value *other = evaluate_optional(vm, node->third, frame);
    if (node->kind == SL_NODE_SLICE)
        return sl_slice(vm, container, index, other, evaluate_optional(vm, node->list, frame));
    if (container->kind == SL_BUILTIN)
        return sl_type_of_container(vm, container, index, other);
    if (other)
        sl_fail(vm, "x[a, b] is only for types; for a tuple as a key, write x[(a, b)]");
    return sl_index(vm, container, index);
}

static void spread_dict(sl_vm *vm, const sl_value *dict, sl_value *names, sl_value *named)
{
    for (size_t i = 0; i < names->count; i++)
        if (sl_dict_find(vm, dict, names->items[i]))
            sl_fail(vm, "argument '%.64s' is given twice", names->items[i]->text);
    size_t position = 0;
    for (const struct sl_entry *entry; (entry = sl_dict_next(vm, dict, &position));) {
        sl_append(vm, names, sl_expect(vm, entry->key, SL_STRING));
        sl_append(vm, named, entry->value);
    }
}

static sl_value *evaluate_call(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    const sl_value *callee = sl_evaluate(vm, node->first, frame);
    sl_value **room = sl_allocate(vm, node->count, 3 * sizeof *room);
    sl_value positional = { .kind = SL_TUPLE, .items = room, .capacity = node->count };
    sl_value names = positional, named = positional;
    names.items += node->count;
    named.items += 2 * (size_t)node->count;
    sl_value *starred = NULL;
    for (const struct sl_node *argument = node->list; argument; argument = argument->next) {
        sl_value *value = sl_evaluate(vm, argument->first, frame);
        switch (argument->passing) {
        case SL_POSITIONAL:
            positional.items[positional.count++] = value;
            break;
        case SL_NAMED:
            names.items[names.count++] = &argument->symbol->name;
            named.items[named.count++] = value;
            break;
        case SL_STARRED:
            starred = value;
            break;
        case SL_DOUBLE_STARRED:
            spread_dict(vm, sl_expect(vm, value, SL_DICT), &names, &named);
            break;
        }
    }
    if (starred)
        sl_extend(vm, &positional, starred);
    struct sl_arguments arguments = {
        .at = positional.items,
        .count = positional.count,
        .names = names.items,
        .named = named.items,
        .named_count = named.count,
    };
    return sl_call(vm, callee, &arguments);
}

static sl_value *evaluate_function(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    struct sl_function *function = sl_new(vm, struct sl_function);
    function->definition = node;
    function->outer = frame;
    function->defaults = sl_allocate(vm, node->count, sizeof *function->defaults);

    for (const struct sl_node *parameter = node->list; parameter; parameter = parameter->next) {

        sl_value *fallback = evaluate_optional(vm, parameter->first, frame);
        if (fallback)
            sl_check_type(vm, sl_annotated_type(parameter->second), fallback,
                          parameter->symbol->name.text);

        function->defaults[parameter->slot] = fallback;
    }
    sl_spend(vm, node->count);
    sl_value *value = sl_value_new(vm, SL_FUNCTION);
    value->function = function;
    return value;
}

static sl_value *dispatch(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    switch (node->kind) {
    case SL_NODE_NAME:
        return look_up(vm, node, frame);
    case SL_NODE_LIST:
    case SL_NODE_TUPLE:
        return evaluate_sequence(vm, node, frame);
    case SL_NODE_DICT:
        return evaluate_dict(vm, node, frame);
    case SL_NODE_FORMAT:
        return evaluate_format(vm, node, frame);
    case SL_NODE_REPR:
        return sl_evaluate(vm, node->first, frame);
    case SL_NODE_COMPREHENSION:
        return evaluate_comprehension(vm, node, frame);
    case SL_NODE_UNARY:
        return sl_unary(vm, node->operation, sl_evaluate(vm, node->first, frame));
    case SL_NODE_BINARY:
        return evaluate_binary(vm, node, frame);
    case SL_NODE_CONDITIONAL:
        return sl_evaluate(
            vm, sl_is_true(sl_evaluate(vm, node->first, frame)) ? node->second : node->third,
            frame);
    case SL_NODE_ATTRIBUTE:
        return sl_attribute(vm, sl_evaluate(vm, node->first, frame), &node->symbol->name, NULL);
    case SL_NODE_INDEX:
    case SL_NODE_SLICE:
        return evaluate_subscript(vm, node, frame);
    case SL_NODE_CALL:
        return evaluate_call(vm, node, frame);
    case SL_NODE_FUNCTION:
        return evaluate_function(vm, node, frame);
    default:
        g_assert_not_reached();
    }
}

sl_value *sl_evaluate(sl_vm *vm, const struct sl_node *expression, struct sl_frame *frame)
{
    sl_spend(vm, 1);
    if (expression->kind == SL_NODE_CONSTANT)
        return expression->value;
    unsigned outer_line = vm->line;
    vm->line = expression->line;
    sl_enter(vm);
    sl_value *value = dispatch(vm, expression, frame);
    sl_leave(vm);
    vm->line = outer_line;
    return value;
}
