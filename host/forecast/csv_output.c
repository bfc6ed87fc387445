// Forecasts, and the metrics of each series, as CSV.
#include <math.h>

#include "host/forecast/prediction.h"
#include "host/formats/csv.h"
#include "host/formats/output_file.h"

enum { VALUE_DIGITS = 7, WHOLE_DIGITS = 9, METRIC_DIGITS = 10, LEVEL_DIGITS = 15 };

kc_status kc_forecast_check_output(const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, path);
    return output_file_check(path, overwrite, error);
}

// A missing value is an empty cell.
static void add_number(GString *csv, double value, int digits) {
    if (isnan(value))
        csv_add_text(csv, "");
    else
        csv_add_number(csv, value, digits);
}

// Seven digits hide float32's noise, but would round a count of eight.
static void add_values(GString *csv, const float *values, int64_t step, int count) {
    for (const float *value = values + step * count; count-- > 0; value++)
        add_number(csv, *value, fabsf(*value) < 1e7F ? VALUE_DIGITS : WHOLE_DIGITS);
}

static void add_header(GString *csv, const kc_forecast *forecast) {
    g_string_append(csv,
                    forecast->actuals ? "series,timestamp,actual,mean," : "series,timestamp,mean,");
    for (int l = 0; l < forecast->quantile_count; l++) {
        g_string_append_c(csv, 'q');
        csv_add_number(csv, forecast->levels[l], LEVEL_DIGITS);
    }
    for (int path = 1; path <= forecast->path_count; path++)
        g_string_append_printf(csv, "path%d,", path);
    csv_end_row(csv);
}

static void add_forecast(GString *csv, const Forecast *whole, int64_t index) {
    const kc_forecast *forecast = &whole->shown;
    for (int h = 0; h < forecast->horizon; h++) {
        const int64_t step = index * forecast->horizon + h;
        char time[TIME_TEXT];
        csv_add_text(csv, forecast->names[index]);
        csv_add_text(csv, calendar_format(&whole->calendar, whole->starts[index],
                                          whole->origins[index] + h, time));
        if (forecast->actuals)
            add_values(csv, forecast->actuals, step, 1);
        add_values(csv, forecast->means, step, 1);
        add_values(csv, forecast->quantiles, step, forecast->quantile_count);
        add_values(csv, forecast->paths, step, forecast->path_count);
        csv_end_row(csv);
    }
}

kc_status kc_forecast_write(const kc_forecast *forecast, const char *path, FILE *stream,
                            kc_error *error) {
    REQUIRE(error, forecast);
    if (!path && !stream)
        return FAIL(error, KC_BAD_OPTION, "the forecasts need a path or a stream");
    g_autoptr(OutputFile) file = NULL;
    if (path)
        TRY(output_file_open(path, true, &file, error));
    g_autoptr(GString) csv = g_string_new(NULL);
    add_header(csv, forecast);
    for (int64_t i = 0; i < forecast->count; i++) {
        add_forecast(csv, (const Forecast *)forecast, i);
        if (file)
            TRY(output_file_write(file, csv->str, csv->len, error));
        else if (fwrite(csv->str, 1, csv->len, stream) < csv->len)
            return fail_to_write("the forecasts", error);
        g_string_truncate(csv, 0);
    }
    return file ? output_file_commit(file, error) : KC_OK;
}

kc_status kc_backtest_write(const kc_backtest *backtest, const char *path, kc_error *error) {
    REQUIRE(error, backtest, path);
    g_autoptr(OutputFile) file = NULL;
    TRY(output_file_open(path, true, &file, error));
    g_autoptr(GString) csv = g_string_new("series,");
    for (int m = 0; m < backtest->metric_count; m++)
        csv_add_text(csv, backtest->metric_names[m]);
    csv_end_row(csv);
    for (int64_t i = 0; i < backtest->series_count; i++) {
        csv_add_text(csv, backtest->series_names[i]);
        for (int m = 0; m < backtest->metric_count; m++)
            add_number(csv, backtest->series_metrics[i * backtest->metric_count + m],
                       METRIC_DIGITS);
        csv_end_row(csv);
        TRY(output_file_write(file, csv->str, csv->len, error));
        g_string_truncate(csv, 0);
    }
    return output_file_commit(file, error);
}
