// The function library: the Stan files of library/.
#ifndef KILOCHAIN_STAN_LIBRARY_H
#define KILOCHAIN_STAN_LIBRARY_H

#include "host/stan/syntax/ast.h"

// Sets *overloads to the functions of this name, or to NULL. They last as long as the process.
kc_status library_find(const char *name, GPtrArray **overloads, kc_error *error);

// For a function that Stan has and the library lacks, what kilochain "has no"; otherwise NULL.
const char *unsupported_feature(const char *name);

#endif
