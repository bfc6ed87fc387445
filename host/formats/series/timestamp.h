// Dates and times as people write them.
#ifndef KILOCHAIN_FORMATS_SERIES_TIMESTAMP_H
#define KILOCHAIN_FORMATS_SERIES_TIMESTAMP_H

#include "host/formats/series/calendar.h"

// What a date such as 1/2/2024 shows about its file.
typedef enum {
    ORDER_PLAIN, // Nothing: it has only one reading, and would in any file.
    ORDER_MONTH_FIRST,
    ORDER_DAY_FIRST,
    ORDER_AMBIGUOUS, // It was read with the month first.
} DateOrder;

typedef struct {
    int64_t time;        // As the clock showed it.
    int32_t offset;      // Of that clock from UTC, in seconds.
    uint8_t kind;        // A kc_time_kind; KC_TIMES_UTC where the text names a zone.
    uint8_t order;       // A DateOrder.
    bool has_short_year; // Of two digits, and so read as one from 1969 to 2068.
} Timestamp;

// Whole numbers are numbered times, but for those that spell a date: 20240131 and 202401.
bool timestamp_parse(const char *text, Timestamp *timestamp);
bool timestamp_parse_number(const char *text, Timestamp *timestamp);

// The other reading of an ambiguous date.
int64_t swap_day_and_month(int64_t time);

#endif
