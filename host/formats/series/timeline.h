// The times in a table, in any order and with gaps, put on an even grid.
#ifndef KILOCHAIN_FORMATS_SERIES_TIMELINE_H
#define KILOCHAIN_FORMATS_SERIES_TIMELINE_H

#include "host/formats/series/timestamp.h"
#include "host/formats/table.h"

typedef struct {
    Timestamp timestamp;
    uint32_t series;
    uint32_t item; // The caller's number for what has this time.
    uint32_t line;
    uint32_t step; // Once settled: from the first time of its series.
} Moment;

// Appends a Moment. Returns false if the text is no time, or not of the kind of those before it.
bool timeline_add(GArray *moments, const char *text, uint32_t series, int64_t line);

// The same for a row's column `time`, which if it is a time of day goes with any column `date`.
kc_status timeline_add_row(GArray *moments, const TableHeader *header, const TableRow *row,
                           int time, int date, uint32_t series, kc_error *error);

// Sorts the moments by series and time. Sets the calendar's kind, and its frequency unless that is
// known. Fails, naming the line, on a date that is ambiguous.
kc_status timeline_sort(GArray *moments, const char *path, Calendar *calendar, kc_error *error);

// Sorts them, and gives each its step. Also fails on a time that is repeated, off the grid or
// wildly far from the rest.
kc_status timeline_settle(GArray *moments, const char *path, Calendar *calendar, kc_error *error);

bool timeline_has_shared_time(const GArray *moments);

#endif
