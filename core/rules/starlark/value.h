/* Values, and what can be done with any of them: make, compare, hash, iterate. */
#pragma once

#include "core/rules/starlark/vm.h"

enum sl_kind {
    SL_NONE,
    SL_BOOL,
    SL_INT,
    SL_FLOAT,
    SL_STRING,
    SL_BYTES,
    SL_LIST,
    SL_TUPLE,
    SL_DICT,
    SL_RANGE,
    SL_ITERATOR, /* the result of elems(): items that can only be looped over */
    SL_FUNCTION,
    SL_BUILTIN,
    SL_NATIVE,
    SL_TYPE,
    SL_ELLIPSIS,
};

struct sl_entry {
    sl_value *key, *value; /* key is NULL once removed */
    uint32_t hash;
};

/* Entries in insertion order, found through an open-addressed table of twice their capacity. */
struct sl_dict {
    struct sl_entry *entries;
    uint32_t *slots; /* an entry's index plus one, or 0 */
    size_t first, used, live, capacity;
};

struct starlark_value {
    enum sl_kind kind;
    unsigned loops; /* how many loops are going over this list or dict */
    union {
        bool truth;
        struct {
            int64_t integer;
            const struct sl_big *big; /* set instead, if and only if int64_t is too small */
        };
        double real;
        struct {
            const char *text;    /* ends in a NUL */
            size_t size, length; /* in bytes, and in elements */
        };
        struct {
            sl_value **items;
            size_t count, capacity;
        };
        struct sl_dict *dict;
        struct {
            int64_t start, stop, step;
        };
        const struct sl_function *function;
        struct {
            const struct sl_builtin *builtin;
            sl_value *receiver;
        };
        const struct starlark_native *native;
        const struct sl_type *type;
    };
};

extern sl_value sl_none, sl_ellipsis;

const char *sl_kind_name(enum sl_kind kind);
sl_value *sl_value_new(sl_vm *vm, enum sl_kind kind);
sl_value *sl_bool(bool truth);
sl_value *sl_int(sl_vm *vm, int64_t integer);
sl_value *sl_float(sl_vm *vm, double real);

/* These copy. A string's bytes must be UTF-8. */
sl_value *sl_string(sl_vm *vm, const char *bytes, size_t size);
sl_value *sl_string_or_bytes(sl_vm *vm, enum sl_kind kind, const char *bytes, size_t size);
sl_value *sl_string_from_text(sl_vm *vm, const struct sl_text *text);

/* An empty list, tuple or iterator with room for some items. */
sl_value *sl_sequence(sl_vm *vm, enum sl_kind kind, size_t capacity);
sl_value *sl_pair(sl_vm *vm, sl_value *first, sl_value *second);
void sl_append(sl_vm *vm, sl_value *sequence, sl_value *item);
void sl_extend(sl_vm *vm, sl_value *sequence, sl_value *iterable);

/* A new sequence of the iterable's items. */
sl_value *sl_collect(sl_vm *vm, enum sl_kind kind, sl_value *iterable);

/* Must come before any change to a list or dict that the program can already see. */
void sl_will_change(sl_vm *vm, const sl_value *container);

/* Both fail unless the value is of that kind; an index must fit 32 bits, as in Codex. */
sl_value *sl_expect(sl_vm *vm, sl_value *value, enum sl_kind kind);
int64_t sl_expect_index(sl_vm *vm, sl_value *value);

bool sl_is_true(const sl_value *value);
size_t sl_length(sl_vm *vm, const sl_value *value);
bool sl_equal(sl_vm *vm, const sl_value *left, const sl_value *right);
int sl_compare(sl_vm *vm, const sl_value *left, const sl_value *right);
uint32_t sl_hash(sl_vm *vm, const sl_value *value);

/* Between begin and end, a list or dict refuses changes. sl_next gives NULL after the last. */
struct sl_loop {
    sl_value *over;
    size_t position;
};

struct sl_loop sl_loop_begin(sl_vm *vm, sl_value *iterable);
sl_value *sl_next(sl_vm *vm, struct sl_loop *loop);
void sl_loop_end(const struct sl_loop *loop);

sl_value *sl_dict_new(sl_vm *vm);
struct sl_entry *sl_dict_find(sl_vm *vm, const sl_value *dict, const sl_value *key);
/* Returns whether the key is new. */
bool sl_dict_set(sl_vm *vm, sl_value *dict, sl_value *key, sl_value *value);
void sl_dict_update(sl_vm *vm, sl_value *dict, const sl_value *other);
void sl_dict_remove(sl_value *dict, struct sl_entry *entry);
/* The next entry from *position, which starts at 0; NULL after the last. */
struct sl_entry *sl_dict_next(sl_vm *vm, const sl_value *dict, size_t *position);
