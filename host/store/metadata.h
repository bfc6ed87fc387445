// Writing a fit's metadata. The root's comes last, and takes the place of the last one at a stroke.
#ifndef KILOCHAIN_STORE_METADATA_H
#define KILOCHAIN_STORE_METADATA_H

#include "host/store/chunks.h"

// The values that the fit was given as observations. They never change, so once is enough.
kc_status metadata_write_observed(const Chunks *chunks, bool flushes, kc_error *error);

// Of a partial fit it writes only the root's, so that no other program takes it for a whole one.
// With `flushes`, it waits until the disk has it all.
kc_status metadata_write(const Chunks *chunks, const Contents *contents, bool flushes,
                         kc_error *error);

#endif
