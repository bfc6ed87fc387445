// Named arrays: the data of a model, from a file or from memory.
#ifndef KILOCHAIN_DATA_H
#define KILOCHAIN_DATA_H

#include "kilochain/core.h"

#define KC_MAX_RANK 8

typedef struct kc_data kc_data;

typedef struct {
    const char *name;
    int rank; // 0 for a scalar.
    int64_t dims[KC_MAX_RANK];
    bool is_integer;      // Every value may be given to a Stan int.
    const double *values; // The last index varies fastest.
} kc_array;

KC_API kc_data *kc_data_new(void);

// Reads CmdStan JSON (a name ending in .json or .json.gz), or a table whose columns become arrays.
KC_API kc_status kc_data_read(const char *path, kc_data **data, kc_error *error);

// Adds a copy of the array, replacing any of the same name.
KC_API kc_status kc_data_set(kc_data *data, const kc_array *array, kc_error *error);

// Adds a name whose values are not numbers. The reason is an error only if a program needs them.
KC_API kc_status kc_data_set_unusable(kc_data *data, const char *name, const char *reason,
                                      kc_error *error);

// Says that the arrays are the columns of a table, so that a program's int which is only their
// length need not be given.
KC_API void kc_data_set_rows(kc_data *data, int64_t rows);

// The items of a table's column or of a JSON list as text, valid while the data lives.
KC_API kc_status kc_data_labels(kc_data *data, const char *column, const char *const **labels,
                                int64_t *count, kc_error *error);

KC_API void kc_data_free(kc_data *data);

#endif
