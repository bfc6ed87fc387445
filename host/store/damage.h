// The ways in which the draws of a stored fit can be damaged.
#ifndef KILOCHAIN_STORE_DAMAGE_H
#define KILOCHAIN_STORE_DAMAGE_H

#include "host/store/zarr.h"

// Fails unless the chunk is a file of this size.
kc_status check_chunk_size(const char *folder, const char *chunk, size_t bytes, kc_error *error);

kc_status fail_as_rewritten(const char *folder, const ZarrArray *array, kc_error *error);
kc_status fail_as_changed(const char *folder, const ZarrArray *array, kc_error *error);

#endif
