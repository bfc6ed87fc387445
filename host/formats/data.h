// kc_data from the inside: how the compiler asks for a variable.
#ifndef KILOCHAIN_FORMATS_DATA_H
#define KILOCHAIN_FORMATS_DATA_H

#include "host/base/error.h"
#include "kilochain/data.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_data, kc_data_free)

// Sets *array to the variable of this name, or to NULL where there is none. A table's column is
// converted on the first request, so a cell that is no number is an error only if it is needed.
kc_status data_find(kc_data *data, const char *name, const kc_array **array, kc_error *error);

// The number of rows if the data came from a table, else -1.
int64_t data_table_rows(const kc_data *data);

// The variables that it holds; of a table, only those that have been asked for.
int data_variable_count(const kc_data *data);

// Where the data came from and the names that it holds, for a message: "a.csv (x, y, z)".
char *data_describe(const kc_data *data);

#endif
