// Where ArviZ expects each variable, and how its draws are cut into chunks.
// https://python.arviz.org/en/stable/schema/schema.html
#ifndef KILOCHAIN_STORE_ARVIZ_H
#define KILOCHAIN_STORE_ARVIZ_H

#include "host/fit/fit.h"
#include "host/store/zarr.h"

enum { GROUP_COUNT = 4, MAX_STORED_NAME = 200 };
extern const char *const GROUP_NAMES[GROUP_COUNT];

// An index into GROUP_NAMES.
int variable_group(const Variable *variable);

// Only a short identifier may become part of a path.
bool is_storable_name(const char *name);

// The array of each variable, [chain][draw][dims...], in the type that suits it. A chunk is some
// draws of all chains, laid out as [draw][column][chain]; how many suits a run of `expected_draws`.
ZarrArray *fit_arrays(const kc_fit *fit, int expected_draws, Arena *arena);

#endif
