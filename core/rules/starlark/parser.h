/* Tokens to syntax trees, by recursive descent with one token of look-ahead. */
#pragma once

#include "core/rules/starlark/lexer.h"

/*
 * One top-level statement, or the several of one line. A line of simple statements leaves its
 * NEWLINE as the current token, so that nothing of the next line has been allocated yet.
 */
struct sl_node *sl_parse_statement(struct sl_lexer *lexer);

/* The rest is shared between the grammars of statements and expressions. */

/* An expression; sl_parse_tests also takes a tuple without brackets. */
struct sl_node *sl_parse_test(struct sl_lexer *lexer);
struct sl_node *sl_parse_tests(struct sl_lexer *lexer);

/* "for TARGET in", as a FOR node that lacks the rest. */
struct sl_node *sl_parse_for_head(struct sl_lexer *lexer);

/* Up to but not including `closer`: ')' for def, whose parameters may have types, or ':'. */
void sl_parse_parameters(struct sl_lexer *lexer, struct sl_node *function, int closer);

/* Fails unless the expression may be assigned to. */
void sl_check_target(sl_vm *vm, const struct sl_node *target);

/* Fails if two arguments or parameters of the node have one name. */
void sl_check_distinct(sl_vm *vm, const struct sl_node *owner);

G_NORETURN void sl_fail_unexpected(const struct sl_lexer *lexer, const char *expected);

static inline struct sl_node *sl_node_new(struct sl_lexer *lexer, enum sl_node_kind kind)
{
    struct sl_node *node = sl_new(lexer->vm, struct sl_node);
    node->kind = kind;
    node->line = lexer->token.line;
    return node;
}

/* Adds to the node's list, whose end is at tail, and returns the new end. */
static inline struct sl_node **sl_node_add(struct sl_node *node, struct sl_node **tail,
                                           struct sl_node *item)
{
    node->count++;
    *tail = item;
    return &item->next;
}

static inline bool sl_accept(struct sl_lexer *lexer, int kind)
{
    if (lexer->token.kind != kind)
        return false;
    sl_advance(lexer);
    return true;
}

static inline void sl_require(struct sl_lexer *lexer, int kind, const char *expected)
{
    if (!sl_accept(lexer, kind))
        sl_fail_unexpected(lexer, expected);
}

static inline bool sl_accept_operator(struct sl_lexer *lexer, enum sl_operator operation)
{
    return lexer->token.kind == SL_TOKEN_OPERATOR && lexer->token.operation == operation &&
           sl_accept(lexer, SL_TOKEN_OPERATOR);
}

static inline struct sl_symbol *sl_require_name(struct sl_lexer *lexer)
{
    struct sl_symbol *symbol = lexer->token.symbol;
    sl_require(lexer, SL_TOKEN_NAME, "a name");
    return symbol;
}
