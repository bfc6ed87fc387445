// Stan source to syntax tree. The tree and its sources live in the arena.
#ifndef KILOCHAIN_STAN_SYNTAX_PARSE_H
#define KILOCHAIN_STAN_SYNTAX_PARSE_H

#include "host/base/arena.h"
#include "host/stan/syntax/ast.h"

// Parses a program. #include is relative to the folder of the source's name.
kc_status stan_parse(Arena *arena, const Source *source, Ast *ast, kc_error *error);

// Parses a file of the function library: definitions with no block around them, in whose
// signatures any other name in the place of a type is a BASE_GENERIC.
kc_status stan_parse_library(Arena *arena, const Source *source, Ast *ast, kc_error *error);

#endif
