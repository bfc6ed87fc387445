// Statements and declarations.
#include <string.h>

#include "host/stan/syntax/parser.h"

static Stmt *parse_statement(Parser *parser);

static Stmt *new_stmt(Parser *parser, StmtKind kind, Location at) {
    Stmt *stmt = ARENA_NEW(parser->arena, Stmt, 1);
    stmt->kind = kind;
    stmt->at = at;
    return stmt;
}

static Stmt *end_statement(Parser *parser, Stmt *stmt) {
    parser_expect(parser, ";");
    return stmt;
}

// `<-` is no token, since x<-1 is a comparison wherever one may stand.
static bool is_arrow(Location at) { return strncmp(at.source->text + at.offset, "<-", 2) == 0; }

static _Noreturn void refuse_arrow(Parser *parser, Location at) {
    parser_fail(parser, at, "assignment with <- was removed from Stan; write =");
}

static _Noreturn void refuse_old_array(Parser *parser, const char *type, const char *name) {
    const Token *open = parser->token++;
    parse_expressions(parser, "]");
    parser_fail(parser, open->at, "this array syntax was removed from Stan; write array%s %s %s",
                parser_spell(parser, open, parser->token), type, name);
}

// declaration = sized_type name ("=" expression)? ("," name ("=" expression)?)* ";"
static void parse_declaration(Parser *parser, Place place, StmtList *list) {
    const Token *type_start = parser->token;
    TypeSpec *type = parse_sized_type(parser, place);
    const Token *type_end = parser->token;
    do {
        Stmt *stmt = new_stmt(parser, STMT_DECLARE, parser->token->at);
        stmt->type = type;
        stmt->name = parse_name(parser);
        if (parser_sees(parser, "[") && type->array_rank == 0)
            refuse_old_array(parser, parser_spell(parser, type_start, type_end), stmt->name);
        if (is_arrow(parser->token->at))
            refuse_arrow(parser, parser->token->at);
        if (place == PLACE_INPUT && parser_sees(parser, "="))
            parser_fail(parser, parser->token->at,
                        "data and parameters cannot be given values here; declare this in "
                        "transformed data or transformed parameters");
        if (parser_accept(parser, "="))
            stmt->value = parse_expression(parser);
        APPEND(parser, list->items, list->count, stmt);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}

static bool sees_two_words(const Parser *parser) {
    return parser->token[0].kind == TOKEN_WORD && parser->token[1].kind == TOKEN_WORD &&
           !is_reserved(parser->token[0].text);
}

// item = declaration | statement
static void parse_item(Parser *parser, Place place, StmtList *list) {
    if (is_type_keyword(parser->token->text)) {
        parse_declaration(parser, place, list);
    } else if (sees_two_words(parser) && !is_reserved(parser->token[1].text)) {
        parser_expected(parser, place == PLACE_INPUT ? "a type" : "a type or a statement");
    } else if (place != PLACE_INPUT) {
        Stmt *stmt = parse_statement(parser);
        APPEND(parser, list->items, list->count, stmt);
    } else if (!parser_accept(parser, ";")) {
        parser_fail(parser, parser->token->at,
                    "expected a declaration: the data and parameters blocks cannot hold "
                    "statements");
    }
}

static bool sees_block_name(const Parser *parser) {
    static const char *const WORDS[] = {"functions", "data",      "parameters", "transformed",
                                        "model",     "generated", NULL};
    return g_strv_contains(WORDS, parser->token->text);
}

// statements = "{" item* "}"
StmtList parse_statements(Parser *parser, Place place) {
    StmtList list = {0};
    parser_expect(parser, "{");
    while (!parser_accept(parser, "}")) {
        if (parser->token->kind == TOKEN_END || sees_block_name(parser))
            parser_expected(parser, "'}'");
        parse_item(parser, place, &list);
    }
    return list;
}

// block = statements
Stmt *parse_block(Parser *parser) {
    Stmt *block = new_stmt(parser, STMT_BLOCK, parser->token->at);
    block->statements = parse_statements(parser, PLACE_LOCAL);
    return block;
}

// body = item, where a lone declaration gets a block for its scope
static Stmt *parse_body(Parser *parser) {
    if (!is_type_keyword(parser->token->text))
        return parse_statement(parser);
    Stmt *block = new_stmt(parser, STMT_BLOCK, parser->token->at);
    parse_declaration(parser, PLACE_LOCAL, &block->statements);
    return block;
}

// guarded = "(" expression ")" body
static Stmt *parse_guarded(Parser *parser, Stmt *stmt) {
    parser_expect(parser, "(");
    stmt->value = parse_expression(parser);
    parser_expect(parser, ")");
    stmt->body = parse_body(parser);
    return stmt;
}

// if = "if" guarded ("else" body)?
static Stmt *parse_if(Parser *parser, Location at) {
    Stmt *stmt = parse_guarded(parser, new_stmt(parser, STMT_IF, at));
    if (parser_accept(parser, "else"))
        stmt->otherwise = parse_body(parser);
    return stmt;
}

// for = "for" "(" name "in" expression (":" expression)? ")" body
static Stmt *parse_for(Parser *parser, Location at) {
    Stmt *stmt = new_stmt(parser, STMT_FOR, at);
    parser_expect(parser, "(");
    stmt->name = parse_name(parser);
    parser_expect(parser, "in");
    Expr *first = parse_expression(parser);
    if (parser_accept(parser, ":")) {
        stmt->from = first;
        stmt->to = parse_expression(parser);
    } else {
        stmt->kind = STMT_FOR_EACH;
        stmt->value = first;
    }
    parser_expect(parser, ")");
    stmt->body = parse_body(parser);
    return stmt;
}

// profile = "profile" "(" string ")" block
static Stmt *parse_profile(Parser *parser) {
    parser_expect(parser, "(");
    if (parser->token->kind != TOKEN_STRING)
        parser_expected(parser, "the profile's name in quotes");
    parser->token++;
    parser_expect(parser, ")");
    return parse_block(parser);
}

// return = "return" expression? ";"
static Stmt *parse_return(Parser *parser, Location at) {
    Stmt *stmt = new_stmt(parser, STMT_RETURN, at);
    if (!parser_sees(parser, ";"))
        stmt->value = parse_expression(parser);
    return end_statement(parser, stmt);
}

// increment = ("target" | "jacobian") "+=" expression ";"
static Stmt *parse_increment(Parser *parser, StmtKind kind) {
    Stmt *stmt = new_stmt(parser, kind, parser->token++->at);
    parser_expect(parser, "+=");
    stmt->value = parse_expression(parser);
    return end_statement(parser, stmt);
}

// truncation = "T" "[" expression? "," expression? "]"
static void parse_truncation(Parser *parser, Stmt *stmt) {
    stmt->is_truncated = true;
    parser_expect(parser, "[");
    if (!parser_sees(parser, ","))
        stmt->from = parse_expression(parser);
    parser_expect(parser, ",");
    if (!parser_sees(parser, "]"))
        stmt->to = parse_expression(parser);
    parser_expect(parser, "]");
}

// tilde = expression "~" call truncation? ";"
static Stmt *parse_tilde(Parser *parser, Location at, Expr *variate) {
    Stmt *stmt = new_stmt(parser, STMT_TILDE, at);
    stmt->target = variate;
    if (parser->token->kind != TOKEN_WORD)
        parser_expected(parser, "a distribution");
    stmt->value = parse_call(parser);
    if (stmt->value->has_bar)
        parser_fail(parser, stmt->value->at,
                    "after ~, a distribution's arguments are separated by commas, with no |");
    if (parser_accept(parser, "T"))
        parse_truncation(parser, stmt);
    return end_statement(parser, stmt);
}

// assignable = name (indexes | member)* | "(" assignable ("," assignable)* ")"
static void check_assignable(Parser *parser, const Expr *expr) {
    if (expr->kind == EXPR_TUPLE) {
        for (int i = 0; i < expr->args.count; i++)
            check_assignable(parser, expr->args.items[i]);
        return;
    }
    while (expr->kind == EXPR_INDEX || expr->kind == EXPR_MEMBER)
        expr = expr->args.items[0];
    if (expr->kind != EXPR_NAME)
        parser_fail(parser, expr->at, "only a variable, or a part of one, can be assigned to");
}

static bool sees_assignment(const Parser *parser) {
    static const char *const SYMBOLS[] = {"=", "+=", "-=", "*=", "/=", ".*=", "./=", NULL};
    return g_strv_contains(SYMBOLS, parser->token->text);
}

// assignment = assignable ("=" | "+=" | "-=" | "*=" | "/=" | ".*=" | "./=") expression ";"
static Stmt *parse_assignment(Parser *parser, Location at, Expr *target) {
    check_assignable(parser, target);
    Stmt *stmt = new_stmt(parser, STMT_ASSIGN, at);
    const char *symbol = parser->token++->text;
    if (strlen(symbol) > 1)
        stmt->name = arena_printf(parser->arena, "%.*s", (int)strlen(symbol) - 1, symbol);
    stmt->target = target;
    stmt->value = parse_expression(parser);
    return end_statement(parser, stmt);
}

// call_statement = (call | printing_call) ";"
static Stmt *call_statement(Parser *parser, Expr *call) {
    Stmt *stmt = new_stmt(parser, STMT_CALL, call->at);
    stmt->value = call;
    return end_statement(parser, stmt);
}

// simple_statement = tilde | assignment | call_statement
static Stmt *parse_simple_statement(Parser *parser, Location at) {
    Expr *expr = parse_expression(parser);
    if (parser_accept(parser, "~"))
        return parse_tilde(parser, at, expr);
    if (sees_assignment(parser))
        return parse_assignment(parser, at, expr);
    if (expr->kind == EXPR_CALL)
        return call_statement(parser, expr);
    for (; expr->kind == EXPR_OPERATOR || expr->kind == EXPR_CONDITIONAL;
         expr = expr->args.items[0]) {
        if (is_arrow(expr->at))
            refuse_arrow(parser, expr->at);
    }
    parser_expected(parser, "'=', '~' or an assignment such as '+='");
}

// Whether this "{" opens an array, as in {a, b} ~ normal(0, 1), and not a block.
static bool sees_array_variate(const Parser *parser) {
    int open = 0;
    const Token *token = parser->token;
    do {
        const bool is_empty = token_is(token, "{") && token_is(token + 1, "}");
        if (token->kind == TOKEN_END || token_is(token, ";") || is_empty ||
            token - parser->token > MAX_NESTING)
            return false;
        open += token_is(token, "{") - token_is(token, "}");
        token++;
    } while (open > 0);
    return token_is(token, "~") || token_is(token, "[");
}

// statement = block | ";" | if | "while" guarded | for | profile | return | "break" ";"
//           | "continue" ";" | increment | simple_statement
static Stmt *choose_statement(Parser *parser) {
    const Location at = parser->token->at;
    if (parser_sees(parser, "{") && !sees_array_variate(parser))
        return parse_block(parser);
    if (parser_accept(parser, ";"))
        return new_stmt(parser, STMT_BLOCK, at);
    if (parser_accept(parser, "if"))
        return parse_if(parser, at);
    if (parser_accept(parser, "while"))
        return parse_guarded(parser, new_stmt(parser, STMT_WHILE, at));
    if (parser_accept(parser, "for"))
        return parse_for(parser, at);
    if (parser_accept(parser, "profile"))
        return parse_profile(parser);
    if (parser_accept(parser, "return"))
        return parse_return(parser, at);
    if (parser_accept(parser, "break"))
        return end_statement(parser, new_stmt(parser, STMT_BREAK, at));
    if (parser_accept(parser, "continue"))
        return end_statement(parser, new_stmt(parser, STMT_CONTINUE, at));
    if (parser_sees(parser, "target") && !token_is(parser->token + 1, "("))
        return parse_increment(parser, STMT_TARGET);
    if (parser_sees(parser, "jacobian"))
        return parse_increment(parser, STMT_JACOBIAN);
    if (parser_sees(parser, "print") || parser_sees(parser, "reject") ||
        parser_sees(parser, "fatal_error"))
        return call_statement(parser, parse_printing_call(parser));
    return parse_simple_statement(parser, at);
}

static Stmt *parse_statement(Parser *parser) {
    parser_descend(parser);
    Stmt *stmt = choose_statement(parser);
    parser_ascend(parser);
    return stmt;
}
