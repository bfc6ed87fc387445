// The syntax tree of a Stan program. It records what was written and judges nothing but grammar.
#ifndef KILOCHAIN_STAN_SYNTAX_AST_H
#define KILOCHAIN_STAN_SYNTAX_AST_H

#include "host/base/source.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;

typedef struct {
    int count;
    Expr **items;
} ExprList;

typedef struct {
    int count;
    Stmt **items;
} StmtList;

typedef enum {
    EXPR_INT,         // number
    EXPR_REAL,        // number
    EXPR_IMAGINARY,   // number
    EXPR_STRING,      // name, in print, reject and fatal_error only
    EXPR_NAME,        // name
    EXPR_CALL,        // name(args); target() is a call too
    EXPR_OPERATOR,    // name is the symbol, such as "+", ".*", "!" or "'", with one or two args
    EXPR_CONDITIONAL, // args[0] ? args[1] : args[2]
    EXPR_INDEX,       // args[0][args[1], ...]
    EXPR_RANGE,       // args[0] : args[1], as an index only; an omitted end is NULL
    EXPR_ARRAY,       // {args}
    EXPR_ROW,         // [args]
    EXPR_TUPLE,       // (args)
    EXPR_MEMBER,      // args[0].number
} ExprKind;

struct Expr {
    ExprKind kind;
    Location at; // Of an operator's symbol, an index's bracket, or else the first token.
    const char *name;
    double number;
    ExprList args;
    bool has_bar; // A call written f(y | ...).
};

typedef enum {
    BASE_VOID,
    BASE_INT,
    BASE_REAL,
    BASE_VECTOR,
    BASE_ROW_VECTOR,
    BASE_MATRIX,
    BASE_COMPLEX, // With its vectors and matrices.
    BASE_TUPLE,
    BASE_GENERIC, // In the library only: a family of types, such as `reals`.
} BaseType;

// A type as written in a declaration or, without sizes and constraints, in a signature.
typedef struct {
    Location at;
    BaseType base;
    const char *name; // The keyword: real, simplex, cov_matrix and so on.
    bool is_data;     // An argument marked `data`.
    int array_rank;
    ExprList array_sizes;
    ExprList sizes; // As written: cov_matrix[K] has one, cholesky_factor_cov[M, N] two.
    Expr *lower, *upper, *offset, *multiplier;
} TypeSpec;

typedef enum {
    STMT_DECLARE,  // type name = value; one for each name of `real a, b;`
    STMT_ASSIGN,   // target = value; name is the operator of a compound form ("+" for +=)
    STMT_TILDE,    // target ~ value, a call under the name as written; T[from, to]
    STMT_TARGET,   // target += value
    STMT_JACOBIAN, // jacobian += value
    STMT_CALL,     // value; print, reject and fatal_error are calls too
    STMT_RETURN,   // return value, which may be NULL
    STMT_BREAK,    //
    STMT_CONTINUE, //
    STMT_IF,       // if (value) body else otherwise; `otherwise` may be NULL
    STMT_WHILE,    // while (value) body
    STMT_FOR,      // for (name in from : to) body
    STMT_FOR_EACH, // for (name in value) body
    STMT_BLOCK,    // { statements }; also a profile block, and `;` as an empty one
} StmtKind;

struct Stmt {
    StmtKind kind;
    Location at; // Of a declaration's name, or else the first token.
    const char *name;
    TypeSpec *type;
    Expr *target, *value;
    Expr *from, *to;
    bool is_truncated;
    Stmt *body, *otherwise;
    StmtList statements;
};

typedef struct {
    Location at;
    TypeSpec type;
    const char *name;
} Argument;

typedef struct {
    Location at; // Of its name.
    const char *name;
    TypeSpec result;
    int argument_count;
    Argument *arguments;
    Stmt *body; // NULL in a forward declaration.
} Function;

typedef enum {
    SECTION_DATA,
    SECTION_TRANSFORMED_DATA,
    SECTION_PARAMETERS,
    SECTION_TRANSFORMED_PARAMETERS,
    SECTION_MODEL,
    SECTION_GENERATED_QUANTITIES,
    SECTION_COUNT,
} Section;

typedef struct {
    int function_count;
    Function *functions;
    StmtList sections[SECTION_COUNT];
    uint32_t checksum; // CRC-32 of its tokens, so comments and layout do not count.
} Ast;

#endif
