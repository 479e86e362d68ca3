#include "core/rules/starlark/parser.h"

enum level {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
};

static struct sl_node *parse_binary(struct sl_lexer *lexer, enum level lowest);

/* A node that starts where its first operand does. */
static struct sl_node *node_after(struct sl_lexer *lexer, enum sl_node_kind kind,
                                  struct sl_node *first)
{
    struct sl_node *node = sl_node_new(lexer, kind);
    node->first = first;
    node->line = first->line;
    return node;
}

static struct sl_node *parse_operand(struct sl_lexer *lexer)
{
    return parse_binary(lexer, LEVEL_BIT_OR);
}

/* One item, or a tuple of them if a comma follows. */
static struct sl_node *parse_bare_tuple(struct sl_lexer *lexer,
                                        struct sl_node *(*parse_item)(struct sl_lexer *))
{
    struct sl_node *first = parse_item(lexer);
    if (lexer->token.kind != ',')
        return first;
    struct sl_node *tuple = sl_node_new(lexer, SL_NODE_TUPLE);
    struct sl_node **tail = sl_node_add(tuple, &tuple->list, first);
    tuple->is_bare = true;
    while (sl_accept(lexer, ',')) {
        if (lexer->token.kind == SL_TOKEN_NEWLINE || lexer->token.kind == '=')
            sl_fail(lexer->vm, "a trailing comma outside brackets; remove it");
        tail = sl_node_add(tuple, tail, parse_item(lexer));
    }
    return tuple;
}

struct sl_node *sl_parse_tests(struct sl_lexer *lexer)
{
    return parse_bare_tuple(lexer, sl_parse_test);
}

struct sl_node *sl_parse_for_head(struct sl_lexer *lexer)
{
    struct sl_node *loop = sl_node_new(lexer, SL_NODE_FOR);
    sl_advance(lexer);
    loop->first = parse_bare_tuple(lexer, parse_operand);
    sl_check_target(lexer->vm, loop->first);
    if (!sl_accept_operator(lexer, SL_IN))
        sl_fail_unexpected(lexer, "'in'");
    return loop;
}

static struct sl_node *parse_comprehension(struct sl_lexer *lexer, struct sl_node *element)
{
    struct sl_node *node = node_after(lexer, SL_NODE_COMPREHENSION, element);
    for (struct sl_node **tail = &node->list;;) {
        struct sl_node *clause;
        if (lexer->token.kind == SL_TOKEN_FOR) {
            clause = sl_parse_for_head(lexer);
            clause->second = parse_binary(lexer, LEVEL_OR);
        } else if (sl_accept(lexer, SL_TOKEN_IF)) {
            clause = node_after(lexer, SL_NODE_IF, parse_binary(lexer, LEVEL_OR));
        } else {
            return node;
        }
        tail = sl_node_add(node, tail, clause);
    }
}

static struct sl_node *parse_pair(struct sl_lexer *lexer)
{
    struct sl_node *pair = node_after(lexer, SL_NODE_PAIR, sl_parse_test(lexer));
    if (lexer->token.kind == ',' || lexer->token.kind == '}')
        sl_fail(lexer->vm, "there are no set literals; use a list");
    sl_require(lexer, ':', "':'");
    pair->second = sl_parse_test(lexer);
    return pair;
}

/* Whatever stands between one pair of brackets. */
static struct sl_node *parse_display(struct sl_lexer *lexer, enum sl_node_kind kind, int closer,
                                     const char *expected)
{
    struct sl_node *node = sl_node_new(lexer, kind);
    sl_advance(lexer);
    for (struct sl_node **tail = &node->list; lexer->token.kind != closer;) {
        struct sl_node *item = kind == SL_NODE_DICT ? parse_pair(lexer) : sl_parse_test(lexer);
        tail = sl_node_add(node, tail, item);
        if (sl_accept(lexer, ','))
            continue;
        if (node->count == 1 && kind == SL_NODE_TUPLE)
            node = item;
        else if (node->count == 1 && lexer->token.kind == SL_TOKEN_FOR)
            node = parse_comprehension(lexer, item);
        break;
    }
    sl_require(lexer, closer, expected);
    return node;
}

/* After a field's opening brace. Leaves the lexer just behind the closing one. */
static struct sl_node *parse_field(struct sl_lexer *lexer)
{
    if (lexer->brackets++ == 0)
        lexer->bracket_line = lexer->line;
    sl_advance(lexer);
    struct sl_node *field = sl_parse_test(lexer);
    if (lexer->token.kind == '!') {
        char conversion = sl_peek(lexer, 0);
        if ((conversion != 'r' && conversion != 's') || sl_peek(lexer, 1) != '}' ||
            g_ascii_isspace(lexer->token.start[-1]))
            sl_fail(lexer->vm, "a field's conversion must be !r or !s, with no spaces around it");
        if (conversion == 'r')
            field = node_after(lexer, SL_NODE_REPR, field);
        lexer->at++;
        sl_advance(lexer);
    }
    if (lexer->token.kind == ':')
        sl_fail(lexer->vm, "an f-string's field cannot have a format spec; remove it");
    if (lexer->token.kind != '}')
        sl_fail_unexpected(lexer, "'}'");
    return field;
}

static struct sl_node *parse_fstring(struct sl_lexer *lexer)
{
    const struct sl_quote quote = lexer->token.quote;
    struct sl_node *node = sl_node_new(lexer, SL_NODE_FORMAT);
    struct sl_node **tail = &node->list;
    for (bool closed = false; !closed;) {
        struct sl_node *piece = sl_node_new(lexer, SL_NODE_CONSTANT);
        piece->value = sl_read_quoted(lexer, &quote, &closed);
        tail = sl_node_add(node, tail, piece);
        if (!closed)
            tail = sl_node_add(node, tail, parse_field(lexer));
    }
    sl_advance(lexer);
    return node;
}

static struct sl_node *parse_atom(struct sl_lexer *lexer)
{
    struct sl_node *node;
    switch (lexer->token.kind) {
    case SL_TOKEN_NAME:
        node = sl_node_new(lexer, SL_NODE_NAME);
        node->symbol = sl_require_name(lexer);
        return node;
    case SL_TOKEN_CONSTANT:
        node = sl_node_new(lexer, SL_NODE_CONSTANT);
        node->value = lexer->token.value;
        sl_advance(lexer);
        return node;
    case SL_TOKEN_FSTRING:
        return parse_fstring(lexer);
    case '(':
        return parse_display(lexer, SL_NODE_TUPLE, ')', "',' or ')'");
    case '[':
        return parse_display(lexer, SL_NODE_LIST, ']', "',' or ']'");
    case '{':
        return parse_display(lexer, SL_NODE_DICT, '}', "',' or '}'");
    default:
        sl_fail_unexpected(lexer, "a value");
    }
}

static struct sl_node *parse_argument(struct sl_lexer *lexer)
{
    struct sl_node *argument = sl_node_new(lexer, SL_NODE_ARGUMENT);
    bool starts_with_name = lexer->token.kind == SL_TOKEN_NAME;
    if (sl_accept(lexer, SL_TOKEN_STAR_STAR))
        argument->passing = SL_DOUBLE_STARRED;
    else if (sl_accept_operator(lexer, SL_TIMES))
        argument->passing = SL_STARRED;
    argument->first = sl_parse_test(lexer);
    if (starts_with_name && argument->first->kind == SL_NODE_NAME && sl_accept(lexer, '=')) {
        argument->passing = SL_NAMED;
        argument->symbol = argument->first->symbol;
        argument->first = sl_parse_test(lexer);
    }
    return argument;
}

static struct sl_node *parse_call(struct sl_lexer *lexer, struct sl_node *callee)
{
    struct sl_node *call = node_after(lexer, SL_NODE_CALL, callee);
    enum sl_passing earliest = SL_POSITIONAL;
    for (struct sl_node **tail = &call->list; lexer->token.kind != ')';) {
        struct sl_node *argument = parse_argument(lexer);
        if (argument->passing < earliest) {
            lexer->vm->line = argument->line;
            sl_fail(lexer->vm, "an argument is out of order; give positional ones first, then "
                               "named ones, one *list and one **dict");
        }
        earliest = argument->passing + (argument->passing >= SL_STARRED);
        tail = sl_node_add(call, tail, argument);
        if (!sl_accept(lexer, ','))
            break;
    }
    sl_check_distinct(lexer->vm, call);
    sl_require(lexer, ')', "',' or ')'");
    return call;
}

static struct sl_node *parse_slice_bound(struct sl_lexer *lexer)
{
    return lexer->token.kind == ':' || lexer->token.kind == ']' ? NULL : sl_parse_test(lexer);
}

static struct sl_node *parse_subscript(struct sl_lexer *lexer, struct sl_node *container)
{
    struct sl_node *node = node_after(lexer, SL_NODE_INDEX, container);
    if (lexer->token.kind != ':')
        node->second = sl_parse_test(lexer);
    if (sl_accept(lexer, ':')) {
        node->kind = SL_NODE_SLICE;
        node->third = parse_slice_bound(lexer);
        if (sl_accept(lexer, ':'))
            node->list = parse_slice_bound(lexer);
    } else if (sl_accept(lexer, ',')) {
        /* Two indexes, which only types take. */
        node->third = sl_parse_test(lexer);
    }
    sl_require(lexer, ']', "']'");
    return node;
}

static struct sl_node *parse_primary(struct sl_lexer *lexer)
{
    for (struct sl_node *node = parse_atom(lexer);;) {
        if (sl_accept(lexer, '(')) {
            node = parse_call(lexer, node);
        } else if (sl_accept(lexer, '[')) {
            node = parse_subscript(lexer, node);
        } else if (sl_accept(lexer, '.')) {
            node = node_after(lexer, SL_NODE_ATTRIBUTE, node);
            node->symbol = sl_require_name(lexer);
        } else {
            return node;
        }
    }
}

static struct sl_node *parse_unary(struct sl_lexer *lexer, enum level lowest)
{
    if (lexer->token.kind != SL_TOKEN_OPERATOR)
        return parse_primary(lexer);
    enum sl_operator operation = lexer->token.operation;
    bool is_sign = operation == SL_PLUS || operation == SL_MINUS || operation == SL_INVERT;
    if (!is_sign && (operation != SL_NOT || lowest > LEVEL_NOT))
        sl_fail_unexpected(lexer, "a value");
    struct sl_node *node = sl_node_new(lexer, SL_NODE_UNARY);
    sl_advance(lexer);
    node->operation = operation;
    node->first = parse_binary(lexer, is_sign ? LEVEL_UNARY : LEVEL_NOT);
    return node;
}

/* How tightly the token binds as a binary operator, or 0. Here `not` can only begin `not in`. */
static enum level level_of(const struct sl_token *token)
{
    static const enum level levels[] = {
        [SL_OR] = LEVEL_OR,
        [SL_AND] = LEVEL_AND,
        [SL_NOT... SL_NOT_IN] = LEVEL_COMPARISON,
        [SL_BIT_OR] = LEVEL_BIT_OR,
        [SL_BIT_XOR] = LEVEL_BIT_XOR,
        [SL_BIT_AND] = LEVEL_BIT_AND,
        [SL_SHIFT_LEFT... SL_SHIFT_RIGHT] = LEVEL_SHIFT,
        [SL_PLUS... SL_MINUS] = LEVEL_SUM,
        [SL_TIMES... SL_MODULO] = LEVEL_PRODUCT,
        [SL_INVERT] = 0,
    };
    return token->kind == SL_TOKEN_OPERATOR ? levels[token->operation] : 0;
}

static struct sl_node *parse_binary(struct sl_lexer *lexer, enum level lowest)
{
    sl_enter(lexer->vm);
    struct sl_node *node = parse_unary(lexer, lowest);
    for (enum level level; (level = level_of(&lexer->token)) >= lowest;) {
        node = node_after(lexer, SL_NODE_BINARY, node);
        node->operation = lexer->token.operation == SL_NOT ? SL_NOT_IN : lexer->token.operation;
        sl_advance(lexer);
        if (node->operation == SL_NOT_IN && !sl_accept_operator(lexer, SL_IN))
            sl_fail_unexpected(lexer, "'in'");
        node->second = parse_binary(lexer, level + 1);
        if (level == LEVEL_COMPARISON && level_of(&lexer->token) == LEVEL_COMPARISON)
            sl_fail(lexer->vm, "comparisons cannot be chained; join them with 'and'");
    }
    sl_leave(lexer->vm);
    return node;
}

static struct sl_node *parse_lambda(struct sl_lexer *lexer)
{
    struct sl_node *function = sl_node_new(lexer, SL_NODE_FUNCTION);
    sl_advance(lexer);
    sl_parse_parameters(lexer, function, ':');
    sl_require(lexer, ':', "',' or ':'");
    function->third = node_after(lexer, SL_NODE_RETURN, sl_parse_test(lexer));
    return function;
}

struct sl_node *sl_parse_test(struct sl_lexer *lexer)
{
    sl_enter(lexer->vm);
    struct sl_node *node =
        lexer->token.kind == SL_TOKEN_LAMBDA ? parse_lambda(lexer) : parse_binary(lexer, LEVEL_OR);
    if (sl_accept(lexer, SL_TOKEN_IF)) {
        struct sl_node *chosen = node;
        node = node_after(lexer, SL_NODE_CONDITIONAL, parse_binary(lexer, LEVEL_OR));
        node->second = chosen;
        sl_require(lexer, SL_TOKEN_ELSE, "'else'");
        node->third = sl_parse_test(lexer);
    }
    sl_leave(lexer->vm);
    return node;
}
