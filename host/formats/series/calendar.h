// Frequencies, and the times of a series' values.
#ifndef KILOCHAIN_FORMATS_SERIES_CALENDAR_H
#define KILOCHAIN_FORMATS_SERIES_CALENDAR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "kilochain/forecast.h"

enum { SECONDS_A_DAY = 86400, TIME_TEXT = 32 };

typedef enum {
    UNIT_UNKNOWN,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_BUSINESS_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
} TimeUnit;

// In the largest unit that divides it, so that equal frequencies have equal fields.
typedef struct {
    TimeUnit unit;
    int multiple;
} Frequency;

// Reads pandas' aliases, old and new (15T, 15min, W-MON, ME), and Monash's words (half_hourly).
bool frequency_parse(const char *text, Frequency *frequency);
Frequency frequency_of(TimeUnit unit, int64_t multiple);
const char *frequency_name(Frequency frequency, char text[TIME_TEXT]);
bool frequency_equal(Frequency a, Frequency b);

// The season of GluonTS's metrics and baseline, and the one worth modelling. They differ for
// daily and weekly data, to which GluonTS gives none.
int metric_season(Frequency frequency);
int natural_season(Frequency frequency);

typedef struct {
    kc_time_kind kind;
    Frequency frequency;
    int64_t number_step; // Between numbered times.
} Calendar;

// Whether times can be told from steps, and steps from times.
bool calendar_is_complete(const Calendar *calendar);

// How many steps after `start` a time comes; false if it falls between two. Any day stands for its
// month where steps are months, quarters or years.
bool calendar_steps(const Calendar *calendar, int64_t start, int64_t time, int64_t *steps);

// The time `steps` after `start`; or steps + 1 if the calendar is not complete; or BEYOND_TIME.
#define BEYOND_TIME INT64_MAX
int64_t calendar_time(const Calendar *calendar, int64_t start, int64_t steps);

// The same as text, with dates in ISO 8601.
const char *calendar_format(const Calendar *calendar, int64_t start, int64_t steps,
                            char text[TIME_TEXT]);

struct tm split_time(int64_t time);
bool is_weekend(int64_t time);
int64_t time_of_day(int64_t time);

#endif
