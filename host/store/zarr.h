// The part of Zarr v3 that fits use: groups, and arrays in uncompressed little-endian chunks.
// https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html
#ifndef KILOCHAIN_STORE_ZARR_H
#define KILOCHAIN_STORE_ZARR_H

#include "host/base/arena.h"
#include "host/base/error.h"
#include "host/formats/json_c.h"
#include "kilochain/data.h"

#define ZARR_METADATA "zarr.json"

enum { ZARR_MAX_RANK = KC_MAX_RANK + 2 };

typedef enum { ZARR_FLOAT64, ZARR_INT64, ZARR_BOOL, ZARR_STRING } ZarrType;

// Chunks divide only the first two dimensions.
typedef struct {
    const char *path; // From the root: "posterior/theta".
    ZarrType type;
    int rank;
    int64_t shape[ZARR_MAX_RANK], chunk[ZARR_MAX_RANK];
    const char *dimensions[ZARR_MAX_RANK];
    // In a chunk the second index is slowest, then come the last to the third, and then the first.
    bool is_transposed;
    bool has_gaps; // Some of its integers stand for NaN.
} ZarrArray;

json_object *zarr_array_metadata(const ZarrArray *array);

// Takes over the attributes.
json_object *zarr_group_metadata(json_object *attributes);

// Whether stored metadata describes this very array.
bool zarr_array_matches(const ZarrArray *array, json_object *metadata);

// Takes the type and the first two sizes of a chunk from stored metadata.
void zarr_array_adopt(ZarrArray *array, json_object *metadata);

// A chunk's file, from the root.
char *zarr_chunk_path(const ZarrArray *array, int64_t first, int64_t second, Arena *arena);

// The bytes of one stored number.
size_t zarr_item_size(ZarrType type);

// Of a chunk of numbers, padding included.
size_t zarr_chunk_bytes(const ZarrArray *array);

// Converts doubles in place to a numeric type. Returns whether it left a gap: an integer that
// stands for NaN.
bool zarr_encode(ZarrType type, void *values, int64_t count);

// Converts back, in place.
void zarr_decode(ZarrType type, void *values, int64_t count);

// The chunk of a list of strings.
GByteArray *zarr_encode_strings(const GPtrArray *strings);

#endif
