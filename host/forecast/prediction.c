#include "host/forecast/prediction.h"

#include <math.h>
#include <string.h>

#include "host/forecast/network.h"
#include "kernels/forecast/metrics.h"

// Every batch has this many rows, padded if need be, so that a forecast is computed the same way
// whatever else is asked for.
enum { BATCH_ROWS = 256, MAX_LEVELS = 1000, MAX_PATHS = 1000000 };

static const double DECILES[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
static const double FIXED[FIXED_LEVELS] = {0.025, 0.1, 0.5, 0.9, 0.975};
static const double LEAST_TAIL = 1e-6;

kc_status check_levels(const kc_forecast_options *options, kc_error *error) {
    if (options->paths < 0 || options->paths > MAX_PATHS)
        return FAIL(error, KC_BAD_OPTION, "there may be up to %d paths", MAX_PATHS);
    if (options->quantile_count < 0 || options->quantile_count > MAX_LEVELS)
        return FAIL(error, KC_BAD_OPTION, "there may be up to %d quantiles", MAX_LEVELS);
    if (options->quantile_count > 0 && !options->quantiles)
        return FAIL(error, KC_BAD_OPTION, "the quantiles are NULL");
    for (int i = 0; i < options->quantile_count; i++) {
        const double level = options->quantiles[i];
        if (!(level >= LEAST_TAIL && level <= 1 - LEAST_TAIL))
            return FAIL(error, KC_BAD_OPTION, "quantiles must lie from 0.000001 to 0.999999");
        for (int j = 0; j < i; j++)
            if (options->quantiles[j] == level)
                return FAIL(error, KC_BAD_OPTION, "a quantile is given twice");
    }
    return KC_OK;
}

const QuantileTable *tabulate_levels(Device *device, Arena *arena, const double *levels,
                                     int count) {
    g_autofree QuantileTable *tables = g_new0(QuantileTable, count);
    for (int l = 0; l < count; l++)
        tables[l].level = levels[l];
    const TabulateArgs args = {device_clone(device, arena, tables, count, sizeof *tables)};
    device_launch(device, device_kernel(device, PREDICT_KERNELS, "forecast_tabulate"),
                  window_grid(count), &args);
    return args.tables;
}

static void choose_levels(Prediction *prediction, const kc_forecast_options *options) {
    const int count =
        options->quantile_count ? options->quantile_count : (int)G_N_ELEMENTS(DECILES);
    double *levels = ARENA_NEW(prediction->arena, double, count + FIXED_LEVELS);
    memcpy(levels, options->quantile_count ? options->quantiles : DECILES, count * sizeof *levels);
    memcpy(levels + count, FIXED, sizeof FIXED);
    prediction->level_count = count;
    prediction->levels = levels;
}

static const Window *upload_windows(const Prediction *prediction) {
    g_autofree Window *windows = g_new(Window, prediction->count);
    for (int64_t i = 0; i < prediction->count; i++) {
        const Spot spot = prediction->spots[i];
        const Series *series = series_at(prediction->series, spot.series);
        windows[i] =
            (Window){series->first, series->first + spot.origin, series->first + series->length};
    }
    return device_clone(prediction->device, prediction->arena, windows, prediction->count,
                        sizeof *windows);
}

// A forecast's random numbers follow from its series' name and its origin, not from its position.
static const uint64_t *upload_streams(const Prediction *prediction) {
    g_autofree uint64_t *streams = g_new(uint64_t, prediction->count);
    for (int64_t i = 0; i < prediction->count; i++) {
        uint64_t hash = 0xcbf29ce484222325U; // FNV-1a
        for (const char *c = kc_series_name(prediction->series, prediction->spots[i].series); *c;
             c++)
            hash = (hash ^ (uint8_t)*c) * 0x100000001b3U;
        streams[i] = hash ^ (uint64_t)prediction->spots[i].origin << 32;
    }
    return device_clone(prediction->device, prediction->arena, streams, prediction->count,
                        sizeof *streams);
}

// Numbered times may have any step.
static kc_status check_times(const Prediction *prediction, int horizon, kc_error *error) {
    const Calendar *calendar = &prediction->series->calendar;
    for (int64_t i = 0; i < prediction->count && calendar->kind == KC_TIMES_NUMBERED; i++) {
        const Spot spot = prediction->spots[i];
        const Series *series = series_at(prediction->series, spot.series);
        if (calendar_time(calendar, series->start, spot.origin + horizon - 1) == BEYOND_TIME)
            return FAIL(
                error, KC_BAD_INPUT,
                "the times of series %s would go on beyond 64 bits; give them in a larger unit",
                series->name);
    }
    return KC_OK;
}

kc_status prediction_open(Prediction *prediction, const kc_forecaster *forecaster,
                          const kc_forecast_options *options, kc_error *error) {
    TRY(check_times(prediction, forecaster->info.horizon, error));
    const double work = forecaster->weights ? multiply_adds(&forecaster->architecture) : 0;
    TRY(device_open_for_float32(options->device, core_seconds(work * (double)prediction->count),
                                &prediction->device, error));
    Arena *arena = prediction->arena;
    Device *device = arena_adopt(arena, prediction->device, (GDestroyNotify)device_unref);
    choose_levels(prediction, options);
    TRY(require_memory((double)prediction->count * 2 * (sizeof(Window) + sizeof(uint64_t)),
                       "the forecasts", error));
    const Window *windows = upload_windows(prediction);
    const uint64_t *streams = upload_streams(prediction);
    const Floats *values = &prediction->series->values;
    const int horizon = forecaster->info.horizon, levels = prediction->level_count + FIXED_LEVELS;
    const int64_t steps = prediction->count * horizon;
    prediction->args = (PredictArgs){
        .horizon = horizon,
        .values = device_clone(device, arena, values->items, values->count, sizeof(float)),
        .windows = windows,
        .distributions = DEVICE_NEW(device, arena, Distribution, steps),
        .tables = tabulate_levels(device, arena, prediction->levels, levels),
        .levels = levels,
        .means = DEVICE_NEW(device, arena, float, steps),
        .quantiles = DEVICE_NEW(device, arena, float, (steps * levels)),
        .seed = options->seed,
        .streams = streams,
        .paths = DEVICE_NEW(device, arena, float, (steps * options->paths)),
        .path_count = options->paths,
        .dependence = forecaster->dependence,
    };
    return device_finish(device, error);
}

static void launch(const Prediction *prediction, const char *kernel) {
    device_launch(prediction->device, device_kernel(prediction->device, PREDICT_KERNELS, kernel),
                  window_grid(prediction->count), &prediction->args);
}

void prediction_run(Prediction *prediction, const kc_forecaster *forecaster) {
    PredictArgs *args = &prediction->args;
    if (forecaster->info.preset == KC_PRESET_SEASONAL_NAIVE) {
        args->family = FAMILY_NORMAL;
        args->season = forecaster->info.season;
        launch(prediction, "forecast_seasonal_naive");
    } else {
        Network *network = network_new(prediction->device, prediction->arena,
                                       &forecaster->architecture, BATCH_ROWS, args->values);
        network->head.spread = (float)forecaster->info.spread;
        network->head.is_non_negative = forecaster->is_non_negative;
        float *weights = device_clone(prediction->device, prediction->arena, forecaster->weights,
                                      network->layout.total, sizeof(float));
        args->family = forecaster->architecture.family;
        network_predict(network, weights, args->windows, prediction->count, args->distributions);
    }
    launch(prediction, "forecast_quantiles");
}

static kc_status download(const Prediction *prediction, Arena *arena, const float *from,
                          int64_t per_step, float **to, kc_error *error) {
    const int64_t count = prediction->count * prediction->args.horizon * per_step;
    *to = ARENA_NEW(arena, float, count);
    return device_download(prediction->device, *to, from, count * sizeof(float), error);
}

// The values before a forecast that it keeps, for a report to draw.
static int lead_of(int64_t horizon) { return (int)MAX(2 * horizon, 24); }

static void label_forecasts(const Prediction *prediction, Forecast *forecast, bool with_actuals) {
    const int64_t count = prediction->count, horizon = prediction->args.horizon;
    const char **names = ARENA_NEW(forecast->arena, const char *, count);
    float *actuals = with_actuals ? ARENA_NEW(forecast->arena, float, (count * horizon)) : NULL;
    forecast->starts = ARENA_NEW(forecast->arena, int64_t, count);
    forecast->origins = ARENA_NEW(forecast->arena, int64_t, count);
    forecast->is_later_window = ARENA_NEW(forecast->arena, bool, count);
    const int lead = forecast->lead = lead_of(horizon);
    forecast->before = ARENA_NEW(forecast->arena, float, (count * lead));
    for (int64_t i = 0; i < count; i++) {
        const Series *series = series_at(prediction->series, prediction->spots[i].series);
        const int64_t origin = prediction->spots[i].origin;
        const float *values = prediction->series->values.items + series->first;
        names[i] = arena_printf(forecast->arena, "%s", series->name);
        forecast->starts[i] = series->start;
        forecast->origins[i] = origin;
        for (int64_t t = origin - lead; t < origin; t++)
            forecast->before[(i + 1) * lead + t - origin] =
                t >= 0 && t < series->length ? values[t] : NAN;
        for (int64_t h = 0; actuals && h < horizon; h++)
            actuals[i * horizon + h] = origin + h < series->length ? values[origin + h] : NAN;
    }
    forecast->shown.names = names;
    forecast->shown.actuals = actuals;
}

kc_status prediction_fetch(const Prediction *prediction, Frequency frequency, bool with_actuals,
                           kc_forecast **forecast, kc_error *error) {
    const PredictArgs *args = &prediction->args;
    const int asked = prediction->level_count;
    const double floats = (double)args->horizon * (2.0 + args->levels + args->path_count);
    TRY(require_memory((double)prediction->count *
                           ((floats + lead_of(args->horizon)) * sizeof(float) + NAME_BYTES),
                       "the forecasts", error));
    g_autoptr(Arena) arena = arena_new();
    float *means = NULL, *quantiles = NULL, *paths = NULL;
    if (args->path_count > 0)
        launch(prediction, "forecast_paths");
    TRY(download(prediction, arena, args->means, 1, &means, error));
    TRY(download(prediction, arena, args->quantiles, args->levels, &quantiles, error));
    TRY(download(prediction, arena, args->paths, args->path_count, &paths, error));
    for (int64_t step = 0; step < prediction->count * args->horizon; step++)
        memmove(quantiles + step * asked, quantiles + step * args->levels, asked * sizeof(float));

    Forecast *fetched = ARENA_NEW(arena, Forecast, 1);
    fetched->shown = (kc_forecast){
        .count = prediction->count,
        .horizon = args->horizon,
        .quantile_count = asked,
        .path_count = args->path_count,
        .levels = arena_copy(arena, prediction->levels, asked, sizeof(double)),
        .means = means,
        .quantiles = quantiles,
        .paths = paths,
    };
    fetched->arena = g_steal_pointer(&arena);
    fetched->calendar = prediction->series->calendar;
    fetched->calendar.frequency = frequency;
    label_forecasts(prediction, fetched, with_actuals);
    *forecast = &fetched->shown;
    return KC_OK;
}

static kc_status check_suits(const kc_forecaster *forecaster, const kc_series *series,
                             kc_error *error) {
    if (kc_series_count(series) == 0)
        return FAIL(error, KC_BAD_INPUT, "there are no series to forecast");
    if (forecaster->frequency.unit && series->calendar.frequency.unit &&
        !frequency_equal(forecaster->frequency, series->calendar.frequency))
        return FAIL(error, KC_BAD_INPUT,
                    "the model was trained on series of frequency %s, but these seem to have %s; "
                    "if they do not, give --freq %s",
                    forecaster->frequency_name, series->frequency_name, forecaster->frequency_name);
    return forecaster->info.distribution == KC_DISTRIBUTION_NEGATIVE_BINOMIAL
               ? check_counts(series, error)
               : KC_OK;
}

kc_status kc_forecaster_predict(const kc_forecaster *forecaster, const kc_series *series,
                                const kc_forecast_options *options, kc_forecast **forecast,
                                kc_error *error) {
    REQUIRE(error, forecaster, series, forecast);
    const kc_forecast_options given = options ? *options : (kc_forecast_options){0};
    TRY(check_levels(&given, error));
    TRY(check_suits(forecaster, series, error));
    g_autoptr(Arena) arena = arena_new();
    const int64_t count = kc_series_count(series);
    TRY(require_memory((double)count * sizeof(Spot), "the forecasts", error));
    Spot *spots = ARENA_NEW(arena, Spot, count);
    for (int64_t i = 0; i < count; i++)
        spots[i] = (Spot){i, series_at(series, i)->length};
    Prediction prediction = {.arena = arena, .series = series, .spots = spots, .count = count};
    TRY(prediction_open(&prediction, forecaster, &given, error));
    prediction_run(&prediction, forecaster);
    const Frequency own = series->calendar.frequency;
    return prediction_fetch(&prediction, own.unit ? own : forecaster->frequency, false, forecast,
                            error);
}

kc_time_kind kc_forecast_times(const kc_forecast *forecast, int64_t *times) {
    const Forecast *whole = (const Forecast *)forecast;
    for (int64_t i = 0; i < forecast->count; i++)
        for (int h = 0; h < forecast->horizon; h++)
            *times++ = calendar_time(&whole->calendar, whole->starts[i], whole->origins[i] + h);
    return calendar_is_complete(&whole->calendar) ? whole->calendar.kind : KC_TIMES_NONE;
}

void kc_forecast_free(kc_forecast *forecast) {
    if (forecast)
        arena_free(((Forecast *)forecast)->arena);
}
