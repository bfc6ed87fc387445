#include "host/formats/series/calendar.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_MULTIPLE = 1000000 };

static const struct {
    const char *name;
    const char *aliases; // In lower case, each between spaces.
    int seconds, months; // Its length, in one of the two.
    int metric_season, natural_season;
    TimeUnit next; // A larger unit, and how many of this one make it.
    int in_next;
} UNITS[] = {
    [UNIT_UNKNOWN] = {"", "", 0, 0, 1, 1, 0, 0},
    [UNIT_SECOND] = {"s", " s second seconds ", 1, 0, 3600, 3600, UNIT_MINUTE, 60},
    [UNIT_MINUTE] = {"min", " t min minute minutes minutely ", 60, 0, 1440, 1440, UNIT_HOUR, 60},
    [UNIT_HOUR] = {"h", " h hour hours hourly ", 3600, 0, 24, 24, UNIT_DAY, 24},
    [UNIT_DAY] = {"D", " d day days daily ", SECONDS_A_DAY, 0, 1, 7, UNIT_WEEK, 7},
    [UNIT_BUSINESS_DAY] = {"B", " b ", 0, 0, 5, 5, 0, 0},
    [UNIT_WEEK] = {"W", " w week weeks weekly ", 7 * SECONDS_A_DAY, 0, 1, 52, 0, 0},
    [UNIT_MONTH] = {"M", " m ms me bm bms bme month months monthly ", 0, 1, 12, 12, UNIT_QUARTER,
                    3},
    [UNIT_QUARTER] = {"Q", " q qs qe quarter quarters quarterly ", 0, 3, 4, 4, UNIT_YEAR, 4},
    [UNIT_YEAR] = {"Y", " y ys ye a as year years yearly annual ", 0, 12, 1, 1, 0, 0},
};

Frequency frequency_of(TimeUnit unit, int64_t multiple) {
    while (UNITS[unit].next && multiple % UNITS[unit].in_next == 0) {
        multiple /= UNITS[unit].in_next;
        unit = UNITS[unit].next;
    }
    return (Frequency){unit, (int)multiple};
}

bool frequency_parse(const char *text, Frequency *frequency) {
    if (g_str_equal(text, "half_hourly"))
        text = "30min";
    char *rest = NULL;
    const guint64 multiple = g_ascii_strtoull(text, &rest, 10);
    const bool has_multiple = rest != text;
    // To pandas a small "ms" is milliseconds.
    if ((has_multiple && (multiple < 1 || multiple > MAX_MULTIPLE)) || g_str_equal(rest, "ms"))
        return false;
    rest += *rest == '_' || *rest == ' ';
    // What follows a dash, as in W-MON, only says where a period begins.
    g_autofree char *word = g_ascii_strdown(rest, (gssize)strcspn(rest, "-"));
    g_autofree char *spaced = g_strdup_printf(" %s ", word);
    for (TimeUnit unit = UNIT_SECOND; unit <= UNIT_YEAR; unit++) {
        if (strstr(UNITS[unit].aliases, spaced)) {
            *frequency = frequency_of(unit, has_multiple ? (int64_t)multiple : 1);
            return true;
        }
    }
    return false;
}

const char *frequency_name(Frequency frequency, char text[TIME_TEXT]) {
    g_snprintf(text, TIME_TEXT, "%.0d%s", frequency.multiple > 1 ? frequency.multiple : 0,
               UNITS[frequency.unit].name);
    return text;
}

bool frequency_equal(Frequency a, Frequency b) {
    return a.unit == b.unit && a.multiple == b.multiple;
}

static int season_in_steps(int units, Frequency frequency) {
    return frequency.unit && units % frequency.multiple == 0 ? units / frequency.multiple : 1;
}

int metric_season(Frequency frequency) {
    return season_in_steps(UNITS[frequency.unit].metric_season, frequency);
}

int natural_season(Frequency frequency) {
    return season_in_steps(UNITS[frequency.unit].natural_season, frequency);
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

int64_t time_of_day(int64_t time) {
    return time - floor_divide(time, SECONDS_A_DAY) * SECONDS_A_DAY;
}

// Days since the Monday before 1970 began.
static int64_t day_number(int64_t time) { return floor_divide(time, SECONDS_A_DAY) + 3; }

bool is_weekend(int64_t time) {
    return day_number(time) - 7 * floor_divide(day_number(time), 7) >= 5;
}

// A weekend counts as the Monday after it.
static int64_t business_day_number(int64_t time) {
    const int64_t week = floor_divide(day_number(time), 7);
    return 5 * week + MIN(day_number(time) - 7 * week, 5);
}

struct tm split_time(int64_t time) {
    struct tm parts = {0};
    gmtime_r(&(time_t){time}, &parts);
    return parts;
}

static int64_t month_number(int64_t time) {
    const struct tm parts = split_time(time);
    return 12 * (int64_t)parts.tm_year + parts.tm_mon;
}

// A series that starts on the last day of a month stays on last days.
static int64_t add_months(int64_t start, int64_t months) {
    struct tm parts = split_time(start);
    const int day = split_time(start + SECONDS_A_DAY).tm_mday == 1 ? 31 : parts.tm_mday;
    parts.tm_mon += (int)months + 1;
    parts.tm_mday = 0; // The last of the month before.
    const int64_t last_day = timegm(&parts);
    return last_day - (int64_t)MAX(parts.tm_mday - day, 0) * SECONDS_A_DAY;
}

bool calendar_is_complete(const Calendar *calendar) {
    return calendar->kind == KC_TIMES_NUMBERED ||
           (calendar->kind != KC_TIMES_NONE && calendar->frequency.unit != UNIT_UNKNOWN);
}

bool calendar_steps(const Calendar *calendar, int64_t start, int64_t time, int64_t *steps) {
    const Frequency frequency = calendar->frequency;
    int64_t distance = time - start;
    int64_t step = (int64_t)UNITS[frequency.unit].seconds * frequency.multiple;
    if (calendar->kind == KC_TIMES_NUMBERED) {
        step = calendar->number_step;
    } else if (frequency.unit == UNIT_BUSINESS_DAY) {
        if (is_weekend(time) && time != start)
            return false;
        distance = business_day_number(time) - business_day_number(start);
        step = frequency.multiple;
    } else if (UNITS[frequency.unit].months) {
        distance = month_number(time) - month_number(start);
        step = (int64_t)UNITS[frequency.unit].months * frequency.multiple;
    }
    *steps = distance / step;
    return distance % step == 0;
}

static int64_t time_after(Frequency frequency, int64_t start, int64_t steps) {
    const int64_t units = steps * frequency.multiple;
    if (UNITS[frequency.unit].months)
        return add_months(start, units * UNITS[frequency.unit].months);
    if (frequency.unit != UNIT_BUSINESS_DAY)
        return start + units * UNITS[frequency.unit].seconds;
    const int64_t number = business_day_number(start) + units;
    return start + (number + 2 * floor_divide(number, 5) - day_number(start)) * SECONDS_A_DAY;
}

int64_t calendar_time(const Calendar *calendar, int64_t start, int64_t steps) {
    int64_t time = 0;
    if (calendar->kind == KC_TIMES_NUMBERED)
        return __builtin_mul_overflow(steps, calendar->number_step, &time) ||
                       __builtin_add_overflow(start, time, &time)
                   ? BEYOND_TIME
                   : time;
    return calendar_is_complete(calendar) ? time_after(calendar->frequency, start, steps)
                                          : steps + 1;
}

const char *calendar_format(const Calendar *calendar, int64_t start, int64_t steps,
                            char text[TIME_TEXT]) {
    const int64_t time = calendar_time(calendar, start, steps);
    if (calendar->kind == KC_TIMES_NUMBERED || !calendar_is_complete(calendar)) {
        g_snprintf(text, TIME_TEXT, "%" PRId64, time);
        return text;
    }
    const struct tm parts = split_time(time);
    if (calendar->kind == KC_TIMES_UTC)
        strftime(text, TIME_TEXT, "%F %TZ", &parts);
    else if (calendar->frequency.unit < UNIT_DAY || time_of_day(start) != 0)
        strftime(text, TIME_TEXT, "%F %T", &parts);
    else
        strftime(text, TIME_TEXT, "%F", &parts);
    return text;
}
