// The kernel cache: compiled programs, filed under a hash of their source and compiler.
//
// It lives in $KILOCHAIN_CACHE, or else in kilochain/ under the user's cache folder. Entries are
// code that we run, so a folder that others can write to is not used. An entry ends with its own
// checksum and appears by a rename, which makes damage and concurrent runs harmless.
#ifndef KILOCHAIN_DEVICE_CACHE_H
#define KILOCHAIN_DEVICE_CACHE_H

#include "host/device/backend.h"

// Loads the program of this source, building it first if the cache lacks it.
kc_status cache_load(Backend *backend, const char *source, void **module, kc_error *error);

#endif
