// What the files of the parser share. It descends recursively, one function for each rule of the
// grammar in the Stan reference manual (2.39). All its memory is the arena's, so the first error
// simply jumps out.
#ifndef KILOCHAIN_STAN_SYNTAX_PARSER_H
#define KILOCHAIN_STAN_SYNTAX_PARSER_H

#include <setjmp.h>

#include "host/stan/syntax/ast.h"
#include "host/stan/syntax/lexer.h"

// No tree is deeper than this, so that the parser and every later pass may recurse over it.
enum { MAX_NESTING = 2500 };

typedef struct {
    Arena *arena;
    kc_error *error;
    jmp_buf on_error;
    const Token *token; // The next to be read.
    bool is_library;
    int depth;
    ExprList removed_calls; // Errors, unless the program defines functions of these names.
} Parser;

// Where a statement stands, which decides what it may be.
typedef enum {
    PLACE_INPUT,  // In data or parameters: declarations only, with no values.
    PLACE_GLOBAL, // At the top of a block whose variables may have constraints.
    PLACE_LOCAL,
} Place;

// parser.c: reading tokens, and errors.

_Noreturn void parser_fail(Parser *parser, Location at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Fails with "expected WHAT, found" the next token.
_Noreturn void parser_expected(Parser *parser, const char *what);

bool token_is(const Token *token, const char *text);
bool parser_sees(const Parser *parser, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);

// Expects the bracket that closes a list.
void parser_end_list(Parser *parser, const char *closer);

// The text of the tokens from first to just before end.
const char *parser_spell(Parser *parser, const Token *first, const Token *end);

// Bracket each rule that may contain itself.
void parser_descend(Parser *parser);
void parser_ascend(Parser *parser);

// Fails if a tree of this height is too deep to stand here.
void parser_check_height(Parser *parser, Location at, int height);

// Appends to an array in the arena, whose count must have grown by this macro alone.
#define APPEND(parser, items, count, item)                                                         \
    ((items) = parser_make_room(parser, items, count, sizeof *(items)), (items)[(count)++] = (item))
void *parser_make_room(Parser *parser, void *items, int count, size_t size);

// names.c

bool is_reserved(const char *word);
const char *parse_name(Parser *parser);
void note_call(Parser *parser, Expr *call);
void refuse_removed_calls(Parser *parser, const Ast *ast);

// expression.c

Expr *parse_expression(Parser *parser);
Expr *parse_bound(Parser *parser);
Expr *parse_call(Parser *parser);
Expr *parse_printing_call(Parser *parser);
ExprList parse_expressions(Parser *parser, const char *closer);

// type.c

bool is_type_keyword(const char *word);
TypeSpec *parse_sized_type(Parser *parser, Place place);
TypeSpec parse_unsized_type(Parser *parser);

// statement.c

StmtList parse_statements(Parser *parser, Place place);
Stmt *parse_block(Parser *parser);

#endif
