// Probabilistic forecasts of many series by one feed-forward network.
#ifndef KILOCHAIN_FORECAST_H
#define KILOCHAIN_FORECAST_H

#include <stdio.h>

#include "kilochain/core.h"

// --- Series: evenly spaced float32 values, where NaN is missing.

typedef struct kc_series kc_series;

// How a table holds its series.
typedef enum {
    KC_LAYOUT_AUTO = 0,
    KC_LAYOUT_COLUMNS, // A column a series.
    KC_LAYOUT_ROWS,    // A row a series.
    KC_LAYOUT_LONG,    // A row a value, with its series and time.
} kc_series_layout;

// What is zero or NULL is taken from the file.
typedef struct {
    const char *frequency; // As in pandas: 15min, h, D, B, W, MS, QS, YS.
    const char *start;     // The time of the first value, for series that have no times.
    kc_series_layout layout;
    const char *id_column, *time_column, *value_column;
} kc_series_options;

// Reads a table, GluonTS's JSON Lines or its folder, or a Monash .tsf file. Options may be NULL.
KC_API kc_status kc_series_read(const char *path, const kc_series_options *options,
                                kc_series **series, kc_error *error);

// An empty set, with the options' frequency and start.
KC_API kc_status kc_series_new(const kc_series_options *options, kc_series **series,
                               kc_error *error);
// Adds a copy of the values. A NULL name stands for the series' number, from 1.
KC_API kc_status kc_series_add(kc_series *series, const char *name, const float *values,
                               int64_t length, kc_error *error);

// What the columns of a table are for, by the rules that apply to a file. Columns count from 0.
typedef struct {
    kc_series_layout layout;
    int id, time;       // Or -1.
    bool id_is_guessed; // Neither an option nor its heading says that it names the series.
    int value_count;
} kc_series_roles;

// Takes each column's name and one of its cells as text, and lists in values[count] the columns
// that hold values. Options may be NULL.
KC_API kc_status kc_series_find_roles(const char *const *names, const char *const *cells, int count,
                                      const kc_series_options *options, kc_series_roles *roles,
                                      int *values, kc_error *error);

typedef enum {
    KC_TIMES_NONE,     // A value is known by its position, from 1.
    KC_TIMES_NUMBERED, // Whole numbers, such as years.
    KC_TIMES_LOCAL,    // Seconds since 1970 by a clock with no zone,
    KC_TIMES_UTC,      // or in UTC.
} kc_time_kind;

// A table in memory. Its times may come in any order, and may leave gaps.
typedef struct {
    int64_t rows;
    int64_t series_count;
    const char *const *names; // [series_count]
    const int64_t *series_of; // [rows] in a long table, from 0; NULL for a column a series.
    bool id_is_guessed;       // As in kc_series_roles.
    const float *values;      // [rows] in a long table, else [series_count][rows].
    kc_time_kind time_kind;
    const int64_t *times;   // [rows], unless there are none.
    const int64_t *offsets; // [rows] or NULL: the seconds by which clocks were ahead of UTC.
} kc_series_table;

// Uses the options' frequency and start. Options may be NULL. As in a file, a column such as `hour`
// that counts as a clock does is left out, unless it is the only one.
KC_API kc_status kc_series_from_table(const kc_series_table *table,
                                      const kc_series_options *options, kc_series **series,
                                      kc_error *error);

KC_API int64_t kc_series_count(const kc_series *series);
// These two are NULL for an index that is out of range.
KC_API const char *kc_series_name(const kc_series *series, int64_t index);
KC_API const float *kc_series_values(const kc_series *series, int64_t index, int64_t *length);
// NULL where it is unknown.
KC_API const char *kc_series_frequency(const kc_series *series);
KC_API void kc_series_free(kc_series *series);

// --- Training.

typedef struct kc_forecaster kc_forecaster;

typedef enum {
    KC_PRESET_DEFAULT = 0,
    KC_PRESET_TUTORIAL, // The recipe of GluonTS's feed-forward tutorial.
    KC_PRESET_SEASONAL_NAIVE,
} kc_preset;

typedef enum {
    KC_DISTRIBUTION_AUTO = 0, // Student's t, but for small counts under the default preset.
    KC_DISTRIBUTION_STUDENT_T,
    KC_DISTRIBUTION_NORMAL,
    KC_DISTRIBUTION_NEGATIVE_BINOMIAL,
} kc_distribution;

#define KC_MAX_HIDDEN 8

// What is zero is the preset's.
typedef struct {
    kc_preset preset;
    int horizon; // Needed unless the series' file states one.
    int context;
    int season; // Steps in a seasonal cycle, if the frequency's is not the right one.
    int hidden_count;
    int hidden[KC_MAX_HIDDEN];
    bool batch_norm;
    int batch_size;
    int steps; // The default preset stops sooner if it starts to overfit.
    double learning_rate;
    kc_distribution distribution;
    uint64_t seed;
    kc_device_options device;
    kc_progress progress;
} kc_train_options;

typedef struct {
    kc_preset preset;
    kc_distribution distribution;
    int horizon, context, season;
    int64_t parameters;
    double spread; // What calibration multiplies the scale by.
    // Of the training run, so zero in a forecaster that was loaded:
    kc_device_info device;
    int64_t steps;
    double loss; // The mean negative log likelihood in the last steps.
    double seconds;
} kc_forecaster_info;

// What a user should be told before training on these series, or NULL.
KC_API const char *kc_train_warning(const kc_series *series, const kc_train_options *options);

KC_API kc_status kc_forecaster_train(const kc_series *series, const kc_train_options *options,
                                     kc_forecaster **forecaster, kc_error *error);
KC_API const kc_forecaster_info *kc_forecaster_describe(const kc_forecaster *forecaster);
// The frequency of the series that it was trained on, or NULL.
KC_API const char *kc_forecaster_frequency(const kc_forecaster *forecaster);

// The functions here that write a file replace any that is there, once the new one is whole. This
// fails if the path cannot be written, or holds a file and `overwrite` is false.
KC_API kc_status kc_forecast_check_output(const char *path, bool overwrite, kc_error *error);

// As one safetensors file.
KC_API kc_status kc_forecaster_save(const kc_forecaster *forecaster, const char *path,
                                    kc_error *error);
KC_API kc_status kc_forecaster_load(const char *path, kc_forecaster **forecaster, kc_error *error);
KC_API void kc_forecaster_free(kc_forecaster *forecaster);

// --- Forecasts.

typedef struct {
    int quantile_count; // 0 means the levels 0.1, 0.2, ..., 0.9.
    const double *quantiles;
    int paths; // Sample paths to draw for each forecast.
    uint64_t seed;
    kc_device_options device;
} kc_forecast_options;

typedef struct {
    int64_t count; // Of forecasts: one for each series, or in a backtest for each window.
    int horizon, quantile_count, path_count;
    const char *const *names; // [count], of the series.
    const double *levels;     // [quantile_count]
    const float *means;       // [count][horizon]
    const float *quantiles;   // [count][horizon][quantile_count]
    const float *paths;       // [count][horizon][path_count]
    const float *actuals;     // [count][horizon] in a backtest, else NULL.
} kc_forecast;

// Forecasts what follows each series. Options may be NULL.
KC_API kc_status kc_forecaster_predict(const kc_forecaster *forecaster, const kc_series *series,
                                       const kc_forecast_options *options, kc_forecast **forecast,
                                       kc_error *error);
// Fills times[count][horizon], and returns their kind.
KC_API kc_time_kind kc_forecast_times(const kc_forecast *forecast, int64_t *times);
// Writes CSV, a row for each series and time, to the file at `path`, or if that is NULL to
// `stream`.
KC_API kc_status kc_forecast_write(const kc_forecast *forecast, const char *path, FILE *stream,
                                   kc_error *error);
KC_API void kc_forecast_free(kc_forecast *forecast);

// --- Backtests: train on the start of each series, then forecast consecutive windows of the rest.

typedef struct {
    kc_train_options train;
    kc_forecast_options predict; // Its device is ignored.
    int64_t train_rows;          // 0 means all but the windows.
    int windows;                 // 0 means one, or as many as `test` holds.
    // The values that follow the series, or the series again with those values at their ends.
    // NULL means the test set of a GluonTS folder, if there is one.
    const kc_series *test;
} kc_backtest_options;

// Metrics go by GluonTS's names. One that the data leaves undefined is NaN.
typedef struct {
    int metric_count;
    const char *const *metric_names;
    const double *metrics;  // [metric]
    const double *baseline; // [metric], of the seasonal naive forecast.
    int64_t series_count;   // Those that have a test window.
    const char *const *series_names;
    const double *series_metrics; // [series][metric]
    int64_t untested_series;      // Those too short to have one.
    const kc_forecaster *forecaster;
    const kc_forecast *forecast;
    double evaluate_seconds;
} kc_backtest;

KC_API kc_status kc_backtest_run(const kc_series *series, const kc_backtest_options *options,
                                 kc_backtest **backtest, kc_error *error);
// The position of a metric, or -1.
KC_API int kc_backtest_find(const kc_backtest *backtest, const char *metric);
// Writes CSV with a row of metrics for each series.
KC_API kc_status kc_backtest_write(const kc_backtest *backtest, const char *path, kc_error *error);
KC_API void kc_backtest_free(kc_backtest *backtest);

#endif
