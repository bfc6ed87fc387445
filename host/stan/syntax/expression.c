// Expressions. Binary operators are read by precedence climbing.
#include <stdint.h>
#include <string.h>

#include "host/stan/syntax/parser.h"

typedef enum {
    BINDS_NONE,
    BINDS_OR,
    BINDS_AND,
    BINDS_EQUALITY,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_LEFT_DIVISION,
    BINDS_PREFIX,
    BINDS_POWER, // The only binary operators that group to the right.
} Precedence;

static const struct {
    const char *symbol;
    Precedence precedence;
} BINARY_OPERATORS[] = {
    {"||", BINDS_OR},
    {"&&", BINDS_AND},
    {"==", BINDS_EQUALITY},
    {"!=", BINDS_EQUALITY},
    {"<", BINDS_COMPARISON},
    {"<=", BINDS_COMPARISON},
    {">", BINDS_COMPARISON},
    {">=", BINDS_COMPARISON},
    {"+", BINDS_SUM},
    {"-", BINDS_SUM},
    {"*", BINDS_PRODUCT},
    {"/", BINDS_PRODUCT},
    {"%", BINDS_PRODUCT},
    {".*", BINDS_PRODUCT},
    {"./", BINDS_PRODUCT},
    {"\\", BINDS_LEFT_DIVISION},
    {"%/%", BINDS_LEFT_DIVISION},
    {"^", BINDS_POWER},
    {".^", BINDS_POWER},
};

// A chain such as a + b + c deepens the tree with no recursion here, so nodes know their height.
typedef struct {
    Expr expr;
    int height;
} Node;

static Expr *new_expr(Parser *parser, ExprKind kind, const Token *token) {
    Node *node = ARENA_NEW(parser->arena, Node, 1);
    node->expr = (Expr){.kind = kind, .at = token->at};
    return &node->expr;
}

static Expr *add_arg(Parser *parser, Expr *parent, Expr *arg) {
    Node *node = (Node *)parent;
    if (arg)
        node->height = MAX(node->height, ((Node *)arg)->height + 1);
    parser_check_height(parser, parent->at, node->height);
    APPEND(parser, parent->args.items, parent->args.count, arg);
    return parent;
}

// Reads the symbol of an operator, with no operands yet.
static Expr *new_operator(Parser *parser) {
    Expr *expr = new_expr(parser, EXPR_OPERATOR, parser->token);
    expr->name = parser->token++->text;
    return expr;
}

// expressions = expression ("," expression)*
ExprList parse_expressions(Parser *parser, const char *closer) {
    ExprList list = {0};
    do {
        Expr *item = parse_expression(parser);
        APPEND(parser, list.items, list.count, item);
    } while (parser_accept(parser, ","));
    parser_end_list(parser, closer);
    return list;
}

static Expr *add_expressions(Parser *parser, Expr *parent, const char *closer) {
    const ExprList list = parse_expressions(parser, closer);
    for (int i = 0; i < list.count; i++)
        add_arg(parser, parent, list.items[i]);
    return parent;
}

static double number_value(const char *text) {
    g_autoptr(GString) digits = g_string_new(NULL);
    for (; *text; text++) {
        if (*text != '_')
            g_string_append_c(digits, *text);
    }
    return g_ascii_strtod(digits->str, NULL);
}

static Expr *parse_number(Parser *parser, ExprKind kind) {
    Expr *expr = new_expr(parser, kind, parser->token);
    expr->number = number_value(parser->token++->text);
    if (kind == EXPR_INT && expr->number > INT32_MAX)
        parser_fail(parser, expr->at,
                    "this integer does not fit in 32 bits (the largest is %d); end it with .0 to "
                    "make it a real",
                    INT32_MAX);
    return expr;
}

// call = name "(" (expressions | expression "|" expressions?)? ")"
Expr *parse_call(Parser *parser) {
    Expr *call = new_expr(parser, EXPR_CALL, parser->token);
    call->name = parse_name(parser);
    note_call(parser, call);
    parser_expect(parser, "(");
    if (parser_accept(parser, ")"))
        return call;
    add_arg(parser, call, parse_expression(parser));
    call->has_bar = parser_accept(parser, "|");
    if (call->has_bar ? !parser_sees(parser, ")") : parser_accept(parser, ","))
        return add_expressions(parser, call, ")");
    parser_end_list(parser, ")");
    return call;
}

// printable = string | expression
static Expr *parse_printable(Parser *parser) {
    if (parser->token->kind != TOKEN_STRING)
        return parse_expression(parser);
    Expr *string = new_expr(parser, EXPR_STRING, parser->token);
    const char *quoted = parser->token++->text;
    string->name = arena_printf(parser->arena, "%.*s", (int)strlen(quoted) - 2, quoted + 1);
    return string;
}

// printing_call = ("print" | "reject" | "fatal_error") "(" printable ("," printable)* ")"
Expr *parse_printing_call(Parser *parser) {
    Expr *call = new_expr(parser, EXPR_CALL, parser->token);
    call->name = parser->token++->text;
    parser_expect(parser, "(");
    do {
        add_arg(parser, call, parse_printable(parser));
    } while (parser_accept(parser, ","));
    parser_end_list(parser, ")");
    return call;
}

// named = "target" "(" ")" | call | name
static Expr *parse_named(Parser *parser) {
    const Token *token = parser->token;
    if (parser_accept(parser, "target")) {
        if (!parser_accept(parser, "(") || !parser_accept(parser, ")"))
            parser_fail(parser, token->at, "expected 'target += ...;' or 'target()'");
        Expr *call = new_expr(parser, EXPR_CALL, token);
        call->name = token->text;
        return call;
    }
    if (is_reserved(token->text))
        parser_fail(parser, token->at, "expected an expression, found the reserved word '%s'",
                    token->text);
    if (token_is(token + 1, "("))
        return parse_call(parser);
    Expr *variable = new_expr(parser, EXPR_NAME, token);
    variable->name = parse_name(parser);
    return variable;
}

// parenthesised = "(" expression ("," expressions?)? ")"
static Expr *parse_parenthesised(Parser *parser) {
    const Token *open = parser->token++;
    Expr *first = parse_expression(parser);
    if (!parser_accept(parser, ",")) {
        parser_expect(parser, ")");
        return first;
    }
    Expr *tuple = add_arg(parser, new_expr(parser, EXPR_TUPLE, open), first);
    return parser_accept(parser, ")") ? tuple : add_expressions(parser, tuple, ")");
}

// primary = number | named | parenthesised | "{" expressions "}" | "[" expressions? "]"
static Expr *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_STRING && parser->is_library) // The messages of its checks.
        return parse_printable(parser);
    switch (token->kind) {
    case TOKEN_INT: return parse_number(parser, EXPR_INT);
    case TOKEN_REAL: return parse_number(parser, EXPR_REAL);
    case TOKEN_IMAGINARY: return parse_number(parser, EXPR_IMAGINARY);
    case TOKEN_WORD: return parse_named(parser);
    default: break;
    }
    if (parser_sees(parser, "("))
        return parse_parenthesised(parser);
    if (parser_accept(parser, "{"))
        return add_expressions(parser, new_expr(parser, EXPR_ARRAY, token), "}");
    if (!parser_accept(parser, "["))
        parser_expected(parser, "an expression");
    Expr *row = new_expr(parser, EXPR_ROW, token);
    return parser_accept(parser, "]") ? row : add_expressions(parser, row, "]");
}

static bool sees_end_of_index(const Parser *parser) {
    return parser_sees(parser, ",") || parser_sees(parser, "]");
}

// index = expression | expression? ":" expression? | nothing
static Expr *parse_index(Parser *parser) {
    const Token *first = parser->token;
    const bool has_start = !sees_end_of_index(parser) && !parser_sees(parser, ":");
    Expr *from = has_start ? parse_expression(parser) : NULL;
    if (!parser_accept(parser, ":") && has_start)
        return from;
    Expr *range = add_arg(parser, new_expr(parser, EXPR_RANGE, first), from);
    return add_arg(parser, range, sees_end_of_index(parser) ? NULL : parse_expression(parser));
}

// indexes = "[" index ("," index)* "]"
static Expr *parse_indexes(Parser *parser, Expr *indexed) {
    Expr *expr = add_arg(parser, new_expr(parser, EXPR_INDEX, parser->token++), indexed);
    do {
        add_arg(parser, expr, parse_index(parser));
    } while (parser_accept(parser, ","));
    parser_end_list(parser, "]");
    return expr;
}

// The lexer reads the end of t.1 as a real number.
static bool is_member(const Token *token) {
    return token->kind == TOKEN_REAL && token->text[0] == '.' && !strpbrk(token->text, "eE");
}

// member = "." digits
static Expr *parse_member(Parser *parser, Expr *tuple) {
    Expr *expr = new_expr(parser, EXPR_MEMBER, parser->token);
    expr->number = number_value(parser->token++->text + 1);
    return add_arg(parser, expr, tuple);
}

// postfix = primary (indexes | member | "'")*
static Expr *parse_postfix(Parser *parser) {
    Expr *expr = parse_primary(parser);
    for (;;) {
        if (parser_sees(parser, "["))
            expr = parse_indexes(parser, expr);
        else if (is_member(parser->token))
            expr = parse_member(parser, expr);
        else if (parser_sees(parser, "'"))
            expr = add_arg(parser, new_operator(parser), expr);
        else
            return expr;
    }
}

static Precedence binary_precedence(const Token *token) {
    for (size_t i = 0; i < G_N_ELEMENTS(BINARY_OPERATORS); i++) {
        if (token_is(token, BINARY_OPERATORS[i].symbol))
            return BINARY_OPERATORS[i].precedence;
    }
    return BINDS_NONE;
}

// operation = (("-" | "+" | "!") operation | postfix) (binary_operator operation)*
// It takes only the binary operators that bind at least as tightly as `loosest`.
static Expr *parse_operation(Parser *parser, Precedence loosest) {
    parser_descend(parser);
    Expr *expr = NULL;
    if (parser_sees(parser, "-") || parser_sees(parser, "+") || parser_sees(parser, "!")) {
        expr = new_operator(parser);
        add_arg(parser, expr, parse_operation(parser, BINDS_PREFIX));
    } else {
        expr = parse_postfix(parser);
    }
    for (Precedence binds; (binds = binary_precedence(parser->token)) >= loosest;) {
        expr = add_arg(parser, new_operator(parser), expr);
        add_arg(parser, expr, parse_operation(parser, MIN(binds + 1, BINDS_POWER)));
    }
    parser_ascend(parser);
    return expr;
}

// bound = operation, with no comparisons, since ">" ends the constraint
Expr *parse_bound(Parser *parser) { return parse_operation(parser, BINDS_SUM); }

// expression = operation ("?" expression ":" expression)?
Expr *parse_expression(Parser *parser) {
    Expr *condition = parse_operation(parser, BINDS_OR);
    if (!parser_sees(parser, "?"))
        return condition;
    Expr *expr = add_arg(parser, new_expr(parser, EXPR_CONDITIONAL, parser->token++), condition);
    parser_descend(parser);
    Expr *when_true = parse_expression(parser);
    parser_expect(parser, ":");
    Expr *when_false = parse_expression(parser);
    parser_ascend(parser);
    return add_arg(parser, add_arg(parser, expr, when_true), when_false);
}
