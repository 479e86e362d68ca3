#include "core/rules/starlark/value.h"

sl_value *sl_dict_new(sl_vm *vm)
{
    sl_value *dict = sl_value_new(vm, SL_DICT);
    dict->dict = sl_new(vm, struct sl_dict);
    return dict;
}

/* The slot that holds the key, or the free one where it belongs. Collisions cost steps. */
static uint32_t *probe(sl_vm *vm, const struct sl_dict *table, const sl_value *key, uint32_t hash)
{
    size_t mask = 2 * table->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        if (table->slots[i] == 0)
            return &table->slots[i];
        const struct sl_entry *entry = &table->entries[table->slots[i] - 1];
        if (entry->hash == hash && entry->key && sl_equal(vm, entry->key, key))
            return &table->slots[i];
        sl_spend(vm, 1);
    }
}

static void rebuild(sl_vm *vm, struct sl_dict *table)
{
    struct sl_dict old = *table;
    size_t capacity = 4;
    while (capacity < 2 * old.live)
        capacity *= 2;
    *table = (struct sl_dict){
        .entries = sl_allocate(vm, capacity, sizeof *table->entries),
        .slots = sl_allocate_zeroed(vm, 2 * capacity, sizeof *table->slots),
        .live = old.live,
        .capacity = capacity,
    };
    for (size_t i = old.first; i < old.used; i++) {
        const struct sl_entry *entry = &old.entries[i];
        if (!entry->key)
            continue;
        table->entries[table->used++] = *entry;
        *probe(vm, table, entry->key, entry->hash) = table->used;
    }
}

struct sl_entry *sl_dict_find(sl_vm *vm, const sl_value *dict, const sl_value *key)
{
    uint32_t hash = sl_hash(vm, key);
    uint32_t slot = dict->dict->live > 0 ? *probe(vm, dict->dict, key, hash) : 0;
    return slot > 0 ? &dict->dict->entries[slot - 1] : NULL;
}

bool sl_dict_set(sl_vm *vm, sl_value *dict, sl_value *key, sl_value *value)
{
    struct sl_dict *table = dict->dict;
    uint32_t hash = sl_hash(vm, key);
    if (table->used == table->capacity)
        rebuild(vm, table);
    uint32_t *slot = probe(vm, table, key, hash);
    if (*slot > 0) {
        table->entries[*slot - 1].value = value;
        return false;
    }
    table->entries[table->used++] = (struct sl_entry){ key, value, hash };
    table->live++;
    *slot = table->used;
    return true;
}

void sl_dict_update(sl_vm *vm, sl_value *dict, const sl_value *other)
{
    size_t position = 0;
    for (const struct sl_entry *entry;
         dict != other && (entry = sl_dict_next(vm, other, &position));)
        sl_dict_set(vm, dict, entry->key, entry->value);
}

void sl_dict_remove(sl_value *dict, struct sl_entry *entry)
{
    struct sl_dict *table = dict->dict;
    entry->key = NULL;
    table->live--;
    while (table->first < table->used && !table->entries[table->first].key)
        table->first++;
}

struct sl_entry *sl_dict_next(sl_vm *vm, const sl_value *dict, size_t *position)
{
    const struct sl_dict *table = dict->dict;
    *position = MAX(*position, table->first);
    while (*position < table->used) {
        struct sl_entry *entry = &table->entries[(*position)++];
        sl_spend(vm, 1);
        if (entry->key)
            return entry;
    }
    return NULL;
}
