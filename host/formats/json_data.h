// CmdStan's JSON data: one object of numbers and rectangular arrays.
#ifndef KILOCHAIN_FORMATS_JSON_DATA_H
#define KILOCHAIN_FORMATS_JSON_DATA_H

#include "host/base/arena.h"
#include "host/base/error.h"
#include "kilochain/data.h"

// A member of the object. What is wrong with one matters only if it is used, and as what.
typedef struct {
    kc_array array;
    const char *problem; // Why it is not an array of numbers, as a whole message; or NULL.
    GPtrArray *strings;  // Its items if it is a list of strings, or NULL.
} DataEntry;

// Appends a DataEntry for each member, in the arena. Fails only on a file that is not JSON.
kc_status json_data_read(const char *path, Arena *arena, GPtrArray *entries, kc_error *error);

#endif
