// Series from a table that is already in memory, put on the same grid as those of a file.
#include <inttypes.h>
#include <math.h>

#include "host/formats/series/roles.h"
#include "host/formats/series/series.h"

// Keeps differences of times, and the calendar's years, within their types.
static const int64_t LATEST_SECOND = INT64_C(1) << 40, GREATEST_NUMBER = INT64_C(1) << 61;

static kc_status check_values(const kc_series_table *table, kc_error *error) {
    const int64_t count = table->rows * (table->series_of ? 1 : table->series_count);
    for (int64_t i = 0; i < count; i++)
        if (fabsf(table->values[i]) > GREATEST_VALUE)
            return FAIL(error, KC_BAD_INPUT, "the value of series %s in row %" PRId64 " " TOO_LARGE,
                        table->names[table->series_of ? table->series_of[i] : i / table->rows],
                        i % table->rows + 1);
    return KC_OK;
}

static kc_status list_moments(const kc_series_table *table, GArray *moments, kc_error *error) {
    const int64_t limit = table->time_kind == KC_TIMES_NUMBERED ? GREATEST_NUMBER : LATEST_SECOND;
    g_array_set_size(moments, (guint)table->rows);
    for (uint32_t row = 0; row < moments->len; row++) {
        const int64_t time = table->times[row];
        const int64_t series = table->series_of ? table->series_of[row] : 0;
        const int32_t offset = table->offsets ? (int32_t)table->offsets[row] : 0;
        if (series < 0 || series >= table->series_count)
            return FAIL(error, KC_BAD_INPUT, "row %u of the table names no series", row + 1);
        if (time < -limit || time > limit)
            return FAIL(error, KC_BAD_INPUT,
                        "the time in row %u of the table is missing or out of range", row + 1);
        g_array_index(moments, Moment, row) =
            (Moment){{time + offset, offset, table->time_kind, ORDER_PLAIN, false},
                     (uint32_t)series,
                     row,
                     .line = row + 1};
    }
    return KC_OK;
}

static kc_status append_columns(const kc_series_table *table, const GArray *moments, kc_series *set,
                                kc_error *error) {
    const Moment *at = moments->len > 0 ? (const Moment *)moments->data : NULL;
    for (int64_t s = 0; s < table->series_count; s++) {
        const float *column = table->values + s * table->rows;
        const char *name = table->names[s] ? table->names[s] : "";
        if (table->series_count > 1 && describes_time(name, column, 1, table->rows, at))
            continue;
        float *values = NULL;
        TRY(series_append(set, name, at ? &at->timestamp.time : NULL,
                          at ? at[table->rows - 1].step + 1 : table->rows, &values, error));
        for (int64_t row = 0; row < table->rows; row++)
            values[at ? at[row].step : row] = column[at ? at[row].item : row];
    }
    return KC_OK;
}

static kc_status settle_times(const kc_series_table *table, GArray *moments, kc_series *set,
                              kc_error *error) {
    if ((unsigned)table->time_kind > KC_TIMES_UTC || !table->times)
        return FAIL(error, KC_BAD_OPTION, "the table has no times, or no such kind of them");
    // The moments, with room to round their list up, to sort them and to search them.
    TRY(require_memory(4.0 * sizeof(Moment) * (double)table->rows, "the table's times", error));
    TRY(list_moments(table, moments, error));
    // A column of weekdays, say, would cut one series into pieces.
    if (table->id_is_guessed && table->series_count > 1 && !timeline_has_shared_time(moments))
        return FAIL(error, KC_BAD_INPUT,
                    "no time comes twice in the table, so %s and the like may not be the names of "
                    "series; give --layout long if they are, or --layout columns if not",
                    table->names[0]);
    return timeline_settle(moments, "the table", &set->calendar, error);
}

kc_status kc_series_from_table(const kc_series_table *table, const kc_series_options *options,
                               kc_series **series, kc_error *error) {
    REQUIRE(error, table, series);
    if (table->rows < 1 || table->rows > INT32_MAX || table->series_count < 1 || !table->names ||
        !table->values)
        return FAIL(error, KC_BAD_INPUT, "the table must have series, and 1 to %d rows", INT32_MAX);
    const bool has_times = table->time_kind != KC_TIMES_NONE;
    if (table->series_of && !has_times)
        return FAIL(error, KC_BAD_OPTION, "a long table needs times");
    if (options && options->start && has_times)
        return FAIL(error, KC_BAD_OPTION, "the table has its own times, so it takes no start");

    g_autoptr(kc_series) set = NULL;
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(Moment));
    TRY(kc_series_new(options, &set, error));
    if (has_times)
        TRY(settle_times(table, moments, set, error));
    TRY(check_values(table, error));
    TRY(table->series_of ? series_append_long(set, moments, table->names, table->values, error)
                         : append_columns(table, moments, set, error));
    if (set->list->len == 0)
        return FAIL(error, KC_BAD_INPUT, "the table holds parts of the time, but no series");
    frequency_name(set->calendar.frequency, set->frequency_name);
    *series = g_steal_pointer(&set);
    return KC_OK;
}
