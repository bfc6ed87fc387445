// Finding the function that a call means.
#ifndef KILOCHAIN_STAN_LOWER_OVERLOADS_H
#define KILOCHAIN_STAN_LOWER_OVERLOADS_H

#include "host/stan/lower/lower.h"

// What a library function does when it is given containers in the place of single values.
typedef enum {
    APPLIES_TO_EACH, // A function of scalars.
    SUMS,            // _lpdf, _lpmf, _lcdf and _lccdf
    MULTIPLIES,      // _cdf
    DRAWS_EACH,      // _rng
} Vectorisation;

typedef struct {
    const Function *function; // Or NULL, for
    Op op;                    // a primitive.
    bool is_library;
    bool is_vectorised;
} Callee;

Vectorisation vectorisation_of(const char *name);

bool function_exists(Lowering *l, const char *name);
bool is_own_function(Lowering *l, const char *name); // Of the program, not the library.

// Fails, with what to write instead if that is known, unless the function exists.
void require_function(Lowering *l, Location at, const char *name);

// NAME_lpdf for NAME_lupdf, and NAME_lpmf for NAME_lupmf. Any other name is returned as it is.
const char *normalised_name(Lowering *l, const char *name);

// The NAME_lpdf or NAME_lpmf that `~ NAME(...)` means. Fails if there is neither. If there are
// both, the variate's type chooses.
const char *density_of(Lowering *l, const Expr *distribution, BaseType variate);

// The overload that needs the least conversion. Fails, naming the choices, if none fits.
Callee resolve(Lowering *l, Location at, const char *name, Values args);

// Whether the argument has one more dimension than the parameter, which the call must loop over.
bool is_looped_over(const TypeSpec *parameter, Type argument);

#endif
