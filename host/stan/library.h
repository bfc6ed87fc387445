// The function library: the Stan files of library/.
#ifndef KILOCHAIN_STAN_LIBRARY_H
#define KILOCHAIN_STAN_LIBRARY_H

#include "host/stan/syntax/ast.h"

// Sets *overloads to the functions of this name, or to NULL.
kc_status library_find(const char *name, GPtrArray **overloads, kc_error *error);

// The function's argument types, as "(vector, real)".
char *function_signature(const Function *function);

// If the name is of a family of Stan functions that is out of scope, what that family is.
const char *unsupported_family(const char *name);

#endif
