// The order of a table's rows, for a model that takes each row as one step in time.
#ifndef KILOCHAIN_FORMATS_SERIES_ROW_ORDER_H
#define KILOCHAIN_FORMATS_SERIES_ROW_ORDER_H

#include "host/base/arena.h"
#include "host/formats/series/timeline.h"
#include "host/formats/table.h"

typedef struct {
    const Moment *moments; // [rows] Their items are the rows by date; NULL keeps the file's order.
    const char *warning;   // Where the dates are not one step apart, or NULL.
} RowOrder;

// Rows are sorted where each has a date of its own. None is added or dropped, since trading days
// have gaps and local hours come twice, and their rows are still consecutive.
RowOrder order_rows(const Table *table, Arena *arena);

#endif
