// Forecasts from chosen origins, computed on a device and then fetched.
#ifndef KILOCHAIN_FORECAST_PREDICTION_H
#define KILOCHAIN_FORECAST_PREDICTION_H

#include "host/device/device.h"
#include "host/forecast/forecaster.h"
#include "kernels/forecast/predict.h"

#define PREDICT_KERNELS "kernels/forecast/predict.c"

// Where a forecast starts: after so many values of a series.
typedef struct {
    int64_t series, origin;
} Spot;

// What kc_forecast points into.
typedef struct {
    kc_forecast shown;
    Arena *arena;
    Calendar calendar;
    int64_t *starts, *origins; // [count], of each forecast's series and within it.
    bool *is_later_window;     // [count] It is of the same series as the forecast before it.
    int lead;
    float *before; // [count][lead], the values that came before each, for reports.
} Forecast;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(kc_forecast, kc_forecast_free)

typedef struct {
    Device *device;
    Arena *arena;
    const kc_series *series;
    const Spot *spots;
    int64_t count;
    int level_count;      // Those asked for. The device's are followed by the FIXED_LEVELS.
    const double *levels; // [level_count + FIXED_LEVELS]
    PredictArgs args;
} Prediction;

// Given a prediction with its arena, series and spots: opens a device and uploads them.
kc_status prediction_open(Prediction *prediction, const kc_forecaster *forecaster,
                          const kc_forecast_options *options, kc_error *error);

// Queues the means and quantiles, into `args`.
void prediction_run(Prediction *prediction, const kc_forecaster *forecaster);

// Draws the paths, and downloads everything.
kc_status prediction_fetch(const Prediction *prediction, Frequency frequency, bool with_actuals,
                           kc_forecast **forecast, kc_error *error);

kc_status check_levels(const kc_forecast_options *options, kc_error *error);
const QuantileTable *tabulate_levels(Device *device, Arena *arena, const double *levels, int count);

#endif
