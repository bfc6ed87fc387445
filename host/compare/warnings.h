// What a user should know of a fit's cross-validation.
#ifndef KILOCHAIN_COMPARE_WARNINGS_H
#define KILOCHAIN_COMPARE_WARNINGS_H

#include "host/fit/fit.h"
#include "kilochain/compare.h"

#define HIGHEST_RELIABLE_K 0.7 // With any number of draws.

// Adds to the list what makes these estimates doubtful, and what to do about it.
void loo_warn(const kc_loo *loo, const Variable *variable, Arena *arena, GPtrArray *warnings);

#endif
