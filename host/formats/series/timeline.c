#include "host/formats/series/timeline.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_GAPS = 100000,
    SHORTEST_MONTH = 25 * SECONDS_A_DAY, // Between the last business days of two months.
    MEAN_MONTH = 2629746,
    // A series may have so many steps, and so many more for each of its values.
    FREE_STEPS = 10000,
    STEPS_A_VALUE = 20,
};

bool timeline_add(GArray *moments, const char *text, uint32_t series, int64_t line) {
    Moment moment = {.series = series, .item = moments->len, .line = (uint32_t)line};
    const int kind =
        moments->len ? g_array_index(moments, Moment, 0).timestamp.kind : KC_TIMES_NONE;
    if (!(kind == KC_TIMES_NUMBERED ? timestamp_parse_number
                                    : timestamp_parse)(text, &moment.timestamp) ||
        (kind != KC_TIMES_NONE && moment.timestamp.kind != kind))
        return false;
    g_array_append_val(moments, moment);
    return true;
}

#define NOT_A_TIME "is not a time like 2024-01-31 15:00, of one kind with those above it"

kc_status timeline_add_row(GArray *moments, const TableHeader *header, const TableRow *row,
                           int time, int date, uint32_t series, kc_error *error) {
    const char *cell = row->cells[time];
    const bool is_clock = date >= 0 && cell[strspn(cell, G_CSET_DIGITS)] == ':';
    g_autofree char *joined = is_clock ? g_strconcat(row->cells[date], " ", cell, NULL) : NULL;
    if (timeline_add(moments, joined ? joined : cell, series, row->line))
        return KC_OK;
    return table_fail_at(header, row, time, joined ? "with its date " NOT_A_TIME : NOT_A_TIME,
                         error);
}

typedef struct {
    Moment *at;
    guint count;
    const char *path;
} Timeline;

// Firsts of the month in several years, read the wrong way round, would be days of Januaries.
static DateOrder order_of_firsts(Timeline all) {
    const int first_year = split_time(all.at[0].timestamp.time).tm_year;
    bool spans_years = false, are_firsts = true, are_januaries = true;
    for (guint i = 0; i < all.count; i++) {
        const struct tm parts = split_time(all.at[i].timestamp.time);
        spans_years |= parts.tm_year != first_year;
        are_firsts &= parts.tm_mday == 1;
        are_januaries &= parts.tm_mon == 0;
    }
    if (!spans_years || are_firsts == are_januaries)
        return ORDER_AMBIGUOUS;
    return are_firsts ? ORDER_MONTH_FIRST : ORDER_DAY_FIRST;
}

static kc_status settle_date_order(Timeline all, kc_error *error) {
    uint32_t first_line[ORDER_AMBIGUOUS + 1] = {0};
    for (guint i = all.count; i-- > 0;)
        first_line[all.at[i].timestamp.order] = all.at[i].line;
    const uint32_t month_first = first_line[ORDER_MONTH_FIRST];
    const uint32_t day_first = first_line[ORDER_DAY_FIRST];
    if (month_first && day_first)
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%u: this date has the day first, but that on line %u has the month first",
                    all.path, day_first, month_first);
    if (!first_line[ORDER_AMBIGUOUS] || month_first)
        return KC_OK;
    const DateOrder order = day_first ? ORDER_DAY_FIRST : order_of_firsts(all);
    if (order == ORDER_AMBIGUOUS)
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%u: this date is ambiguous: the day or the month could be first; write "
                    "dates as 2024-01-31",
                    all.path, first_line[ORDER_AMBIGUOUS]);
    for (guint i = 0; i < all.count && order == ORDER_DAY_FIRST; i++)
        if (all.at[i].timestamp.order == ORDER_AMBIGUOUS)
            all.at[i].timestamp.time = swap_day_and_month(all.at[i].timestamp.time);
    return KC_OK;
}

// Years of two digits lie on a circle, which strptime cuts between 68 and 69. It is cut instead
// where the file has its longest run of absent years, and those after that go back a century.
static void settle_centuries(Timeline all) {
    enum { CENTURY = 100, FIRST_YEAR = 69 }; // Since 1900.
    bool is_present[CENTURY + 1] = {0};      // A leap second may carry into 2069.
    for (guint i = 0; i < all.count; i++)
        if (all.at[i].timestamp.has_short_year)
            is_present[split_time(all.at[i].timestamp.time).tm_year - FIRST_YEAR] = true;
    int first = -1, last = 0, widest = 0, cut = 0;
    for (int year = 0; year < CENTURY; year++) {
        if (!is_present[year])
            continue;
        if (first < 0) {
            first = year;
        } else if (year - last > widest) {
            widest = year - last;
            cut = year;
        }
        last = year;
    }
    if (first < 0 || widest <= first + CENTURY - last)
        return;
    for (guint i = 0; i < all.count; i++) {
        Timestamp *timestamp = &all.at[i].timestamp;
        struct tm parts = split_time(timestamp->time);
        if (timestamp->has_short_year && parts.tm_year - FIRST_YEAR >= cut) {
            parts.tm_year -= CENTURY;
            timestamp->time = timegm(&parts);
        }
    }
}

// When the clocks change, hours stay even in UTC, and days stay even by the clock.
static kc_time_kind settle_zones(Timeline all) {
    const Timestamp first = all.at[0].timestamp;
    if (first.kind != KC_TIMES_UTC)
        return first.kind;
    bool is_daily = all.count > 1;
    for (guint i = 1; i < all.count; i++)
        is_daily &= time_of_day(all.at[i].timestamp.time) == time_of_day(first.time);
    for (guint i = 0; i < all.count && !is_daily; i++)
        all.at[i].timestamp.time -= all.at[i].timestamp.offset;
    return is_daily ? KC_TIMES_LOCAL : KC_TIMES_UTC;
}

static int compare_integers(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int compare_moments(const void *left, const void *right) {
    const Moment *a = left, *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return compare_integers(&a->timestamp.time, &b->timestamp.time);
}

static int64_t gap_before(Timeline all, guint i) {
    const bool follows = i > 0 && all.at[i].series == all.at[i - 1].series;
    return follows ? all.at[i].timestamp.time - all.at[i - 1].timestamp.time : 0;
}

// A short gap between neighbours, but not the shortest, which may come from a stray time. Zero if
// no series has two times.
static int64_t usual_gap(Timeline all) {
    g_autofree int64_t *gaps = g_new(int64_t, MIN(all.count, SAMPLED_GAPS));
    size_t count = 0;
    for (guint i = 0; i < all.count && count < SAMPLED_GAPS; i++)
        if (gap_before(all, i) > 0)
            gaps[count++] = gap_before(all, i);
    qsort(gaps, count, sizeof *gaps, compare_integers);
    return count ? gaps[count / 10] : 0;
}

static Frequency infer_frequency(Timeline all, int64_t gap) {
    bool is_even = true, has_weekend = false, skips_days = false;
    for (guint i = 0; i < all.count; i++) {
        is_even &= gap_before(all, i) % gap == 0;
        skips_days |= gap_before(all, i) > gap;
        has_weekend |= is_weekend(all.at[i].timestamp.time);
    }
    const bool is_weeks = is_even && gap % (7 * SECONDS_A_DAY) == 0 && all.count > 2;
    if (gap >= SHORTEST_MONTH && !is_weeks)
        return frequency_of(UNIT_MONTH, (gap + MEAN_MONTH / 2) / MEAN_MONTH);
    if (gap == SECONDS_A_DAY && skips_days && !has_weekend)
        return frequency_of(UNIT_BUSINESS_DAY, 1);
    return frequency_of(UNIT_SECOND, gap);
}

// Gives steps to the moments of one series.
static kc_status number_steps(Timeline series, const Calendar *calendar, kc_error *error) {
    const Moment *first = series.at, *widest = first;
    int64_t step = 0, widest_gap = 0;
    for (Moment *moment = series.at + 1; moment < first + series.count; moment++) {
        const int64_t previous = step;
        char name[TIME_TEXT];
        if (!calendar_steps(calendar, first->timestamp.time, moment->timestamp.time, &step))
            return FAIL(error, KC_BAD_INPUT,
                        "%s:%u: this time is not a whole number of steps%s%s after the one on line "
                        "%u; the times must be evenly spaced, though some may be left out",
                        series.path, moment->line, calendar->frequency.unit ? " of " : "",
                        frequency_name(calendar->frequency, name), moment[-1].line);
        if (step == previous)
            return FAIL(error, KC_BAD_INPUT,
                        "%s:%u: duplicate timestamp: line %u already gives this series a value "
                        "for this time%s",
                        series.path, moment->line, moment[-1].line,
                        moment->series == 0
                            ? "; if a column tells series apart, name it with --id-column; if "
                              "names or times take several columns, join them into one; and if the "
                              "clocks went back, give times with their zone or in UTC"
                            : "");
        if (step - previous > widest_gap) {
            widest_gap = step - previous;
            widest = moment;
        }
        moment->step = (uint32_t)step;
    }
    if (step > MIN(FREE_STEPS + (int64_t)STEPS_A_VALUE * series.count, INT32_MAX))
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%u: this time comes %" G_GINT64_FORMAT " steps after the one on line %u, "
                    "so nearly all values would be missing; check both, and the frequency",
                    series.path, widest->line, widest_gap, widest[-1].line);
    return KC_OK;
}

kc_status timeline_sort(GArray *moments, const char *path, Calendar *calendar, kc_error *error) {
    const Timeline all = {(Moment *)moments->data, moments->len, path};
    TRY(settle_date_order(all, error));
    settle_centuries(all);
    calendar->kind = settle_zones(all);
    g_array_sort(moments, compare_moments); // Stable, so a duplicate is named by its later line.
    const int64_t gap = usual_gap(all);
    if (calendar->kind == KC_TIMES_NUMBERED)
        calendar->number_step = MAX(gap, 1);
    else if (calendar->frequency.unit == UNIT_UNKNOWN && gap > 0)
        calendar->frequency = infer_frequency(all, gap);
    return KC_OK;
}

kc_status timeline_settle(GArray *moments, const char *path, Calendar *calendar, kc_error *error) {
    const Timeline all = {(Moment *)moments->data, moments->len, path};
    TRY(timeline_sort(moments, path, calendar, error));
    // With no frequency a series has one time, and any step will do to find that repeated.
    Calendar grid = *calendar;
    if (!calendar_is_complete(&grid))
        grid.frequency = frequency_of(UNIT_SECOND, 1);
    for (guint first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.at[end].series == all.at[first].series)
            end++;
        TRY(number_steps((Timeline){all.at + first, end - first, path}, &grid, error));
    }
    return KC_OK;
}

bool timeline_has_shared_time(const GArray *moments) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < moments->len; i++)
        if (!g_hash_table_add(seen, &g_array_index(moments, Moment, i).timestamp.time))
            return true;
    return false;
}
