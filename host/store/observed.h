// A fit's observations, in ArviZ's group observed_data: each is an array of float64 in one chunk.
#ifndef KILOCHAIN_STORE_OBSERVED_H
#define KILOCHAIN_STORE_OBSERVED_H

#include "host/fit/fit.h"
#include "host/store/zarr.h"

#define OBSERVED_GROUP "observed_data"

// A scalar is stored as an array of one.
ZarrArray observed_array(const kc_array *observed, Arena *arena);

// For the record: the name, shape and CRC-32 of each.
json_object *observed_to_json(const kc_fit *fit);

// Gives the fit those that such a list names, from its folder.
kc_status observed_read(json_object *list, const char *folder, kc_fit *fit, kc_error *error);

#endif
