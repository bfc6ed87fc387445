// Stan source to tokens.
#ifndef KILOCHAIN_STAN_SYNTAX_LEXER_H
#define KILOCHAIN_STAN_SYNTAX_LEXER_H

#include "host/base/arena.h"
#include "host/base/source.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD, // A name or a keyword.
    TOKEN_SYMBOL,
    TOKEN_INT,
    TOKEN_REAL,
    TOKEN_IMAGINARY,
    TOKEN_STRING,
} TokenKind;

typedef struct {
    TokenKind kind;
    Location at;
    const char *text; // As written, so a string has its quotes.
} Token;

// The tokens of the source, with those of each included file in its place, up to a TOKEN_END.
kc_status stan_tokenize(Arena *arena, const Source *source, const Token **tokens, kc_error *error);

#endif
