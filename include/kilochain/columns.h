// Columns of numbers from a table: the data of a mixture or a dynamic linear model.
#ifndef KILOCHAIN_COLUMNS_H
#define KILOCHAIN_COLUMNS_H

#include "kilochain/core.h"

typedef struct {
    int count;
    int64_t rows;
    const char *const *names; // [count] From the header, else "column 2" and so on.
    const double *values;     // [count][rows] NaN where a cell is missing.
} kc_columns;

// Reads the wanted columns, each given by its name or its number from 1, up to a NULL. Without a
// list it reads every column of numbers but the row numbers of pandas and R. In a series the rows
// are consecutive times: they are sorted by any column of dates, and without one an empty row is a
// missing value.
KC_API kc_status kc_columns_read(const char *path, const char *const *wanted, bool is_series,
                                 kc_columns **columns, kc_error *error);

// Of a series that kc_columns_read gave: where its dates are not one step apart, or NULL.
KC_API const char *kc_columns_warning(const kc_columns *columns);

KC_API void kc_columns_free(kc_columns *columns);

#endif
