#include "core/rules/starlark/parser.h"

void sl_fail_unexpected(const struct sl_lexer *lexer, const char *expected)
{
    sl_vm *vm = lexer->vm;
    const struct sl_token *token = &lexer->token;
    vm->line = token->line;
    switch (token->kind) {
    case SL_TOKEN_INDENT:
        sl_fail(vm, "unexpected indentation; remove the spaces that start the line");
    case SL_TOKEN_END:
    case SL_TOKEN_NEWLINE:
    case SL_TOKEN_DEDENT:
        sl_fail(vm, "expected %s before the end of the line", expected);
    case SL_TOKEN_CONSTANT:
    case SL_TOKEN_FSTRING:
        /* Not shown, because a literal may be a secret. */
        sl_fail(vm, "expected %s before this literal; is a comma missing?", expected);
    case SL_TOKEN_STAR_STAR:
        sl_fail(vm, "expected %s; there is no ** operator", expected);
    case SL_TOKEN_FOR:
        sl_fail(vm, "expected %s, not 'for'; a comprehension needs [ ] of its own", expected);
    default:
        sl_fail(vm, "expected %s, not '%.*s'%s", expected, (int)MIN(lexer->at - token->start, 24),
                token->start,
                token->kind == SL_TOKEN_NAME && lexer->brackets == 0
                    ? "; if this is prose, start the line with #"
                    : "");
    }
}

void sl_check_target(sl_vm *vm, const struct sl_node *target)
{
    if (target->kind == SL_NODE_LIST || target->kind == SL_NODE_TUPLE) {
        for (const struct sl_node *item = target->list; item; item = item->next)
            sl_check_target(vm, item);
    } else if (target->kind != SL_NODE_NAME && target->kind != SL_NODE_ATTRIBUTE &&
               (target->kind != SL_NODE_INDEX || target->third)) {
        vm->line = target->line;
        sl_fail(vm, "only a name, x[i] or a list of those can be assigned to");
    }
}

void sl_check_distinct(sl_vm *vm, const struct sl_node *owner)
{
    for (const struct sl_node *item = owner->list; item; item = item->next) {
        if (!item->symbol)
            continue;
        if (item->symbol->last_owner == owner) {
            vm->line = item->line;
            sl_fail(vm, "argument '%.64s' is given twice; remove one", item->symbol->name.text);
        }
        item->symbol->last_owner = owner;
    }
    /* A later node may get this one's address. */
    for (const struct sl_node *item = owner->list; item; item = item->next)
        if (item->symbol)
            item->symbol->last_owner = NULL;
}

/* Also turns A | B into the other spelling of a union, [A, B], whose parts may be tuples. */
static void check_annotation(sl_vm *vm, struct sl_node *node)
{
    sl_enter(vm);
    if (node->kind == SL_NODE_BINARY && node->operation == SL_BIT_OR) {
        node->first->next = node->second;
        *node = (struct sl_node){ .kind = SL_NODE_LIST,
                                  .line = node->line,
                                  .next = node->next,
                                  .list = node->first,
                                  .count = 2 };
    }
    if (node->kind == SL_NODE_TUPLE || (node->kind == SL_NODE_LIST && node->count > 1)) {
        for (struct sl_node *item = node->list; item; item = item->next)
            check_annotation(vm, item);
    } else if (node->kind == SL_NODE_INDEX && node->first->kind == SL_NODE_NAME) {

        check_annotation(vm, node->second);
        if (node->third)
            check_annotation(vm, node->third);
    } else if (node->kind != SL_NODE_NAME &&
               (node->kind != SL_NODE_CONSTANT || node->value != &sl_ellipsis)) {
        vm->line = node->line;
        sl_fail(vm, "this is not a type annotation; write one such as str or list[str] | None");
    }
    sl_leave(vm);
}

static struct sl_node *parse_annotation(struct sl_lexer *lexer)
{
    struct sl_node *annotation = sl_parse_test(lexer);
    check_annotation(lexer->vm, annotation);
    return annotation;
}

/* Skips a bare *. *passing is how plain parameters are passed, from here on. */
static struct sl_node *parse_parameter(struct sl_lexer *lexer, enum sl_passing *passing, bool typed)
{
    struct sl_node *parameter = sl_node_new(lexer, SL_NODE_PARAMETER);
    parameter->passing = *passing;
    if (*passing == SL_DOUBLE_STARRED)
        sl_fail(lexer->vm, "no parameter may follow **kwargs");
    if (sl_accept(lexer, SL_TOKEN_STAR_STAR)) {
        parameter->passing = *passing = SL_DOUBLE_STARRED;
    } else if (*passing == SL_POSITIONAL && sl_accept_operator(lexer, SL_TIMES)) {
        parameter->passing = SL_STARRED;
        *passing = SL_NAMED;
        if (sl_accept(lexer, ',')) {
            if (lexer->token.kind != SL_TOKEN_NAME)
                sl_fail_unexpected(lexer, "a name after the bare *");
            parameter->passing = SL_NAMED;
        }
    }
    parameter->symbol = sl_require_name(lexer);
    if (typed && sl_accept(lexer, ':'))
        parameter->second = parse_annotation(lexer);
    if (parameter->passing <= SL_NAMED && sl_accept(lexer, '='))
        parameter->first = sl_parse_test(lexer);
    return parameter;
}

void sl_parse_parameters(struct sl_lexer *lexer, struct sl_node *function, int closer)
{
    enum sl_passing passing = SL_POSITIONAL;
    bool after_default = false;
    for (struct sl_node **tail = &function->list; lexer->token.kind != closer;) {
        struct sl_node *parameter = parse_parameter(lexer, &passing, closer == ')');
        if (after_default && !parameter->first && parameter->passing == SL_POSITIONAL)
            sl_fail(lexer->vm, "a parameter without a default follows one that has one; swap them");
        after_default = parameter->first != NULL;
        tail = sl_node_add(function, tail, parameter);
        if (!sl_accept(lexer, ','))
            break;
    }
    sl_check_distinct(lexer->vm, function);
}

static bool ends_statement(const struct sl_lexer *lexer)
{
    return lexer->token.kind == SL_TOKEN_NEWLINE || lexer->token.kind == ';';
}

/* Fills in an expression statement, which may turn out to be an assignment. */
static void parse_assignment(struct sl_lexer *lexer, struct sl_node *node)
{
    node->first = sl_parse_tests(lexer);
    bool unpacks = node->first->kind == SL_NODE_TUPLE || node->first->kind == SL_NODE_LIST;
    if (!unpacks && sl_accept(lexer, ':')) {
        node->third = parse_annotation(lexer);
        if (lexer->token.kind != '=')
            sl_fail_unexpected(lexer, "'='");
    }
    if (lexer->token.kind == '=') {
        node->kind = SL_NODE_ASSIGN;
    } else if (lexer->token.kind == SL_TOKEN_AUGMENT && !unpacks) {
        node->kind = SL_NODE_AUGMENT;
        node->operation = lexer->token.operation;
    } else {
        if (node->first->kind == SL_NODE_TUPLE && node->first->is_bare)
            sl_fail_unexpected(lexer, "'='");
        return;
    }
    sl_check_target(lexer->vm, node->first);
    sl_advance(lexer);
    node->second = sl_parse_tests(lexer);
}

static struct sl_node *parse_simple(struct sl_lexer *lexer)
{
    struct sl_node *node = sl_node_new(lexer, SL_NODE_EXPRESSION);
    if (sl_accept(lexer, SL_TOKEN_BREAK)) {
        node->kind = SL_NODE_BREAK;
    } else if (sl_accept(lexer, SL_TOKEN_CONTINUE)) {
        node->kind = SL_NODE_CONTINUE;
    } else if (sl_accept(lexer, SL_TOKEN_RETURN)) {
        node->kind = SL_NODE_RETURN;
        node->first = ends_statement(lexer) ? NULL : sl_parse_tests(lexer);
    } else if (!sl_accept(lexer, SL_TOKEN_PASS)) {
        parse_assignment(lexer, node);
    }
    return node;
}

static struct sl_node *parse_line(struct sl_lexer *lexer)
{
    struct sl_node *first = parse_simple(lexer), *last = first;
    while (sl_accept(lexer, ';') && lexer->token.kind != SL_TOKEN_NEWLINE)
        last = last->next = parse_simple(lexer);
    if (lexer->token.kind != SL_TOKEN_NEWLINE)
        sl_fail_unexpected(lexer, "the end of the line");
    return first;
}

static struct sl_node *parse_block(struct sl_lexer *lexer)
{
    struct sl_node *block = NULL;
    sl_require(lexer, ':', "':'");
    if (!sl_accept(lexer, SL_TOKEN_NEWLINE)) {
        block = parse_line(lexer);

        sl_advance(lexer);
        if ((lexer->token.kind == SL_TOKEN_ELIF || lexer->token.kind == SL_TOKEN_ELSE) &&
            lexer->skipped_blank_line)
            sl_fail(lexer->vm, "'elif' or 'else' follows a one-line branch and a blank line, which "
                               "Codex rejects; remove the blank line");
        return block;
    }
    if (!sl_accept(lexer, SL_TOKEN_INDENT))
        sl_fail(lexer->vm, "expected an indented block; indent the body with spaces");
    for (struct sl_node **tail = &block; !sl_accept(lexer, SL_TOKEN_DEDENT);) {
        for (*tail = sl_parse_statement(lexer); *tail;)
            tail = &(*tail)->next;
        sl_accept(lexer, SL_TOKEN_NEWLINE);
    }
    return block;
}

static struct sl_node *parse_if(struct sl_lexer *lexer)
{
    struct sl_node *node = sl_node_new(lexer, SL_NODE_IF);
    sl_enter(lexer->vm);
    sl_advance(lexer);
    node->first = sl_parse_test(lexer);
    node->second = parse_block(lexer);
    if (lexer->token.kind == SL_TOKEN_ELIF)
        node->third = parse_if(lexer);
    else if (sl_accept(lexer, SL_TOKEN_ELSE))
        node->third = parse_block(lexer);
    sl_leave(lexer->vm);
    return node;
}

static struct sl_node *parse_for(struct sl_lexer *lexer)
{
    struct sl_node *loop = sl_parse_for_head(lexer);
    loop->second = sl_parse_test(lexer);
    loop->third = parse_block(lexer);
    return loop;
}

/* As the assignment of a function to its name. */
static struct sl_node *parse_def(struct sl_lexer *lexer)
{
    struct sl_node *node = sl_node_new(lexer, SL_NODE_ASSIGN);
    struct sl_node *function = node->second = sl_node_new(lexer, SL_NODE_FUNCTION);
    node->first = sl_node_new(lexer, SL_NODE_NAME);
    sl_advance(lexer);
    function->symbol = node->first->symbol = sl_require_name(lexer);
    sl_require(lexer, '(', "'('");
    sl_parse_parameters(lexer, function, ')');
    sl_require(lexer, ')', "',' or ')'");
    if (sl_accept(lexer, SL_TOKEN_ARROW))
        function->second = parse_annotation(lexer);
    function->third = parse_block(lexer);
    return node;
}

struct sl_node *sl_parse_statement(struct sl_lexer *lexer)
{
    switch (lexer->token.kind) {
    case SL_TOKEN_IF:
        return parse_if(lexer);
    case SL_TOKEN_FOR:
        return parse_for(lexer);
    case SL_TOKEN_DEF:
        return parse_def(lexer);
    default:
        return parse_line(lexer);
    }
}
