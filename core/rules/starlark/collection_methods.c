/* The methods of lists, dicts and bytes. Each table is in the order that dir() gives. */
#include "core/rules/starlark/call.h"
#include "core/rules/starlark/operator.h"

static sl_value *changed_receiver(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_will_change(vm, arguments->receiver);
    return arguments->receiver;
}

static sl_value *list_append(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_append(vm, changed_receiver(vm, arguments), arguments->at[0]);
    return &sl_none;
}

static sl_value *list_clear(sl_vm *vm, const struct sl_arguments *arguments)
{
    changed_receiver(vm, arguments)->count = 0;
    return &sl_none;
}

static sl_value *list_extend(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_extend(vm, changed_receiver(vm, arguments), arguments->at[0]);
    return &sl_none;
}

static sl_value *list_index(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *list = arguments->receiver;
    size_t end = sl_bound(vm, sl_optional(arguments, 2), list->count, list->count);
    for (size_t i = sl_bound(vm, sl_optional(arguments, 1), list->count, 0); i < end; i++)
        if (sl_equal(vm, list->items[i], arguments->at[0]))
            return sl_int(vm, i);
    sl_fail(vm, "the list has no such item; test with 'in' first");
}

static sl_value *list_insert(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *list = changed_receiver(vm, arguments);
    size_t position = sl_bound(vm, sl_expect(vm, arguments->at[0], SL_INT), list->count, 0);
    size_t moved = list->count - position;
    sl_spend_bytes(vm, moved);
    sl_append(vm, list, &sl_none);
    memmove(&list->items[position + 1], &list->items[position], moved * sizeof *list->items);
    list->items[position] = arguments->at[1];
    return &sl_none;
}

static sl_value *take_item(sl_vm *vm, sl_value *list, int64_t position)
{
    if (position < 0 || (size_t)position >= list->count)
        sl_fail(vm, "index %d is outside a list of length %zu", (int)position, list->count);
    sl_value *item = list->items[position];
    size_t moved = --list->count - position;
    sl_spend_bytes(vm, moved);
    memmove(&list->items[position], &list->items[position + 1], moved * sizeof *list->items);
    return item;
}

/* Unlike Python's, it refuses a negative index. */
static sl_value *list_pop(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *list = changed_receiver(vm, arguments);
    return take_item(vm, list,
                     arguments->count > 0 ? sl_expect_index(vm, arguments->at[0])
                                          : (int64_t)list->count - 1);
}

static sl_value *list_remove(sl_vm *vm, const struct sl_arguments *arguments)
{
    take_item(vm, changed_receiver(vm, arguments), list_index(vm, arguments)->integer);
    return &sl_none;
}

const struct sl_builtin sl_list_methods[] = {
    { "append", list_append, 1, 1, { 0 } }, { "clear", list_clear, 0, 0, { 0 } },
    { "extend", list_extend, 1, 1, { 0 } }, { "index", list_index, 1, 3, { 0 } },
    { "insert", list_insert, 2, 2, { 0 } }, { "pop", list_pop, 0, 1, { 0 } },
    { "remove", list_remove, 1, 1, { 0 } }, { 0 },
};

static sl_value *dict_clear(sl_vm *vm, const struct sl_arguments *arguments)
{
    *changed_receiver(vm, arguments)->dict = (struct sl_dict){ 0 };
    return &sl_none;
}

static sl_value *dict_get(sl_vm *vm, const struct sl_arguments *arguments)
{
    const struct sl_entry *entry = sl_dict_find(vm, arguments->receiver, arguments->at[0]);
    if (entry)
        return entry->value;
    return arguments->count > 1 ? arguments->at[1] : &sl_none;
}

static sl_value *dict_items(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *items = sl_sequence(vm, SL_LIST, arguments->receiver->dict->live);
    size_t position = 0;
    for (const struct sl_entry *entry; (entry = sl_dict_next(vm, arguments->receiver, &position));)
        sl_append(vm, items, sl_pair(vm, entry->key, entry->value));
    return items;
}

static sl_value *dict_keys(sl_vm *vm, const struct sl_arguments *arguments)
{
    return sl_collect(vm, SL_LIST, arguments->receiver);
}

static sl_value *dict_pop(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *dict = changed_receiver(vm, arguments);
    struct sl_entry *entry = sl_dict_find(vm, dict, arguments->at[0]);
    if (!entry && arguments->count == 1)
        sl_fail(vm, "the dict has no such key; give a default");
    if (!entry)
        return arguments->at[1];
    sl_dict_remove(dict, entry);
    return entry->value;
}

/* Unlike Python's, it takes the first. */
static sl_value *dict_popitem(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *dict = changed_receiver(vm, arguments);
    struct sl_entry *entry = sl_dict_next(vm, dict, &(size_t){ 0 });
    if (!entry)
        sl_fail(vm, "the dict is empty");
    sl_value *item = sl_pair(vm, entry->key, entry->value);
    sl_dict_remove(dict, entry);
    return item;
}

static sl_value *dict_setdefault(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *value = dict_get(vm, arguments);
    sl_dict_set(vm, changed_receiver(vm, arguments), arguments->at[0], value);
    return value;
}

void sl_dict_fill(sl_vm *vm, sl_value *dict, const struct sl_arguments *arguments)
{
    sl_value *source = sl_optional(arguments, 0);
    if (source && source->kind == SL_DICT) {
        sl_dict_update(vm, dict, source);
    } else if (source) {
        const sl_value *pairs = sl_collect(vm, SL_TUPLE, source);
        for (size_t i = 0; i < pairs->count; i++) {
            const sl_value *pair = sl_collect(vm, SL_TUPLE, pairs->items[i]);
            if (pair->count != 2)
                sl_fail(vm, "each item must be a pair of key and value");
            sl_dict_set(vm, dict, pair->items[0], pair->items[1]);
        }
    }
    for (size_t i = 0; i < arguments->named_count; i++)
        sl_dict_set(vm, dict, arguments->names[i], arguments->named[i]);
}

static sl_value *dict_update(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_dict_fill(vm, changed_receiver(vm, arguments), arguments);
    return &sl_none;
}

static sl_value *dict_values(sl_vm *vm, const struct sl_arguments *arguments)
{
    sl_value *values = dict_items(vm, arguments);
    for (size_t i = 0; i < values->count; i++)
        values->items[i] = values->items[i]->items[1];
    return values;
}

const struct sl_builtin sl_dict_methods[] = {
    { "clear", dict_clear, 0, 0, { 0 } },
    { "get", dict_get, 1, 2, { 0 } },
    { "items", dict_items, 0, 0, { 0 } },
    { "keys", dict_keys, 0, 0, { 0 } },
    { "pop", dict_pop, 1, 2, { 0 } },
    { "popitem", dict_popitem, 0, 0, { 0 } },
    { "setdefault", dict_setdefault, 1, 2, { 0 } },
    { "update", dict_update, 0, 1, { "*" } },
    { "values", dict_values, 0, 0, { 0 } },
    { 0 },
};

static sl_value *bytes_elems(sl_vm *vm, const struct sl_arguments *arguments)
{
    const sl_value *bytes = arguments->receiver;
    sl_value *elements = sl_sequence(vm, SL_ITERATOR, bytes->size);
    for (size_t i = 0; i < bytes->size; i++)
        sl_append(vm, elements, sl_string_or_bytes(vm, SL_BYTES, &bytes->text[i], 1));
    return elements;
}

const struct sl_builtin sl_bytes_methods[] = {
    { "elems", bytes_elems, 0, 0, { 0 } },
    { 0 },
};
