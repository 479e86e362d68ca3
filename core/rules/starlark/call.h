/* Calls: binding arguments to functions of the program, of the language and of the host. */
#pragma once

#include "core/rules/starlark/value.h"

#define SL_ANY_NUMBER SIZE_MAX

struct sl_arguments {
    sl_value *receiver; /* of a method */
    sl_value **at;
    size_t count;
    sl_value **names, **named; /* side by side; no name is repeated */
    size_t named_count;
};

/* A function or method of the language. A table of them ends in a row without a name. */
struct sl_builtin {
    const char *name;
    sl_value *(*call)(sl_vm *vm, const struct sl_arguments *arguments);
    size_t fewest, most;  /* positional arguments */
    const char *named[2]; /* the names that it accepts; "*" for any */
};

extern const struct sl_builtin sl_globals[], sl_string_methods[], sl_bytes_methods[],
    sl_list_methods[], sl_dict_methods[];

/* The variables of one call, or of one top-level statement's comprehensions. */
struct sl_frame {
    struct sl_frame *outer;
    sl_value *slots[];
};

struct sl_function {
    const struct sl_node *definition;
    struct sl_frame *outer;
    sl_value **defaults; /* for each parameter, with NULL where there is none */
};

struct sl_frame *sl_frame_new(sl_vm *vm, struct sl_frame *outer, size_t slot_count);

sl_value *sl_call(sl_vm *vm, const sl_value *callee, struct sl_arguments *arguments);

/* An optional argument, or NULL. */
sl_value *sl_optional(const struct sl_arguments *arguments, size_t position);
sl_value *sl_named(sl_vm *vm, const struct sl_arguments *arguments, const char *name);

/* The methods of the value's type; an empty table if it has none. */
const struct sl_builtin *sl_methods(sl_vm *vm, const sl_value *value);

/* The method bound to its receiver. If there is none: fallback, unless that is NULL too. */
sl_value *sl_attribute(sl_vm *vm, sl_value *receiver, const sl_value *name, sl_value *fallback);

/* What dict() and .update() share: adds a dict or pairs, then the named arguments. */
void sl_dict_fill(sl_vm *vm, sl_value *dict, const struct sl_arguments *arguments);
