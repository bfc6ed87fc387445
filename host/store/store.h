// Writing a fit's folder, at once or as a run goes on.
//
// The root's metadata says how many draws there are and which checkpoint goes with them. Nothing
// that it points to is ever changed, so the folder is sound wherever the writer dies.
#ifndef KILOCHAIN_STORE_STORE_H
#define KILOCHAIN_STORE_STORE_H

#include "host/store/staging.h"
#include "host/store/writer.h"

typedef struct {
    Arena *arena;
    Staging staging;
    Contents contents; // As the root has them.
    Chunks *chunks;    // From store_begin on...
    Writer *writer;    // ...as is this.
    // What the folder held when it was opened to resume, or else NULL.
    const kc_fit *earlier; // It has no draws.
    GBytes *checkpoint;
} Store;

// Takes the folder, and changes no fit. The store ends with the arena.
kc_status store_open(Arena *arena, const kc_storage_options *options, Store **store,
                     kc_error *error);

// Gives it the fit, which has the earlier one's variables and count of draws, if there is one.
kc_status store_begin(Store *store, const kc_fit *fit, int expected_draws, kc_error *error);

// The bytes that are free on its disk.
double store_room(const Store *store);

// Brings the folder up to date with the fit, whole or partial. The checkpoint may be NULL.
kc_status store_save(Store *store, GBytes *checkpoint, kc_error *error);

#endif
