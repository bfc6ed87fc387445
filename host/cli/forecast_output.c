#include "host/cli/forecast_output.h"

#include <inttypes.h>
#include <math.h>

#include "host/cli/json.h"
#include "host/cli/progress.h"
#include "host/cli/shared_options.h"
#include "host/cli/table.h"
#include "host/cli/text.h"

// The text shows these; the JSON has all.
static const char *const SHOWN_METRICS[] = {
    "mean_wQuantileLoss",   "ND",           "MASE", "sMAPE", "MAPE", "RMSE", "NRMSE", "MSIS",
    "interval_80_coverage", "MAE_Coverage",
};

static void put_metrics(json_object *object, const kc_backtest *backtest, const double *values) {
    for (int m = 0; m < backtest->metric_count; m++)
        json_put_number(object, backtest->metric_names[m], values[m]);
}

static void print_json(const ForecastOutcome *outcome) {
    const kc_forecaster_info *info = kc_forecaster_describe(outcome->forecaster);
    const kc_backtest *backtest = outcome->backtest;
    json_object *object = json_object_new_object();
    json_put_text(object, "device", info->device.kind ? device_kind_name(info->device.kind) : NULL);
    json_object_object_add(object, "seed", json_object_new_uint64(outcome->job->train.seed));
    json_put_integer(object, "series", kc_series_count(outcome->series));
    json_put_text(object, "frequency", kc_series_frequency(outcome->series));
    json_put_text(object, "preset", preset_name(info->preset));
    json_put_text(object, "distribution", distribution_name(info->distribution));
    json_put_integer(object, "horizon", info->horizon);
    json_put_integer(object, "context", info->context);
    json_put_integer(object, "parameters", info->parameters);
    json_put_integer(object, "steps", info->steps);
    json_put_number(object, "loss", info->steps ? info->loss : NAN);
    json_put_number(object, "spread", info->spread);
    if (backtest) {
        json_put_integer(object, "forecasts", backtest->forecast->count);
        put_metrics(json_put_object(object, "metrics"), backtest, backtest->metrics);
        put_metrics(json_put_object(object, "seasonal_naive"), backtest, backtest->baseline);
    }
    json_object *seconds = json_put_object(object, "seconds");
    json_put_number(seconds, "load", outcome->load_seconds);
    json_put_number(seconds, "train", info->seconds);
    if (backtest)
        json_put_number(seconds, "evaluate", backtest->evaluate_seconds);
    json_put_number(seconds, "total", outcome->total_seconds);
    json_print(object);
}

static void print_metrics(Arena *arena, const kc_backtest *backtest, kc_preset preset) {
    const bool has_network = preset != KC_PRESET_SEASONAL_NAIVE;
    Table *table = table_new(arena, "");
    table_text(table, "");
    if (has_network)
        table_right(table, preset_name(preset));
    table_right(table, preset_name(KC_PRESET_SEASONAL_NAIVE));
    table_end_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(SHOWN_METRICS); i++) {
        const int metric = kc_backtest_find(backtest, SHOWN_METRICS[i]);
        table_text(table, SHOWN_METRICS[i]);
        if (has_network)
            table_number(table, format_metric(arena, backtest->metrics[metric]));
        table_number(table, format_metric(arena, backtest->baseline[metric]));
        table_end_row(table);
    }
    printf("\n%s forecasts:\n", format_count(arena, backtest->forecast->count));
    table_print(table);
    const double unscaled = backtest->metrics[kc_backtest_find(backtest, "num_no_seasonal_error")];
    if (unscaled > 0)
        printf("MASE and MSIS leave out %s of them, whose history has no seasonal error.\n",
               format_count(arena, (long long)unscaled));
}

static void print_text(Arena *arena, const ForecastOutcome *outcome) {
    const kc_forecaster_info *info = kc_forecaster_describe(outcome->forecaster);
    const char *frequency = kc_series_frequency(outcome->series);
    printf("%s series, frequency %s, horizon %d.\n",
           format_count(arena, kc_series_count(outcome->series)), frequency ? frequency : "unknown",
           info->horizon);
    if (info->parameters > 0)
        printf("Network: %s, context %d, %s parameters, %s output.\n"
               "Trained for %s steps in %.2f s on %s, with seed %" PRIu64 ".\n",
               preset_name(info->preset), info->context, format_count(arena, info->parameters),
               distribution_name(info->distribution), format_count(arena, info->steps),
               info->seconds, info->device.name, outcome->job->train.seed);
    if (outcome->backtest)
        print_metrics(arena, outcome->backtest, info->preset);
}

void forecast_print(Arena *arena, const ForecastOutcome *outcome) {
    progress_clear();
    if (outcome->backtest && outcome->backtest->untested_series > 0)
        print_warning("%s series have nothing to be tested on, and are not scored",
                      format_count(arena, outcome->backtest->untested_series));
    if (outcome->job->json)
        print_json(outcome);
    else
        print_text(arena, outcome);
}
