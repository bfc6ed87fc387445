// The kernel cache: compiled programs, filed under a hash of their source, compiler and platform.
//
// It lives in $KILOCHAIN_CACHE, or else in kilochain/ under the user's cache folder. Entries are
// code that we run, so a folder that others can write to is not used. An entry appears by a rename
// and ends with a checksum of its name and contents, which makes damage and concurrent runs
// harmless. No run needs the cache: where it cannot be read or written, the program is built anew.
#ifndef KILOCHAIN_DEVICE_CACHE_H
#define KILOCHAIN_DEVICE_CACHE_H

#include "host/device/backend.h"

// Loads the program of this source, building it first if the cache lacks it.
kc_status cache_load(Backend *backend, const char *source, void **module, kc_error *error);

#endif
