/* Statements. */
#include "core/rules/starlark/annotation.h"
#include "core/rules/starlark/eval.h"

enum flow {
    FLOW_ON,
    FLOW_BREAK,
    FLOW_CONTINUE,
    FLOW_RETURN
};

static enum flow run_block(sl_vm *vm, const struct sl_node *block, struct sl_frame *frame,
                           sl_value **result);

static void unpack(sl_vm *vm, const struct sl_node *targets, sl_value *value,
                   struct sl_frame *frame)
{
    if (value->kind != SL_STRING && sl_length(vm, value) != targets->count)
        sl_fail(vm, "%zu values cannot be unpacked into %u", sl_length(vm, value), targets->count);
    sl_value **item = sl_collect(vm, SL_TUPLE, value)->items;
    sl_enter(vm);
    for (const struct sl_node *target = targets->list; target; target = target->next)
        sl_assign(vm, target, *item++, frame);
    sl_leave(vm);
}

void sl_assign(sl_vm *vm, const struct sl_node *target, sl_value *value, struct sl_frame *frame)
{
    if (target->kind == SL_NODE_NAME && target->is_local) {
        frame->slots[target->slot] = value;
    } else if (target->kind == SL_NODE_NAME) {
        target->symbol->global = value;
        vm->escaped = true;
    } else if (target->kind == SL_NODE_INDEX) {
        sl_value *container = sl_evaluate(vm, target->first, frame);
        sl_set_index(vm, container, sl_evaluate(vm, target->second, frame), value);
    } else if (target->kind == SL_NODE_ATTRIBUTE) {
        sl_fail(vm, "no value has attributes that can be assigned; use a dict");
    } else {
        unpack(vm, target, value, frame);
    }
}

static void run_assignment(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    sl_value *value = sl_evaluate(vm, node->second, frame);
    sl_check_type(vm, sl_annotated_type(node->third), value,
                  node->first->kind == SL_NODE_NAME ? node->first->symbol->name.text : "the item");
    sl_assign(vm, node->first, value, frame);
}

static void run_augment(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame)
{
    const struct sl_node *target = node->first;
    bool is_item = target->kind == SL_NODE_INDEX;
    sl_value *container = is_item ? sl_evaluate(vm, target->first, frame) : NULL;
    sl_value *index = is_item ? sl_evaluate(vm, target->second, frame) : NULL;
    sl_value *old = is_item ? sl_index(vm, container, index) : sl_evaluate(vm, target, frame);
    sl_value *value = sl_augment(vm, node->operation, old, sl_evaluate(vm, node->second, frame));
    if (is_item)
        sl_set_index(vm, container, index, value);
    else
        sl_assign(vm, target, value, frame);
}

static enum flow run_for(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame,
                         sl_value **result)
{
    struct sl_loop loop = sl_loop_begin(vm, sl_evaluate(vm, node->second, frame));
    enum flow flow = FLOW_ON;
    for (sl_value *item;
         flow != FLOW_BREAK && flow != FLOW_RETURN && (item = sl_next(vm, &loop));) {
        vm->line = node->line;
        sl_assign(vm, node->first, item, frame);
        flow = run_block(vm, node->third, frame, result);
    }
    sl_loop_end(&loop);
    return flow == FLOW_RETURN ? FLOW_RETURN : FLOW_ON;
}

static enum flow run_statement(sl_vm *vm, const struct sl_node *node, struct sl_frame *frame,
                               sl_value **result)
{
    switch (node->kind) {
    case SL_NODE_EXPRESSION:
        if (node->first)
            sl_evaluate(vm, node->first, frame);
        return FLOW_ON;
    case SL_NODE_ASSIGN:
        run_assignment(vm, node, frame);
        return FLOW_ON;
    case SL_NODE_AUGMENT:
        run_augment(vm, node, frame);
        return FLOW_ON;
    case SL_NODE_IF:
        return run_block(
            vm, sl_is_true(sl_evaluate(vm, node->first, frame)) ? node->second : node->third, frame,
            result);
    case SL_NODE_FOR:
        return run_for(vm, node, frame, result);
    case SL_NODE_RETURN:
        if (node->first)
            *result = sl_evaluate(vm, node->first, frame);
        return FLOW_RETURN;
    case SL_NODE_BREAK:
        return FLOW_BREAK;
    case SL_NODE_CONTINUE:
        return FLOW_CONTINUE;
    default:
        g_assert_not_reached();
    }
}

static enum flow run_block(sl_vm *vm, const struct sl_node *block, struct sl_frame *frame,
                           sl_value **result)
{
    enum flow flow = FLOW_ON;
    sl_enter(vm);
    for (const struct sl_node *node = block; node && flow == FLOW_ON; node = node->next) {
        vm->line = node->line;
        sl_spend(vm, 1);
        flow = run_statement(vm, node, frame, result);
    }
    sl_leave(vm);
    return flow;
}

sl_value *sl_execute(sl_vm *vm, const struct sl_node *block, struct sl_frame *frame)
{
    sl_value *result = &sl_none;
    run_block(vm, block, frame, &result);
    return result;
}
