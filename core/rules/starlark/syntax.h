/* The syntax tree, and the names in it. */
#pragma once

#include "core/rules/starlark/operator.h"

/* One for each distinct word of the program. */
struct sl_symbol {
    sl_value name; /* first, so that a key of vm->symbols is the symbol */
    const struct sl_keyword *keyword;
    sl_value *global, *predefined;
    bool is_assigned; /* by some top-level statement, whether or not that has run */
    /* The first lines that mention it as a global, and that ran with its predefined value. */
    unsigned mention_line, predefined_line;
    struct sl_binding *binding;       /* the innermost local of this name, while resolving */
    const struct sl_node *last_owner; /* the call or function that last had it as a name */
};

struct sl_symbol *sl_intern(sl_vm *vm, const char *name, size_t size);

/* Each kind with the members that it uses. Those in brackets may be NULL. */
enum sl_node_kind {
    SL_NODE_CONSTANT,      /* value */
    SL_NODE_NAME,          /* symbol, is_local, hops, slot */
    SL_NODE_LIST,          /* list */
    SL_NODE_TUPLE,         /* list, is_bare if it has no brackets */
    SL_NODE_DICT,          /* list of PAIR */
    SL_NODE_PAIR,          /* first: second */
    SL_NODE_FORMAT,        /* list of the pieces of an f-string */
    SL_NODE_REPR,          /* first!r */
    SL_NODE_COMPREHENSION, /* first, which is a PAIR for a dict; list of FOR and IF without bodies
                            */
    SL_NODE_UNARY,         /* operation first */
    SL_NODE_BINARY,        /* first operation second */
    SL_NODE_CONDITIONAL,   /* second if first else third */
    SL_NODE_ATTRIBUTE,     /* first.symbol */
    SL_NODE_INDEX,         /* first[second, [third]] */
    SL_NODE_SLICE,         /* first[[second]:[third]:[list]] */
    SL_NODE_CALL,          /* first(list of ARGUMENT) */
    SL_NODE_ARGUMENT,      /* passing, [symbol] = first */
    SL_NODE_FUNCTION,      /* [symbol](list of PARAMETER) -> [second]: third; slot_count */
    SL_NODE_PARAMETER,     /* passing, symbol: [second] = [first]; slot */

    SL_NODE_EXPRESSION, /* [first] */
    SL_NODE_ASSIGN,     /* first: [third] = second */
    SL_NODE_AUGMENT,    /* first operation= second */
    SL_NODE_IF,         /* if first: second else: [third] */
    SL_NODE_FOR,        /* for first in second: third */
    SL_NODE_RETURN,     /* [first] */
    SL_NODE_BREAK,
    SL_NODE_CONTINUE,
};

/* In the order in which a call must give them. */
enum sl_passing {
    SL_POSITIONAL,
    SL_NAMED,
    SL_STARRED,
    SL_DOUBLE_STARRED
};

struct sl_node {
    enum sl_node_kind kind;
    unsigned line;
    struct sl_node *next; /* in a list, or a block of statements */
    struct sl_node *first, *second, *third, *list;
    union {
        sl_value *value;
        struct sl_symbol *symbol;
        const struct sl_type *type; /* of an annotation, once resolved */
    };
    unsigned count; /* of list */
    union {
        enum sl_operator operation;
        enum sl_passing passing;
        bool is_local, is_bare;
    };
    union {
        unsigned slot, slot_count;
    };
    unsigned hops; /* how many frames out a local is */
};

static inline const struct sl_type *sl_annotated_type(const struct sl_node *annotation)
{
    return annotation ? annotation->type : NULL;
}

/* Binds the names in a top-level statement, and returns how many slots its frame needs. */
size_t sl_resolve(sl_vm *vm, struct sl_node *statement);

/* At the end of the program: fails if it mentions a global that it never assigns. */
void sl_check_globals(sl_vm *vm);

G_NORETURN void sl_fail_undefined(sl_vm *vm, const struct sl_symbol *symbol);
