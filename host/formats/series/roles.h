// How a table holds its series, and what each of its columns is for.
#ifndef KILOCHAIN_FORMATS_SERIES_ROLES_H
#define KILOCHAIN_FORMATS_SERIES_ROLES_H

#include "host/base/arena.h"
#include "host/formats/table.h"
#include "kilochain/forecast.h"

typedef struct {
    kc_series_layout layout; // Never automatic.
    int id, time;            // Columns, or -1.
    // The columns of values. A long table has one, and in a table of rows the values run from the
    // first to the last, or on to the end of the row if nothing else follows them.
    int *values;
    int value_count;
} Roles;

// All that the roles are found from.
typedef struct {
    const TableHeader *header;
    const CellKind *kinds; // [columns]
} Outline;

kc_status find_roles(const Outline *table, const kc_series_options *options, Arena *arena,
                     Roles *roles, kc_error *error);

// Whether this is what people call a column of series' names.
bool is_id_heading(const char *name);

// Or a column that holds a part of the time, such as the hour.
bool is_clock_heading(const char *name);

#endif
