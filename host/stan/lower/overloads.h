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

// The overload that needs the least conversion. Fails, naming the choices, if none fits.
Callee resolve(Lowering *l, Location at, const char *name, Values args);

// Whether the argument has one more dimension than the parameter, which the call must loop over.
bool is_looped_over(const TypeSpec *parameter, Type argument);

#endif
