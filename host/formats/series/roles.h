// How a table holds its series, and what each of its columns is for.
#ifndef KILOCHAIN_FORMATS_SERIES_ROLES_H
#define KILOCHAIN_FORMATS_SERIES_ROLES_H

#include "host/base/arena.h"
#include "host/formats/series/timeline.h"
#include "host/formats/table.h"
#include "kilochain/forecast.h"

typedef struct {
    kc_series_layout layout; // Never automatic.
    int id, time;            // Columns, or -1.
    int date;                // See date_beside.
    // The columns of values. A long table has one, and in a table of rows the values run from the
    // first to the last, or on to the end of the row if nothing else follows them.
    int *values;
    int value_count;
} Roles;

kc_status find_roles(const TableHeader *header, const kc_series_options *options, Arena *arena,
                     Roles *roles, kc_error *error);

// Whether this is what people call a column of series' names.
bool is_id_heading(const char *name);

// Or a column that holds a part of the time, such as the hour.
bool is_clock_heading(const char *name);

// Whether a column is such a part, and so no series. Its values are `stride` apart, and `order`
// puts its rows in the order of time unless it is NULL.
bool describes_time(const char *name, const float *values, int64_t stride, int64_t rows,
                    const Moment *order);

// Whether a column holds the row numbers or row names that pandas and R write.
bool is_row_number(const TableHeader *header, int column);

// The column that beyond doubt holds the rows' times, or -1.
int dated_column(const TableHeader *header);

// The column of dates that goes with a column of times, should those be times of day; or -1.
int date_beside(const TableHeader *header, int time);

#endif
