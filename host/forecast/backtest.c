// A backtest: splits the series, trains, and scores the forecasts beside seasonal naive.
#include "host/base/clock.h"
#include "host/forecast/metrics.h"
#include "host/forecast/split.h"

typedef struct {
    kc_backtest shown;
    Arena *arena;
} Backtest;

static kc_status evaluate(Prediction *prediction, const kc_forecaster *forecaster,
                          const Group *groups, int64_t group_count, int season, double *metrics,
                          kc_error *error) {
    prediction_run(prediction, forecaster);
    const ScoreArgs args = {
        .values = prediction->args.values,
        .windows = prediction->args.windows,
        .horizon = prediction->args.horizon,
        .season = season,
        .level_count = prediction->level_count,
        .levels = prediction->levels,
        .means = prediction->args.means,
        .quantiles = prediction->args.quantiles,
    };
    return score_forecasts(prediction->device, args, groups, group_count, metrics, error);
}

static kc_status score_split(const Split *split, Prediction *prediction, int season, Arena *arena,
                             kc_backtest *backtest, kc_error *error) {
    const Group *groups = (const Group *)split->groups->data;
    const int64_t tested = split->groups->len - 1, count = metric_count(prediction->level_count);
    const kc_forecaster naive = {.info = {.preset = KC_PRESET_SEASONAL_NAIVE, .season = season}};
    TRY(require_memory((double)(tested * count) * sizeof(double), "the metrics", error));
    double *baseline = ARENA_NEW(arena, double, count);
    double *metrics = ARENA_NEW(arena, double, (1 + tested) * count);
    TRY(evaluate(prediction, &naive, groups, 1, season, baseline, error));
    TRY(evaluate(prediction, backtest->forecaster, groups, 1 + tested, season, metrics, error));

    kc_forecast *forecast = NULL;
    TRY(prediction_fetch(prediction, backtest->forecaster->frequency, true, &forecast, error));
    backtest->forecast = arena_adopt(arena, forecast, (GDestroyNotify)kc_forecast_free);
    const char **names = ARENA_NEW(arena, const char *, tested);
    for (int64_t i = 0; i < tested; i++) {
        names[i] = forecast->names[groups[1 + i].first];
        for (int64_t later = groups[1 + i].first + 1; later < groups[1 + i].end; later++)
            ((Forecast *)forecast)->is_later_window[later] = true;
    }
    backtest->metric_count = (int)count;
    backtest->metric_names = metric_names(arena, prediction->levels, prediction->level_count);
    backtest->metrics = metrics;
    backtest->baseline = baseline;
    backtest->series_count = tested;
    backtest->series_names = names;
    backtest->series_metrics = metrics + count;
    backtest->untested_series = kc_series_count(&split->training) - tested;
    return KC_OK;
}

kc_status kc_backtest_run(const kc_series *series, const kc_backtest_options *options,
                          kc_backtest **backtest, kc_error *error) {
    REQUIRE(error, series, options, backtest);
    g_autoptr(Arena) scratch = arena_new(), arena = arena_new();
    Split split;
    TRY(check_levels(&options->predict, error));
    TRY(split_series(series, options, scratch, &split, error));
    kc_train_options train = options->train;
    train.horizon = split.horizon;
    kc_forecaster *forecaster = NULL;
    TRY(kc_forecaster_train(&split.training, &train, &forecaster, error));
    Backtest *result = ARENA_NEW(arena, Backtest, 1);
    result->shown.forecaster = arena_adopt(arena, forecaster, (GDestroyNotify)kc_forecaster_free);

    const double start = clock_seconds();
    kc_forecast_options predict = options->predict;
    predict.device = train.device;
    if (forecaster->weights)
        predict.device.kind = forecaster->info.device.kind;
    Prediction prediction = {.arena = scratch,
                             .series = split.whole,
                             .spots = (const Spot *)split.spots->data,
                             .count = split.spots->len};
    TRY(prediction_open(&prediction, forecaster, &predict, error));
    forecaster->info.device = device_traits(prediction.device)->info;
    const int season = train.season ? train.season : metric_season(forecaster->frequency);
    TRY(score_split(&split, &prediction, season, arena, &result->shown, error));
    result->shown.evaluate_seconds = clock_seconds() - start;
    result->arena = g_steal_pointer(&arena);
    *backtest = &result->shown;
    return KC_OK;
}

int kc_backtest_find(const kc_backtest *backtest, const char *metric) {
    int index = backtest->metric_count - 1;
    while (index >= 0 && !g_str_equal(backtest->metric_names[index], metric))
        index--;
    return index;
}

void kc_backtest_free(kc_backtest *backtest) {
    if (backtest)
        arena_free(((Backtest *)backtest)->arena);
}
