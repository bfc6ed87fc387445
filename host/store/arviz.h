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

// The array of each variable, [chain][draw][dims...], in the type and chunks that suit it.
ZarrArray *fit_arrays(const kc_fit *fit, Arena *arena);

// A chunk is several whole chains or a part of one, so it holds consecutive rows of draws. At the
// array's edge it is padded after them.
typedef struct {
    const char *path;
    int64_t first_row, rows;
} Chunk;

// Whether the array's chunks are of that kind.
bool has_row_chunks(const ZarrArray *array);

int64_t chunk_count(const ZarrArray *array);
Chunk chunk_at(const ZarrArray *array, int64_t index, Arena *arena);

// The values in a chunk, padding included.
int64_t chunk_capacity(const ZarrArray *array);

#endif
